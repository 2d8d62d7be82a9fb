use std::io::BufRead;

use glam::Vec3;
use handfast_ik::{Role, Side, Skeleton, Trackers};

use super::units::UnitCheck;
use super::{Controls, TakeClock, TakeError, TakeLine, TakeReader};
use crate::heading::level;
use crate::{Performer, Tracking, TrackingSettings};

/// Lines within this many seconds are one moment, between which no speed can be measured.
const SAME_MOMENT: f64 = 5e-7;

/// One moment of a take, calibrated for an avatar.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// In seconds, on the take's clock.
    pub time: f64,
    /// In the tracking space, which the origin places in the world.
    pub trackers: Trackers,
    /// The origin, grips and fingers.
    pub controls: Controls,
    /// Whether a new calibration applies from here on, so that the trackers may leap.
    pub recalibrated: bool,
}

/// Calibrates a take for an avatar as it is read, in constant memory and without looking ahead.
///
/// Raw devices go through [`Tracking`], as they did live. Calibrated trackers are fitted to the
/// avatar if the header gives the performer's size. Times strictly increase.
#[derive(Debug)]
pub struct Playback<R> {
    reader: TakeReader<R>,
    tracking: Tracking,
    /// The performer and the avatar, where they differ.
    retarget: Option<[Performer; 2]>,
    /// If the body is to keep the performer's place: from where scaling took it back to there.
    shift: Option<Vec3>,
    time: Option<f64>,
    has_ended: bool,
    clock: TakeClock,
    units: UnitCheck,
    /// Of the body that calibrated trackers were made for, in metres.
    height: f32,
    /// What to report at the end, for as long as no tracker has come out.
    complaint: Option<TakeError>,
}

impl<R: BufRead> Playback<R> {
    /// Plays what `reader` has left on an avatar with this `skeleton`.
    pub fn new(reader: TakeReader<R>, skeleton: &Skeleton, settings: TrackingSettings) -> Self {
        let mut tracking = Tracking::new(skeleton, settings);
        tracking.set_calibration(reader.header().calibration.clone());
        let retarget = (reader.header().performer.clone())
            .map(|performer| [performer, Performer::of(skeleton)])
            .filter(|[performer, avatar]| performer != avatar);
        let performer = reader.header().performer.as_ref();
        Self {
            height: performer.map_or(skeleton.height(), Performer::head_height).max(1.0),
            has_ended: false,
            clock: TakeClock::default(),
            units: UnitCheck::default(),
            reader,
            tracking,
            retarget,
            shift: None,
            time: None,
            complaint: Some(TakeError::Empty),
        }
    }

    /// The state of the raw devices, and their calibration.
    pub fn tracking_mut(&mut self) -> &mut Tracking {
        &mut self.tracking
    }

    /// How many seconds have been cut from pauses so far: see [`TakeClock`].
    pub fn removed_time(&self) -> f64 {
        self.clock.removed()
    }

    /// The avatar's metres per metre of the take, about the tracking origin.
    fn scale(&self, is_raw: bool) -> f32 {
        let scaling = self.tracking.settings().scaling;
        match &self.retarget {
            _ if is_raw => self.tracking.fit().scale,
            Some([performer, avatar]) => performer.fit(avatar, scaling).scale,
            None => 1.0,
        }
    }

    fn next_line(&mut self) -> Result<Option<TakeLine>, TakeError> {
        let line = self.reader.next().transpose()?;
        let checked = match &line {
            Some(line) => self.units.add(line, self.height),
            None => self.units.finish(),
        };
        checked.map(|()| line).map_err(TakeError::Units)
    }

