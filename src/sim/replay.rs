use handfast_net::{Topology, limits};

use super::{FRAME_RATE, Link, NarrowScreen, Room};
use crate::scene::{Actor, Scene};
use crate::{Peer, PlayerId, Settings};

/// In a scene of more players than this, each is in the room only while they have a body. In a
/// smaller one they watch before and after, which costs little.
const FEW: usize = 8;
/// Seconds beyond the line's delay by which a player comes early and stays late, so that all of their
/// motion is shown.
const MARGIN: f64 = 0.15;

/// With more players than this at once, all but the first few have a [`NarrowScreen`].
const CROWD: usize = 250;
const WHOLE_SCREENS: usize = 4;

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
    settings: Settings,
    /// In a crowd, the players whose screens show everyone.
    watchers: Option<Vec<PlayerId>>,
    /// By player.
    narrow_screens: Vec<NarrowScreen>,
    /// When each player joins (`true`) or leaves, the next last.
    door: Vec<(f64, bool, usize)>,
    /// The bytes and changes of hold of those who have left.
    departed: (u64, u64),
    duration: f64,
    frame: u32,
}

impl Replay {
    /// Seats the players of `scene`, each with these `settings`. A player's id is their place in the
    /// scene, from 0. If more are present at once than a mesh holds, they meet by relay.
    ///
    /// With over 250 at once, only the first four screens show the whole room. The others show the
    /// nearest players, and those whom their scripts name.
    pub fn new(scene: &Scene, link: Link, settings: &Settings) -> Self {
        Self::watched_by(scene, link, settings, [])
    }

    /// The same, but the screens of these `watchers` also show the whole room.
    pub fn watched_by(
        scene: &Scene,
        link: Link,
        settings: &Settings,
        watchers: impl IntoIterator<Item = PlayerId>,
    ) -> Self {
        let mut door = Vec::new();
        for (index, actor) in scene.actors().iter().enumerate() {
            // The first player grants the objects.
            let stays = index == 0 || scene.actors().len() <= FEW;
            let (from, to) =
                if stays { (0.0, f64::INFINITY) } else { actor.present().into_inner() };
            let margin = link.latency + link.jitter + MARGIN;
            door.extend([(from - margin, true, index), (to + margin, false, index)]);
        }
        door.sort_by(|a, b| b.partial_cmp(a).expect("a scene's times are numbers"));
        let counts = door.iter().rev().scan(0, |count, &(_, joins, _)| {
            *count = if joins { *count + 1 } else { *count - 1 };
            Some(*count)
        });
        let mut settings = settings.clone();
        settings.network.run.get_or_insert(0);
        let most = counts.max().unwrap_or(0);
        if most > limits::MESH_PLAYERS {
            settings.network.topology = Topology::Relayed;
        }
        let first = (0..WHOLE_SCREENS as u64).map(PlayerId);
        let watchers = (most > CROWD).then(|| first.chain(watchers).collect());
        let narrow = |actor| NarrowScreen::new(scene, actor, |place| PlayerId(place as u64));
        let narrow_screens = scene.actors().iter().map(narrow).collect();
        let (room, actors, duration) = (Room::new(link), scene.actors().to_vec(), scene.duration());
        let mut replay = Self {
            room,
            actors,
            settings,
            watchers,
            narrow_screens,
            door,
            departed: (0, 0),
            duration,
            frame: 0,
        };
        replay.open_door(0.0);
        replay
    }

    fn open_door(&mut self, now: f64) {
        while let Some((_, joins, index)) = self.door.pop_if(|next| next.0 <= now) {
            let id = PlayerId(index as u64);
            if joins {
                self.room.join(self.actors[index].peer(id, self.settings_of(id)));
            } else if let Some(traffic) = self.room.leave(id).map(|peer| peer.traffic()) {
                self.departed =
                    (self.departed.0 + traffic.bytes_sent, self.departed.1 + traffic.hold_changes);
            }
        }
    }

    fn settings_of(&self, id: PlayerId) -> Settings {
        let mut settings = self.settings.clone();
        if self.watchers.as_ref().is_some_and(|watchers| !watchers.contains(&id)) {
            NarrowScreen::narrow(&mut settings);
        }
        settings
    }

    /// The payload bytes that all players have sent so far, and their changes of hold.
    pub fn sent(&self) -> (u64, u64) {
        let traffic = self.room.peers().map(Peer::traffic);
        traffic.fold(self.departed, |sum, it| (sum.0 + it.bytes_sent, sum.1 + it.hold_changes))
    }

    /// Plays the next frame and returns its time in seconds, or `None` once the scene is over.
    pub fn step(&mut self) -> Option<f64> {
        let now = f64::from(self.frame) / FRAME_RATE;
        if now > self.duration {
            return None;
        }
        self.open_door(now);
        self.room.step(now, |peer| {
            let index = peer.id().0 as usize;
            if self.watchers.is_some() {
                self.narrow_screens[index].attend(now, peer);
            }
            self.actors[index].input(now, peer)
        });
        self.frame += 1;
        Some(now)
    }

    /// Each player who is in the room, with the peer that holds what they see.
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
