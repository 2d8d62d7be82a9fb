//! Turns poses that arrive late, twice, out of order or never into smooth motion.

use super::curve::Lanes;
use super::delay::{Delay, Lateness};
use super::playhead::Playhead;
use super::samples::{INSTANT, Sample, Samples};
use crate::pace::{Pace, TICK};
use crate::wire::pose::Rounded;
use crate::wire::trail::{Footprint, Footprints};

/// Seconds added to the delay, so that the pose after next is usually there to give a direction.
const LOOKAHEAD: f64 = 0.025;
/// A delay that is wrong by more than this many seconds is reset, since following would take long.
const RESET: f64 = 1.0;
/// Seconds of lost poses that still count as loss to be buffered against, and not as an outage.
const LONGEST_LOSS: f64 = 4.0 * TICK;

/// A route is steady if this many of its first poses differ in delay by under this many seconds.
const STEADY_POSES: usize = 5;
const STEADY: f64 = 0.04;
/// The least and the most seconds for which the jitter of any other is measured before the body is shown.
const SHORTEST_START: f64 = 0.35;
const LONGEST_START: f64 = 1.0;

/// One player's buffer.
#[derive(Debug, Default)]
pub struct Playback {
    samples: Samples,
    lateness: Lateness,
    pace: Pace,
    delay: Delay,
    /// `None` until a pose is due.
    playhead: Option<Playhead>,
    advanced_at: f64,
    has_news: bool,
    /// When the first pose came.
    first_at: Option<f64>,
}

impl Playback {
    /// Takes the pose of the sender's `time`, or without one, word that the last still stands.
    pub fn receive(&mut self, now: f64, time: f64, pace: Pace, pose: Option<Rounded>) {
        // A body that is not yet shown had better begin with these poses than with a trail.
        if self.playhead.is_none() && self.pace == Pace::TRAIL && pose.is_some() {
            self.samples.clear();
            self.first_at = None;
        }
        if pose.is_some() {
            self.samples.drop_copies_from(time);
        }
        let at = self.samples.after(time);
        let before = at.checked_sub(1).map(|before| &self.samples[before]);
        let sample = match (pose, before) {
            (_, Some(before)) if before.time > time - INSTANT => return,
            (None, None) => return,
            (None, Some(before)) => {
                Sample { time, is_still: true, is_copy: true, ..before.clone() }
            }
            (Some(pose), _) => {
                let lanes = Lanes::of(&pose);
                let is_still = before.is_some_and(|before| before.lanes == lanes);
                Sample { time, lanes, context: pose.context, is_still, is_copy: false }
            }
        };
        // Keep-alives are sparse, but a body that moves again is sent at once: it had not moved
        // one interval earlier.
        let due = time - pace.interval();
        let resumed = before
            .filter(|before| before.is_still && !sample.is_still && before.time < due - TICK / 2.0)
            .map(|before| Sample { time: due, is_copy: true, ..before.clone() });
        if at == self.samples.len() {
            // A lost pose makes the next one late, for it was needed that much sooner.
            let awaited = before
                .filter(|before| !before.is_still && !sample.is_still && pace == self.pace)
                .map_or(due, |before| before.time.max(due - LONGEST_LOSS));
            self.lateness.record(now - awaited - pace.interval());
            self.pace = pace;
        } else {
            self.lateness.record(now - time);
        }
        self.first_at.get_or_insert(now);
        resumed.into_iter().chain([sample]).for_each(|sample| self.samples.insert(sample));
        self.has_news = true;
    }

