//! Finds what the cursor is on. The hand goes to its depth, and a click takes exactly that.

use bevy::prelude::*;
use bevy_handfast::handfast::Peer;
use bevy_handfast::handfast::interaction::Surface;
use bevy_handfast::prelude::*;

/// All in metres. The ray is followed this far.
const FURTHEST: f32 = 4.0;
/// It may pass this far from a thing and still mean it.
const NEAR_MISS: f32 = 0.06;
/// A hand that it nearly hits is meant before anything that is less than this much nearer.
const HANDS_FIRST: f32 = 0.25;
const SMALLEST_STEP: f32 = 0.004;

/// What the cursor is on, while it leads an open hand.
#[derive(Resource, Default)]
pub struct Aim(pub Option<Hit>);

#[derive(Clone, Copy)]
pub struct Hit {
    pub target: Target,
    /// In world space.
    pub point: Vec3,
    /// Along the ray, in metres.
    pub depth: f32,
    pub is_in_reach: bool,
}

/// What `ray` means among the things that can be held, and how far along the ray that is.
pub fn cast(peer: &Peer, ray: Ray3d) -> Option<(Target, f32)> {
    let objects = peer.objects().iter().filter(|it| it.is_enabled()).map(|it| {
        let distance =
            |at| it.object().shape.distance(it.pose().local(at) / it.scale()) * it.scale();
        (Target::Object(it.id()), trace(ray, distance))
    });
    let is_near = |hips: Vec3, height: f32| hips.distance(ray.origin) < FURTHEST + height;
    let bones = (peer.players())
        .filter(|it| {
            it.id != peer.id() && is_near(it.shown[Bone::Hips].position, it.skeleton.height())
        })
        .flat_map(|player| {
            Bone::ALL.map(|bone| {
                let capsule = player.skeleton.capsule(bone).placed(player.shown[bone]);
                (Target::Body(player.id, bone), trace(ray, |at| capsule.distance(at)))
            })
        });
    choose(objects.chain(bones))
}

/// The first thing that is hit, or else the one that is missed by least.
fn choose(passes: impl Iterator<Item = (Target, Pass)>) -> Option<(Target, f32)> {
    let rank = |(target, pass): &(Target, Pass)| match target {
        Target::Body(_, Bone::LeftHand | Bone::RightHand) => pass.depth - HANDS_FIRST + pass.miss,
        _ if pass.miss < SMALLEST_STEP => pass.depth,
        _ => FURTHEST + pass.miss,
    };
    let near = passes.filter(|(_, pass)| pass.miss < NEAR_MISS);
    near.min_by(|a, b| rank(a).total_cmp(&rank(b))).map(|(target, pass)| (target, pass.depth))
}

/// Where a ray first meets a surface, or else comes nearest to it.
struct Pass {
    depth: f32,
    miss: f32,
}

/// By sphere tracing, since a distance is all that every shape can give.
fn trace(ray: Ray3d, distance: impl Fn(Vec3) -> f32) -> Pass {
    let (mut best, mut depth) = (Pass { depth: 0.0, miss: f32::MAX }, 0.0);
    while depth < FURTHEST && best.miss >= SMALLEST_STEP {
        let miss = distance(ray.get_point(depth));
        if miss < best.miss {
            best = Pass { depth, miss };
        }
        depth += miss.max(SMALLEST_STEP);
    }
    best
}

#[cfg(test)]
mod tests {
    use bevy_handfast::handfast::ik::{Isometry, Skeleton};
    use bevy_handfast::handfast::{Input, Settings};

    use super::*;

    #[test]
    fn the_cursor_means_the_block_that_it_is_on_and_not_the_one_beneath() {
        let mut peer = Peer::new(PlayerId(1), &Skeleton::mannequin(), Settings::default());
        let blocks = [("lower", 1.06), ("upper", 1.18)].map(|(name, height)| {
            let block = Grabbable::new(name, Shape::cuboid(Vec3::splat(0.12)).unwrap());
            let id = block.id.unwrap();
            peer.objects_mut().add(id, block.object, Isometry::at(Vec3::Y * height)).unwrap();
            Target::Object(id)
        });
        peer.step(0.0, &Input::default());
        let eyes = Vec3::new(0.0, 1.6, 0.6);
        let meant = [0.8, 1.02, 1.11, 1.13, 1.23, 1.5].map(|height| {
            let ray = Ray3d::new(eyes, Dir3::new(Vec3::new(0.0, height, 0.06) - eyes).unwrap());
            cast(&peer, ray).map(|(target, _)| target)
        });
        let [lower, upper] = blocks.map(Some);
        assert_eq!(meant, [None, lower, lower, upper, upper, None]);
    }
}
