//! Limits and priors of arms and legs. A `[from, to]` pair is a range over which an effect fades in.
//!
//! The elbow's weights were fitted to the captures that `docs/body.md` lists and to a few poses
//! that those lack. The fitting script is not kept. Limits are rounded ranges of human joints, and
//! the rest was set by trial. After a change, rerun the figures of that page.

use glam::{Quat, Vec3A};

/// Cosine of the angle left between the bones of a fully folded elbow or knee: 20°.
pub const FOLDED: f32 = 0.94;
/// Height of an elbow or knee that rests on the floor, in limb lengths.
pub const FLOOR_CLEARANCE: f32 = 0.05;
/// How fast an elbow or knee may swivel about its limb, in rad/s.
pub const MAX_SWIVEL_SPEED: f32 = 7.5;

// Clavicle

/// Tangents of half the largest turn (39°) and drop (13°).
pub const MAX_CLAVICLE_TURN: f32 = 0.35;
pub const MAX_CLAVICLE_DROP: f32 = 0.11;
/// Rise of the shoulder under a hand overhead, and its travel with a hand ahead, in arm lengths.
pub const ELEVATION: f32 = 0.07;
pub const PROTRACTION: f32 = 0.05;
/// Extension of the arm at which the clavicle starts to help, and its limit, in arm lengths.
pub const EASY_REACH: f32 = 0.96;
pub const FULL_REACH: f32 = 0.995;

// Elbow, for a left arm in the chest's frame

/// Its direction with the wrist at the shoulder, and the change per arm length of wrist offset.
/// The sum is parallel to the arm only for a wrist straight through the chest or straight behind.
pub const ELBOW_BASE: Vec3A = Vec3A::new(0.28, -0.21, -0.1);
pub const ELBOW_BY_OUTWARD: Vec3A = Vec3A::new(-0.17, -0.1, -0.34);
pub const ELBOW_BY_UPWARD: Vec3A = Vec3A::new(0.22, 0.0, 0.43);
pub const ELBOW_BY_FORWARD: Vec3A = Vec3A::new(0.05, -0.3, 0.17);
/// Weights of its pull towards a straight wrist, no sideways bend, and no twist.
pub const STRAIGHT_WRIST_WEIGHT: f32 = 1.7;
pub const SIDEWAYS_BEND_WEIGHT: f32 = 0.8;
pub const TWIST_WEIGHT: f32 = 0.26;
/// How fast those weights fall off when no elbow would leave the wrist straight.
pub const MISFIT_FALLOFF: f32 = 10.0;
/// Tangent of the largest swivel by the hand's rotation, so that it never inverts an elbow.
pub const MAX_SWIVEL_BY_HAND: f32 = 1.2;

// Wrist

/// Tangents of half its range: 100° of twist, 25° sideways and 55° of flexion. These are angles to
/// the line from elbow to palm; against the forearm, bends are about a fifth more.
pub const WRIST_LIMITS: Vec3A = Vec3A::new(1.19, 0.22, 0.52);
/// In rad/s.
pub const MAX_WRIST_SPEED: f32 = 12.0;
/// How much faster than its tracker a hand unwinds a twist of over half a turn, in rad/s.
pub const UNWIND_SPEED: f32 = 4.5;

// Leg, in the hips' frame

/// A leg in the middle of its range, and its knee's direction. Other legs get that direction by
/// parallel transport, which is singular only for a leg that points up through the back.
pub const NEUTRAL_LEG: Vec3A = Vec3A::new(0.0, -0.8, 0.6);
pub const NEUTRAL_KNEE: Vec3A = Vec3A::new(0.0, 0.6, 0.8);
/// Weights of the foot's direction and of an outward bias, against 1 for the hips' direction.
pub const KNEE_BY_FOOT: f32 = 1.2;
pub const KNEE_SPLAY: f32 = 0.05;
/// Tangent of half the largest swivel from the hips' direction: 84°.
pub const MAX_KNEE_SWIVEL: f32 = 0.9;
/// A relaxed foot on its shin: the toes point by 56°.
pub const RELAXED_FOOT: Quat = Quat::from_xyzw(8.0 / 17.0, 0.0, 0.0, 15.0 / 17.0);
