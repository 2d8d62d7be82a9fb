//! An object that no hand carries: how fast it leaves the hand, and its replay on other screens.

use std::collections::VecDeque;

use glam::{Quat, Vec3};
use handfast_ik::Isometry;

use crate::objects::{MAX_SPEED, Motion};

/// How long a flight goes on past the last report, in seconds.
const EXTRAPOLATION: f32 = 0.15;
/// A flight is played this many seconds behind its first report, if there is no body of its
/// owner's to keep time with.
pub(in crate::objects) const BUFFER: f64 = 0.1;
/// Reports further apart than this, in seconds, are not one flight.
const LONGEST_GAP: f64 = 0.3;
/// This many reports wait for playback at most: 0.8 s of flight.
const CAPACITY: usize = 16;

/// The time constant that smooths tracking noise out of a throw, in seconds.
const SMOOTHING: f32 = 0.015;
/// People open the hand just after its fastest moment. Braking harder than this, in m/s², is
/// taken for the follow-through, and does not slow the throw.
const FOLLOW_THROUGH: f32 = 20.0;
/// A change of speed over this in one frame, in m/s, is a teleport or a snap turn.
const CUT: f32 = 8.0;

/// The owner's recent reports, by the time on the owner's clock.
#[derive(Clone, Debug, Default)]
pub(in crate::objects) struct Flight(VecDeque<(f64, Motion)>);

impl Flight {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds a report, and says whether that changes where the object was at time `played`,
    /// which a new flight resets.
    pub fn push(&mut self, time: f64, motion: Motion, played: &mut f64) -> bool {
        let last = self.0.back().map(|(last, _)| *last);
        let continues = last.is_some_and(|last| time > last && time - last < LONGEST_GAP);
        if !continues {
            self.0.clear();
            *played = time - BUFFER;
        } else if self.0.len() == CAPACITY {
            self.0.pop_front();
        }
        self.0.push_back((time, motion));
        !continues || last.is_some_and(|last| *played > last)
    }

    /// Whether playback at `time` is between reports.
    pub fn covers(&self, time: f64) -> bool {
        self.0.len() > 1 && self.0.back().is_some_and(|(last, _)| time < *last)
    }

    /// Whether the object will stay where it is at `time`.
    pub fn is_over(&self, time: f64) -> bool {
        !self.covers(time)
            && self.0.back().is_none_or(|(last, motion)| {
                motion.is_still() || time - last >= f64::from(EXTRAPOLATION)
            })
    }

    pub fn at(&self, time: f64) -> Option<Isometry> {
        let played = self.0.partition_point(|(at, _)| *at <= time);
        let (start, from) = self.0.get(played.saturating_sub(1))?;
        let elapsed = (time - start) as f32;
        // The report of a throw comes ahead of the thrower's pose, so a flight is extended backwards too.
        Some(match self.0.get(played).filter(|_| played > 0) {
            Some((end, to)) => between(from, to, (end - start) as f32, elapsed),
            None => coast(from, elapsed.clamp(-EXTRAPOLATION, EXTRAPOLATION)),
        })
    }
}

pub(in crate::objects) fn coast(motion: &Motion, seconds: f32) -> Isometry {
    let turn = Quat::from_scaled_axis(motion.spin * seconds);
    Isometry::new(
        motion.pose.position + motion.velocity * seconds,
        (turn * motion.pose.rotation).normalize(),
    )
}

/// A cubic through both reports with their velocities, which follows a parabola exactly.
fn between(from: &Motion, to: &Motion, span: f32, elapsed: f32) -> Isometry {
    let t = elapsed / span.max(1e-6);
    let mut pose = from.pose.lerp(to.pose, t);
    let chord = to.pose.position - from.pose.position;
    let bend = (from.velocity * span - chord) * (1.0 - t) - (to.velocity * span - chord) * t;
    pose.position += bend * t * (1.0 - t);
    pose
}

/// Measures the velocity with which a carried object would leave the hand.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::objects) struct Swing {
    last: Option<Motion>,
    velocity: Vec3,
    peak: Vec3,
    spin: Vec3,
}

impl Swing {
    /// The next pose does not continue the last: other hands carry the object now.
    pub fn cut(&mut self) {
        self.last = None;
    }

    pub fn follow(&mut self, pose: Isometry, dt: f32) {
        let Some(last) = self.last.filter(|_| dt > 0.0) else {
            self.last = Some(Motion { pose, velocity: self.velocity, spin: self.spin });
            return;
        };
        let turn = pose.rotation * last.pose.rotation.conjugate();
        let spin = (turn * turn.w.signum()).to_scaled_axis() / dt;
        let velocity = (pose.position - last.pose.position) / dt;
        self.last = Some(Motion { pose, velocity, spin });
        if velocity.distance(last.velocity) < CUT {
            let share = 1.0 - (-dt / SMOOTHING).exp();
            self.velocity = self.velocity.lerp(velocity, share);
            self.spin = self.spin.lerp(spin, share);
        }
        self.peak = self.peak.move_towards(self.velocity, FOLLOW_THROUGH * dt);
        if self.velocity.length_squared() > self.peak.length_squared() {
            self.peak = self.velocity;
        }
    }

    pub fn release(&self, pose: Isometry) -> Motion {
        let [velocity, spin] = [self.peak, self.spin].map(|v| v.clamp_length_max(0.5 * MAX_SPEED));
        Motion { pose, velocity, spin }
    }
}
