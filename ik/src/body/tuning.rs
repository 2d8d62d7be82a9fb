//! The body solver's estimates. A `[from, to]` pair is a range over which an effect fades in.
//!
//! Speeds are in leg lengths a second and lags are smoothing times in seconds, unless a comment says
//! otherwise. "Stature" is the neck's height as a share of its standing height.
//!
//! Weights and thresholds were tuned for the lowest joint error on the captures that `docs/body.md`
//! lists, by no script that is kept. The values under "Input" were chosen, not measured. After a
//! change, rerun that page's figures.

// Input

/// A longer frame counts as this long, in seconds.
pub const MAX_FRAME_TIME: f32 = 0.25;
/// Seconds for which a lost tracker is held, in which it then fades out, and in which it fades in.
pub const HOLD_TIME: f32 = 0.5;
pub const FADE_OUT: f32 = 0.5;
pub const FADE_IN: f32 = 0.25;
/// A lost hand goes round with this share of the hips' turn. A lost foot goes along with the trunk,
/// and by this share of what the other foot falls behind that. Both are fitted to captures.
pub const HAND_BY_TURN: f32 = 0.7;
pub const FOOT_BY_OTHER: f32 = 0.45;
/// A lost tracker keeps this share of its own speed, which dies away with this lag, as its spin does.
pub const COASTING_SHARE: f32 = 0.6;
pub const COASTING_LAG: f32 = 0.1;
pub const SPINNING_LAG: f32 = 0.2;
/// After a loss of more seconds than this, a tracker comes back from where its bone is shown.
pub const BLINK: f32 = 0.1;
/// It catches up at this speed, or faster if that would take more than these seconds.
pub const RETURN_SPEED: f32 = 2.5;
pub const LONGEST_RETURN: f32 = 1.0;
/// A head that moves further in a frame than these metres plus these m/s has teleported. Both grow
/// with legs over a metre long.
pub const TELEPORT_DISTANCE: f32 = 0.3;
pub const TELEPORT_SPEED: f32 = 10.0;
/// A limb's or the trunk's joint moves at most at this speed, plus this many times that of its fastest tracker. A turn
/// counts as the motion of a point at this many leg lengths.
pub const MAX_JOINT_SPEED: f32 = 3.5;
pub const MAX_TRUNK_SPEED: f32 = 2.8;
pub const MAX_SPEED_GAIN: f32 = 2.0;
pub const TURN_LEVER: f32 = 0.12;
/// A limb's speed while one of its trackers is lost or coming back.
pub const GUESSED_JOINT_SPEED: f32 = 2.8;
/// The gain while it or one of its trackers is catching up, or that is lost, and the trunk's lever then.
pub const UNSURE_SPEED_GAIN: f32 = 0.7;
pub const UNSURE_TRUNK_LEVER: f32 = 0.25;
pub const VELOCITY_LAG: f32 = 0.09;
pub const ACCELERATION_LAG: f32 = 0.1;

// Heading

/// Weights against 1 for the head's direction: the line between the hands, their mean position,
/// where the fingers point, the velocity, and each tracked foot.
pub const HEADING_BY_HAND_LINE: f32 = 1.8;
pub const HEADING_BY_HAND_PLACE: f32 = 0.7;
pub const HEADING_BY_FINGERS: f32 = 0.4;
pub const HEADING_BY_VELOCITY: f32 = 0.5;
pub const HEADING_BY_FEET: f32 = 2.0;
pub const HEADING_LAG: f32 = 0.1;
/// In rad/s: a quick pirouette.
pub const MAX_TURN_SPEED: f32 = 10.0;
/// Tangent of half the largest angle between head and pelvis.
pub const MAX_HEAD_TURN: f32 = 0.9;

// Lean, as the sine of its angle

