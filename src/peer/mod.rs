//! One player's end of a room: the whole frame, from trackers to shown poses and packets.

mod event;
mod input;
mod objects;
mod own_body;
mod player;
mod recording;
mod session;

use std::collections::BTreeSet;
use std::fmt;

use handfast_ik::{BodySettings, Side, Skeleton};
use handfast_interaction::{
    self as interaction, Consent, HoldState, Interaction, PlayerId, ShownPose,
};
use handfast_net::{self as net, Profile, Publication, Session};

pub use event::Event;
pub use input::{Body, Input};
use own_body::OwnBody;
pub use player::Player;

/// How a [`Peer`] starts out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What the others call this player.
    pub name: String,
    /// How the body is solved from trackers. Its floor is in the tracking space.
    pub body: BodySettings,
    /// How holds behave.
    pub interaction: interaction::Settings,
    /// How poses are sent.
    pub network: net::Settings,
}

/// One player's end of a room.
///
/// Each frame: pass on what arrived with [`receive`](Self::receive), call [`step`](Self::step),
/// send [`outgoing`](Self::outgoing), draw [`shown`](Self::shown) and read
/// [`events`](Self::events). Times are seconds on any clock of yours that only goes forwards.
pub struct Peer {
    body: OwnBody,
    expressions: net::Expressions,
    session: Session,
    interaction: Interaction,
    /// The players whom the renderer does not draw.
    unseen: BTreeSet<PlayerId>,
    events: Vec<Event>,
}

impl Peer {
    /// The player `id`, alone so far, in a body with this `skeleton`.
    pub fn new(id: PlayerId, skeleton: &Skeleton, settings: Settings) -> Self {
        Self {
            body: OwnBody::new(skeleton, settings.body),
            expressions: net::Expressions::default(),
            session: Session::new(
                id,
                Profile::new(settings.name, skeleton.clone()),
                settings.network,
            ),
            interaction: Interaction::new(id, settings.interaction),
            unseen: BTreeSet::new(),
            events: Vec::new(),
        }
    }

    /// Runs one frame at the time `now`: solves the own body, plays the others back, finds and
    /// solves contact, and queues what is to be sent.
    pub fn step(&mut self, now: f64, input: &Input) {
        self.events.clear();
        self.body.update(now, input, &self.session.profile().skeleton);
        self.session.advance_in_turns(now, |player| self.interaction.is_resting(player));
        self.take_session_events();
        self.receive_objects();
        self.remove_leavers();
        self.solve_contact(now, input);
        self.send_objects();
        self.publish(now, input);
    }

    fn publish(&mut self, now: f64, input: &Input) {
        self.session.set_permissions(self.interaction.permissions());
        let named = input.hands.iter().filter_map(|hand| hand.target?.player());
        named.for_each(|player| self.session.attend_to(player));
        let mut publication = Publication::default();
        publication.pose = self.body.pose();
        publication.origin = self.body.origin();
        publication.teleported = input.teleport;
        publication.holds = self.interaction.own_holds();
        self.expressions = input.expressions.clamped();
        publication.expressions = self.expressions;
        self.session.publish(now, &publication);
    }

    fn take_session_events(&mut self) {
        let first = self.events.len();
        self.events.extend(self.session.events().map(Event::from));
        for event in &self.events[first..] {
            match *event {
                Event::Left(player) => {
                    // One who is back already starts afresh. The others' last messages come first.
                    if self.session.remote(player).is_some() {
                        self.interaction.remove(player);
                    }
                    self.unseen.remove(&player);
                }
                Event::Joined(player) => self.interaction.share_objects_with(player),
                _ => {}
            }
        }
    }

    fn remove_leavers(&mut self) {
        for event in &self.events {
            if let Event::Left(player) = *event
                && self.session.remote(player).is_none()
            {
                self.interaction.remove(player);
            }
        }
    }

