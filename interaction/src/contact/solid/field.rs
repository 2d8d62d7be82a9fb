//! The solid things around one hand, as a single surface.

use arrayvec::ArrayVec;
use glam::Vec3;
use handfast_ik::{Bone, Capsule, Isometry};

use crate::proximity::Proximity;
use crate::{ObjectView, PlayerId, Target};

/// A hand slips through once its controller is this many metres past it...
const SLIP: f32 = 0.3;
/// ...or on an arm, this many of the arm's radii, so that a passing hand is not caught.
const ARM_SLIP: f32 = 2.5;
/// The share of the depth by which a pressed hand trails its controller. Without friction it would
/// shoot round anything convex.
const FRICTION: f32 = 0.35;
/// The share of a forearm that is solid. The rest is left to hands that are meeting.
const FOREARM: f32 = 0.75;
/// Where two parts meet, the crease is rounded over this many metres.
const FILLET: f32 = 0.015;
/// Of more parts than this around one hand, the furthest are left out.
const MOST: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(super) struct Solid<'a> {
    pub target: Target,
    pub frame: Isometry,
    form: Form<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Form<'a> {
    /// In world space.
    Flesh(Capsule),
    Arm(Capsule),
    Object(ObjectView<'a>),
}

impl<'a> Solid<'a> {
    /// `None` for a hand, which attracts instead, and for a bone without flesh.
    pub fn bone(player: PlayerId, bone: Bone, capsule: Capsule, frame: Isometry) -> Option<Self> {
        use Bone::*;
        let capsule = Some(capsule).filter(|it| it.radius > 0.0)?.placed(frame);
        let form = match bone {
            LeftHand | RightHand => return None,
            LeftLowerArm | RightLowerArm => {
                Form::Arm(Capsule { end: capsule.start.lerp(capsule.end, FOREARM), ..capsule })
            }
            LeftUpperArm | RightUpperArm => Form::Arm(capsule),
            _ => Form::Flesh(capsule),
        };
        Some(Self { target: Target::Body(player, bone), frame, form })
    }

    pub fn object(view: ObjectView<'a>) -> Self {
        Self { target: Target::Object(view.id()), frame: view.pose(), form: Form::Object(view) }
    }

    pub fn is_arm(&self) -> bool {
        matches!(self.form, Form::Arm(_))
    }

    /// How many metres past a stopped hand its controller may go.
    pub fn slip(&self) -> f32 {
        if let Form::Arm(capsule) = self.form { SLIP.min(ARM_SLIP * capsule.radius) } else { SLIP }
    }

    pub fn friction(&self) -> f32 {
        if self.is_arm() { 0.0 } else { FRICTION }
    }

    fn distance(&self, point: Vec3) -> f32 {
        match &self.form {
            Form::Flesh(capsule) | Form::Arm(capsule) => capsule.distance(point),
            Form::Object(view) => view.local_distance(self.frame.local(point)),
        }
    }

    fn proximity(&self, point: Vec3) -> Proximity {
        match &self.form {
            Form::Flesh(capsule) | Form::Arm(capsule) => Proximity::to_capsule(capsule, point),
            Form::Object(view) => {
                let near = view.proximity(self.frame.local(point));
                Proximity { normal: self.frame.rotation * near.normal, ..near }
            }
        }
    }
}

/// Each with its distance from the hand.
#[derive(Default)]
pub(super) struct Field<'a>(ArrayVec<(Solid<'a>, f32), MOST>);

impl<'a> Field<'a> {
    /// Adds `solid` if it is within `range` metres of `point`.
    pub fn offer(&mut self, solid: &Solid<'a>, point: Vec3, range: f32) {
        let distance = solid.distance(point);
        if distance < range
            && self.find(solid.target).is_none()
            && self.0.try_push((*solid, distance)).is_err()
            && let Some(furthest) = self.0.iter_mut().max_by(|a, b| a.1.total_cmp(&b.1))
            && distance < furthest.1
        {
            *furthest = (*solid, distance);
        }
    }

    pub fn find(&self, target: Target) -> Option<&Solid<'a>> {
        self.0.iter().map(|(solid, _)| solid).find(|it| it.target == target)
    }

    /// The part nearest to `point`, and how the point lies to the whole surface.
    pub fn nearest(&self, point: Vec3) -> Option<(&Solid<'a>, Proximity)> {
        let (mut nearest, mut first, mut second) = (None, Proximity::FAR, Proximity::FAR);
        for (solid, _) in &self.0 {
            let near = solid.proximity(point);
            if near.distance < first.distance {
                (nearest, first, second) = (Some(solid), near, first);
            } else if near.distance < second.distance {
                second = near;
            }
        }
        let blend = (1.0 - (second.distance - first.distance) / FILLET).max(0.0);
        let normal = first.normal.lerp(second.normal, 0.5 * blend).normalize_or(first.normal);
        Some((
            nearest?,
            Proximity { distance: first.distance - 0.25 * FILLET * blend * blend, normal },
        ))
    }

    /// Takes a ball of this `radius` out of the surface.
    pub fn push_out(&self, mut point: Vec3, radius: f32) -> Vec3 {
        for _ in 0..4 {
            match self.nearest(point) {
                Some((_, near)) if near.distance < radius - 1e-5 => {
                    point += near.normal * (radius - near.distance);
                }
                _ => break,
            }
        }
        point
    }

    /// Moves a ball from `point` towards `goal` by at most `budget` metres, sliding on what it meets.
    pub fn slide(&self, mut point: Vec3, goal: Vec3, radius: f32, mut budget: f32) -> Vec3 {
        let mut stride = 1.0;
        for _ in 0..16 {
            let Some((solid, near)) = self.nearest(point) else {
                return point.move_towards(goal, budget);
            };
            let (mut way, depth) = (goal - point, (point - goal).dot(near.normal));
            if depth > 0.0 && near.distance < radius + 1e-3 {
                let along = way + near.normal * depth;
                let slid = along.move_towards(Vec3::ZERO, solid.friction() * depth);
                way = slid - near.normal * (near.distance - radius).min(depth);
            }
            // The ball's centre never crosses the surface, however thin that is.
            let step = way.clamp_length_max(budget.min(near.distance.max(radius))) * stride;
            if step == goal - point && self.push_out(goal, radius) == goal {
                return goal;
            }
            if step.length_squared() < 1e-10 {
                break;
            }
            let next = self.push_out(point + step, radius);
            if next.distance_squared(goal) < point.distance_squared(goal) {
                (budget, point) = ((budget - next.distance(point)).max(0.0), next);
            } else {
                stride *= 0.5;
            }
        }
        point
    }
}
