//! The stages of a frame that deal with objects, fingers and what my hands feel.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Reach, Side};

use crate::body::{Body, HandIndex};
use crate::climb::Climb;
use crate::feel::Feel;
use crate::finger::{Touch, flesh_distance};
use crate::link::Link;
use crate::object::Holder;
use crate::scene::Scene;
use crate::{
    Hold, Interaction, ObjectError, ObjectEvent, ObjectId, ObjectMessage, ObjectPost, Objects,
    PlayerId, Target,
};

/// The palm of a hand that holds a hand may be this far from it, in metres, and still feel it.
const CLASP: f32 = 0.02;

/// What these stages keep.
#[derive(Debug, Default)]
pub(crate) struct Handling {
    /// The closed hands on objects, in order of object.
    holders: Vec<Holder>,
    climb: Climb,
    feel: [Feel; 2],
}

impl Interaction {
    /// The objects, as this screen shows them.
    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    /// For adding, spawning, moving and deleting objects.
    pub fn objects_mut(&mut self) -> &mut Objects {
        &mut self.objects
    }

    /// Tells that messages about objects now pass between me and `player`, until they are
    /// [removed](Self::remove). They are sent all that they have missed.
    pub fn share_objects_with(&mut self, player: PlayerId) {
        self.objects.joined(player);
    }

    /// Takes the messages about objects that are to be sent.
    pub fn object_posts(&mut self) -> impl Iterator<Item = ObjectPost> + '_ {
        self.objects.outgoing()
    }

    /// Takes in a message that really is from `from`. An error says why it was dropped, which a
    /// race between honest players can also bring about.
    pub fn receive_object(
        &mut self,
        from: PlayerId,
        message: ObjectMessage,
    ) -> Result<(), ObjectError> {
        self.objects.receive(from, message)
    }

    /// Takes what has happened to objects since the last call. The latest 8,192 events are kept.
    pub fn object_events(&mut self) -> impl Iterator<Item = ObjectEvent> + '_ {
        self.objects.events()
    }

    /// While I hang from a [climbable](crate::Object::climbable) hold: how far to move my
    /// tracking origin before the next step, in place of gravity, so that my hand stays on it.
    pub fn climb(&self) -> Option<Vec3> {
        self.handling.climb.shift
    }

    /// How hard a controller should vibrate now, from 0 to 1: a hum that grows as the open hand
    /// is drawn in, and a short pulse when it takes hold, is taken or lets go.
    pub fn haptics(&self, side: Side) -> f32 {
        self.handling.feel[side].amplitude()
    }

    /// Moves each object to the base hands that carry it, or to where its owner has it.
    pub(crate) fn carry_objects(&mut self, now: f64) {
        let holders = &mut self.handling.holders;
        holders.clear();
        holders.extend(self.bodies.hands().filter_map(|at| {
            let (body, hold) = (&self.bodies.all[at.body], self.bodies[at].hold);
            let Target::Object(object) = hold.held()? else { return None };
            self.objects.get(object).filter(|view| view.is_enabled())?;
            let (grip, sliding) = match hold {
                Hold::Grabbed { placement, .. } => (placement, false),
                _ => (Isometry::IDENTITY, true),
            };
            let palm = body.base_palm(at.side);
            Some(Holder { object, player: body.id, side: at.side, grip, palm, sliding })
        }));
        self.objects.step(now, holders, |player| self.bodies.present(player)?.time);

        let mine = |side| holders.iter().find(|hand| (hand.player, hand.side) == (self.me, side));
        let teleported = self.bodies.present(self.me).is_some_and(|me| me.teleported);
        self.handling.climb.step(&self.objects, Side::BOTH.map(mine), teleported);
    }

    /// Brings what one hand carries the last few millimetres to its shown palm, which falls short
    /// of the base palm when its player leans away.
    pub(crate) fn seat_objects(&mut self) {
        for holder in &self.handling.holders {
            let body = self.bodies.get(holder.player);
            if let Some(body) =
                body.filter(|body| !body.hands[holder.side].memory.fade.is_running())
            {
                self.objects.seat(holder, body.shown.palm(&body.skeleton, holder.side).position);
            }
        }
    }

    /// Curls the fingers of every hand that is on something, or has just left it.
    pub(crate) fn close_fingers(&mut self, elapsed: f32) {
        let eye = self.bodies.present(self.me).map(|me| me.base[Bone::Head].position);
        for at in self.bodies.hands() {
            let (body, hand) = (&self.bodies.all[at.body], &self.bodies[at]);
            if hand.link.is_none() && hand.grasp.is_idle() {
                continue;
            }
            let mut grasp = hand.grasp;
            let touch = hand.link.as_ref().and_then(|link| self.scene().touch(at, link, eye));
            let shape = (body.skeleton.hand(at.side), at.side);
            let fingers = grasp.step(shape, body.base.fingers[at.side], touch, elapsed);
            let body = &mut self.bodies.all[at.body];
            (body.hands[at.side].grasp, body.shown.0.fingers[at.side]) = (grasp, fingers);
        }
    }

    pub(crate) fn feel(&mut self, elapsed: f32) {
        for side in Side::BOTH {
            let hold = self.hold(self.me, side);
            let magnetization = self.magnetization(side);
            let threshold = self.settings().threshold;
            let feel = &mut self.handling.feel[side];
            feel.pulse(self.me, side, &self.events, elapsed);
            self.events.extend(feel.follow(side, hold, magnetization, threshold));
        }
    }
}

