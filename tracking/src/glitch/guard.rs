//! Screens live trackers, from their past alone.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Role, Skeleton, Trackers};

use super::noise::{Denoiser, NoiseMeter};
use super::offset::Offset;
use super::step::{Limits, SLOWEST_SENDER, Step, TOP_SPEED};
use super::stuck::Stuck;

/// After more seconds without news, the past says nothing about the next sample.
const STALE: f32 = 0.12;
/// For this many seconds after a gap, a tracker is not yet sure to be in the right place.
const PROBATION: f32 = 0.25;
/// A frozen tracker is believed after this many seconds: it may have been put down, or scripted.
const LONGEST_FREEZE: f32 = 0.6;
/// It is not if it shook by this many metres, or if the body has since moved by the second.
const LIVE_NOISE: f32 = 0.0005;
const LEFT_BEHIND: f32 = 0.3;
/// The first step of a foot that seemed to rest counts this many times. It may have been frozen, and
/// a straight leg's knee makes much of a small step.
const RESTING_FOOT: f32 = 3.0;

/// Keeps reflections, frozen poses and noise out of calibrated trackers. A `Peer` has one.
///
/// A tracker that leaps as no body can is kept on its path, and one that freezes is lost, for the
/// body solver to estimate. Clean trackers pass unchanged, and so does a leap of all of them.
///
/// ```
/// use handfast_ik::{Pose, Role, Skeleton, Trackers};
/// use handfast_tracking::GlitchGuard;
///
/// let (body, mut guard) = (Skeleton::mannequin(), GlitchGuard::default());
/// let standing = Trackers::on(&Pose::rest(&body), 6);
/// let mut reflected = standing;
/// reflected[Role::Hips].as_mut().unwrap().position.x += 0.6;
/// let shown = [standing, standing, reflected].map(|it| guard.screen(&body, &it, 1.0 / 90.0));
/// assert!(shown[2][Role::Hips].unwrap().position.x.abs() < 1e-6);
/// ```
#[derive(Clone, Debug, Default)]
pub struct GlitchGuard {
    watches: [Watch; Role::COUNT],
    /// Whether all trackers leapt together in the last call.
    pub(super) saw_cut: bool,
}

impl GlitchGuard {
    /// What to believe of `trackers`, which are on a body with this `skeleton`, `elapsed` seconds
    /// after the last call. Start a new guard after a teleport or a calibration.
    pub fn screen(&mut self, skeleton: &Skeleton, trackers: &Trackers, elapsed: f32) -> Trackers {
        let elapsed = if elapsed > 0.0 { elapsed.min(1.0) } else { 0.0 };
        let size = skeleton.rest(Bone::Head).y / 1.6;
        let news = Role::ALL.map(|role| {
            let watch = &mut self.watches[role as usize];
            watch.age += elapsed;
            watch.judge(role, trackers[role], Limits::of(role, size))
        });
        let strains = news.iter().filter_map(|news| match news {
            News::Moved { strain, .. } => Some(*strain),
            News::Same => Some(0.0),
            _ => None,
        });
        let worn = self.watches.iter().filter(|watch| watch.age < 2.0 && watch.last.is_some());
        // A recentring, a new calibration, or a host that teleports without saying so.
        let is_cut = strains.clone().all(|strain| strain > 0.5)
            && strains.clone().any(|strain| strain > 1.0)
            && strains.count() >= worn.count().min(3);
        self.saw_cut = is_cut;
        let trunk = [Role::Head, Role::Hips, Role::Chest].map(|role| role as usize);
        let body = trunk.into_iter().find(|&role| matches!(news[role], News::Moved { .. }));
        let frame = Frame {
            elapsed,
            is_stalled: news.iter().all(|news| matches!(news, News::Same | News::Missing)),
            travel: body.map_or(Vec3::ZERO, |role| self.watches[role].shift_over(elapsed)),
        };
        let mut screened = Trackers::default();
        for (role, news) in Role::ALL.into_iter().zip(news) {
            let (watch, limits) = (&mut self.watches[role as usize], Limits::of(role, size));
            let others = trackers.iter().filter(|&(other, _)| other != role);
            let (sum, count) = others
                .fold((Vec3::ZERO, 0.0), |(sum, count), (_, it)| (sum + it.position, count + 1.0));
            let middle = sum / f32::max(count, 1.0);
            screened[role] = match news {
                News::Missing => None,
                News::Same => watch.repeat(role, &frame, limits),
                // The solver eases a tracker back in only if it has missed it.
                News::Moved { sample, strain }
                    if !is_cut && watch.leaps_back(sample, strain, middle) =>
                {
                    watch.restart(sample);
                    None
                }
                News::Moved { sample, strain } if !is_cut => {
                    // A hand or a foot may well stop dead, against something.
                    let pose = watch.advance(sample, strain, limits);
                    (!trunk.contains(&(role as usize)) || !watch.stuck.is_likely(LONGEST_FREEZE))
                        .then_some(pose)
                }
                News::Moved { sample, .. } => Some(watch.restart(sample)),
                News::Found(sample) if watch.is_shown_frozen() => {
                    watch.restart(sample);
                    None
                }
                News::Found(sample) => Some(watch.restart(sample)),
            };
            watch.seen_for += elapsed;
            if matches!(news, News::Moved { .. })
                && watch.seen_for > PROBATION
                && !watch.stuck.is_possible()
            {
                watch.place = screened[role].map(|it| it.position - middle);
            }
        }
        screened
    }
}

