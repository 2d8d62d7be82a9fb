use handfast_net::{Topology, limits};

use super::{FRAME_RATE, Link, Room};
use crate::scene::{Actor, Scene};
use crate::{Peer, PlayerId, Settings};

/// A [`Scene`] being played in a [`Room`] at [`FRAME_RATE`].
///
/// ```
/// use handfast::Settings;
/// use handfast::scene::Scene;
/// use handfast::sim::{Link, Replay};
///
/// let mut replay = Replay::new(&Scene::demo(), Link::with_latency(0.5), &Settings::default());
/// while let Some(_seconds) = replay.step() {
///     for (_viewer, peer) in replay.screens() {
///         for (_player, _pose) in peer.shown() { /* draw */ }
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Replay {
    room: Room,
    /// Each one's id is its index here.
    actors: Vec<Actor>,
    duration: f64,
    frame: u32,
}

impl Replay {
    /// Seats every player of `scene`, each with these `settings`, before the first frame.
    /// A player's id is their place in the scene, from 0. More than a mesh holds meet by relay.
    pub fn new(scene: &Scene, link: Link, settings: &Settings) -> Self {
        let mut room = Room::new(link);
        let mut settings = settings.clone();
        settings.network.run.get_or_insert(0);
        if scene.actors().len() > limits::MESH_PLAYERS {
            settings.network.topology = Topology::Relayed;
        }
        for (id, actor) in (0..).zip(scene.actors()) {
            room.join(actor.peer(PlayerId(id), settings.clone()));
        }
        Self { room, actors: scene.actors().to_vec(), duration: scene.duration(), frame: 0 }
    }

    /// Plays the next frame and returns its time in seconds, or `None` once the scene is over.
    pub fn step(&mut self) -> Option<f64> {
        let now = f64::from(self.frame) / FRAME_RATE;
        if now > self.duration {
            return None;
        }
        self.room.step(now, |peer| self.actors[peer.id().0 as usize].input(now, peer));
        self.frame += 1;
        Some(now)
    }

    /// Each player of the scene, with the peer that holds what they see.
    pub fn screens(&self) -> impl Iterator<Item = (&Actor, &Peer)> {
        self.room.peers().map(|peer| (&self.actors[peer.id().0 as usize], peer))
    }

    /// The room that it plays in.
    pub fn room(&self) -> &Room {
        &self.room
    }

    /// The room, to act on its peers between frames.
    pub fn room_mut(&mut self) -> &mut Room {
        &mut self.room
    }
}
