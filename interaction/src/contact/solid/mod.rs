//! Stops open hands on other bodies and on objects, whatever the consent, and pushes nothing.
//!
//! A ball in each hand follows the controller as near as it can without entering a surface, as the
//! proxy of a haptic display does. It gives way when the controller is too far past.

mod field;

use glam::Vec3;
use handfast_ik::{Bone, Finger, Isometry, Side, Spring, smoothstep};

use super::blend::Blends;
use super::nudge::{Nudge, Nudges};
use crate::Target;
use crate::clasp::Hand;
use crate::holds::{Holds, Press};
use crate::per_player::PerHand;
use crate::poses::PlacedPoses;
use crate::snapshot::HandIndex;
use crate::targets::Targets;
use field::{Field, Solid};

/// Only the players nearest to the viewer are solid to each other. Touches are drawn for all.
const MOST_PLAYERS: usize = 32;
/// Surfaces are looked for this many metres around a hand's path, which covers its fingers.
const LOOKOUT: f32 = 0.18;
/// A hand that is no longer held back catches up at this many metres a second...
const CATCH_UP: f32 = 1.5;
/// ...and one that slips through trails its controller by this many seconds.
const SLIP_LAG: f32 = 0.1;
/// A hand that is suddenly this many metres deep in something did not come through its skin.
const SUDDEN: f32 = 0.06;
/// A hand that is passing through things is solid again this many metres clear of them.
const CLEAR: f32 = 0.005;
/// A hand that moves faster than this, in metres a second, is in a snap turn or a teleport.
const TELEPORT_SPEED: f32 = 15.0;
/// A hand lies flat once it presses this many metres deep, which it trails by this many seconds.
const FLAT: f32 = 0.04;
const FLAT_LAG: f32 = 0.06;
/// It lies on its back if its palm faces away from the surface by more than this cosine.
const BACKHAND: f32 = 0.45;

#[derive(Debug, Default)]
pub(super) struct Solids {
    proxies: PerHand<Option<Proxy>>,
    /// The players who take part, each with their distance from the viewer.
    near: Vec<(usize, f32)>,
    /// Their flesh, in the same order, and where each one's ends.
    flesh: Vec<Solid<'static>>,
    ends: Vec<usize>,
    /// Whether someone holds each arm.
    held: PerHand<bool>,
    /// Of the viewer's hands.
    pub presses: [Option<Press>; 2],
}

#[derive(Clone, Copy, Debug, Default)]
struct Proxy {
    /// The middle of the placed hand, and the way from there to the ball.
    goal: Vec3,
    offset: Spring<Vec3>,
    /// What stopped the ball, and the ball in its frame.
    on: Option<(Target, Vec3)>,
    is_passing: bool,
    flat: Spring<f32>,
    /// The way that the palm faces when it lies flat.
    normal: Vec3,
    is_backhand: bool,
}

/// All that the stage reads.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub targets: Targets<'a>,
    pub holds: &'a Holds,
    pub placed: &'a PlacedPoses,
    pub blends: &'a Blends,
}

impl Solids {
    pub fn step(&mut self, scene: Scene, nudges: &mut Nudges) {
        let snapshot = scene.targets.snapshot;
        self.proxies.align(snapshot);
        self.choose_players(scene);
        self.list_flesh(scene);
        self.find_held_arms(scene);
        self.presses = [None; 2];
        for &(player, _) in &self.near {
            let (id, body) = (snapshot.players[player].id, scene.placed.get(snapshot, player));
            for side in Side::BOTH {
                let (hand, shape) = (HandIndex { player, side }, Hand::of(body.skeleton, side));
                let frame = body[side.hand()];
                let goal = frame * (shape.shape.palm + Vec3::Y * shape.depth());
                let last = self.proxies[hand].filter(|last| {
                    let is_continuous =
                        last.goal.distance(goal) <= TELEPORT_SPEED * snapshot.elapsed + 0.1;
                    is_continuous && !snapshot.players[player].teleported
                });
                let mut proxy =
                    last.unwrap_or(Proxy { goal, is_passing: true, ..Proxy::default() });
                // Being held moves nobody, so an arm that is held gives way to nothing.
                let is_open = scene.holds.of(id, side).held().is_none() && !self.held[hand];
                let field = is_open
                    .then(|| self.gather(scene, player, [proxy.goal + proxy.offset.value, goal]));
                let (nudge, press) = proxy.follow(field.as_ref(), shape, frame, snapshot.elapsed);
                // One that is let go of can be stopped at once, so its momentum must be known.
                let nudge = nudge.or(self.held[hand].then(Nudge::default));
                nudge.into_iter().for_each(|nudge| nudges.add(hand, nudge));
                if body.is_viewer {
                    self.presses[side] = press
                        .map(|it| Press { spot: it.spot / scene.targets.scale(it.target), ..it });
                }
                self.proxies[hand] = Some(proxy);
            }
        }
    }

