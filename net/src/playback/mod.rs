//! Turns poses that arrive late, twice, out of order or never into smooth motion.
//!
//! The body always follows a cubic from where it is, at the speed that it has, to the next pose.
//! A pose that changes the plan starts a new cubic in the same way, so nothing that the network
//! does can put a step into position or velocity.

mod curve;
mod delay;

use std::collections::VecDeque;

use glam::Vec3;
use handfast_ik::{Isometry, Pose, Skeleton};

use self::curve::{Curve, Knot, Lanes};
use self::delay::{Delay, Lateness};
use crate::pace::{Pace, TICK};
use crate::wire::pose::{Context, Decoded};

/// Poses that are kept: the deepest buffer at the full rate, and two that have been played.
const CAPACITY: usize = 24;
/// Seconds added to the delay, so that the pose after next is usually there to give a direction.
const LOOKAHEAD: f64 = 0.025;
/// Seconds in which a body that has run out of poses slows to a stop.
const COAST: f64 = 0.2;
/// The least and the most time, in seconds, in which a body that had run out gets back on course.
const RECOVERY: (f64, f64) = (0.08, 0.25);
/// A delay that is wrong by more than this many seconds is reset, since following would take long.
const RESET: f64 = 1.0;
/// Two times within this many seconds are the same moment.
const INSTANT: f64 = 1e-4;

#[derive(Clone, Debug)]
struct Sample {
    time: f64,
    lanes: Lanes,
    context: Context,
    /// Whether it stands for a keep-alive.
    is_still: bool,
}

/// What the curve is heading for.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Course {
    /// The pose of this time.
    Pose(f64),
    /// A guess at where the body will be, made from the pose of this time, which came too late.
    Guess(f64),
    /// A stop, since there has been no pose to head for since this time.
    Coast(f64),
}

#[derive(Debug)]
struct Playing {
    /// On the sender's clock.
    time: f64,
    /// On ours.
    now: f64,
    delay: Delay,
    curve: Curve,
    course: Course,
    context: Context,
}

impl Playing {
    /// A pose that fills a gap is worth turning to only after this time: a body that is off course
    /// would jolt on its way to a nearer one.
    fn earliest_turn(&self) -> f64 {
        self.time + (0.4 * (self.curve.end.time - self.time)).max(TICK / 2.0)
    }
}

/// One player's buffer.
#[derive(Debug)]
pub struct Playback {
    /// In order of time.
    samples: VecDeque<Sample>,
    lateness: Lateness,
    pace: Pace,
    playing: Option<Playing>,
    has_news: bool,
    has_cut: bool,
}

impl Default for Playback {
    fn default() -> Self {
        Self {
            samples: VecDeque::with_capacity(CAPACITY),
            lateness: Lateness::default(),
            pace: Pace::FULL,
            playing: None,
            has_news: false,
            has_cut: false,
        }
    }
}

impl Playback {
    /// Takes the pose of the sender's `time`, or without one, word that the last still stands.
    pub fn receive(&mut self, now: f64, time: f64, pace: Pace, pose: Option<Decoded>) {
        let at = self.samples.partition_point(|sample| sample.time < time - INSTANT);
        if self.samples.get(at).is_some_and(|sample| sample.time < time + INSTANT) {
            return;
        }
        let before = at.checked_sub(1).map(|before| &self.samples[before]);
        let mut sample = match (pose, before) {
            (Some(pose), _) => {
                Sample { time, lanes: Lanes::of(&pose), context: pose.context, is_still: false }
            }
            (None, Some(before)) => Sample { time, is_still: true, ..before.clone() },
            (None, None) => return,
        };
        sample.is_still |= before.is_some_and(|before| before.lanes == sample.lanes);
        // Keep-alives are sparse, but a body that moves again is sent at once: it had not moved
        // one interval earlier.
        let due = time - pace.interval();
        let resumed = before
            .filter(|before| before.is_still && !sample.is_still && before.time < due - TICK / 2.0)
            .map(|before| Sample { time: due, ..before.clone() });
        if at == self.samples.len() {
            // A lost pose makes the next one late, for it was needed that much sooner.
            let awaited = before
                .filter(|before| !before.is_still && !sample.is_still)
                .map_or(due, |before| before.time.max(time - 4.0 * TICK - pace.interval()));
            let awaited = if pace == self.pace { awaited } else { due };
            self.lateness.record(now - awaited - pace.interval());
            self.pace = pace;
        }
        resumed.into_iter().chain([sample]).for_each(|sample| self.insert(sample));
    }

