//! A shoulder and an arm, from the chest to the hand.

use glam::{Quat, Vec3A};

use super::Moment;
use super::joint::{Limb, at_most_square};
use super::sense::Frame;
use crate::math::{arc, direction, ramp, reject, small_turn};
use crate::{Bone, Pose, Role, Side, elbow_direction};

/// How far the shoulder rises under a hand held overhead, in arm lengths.
const SHRUG: f32 = 0.07;
/// The hand's heights over the shoulder, in arm lengths, between which it does so.
const SHRUG_HEIGHTS: [f32; 2] = [-0.1, 0.9];
/// How far the shoulder follows a hand that reaches forwards or back, in arm lengths.
const PROTRACTION: f32 = 0.02;
/// The share of its length up to which an arm extends before the shoulder helps, and the share
/// that it then approaches.
const EASY_REACH: f32 = 0.96;
const FULL_REACH: f32 = 0.995;
/// The tangent of the furthest that a clavicle turns.
const MOST_CLAVICLE: f32 = 0.55;
/// The tangent of half the angle by which a tracker may swivel the elbow from where it is natural.
const MOST_SWIVEL: f32 = 1.5;

/// Poses one clavicle, arm and hand. A hand without a tracker hangs, `swing` arm lengths forwards.
pub(super) fn solve(
    now: &Moment,
    side: Side,
    swing: f32,
    swivel: &mut Option<Vec3A>,
    pose: &mut Pose,
) {
    let skeleton = now.skeleton;
    let chest = Frame::from(pose[Bone::UpperChest]);
    let inward = chest.rotation.conjugate();
    let bones = [side.upper_arm(), side.lower_arm()].map(|bone| skeleton.length(bone));
    let length = bones[0] + bones[1];
    let outward = Vec3A::X * side.sign();
    let clavicle = chest.shifted(skeleton.offset(side.shoulder()));
    let collar = Vec3A::from(skeleton.offset(side.upper_arm()));
    let elbow = &now.senses[Role::elbow(side)];
    let hand = now.senses[Role::hand(side)].or(|| {
        let hanging = hanging(now, clavicle.shifted(collar.into()), side, swing);
        hanging.lerp(elbow.frame.shifted(skeleton.offset(side.hand())), elbow.weight)
    });

    let wrist = inward * (hand.position - clavicle.position);
    let mut shoulder = Shoulder::new(collar);
    shoulder.follow(wrist, length);
    if elbow.weight > 0.0 {
        let elbow_at = inward * (elbow.frame.position - clavicle.position);
        shoulder.approach(elbow_at, |distance| (distance - bones[0]) * elbow.weight);
    }
    let easy = EASY_REACH + (FULL_REACH - EASY_REACH) * elbow.weight;
    shoulder.approach(wrist, |distance| {
        let (over, room) = ((distance - easy * length).max(0.0), (FULL_REACH - easy) * length);
        over - over * room / (over * over + room * room + 1e-12).sqrt()
    });
    let clavicle = Frame { rotation: chest.rotation * shoulder.rotation(), ..clavicle };
    let root = clavicle.place(collar);

    let limb = Limb::new(skeleton, side.upper_arm(), chest.rotation, root, hand.position);
    let out = elbow_direction(side, (limb.axis * limb.reach).into(), inward * hand.rotation);
    let out = limb.above_floor(out.into(), outward, now.floor);
    let out = limb.towards_tracker(out, elbow, Vec3A::NEG_Y * side.sign(), MOST_SWIVEL);
    pose[side.shoulder()] = clavicle.into();
    limb.finish(out, swivel, now.elapsed, skeleton, pose);

    let forearm = pose[side.lower_arm()].rotation;
    let along = Vec3A::from(skeleton.offset(side.hand())) / bones[1];
    let wrist = at_most_square(forearm.conjugate() * hand.rotation, outward, along);
    pose[side.hand()].rotation = forearm * wrist;
    pose[side.lower_arm()].rotation = forearm * forearm_twist(wrist, along);
}

/// About half of the hand's twist on the forearm. Towards half a turn, which no wrist makes, it
/// unwinds again, so that there is no angle at which it jumps.
#[inline]
fn forearm_twist(wrist: Quat, along: Vec3A) -> Quat {
    let (sin, cos) = (Vec3A::from(wrist.xyz()).dot(along), wrist.w);
    let share = (along * (sin * cos)).extend(2.0 * cos * cos + 0.25 * sin * sin + 1e-6);
    Quat::from_vec4(share).normalize()
}

/// A hand at ease beside the body: it hangs while the chest is upright, and lies along it otherwise.
fn hanging(now: &Moment, shoulder: Frame, side: Side, swing: f32) -> Frame {
    let length = now.skeleton.arm_length(side);
    let at_ease = Vec3A::new(0.16 * side.sign(), -0.94, 0.14 + swing).clamp_length_max(0.96);
    let down = shoulder.rotation * Vec3A::NEG_Y;
    let room = ramp((shoulder.position.y - now.floor) / length, [0.6, 1.2]);
    let plumb = small_turn(down.cross(Vec3A::NEG_Y) * room) * shoulder.rotation;
    let position = shoulder.position + plumb * at_ease * length;
    Frame {
        position: position.with_y(position.y.max(now.floor + 0.05 * length)),
        rotation: plumb * arc(Vec3A::X * side.sign(), at_ease.normalize()),
    }
}

/// The shoulder joint on the sphere that the clavicle allows it, from the clavicle's root in the
/// chest's frame.
struct Shoulder {
    rest: Vec3A,
    length: f32,
    /// The unit direction of the clavicle.
    along: Vec3A,
}

impl Shoulder {
    #[inline]
    fn new(collar: Vec3A) -> Self {
        let (rest, length) = direction(collar, Vec3A::X);
        Self { rest, length, along: rest }
    }

    /// Moves with a raised or reaching `wrist`, as shoulders do long before they must.
    #[inline]
    fn follow(&mut self, wrist: Vec3A, arm: f32) {
        let reach = ((wrist - self.rest * self.length) / arm).clamp_length_max(1.0);
        let rise = SHRUG * ramp(reach.y, SHRUG_HEIGHTS);
        self.shift(Vec3A::new(0.0, rise, PROTRACTION * reach.z * reach.z.abs()) * arm);
    }

    /// Comes nearer to `point` by the metres that `excess` gives for its distance.
    #[inline]
    fn approach(&mut self, point: Vec3A, excess: impl Fn(f32) -> f32) {
        let (towards, distance) = direction(point - self.along * self.length, Vec3A::ZERO);
        let excess = excess(distance);
        if excess != 0.0 {
            // Turning gains nothing along the clavicle, so there it is damped.
            let way = reject(towards, self.along);
            self.shift(way * (excess * 1.05 / (way.length_squared() + 0.05)));
        }
    }

    #[inline]
    fn shift(&mut self, by: Vec3A) {
        let wanted =
            self.along + reject(by / self.length.max(1e-4), self.along).clamp_length_max(1.0);
        let tangent = reject(wanted, self.rest) / wanted.dot(self.rest).max(0.1);
        // Shoulders rise much further than they drop.
        let tangent = tangent.with_y(tangent.y.max(-0.4 * MOST_CLAVICLE));
        self.along = (self.rest + tangent.clamp_length_max(MOST_CLAVICLE)).normalize();
    }

    #[inline]
    fn rotation(&self) -> Quat {
        if self.length > 1e-4 { arc(self.rest, self.along) } else { Quat::IDENTITY }
    }
}
