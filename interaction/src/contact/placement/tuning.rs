//! The constants of placement. They were chosen by replaying seven salsa duets at 0 to 1 s of
//! latency and the shipped scenes, each at a value around which the figures hardly change.

use std::sync::LazyLock;
pub fn tv(name: &str, default: f32) -> f32 { std::env::var(name).map_or(default, |v| v.parse().unwrap()) }
macro_rules! tune { ($($(#[$m:meta])* pub const $n:ident: f32 = $v:expr;)*) => { $(pub static $n: LazyLock<f32> = LazyLock::new(|| tv(stringify!($n), $v));)* } }
pub(crate) use tune;
tune! {
/// How long a correction that is no longer needed takes to fade, as a time constant in seconds.
pub const RELAX_TIME: f32 = 0.35;
/// How far the prediction trails a change of pace, in seconds. With less, a partner lunges when
/// they start and recoils when they stop.
pub const PREDICTION_TIME: f32 = 0.1;
/// How far the body trails its goal, in seconds.
pub const LAG: f32 = 0.12;
/// How far ahead bodies are judged, in seconds, which makes up for that lag.
pub const LOOK_AHEAD: f32 = 0.12;
/// The same for palms, which change direction sooner.
pub const PALM_LOOK_AHEAD: f32 = 0.08;
/// How far a velocity trails its point, in seconds.
pub const VELOCITY_LAG: f32 = 0.03;
/// A point that moves faster, in metres a second, has jumped, as in a snap turn.
pub const FASTEST_POINT: f32 = 4.0;
/// The fastest that placement moves a body, in metres a second.
pub const FASTEST_SHIFT: f32 = 3.0;
/// Seconds after letting go in which the goal is back at the base pose. The body and its feet
/// follow within 2 s.
pub const RETURN_TIME: f32 = 1.1;
/// The share of an arm's reach that is counted on. The clavicle and the lean are in reserve.
pub const COMFORTABLE_REACH: f32 = 1.0;
/// The air between two bodies that are still, in metres.
pub const CLEARANCE: f32 = 0.03;
/// More air for each metre a second at which they move against each other, in seconds.
pub const CLEARANCE_TIME: f32 = 0.04;
/// The air between the viewer's palm and a partner's torso, in metres.
pub const PALM_CLEARANCE: f32 = 0.05;
/// The time constant with which bodies that touch all the same are parted, in seconds...
pub const PUSH_TIME: f32 = 0.025;
/// ...at no more than this many metres a second.
pub const FASTEST_PUSH: f32 = 2.5;
/// Coulomb friction between bodies. One that is pushed straight on keeps its side.
pub const FRICTION: f32 = 0.7;
pub const LIVELINESS_LAG: f32 = 0.3;
pub const LIVELY_SPEED: f32 = 0.5;
pub const LEAN_REACH: f32 = 0.25;
pub const MISMATCH_TIME: f32 = 1.0;
pub const FULL_MISMATCH: f32 = 0.5;
pub const PALM_SLACK: f32 = 0.1;
pub const RETURN_LEASH: f32 = 1.0;
pub const HEAD_NEAR: f32 = 0.3;
pub const HEAD_RANGE: f32 = 0.2;
pub const HIGHEST: f32 = 0.9;
pub const NARROWEST: f32 = 0.6;
pub const LEGS: f32 = 0.7;
pub const WIDTH: f32 = 1.0;
pub const PALM_ON: f32 = 1.0;
pub const SHOULDER_AHEAD: f32 = 0.12;
pub const NOW_CLEARANCE: f32 = 0.03;
pub const SLACK: f32 = 0.03;
pub const BODY_REACH: f32 = 1.0;
/// How far the hands of two carriers may be from their grips' distance, in metres.
pub const CARRYING_SLACK: f32 = 0.1;
}
/// Rounds of projection in a frame. Each frame starts from the last one's answer.
pub const ROUNDS: usize = 3;
