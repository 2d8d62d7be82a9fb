//! The one place that knows how a [`Target`] lies in the world and how a hand lies on it.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Side, smoothstep};

use crate::body::{Bodies, Body};
use crate::{ObjectView, Objects, PlayerId, Target};

/// How far from a palm another hand attracts it, in metres.
const HAND_RANGE: f32 = 0.25;
/// The same for the skin of other parts, which also attract less, so that a hand beats its own wrist.
const LIMB_RANGE: f32 = 0.15;
const LIMB_STRENGTH: f32 = 0.5;
/// A received placement further than this many metres from its target's skin is ignored.
const ABSURD: f32 = 0.5;

/// Everything that can be held, as this screen shows it.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub bodies: &'a Bodies,
    pub objects: &'a Objects,
}

/// Where a hand would lie on a target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    /// The palm in the target's frame.
    pub palm: Isometry,
    /// From 0 at the edge of the target's range to 1 on its surface.
    pub nearness: f32,
    /// How attractive the target is beside others; 1 for a hand.
    pub strength: f32,
}

impl Scene<'_> {
    /// Whether the target is in the world, drawn or not.
    pub fn contains(self, target: Target) -> bool {
        match target {
            Target::Body(player, _) => self.bodies.present(player).is_some(),
            Target::Object(id) => self.objects.get(id).is_some(),
        }
    }

    /// Whether `holder` may hold the target.
    pub fn allows(self, holder: PlayerId, target: Target) -> bool {
        match target {
            Target::Body(player, bone) => self
                .bodies
                .get(player)
                .is_some_and(|body| player != holder && body.consent.parts(holder).contains(bone)),
            Target::Object(id) => self.objects.get(id).is_some_and(|view| view.is_open_to(holder)),
        }
    }

    /// Whether a teleport in this frame has parted `holder` from the target.
    pub fn parted(self, holder: &Body, target: Target) -> bool {
        match target {
            Target::Body(player, _) => {
                holder.teleported || self.bodies.present(player).is_some_and(|body| body.teleported)
            }
            // What a player carries alone goes with them.
            Target::Object(id) => {
                holder.teleported
                    && (!self.is_movable(target) || self.others_on(id, holder.id).next().is_some())
            }
        }
    }

    /// The target's frame in the world; `None` if it is absent, hidden or disabled.
    pub fn frame(self, target: Target) -> Option<Isometry> {
        match target {
            Target::Body(player, bone) => {
                self.bodies.get(player).filter(|body| body.visible).map(|body| body.shown[bone])
            }
            Target::Object(id) => {
                self.objects.get(id).filter(|view| view.is_enabled()).map(|view| view.pose())
            }
        }
    }

    /// How much a spot on the target is stretched: spots are kept at an object's own size.
    pub fn scale(self, target: Target) -> f32 {
        self.object(target).map_or(1.0, |view| view.scale())
    }

    /// Where a spot on the target is in the world.
    pub fn locate(self, target: Target, spot: Isometry) -> Option<Isometry> {
        Some(self.frame(target)? * Isometry::new(spot.position * self.scale(target), spot.rotation))
    }

    /// Whether the target is an object that can be carried.
    pub fn is_movable(self, target: Target) -> bool {
        self.object(target).is_some_and(|view| view.object().movable)
    }

    fn object(&self, target: Target) -> Option<ObjectView<'_>> {
        let Target::Object(id) = target else { return None };
        self.objects.get(id)
    }

    /// Where a hand would lie on the target, given its `palm` in the target's frame.
    pub fn place(self, target: Target, palm: Isometry, side: Side) -> Option<Placement> {
        match target {
            Target::Body(player, bone) => Some(place_on_body(self.bodies.get(player)?, bone, palm)),
            Target::Object(id) => Some(self.objects.get(id)?.place(palm, side)),
        }
    }

    /// What to make of the placement that came with a grab; `None` if it is absurd.
    pub fn admit(self, target: Target, palm: Isometry) -> Option<Isometry> {
        match target {
            // Laid on the skin anew, since the avatar here may not be the one that the holder saw.
            Target::Body(player, bone) => {
                let body = self.bodies.get(player)?;
                let near = body.skeleton.capsule(bone).distance(palm.position) < ABSURD;
                near.then(|| place_on_body(body, bone, palm).palm)
            }
            Target::Object(id) => {
                self.objects.get(id)?.object().shape.admits(palm.position).then_some(palm)
            }
        }
    }

    /// Visits at least every target that has `point` in its range, but for `me`.
    pub fn near(self, point: Vec3, me: PlayerId, mut visit: impl FnMut(Target)) {
        self.objects.near(point).for_each(|view| visit(Target::Object(view.id())));
        for body in self.bodies.all.iter().filter(|body| body.visible && body.id != me) {
            let extent = 1.2 * body.skeleton.height() + HAND_RANGE;
            if body.shown[Bone::Hips].position.distance_squared(point) > extent * extent {
                continue;
            }
            for bone in Bone::ALL {
                let capsule = body.skeleton.capsule(bone);
                let near = capsule.distance(body.shown[bone].local(point)) < HAND_RANGE;
                if near && (capsule.radius > 0.0 || side_of_hand(bone).is_some()) {
                    visit(Target::Body(body.id, bone));
                }
            }
        }
    }
}

/// Which hand `bone` is, if it is one.
pub(crate) fn side_of_hand(bone: Bone) -> Option<Side> {
    bone.side().filter(|side| side.hand() == bone)
}

/// Hands lie palm to palm; on other parts the palm lies on the nearest skin.
fn place_on_body(body: &Body, bone: Bone, palm: Isometry) -> Placement {
    let back = palm.rotation * Vec3::Y;
    let lying = |position, outward| {
        Isometry::new(
            position,
            (Quat::from_rotation_arc(back.normalize(), outward) * palm.rotation).normalize(),
        )
    };
    if let Some(side) = side_of_hand(bone) {
        let spot = body.skeleton.hand(side).palm;
        let nearness = smoothstep(1.0 - spot.distance(palm.position) / HAND_RANGE);
        return Placement { palm: lying(spot, Vec3::NEG_Y), nearness, strength: 1.0 };
    }
    let capsule = body.skeleton.capsule(bone);
    // A limb's ends are inside the joints, where no hand can lie.
    let mut shaft = capsule;
    if bone.side().is_some() {
        (shaft.start, shaft.end) =
            (capsule.start.lerp(capsule.end, 0.15), capsule.end.lerp(capsule.start, 0.15));
    }
    let core = shaft.nearest_on_axis(palm.position);
    let mut outward = palm.position - core;
    if bone.side().is_some() {
        let along = (capsule.end - capsule.start).normalize_or_zero();
        outward -= along * outward.dot(along);
    }
    let outward = outward.try_normalize().unwrap_or(back.normalize());
    Placement {
        palm: lying(core + outward * capsule.radius, outward),
        nearness: smoothstep(1.0 - shaft.distance(palm.position) / LIMB_RANGE),
        strength: LIMB_STRENGTH,
    }
}
