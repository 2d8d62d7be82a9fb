//! Notices a hidden tracker whose last pose goes on being reported with fresh noise on it.

use glam::Vec3;

/// It stays within this many standard deviations of its noise,
const SHAKE: f32 = 6.0;
/// for at least this many seconds.
const SHORTEST: f32 = 0.06;
/// A stop from this speed, in metres a second, is a dead one.
const DEAD_STOP: f32 = 0.9;
/// Speed is measured over this many seconds.
const LAG: f32 = 0.03;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stuck {
    /// Follows the tracker with the [`LAG`], so it is behind in proportion to the speed.
    trail: Option<Vec3>,
    at: Vec3,
    seconds: f32,
    stopped_dead: bool,
}

impl Stuck {
    /// The tracker is at `position`, these `seconds` after the last call.
    pub fn watch(&mut self, position: Vec3, noise: f32, seconds: f32) {
        let trail = self.trail.unwrap_or(position).lerp(position, seconds / (seconds + LAG));
        self.trail = Some(trail);
        if position.distance(self.at) < SHAKE * noise {
            self.seconds += seconds;
        } else {
            let stopped_dead = trail.distance(position) > DEAD_STOP * LAG;
            *self = Self { at: position, seconds: 0.0, stopped_dead, ..*self };
        }
    }

    /// Whether it may be stuck. It may as well rest.
    pub fn is_possible(&self) -> bool {
        self.seconds >= SHORTEST
    }

    /// Whether it stopped dead, and less than `longest` seconds ago.
    pub fn is_likely(&self, longest: f32) -> bool {
        self.stopped_dead && (SHORTEST..longest).contains(&self.seconds)
    }
}
