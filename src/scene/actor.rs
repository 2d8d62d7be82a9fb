use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use glam::Vec3;
use handfast_avatars::Avatar;
use handfast_ik::Side;
use handfast_interaction::Consent;

use super::SceneFault;
use super::motion::Motion;
use super::script::Script;
use super::target::Named;
use super::timing::InTimeWith;
use crate::{Clasp, Input, Peer, PlayerId, Settings, Target};

/// Seconds in which two players meet on the slowest line.
const MEETING: f64 = 6.0;

/// One player of a scene. It turns the time into that player's [`Input`], for any kind of room.
#[derive(Clone)]
pub struct Actor {
    pub(super) name: String,
    pub(super) avatar: Arc<Avatar>,
    pub(super) avatar_path: Option<std::path::PathBuf>,
    pub(super) consent: Consent,
    pub(super) motion: Motion,
    pub(super) timing: Option<InTimeWith>,
    pub(super) grips: Vec<ScriptedGrip>,
    pub(super) script: Script,
}

/// A time for which a hand is closed: one `[[hold]]` of a scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScriptedGrip {
    /// Which hand.
    pub side: Side,
    /// When it closes, in seconds on its player's clock.
    pub from: f64,
    /// When it opens, on the same clock.
    pub to: f64,
    pub(super) target: Option<Named>,
    pub(super) spot: Option<Vec3>,
    pub(super) clasp: Option<Clasp>,
    /// The hand waits until its named target is within this many metres.
    pub(super) within: Option<f32>,
    /// When the slide button is down.
    pub(super) slide: Range<f64>,
}

impl Actor {
    /// The name in the scene, which the other players see too.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The body that this player wears.
    pub fn avatar(&self) -> &Avatar {
        &self.avatar
    }

    /// The file of that body, if the scene names one.
    pub fn avatar_path(&self) -> Option<&std::path::Path> {
        self.avatar_path.as_deref()
    }

    /// The seconds of the scene for which this player has a body.
    pub fn present(&self) -> RangeInclusive<f64> {
        self.motion.present.clone()
    }

    /// When this player's hands are closed.
    pub fn grips(&self) -> &[ScriptedGrip] {
        &self.grips
    }

    /// The places among `actors` of the players whom this one has to see, and in which seconds.
    pub(crate) fn cues(&self, actors: &[Self]) -> impl Iterator<Item = (usize, Range<f64>)> {
        let held = self.grips.iter().filter_map(|grip| match &grip.target {
            Some(Named::Body(name, _)) => Some((&name[..], grip.from..grip.to)),
            _ => None,
        });
        let partner = self.timing.as_ref().map(|timing| (timing.partner(), 0.0..f64::INFINITY));
        held.chain(partner).chain(self.script.cues()).filter_map(move |(name, seconds)| {
            Some((find(actors, name).ok()?, seconds.start - MEETING..seconds.end))
        })
    }

    /// A peer with this player's name, body and consent, and the scene's objects.
    pub fn peer(&self, id: PlayerId, mut settings: Settings) -> Peer {
        settings.name.clone_from(&self.name);
        let mut peer = Peer::new(id, self.avatar.skeleton(), settings);
        peer.set_consent(self.consent.clone());
        self.script.furnish(peer.objects_mut());
        peer
    }

    /// The input for `peer` at `seconds` into the scene. Targets are found among the players
    /// that it sees, by name; the hand stays open until its target has appeared.
    ///
    /// Call it once a frame: it also changes the peer's objects, and lets them fall.
    pub fn input(&mut self, seconds: f64, peer: &mut Peer) -> Input {
        let lateness = self.timing.as_mut().map_or(0.0, |timing| timing.lateness(seconds, peer));
        let mut input = self.motion.input(seconds, lateness, self.avatar.skeleton());
        self.script.play(seconds, peer, &mut input);
        for grip in self.grips.iter().filter(|grip| (grip.from..grip.to).contains(&seconds)) {
            let target = grip.target(peer).filter(|&target| grip.is_ready(target, peer));
            let hand = &mut input.hands[grip.side];
            hand.grip = target.is_some() == grip.is_named();
            hand.slide |= grip.slide.contains(&seconds);
            (hand.target, hand.spot, hand.clasp) = (target, grip.spot, grip.clasp);
        }
        input
    }
}

impl fmt::Debug for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Actor").field("name", &self.name).finish_non_exhaustive()
    }
}

impl ScriptedGrip {
    /// Whether the scene names the target, rather than leaving it to the search.
    pub fn is_named(&self) -> bool {
        self.target.is_some()
    }

    /// The named target, if `peer` sees it.
    pub fn target(&self, peer: &Peer) -> Option<Target> {
        self.target.as_ref()?.find(peer)
    }

    /// Whether the hand has `target`, or need not wait for it to come nearer.
    fn is_ready(&self, target: Target, peer: &Peer) -> bool {
        let is_near = |within| {
            let me = peer.player(peer.id())?;
            let palm = me.base.palm(me.skeleton, self.side);
            let spot = self.target.as_ref()?.spot(peer, palm, self.side)?;
            Some(
                me.holds[self.side].held() == Some(target)
                    || spot.distance(palm.position) <= within,
            )
        };
        self.within.is_none_or(|within| is_near(within) == Some(true))
    }
}

/// The index of the player with this name.
pub(super) fn find(actors: &[Actor], name: &str) -> Result<usize, SceneFault> {
    super::find_name("player", actors.iter().map(Actor::name), name)
}
