//! The constants of placement. A random search against the contact figures chose them, over seven
//! salsa duets at 0 to 1 s of latency. They were then rounded, and checked on the shipped scenes.

// Following

/// How long a correction that is no longer needed takes to fade, as a time constant in seconds.
pub const RELAX_TIME: f32 = 0.35;
/// How far the prediction trails a change of pace, in seconds. With less, a partner lunges when
/// they start and recoils when they stop.
pub const PREDICTION_TIME: f32 = 0.1;
/// How far the body trails its goal, in seconds.
pub const LAG: f32 = 0.08;
/// The fastest that placement moves a body, in metres a second.
pub const FASTEST_SHIFT: f32 = 4.0;
/// Seconds after letting go in which the goal is back at the base pose.
pub const RETURN_TIME: f32 = 1.4;
/// The least leash at letting go, in metres, so that bodies stay apart while they part.
pub const RETURN_LEASH: f32 = 1.0;
/// Rounds of projection in a frame. Each frame starts from the last one's answer.
pub const ROUNDS: usize = 3;

// Looking ahead, which makes up for the lag

/// How far ahead bodies, held spots and palms are judged, in seconds.
pub const LOOK_AHEAD: f32 = 0.135;
pub const SPOT_LOOK_AHEAD: f32 = 0.1;
pub const PALM_LOOK_AHEAD: f32 = 0.06;
/// How far a velocity trails its point, in seconds.
pub const VELOCITY_LAG: f32 = 0.008;
/// A point that moves faster, in metres a second, has jumped, as in a snap turn.
pub const FASTEST_POINT: f32 = 5.0;

// Caution

/// The gap between held hands in the base poses at which margins are full, in metres...
pub const FULL_MISMATCH: f32 = 0.85;
/// ...and the time constant with which such a gap is forgotten, in seconds.
pub const MISMATCH_TIME: f32 = 0.5;

// Reach

/// The share of an arm's reach that is counted on at rest.
pub const COMFORTABLE_REACH: f32 = 0.9;
/// What the clavicle and a lean add to that, for a couple in motion.
pub const LEAN_REACH: f32 = 0.33;
/// The speed of the hands that counts as full motion, in metres a second, and its smoothing in
/// seconds.
pub const LIVELY_SPEED: f32 = 0.6;
pub const LIVELINESS_LAG: f32 = 0.3;
/// How much of the way the viewer's hand may make up without caution, in metres.
pub const REACH_SLACK: f32 = 0.1;
/// How far above the shoulder a hand is held, in reaches.
pub const HIGHEST_HOLD: f32 = 0.9;
/// The least radius on the floor within which a hand is reached, in reaches.
pub const NARROWEST_REACH: f32 = 0.2;
/// How much nearer than their grips the hands of two carriers may be, in metres.
pub const CARRYING_SLACK: f32 = 0.1;

// Staying apart

/// No part counts as having a larger radius, in reaches, or a huge head would keep hands apart.
pub const WIDEST_BODY: f32 = 0.5;
/// The air between two bodies that are still, in metres.
pub const CLEARANCE: f32 = 0.02;
/// With full caution, more air for each metre a second at which they pass, in seconds.
pub const CLEARANCE_TIME: f32 = 0.025;
/// With full caution, the air within which they are gently parted, in metres.
pub const CUSHION: f32 = 0.11;
/// The time constant with which they are parted, in seconds...
pub const PUSH_TIME: f32 = 0.045;
/// ...at no more than this many metres a second.
pub const FASTEST_PUSH: f32 = 2.5;
/// Coulomb friction between bodies. One that is pushed straight on keeps its side.
pub const FRICTION: f32 = 0.5;
/// The air between the viewer's palm and a partner's torso, and how much less there may be without
/// caution, in metres.
pub const PALM_CLEARANCE: f32 = 0.08;
pub const PALM_SLACK: f32 = 0.2;
