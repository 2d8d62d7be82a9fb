//! When a pose is sent as its difference from a forecast.
//!
//! Poses go in runs: one that stands alone, then a few that are each predicted from those before.
//! That changes their bits and not their values. A lost or late pose takes the rest of its run with
//! it, so only a relayed near stream has runs, and only while its listeners report no such trouble.

use serde::{Deserialize, Serialize};

use crate::wire::Corrupt;
use crate::wire::forecast::{Forecast, History};
use crate::wire::packet::{Encoded, Number, Stamp};
use crate::wire::pose::{self, Rounded};

/// Poses in a run: a fifth of a second.
const RUN: u32 = 6;
/// Poses that must have come in order before a listener asks for runs.
const PROOF: u32 = 30;
/// Seconds for which a missing pose counts against a path.
const GRUDGE: f64 = 60.0;
/// Seconds without a pose that are a pause, such as between subscriptions, and not a loss.
const PAUSE: f64 = 0.5;
/// Seconds after which the last pose is forgotten, well before its stamp comes round again.
const MEMORY: f64 = 5.0;

/// What a listener has seen of the order of someone's poses at the full rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Order {
    #[default]
    Unknown,
    Kept,
    /// The greatest, since one listener's trouble ends the runs of a stream that many share.
    Broken,
}

/// The sender's end.
#[derive(Debug)]
pub struct Predictor {
    history: Option<History>,
    length: u32,
    bytes: Vec<u8>,
}

impl Predictor {
    pub fn new() -> Self {
        Self { history: None, length: 0, bytes: Vec::with_capacity(pose::CAPACITY) }
    }

    /// Takes the next pose, which has `size_alone` bytes when it is not predicted.
    pub fn push(&mut self, stamp: Stamp, pose: &Rounded, size_alone: usize) {
        if let Some(history) = self.history.as_mut().filter(|_| self.length < RUN)
            && let Some(forecast) = history.forecast(stamp)
        {
            pose.write(&mut self.bytes, Some(forecast));
            if self.bytes.len() < size_alone {
                history.extend(stamp, &pose.steps);
                self.length += 1;
                return;
            }
        }
        (self.history, self.length) = (Some(History::new(stamp, &pose.steps)), 1);
    }

    /// The last pose for those who have the rest of its run. `None` if it begins one.
    pub fn predicted(&self) -> Option<&[u8]> {
        (self.length > 1).then_some(&self.bytes)
    }
}

/// A listener's end.
#[derive(Debug, Default)]
pub struct Follower {
    /// The newest pose.
    last: Option<(Stamp, Number)>,
    heard_at: f64,
    /// `None` while a run is broken.
    history: Option<History>,
    in_order: u32,
    broken_at: Option<f64>,
}

impl Follower {
    /// Reads a pose of the full rate. `None` if it is predicted from one that has not come.
    pub fn read(
        &mut self,
        now: f64,
        stamp: Stamp,
        encoded: Encoded,
    ) -> Result<Option<Rounded>, Corrupt> {
        let number = encoded.number;
        if now - std::mem::replace(&mut self.heard_at, now) > MEMORY {
            self.last = None;
        }
        let since = |(last, _)| f64::from(stamp.since(last)) / Stamp::PER_SECOND;
        let elapsed = self.last.map_or(f64::INFINITY, since);
        if (-1.0..=0.0).contains(&elapsed) {
            // A duplicate or a straggler, which the run has gone on without.
            return encoded.read(None);
        }
        let previous = self.last.replace((stamp, number)).map(|(_, number)| number);
        let is_next = previous.is_some_and(|previous| previous.next() == number);
        if is_next {
            self.in_order = self.in_order.saturating_add(1);
        } else if previous != Some(number) && (0.0..PAUSE).contains(&elapsed) {
            self.broken_at = Some(now);
        }

        let forecast = self.history.as_ref().filter(|_| is_next).and_then(|it| it.forecast(stamp));
        let read = encoded.read(forecast);
        match (&read, &mut self.history) {
            (Ok(Some(read)), Some(history)) if encoded.is_predicted => {
                history.extend(stamp, &read.steps);
            }
            (Ok(Some(read)), history) => *history = Some(History::new(stamp, &read.steps)),
            (_, history) => *history = None,
        }
        read
    }

    pub fn order(&self, now: f64) -> Order {
        match self.broken_at {
            Some(at) if now - at < GRUDGE => Order::Broken,
            _ if self.in_order >= PROOF => Order::Kept,
            _ => Order::Unknown,
        }
    }
}