    fn solve_contact(&mut self, now: f64, input: &Input) {
        for remote in self.session.remotes() {
            // Someone who is played from trails is seconds late already, and can wait for their turn.
            if remote.is_on_trails() && self.interaction.is_resting(remote.id()) {
                continue;
            }
            self.interaction.receive_permissions(remote.id(), remote.permissions());
            for side in Side::BOTH {
                if let Some(state) = remote.hold(side) {
                    self.interaction.receive_hold(remote.id(), side, state);
                }
            }
        }
        let me = self.body.pose().map(|pose| {
            let mut me =
                interaction::Player::new(self.session.id(), &self.session.profile().skeleton, pose);
            me.teleported = input.teleport;
            me.velocity = self.body.velocity();
            me
        });
        // Leaving out a player who is lost ends their holds, and the holds on them.
        let others =
            self.session.remotes().filter(|remote| !remote.is_lost()).filter_map(|remote| {
                let mut other =
                    interaction::Player::new(remote.id(), remote.skeleton(), remote.pose()?);
                other.visible = !self.unseen.contains(&remote.id());
                other.time = remote.time();
                other.velocity = remote.origin_velocity();
                other.delay = remote.delay() as f32;
                other.teleported = remote.teleported();
                Some(other)
            });
        self.interaction.step(now, me.into_iter().chain(others), &input.hands);
        self.events.extend(self.interaction.events().iter().copied().map(Event::from));
    }

    /// The poses to draw, in world space: this player's first, then the others' in order of id.
    pub fn shown(&self) -> impl Iterator<Item = (PlayerId, &ShownPose)> {
        let others = self.session.remotes().map(|remote| remote.id());
        let ids = self.body.pose().map(|_| self.id()).into_iter().chain(others);
        ids.filter_map(|id| Some((id, self.interaction.shown(id)?)))
    }

    /// What happened in the last [`step`](Self::step).
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// This player's id.
    pub fn id(&self) -> PlayerId {
        self.session.id()
    }

    /// This player's name.
    pub fn name(&self) -> &str {
        &self.session.profile().name
    }

    /// This player's body.
    pub fn skeleton(&self) -> &Skeleton {
        &self.session.profile().skeleton
    }

    /// Tells whether the renderer draws a player. Contact is not solved for those that it does not.
    pub fn set_visible(&mut self, player: PlayerId, visible: bool) {
        if visible {
            self.unseen.remove(&player);
        } else {
            self.unseen.insert(player);
        }
    }

    /// The states of this player's hands as they are sent, by [`Side`].
    pub fn own_holds(&self) -> [HoldState; 2] {
        self.interaction.own_holds()
    }

    /// How strongly one of this player's hands is drawn to something, from 0 to 1.
    pub fn magnetization(&self, side: Side) -> f32 {
        self.interaction.magnetization(side)
    }

    /// Who may touch this player where, and who is blocked.
    pub fn consent(&self) -> &Consent {
        self.interaction.consent()
    }

    /// Changes who may touch this player. Holds that it forbids end with the next step, and those
    /// whom it blocks get neither this player's motion nor their avatar.
    pub fn set_consent(&mut self, consent: Consent) {
        self.session.set_blocked(consent.blocked());
        self.interaction.set_consent(consent);
    }

    /// Ends every hold on this player.
    pub fn shake_off(&mut self) {
        self.interaction.shake_off();
    }

    /// How holds behave.
    pub fn interaction_settings(&self) -> &interaction::Settings {
        self.interaction.settings()
    }

    /// For changing how holds behave, at any time.
    pub fn interaction_settings_mut(&mut self) -> &mut interaction::Settings {
        self.interaction.settings_mut()
    }

    /// How the body is solved.
    pub fn body_settings(&self) -> &BodySettings {
        &self.body.solver.settings
    }

    /// For changing how the body is solved, at any time.
    pub fn body_settings_mut(&mut self) -> &mut BodySettings {
        &mut self.body.solver.settings
    }
}

impl fmt::Debug for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Peer")
            .field("id", &self.id())
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