    fn choose_players(&mut self, Scene { targets: Targets { snapshot, .. }, .. }: Scene) {
        let eye =
            snapshot.get(snapshot.viewer).map_or(Vec3::ZERO, |me| me.pose[Bone::Head].position);
        let visible = snapshot.players.iter().enumerate().filter(|(_, it)| it.visible);
        self.near.clear();
        self.near.extend(
            visible.map(|(index, it)| (index, it.pose[Bone::Head].position.distance_squared(eye))),
        );
        if self.near.len() > MOST_PLAYERS {
            self.near.select_nth_unstable_by(MOST_PLAYERS, |a, b| a.1.total_cmp(&b.1));
            self.near.drain(MOST_PLAYERS..).for_each(|(index, _)| self.proxies[index] = [None; 2]);
        }
    }

    fn list_flesh(
        &mut self,
        Scene { targets: Targets { snapshot, .. }, placed, blends, .. }: Scene,
    ) {
        self.flesh.clear();
        self.ends.clear();
        self.flesh.reserve(Bone::COUNT * self.near.len());
        for &(player, _) in &self.near {
            let (id, body) = (snapshot.players[player].id, placed.get(snapshot, player));
            // An arm that is drawn to something goes where the solve takes it, and pushes nobody.
            let is_idle = |&bone: &Bone| {
                arm_of(bone).is_none_or(|side| !blends.is_busy(HandIndex { player, side }))
            };
            let solid = |bone| Solid::bone(id, bone, body.skeleton.capsule(bone), body[bone]);
            self.flesh.extend(Bone::ALL.into_iter().filter(is_idle).filter_map(solid));
            self.ends.push(self.flesh.len());
        }
    }

    fn find_held_arms(&mut self, Scene { targets: Targets { snapshot, .. }, holds, .. }: Scene) {
        self.held.reset(snapshot);
        for HandIndex { player, side } in snapshot.hands() {
            if let Some(Target::Body(id, bone)) = holds.of(snapshot.players[player].id, side).held()
                && let Some((player, side)) = snapshot.index_of(id).zip(arm_of(bone))
            {
                self.held[player][side] = true;
            }
        }
    }

    /// What is solid around the `path` of one of this player's hands.
    fn gather<'a>(&self, scene: Scene<'a>, player: usize, path: [Vec3; 2]) -> Field<'a> {
        let Targets { snapshot, objects, .. } = scene.targets;
        let (mut field, range) = (Field::default(), LOOKOUT + path[0].distance(path[1]));
        for view in path.into_iter().flat_map(|point| objects.near(point)) {
            if view.is_solid() && scene.holds.consent.admits(view, snapshot.players[player].id) {
                field.offer(&Solid::object(view), path[0], range);
            }
        }
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        for ((&(other, _), start), &end) in self.near.iter().zip(starts).zip(&self.ends) {
            let body = scene.placed.get(snapshot, other);
            let extent = 0.8 * body.skeleton.height() + range;
            if other != player
                && body[Bone::Hips].position.distance_squared(path[0]) < extent * extent
            {
                self.flesh[start..end].iter().for_each(|solid| field.offer(solid, path[0], range));
            }
        }
        field
    }
}

/// The arm that a bone is in, from the upper arm down.
fn arm_of(bone: Bone) -> Option<Side> {
    bone.side().filter(|side| (side.upper_arm()..=side.hand()).contains(&bone))
}

