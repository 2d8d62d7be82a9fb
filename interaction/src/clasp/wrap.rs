//! Closes fingers on a surface.
//!
//! A finger starts from an open pose and is drawn towards a closed one in steps. Each step is
//! projected onto the linearised constraints that no point of the finger enters the surface, so the
//! finger slides round what it meets. The result minimises the joint angles left to the closed pose.

use arrayvec::ArrayVec;
use glam::{Mat3, Vec2, Vec3};
use handfast_ik::{Capsule, Finger, Fingers};

use super::hand::Hand;
use crate::proximity::Proximity;

/// The most that a finger is drawn in at each step, in radians. The last steps only settle it.
pub(super) const STEPS: [f32; 14] =
    [0.45, 0.45, 0.45, 0.4, 0.35, 0.25, 0.15, 0.08, 0.03, 0.0, 0.0, 0.0, 0.0, 0.0];
/// A fingertip seeks the surface in steps below this, or it would stay on the first thing beside it.
const SEEKING: f32 = 0.3;
/// The most that contact adds to a step, in radians.
const CORRECTION: f32 = 0.15;
/// How far flesh gives, in finger radii: 0.9 mm on an adult.
const GIVE: f32 = 0.1;
/// Sunk in by this many radii, a finger backs out by [`LATE`] radians a step. With its tip as far
/// from the surface, it goes on closing at that rate.
const WEDGED: f32 = 0.25;
const LATE: f32 = 0.12;
/// Points along a finger are at most this many radii apart, up to [`POINTS`] on each bone.
const SPACING: f32 = 1.25;
const POINTS: usize = 5;
/// The most times that a step is projected onto each constraint.
const SWEEPS: usize = 8;

/// A finger's angles in radians, which mean the same on every avatar.
///
/// X is its direction in the palm's plane, from straight ahead towards the thumb's side. Y is the
/// bend of its first joint out of that plane, or a thumb's opposition. Z is the second joint's bend.
pub(super) type Angles = Vec3;

/// A finger stays near the direction that it starts in, so that it does not cross its neighbours.
const FINGER_LIMITS: [Angles; 2] = [Vec3::new(-0.12, -0.3, 0.0), Vec3::new(0.12, 1.5, 1.75)];
const THUMB_LIMITS: [Angles; 2] = [Vec3::new(0.0, -0.5, -0.1), Vec3::new(1.45, 1.9, 1.1)];

/// One finger on its way from an open pose to a closed one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Closing<'a> {
    hand: Hand<'a>,
    finger: Finger,
    angles: Angles,
    open: Angles,
    closed: Angles,
    limits: [Angles; 2],
    /// The angles of this avatar's finger at rest.
    rest: Angles,
    /// Whether the fingertip also seeks the surface, where closing would miss it.
    seeks: bool,
    settled: bool,
    /// Each joint and the tip, with its Jacobian.
    joints: [(Vec3, Mat3); 4],
}

/// A point of a finger near a surface: its gap in metres, and the gap's gradient in [`Angles`].
type Contact = (f32, Vec3);

impl<'a> Closing<'a> {
    pub fn new(hand: Hand<'a>, finger: Finger, [open, closed]: [Angles; 2], seeks: bool) -> Self {
        let (rest, joints) = (rest_angles(hand, finger), Default::default());
        let limits = match finger {
            Finger::Thumb => THUMB_LIMITS,
            _ => FINGER_LIMITS.map(|limit| limit + Vec3::X * open.x),
        };
        let mut closing = Self {
            hand,
            finger,
            angles: Vec3::ZERO,
            open,
            closed,
            limits,
            rest,
            seeks,
            settled: false,
            joints,
        };
        closing.turn(open);
        closing
    }

    /// Writes this finger's part of `fingers`.
    pub fn write(&self, fingers: &mut Fingers) {
        let (index, pose) =
            (self.finger as usize, to_pose(self.finger) * (self.angles - self.rest));
        [fingers.spread[index], fingers.knuckle[index], fingers.curl[index]] = pose.to_array();
    }

    pub fn capsules(&self) -> [Capsule; 3] {
        self.hand.capsules(self.finger, self.joints.map(|(position, _)| position))
    }

    /// Whether the finger is too deep in a surface to tell which way is out.
    pub fn is_blocked<const N: usize>(&self, surface: impl Fn(Vec3) -> [Proximity; N]) -> bool {
        self.contacts(0.0, surface).0.iter().any(|&(gap, _)| gap < -self.hand.shape.finger_radius)
    }

    /// By how many metres the finger sinks into a surface more than it should, and by how many its
    /// outer two bones miss it.
    pub fn flaws<const N: usize>(&self, surface: impl Fn(Vec3) -> [Proximity; N]) -> [f32; 2] {
        let [first, second, third] = self.capsules().map(|Capsule { start, end, radius }| {
            let points = (0..=6u8).map(|point| start.lerp(end, f32::from(point) / 6.0));
            points.fold(f32::MAX, |least, point| least.min(surface(point)[0].distance - radius))
        });
        let (outer, allowed) = (second.min(third), WEDGED * self.hand.shape.finger_radius);
        let miss = if self.seeks { outer - 1.5 * allowed } else { 0.0 };
        [-first.min(outer) - allowed, miss].map(|flaw| flaw.max(0.0))
    }

