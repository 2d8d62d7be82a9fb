//! The time that the peers of this process are told.

use bevy::prelude::*;

/// `Time<Real>`, until a scene is paused, slowed or wound on. It never goes back.
#[derive(Resource, Default)]
pub(crate) struct PeerClock {
    /// In seconds.
    pub now: f64,
    /// How far it is ahead of real time.
    lead: f64,
    /// Its seconds in each real one; `None` for real time itself.
    pub speed: Option<f64>,
}

impl PeerClock {
    pub fn skip(&mut self, seconds: f64) {
        self.now += seconds;
        self.lead += seconds;
    }
}

pub(crate) fn tick(mut clock: ResMut<PeerClock>, time: Res<Time<Real>>) {
    match clock.speed {
        None => clock.now = clock.now.max(time.elapsed_secs_f64() + clock.lead),
        Some(speed) => {
            clock.now += speed * time.delta_secs_f64();
            clock.lead = clock.now - time.elapsed_secs_f64();
        }
    }
}