impl Proxy {
    /// Follows a hand whose bone is at `frame`. A closed hand has no `field`, and passes through all.
    fn follow(
        &mut self,
        field: Option<&Field>,
        hand: Hand,
        frame: Isometry,
        elapsed: f32,
    ) -> (Option<Nudge>, Option<Press>) {
        let (radius, facing) = (hand.depth(), frame.rotation * Vec3::NEG_Y);
        let goal = frame * (hand.shape.palm + Vec3::Y * radius);
        let ball = field
            .filter(|_| !self.is_passing)
            .and_then(|it| self.stop(it, goal, facing, radius, elapsed));
        self.is_passing = ball.is_none();
        self.goal = goal;
        match ball {
            Some(ball) => self.offset = Spring::at(ball - goal),
            None if self.offset.value.length_squared() < 1e-7 => self.offset = Spring::default(),
            None => _ = self.offset.follow(Vec3::ZERO, SLIP_LAG, elapsed),
        }
        let (offset, point) = (self.offset.value, goal + self.offset.value);
        let nearest = field.and_then(|field| field.nearest(point));
        let stopped_by = nearest.filter(|(_, near)| {
            !self.is_passing && near.distance < radius + 2e-3 && offset.dot(near.normal) > 0.0
        });
        self.on = stopped_by.map(|(solid, _)| (solid.target, solid.frame.local(point)));

        // Fingertips that would sink in turn the hand before its palm arrives.
        let tip = frame * hand.joints(Finger::Middle)[3] + offset;
        let poked = field
            .and_then(|it| it.nearest(tip))
            .filter(|(solid, _)| !solid.is_arm() && !self.is_passing);
        let sunk = poked.map_or(0.0, |(_, near)| -near.distance);
        let depth = sunk.max(if stopped_by.is_some() { offset.length() } else { 0.0 });
        if let Some((_, near)) = nearest.filter(|_| depth > 0.0) {
            if self.flat.value == 0.0 {
                self.is_backhand = facing.dot(near.normal) > BACKHAND;
            }
            self.normal = if self.is_backhand { near.normal } else { -near.normal };
        }
        if self.flat.follow(smoothstep(depth / FLAT), FLAT_LAG, elapsed) < 1e-3 && depth <= 0.0 {
            self.flat = Spring::default();
        }
        if field.is_some()
            && offset == Vec3::ZERO
            && nearest.is_none_or(|(_, near)| near.distance > CLEAR)
        {
            self.is_passing = false;
        }

        // The hand turns about the ball, and not about its palm.
        let weight = self.flat.value.clamp(0.0, 1.0);
        let turned = (self.normal - facing) * radius * weight;
        let surface = nearest.filter(|_| !self.is_passing).map(|(solid, _)| solid.target);
        let nudge = Nudge { offset: offset + turned, normal: self.normal, weight, surface };
        let press = stopped_by.map(|(solid, near)| Press {
            target: solid.target,
            spot: solid.frame.local(near.foot(point)),
            offset: nudge.offset,
        });
        ((nearest.is_some() || offset != Vec3::ZERO || weight > 0.0).then_some(nudge), press)
    }

    /// Where the ball gets to on its way to `goal`; `None` if it slips through.
    fn stop(
        &self,
        field: &Field,
        goal: Vec3,
        facing: Vec3,
        radius: f32,
        elapsed: f32,
    ) -> Option<Vec3> {
        let last = self.goal + self.offset.value;
        let carried = self.on.and_then(|(target, local)| Some(field.find(target)?.frame * local));
        let start = carried.unwrap_or(last);
        if field.nearest(start).is_some_and(|(_, near)| near.distance < -SUDDEN) {
            return None;
        }
        let start = field.push_out(start, radius);
        let budget = (goal - self.goal).distance(start - last) + CATCH_UP * elapsed + 1e-4;
        let ball = field.slide(start, goal, radius, budget);
        let Some((solid, _)) = field.nearest(ball).filter(|_| ball != goal) else {
            return Some(ball);
        };
        // A hand that is out on the far side of a body, and faces it, has gone round it in a hug.
        let is_round = solid.target.player().is_some()
            && facing.dot(ball - goal) > 0.5 * ball.distance(goal)
            && ball.distance(goal) > SUDDEN
            && field
                .nearest(goal)
                .is_some_and(|(_, near)| near.distance > -radius && near.normal.dot(facing) < 0.0);
        (ball.distance(goal) < solid.slip() && !is_round).then_some(ball)
    }
}
