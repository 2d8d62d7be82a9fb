//! A partner dance made from a few key moments, so that there is motion without any file:
//! steps with both hands held, a turn under the arm, a change of hands and a circle.

use std::f32::consts::{PI, TAU};

use glam::{Mat3, Quat, Vec3};
use handfast_ik::{Bone, Isometry, Role, Side, Skeleton, Trackers, smoothstep};

/// The height of the dancer whom the figures here suit, in metres.
const HEIGHT: f32 = 1.73;
/// Seconds.
const BEAT: f32 = 0.5;
/// The dance ends as it began, so it can be repeated.
const BEATS: f32 = 32.0;
/// How long the dance lasts, in seconds.
pub(super) const DURATION: f64 = (BEAT * BEATS) as f64;

/// A value at some beats, in order.
type Keys<T> = &'static [(f32, T)];

/// Where the middle of the couple goes: sideways, and the way that the lead faces.
const SIDEWAYS: Keys<f32> = &[
    (2.0, 0.0),
    (4.0, 0.4),
    (6.0, -0.3),
    (8.0, 0.1),
    (10.0, 0.0),
    (18.0, 0.0),
    (20.0, 0.25),
    (22.0, 0.0),
];
const FORWARDS: Keys<f32> = &[(6.0, 0.0), (8.0, 0.35), (10.0, -0.1), (12.0, 0.0)];
/// How far the couple have walked round each other, in radians.
const CIRCLE: Keys<f32> = &[(22.0, 0.0), (31.0, TAU)];
/// From the middle to each dancer, in metres.
const APART: Keys<f32> = &[
    (0.0, 0.48),
    (2.0, 0.38),
    (11.0, 0.38),
    (13.0, 0.3),
    (17.0, 0.3),
    (19.0, 0.4),
    (23.0, 0.34),
    (30.0, 0.34),
    (32.0, 0.48),
];
/// The follow's turn under the arm.
const SPIN: Keys<f32> = &[(12.5, 0.0), (17.0, -TAU)];

/// Where a hand is.
#[derive(Clone, Copy)]
enum Reach {
    /// At ease, beside the body.
    Rest,
    /// Towards the partner's hand on the same side of the couple.
    Near,
    /// Above the follow's head.
    Overhead,
    /// Across the middle, as for a handshake.
    Across,
}
use Reach::*;

const LEADING_HAND: Keys<Reach> = &[
    (0.3, Rest),
    (2.0, Near),
    (10.5, Near),
    (12.5, Overhead),
    (17.0, Overhead),
    (19.0, Near),
    (20.5, Near),
    (22.5, Rest),
];
const LEAD_RIGHT: Keys<Reach> = &[
    (0.5, Rest),
    (2.2, Near),
    (10.0, Near),
    (12.0, Rest),
    (19.5, Rest),
    (21.5, Across),
    (30.0, Across),
    (32.0, Rest),
];
const FOLLOW_LEFT: Keys<Reach> = &[(0.5, Rest), (2.2, Near), (10.0, Near), (12.0, Rest)];
const FOLLOW_RIGHT: Keys<Reach> = &[
    (0.3, Rest),
    (2.0, Near),
    (10.5, Near),
    (12.5, Overhead),
    (17.0, Overhead),
    (19.0, Near),
    (20.0, Near),
    (21.5, Across),
    (30.0, Across),
    (32.0, Rest),
];

/// One of the two dancers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Lead,
    Follow,
}

impl Part {
    /// The head, hands, hips and feet of `skeleton` dancing this part.
    pub(super) fn trackers(self, skeleton: &Skeleton, seconds: f64) -> Trackers {
        let beat = (seconds % DURATION) as f32 / BEAT;
        let size = skeleton.height() / HEIGHT;
        let stance = self.stance(beat);
        let sway = (PI * beat).sin() * self.first_foot().sign();
        let dip = Vec3::new(-0.015 * sway, -0.04 - 0.008 * (TAU * beat).cos(), 0.0) * size;
        let hips =
            Isometry::new(skeleton.rest(Bone::Hips) + dip, Quat::from_rotation_z(-0.05 * sway));
        let head = Isometry::new(skeleton.rest(Bone::Head) + dip, Quat::from_rotation_x(0.08));

        let mut trackers = Trackers::default();
        trackers[Role::Hips] = Some(stance * hips);
        trackers[Role::Head] = Some(stance * head);
        for (side, hand, foot) in [
            (Side::Left, Role::LeftHand, Role::LeftFoot),
            (Side::Right, Role::RightHand, Role::RightFoot),
        ] {
            let (from, to, amount) = between(self.reaches(side), beat);
            let [from, to] = [from, to].map(|reach| self.palm(side, reach, beat, size));
            trackers[hand] = Some(from.lerp(to, amount) * Isometry::at(-skeleton.hand(side).palm));
            trackers[foot] = Some(self.foot(skeleton, side, beat));
        }
        trackers
    }

