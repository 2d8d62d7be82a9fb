//! How far and how fast a pose is adjusted. All values were set by trial against the contact
//! figures in `docs/magnetization.md`; rerun those after a change.

// Arm

/// How far the palm moves before the solver's limits fully replace the pose's, in arm lengths.
pub const FULL_ADJUSTMENT: f32 = 0.3;
/// Extension up to which the wrist meets its target exactly, and its limit, in arm lengths.
pub const EXACT_REACH: f32 = 0.95;
pub const MAX_EXTENSION: f32 = 0.997;
/// How far the clavicle moves the shoulder, in arm lengths.
pub const SHOULDER_TRAVEL: f32 = 0.13;
/// The shares of its reach between which an arm comes to take all of that.
pub const SHRUG_REACH: [f32; 2] = [0.65, 1.05];
/// Weight of the natural elbow direction against the pose's, per 1 - cosine of the arm's swing.
pub const NATURAL_ELBOW_WEIGHT: f32 = 10.0;

// Obstacles

/// A trunk's mean radius over half its depth.
pub const TRUNK_RADIUS_SCALE: f32 = 1.25;
/// The largest radius of a trunk, in arm lengths, so that a stout body's arms have room.
pub const MAX_TRUNK_RADIUS: f32 = 0.3;
/// Distance from an obstacle's axis at which an elbow starts to avoid it, in the obstacle's radii:
/// with the hand where the pose has it, and once it has moved.
pub const POSED_CLEARANCE: f32 = 1.0;
pub const MOVED_CLEARANCE: f32 = 1.6;
/// Weight of an obstacle's push, against 1 for the preferred direction.
pub const PUSH_WEIGHT: f32 = 1.8;
/// Weight of each obstacle against the one before it.
pub const NEXT_OBSTACLE_WEIGHT: f32 = 0.25;
/// Smoothing of the push, in seconds.
pub const PUSH_LAG: f32 = 0.04;

// Lean

/// How far the lean and the clavicle together move a shoulder, in arm lengths and at most in metres.
pub const LEAN_TRAVEL: f32 = 0.47;
pub const MAX_LEAN_TRAVEL: f32 = 0.245;
/// The largest bend of the back, and twist towards a target across the body, in radians.
pub const MAX_BEND: f32 = 0.8;
pub const MAX_TWIST: f32 = 0.6;
/// The share of its reach that an arm uses before the body leans.
pub const COMFORTABLE_REACH: f32 = 0.8;
/// The lean is full when the target is this many times its travel further than that.
pub const LEAN_RAMP: f32 = 1.7;
/// The body leans away from a target that is nearer to the shoulder than this, in arm lengths.
pub const ELBOW_ROOM: f32 = 0.55;
/// Sine of the angle by which the twist starts before the target is straight ahead.
pub const TWIST_LEAD: f32 = 0.2;
/// Smoothing in seconds, and top speed in rad/s.
pub const LEAN_LAG: f32 = 0.06;
pub const MAX_LEAN_SPEED: f32 = 3.5;
/// The chest's share of the bend. The waist makes the rest.
pub const CHEST_SHARE: f32 = 0.3;

// Leg

/// The last share of a leg's length, in which the ankle lags behind its target. The knee of a
/// straight leg would otherwise move infinitely faster than the ankle.
pub const SOFT_ZONE: f32 = 0.02;
/// Offsets of the knee from the line between hip and ankle, in leg lengths, over which a leg becomes
/// so straight that the thigh's rotation gives the knee's direction.
pub const STRAIGHT_LEG: [f32; 2] = [0.08, 0.03];
