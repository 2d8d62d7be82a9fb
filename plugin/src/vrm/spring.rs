//! `VRMC_springBone`: hair and skirts that swing, and give way to colliders and other people's hands.

use bevy::math::Affine3A;
use bevy::prelude::*;
use handfast::ik::Capsule;
use serde_json::Value;

use crate::model::json::{Json, item};
use crate::model::nodes::{NodePoses, Nodes};

/// Any more are ignored.
pub(super) const MAX_JOINTS: usize = 1024;
const MAX_COLLIDERS: usize = 256;
const MAX_COLLIDERS_PER_JOINT: usize = 64;
/// A joint without a child gets a tail of this many metres, as VRM 0.x specifies.
const LEAF_LENGTH: f32 = 0.07;
/// A longer frame is simulated in several steps of at most this many seconds.
const MAX_STEP: f32 = 0.02;
const MAX_STEPS: f32 = 3.0;

pub(crate) struct Springs {
    /// Each has the index of its node.
    joints: Vec<Option<Joint>>,
    colliders: Vec<Option<Collider>>,
}

struct Joint {
    /// In the node's frame.
    tail: Vec3,
    /// Inertia is measured relative to this node, or else to the world.
    center: Option<usize>,
    colliders: Vec<usize>,
    radius: f32,
    stiffness: f32,
    gravity: Vec3,
    drag: f32,
}

struct Collider {
    node: usize,
    /// In the node's frame. A sphere has both ends in one place.
    shape: Capsule,
}

/// What the springs of one figure remember.
#[derive(Default)]
pub(crate) struct SpringState {
    /// By node: the tail's last two places, in the space of the joint's centre.
    tails: Vec<Option<[Vec3; 2]>>,
    /// In the world.
    colliders: Vec<Option<Capsule>>,
}

impl SpringState {
    /// Starts again from rest, as after a teleport.
    pub fn reset(&mut self) {
        self.tails.clear();
    }
}

impl Springs {
    pub fn read(extension: &Value, nodes: &Nodes, is_free: &[bool]) -> Self {
        let mut joints: Vec<Option<Joint>> = is_free.iter().map(|_| None).collect();
        let links = (extension["springs"].items().iter())
            .flat_map(|spring| spring["joints"].items().windows(2).map(move |pair| (spring, pair)));
        for (spring, pair) in links.take(MAX_JOINTS) {
            let Some(node) = nodes.find(&pair[0]["node"]).filter(|&node| is_free[node]) else {
                continue;
            };
            let colliders = (spring["colliderGroups"].items().iter().take(MAX_COLLIDERS))
                .flat_map(|group| item(&extension["colliderGroups"], group)["colliders"].indices());
            let number = |key: &str, default| pair[0][key].number_or(default);
            joints[node] = tail(nodes, node, nodes.find(&pair[1]["node"])).map(|tail| Joint {
                tail,
                center: nodes.find(&spring["center"]),
                colliders: colliders.take(MAX_COLLIDERS_PER_JOINT).collect(),
                radius: number("hitRadius", 0.0),
                stiffness: number("stiffness", 1.0),
                gravity: pair[0]["gravityDir"].vec3_or(Vec3::NEG_Y) * number("gravityPower", 0.0),
                drag: number("dragForce", 0.5).clamp(0.0, 1.0),
            });
        }
        let colliders = extension["colliders"].items().iter().take(MAX_COLLIDERS);
        Self { joints, colliders: colliders.map(|it| Collider::read(it, nodes)).collect() }
    }

    /// Advances the springs by `seconds`. `hands` are in the world, and `size` is the figure's scale.
    pub fn simulate(
        &self,
        state: &mut SpringState,
        (nodes, poses): (&Nodes, &mut NodePoses),
        hands: &[Capsule],
        size: f32,
        seconds: f32,
    ) {
        if self.joints.iter().all(Option::is_none) {
            return;
        }
        nodes.order.iter().for_each(|&node| poses.update_world(nodes, node));
        state.tails.resize(self.joints.len(), None);
        state.colliders.clear();
        (state.colliders)
            .extend(self.colliders.iter().map(|it| Some(it.as_ref()?.placed(poses, size))));
        let steps = (seconds / MAX_STEP).ceil().min(MAX_STEPS);
        let step = Step {
            seconds: (seconds / steps).min(MAX_STEP),
            size,
            colliders: &state.colliders,
            hands,
        };
        for _ in 0..steps as usize {
            for &node in &nodes.order {
                if let Some(joint) = &self.joints[node] {
                    let rest = nodes.rest[node];
                    let at_rest = poses.parent_world(nodes, node) * rest.compute_affine();
                    let center = joint.center.map_or(Affine3A::IDENTITY, |it| poses.worlds[it]);
                    let swing = joint.advance(&mut state.tails[node], at_rest, center, &step);
                    poses.locals[node] = rest.with_rotation(rest.rotation * swing);
                }
                poses.update_world(nodes, node);
            }
        }
    }
}

