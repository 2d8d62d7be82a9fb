//! Who holds or touches what: the viewer's own hands, everyone else's claims, and consent.
//!
//! It reads poses and objects, and moves neither.

mod consent;
mod embrace;
mod event;
mod haptics;
mod input;
mod offer;
mod own_hand;
mod parts;
mod permissions;
mod replica;
mod rules;
mod search;
mod shake;
mod state;
mod strikes;
mod touch;

use handfast_ik::{Bone, Side};

use crate::by_id::ById;
use crate::schedule::Schedule;
use crate::snapshot::Snapshot;
use crate::targets::Targets;
use crate::{Player, PlayerId, Settings, Target};
pub use consent::Consent;
pub use event::{Event, Grip, Release};
use haptics::Haptics;
pub use input::HandInput;
use own_hand::{HandContext, OwnHand};
pub use parts::Parts;
pub use permissions::{Permissions, ShakenOff};
use replica::Replica;
use rules::Rules;
use shake::ShakeDetector;
pub use state::{Hold, HoldState};
use strikes::Strikes;
pub(crate) use touch::Press;

/// Every hand's hold, as one screen accepts it.
#[derive(Debug)]
pub(crate) struct Holds {
    viewer: PlayerId,
    pub consent: Consent,
    permissions: Permissions,
    /// Everyone who has been heard of and has not left, with or without a pose.
    replicas: ById<Replica>,
    own: [OwnHand; 2],
    pub strikes: Strikes,
    shakes: [ShakeDetector; 2],
    haptics: [Haptics; 2],
    events: Vec<Event>,
    /// Raised between two steps, and reported with the next.
    queued: Vec<Event>,
}

impl Holds {
    pub fn new(viewer: PlayerId) -> Self {
        Self {
            viewer,
            consent: Consent::default(),
            permissions: Permissions::NONE,
            replicas: ById::default(),
            own: Default::default(),
            strikes: Strikes::default(),
            shakes: Default::default(),
            haptics: Default::default(),
            events: Vec::new(),
            queued: Vec::new(),
        }
    }

    /// Makes sure that each of the room's `players` has a replica.
    pub fn admit(&mut self, players: &[Player]) {
        players.iter().for_each(|player| _ = self.replicas.entry(player.id));
    }

    /// `presses` are where solid things stopped the viewer's hands in the last frame.
    pub fn step(
        &mut self,
        targets: Targets,
        schedule: &Schedule,
        inputs: &[HandInput; 2],
        presses: [Option<Press>; 2],
        settings: &Settings,
    ) {
        self.events.clear();
        self.events.append(&mut self.queued);
        if settings.shake_gesture {
            self.detect_shakes(targets, inputs);
        }
        self.update_remote_hands(targets, schedule);
        for side in Side::BOTH {
            self.update_own_hand(targets, side, inputs[side], presses[side], settings);
        }
        self.update_permissions();
    }

    /// Ends the step with the high fives of the viewer's cohort, and with what the viewer feels of it all.
    pub fn follow_strikes(&mut self, snapshot: Snapshot, settings: &Settings) {
        self.strikes.step(snapshot, &self.replicas, &mut self.events);
        for side in Side::BOTH {
            self.update_haptics(side, settings.threshold, snapshot.elapsed);
        }
    }

    fn detect_shakes(&mut self, Targets { snapshot, .. }: Targets, inputs: &[HandInput; 2]) {
        let Some(me) = snapshot.get(self.viewer) else { return };
        for side in Side::BOTH {
            let palm = me.pose[Bone::UpperChest].local(me.palm(side).position);
            if self.shakes[side].update(palm, snapshot.elapsed) && !inputs[side].grip {
                self.shake_off(|bone| (side.shoulder()..=side.hand()).contains(&bone));
            }
        }
    }

    fn update_remote_hands(&mut self, targets: Targets, schedule: &Schedule) {
        for index in 0..self.replicas.len() {
            let player = self.replicas.id(index);
            if player == self.viewer || schedule.is_resting(player) {
                continue;
            }
            for side in Side::BOTH {
                let hand = &self.replicas[index].hands[side];
                let idle = hand.touch_pause == 0.0
                    && [&hand.latest.hold, &hand.claimed, &hand.accepted]
                        .iter()
                        .all(|it| matches!(it, Hold::Free));
                if idle {
                    continue;
                }
                let (mut hand, snapshot) = (*hand, targets.snapshot);
                hand.advance(snapshot.get(player).and_then(|it| it.time), snapshot.elapsed);
                let rules = Rules { targets, consent: &self.consent, replicas: &self.replicas };
                self.replicas[index].hands[side] =
                    rules.apply((player, side), hand, Release::LetGo, &mut self.events);
            }
        }
    }