impl Encoded<'_> {
    /// `None` for a predicted pose, unless its `forecast` is given.
    pub fn read(self, forecast: Option<Forecast>) -> Result<Option<Rounded>, Corrupt> {
        match (self.is_predicted, forecast) {
            (true, None) => Ok(None),
            (true, Some(_)) => Rounded::read(self.bytes, forecast).map(Some),
            (false, _) => Rounded::read(self.bytes, None).map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Quat, Vec3};
    use handfast_ik::{Bone, Pose, Skeleton};

    use super::*;
    use crate::pace::TICK;
    use crate::wire::pose::{Context, Detail};

    struct Sent {
        pose: Rounded,
        is_predicted: bool,
        bytes: Vec<u8>,
    }

    /// A jerky dance, as it goes to a listener who takes runs.
    fn stream(random: &mut fastrand::Rng) -> Vec<Sent> {
        let (skeleton, mut predictor) = (Skeleton::mannequin(), Predictor::new());
        let mut local = [Quat::IDENTITY; Bone::COUNT];
        let mut send = |tick: u32| {
            for rotation in &mut local {
                let turn = Vec3::from([(); 3].map(|()| random.f32() - 0.5));
                *rotation *= Quat::from_scaled_axis(0.05 * turn);
            }
            let pose = Pose::from_local(&skeleton, Vec3::X * 0.01 * tick as f32, &local);
            let rounded = Rounded::new(&pose, &skeleton, &Context::default(), Detail::Fine);
            let mut alone = Vec::new();
            rounded.write(&mut alone, None);
            predictor.push(Stamp::of(f64::from(tick) * TICK), &rounded, alone.len());
            let predicted = predictor.predicted().map(<[u8]>::to_vec);
            Sent {
                pose: rounded,
                is_predicted: predicted.is_some(),
                bytes: predicted.unwrap_or(alone),
            }
        };
        (0..600).map(&mut send).collect()
    }

    /// The ticks whose poses can be read when they arrive in this order. Each is read exactly.
    fn follow(stream: &[Sent], ticks: &[usize]) -> (Vec<usize>, Order) {
        let mut follower = Follower::default();
        let mut is_read = |&tick: &usize| {
            let Sent { ref pose, is_predicted, ref bytes } = stream[tick];
            let (time, number) = (tick as f64 * TICK, Number::of(tick as u64));
            let read =
                follower.read(time, Stamp::of(time), Encoded { number, is_predicted, bytes });
            read.unwrap().inspect(|read| assert_eq!(read.steps, pose.steps)).is_some()
        };
        (ticks.iter().copied().filter(&mut is_read).collect(), follower.order(20.0))
    }

    #[test]
    fn a_lost_pose_costs_the_rest_of_its_run_and_a_duplicate_nothing() {
        let stream = stream(&mut fastrand::Rng::with_seed(0));
        let all: Vec<_> = (0..stream.len()).collect();
        let doubled: Vec<_> = all.iter().flat_map(|&tick| [tick, tick]).collect();
        for ticks in [&all, &doubled] {
            let (mut read, order) = follow(&stream, ticks);
            read.dedup();
            assert_eq!((&read, order), (&all, Order::Kept));
        }
        let lossy = [0, 1, 2, 4, 5, 6, 7];
        assert_eq!(follow(&stream, &lossy), (vec![0, 1, 2, 6, 7], Order::Broken));
        assert_eq!(follow(&stream, &[3, 4, 5, 6, 7]), (vec![6, 7], Order::Unknown));
        // By then stamp and number have both come round, and seem to follow on.
        assert_eq!(follow(&stream, &[0, 1, 2, 551, 552]).0, [0, 1, 2, 552]);
    }

    #[test]
    fn no_loss_or_disorder_makes_a_wrong_pose() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let stream = stream(&mut random);
            let mut ticks: Vec<_> = (0..stream.len()).collect();
            for _ in 0..40 {
                let at = random.usize(..ticks.len() - 9);
                match random.usize(..9) {
                    0 => ticks.swap(at, at + 2),
                    1 => ticks.insert(at + 3, ticks[at]),
                    burst => drop(ticks.drain(at..at + burst)),
                }
            }
            let (read, order) = follow(&stream, &ticks);
            assert!(read.len() > ticks.len() / 2 && order == Order::Broken, "seed {seed}");
        }
    }
}
