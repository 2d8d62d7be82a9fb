//! What a bot says on standard error about its room.

use std::collections::BTreeMap;

use handfast::{Event, Peer, PlayerId, Target, net};
use handfast_transport::{self as transport, Outfit};

use crate::histogram::Ages;
use crate::output;

/// Pose ages are kept for this many players, however long a bot runs.
const MOST_NAMES: usize = 32;

#[derive(Default)]
pub struct News {
    /// Kept here, because the peer has forgotten a player by the time that it says they left.
    names: BTreeMap<PlayerId, String>,
    /// How old each player's pose was in each frame, by name.
    ages: BTreeMap<String, Ages>,
    recorders: Vec<PlayerId>,
    has_joined: bool,
}

impl News {
    pub fn has_joined(&self) -> bool {
        self.has_joined
    }

    pub fn of_transport(&mut self, event: &transport::Event) {
        match event {
            transport::Event::Joined => {
                let again = std::mem::replace(&mut self.has_joined, true);
                output::note(format_args!("joined the room{}", if again { " again" } else { "" }));
            }
            transport::Event::Interrupted(error) => log::warn!("{error}; trying again"),
            &transport::Event::NoPath(player) => log::warn!(
                "no link to {} opens: the room needs a TURN server, or a firewall blocks UDP",
                self.name(player)
            ),
            &transport::Event::TooFar { player, round_trip } => log::warn!(
                "the line to {} is too slow: {:.1} s each way, and the limit is {} s",
                self.name(player),
                round_trip.as_secs_f64() / 2.0,
                transport::MAX_ROUND_TRIP.as_secs_f64() / 2.0
            ),
            _ => {}
        }
    }

    pub fn of_peer(&mut self, peer: &Peer) {
        for player in peer.players().filter(|player| player.id != peer.id()) {
            if self.ages.len() < MOST_NAMES || self.ages.contains_key(player.name) {
                self.ages.entry(player.name.to_owned()).or_default().add(player.delay);
            }
        }
        for (_, name) in peer.recorders().filter(|(player, _)| !self.recorders.contains(player)) {
            output::note(format_args!("{name} is recording the room"));
        }
        self.recorders = peer.recorders().map(|(player, _)| player).collect();
        for event in peer.events() {
            match *event {
                Event::Joined(player) => {
                    self.learn_name(player, peer);
                    output::note(format_args!("{} is here", self.name(player)));
                }
                Event::Left(player) => {
                    output::note(format_args!("{} has left", self.name(player)));
                    self.names.remove(&player);
                }
                Event::Grabbed(grip) if grip.player == peer.id() => {
                    if let Target::Body(player, bone) = grip.target {
                        output::note(format_args!("holding {}.{}", self.name(player), bone.name()));
                    }
                }
                Event::Network(net::Event::ProfileChanged(player)) => self.learn_name(player, peer),
                Event::Network(ref event) => self.of_network(event),
                _ => {}
            }
        }
    }

    pub fn of_outfit(&self, outfit: &Outfit) {
        let source = if outfit.cached { "the cache" } else { "the network" };
        let (name, size) = (self.name(outfit.player), outfit.file.len());
        output::note(format_args!("got {name}'s avatar from {source}, {size} bytes"));
    }

    pub fn report_ages(&self) {
        for (name, ages) in &self.ages {
            let [median, tail] = [50, 99].map(|percent| ages.percentile(percent).unwrap_or(0));
            output::note(format_args!(
                "{name}'s pose age: median {median} ms, 99th percentile {tail} ms"
            ));
        }
    }

    fn of_network(&self, event: &net::Event) {
        match *event {
            net::Event::FellSilent(player) => {
                output::note(format_args!("{} is silent", self.name(player)))
            }
            net::Event::Returned(player) => {
                output::note(format_args!("{} is here again", self.name(player)))
            }
            net::Event::AvatarShown(player) => {
                output::note(format_args!("{} has our avatar", self.name(player)))
            }
            net::Event::AvatarRefused { player, reason } => {
                log::warn!(
                    "{} sees the mannequin in place of our avatar: {reason}",
                    self.name(player)
                );
            }
            _ => {}
        }
    }

    fn learn_name(&mut self, player: PlayerId, peer: &Peer) {
        self.names
            .extend(peer.remote(player).map(|remote| (player, remote.profile().name.clone())));
    }

    fn name(&self, player: PlayerId) -> String {
        self.names.get(&player).cloned().unwrap_or_else(|| format!("player {player}"))
    }
}
