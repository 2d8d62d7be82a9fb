use std::io::{self, Write};

use handfast::ik::{BodySettings, Pose, Skeleton};
use handfast::trace::{self, TracedPlayer};
use handfast::{Body, Input, Peer, PlayerId, Settings};

/// The one viewer and player of a trace.
const NAME: &str = "performer";

/// A player alone in a room, so that files and live capture are solved just as a meeting is.
pub struct Soloist {
    peer: Peer,
    has_appeared: bool,
}

impl Soloist {
    pub fn new(skeleton: &Skeleton, body: BodySettings) -> Self {
        let mut settings = Settings::default();
        settings.body = body;
        Self { peer: Peer::new(PlayerId(0), skeleton, settings), has_appeared: false }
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
