//! Walking hand in hand: a partner is drawn where their stick has probably taken them by now.

use glam::Vec3;
use handfast_ik::Isometry;

use crate::body::Bodies;
use crate::scene::Scene;
use crate::{Objects, PlayerId, Settings, Target};

/// How far the prediction trails a change of pace, in seconds. A shorter lag makes a partner
/// lunge when they start and recoil when they stop.
const LAG: f32 = 0.3;

/// Moves the base poses of the other players who hold, are held or carry something together.
/// `linked` is scratch space.
pub(crate) fn predict(
    bodies: &mut Bodies,
    objects: &Objects,
    me: PlayerId,
    settings: &Settings,
    elapsed: f32,
    linked: &mut Vec<bool>,
) {
    linked.clear();
    linked.resize(bodies.all.len(), false);
    for at in bodies.hands() {
        let held = bodies[at].hold.held().and_then(|target| bodies.position(target.player()?));
        if let Some(held) = held {
            (linked[at.body], linked[held]) = (true, true);
        }
        if let Some(Target::Object(id)) = bodies[at].hold.held() {
            let scene = Scene { bodies, objects };
            linked[at.body] |= scene.is_movable(Target::Object(id))
                && scene.others_on(id, bodies.all[at.body].id).next().is_some();
        }
    }
    for (body, &linked) in bodies.all.iter_mut().zip(linked.iter()) {
        let goal = if linked && body.id != me {
            body.travel.clamp_length_max(settings.longest_prediction.max(0.0))
        } else {
            Vec3::ZERO
        };
        let arrived = goal == Vec3::ZERO && body.lead.value.length_squared() < 1e-8;
        if arrived || body.teleported || !body.visible {
            body.lead = Default::default();
        } else {
            body.base.transform(Isometry::at(body.lead.follow(goal, LAG, elapsed)));
            body.solved = true;
        }
    }
}