impl<'a> Scene<'a> {
    /// The surface under a hand, for its fingers.
    fn touch(
        self,
        at: HandIndex,
        link: &Link,
        eye: Option<Vec3>,
    ) -> Option<Touch<impl Fn(Vec3) -> f32 + use<'a>>> {
        let (body, target) = (&self.bodies.all[at.body], link.target);
        let closed = self.bodies[at].hold.held().is_some();
        let mut palm = self.frame(target)?.inverse() * body.shown.palm(&body.skeleton, at.side);
        if closed {
            // A hand that is on its way, or falls short, has the fingers that it will arrive with.
            let spot = link.spot.position * self.scale(target);
            palm.position = spot + (palm.position - spot).clamp_length_max(CLASP);
        }
        let (flesh, object) = match target {
            Target::Body(player, bone) => (Some((&self.bodies.get(player)?.skeleton, bone)), None),
            Target::Object(id) => (None, self.objects.get(id)),
        };
        let distance = move |point| match (flesh, object) {
            (Some((skeleton, bone)), _) => flesh_distance(skeleton, bone, point),
            (_, object) => object.map_or(f32::MAX, |object| object.local_distance(point)),
        };
        let hand = palm * Isometry::at(-body.skeleton.hand(at.side).palm);
        let seen_from = eye.map_or(0.0, |eye| eye.distance(body.base[at.side.hand()].position));
        Some(Touch { target, hand, distance, closed, seen_from })
    }

    /// The hands of players other than `player` that hold an object.
    pub fn others_on(
        self,
        id: ObjectId,
        player: PlayerId,
    ) -> impl Iterator<Item = (&'a Body, Side)> {
        (self.bodies.all.iter().filter(move |body| body.id != player))
            .flat_map(|body| Side::BOTH.map(|side| (body, side)))
            .filter(move |(body, side)| body.hands[*side].hold.held() == Some(Target::Object(id)))
    }

    /// How many metres the arms of an object's owner are too short for it, if someone else owns
    /// and holds it. What we carry together never leaves my hand on my screen, so this is how I
    /// find that we have walked apart.
    pub fn owner_falls_short(self, target: Target, me: PlayerId) -> Option<f32> {
        let Target::Object(id) = target else { return None };
        let owner = self.objects.get(id).filter(|view| view.object().movable)?.owner()?;
        let hands = self.others_on(id, me).filter(|(body, _)| body.id == owner);
        let shortfalls = hands.filter_map(|(body, side)| {
            let Hold::Grabbed { placement, .. } = body.hands[side].hold else { return None };
            let spot = self.locate(target, placement)?.position;
            Some(Reach::towards(&body.skeleton, &body.base, side, spot).excess(spot))
        });
        shortfalls.min_by(f32::total_cmp)
    }
}