/// Where the next joint of the chain is in the frame of `node`; `None` if it is not away from it.
fn tail(nodes: &Nodes, node: usize, next: Option<usize>) -> Option<Vec3> {
    let tail = match next.filter(|&next| nodes.chain(next).any(|it| it == node)) {
        Some(next) => (nodes.chain(next).take_while(|&it| it != node))
            .fold(Vec3::ZERO, |point, it| nodes.rest[it].transform_point(point)),
        None => nodes.rest[node].translation.normalize_or_zero() * LEAF_LENGTH,
    };
    tail.try_normalize().map(|_| tail)
}

struct Step<'a> {
    seconds: f32,
    size: f32,
    colliders: &'a [Option<Capsule>],
    hands: &'a [Capsule],
}

impl Joint {
    /// One step of Verlet integration. Returns the joint's turn away from its rest.
    fn advance(
        &self,
        tails: &mut Option<[Vec3; 2]>,
        at_rest: Affine3A,
        center: Affine3A,
        step: &Step,
    ) -> Quat {
        let (head, rest_offset) = (Vec3::from(at_rest.translation), at_rest.matrix3 * self.tail);
        let (length, rest_direction) = (rest_offset.length(), rest_offset.normalize());
        let at_length = |tail: Vec3| head + (tail - head).normalize_or(rest_direction) * length;
        let [last, before] = tails
            .map_or([head + rest_offset; 2], |tails| tails.map(|it| center.transform_point3(it)));

        let force = (rest_direction * self.stiffness + self.gravity) * step.size;
        let mut tail = at_length(last + (last - before) * (1.0 - self.drag) + force * step.seconds);
        let radius = self.radius * step.size;
        for collider in self.colliders.iter().filter_map(|&it| step.colliders.get(it)?.as_ref()) {
            tail = at_length(tail + push_out(collider, tail, radius));
        }
        for hand in step.hands {
            // A hand is smaller than many bones are long, so it meets the whole bone, as a lever.
            let bone = Capsule { start: head, end: tail, radius };
            let contact = bone.nearest_on_axis(hand.nearest_on_axis(head.midpoint(tail)));
            let leverage = length / contact.distance(head).max(0.5 * length);
            tail = at_length(tail + push_out(hand, contact, radius) * leverage);
        }

        let direction = at_rest.inverse().transform_point3(tail).try_normalize();
        let into_center = center.inverse();
        *tails = Some([tail, last].map(|it| into_center.transform_point3(it)))
            .filter(|tails| tails.iter().all(|it| it.is_finite()));
        direction.map_or(Quat::IDENTITY, |to| Quat::from_rotation_arc(self.tail.normalize(), to))
    }
}

/// The shortest move that takes a sphere out of `capsule`.
fn push_out(capsule: &Capsule, center: Vec3, radius: f32) -> Vec3 {
    let outwards = center - capsule.nearest_on_axis(center);
    outwards.normalize_or_zero() * (capsule.radius + radius - outwards.length()).max(0.0)
}

impl Collider {
    fn read(collider: &Value, nodes: &Nodes) -> Option<Self> {
        let shape = collider["shape"].get("sphere").or(collider["shape"].get("capsule"))?;
        let start = shape["offset"].vec3_or(Vec3::ZERO);
        let (end, radius) = (shape["tail"].vec3_or(start), shape["radius"].number_or(0.0));
        Some(Self { node: nodes.find(&collider["node"])?, shape: Capsule { start, end, radius } })
    }

    fn placed(&self, poses: &NodePoses, size: f32) -> Capsule {
        let Capsule { start, end, radius } = self.shape;
        let [start, end] = [start, end].map(|it| poses.worlds[self.node].transform_point3(it));
        Capsule { start, end, radius: radius * size }
    }
}