/// Per square root of the stature lost. The first of that loss counts for less, by `DROP_DEAD_ZONE`.
pub const LEAN_BY_DROP: f32 = 0.65;
pub const DROP_DEAD_ZONE: f32 = 0.15;
/// Added for a bow, which is told from a squat by the sine of the face's pitch, the hands' height
/// under the head in arm lengths, and the stature.
pub const LEAN_BY_BOW: f32 = 1.5;
pub const BOWED_GAZES: [f32; 2] = [-0.3, -0.85];
pub const BOWED_HANDS: [f32; 2] = [-0.3, -0.7];
pub const BOWED_STATURES: [f32; 2] = [0.5, 0.8];
/// Added per trunk length that the neck is beyond the feet, and with the head's tilt.
pub const LEAN_BY_OVERHANG: f32 = 0.65;
pub const LEAN_BY_HEAD: f32 = 0.2;
/// The share of all that which sitting takes away.
pub const SEAT_SUPPORT: f32 = 0.7;
/// Away from hands that are held out or raised, per arm length. At rest they are this far ahead.
pub const LEAN_BY_HANDS: f32 = 0.25;
pub const LEAN_BY_RAISED_HAND: f32 = 0.1;
pub const HANDS_AT_REST: f32 = 0.3;
/// The square of the largest lean at full stature.
pub const FREE_LEAN: f32 = 0.02;
/// The stature that a stride takes away without any lean, over these speeds.
pub const STRIDE_DIP: f32 = 0.04;
pub const STRIDING: [f32; 2] = [0.3, 0.9];
pub const LEAN_LAG: f32 = 0.04;
/// In rad/s.
pub const MAX_LEAN_SPEED: f32 = 3.0;
/// The pelvis's share of a lean. The back bends for the rest.
pub const PELVIS_TILT: f32 = 0.5;

// Lying and crawling

/// Statures over which a body comes to lie. Hands on the floor count as `ON_HANDS` less.
pub const LYING_STATURES: [f32; 2] = [0.36, 0.24];
pub const ON_HANDS: f32 = 0.2;
/// Heights of the higher hand, in arm lengths, over which both count as on the floor.
pub const HANDS_DOWN: [f32; 2] = [0.55, 0.3];
/// Height of hips on the floor, in leg lengths: face down, and sitting or face up.
pub const PRONE_HIPS: f32 = 0.2;
pub const SEATED_HIPS: f32 = 0.14;
/// How far they may sink below that while the trunk is still tipping, in trunk lengths.
pub const HIPS_SINK: f32 = 0.12;
/// The slope of a back on all fours.
pub const CRAWLING_SLOPE: f32 = 0.2;
/// Smoothing of a lying body's direction, and a tracked foot's weight in it, per leg length.
pub const LYING_LAG: f32 = 0.8;
pub const LYING_BY_FEET: f32 = 4.0;

// Sitting

/// Statures at which a body is low enough to sit, and how many leg lengths its weight must then be
/// behind its feet, judged so many seconds ahead.
pub const LOWERED: [f32; 2] = [0.9, 0.78];
pub const BEHIND_FEET: [f32; 2] = [0.06, 0.18];
pub const SITTING_LOOKAHEAD: f32 = 0.3;
/// With its hands on the floor it is crawling instead, over these speeds or sines of the face's pitch.
pub const CRAWLING: [f32; 2] = [0.15, 0.35];
pub const FACE_DOWN: [f32; 2] = [-0.7, -0.85];
/// Statures on a chair, where a squat is hard to hold, and on the floor, below any squat.
pub const ON_CHAIR: [f32; 2] = [0.6, 0.8];
pub const ON_FLOOR: [f32; 2] = [0.3, 0.44];
/// A body there that is slower than `STILL` sits after these seconds, and sooner on the floor.
pub const STILL: f32 = 0.25;
pub const RESTING: [f32; 2] = [2.0, 4.0];
pub const SOONER_ON_FLOOR: f32 = 5.0;
pub const SITTING_LAG: f32 = 0.15;