    /// The spot on the floor under the dancer, facing as they do.
    fn stance(self, beat: f32) -> Isometry {
        let beat = beat.rem_euclid(BEATS);
        let apart = Vec3::Z * eased(APART, beat);
        couple(beat)
            * match self {
                Self::Lead => Isometry::at(-apart),
                Self::Follow => Isometry::new(apart, Quat::from_rotation_y(PI + eased(SPIN, beat))),
            }
    }

    fn first_foot(self) -> Side {
        match self {
            Self::Lead => Side::Left,
            Self::Follow => Side::Right,
        }
    }

    /// Each foot swings for one beat and stands for the next, under where the body is by then.
    fn foot(self, skeleton: &Skeleton, side: Side, beat: f32) -> Isometry {
        let since_lift = (beat + f32::from(side != self.first_foot())) % 2.0;
        let lifted = beat - since_lift;
        let [from, to] = [lifted - 0.5, lifted + 1.5]
            .map(|beat| self.stance(beat) * Isometry::at(skeleton.rest(side.foot())));
        let swing = smoothstep(since_lift);
        let mut foot = from.lerp(to, swing);
        foot.position.y += 0.16 * swing * (1.0 - swing);
        foot
    }

    fn reaches(self, side: Side) -> Keys<Reach> {
        match (self, side) {
            (Self::Lead, Side::Left) => LEADING_HAND,
            (Self::Lead, Side::Right) => LEAD_RIGHT,
            (Self::Follow, Side::Left) => FOLLOW_LEFT,
            (Self::Follow, Side::Right) => FOLLOW_RIGHT,
        }
    }

    /// The palm in the world. Figures are for a left hand: outwards, up and forwards.
    fn palm(self, side: Side, reach: Reach, beat: f32, size: f32) -> Isometry {
        let apart = eased(APART, beat);
        let swing = 0.03 * (PI * beat).cos();
        // Held hands cross, so that the fingers of each can close round the edge of the other.
        let (position, fingers, facing) = match (reach, self) {
            (Rest, _) => {
                ([0.27 * size, 0.87 * size, 0.1 + swing], [0.1, -1.0, 0.4], [-1.0, 0.0, 0.0])
            }
            (Near, Self::Lead) => {
                ([0.24, 1.12 + swing, apart], [-0.65, 0.1, 1.0], [-0.5, 0.8, 0.0])
            }
            (Near, Self::Follow) => {
                ([0.24, 1.12 + swing, apart], [-0.65, 0.1, 1.0], [-0.1, -1.0, 0.0])
            }
            (Overhead, Self::Lead) => {
                ([0.03, 1.8, 2.0 * apart - 0.18], [-0.1, 0.6, 1.0], [0.0, -1.0, 0.6])
            }
            (Overhead, Self::Follow) => ([0.06, 1.84, 0.1], [-0.7, 0.7, 0.0], [0.0, 0.4, 1.0]),
            (Across, _) => ([0.0, 1.12 + swing, apart], [-0.35, -0.55, 1.0], [-1.0, 0.0, -0.35]),
        };
        let [position, fingers, facing] =
            [position, fingers, facing].map(|[x, y, z]| Vec3::new(x * side.sign(), y, z));
        let x = fingers.normalize() * side.sign();
        let y = -facing.reject_from(x).normalize();
        self.stance(beat)
            * Isometry::new(position, Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))))
    }
}

fn couple(beat: f32) -> Isometry {
    let middle = Vec3::new(eased(SIDEWAYS, beat), 0.0, eased(FORWARDS, beat));
    Isometry::new(middle, Quat::from_rotation_y(eased(CIRCLE, beat)))
}

fn eased(keys: Keys<f32>, beat: f32) -> f32 {
    let (from, to, amount) = between(keys, beat);
    from + (to - from) * amount
}

/// The keys on either side of `beat`, and how far it has eased from one to the other.
fn between<T: Copy>(keys: Keys<T>, beat: f32) -> (T, T, f32) {
    let next = keys.partition_point(|(at, _)| *at <= beat).clamp(1, keys.len() - 1);
    let ((start, from), (end, to)) = (keys[next - 1], keys[next]);
    (from, to, smoothstep((beat - start) / (end - start)))
}