    fn insert(&mut self, sample: Sample) {
        if self.samples.len() == CAPACITY {
            self.samples.pop_front();
        }
        let at = self.samples.partition_point(|other| other.time < sample.time);
        self.samples.insert(at, sample);
        self.has_news = true;
    }

    /// Plays on to `now`.
    pub fn advance(&mut self, now: f64) {
        self.has_cut = false;
        let wanted = self.lateness.usual() + self.pace.interval() + LOOKAHEAD;
        let mut playing = match self.playing.take() {
            Some(playing) if (playing.delay.seconds - wanted).abs() < RESET => playing,
            interrupted => match self.start(now, wanted, interrupted.is_some()) {
                Some(playing) => playing,
                None => return,
            },
        };
        playing.delay.follow(wanted, (now - playing.now).max(0.0));
        playing.now = now;
        self.play(&mut playing, now);
        while self.samples.get(2).is_some_and(|sample| sample.time < playing.time) {
            self.samples.pop_front();
        }
        self.playing = Some(playing);
    }

    /// Sets off from the last pose that is due, at the speed that it shows. A body that was on
    /// screen stays there, even if none is due yet.
    fn start(&self, now: f64, delay: f64, was_playing: bool) -> Option<Playing> {
        let index = self.after(now - delay).checked_sub(1).or(was_playing.then_some(0))?;
        let sample = self.samples.get(index)?;
        let time = sample.time.min(now - delay);
        let mut curve = Curve::resting(time, sample.lanes.clone());
        curve.end.slope = self.slope(index, &sample.lanes);
        let (delay, context) = (Delay::new(delay), sample.context.clone());
        Some(Playing { time, now, delay, curve, course: Course::Pose(time), context })
    }

    fn play(&mut self, playing: &mut Playing, now: f64) {
        let until = (now - playing.delay.seconds).max(playing.time);
        if std::mem::take(&mut self.has_news) && self.changes_course(playing) {
            self.steer(playing, until);
        }
        loop {
            let next = self.after(playing.time);
            let cut =
                self.samples.get(next).filter(|next| next.context.cuts != playing.context.cuts);
            let stop = cut.map_or(playing.curve.end.time, |cut| cut.time);
            let is_coasting = cut.is_none() && matches!(playing.course, Course::Coast(_));
            playing.time = if is_coasting { until } else { stop.clamp(playing.time, until) };
            self.take_context(playing);
            if is_coasting || stop > until {
                return;
            }
            self.steer(playing, until);
        }
    }

    /// The index of the first sample that is later than `time`.
    fn after(&self, time: f64) -> usize {
        self.samples.partition_point(|sample| sample.time <= time + INSTANT)
    }

    fn changes_course(&self, playing: &Playing) -> bool {
        match playing.course {
            Course::Coast(since) | Course::Guess(since) => {
                self.samples.back().is_some_and(|last| last.time > since + INSTANT)
            }
            Course::Pose(goal) => (self.samples.get(self.after(playing.earliest_turn())))
                .is_some_and(|next| next.time < goal - INSTANT),
        }
    }

    /// Adopts what came with the last pose that was passed, and cuts to it after a teleport.
    fn take_context(&mut self, playing: &mut Playing) {
        let Some(index) = self.after(playing.time).checked_sub(1) else { return };
        let sample = &self.samples[index];
        if sample.context.cuts != playing.context.cuts {
            playing.curve = Curve::resting(playing.time, sample.lanes.clone());
            playing.curve.end.slope = self.slope(index, &sample.lanes);
            playing.course = Course::Pose(playing.time);
            self.has_cut = true;
        }
        playing.context.clone_from(&sample.context);
    }

    /// Starts a new curve at the time that is being played. It ends later than that.
    fn steer(&self, playing: &mut Playing, until: f64) {
        let start = playing.curve.knot(playing.time);
        let end;
        (playing.course, end) = match self.goal(playing, until) {
            Some((index, soonest)) => self.head_for(index, soonest, &start),
            None => {
                let (Course::Pose(since) | Course::Guess(since) | Course::Coast(since)) =
                    playing.course;
                let value = start.value.mix(1.0, &start.slope, (COAST / 2.0) as f32);
                (Course::Coast(since), Knot { time: start.time + COAST, value, slope: Lanes::ZERO })
            }
        };
        playing.curve = Curve { start, end };
    }