#[derive(Clone, Copy)]
enum News {
    Missing,
    /// To the last bit, which a measurement never is.
    Same,
    Moved {
        sample: Isometry,
        strain: f32,
    },
    /// New, or back after a while.
    Found(Isometry),
}

struct Frame {
    elapsed: f32,
    /// Whether no tracker has changed: the sender is slower than we are, or the body is scripted.
    is_stalled: bool,
    /// Of the trunk in this frame.
    travel: Vec3,
}

/// One tracker's past.
#[derive(Clone, Copy, Debug, Default)]
struct Watch {
    last: Option<Isometry>,
    /// Seconds since `last` was measured.
    age: f32,
    velocity: Option<Step>,
    is_slowing: bool,
    /// Whether it was coming to rest, so that a repeat is no surprise.
    is_stopping: bool,
    is_resting: bool,
    /// The last step, if it was a leap.
    leap: Option<Step>,
    /// Seconds since it was found.
    seen_for: f32,
    /// Where it last was for sure, from the middle of the other trackers.
    place: Option<Vec3>,
    freeze: Option<Freeze>,
    stuck: Stuck,
    offset: Offset,
    meter: NoiseMeter,
    denoiser: Denoiser,
}

#[derive(Clone, Copy, Debug, Default)]
struct Freeze {
    /// Of the trunk, since it began.
    travel: Vec3,
    is_left_behind: bool,
    is_shown: bool,
}

impl Watch {
    fn judge(&self, role: Role, sample: Option<Isometry>, limits: Limits) -> News {
        // Senders report a lost tracker at zero. Only a seated headset can really be there.
        let may_be_zero =
            role == Role::Head && self.last.is_none_or(|last| last.position.length() < 0.2);
        let is_sound =
            |it: &Isometry| it.checked().is_some() && (it.position != Vec3::ZERO || may_be_zero);
        let Some(sample) = sample.filter(is_sound) else { return News::Missing };
        match self.last {
            Some(last) if last == sample => News::Same,
            Some(last) if self.age <= STALE => {
                let step = Step::between(last, sample);
                let unknown =
                    step * (0.5 * TOP_SPEED * self.age / (limits.size(step) + 1e-9)).min(1.0);
                let expected = self.velocity.map_or(unknown, |velocity| velocity * self.age);
                let is_foot = matches!(role, Role::LeftFoot | Role::RightFoot);
                let caution = if is_foot && self.is_resting { RESTING_FOOT } else { 1.0 };
                News::Moved { sample, strain: caution * limits.strain(step, expected, self.age) }
            }
            _ => News::Found(sample),
        }
    }

    fn shift_over(&self, seconds: f32) -> Vec3 {
        self.velocity.unwrap_or_default().shift * seconds
    }

