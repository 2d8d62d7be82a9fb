//! The screens of one pass through a scene, kept for the report.

use handfast::PlayerId;
use handfast::ik::Skeleton;
use handfast::scene::{Actor, Scene};
use handfast::sim::Room;

use super::gaps::Gaps;
use crate::report::{ObjectTrack, Panel, Track};

/// More screens side by side would be too small to judge, and more bodies too slow to draw.
const MOST_SCREENS: usize = 3;
const MOST_BODIES: usize = 12;
const MOST_OBJECTS: usize = 1_000;

pub struct Drawing<'a> {
    scene: &'a Scene,
    /// The first few also have a panel each.
    players: Vec<(PlayerId, &'a Actor)>,
    pub panels: Vec<Panel>,
}

impl<'a> Drawing<'a> {
    /// Empty panels for the players whose names `draws` accepts.
    pub fn new(scene: &'a Scene, method: &str, draws: impl Fn(&str) -> bool) -> Self {
        let players = (0..).map(PlayerId).zip(scene.actors());
        let players: Vec<_> =
            players.filter(|(_, actor)| draws(actor.name())).take(MOST_BODIES).collect();
        let props = scene.props().iter().take(MOST_OBJECTS);
        let panel = |(_, viewer): &(_, &Actor)| Panel {
            title: format!("{}’s screen, magnetization {method}", viewer.name()),
            tracks: (0..players.len()).map(|body| Track::new(body, false)).collect(),
            objects: props.clone().map(|prop| ObjectTrack::new(prop.object())).collect(),
            ..Panel::default()
        };
        let panels = players.iter().take(MOST_SCREENS).map(panel).collect();
        Self { scene, players, panels }
    }

    pub fn add_frame(&mut self, room: &Room, gaps: &Gaps) {
        for (panel, &(viewer, _)) in self.panels.iter_mut().zip(&self.players) {
            let screen = room.peer(viewer);
            for (track, &(player, _)) in panel.tracks.iter_mut().zip(&self.players) {
                track.push(screen.and_then(|it| it.player(player)).map(|player| &**player.shown));
            }
            for (track, prop) in panel.objects.iter_mut().zip(self.scene.props()) {
                track.push(screen.and_then(|it| prop.find(it.objects())));
            }
            panel.values.push(gaps.widest(viewer).map(|gap| (gap * 1000.0).round() / 10.0));
        }
    }

    /// The names and builds that the panels' tracks refer to.
    pub fn bodies(&self) -> Vec<(String, Skeleton)> {
        let actors = self.players.iter().map(|(_, actor)| actor);
        actors.map(|actor| (actor.name().to_owned(), actor.avatar().skeleton().clone())).collect()
    }
}
