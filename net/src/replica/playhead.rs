//! Steers a body from pose to pose.
//!
//! The body always follows a cubic from where it is, at the speed that it has, to the next pose.
//! A pose that changes the plan starts a new cubic in the same way, so nothing that the network
//! does can put a step into position or velocity.

use glam::Vec3;

use super::curve::{Curve, HipsCurve, Knot, Lanes};
use super::samples::{INSTANT, Samples};
use crate::pace::TICK;
use crate::wire::pose::Context;

/// Seconds in which a body that has run out of poses slows to a stop.
const COAST: f64 = 0.2;
/// The least and the most time, in seconds, in which a body that had run out gets back on course.
const RECOVERY: (f64, f64) = (0.08, 0.25);
/// Seconds in which a body that skips ahead gets back on course.
const SKIP: f64 = 0.8;

/// What the curve is heading for.
#[derive(Clone, Copy, Debug)]
enum Course {
    /// The pose of this time.
    Pose(f64),
    /// A guess at where the body will be, made from the pose of this time, which came too late.
    Guess(f64),
    /// A stop, since there has been no pose to head for since this time.
    Coast(f64),
}

#[derive(Debug)]
pub struct Playhead {
    /// On the sender's clock.
    pub time: f64,
    /// What came with the last pose that was passed.
    pub context: Context,
    /// Whether the last move passed a teleport.
    pub has_cut: bool,
    /// Apart from the rest, which every frame reads.
    curve: Box<Curve>,
    hips: HipsCurve,
    course: Course,
    /// Without news, nothing changes before this time but the place on the curve.
    steady_until: f64,
}

impl Playhead {
    /// Sets off from a sample, at the speed that it shows.
    pub fn new(samples: &Samples, index: usize, time: f64) -> Self {
        let curve = setting_off(samples, index, time);
        Self {
            time,
            context: samples[index].context.clone(),
            has_cut: false,
            hips: curve.hips(),
            curve: Box::new(curve),
            course: Course::Pose(time),
            steady_until: time,
        }
    }

    pub fn value(&self) -> Lanes {
        self.curve.value(self.time)
    }

    pub fn hips(&self) -> Vec3 {
        self.hips.value(self.time)
    }

    /// Whether the body has been without poses for so long that it has stopped.
    pub fn is_frozen(&self) -> bool {
        self.time >= self.hips.times[1]
    }

    /// Leaves out all before `time`. The body goes on from where it is, at the speed that it has.
    pub fn skip_to(&mut self, time: f64) {
        let start = Knot { time, ..self.curve.knot(self.time) };
        let end = Knot { time: time + SKIP, value: start.value.clone(), slope: Lanes::ZERO };
        self.course = Course::Guess(self.time);
        self.set_curve(Curve { start, end });
        (self.time, self.steady_until) = (time, time);
    }

    /// Plays on to `until`, but never back, and forgets the samples that are done with.
    pub fn advance(&mut self, samples: &mut Samples, until: f64, has_news: bool) {
        let until = until.max(self.time);
        self.has_cut = false;
        if !has_news && until < self.steady_until {
            self.time = until;
            return;
        }
        if has_news && self.changes_course(samples) {
            self.steer(samples, until);
        }
        self.follow(samples, until);
        samples.forget_before(self.time);
        let next = samples.get(samples.after(self.time)).map_or(f64::INFINITY, |next| next.time);
        self.steady_until = self.curve.end.time.min(next - INSTANT);
    }

    fn follow(&mut self, samples: &Samples, until: f64) {
        loop {
            let next = samples.get(samples.after(self.time));
            let cut = next.filter(|next| next.context.cuts != self.context.cuts);
            let stop = cut.map_or(self.curve.end.time, |cut| cut.time);
            let is_coasting = cut.is_none() && matches!(self.course, Course::Coast(_));
            self.time = if is_coasting { until } else { stop.clamp(self.time, until) };
            self.take_context(samples);
            if is_coasting || stop > until {
                return;
            }
            self.steer(samples, until);
        }
    }

