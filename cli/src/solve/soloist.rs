use std::io::{self, Write};

use handfast::ik::{BodySettings, Pose, Skeleton};
use handfast::trace::{self, TracedPlayer};
use handfast::tracking::Sample;
use handfast::{Body, Input, Peer, PlayerId, Settings};

/// The one viewer and player of a trace.
const NAME: &str = "performer";

/// A player alone in a room, so that files and live capture are solved just as a meeting is.
pub struct Soloist {
    peer: Peer,
    body: BodySettings,
    is_guarded: bool,
    has_appeared: bool,
}

impl Soloist {
    pub fn new(skeleton: &Skeleton, body: BodySettings) -> Self {
        let mut settings = Settings::default();
        settings.body = body;
        let peer = Peer::new(PlayerId(0), skeleton, settings);
        Self { peer, body, is_guarded: true, has_appeared: false }
    }

    /// For trackers that are mended already.
    pub fn switch_guard_off(&mut self) {
        self.is_guarded = false;
        self.peer.set_glitch_guard(false);
    }

    /// Forgets the body's past.
    pub fn restart(&mut self) {
        self.peer = Self::new(self.skeleton(), self.body).peer;
        self.peer.set_glitch_guard(self.is_guarded);
    }

    /// As [`step`](Self::step), for a moment of a take.
    pub fn play(&mut self, sample: Sample) -> Option<&Pose> {
        if sample.recalibrated {
            self.restart();
        }
        self.step(sample.time, &Input::from(sample))
    }

    pub fn skeleton(&self) -> &Skeleton {
        self.peer.skeleton()
    }

    /// The pose at `time`. There is none until something has been tracked.
    pub fn step(&mut self, time: f64, input: &Input) -> Option<&Pose> {
        self.has_appeared |=
            !matches!(&input.body, Body::Trackers(trackers) if trackers.iter().next().is_none());
        if !self.has_appeared {
            return None;
        }
        self.peer.step(time, input);
        self.peer.player(self.peer.id()).map(|player| &player.base.0)
    }

    pub fn trace(
        mut file: impl Write,
        time: f64,
        skeleton: &Skeleton,
        pose: &Pose,
    ) -> io::Result<()> {
        let player = TracedPlayer::new(NAME, skeleton, pose, pose);
        trace::write_line(&mut file, time, NAME, [player], [])
    }
}