// Spine

/// The share of the turn from hips to shoulders that is made at the waist, and up to the ribs.
pub const WAIST_SHARE: f32 = 0.82;
pub const RIB_SHARE: f32 = 0.85;
/// A back bends in a curve, so its top turns this share further than its chord.
pub const CURL: f32 = 0.25;
/// Turns of the shoulders, in radians per arm length: with one hand ahead of the other, both to one
/// side, and one above the other.
pub const TWIST_BY_REACH: f32 = 0.22;
pub const TWIST_BY_SWEEP: f32 = 0.22;
pub const ROLL_BY_HANDS: f32 = 0.08;
/// The shoulders' share of the head's turn and of its nod.
pub const TWIST_BY_HEAD: f32 = 0.07;
pub const BOW_BY_HEAD: f32 = 0.1;
/// The share of those five that remains with a chest tracker.
pub const ABOVE_TRACKED_CHEST: f32 = 0.2;
/// The largest turn of a bone towards that tracker's position, in radians, since straps slip.
pub const MAX_AIM: f32 = 0.5;
/// The neck's share of the remaining turn towards the head.
pub const NECK_AIM: f32 = 0.8;
/// Relative tilts from waist to neck when a straight back shortens.
pub const SLUMP: [f32; 4] = [0.3, -0.1, -0.3, 0.1];
/// The share by which a back shortens before the hips or head yield, and with both locked.
pub const EASY_SHORTENING: f32 = 0.08;
pub const MAX_SHORTENING: f32 = 0.4;
/// The share of its length by which they always yield, so that a straight back does not buckle.
pub const CUSHION: f32 = 0.003;
/// The square of the share of its curve that a back keeps when it is pulled straight.
pub const FLATTEST: f32 = 0.1;

// Arms

/// The furthest that a lost hand is taken to be from its shoulder, in arm lengths.
pub const GUESSED_REACH: f32 = 0.97;
/// Tangent of half the largest swivel of a tracked elbow from its natural direction: 113°.
pub const MAX_ELBOW_SWIVEL: f32 = 1.5;
/// Outward weight on the elbows of a face-down chest, over these heights in arm lengths.
pub const PRONE_SPREAD: f32 = 2.0;
pub const PRONE_HEIGHTS: [f32; 2] = [0.95, 0.6];

// Legs and tracked feet. Distances are in leg lengths.

/// The sideways distance that knees keep while they are side by side, and the distance ahead of or
/// above each other at which they need none.
pub const KNEE_GAP: f32 = 0.12;
pub const KNEE_PASSING: f32 = 0.25;
/// A nearly straight knee leaves or nears the line of its leg at most at this speed, for as long
/// as that keeps the ankle within the second of its tracker.
pub const MAX_KNEE_SNAP: f32 = 2.5;
pub const MAX_ANKLE_LAG: f32 = 0.015;
/// Ankle heights over which a foot that is derived from its knee tracker comes to lie flat.
pub const FLAT_FOOT: [f32; 2] = [0.3, 0.15];

/// How far a sole may sink, because no calibration finds the floor exactly.
pub const SOLE_SINK: f32 = 0.02;
/// Heights of the sole and of the hips over which a foot counts as standing.
pub const STANDING_SOLE: [f32; 2] = [0.06, 0.03];
pub const STANDING_HIPS: [f32; 2] = [0.25, 0.4];
/// Cosines of the tilts over which a standing foot is levelled: from 20° to 8°.
pub const LEVEL_TILTS: [f32; 2] = [0.94, 0.99];
/// A standing foot that is slower than this is pinned. It is released at 1.2 times this speed.
pub const PIN_SPEED: f32 = 0.12;
/// The furthest that a pinned foot is from its tracker.
pub const MAX_PIN_OFFSET: f32 = 0.025;
/// Smoothing of the foot's speed, and of its return to the tracker.
pub const PIN_LAG: f32 = 0.06;
