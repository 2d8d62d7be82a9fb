//! One pass through a scene, and what is kept of it.

use std::io::{self, Write};

use handfast::ik::Skeleton;
use handfast::scene::Scene;
use handfast::sim::{FRAME_RATE, Link, Replay};
use handfast::{Magnet, PlayerId, Settings, trace};
use serde::Serialize;

use super::gaps::{GapFigures, Gaps};
use crate::output;
use crate::report::{FRAME_STRIDE, ObjectTrack, Panel, Track};

/// More screens side by side would be too small to judge, and more bodies too slow to draw.
const MOST_SCREENS_DRAWN: usize = 3;
const MOST_BODIES_DRAWN: usize = 12;
const MOST_OBJECTS_DRAWN: usize = 1_000;

pub struct Run<'a> {
    pub scene: &'a Scene,
    pub link: Link,
    /// The method, and its name on the command line.
    pub magnet: (Magnet, &'static str),
    /// The players to trace and draw; all, if empty.
    pub kept: &'a [&'a str],
    pub draws: bool,
}

pub struct Outcome {
    pub method: &'static str,
    pub figures: Figures,
    pub bodies: Vec<(String, Skeleton)>,
    pub panels: Vec<Panel>,
}

#[derive(Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub gaps: GapFigures,
    /// The mean payload from one player to one other.
    pub bytes_per_second: f64,
    /// Changes of hold that were sent, repeats not counted.
    hold_events: u64,
    players: usize,
    seconds: f64,
}

impl Run<'_> {
    pub fn play(&self, mut trace: Option<&mut dyn Write>) -> io::Result<Outcome> {
        let Self { scene, link, magnet: (magnet, method), .. } = *self;
        let keeps = |name: &str| self.kept.is_empty() || self.kept.contains(&name);
        let drawn = (0..)
            .map(PlayerId)
            .zip(scene.actors())
            .filter(|(_, actor)| self.draws && keeps(actor.name()));
        let drawn: Vec<_> = drawn.take(MOST_BODIES_DRAWN).collect();
        let mut panels: Vec<Panel> = (drawn.iter().take(MOST_SCREENS_DRAWN))
            .map(|(_, viewer)| Panel {
                title: format!("{}’s screen, magnetization {method}", viewer.name()),
                tracks: (0..drawn.len()).map(|body| Track::new(body, false)).collect(),
                objects: (scene.props().iter().take(MOST_OBJECTS_DRAWN))
                    .map(|prop| ObjectTrack::new(prop.object()))
                    .collect(),
                ..Panel::default()
            })
            .collect();

        let mut settings = Settings::default();
        settings.interaction.magnet = magnet;
        let mut replay = Replay::new(scene, link, &settings);
        let mut gaps = Gaps::new(scene);
        let progress = output::progress("Playing", (scene.duration() * FRAME_RATE) as u64);
        let mut frame = 0;
        while let Some(now) = replay.step() {
            gaps.watch(now, &replay);
            for (viewer, peer) in replay.screens() {
                if let Some(out) = trace.as_mut().filter(|_| keeps(viewer.name())) {
                    trace::write_screen(out, now, peer, keeps)?;
                }
            }
            if frame % FRAME_STRIDE == 0 {
                for (panel, &(viewer, _)) in panels.iter_mut().zip(&drawn) {
                    let peer = replay.room().peer(viewer);
                    for (track, &(player, _)) in panel.tracks.iter_mut().zip(&drawn) {
                        track.push(
                            peer.and_then(|peer| peer.player(player)).map(|player| &**player.shown),
                        );
                    }
                    for (track, prop) in panel.objects.iter_mut().zip(scene.props()) {
                        track.push(peer.and_then(|peer| prop.find(peer.objects())));
                    }
                    panel.values.push(gaps.widest(viewer).map(|gap| (gap * 1000.0).round() / 10.0));
                }
            }
            frame += 1;
            progress.inc(1);
        }

        let players = scene.actors().len();
        let bytes: u64 =
            replay.room().peers().map(|peer| replay.room().bytes_sent(peer.id())).sum();
        let link_seconds = (players * (players - 1)).max(1) as f64 * frame as f64 / FRAME_RATE;
        let bytes_per_second = (bytes as f64 / link_seconds).round();
        let figures = Figures {
            gaps: gaps.figures(),
            bytes_per_second,
            hold_events: replay.room().peers().map(|peer| peer.traffic().hold_changes).sum(),
            players,
            seconds: scene.duration(),
        };
        let bodies = drawn
            .iter()
            .map(|(_, actor)| (actor.name().to_owned(), actor.avatar().skeleton().clone()));
        Ok(Outcome { method, figures, bodies: bodies.collect(), panels })
    }
}