    /// Takes those poses of a trail that fill a gap. With the time at which it was `sent`, trails are
    /// what the body now follows.
    pub fn receive_trail(&mut self, now: f64, sent: Option<f64>, footprints: Footprints) {
        let (played, apart) = (self.playhead().map(|at| at.time), Pace::SLOWEST.interval() / 2.0);
        for Footprint { time, pose } in footprints.into_iter().rev() {
            let at = self.samples.after(time - apart);
            let is_known = self.samples.get(at).is_some_and(|next| next.time < time + apart);
            let is_cut = self.samples.back().is_some_and(|it| it.context.cuts != pose.context.cuts);
            if played < Some(time) && (!is_known || is_cut && at + 1 == self.samples.len()) {
                let lanes = Lanes::of(&pose);
                let is_still = at.checked_sub(1).is_some_and(|it| self.samples[it].lanes == lanes);
                let context = pose.context;
                self.samples.insert(Sample { time, lanes, context, is_still, is_copy: false });
                self.first_at.get_or_insert(now);
                self.has_news = true;
            }
        }
        if let Some(sent) = sent {
            self.lateness.record(now - sent);
            self.pace = Pace::TRAIL;
        }
    }

    /// Plays on to `now`. A body that is shown falls back far enough for the `awaited` pace, whatever comes.
    pub fn advance(&mut self, now: f64, awaited: Pace) {
        let pace = if self.playhead.is_some() { self.pace.max(awaited) } else { self.pace };
        let wanted = self.lateness.usual() + pace.interval() + LOOKAHEAD;
        // Between a far stream and trails, a body hurries or lingers, and does not jump.
        let reset = if pace < Pace::SLOWEST { RESET } else { RESET + Pace::TRAIL.interval() };
        let elapsed = now - std::mem::replace(&mut self.advanced_at, now);
        if self.playhead.is_some() && (self.delay.seconds - wanted).abs() < reset {
            self.delay.follow(wanted, elapsed);
        } else if let Some(playhead) = self.playhead.as_mut().filter(|at| at.time < now - wanted) {
            playhead.skip_to(now - wanted);
            (self.delay, self.has_news) = (Delay::new(wanted), true);
        } else if self.playhead.is_some()
            || self.knows_jitter(now) && (pace < Pace::TRAIL || awaited == pace)
        {
            // A trail's first pose is shown before it is due, and the delay grows from there.
            let first = self.samples.front().filter(|_| pace == Pace::TRAIL);
            let time = first.map_or(now - wanted, |first| first.time.max(now - wanted));
            self.delay = Delay::new(if first.is_some() { now - time } else { wanted });
            self.start(time);
        }
        if let Some(playhead) = &mut self.playhead {
            let has_news = std::mem::take(&mut self.has_news);
            playhead.advance(&mut self.samples, now - self.delay.seconds, has_news);
        }
    }

    /// The first poses to arrive are the quickest. On a jittery route, a body that started with
    /// them would run dry at once, so it waits for the slow ones.
    fn knows_jitter(&self, now: f64) -> bool {
        let spread = self.lateness.spread();
        let is_few = self.samples.len() < STEADY_POSES || self.pace == Pace::TRAIL;
        let wait = match (spread < STEADY, is_few) {
            (true, false) => 0.0,
            (true, true) => SHORTEST_START,
            (false, _) => (4.0 * spread).clamp(SHORTEST_START, LONGEST_START),
        };
        self.first_at.is_some_and(|first| now - first >= wait)
    }

    /// Starts from the last pose that is due. A body that is on screen stays, even if none is.
    fn start(&mut self, time: f64) {
        let due = self.samples.after(time).checked_sub(1);
        if let Some(index) = due.or(self.playhead.is_some().then_some(0)) {
            let time = self.samples[index].time.min(time);
            self.playhead = Some(Playhead::new(&self.samples, index, time));
        }
    }

    pub fn playhead(&self) -> Option<&Playhead> {
        self.playhead.as_ref()
    }

    /// Our clock less the sender's time that is being played.
    pub fn delay(&self) -> Option<f64> {
        self.playhead.is_some().then_some(self.delay.seconds)
    }

    /// Forgets the body, which the sender no longer had at `time`.
    pub fn withdraw(&mut self, time: f64) {
        if self.samples.back().is_some_and(|newest| newest.time < time) {
            self.samples.clear();
            self.playhead = None;
        }
    }
}
