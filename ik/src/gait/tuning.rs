//! Step timing and foot placement. A `[from, to]` pair is a range over which an effect fades in.
//!
//! Distances are in leg lengths. A leg swings like a pendulum, so times marked "periods" are in
//! units of √(leg length in metres) seconds, and any size of body walks alike.
//!
//! The values were tuned for the lowest joint error with 3 and 4 trackers on the captures that
//! `docs/body.md` lists, by no script that is kept. After a change, rerun that page's figures.

/// In m/s². Feet cannot push the body harder than this.
pub const GRAVITY: f32 = 9.8;

// Timing. Speeds are in leg lengths a period.

/// Periods from one step to the next in a slow walk, and the decrease per unit of speed.
pub const STEP_TIME: f32 = 0.66;
pub const STEP_TIME_BY_SPEED: f32 = 0.09;
/// The same for steps on the spot, and the least at any speed.
pub const SHUFFLE_TIME: f32 = 0.52;
pub const MIN_STEP_TIME: f32 = 0.3;
/// Added step rate per unit of sideways speed, since feet cannot pass each other that way.
pub const SIDEWAYS_RATE: f32 = 0.4;
/// The share of a step for which the foot is in the air.
pub const WALKING_SWING: f32 = 0.9;
pub const RUNNING_SWING: f32 = 1.12;
/// Speeds over which a shuffle becomes a walk, and a walk a run.
pub const WALKING_SPEEDS: [f32; 2] = [0.3, 0.9];
pub const RUNNING_SPEEDS: [f32; 2] = [1.9, 2.9];

// When to step, and where

/// A foot lands ahead by this share of the body's travel while it stands, and by at most this far.
pub const WALKING_LEAD: f32 = 0.49;
pub const RUNNING_LEAD: f32 = 0.3;
pub const MAX_LEAD: f32 = 0.45;
/// A foot steps when it would be this far out of place after so many periods, or at rest.
pub const TOLERANCE: f32 = 0.17;
pub const LOOKAHEAD: f32 = 0.25;
pub const RESTING_TOLERANCE: f32 = 0.15;
/// The distance that a radian of turn counts as.
pub const TURN_COST: f32 = 0.3;
/// Added tolerance per leg length of crouch, and more for feet that are ahead, as when sitting down.
pub const CROUCH_TOLERANCE: f32 = 1.0;
pub const SITTING_TOLERANCE: f32 = 3.0;
/// Weights of the arms' swing and of sideways speed in choosing the first foot.
pub const FIRST_FOOT_BY_PHASE: f32 = 0.1;
pub const FIRST_FOOT_BY_SIDESTEP: f32 = 0.3;
/// How high a foot is lifted.
pub const WALKING_LIFT: f32 = 0.1;
pub const RUNNING_LIFT: f32 = 0.3;
/// The least sideways distance between the feet, and the furthest a foot is left out to the side.
pub const MIN_WIDTH: f32 = 0.1;
pub const MAX_SIDEWAYS: f32 = 0.4;
/// Feet that are this far ahead of each other may be in line, and further ones may cross.
pub const PASSING: f32 = 0.45;

// Phase

/// Weights of the hips' turn (per radian) and the sway (per leg length a second), against 1 for
/// the hands (per arm length).
pub const PHASE_BY_HIPS: f32 = 1.0;
pub const PHASE_BY_SWAY: f32 = 0.4;
/// Smoothing of the signal's mean and of its slope, in seconds.
pub const MEAN_LAG: f32 = 0.4;
pub const SLOPE_LAG: f32 = 0.04;
/// The share of a step by which the signal peaks before lift-off, without and with tracked hips.
pub const PHASE_LEADS: [f32; 2] = [0.42, 0.28];
/// Change of the step rate per unit of phase error.
pub const PHASE_COUPLING: f32 = 3.0;

// Stance. Speeds from here on are in leg lengths a second.

/// The centre of mass, as a share of the way from the hips to the neck.
pub const CENTRE_OF_MASS: f32 = 0.3;
/// How far the feet are behind it per g of acceleration.
pub const BEHIND_BY_ACCELERATION: f32 = 0.15;
/// How far the ankles are ahead of it, and the increase per leg length of crouch.
pub const AHEAD: f32 = -0.04;
pub const AHEAD_BY_CROUCH: f32 = 0.1;
/// From the middle to each foot, in hip widths, and the increase per leg length of crouch.
pub const WIDTH: f32 = 0.48;
pub const WIDTH_BY_CROUCH: f32 = 0.2;
/// The share of that width that is lost in a walk, over these speeds.
pub const NARROWING: f32 = 0.45;
pub const NARROWING_SPEEDS: [f32; 2] = [0.4, 1.2];
/// How far a foot stands ahead per arm length that the opposite hand is ahead.
pub const STAGGER: f32 = 0.07;
/// Tangent of the angle by which toes point outwards.
pub const TOES_OUT: f32 = 0.15;
/// How far the feet are ahead of hips on a chair and on the floor, and the hip heights between.
pub const SEATED_AHEAD: f32 = 0.35;
pub const FLOOR_AHEAD: f32 = 0.8;
pub const FLOOR_HIPS: [f32; 2] = [0.24, 0.14];
/// Sines of the trunk's slope, and hip heights, over which the body comes to lie.
pub const LYING_SLOPES: [f32; 2] = [0.65, 0.4];
pub const LYING_HIPS: [f32; 2] = [0.75, 0.55];

// Foot

/// Extension of the leg at which the heel rises.
pub const EXTENSION: f32 = 0.997;
/// How much less in a jump, over these vertical speeds.
pub const JUMP_BEND: f32 = 0.04;
pub const BOUNCE_SPEEDS: [f32; 2] = [0.3, 1.3];
/// How much less in pushing off, over these distances behind the hip.
pub const PUSH_OFF_BEND: f32 = 0.03;
pub const TRAILING: [f32; 2] = [0.15, 0.5];
/// The highest that a walker's hip is over a planted ankle. A user who is taller than their avatar
/// makes it walk on tiptoe, by up to this much, over these speeds.
pub const WALKING_HEIGHT: f32 = 0.975;
pub const MAX_TIPTOE: f32 = 0.06;
pub const TIPTOE_SPEEDS: [f32; 2] = [0.5, 1.0];
/// Hip heights over which a foot leaves the ground and moves with the body.
pub const AIRBORNE: [f32; 2] = [1.1, 1.22];
/// Distances from a low hip over which a foot slides out of its way.
pub const CROWDED: [f32; 2] = [0.27, 0.15];
/// How far from under its hip a planted foot may be before it is dragged.
pub const MAX_STRIDE: f32 = 0.7;
/// Tangents of half the angles by which a planted foot turns before it pivots, and its heel rises.
pub const MAX_FOOT_TURN: f32 = 0.6;
pub const MAX_FOOT_PITCH: f32 = 0.5;