    fn calibrate(&mut self, line: TakeLine) -> Sample {
        let TakeLine { time, trackers: mut given, devices, calibration, controls } = line;
        let time = self.clock.time(time);
        // A stance stays while the alignment of further sources is refined.
        let stance = |tracking: &Tracking| tracking.calibration().map(|it| it.stance);
        let before = stance(&self.tracking);
        let is_reworn = (calibration.as_ref().zip(self.tracking.calibration()))
            .is_some_and(|(new, old)| new.devices != old.devices);
        if calibration.is_some() {
            self.tracking.set_calibration(calibration);
        }
        let settings = self.tracking.settings();
        let mut trackers = self.tracking.update(time, &devices);
        let is_raw = given[Role::Head].is_none();
        for role in Role::ALL {
            given[role].iter_mut().for_each(|pose| pose.position.y -= settings.floor);
        }
        if let Some([performer, avatar]) = &self.retarget {
            given = performer.retarget(&given, avatar, settings.scaling);
        }
        given.iter().for_each(|(role, pose)| trackers[role] = Some(pose));
        if let Some(shift) = self.shift {
            let gain = self.scale(is_raw).recip() - 1.0;
            let shift = trackers[Role::Head].map_or(shift, |head| level(head.position) * gain);
            for role in Role::ALL {
                trackers[role].iter_mut().for_each(|pose| pose.position += shift);
            }
            self.shift = Some(shift);
        }

        if trackers.iter().next().is_some() {
            self.complaint = None;
        } else if self.complaint.is_some() && !devices.is_empty() {
            self.complaint = Some(TakeError::Uncalibrated);
        }
        Sample {
            time,
            trackers,
            controls,
            recalibrated: is_reworn || stance(&self.tracking) != before,
        }
    }
}

impl<R: BufRead> Iterator for Playback<R> {
    type Item = Result<Sample, TakeError>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.has_ended {
            let sample = match self.next_line() {
                Ok(Some(line)) => self.calibrate(line),
                end => {
                    self.has_ended = true;
                    return end.err().or(self.complaint.take()).map(Err);
                }
            };
            if self.time.is_none_or(|last| sample.time - last > SAME_MOMENT) {
                self.time = Some(sample.time);
                return Some(Ok(sample));
            }
        }
        None
    }
}

/// A whole take in memory, calibrated for one avatar, to be sampled at any time.
#[derive(Clone, Debug)]
pub struct Take {
    /// Never empty.
    samples: Vec<Sample>,
}

impl Take {
    /// The most lines that are held in memory: over three hours at 90 Hz.
    pub const MAX_SAMPLES: usize = 1_000_000;

    /// Reads a calibrated or raw take for an avatar with this `skeleton`. A lead-in is left out.
    ///
    /// A larger or smaller avatar keeps the performer's place in the room, so that partners still
    /// meet. Its feet then slide; a [`Playback`] scales the way that it travels instead.
    pub fn read(input: impl BufRead, skeleton: &Skeleton) -> Result<Self, TakeError> {
        let mut samples = Vec::new();
        let playback =
            Playback::new(TakeReader::new(input)?, skeleton, TrackingSettings::default());
        for sample in (Playback { shift: Some(Vec3::ZERO), ..playback }) {
            samples.extend(Some(sample?).filter(|sample| sample.time >= 0.0));
            if samples.len() > Self::MAX_SAMPLES {
                return Err(TakeError::TooLong);
            }
        }
        let start = samples.first().ok_or(TakeError::Empty)?.time;
        samples.iter_mut().for_each(|sample| sample.time -= start);
        Ok(Self { samples })
    }

    /// One for each line, the first at time 0.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// From the first line to the last, in seconds.
    pub fn duration(&self) -> f64 {
        self.samples[self.samples.len() - 1].time
    }

    /// The take `time` seconds after its first line, interpolated, and held beyond its ends.
    pub fn at(&self, time: f64) -> Sample {
        let next = self.samples.partition_point(|sample| sample.time <= time);
        let before = &self.samples[next.saturating_sub(1)];
        let mut sample = Sample { time, ..*before };
        let after = self.samples.get(next).filter(|after| next > 0 && !after.controls.teleported);
        let Some(after) = after else { return sample };

        let amount = ((time - before.time) / (after.time - before.time)) as f32;
        for (role, pose) in before.trackers.iter() {
            sample.trackers[role] = Some(pose.lerp(after.trackers[role].unwrap_or(pose), amount));
        }
        sample.controls.origin = before.controls.origin.lerp(after.controls.origin, amount);
        if let Some((from, to)) = before.controls.fingers.zip(after.controls.fingers) {
            sample.controls.fingers =
                Some(Side::BOTH.map(|side| from[side].lerp(to[side], amount)));
        }
        sample
    }
}