    fn update_own_hand(
        &mut self,
        targets: Targets,
        side: Side,
        input: HandInput,
        press: Option<Press>,
        settings: &Settings,
    ) {
        let (mut hand, own) = (self.replicas.entry(self.viewer).hands[side], &mut self.own[side]);
        let rules = Rules { targets, consent: &self.consent, replicas: &self.replicas };
        let is_striking = self.strikes.is_running(self.viewer, side);
        let hold = targets.snapshot.get(self.viewer).map_or(Hold::Free, |me| {
            own.update(HandContext {
                rules,
                me,
                side,
                replica: &hand,
                input,
                press,
                is_striking,
                settings,
            })
        });
        if hold != hand.latest.hold {
            let version = hand.latest.version.wrapping_add(1);
            hand.latest = HoldState { version, time: targets.snapshot.now, hold };
            hand.advance(None, 0.0);
        }
        let reason = own.release.unwrap_or(Release::LetGo);
        self.replicas.entry(self.viewer).hands[side] =
            rules.apply((self.viewer, side), hand, reason, &mut self.events);
    }

    fn update_haptics(&mut self, side: Side, threshold: f32, elapsed: f32) {
        let (hold, magnetization) = (*self.of(self.viewer, side), self.magnetization(side));
        self.haptics[side].pulse(self.viewer, side, &self.events, elapsed);
        self.events.extend(self.haptics[side].follow(side, hold, magnetization, threshold));
    }

    fn update_permissions(&mut self) {
        let on_viewer = |hold: Hold| hold.held().and_then(Target::player) == Some(self.viewer);
        let room = (self.replicas.iter().filter(|&(player, _)| player != self.viewer))
            .map(|(player, it)| (player, it.hands.iter().any(|hand| on_viewer(hand.claimed))));
        let shaken = (self.replicas.hands())
            .filter(|(.., hand)| hand.ended == Some(Release::ShakenOff) && on_viewer(hand.claimed))
            .map(|(player, side, hand)| ShakenOff { player, side, version: hand.latest.version });
        self.permissions.update(&self.consent, room, shaken);
    }

    /// Ends the holds on these bones of the viewer.
    pub fn shake_off(&mut self, bones: impl Fn(Bone) -> bool) {
        for hand in self.replicas.values_mut().flat_map(|replica| &mut replica.hands) {
            if matches!(hand.accepted.held(), Some(Target::Body(held, bone)) if held == self.viewer && bones(bone))
            {
                hand.ended = Some(Release::ShakenOff);
            }
        }
    }

    pub fn receive_hold(&mut self, player: PlayerId, side: Side, state: HoldState) {
        if player != self.viewer {
            self.replicas.entry(player).hands[side].receive(state);
        }
    }

    pub fn receive_permissions(&mut self, player: PlayerId, permissions: &Permissions) {
        let known = &mut self.replicas.entry(player).permissions;
        // A host may first have only part of a version, and pass it on as allowing nothing.
        let is_news =
            |known: &Permissions| permissions.version >= known.version && permissions != known;
        if known.as_ref().is_none_or(is_news) {
            *known = Some(permissions.checked());
        }
    }

    pub fn remove(&mut self, player: PlayerId) {
        if let Some(replica) = self.replicas.remove(player) {
            self.queued.extend(replica.farewells(player));
        }
    }

    /// The hold to draw. The viewer's own touch is exact. A touch is drawn only once the hand has
    /// come to rest, so that one which brushes past is not caught.
    pub fn drawn(&self, player: PlayerId, side: Side) -> Hold {
        match *self.of(player, side) {
            Hold::Touching { .. } if player == self.viewer => (self.own[side].touch.resting)
                .map_or(Hold::Free, |(target, spot)| Hold::Touching {
                    target,
                    spot,
                    resting: true,
                }),
            Hold::Touching { resting: false, .. } => Hold::Free,
            hold => hold,
        }
    }

    /// The part of a body that a hand is on or was refused, as of the last step.
    pub fn part_under(&self, player: PlayerId, side: Side) -> Option<Parts> {
        self.replicas.get(player)?.hands[side].part
    }

    /// A hand's accepted hold.
    #[inline]
    pub fn of(&self, player: PlayerId, side: Side) -> &Hold {
        self.replicas.get(player).map_or(&Hold::Free, |it| &it.hands[side].accepted)
    }

    pub fn grips(&self) -> impl Iterator<Item = Grip> + Clone {
        self.replicas.grips()
    }

    pub fn own_states(&self) -> [HoldState; 2] {
        self.replicas
            .get(self.viewer)
            .map(|it| it.hands.map(|hand| hand.latest))
            .unwrap_or_default()
    }

    pub fn permissions(&self) -> &Permissions {
        &self.permissions
    }

    pub fn magnetization(&self, side: Side) -> f32 {
        self.own[side].magnetization
    }

    pub fn vibration(&self, side: Side) -> f32 {
        self.haptics[side].amplitude()
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }
}
