//! A cursor has no depth, so the hand takes that of whatever the cursor is on.

use bevy::prelude::*;
use bevy_handfast::handfast::Peer;
use bevy_handfast::handfast::interaction::Surface;
use bevy_handfast::prelude::*;

/// The ray may pass this many metres from a thing and still mean it.
const NEAR_MISS: f32 = 0.1;
/// A hand is meant before anything else that is less than this many metres nearer to the ray.
const HANDS_FIRST: f32 = 0.08;
const STEP: f32 = 0.02;

/// How far along `ray`, between the limits in metres, it first meets or best passes something that
/// can be held.
pub fn depth_of_target(peer: &Peer, ray: Ray3d, [least, most]: [f32; 2]) -> Option<f32> {
    let mut best = (None, NEAR_MISS);
    for step in 0..((most - least) / STEP) as usize {
        let depth = least + step as f32 * STEP;
        let (hands, rest) = clearances(peer, ray.get_point(depth));
        let miss = rest.min(hands - HANDS_FIRST);
        if miss < best.1 {
            best = (Some(depth), miss);
        }
        if rest < STEP && hands > NEAR_MISS + HANDS_FIRST {
            break;
        }
    }
    best.0
}

/// From `point` to the nearest other player's palm, and to the nearest of everything else.
fn clearances(peer: &Peer, point: Vec3) -> (f32, f32) {
    let objects = peer.objects().iter().filter(|view| view.is_enabled()).map(|view| {
        view.object().shape.distance(view.pose().local(point) / view.scale()) * view.scale()
    });
    let (mut hands, mut rest) = (f32::MAX, objects.fold(f32::MAX, f32::min));
    let is_near = |hips: Vec3, height: f32| hips.distance(point) < height;
    for player in peer.players().filter(|player| player.id != peer.id()) {
        let (skeleton, pose) = (player.skeleton, player.base);
        if is_near(pose[Bone::Hips].position, skeleton.height()) {
            let palms = Side::BOTH.map(|side| pose.palm(skeleton, side).position.distance(point));
            let flesh =
                Bone::ALL.map(|bone| skeleton.capsule(bone).placed(pose[bone]).distance(point));
            hands = palms.into_iter().fold(hands, f32::min);
            rest = flesh.into_iter().fold(rest, f32::min);
        }
    }
    (hands, rest)
}