    /// Closes the finger by up to `step` radians, and tells whether it moved. `surface` takes a
    /// point of the hand's frame.
    pub fn step<const N: usize>(
        &mut self,
        step: f32,
        surface: impl Fn(Vec3) -> [Proximity; N],
    ) -> bool {
        if step == 0.0 && self.settled {
            return false;
        }
        let (contacts, (tip_gap, tip_gradient)) =
            self.contacts(step.max(LATE) + CORRECTION, surface);
        let radius = self.hand.shape.finger_radius;
        let wedged = contacts.iter().any(|&(gap, _)| gap < -WEDGED * radius);
        // What a finger lay on may have closed further since.
        let step =
            if self.seeks && !wedged && tip_gap > WEDGED * radius { step.max(LATE) } else { step };
        let [least, most] = self.limits;
        // Damping keeps a point that the joints can hardly move from throwing them about.
        let undo = |gradient: Vec3| gradient / (gradient.length_squared() + 0.1 * radius * radius);

        let mut change = (self.closed - self.angles).clamp_length_max(step);
        if wedged && step == 0.0 {
            change = (self.open - self.angles).clamp_length_max(LATE);
        } else if self.seeks && (step < SEEKING || self.finger == Finger::Thumb) {
            let gap = (tip_gap + tip_gradient.dot(change)).max(0.0);
            change -= (undo(tip_gradient) * gap).clamp_length_max(2.0 * step);
        }
        for _ in 0..SWEEPS {
            change = change.clamp(least - self.angles, most - self.angles);
            let before = change;
            for &(gap, gradient) in &contacts {
                let depth = -(gap + gradient.dot(change) + GIVE * radius);
                if depth > 0.0 {
                    change += undo(gradient) * depth;
                }
            }
            if change.abs_diff_eq(before, 1e-3) {
                break;
            }
        }
        change = change
            .clamp(least - self.angles, most - self.angles)
            .clamp_length_max(step + CORRECTION);
        // In a narrow wedge the projections have not converged, so the step is cut short.
        let shares = contacts.iter().map(|&(gap, gradient)| {
            let (room, closing) = ((gap + 2.0 * GIVE * radius).max(0.0), -gradient.dot(change));
            if closing > room && step > 0.0 { room / closing } else { 1.0 }
        });
        self.turn(change * shares.fold(1.0, f32::min));
        self.settled = step == 0.0 && change.abs_diff_eq(Vec3::ZERO, 0.005);
        true
    }

    fn turn(&mut self, by: Angles) {
        self.angles += by;
        let mut fingers = Fingers::default();
        self.write(&mut fingers);
        self.joints = self.hand.shape.jacobians(self.hand.side, self.finger, &fingers);
    }

    /// The contacts that a turn of `reach` radians could close, and that of the tip.
    fn contacts<const N: usize>(
        &self,
        reach: f32,
        surface: impl Fn(Vec3) -> [Proximity; N],
    ) -> (ArrayVec<Contact, { 6 * POINTS + 2 }>, Contact) {
        let (radius, to_pose) = (self.hand.shape.finger_radius, to_pose(self.finger));
        let (mut contacts, mut tip) = (ArrayVec::new(), Contact::default());
        for (bone, [first, last]) in self.hand.spans(self.finger).into_iter().enumerate() {
            let [(start, near), (end, far)] = [self.joints[bone], self.joints[bone + 1]];
            let length = (last - first) * start.distance(end);
            let points = ((length / (SPACING * radius)) as usize).min(POINTS - 1) + 1;
            for point in usize::from(first == 0.0)..=points {
                let share = first + (last - first) * point as f32 / points as f32;
                let jacobian = (near + (far - near) * share) * to_pose;
                for Proximity { distance, normal } in
                    surface(start.lerp(end, share)).into_iter().rev()
                {
                    tip = (distance - radius, jacobian.mul_transpose_vec3(normal));
                    if tip.0 < reach * tip.1.length() {
                        contacts.push(tip);
                    }
                }
            }
        }
        (contacts, tip)
    }
}

/// From a change of [`Angles`] to one of spread, knuckle and curl. Curl also turns the first joint,
/// which the other two take back.
fn to_pose(finger: Finger) -> Mat3 {
    let [first, second, _] = finger.fist();
    let back = if finger == Finger::Thumb { Vec2::new(0.6, -0.8) } else { Vec2::NEG_Y };
    Mat3::from_cols(Vec3::X, Vec3::Y, (back * first).extend(1.0) / second)
}

/// The angles of a finger that is only curled.
pub(super) fn curled(hand: Hand, finger: Finger, curl: f32) -> Angles {
    rest_angles(hand, finger) + to_pose(finger).inverse() * Vec3::Z * curl
}

fn rest_angles(hand: Hand, finger: Finger) -> Angles {
    let [root, .., tip] = hand.joints(finger);
    let along = tip - root;
    let ahead = along.x * hand.side.sign();
    match finger {
        Finger::Thumb => {
            Vec3::new(along.with_x(0.0).length().atan2(ahead), (-along.y).atan2(along.z), 0.0)
        }
        _ => Vec3::new(along.z.atan2(ahead), (-along.y).atan2(ahead), 0.0),
    }
}
