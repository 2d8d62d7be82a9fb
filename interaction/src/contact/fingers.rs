//! Fingers that close on what the hand holds, and stop at its surface.

use glam::Vec3;
use handfast_ik::{Bone, Finger, Fingers, HandShape, Isometry, Side, Skeleton};

use super::attachment::{Attachment, Attachments};
use crate::per_player::PerHand;
use crate::poses::ShownPoses;
use crate::snapshot::{HandIndex, Snapshot};
use crate::targets::Targets;
use crate::{Objects, Target};

/// How far a closed hand curls a finger that meets nothing.
const CLENCHED: f32 = 0.9;
/// Curl per second.
const SPEED: f32 = 7.0;
/// A finger is tried at curls this far apart: about its own thickness at the tip.
const STRIDE: f32 = 0.075;
/// The fingers are fitted again when the hand has moved this much on its target, in metres, or
/// in a part of its quaternion.
const REFIT: [f32; 2] = [0.001, 0.005];
/// Beyond this many metres from the viewer, that allowance grows with the square of the distance.
const CLOSE_UP: f32 = 2.0;

/// How far flesh gives under a finger, as a share of the body's height: 5 mm on an adult. Without
/// it, a finger that starts flat on the other palm could not begin to close.
const GIVE: f32 = 0.003;

/// The palm of a hand that holds a hand may be this far from it, in metres, and still feel it.
const CLASP: f32 = 0.02;

#[derive(Debug, Default)]
pub(super) struct Grasps(PerHand<Grasp>);

impl Grasps {
    /// Curls the fingers of every hand that is on something, or has just left it.
    pub fn step(
        &mut self,
        snapshot: Snapshot,
        objects: &Objects,
        attachments: &Attachments,
        shown: &mut ShownPoses,
    ) {
        self.0.align(snapshot);
        for hand @ HandIndex { player, side } in snapshot.hands() {
            let (attachment, grasp) = (attachments.get(hand), &mut self.0[hand]);
            if attachment.is_some() || !grasp.is_idle() {
                let touch =
                    attachment.and_then(|it| touch(Targets { snapshot, shown, objects }, hand, it));
                let own = &snapshot.players[player];
                let shape = (own.skeleton.hand(side), side);
                let fingers = grasp.step(shape, own.pose.fingers[side], touch, snapshot.elapsed);
                shown.edit(player).fingers[side] = fingers;
            }
        }
    }
}

/// The surface under a hand.
fn touch<'a>(
    targets: Targets<'a>,
    hand: HandIndex,
    &Attachment { target, spot, closed, .. }: &Attachment,
) -> Option<Touch<impl Fn(Vec3) -> f32 + use<'a>>> {
    let (snapshot, side) = (targets.snapshot, hand.side);
    let skeleton = snapshot.players[hand.player].skeleton;
    let palm = targets.shown.get(hand.player).palm(skeleton, side);
    let eye = snapshot.get(snapshot.viewer).map(|me| me.pose[Bone::Head].position);
    let seen_from = eye.map_or(0.0, |eye| eye.distance(palm.position));
    let mut palm = targets.frame(target)?.inverse() * palm;
    if closed {
        // A hand that is on its way, or falls short, has the fingers that it will arrive with.
        let spot = spot.position * targets.scale(target);
        palm.position = spot + (palm.position - spot).clamp_length_max(CLASP);
    }
    let (part, object) = match target {
        Target::Body(player, bone) => (Some((snapshot.get(player)?.skeleton, bone)), None),
        Target::Object(id) => (None, targets.objects.get(id)),
    };
    let distance = move |point| match part {
        Some((skeleton, bone)) => flesh_distance(skeleton, bone, point),
        None => object.map_or(f32::MAX, |object| object.local_distance(point)),
    };
    let hand = palm * Isometry::at(-skeleton.hand(side).palm);
    Some(Touch { target, hand, distance, closed, seen_from })
}

/// What a hand lies on.
struct Touch<F> {
    pub target: Target,
    /// The hand bone in the target's frame.
    pub hand: Isometry,
    /// From a point of the target's frame to its surface.
    pub distance: F,
    /// A closed hand wraps the target. An open one only keeps out of it.
    pub closed: bool,
    /// Metres from the viewer.
    pub seen_from: f32,
}

/// The fingers of one hand on one screen.
#[derive(Clone, Copy, Debug, Default)]
struct Grasp {
    /// `None` while they are simply the player's own.
    shown: Option<Fingers>,
    fitted: Option<(Target, Isometry, Fingers)>,
}

impl Grasp {
    pub fn is_idle(&self) -> bool {
        self.shown.is_none()
    }

    /// The fingers to show, given the player's `own`.
    pub fn step(
        &mut self,
        (shape, side): (&HandShape, Side),
        own: Fingers,
        touch: Option<Touch<impl Fn(Vec3) -> f32>>,
        dt: f32,
    ) -> Fingers {
        let mut goal = own;
        if let Some(Touch { target, hand, distance, closed, seen_from }) = &touch {
            let refit = REFIT.map(|least| least * (seen_from / CLOSE_UP).max(1.0).powi(2));
            self.fitted.take_if(|(known, at, _)| {
                known != target
                    || !at.position.abs_diff_eq(hand.position, refit[0])
                    || !at.rotation.abs_diff_eq(hand.rotation, refit[1])
            });
            let (.., stops) = self.fitted.get_or_insert_with(|| {
                (*target, *hand, stops(shape, side, |point| distance(*hand * point)))
            });
            for (curl, stop) in goal.curl.iter_mut().zip(stops.curl) {
                *curl = stop.min(if *closed { CLENCHED } else { *curl });
            }
        }
        let mut shown = self.shown.unwrap_or(own);
        for (curl, goal) in shown.curl.iter_mut().zip(goal.curl) {
            *curl = goal.clamp(*curl - SPEED * dt, *curl + SPEED * dt);
        }
        self.shown = (touch.is_some() || shown != own).then_some(shown);
        shown
    }
}