    fn changes_course(&self, samples: &Samples) -> bool {
        match self.course {
            Course::Coast(since) | Course::Guess(since) => {
                samples.back().is_some_and(|last| last.time > since + INSTANT)
            }
            Course::Pose(goal) => {
                let next = samples.get(samples.after(self.earliest_turn()));
                next.is_some_and(|next| next.time < goal - INSTANT)
            }
        }
    }

    /// A pose that fills a gap is worth turning to only after this time: a body that is off course
    /// would jolt on its way to a nearer one.
    fn earliest_turn(&self) -> f64 {
        self.time + (0.4 * (self.curve.end.time - self.time)).max(TICK / 2.0)
    }

    /// Adopts what came with the last pose that was passed, and cuts to it after a teleport.
    fn take_context(&mut self, samples: &Samples) {
        let Some(index) = samples.after(self.time).checked_sub(1) else { return };
        if samples[index].context.cuts != self.context.cuts {
            self.set_curve(setting_off(samples, index, self.time));
            (self.course, self.steady_until, self.has_cut) =
                (Course::Pose(self.time), self.time, true);
        }
        self.context.clone_from(&samples[index].context);
    }

    /// Starts a new curve at the time that is being played. It ends later than that.
    fn steer(&mut self, samples: &Samples, until: f64) {
        let start = self.curve.knot(self.time);
        let end;
        (self.course, end) = match self.goal(samples, until) {
            Some((index, soonest)) => head_for(samples, index, soonest, &start),
            None => {
                let (Course::Pose(since) | Course::Guess(since) | Course::Coast(since)) =
                    self.course;
                let value = start.value.mix(1.0, &start.slope, (COAST / 2.0) as f32);
                (Course::Coast(since), Knot { time: self.time + COAST, value, slope: Lanes::ZERO })
            }
        };
        self.set_curve(Curve { start, end });
    }

    fn set_curve(&mut self, curve: Curve) {
        (self.hips, *self.curve) = (curve.hips(), curve);
    }

    /// The sample to head for, if there is a new one, and the soonest time to get there.
    fn goal(&self, samples: &Samples, until: f64) -> Option<(usize, f64)> {
        let time = self.time;
        let same_place = |&index: &usize| samples[index].context.cuts == self.context.cuts;
        let next = samples.after(time);
        let last_ahead = (next..samples.len()).take_while(same_place).last();
        // A pose that comes after its time is still the best that there is.
        let newest = last_ahead.or(next.checked_sub(1).filter(same_place))?;
        let (known, soonest) = match self.course {
            Course::Pose(goal) if last_ahead.is_some() => {
                let earliest = if goal > time + INSTANT { self.earliest_turn() } else { time };
                return Some((samples.after(earliest).min(newest), time));
            }
            Course::Pose(known) => (known, until + RECOVERY.0),
            Course::Guess(known) => (known, self.curve.end.time.max(time + TICK)),
            Course::Coast(known) => {
                (known, time + (0.7 * (time - known)).clamp(RECOVERY.0, RECOVERY.1))
            }
        };
        (samples[newest].time > known + INSTANT)
            .then(|| (samples.after(soonest).min(newest), soonest))
    }
}

/// A curve that is over as it begins, at a sample and with the speed that it shows.
fn setting_off(samples: &Samples, index: usize, time: f64) -> Curve {
    let lanes = &samples[index].lanes;
    let knot = Knot { time, value: lanes.clone(), slope: samples.slope(index, lanes) };
    Curve { start: knot.clone(), end: knot }
}

fn head_for(samples: &Samples, index: usize, soonest: f64, start: &Knot) -> (Course, Knot) {
    let sample = &samples[index];
    let value = sample.lanes.beside(&start.value);
    let slope = samples.slope(index, &value);
    if soonest <= sample.time {
        return (Course::Pose(sample.time), Knot { time: sample.time, value, slope });
    }
    let ahead = (soonest - sample.time).min(COAST / 2.0);
    let value = value.mix(1.0, &slope, ahead as f32);
    (Course::Guess(sample.time), Knot { time: soonest, value, slope })
}