    /// The sample to head for, if there is a new one, and the soonest time to get there.
    fn goal(&self, playing: &Playing, until: f64) -> Option<(usize, f64)> {
        let time = playing.time;
        let same_place = |&index: &usize| self.samples[index].context.cuts == playing.context.cuts;
        let next = self.after(time);
        let last_ahead = (next..self.samples.len()).take_while(same_place).last();
        // A pose that comes after its time is still the best that there is.
        let newest = last_ahead.or(next.checked_sub(1).filter(same_place))?;
        let (known, soonest) = match playing.course {
            Course::Pose(goal) if last_ahead.is_some() => {
                let earliest = if goal > time + INSTANT { playing.earliest_turn() } else { time };
                return Some((self.after(earliest).min(newest), time));
            }
            Course::Pose(known) => (known, until + RECOVERY.0),
            Course::Guess(known) => (known, playing.curve.end.time.max(time + TICK)),
            Course::Coast(known) => {
                (known, time + (0.7 * (time - known)).clamp(RECOVERY.0, RECOVERY.1))
            }
        };
        (self.samples[newest].time > known + INSTANT)
            .then(|| (self.after(soonest).min(newest), soonest))
    }

    fn head_for(&self, index: usize, soonest: f64, start: &Knot) -> (Course, Knot) {
        let sample = &self.samples[index];
        let value = sample.lanes.beside(&start.value);
        let slope = self.slope(index, &value);
        if soonest <= sample.time {
            return (Course::Pose(sample.time), Knot { time: sample.time, value, slope });
        }
        let ahead = (soonest - sample.time).min(COAST / 2.0);
        let value = value.mix(1.0, &slope, ahead as f32);
        (Course::Guess(sample.time), Knot { time: soonest, value, slope })
    }

    /// The rate of change at a sample, whose lanes are given with the signs that are wanted.
    fn slope(&self, index: usize, lanes: &Lanes) -> Lanes {
        let sample = &self.samples[index];
        if sample.is_still || self.samples.get(index + 1).is_some_and(|next| next.is_still) {
            return Lanes::ZERO;
        }
        let towards = |offset: isize| {
            let other = self.samples.get(index.checked_add_signed(offset)?)?;
            let seconds = (other.time - sample.time) as f32;
            (other.context.cuts == sample.context.cuts)
                .then(|| (lanes.slope(&other.lanes, seconds), seconds.abs()))
        };
        match (towards(-1), towards(1)) {
            // The slope of the parabola through all three.
            (Some((back, behind)), Some((forth, ahead))) => {
                back.mix(ahead / (behind + ahead), &forth, behind / (behind + ahead))
            }
            (Some((slope, _)), None) | (None, Some((slope, _))) => slope,
            (None, None) => Lanes::ZERO,
        }
    }

    /// Writes the pose that is being played, and returns its tracking origin.
    pub fn place(&self, skeleton: &Skeleton, pose: &mut Pose) -> Option<Isometry> {
        let playing = self.playing.as_ref()?;
        Some(playing.curve.value(playing.time).place(skeleton, pose))
    }

    /// The sender's time that is being played.
    pub fn time(&self) -> Option<f64> {
        self.playing.as_ref().map(|playing| playing.time)
    }

    /// What came with the pose that is being played.
    pub fn context(&self) -> Option<&Context> {
        self.playing.as_ref().map(|playing| &playing.context)
    }

    /// Whether the body has been without poses for so long that it has stopped.
    pub fn is_frozen(&self) -> bool {
        self.playing.as_ref().is_some_and(|playing| playing.time >= playing.curve.end.time)
    }

    /// Whether the last advance passed a teleport.
    pub fn has_cut(&self) -> bool {
        self.has_cut
    }

    /// Our clock less the sender's time that is being played.
    pub fn delay(&self) -> Option<f64> {
        self.playing.as_ref().map(|playing| playing.delay.seconds)
    }

    /// Where the hips were in the newest pose.
    pub fn newest_position(&self) -> Option<Vec3> {
        self.samples.back().map(|sample| sample.lanes.hips())
    }

    /// Forgets the body, which the sender no longer had at `time`.
    pub fn withdraw(&mut self, time: f64) {
        if self.samples.back().is_some_and(|newest| newest.time < time) {
            self.samples.clear();
            self.playing = None;
        }
    }
}