/// The curl at which each finger first meets a surface, given in the hand's frame; 1 if never.
fn stops(shape: &HandShape, side: Side, distance: impl Fn(Vec3) -> f32) -> Fingers {
    let stop = |finger| {
        let clearance = |curl| {
            let [knuckle, middle, last, tip] =
                shape.finger(side, finger, curl).map(|it| it.position);
            [knuckle.midpoint(middle), middle, middle.midpoint(last), last, tip]
                .map(|point| distance(point) - shape.finger_radius)
        };
        // A part that is in the surface even when straight may stay that deep.
        let allowed = clearance(0.0).map(|gap| gap.min(0.0) - 1e-4);
        let is_clear = |curl| clearance(curl).iter().zip(allowed).all(|(&gap, least)| gap >= least);
        let mut strides = (1..=(1.0 / STRIDE).ceil() as u32).map(|stride| stride as f32 * STRIDE);
        let Some(blocked) = strides.find(|&curl| !is_clear(curl)) else { return 1.0 };
        (1..=4).fold(blocked - STRIDE, |clear, halving| {
            let further = clear + STRIDE / (1 << halving) as f32;
            if is_clear(further) { further } else { clear }
        })
    };
    Fingers::new(Finger::ALL.map(stop).map(|curl| curl.min(1.0)))
}

/// From a point in a bone's frame to where its flesh would stop a finger.
fn flesh_distance(skeleton: &Skeleton, bone: Bone, point: Vec3) -> f32 {
    skin_distance(skeleton, bone, point) + GIVE * skeleton.height()
}

/// A hand is a slab, as wide as its knuckles.
fn skin_distance(skeleton: &Skeleton, bone: Bone, point: Vec3) -> f32 {
    let Some(side) = bone.side().filter(|side| side.hand() == bone) else {
        return skeleton.capsule(bone).distance(point);
    };
    let hand = skeleton.hand(side);
    let knuckles = [Finger::Index, Finger::Little].map(|finger| hand.joints[finger as usize][0]);
    let wrist = Vec3::X * -hand.palm.x;
    let low = knuckles[0].min(knuckles[1]).min(wrist).with_y(0.0);
    let high = knuckles[0].max(knuckles[1]).max(wrist).with_y(0.0);
    point.distance(point.clamp(low, high)) - hand.palm.y.abs()
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;
    use crate::{ObjectId, Shape, Surface};

    /// Closes a hand on `shape` for half a second; gives the fingers and each one's clearance.
    fn close_on(shape: &Shape, side: Side, grasp: &mut Grasp) -> (Fingers, [f32; 5]) {
        let hand_shape = HandShape::typical(side, 0.185);
        let palm = Isometry::new(Vec3::Z * 0.5, Quat::from_rotation_x(1.57));
        let hand = shape.placement(palm, side) * Isometry::at(-hand_shape.palm);
        let mut fingers = Fingers::RELAXED;
        for _ in 0..45 {
            let (target, distance) = (Target::Object(ObjectId(1)), |point| shape.distance(point));
            let touch = Touch { target, hand, distance, closed: true, seen_from: 0.0 };
            fingers = grasp.step((&hand_shape, side), Fingers::RELAXED, Some(touch), 1.0 / 90.0);
        }
        let clearance = Finger::ALL.map(|finger| {
            let bones = hand_shape.finger(side, finger, fingers.curl[finger as usize]);
            let along = (10..=30).map(|i| {
                bones[(i - 1) / 10]
                    .position
                    .lerp(bones[(i - 1) / 10 + 1].position, ((i - 1) % 10 + 1) as f32 / 10.0)
            });
            along.map(|point| shape.distance(hand * point)).fold(f32::MAX, f32::min)
                - hand_shape.finger_radius
        });
        (fingers, clearance)
    }

    #[test]
    fn fingers_stop_at_the_surface_and_curl_more_on_thinner_things() {
        let shapes = [
            Shape::cuboid(Vec3::splat(0.5)),
            Shape::sphere(0.1),
            Shape::capsule(0.035, 1.0),
            Shape::capsule(0.015, 1.0),
        ];
        for side in Side::BOTH {
            let middle_curls = shapes.clone().map(|shape| {
                let (fingers, clearance) = close_on(&shape.unwrap(), side, &mut Grasp::default());
                assert!(
                    clearance[1..].iter().all(|gap| (-0.002..0.005).contains(gap)),
                    "{clearance:?}"
                );
                fingers.curl[Finger::Middle as usize]
            });
            assert!(middle_curls.is_sorted() && middle_curls[0] < 0.1, "{middle_curls:?}");
            assert!(middle_curls[3] > 0.4, "{middle_curls:?}");
        }
    }

    #[test]
    fn released_fingers_return_gradually_and_then_follow_at_once() {
        let (mut grasp, side) = (Grasp::default(), Side::Left);
        let (closed, _) = close_on(&Shape::capsule(0.015, 1.0).unwrap(), side, &mut grasp);
        let shape = HandShape::typical(side, 0.185);
        let mut step =
            |own| grasp.step((&shape, side), own, None::<Touch<fn(Vec3) -> f32>>, 1.0 / 90.0);
        assert!((step(Fingers::all(0.0)).curl[2] - closed.curl[2]).abs() < 0.1);
        assert_eq!((0..20).map(|_| step(Fingers::all(0.0))).last(), Some(Fingers::all(0.0)));
        assert_eq!(step(Fingers::all(1.0)), Fingers::all(1.0));
    }
}
