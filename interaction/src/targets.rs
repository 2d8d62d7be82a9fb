//! Where a [`Target`] is in the world, and how a hand lies on it.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Side, Skeleton, smoothstep};

use crate::clasp::Hand;
use crate::objects::{Attraction, ObjectView, Objects};
use crate::poses::ShownPoses;
use crate::proximity::Proximity;
use crate::snapshot::{HandIndex, Snapshot};
use crate::{Hold, Parts, Player, PlayerId, Surface, Target};

/// How far from a palm another hand attracts it, in metres.
const HAND_RANGE: f32 = 0.25;
/// The same for the skin of other parts, which also attract less, so that a hand beats its own wrist.
const LIMB_RANGE: f32 = 0.15;
pub(crate) const LIMB_STRENGTH: f32 = 0.5;
/// A received spot further than this many metres from its target's skin is ignored.
const MAX_SKIN_DISTANCE: f32 = 0.5;
/// The furthest that a hand which holds nothing is drawn from where it really is, in metres.
pub(crate) const MAX_FREE_SHIFT: f32 = 0.32;

/// Everything that can be held, as this screen shows it. A **spot** is a palm's pose in its
/// target's frame.
#[derive(Clone, Copy)]
pub(crate) struct Targets<'a> {
    pub snapshot: Snapshot<'a>,
    pub shown: &'a ShownPoses,
    pub objects: &'a Objects,
}

impl<'a> Targets<'a> {
    /// Whether the target is in the world, drawn or not.
    pub fn contains(self, target: Target) -> bool {
        match target {
            Target::Body(player, _) => self.snapshot.get(player).is_some(),
            Target::Object(id) => self.objects.get(id).is_some(),
        }
    }

    /// The target's frame in the world; `None` if it is absent, hidden or disabled.
    pub fn frame(self, target: Target) -> Option<Isometry> {
        match target {
            Target::Body(player, bone) => {
                let index = self.snapshot.index_of(player)?;
                self.snapshot.players[index].visible.then(|| self.shown.get(index)[bone])
            }
            Target::Object(id) => {
                self.objects.get(id).filter(|view| view.is_enabled()).map(|view| view.pose())
            }
        }
    }

    /// The target, if it is a hand.
    pub fn hand(self, target: Target) -> Option<HandIndex> {
        let (player, side) = target.as_hand()?;
        Some(HandIndex { player: self.snapshot.index_of(player)?, side })
    }

    /// The target, if it is an object.
    pub fn object(self, target: Target) -> Option<ObjectView<'a>> {
        let Target::Object(id) = target else { return None };
        self.objects.get(id)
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

    /// How the target attracts a hand, given its `palm` in the target's frame.
    pub fn attraction(self, target: Target, palm: Isometry, side: Side) -> Option<Attraction> {
        Some(match target {
            Target::Body(player, bone) => on_body(self.snapshot.get(player)?.skeleton, bone, palm),
            Target::Object(id) => self.objects.get(id)?.attraction(palm, side),
        })
    }

    /// How a `point` of the target's frame lies to its skin. An object counts at its own size.
    pub fn proximity(self, target: Target, point: Vec3) -> Option<Proximity> {
        Some(match target {
            Target::Body(player, bone) => {
                Proximity::to_capsule(&self.snapshot.get(player)?.skeleton.capsule(bone), point)
            }
            Target::Object(id) => {
                let view = self.objects.get(id)?;
                let near = view.proximity(point * view.scale());
                Proximity { distance: near.distance / view.scale(), ..near }
            }
        })
    }

    /// The spot of a palm that is laid flat on the skin nearest to `palm`, in the target's frame.
    pub fn lay_on(self, target: Target, palm: Isometry, side: Side) -> Option<Isometry> {
        if let Some(hand) = self.hand_shape(target) {
            return Some(on_hand(hand, hand.is_on_back(palm.position), palm));
        }
        let near = self.proximity(target, palm.position)?;
        let flat = lying(palm, near.foot(palm.position), near.normal);
        // An object may also turn the hand, as a rod does.
        Some(match self.object(target).filter(|it| it.object().shape.grips().is_empty()) {
            Some(view) => view.object().shape.placement(flat, side),
            None => flat,
        })
    }