    /// Whether its leap to `sample` is the way back: it was stuck, or was found in a reflection.
    fn leaps_back(&self, sample: Isometry, strain: f32, middle: Vec3) -> bool {
        let is_nearer = self.place.zip(self.last).is_some_and(|(place, last)| {
            let [from, to] =
                [self.offset.correct(last), sample].map(|it| it.position - middle - place);
            to.length() < from.length()
        });
        if self.stuck.is_possible() && !self.offset.is_away() {
            // So short a leap is no reflection.
            strain > 0.6 && (strain < 1.5 || is_nearer || self.stuck.is_likely(LONGEST_FREEZE))
        } else {
            strain > 1.0 && is_nearer && self.seen_for <= PROBATION
        }
    }

    fn is_shown_frozen(&self) -> bool {
        self.freeze.is_some_and(|freeze| freeze.is_shown)
    }

    fn restart(&mut self, sample: Isometry) -> Isometry {
        self.meter.interrupt();
        let (last, denoiser) = (Some(sample), Denoiser::at(sample.position));
        let Self { meter, place, .. } = *self;
        *self = Self { last, denoiser, meter, place, is_stopping: true, ..Self::default() };
        sample
    }

    fn advance(&mut self, sample: Isometry, strain: f32, limits: Limits) -> Isometry {
        let last = self.last.replace(sample).unwrap_or(sample);
        let (seconds, step) = (std::mem::take(&mut self.age), Step::between(last, sample));
        // A reflection leaps once. What goes on at the same pace is a very sudden motion.
        let goes_on = self.leap.take().is_some_and(|leap| {
            limits.size(step - leap) < 0.5 * limits.size(leap)
                && limits.size(step) < TOP_SPEED * seconds
        });
        let before = self.velocity.unwrap_or_default();
        if strain > 1.0 && !goes_on {
            self.offset.absorb(sample, (before * seconds).applied_to(last), limits);
            (self.leap, self.velocity) = (Some(step), Some(before * 0.9));
            self.meter.interrupt();
        } else if seconds > 0.0 {
            let velocity = step * seconds.max(1e-3).recip();
            let speed = limits.size(velocity);
            // One short step may be jitter, so it must have been slowing before that.
            let was_slowing =
                std::mem::replace(&mut self.is_slowing, speed < 0.95 * limits.size(before));
            self.is_stopping = speed < 1e-3 || (was_slowing && speed < 0.6 * limits.size(before));
            self.velocity = Some(velocity);
            self.meter.add(step.shift);
        }
        if goes_on {
            self.offset.believe();
        }
        (self.freeze, self.is_resting) = (None, false);
        self.offset.advance(seconds, limits);
        let pose = self.offset.correct(sample);
        let noise = Some(self.meter.noise()).filter(|&noise| noise > LIVE_NOISE).unwrap_or(0.0);
        self.stuck.watch(pose.position, noise, seconds);
        Isometry { position: self.denoiser.follow(pose.position, noise, seconds), ..pose }
    }

    fn repeat(&mut self, role: Role, frame: &Frame, limits: Limits) -> Option<Isometry> {
        let is_noisy = self.meter.noise() > LIVE_NOISE;
        if self.is_stopping && !is_noisy {
            self.is_resting |= self.age > SLOWEST_SENDER;
            if self.is_resting {
                self.offset.advance(std::mem::take(&mut self.age), limits);
                (self.velocity, self.leap) = (Some(Step::default()), None);
            }
            let pose = self.offset.correct(self.last?);
            self.denoiser = Denoiser::at(pose.position);
            return Some(pose);
        }
        // A hand may have hit something. One repeat is shown, so that the solver lets it stop.
        let is_first = self.freeze.is_none() && matches!(role, Role::LeftHand | Role::RightHand);
        let freeze = self.freeze.get_or_insert_default();
        freeze.travel += frame.travel;
        freeze.is_left_behind |= freeze.travel.length() > LEFT_BEHIND;
        let is_believed = self.age > LONGEST_FREEZE && !is_noisy && !freeze.is_left_behind;
        freeze.is_shown = is_first || frame.is_stalled || is_believed;
        if self.age > STALE {
            self.offset.advance(frame.elapsed, limits);
        }
        freeze.is_shown.then_some(self.offset.correct(self.last?))
    }
}
