//! One pass through a scene, and what is kept of it.

use std::io::Write;

use anyhow::Result;
use handfast::net::limits::MESH_PLAYERS;
use handfast::scene::Scene;
use handfast::sim::{FRAME_RATE, Link, Replay};
use handfast::{Magnet, Peer, PlayerId, Settings, trace};
use serde::Serialize;

use super::drawing::Drawing;
use super::export::Export;
use super::gaps::{GapFigures, Gaps};
use super::touches::{TouchFigures, Touches};
use crate::interrupt::Interrupt;
use crate::output;
use crate::report::{FRAME_STRIDE, LONGEST_REPORT};

pub struct Run<'a> {
    pub scene: &'a Scene,
    pub link: Link,
    /// The method, and its name on the command line.
    pub magnet: (Magnet, &'static str),
    /// The players to trace and draw; all, if empty.
    pub kept: &'a [&'a str],
    pub draws: bool,
    pub interrupt: &'a Interrupt,
}

pub struct Outcome<'a> {
    pub method: &'static str,
    pub figures: Figures,
    pub drawing: Drawing<'a>,
}

#[derive(Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub gaps: GapFigures,
    #[serde(flatten)]
    pub touches: TouchFigures,
    /// The mean payload from one player to one other.
    pub bytes_per_second: f64,
    /// Changes of hold that were sent, repeats not counted.
    hold_events: u64,
    players: usize,
    seconds: f64,
}

impl<'a> Run<'a> {
    pub fn play(
        &self,
        mut trace: Option<&mut dyn Write>,
        mut export: Option<&mut Export>,
    ) -> Result<Outcome<'a>> {
        let Self { scene, link, magnet: (magnet, method), kept, draws, interrupt } = *self;
        let keeps = |name: &str| kept.is_empty() || kept.contains(&name);
        let mut settings = Settings::default();
        settings.interaction.magnet = magnet;
        let named = (0..).zip(scene.actors()).filter(|(_, actor)| kept.contains(&actor.name()));
        let watchers =
            named.map(|(id, _)| PlayerId(id)).chain(export.as_ref().map(|it| it.viewer()));
        let mut replay = Replay::watched_by(scene, link, &settings, watchers);
        let mut gaps = Gaps::new(scene);
        let mut drawing = Drawing::new(scene, method, |name| draws && keeps(name));
        let progress = output::progress("Playing", (scene.duration() * FRAME_RATE) as u64);
        let (mut touches, mut frames, mut link_frames) = (Touches::default(), 0, 0);
        while let Some(now) = replay.step() {
            interrupt.check()?;
            let room = replay.room();
            // Judging every hold on every screen of a crowd would cost more than playing it.
            let is_judged =
                |peer: &&Peer| peer.id().0 < MESH_PLAYERS as u64 || kept.contains(&peer.name());
            gaps.watch(now, room.peers().filter(is_judged));
            room.peers().filter(is_judged).for_each(|screen| touches.watch(screen));
            link_frames += room.peers().len() * (room.peers().len() - 1);
            if let Some(out) = &mut trace {
                for peer in room.peers().filter(|peer| keeps(peer.name())) {
                    trace::write_screen(out, now, peer, keeps)?;
                }
            }
            if let Some(export) = &mut export {
                export.add_frame(room)?;
            }
            if frames % FRAME_STRIDE == 0 && now <= LONGEST_REPORT {
                drawing.add_frame(room, &gaps);
            }
            frames += 1;
            progress.inc(1);
        }
        let (bytes, hold_events) = replay.sent();
        let figures = Figures {
            gaps: gaps.figures(),
            touches: touches.figures(),
            bytes_per_second: (bytes as f64 * FRAME_RATE / link_frames.max(1) as f64).round(),
            hold_events,
            players: scene.actors().len(),
            seconds: scene.duration(),
        };
        Ok(Outcome { method, figures, drawing })
    }
}