    /// The target's shape, if it is a hand.
    pub fn hand_shape(self, target: Target) -> Option<Hand<'a>> {
        let (player, side) = target.as_hand()?;
        Some(Hand::of(self.snapshot.get(player)?.skeleton, side))
    }

    /// Where in its target's frame a hold puts the hand of this `holder`.
    pub fn spot_of(self, hold: Hold, holder: &Player, side: Side) -> Option<Vec3> {
        match hold {
            Hold::Touching { spot, .. } => Some(spot),
            Hold::Attracted(target) => Some(self.frame(target)?.local(holder.palm(side).position)),
            _ => hold.spot(self, holder, side).map(|spot| spot.position),
        }
    }

    /// The part of a body that a `spot` of the target is in.
    pub fn part(self, target: Target, spot: Vec3) -> Option<Parts> {
        let Target::Body(player, bone) = target else { return None };
        Some(Parts::at(self.snapshot.get(player)?.skeleton, bone, spot))
    }

    /// The spot to use for one that came with a grab; `None` if it is nowhere near the target.
    pub fn validate_spot(self, target: Target, spot: Isometry) -> Option<Isometry> {
        match target {
            // Laid on the skin again, since the avatar here may not be the one that the holder saw.
            Target::Body(player, bone) => {
                let skeleton = self.snapshot.get(player)?.skeleton;
                let near = skeleton.capsule(bone).distance(spot.position) < MAX_SKIN_DISTANCE;
                near.then(|| match self.hand_shape(target) {
                    Some(hand) => on_hand(hand, hand.is_on_back(spot.position), spot),
                    None => on_body(skeleton, bone, spot).spot,
                })
            }
            Target::Object(id) => {
                self.objects.get(id)?.object().shape.admits(spot.position).then_some(spot)
            }
        }
    }

    /// Visits at least every target that has `point` in its range, except the parts of `holder`.
    pub fn near(self, point: Vec3, holder: PlayerId, mut visit: impl FnMut(Target)) {
        self.objects.near(point).for_each(|view| visit(Target::Object(view.id())));
        for (index, player) in self.snapshot.players.iter().enumerate() {
            let (shown, extent) =
                (self.shown.get(index), 1.2 * player.skeleton.height() + HAND_RANGE);
            let far = shown[Bone::Hips].position.distance_squared(point) > extent * extent;
            if far || !player.visible || player.id == holder {
                continue;
            }
            for bone in Bone::ALL {
                let (capsule, target) =
                    (player.skeleton.capsule(bone), Target::Body(player.id, bone));
                let near = capsule.distance(shown[bone].local(point)) < HAND_RANGE;
                if near && (capsule.radius > 0.0 || target.as_hand().is_some()) {
                    visit(target);
                }
            }
        }
    }
}

/// `palm` at `position`, turned as little as it takes to face against `outward`.
fn lying(palm: Isometry, position: Vec3, outward: Vec3) -> Isometry {
    let turn = Quat::from_rotation_arc((palm.rotation * Vec3::Y).normalize(), outward);
    Isometry::new(position, (turn * palm.rotation).normalize())
}

/// The spot of `palm` in the middle of a hand's back, or else of its palm.
pub(crate) fn on_hand(hand: Hand, on_back: bool, palm: Isometry) -> Isometry {
    match on_back {
        true => lying(palm, hand.shape.back(), Vec3::Y),
        false => lying(palm, hand.shape.palm, Vec3::NEG_Y),
    }
}

/// Hands lie palm to palm; on other parts the palm lies on the nearest skin.
fn on_body(skeleton: &Skeleton, bone: Bone, palm: Isometry) -> Attraction {
    if let Some(side) = bone.side().filter(|side| side.hand() == bone) {
        let hand = Hand::of(skeleton, side);
        let nearness = smoothstep(1.0 - hand.shape.palm.distance(palm.position) / HAND_RANGE);
        return Attraction { spot: on_hand(hand, false, palm), nearness, strength: 1.0 };
    }
    let capsule = skeleton.capsule(bone);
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
    let outward = outward.try_normalize().unwrap_or((palm.rotation * Vec3::Y).normalize());
    Attraction {
        spot: lying(palm, core + outward * capsule.radius, outward),
        nearness: smoothstep(1.0 - shaft.distance(palm.position) / LIMB_RANGE),
        strength: LIMB_STRENGTH,
    }
}
