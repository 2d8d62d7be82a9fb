//! Detects takes that are not in metres and seconds.

use glam::Vec3;

use super::TakeLine;

/// A verdict needs this many lines in agreement, so one glitch cannot give it.
const LINES: usize = 8;
/// No tracker is sampled this slowly, in seconds. In milliseconds, it is 660 Hz.
const SLOWEST_STEP: f64 = 1.5;
/// Poses that were typed may be about a second apart, but not this many of them. In milliseconds,
/// that is a tenth of a second at 1 kHz.
const MANY_LINES: usize = 100;
const ABOUT_A_SECOND: f64 = 0.75;
/// A frame lasts longer than this many milliseconds, up to 144 Hz.
const SHORTEST_FRAME: f64 = 6.0;
/// One person's trackers are not this many body heights apart.
const WIDEST_SPREAD: f32 = 4.0;
/// A tracker this many heights of a tall body above the floor is in other units, or on a platform.
const HIGHEST: f32 = 2.0;
/// On a platform, the others are still mostly within this many such heights of it.
const USUAL_SPREAD: f32 = 0.85;
/// The height of a tall body, in metres.
const TALL: f32 = 2.0;

/// Judges a take by its first lines.
#[derive(Clone, Debug, Default)]
pub(super) struct UnitCheck {
    last_time: Option<f64>,
    /// From each line to the next, in seconds.
    steps: Vec<f64>,
    /// Of the lines with several trackers, and of those with one.
    groups: Vec<Extent>,
    singles: Vec<Extent>,
}

/// The size of one line's trackers, in metres.
#[derive(Clone, Copy, Debug)]
struct Extent {
    /// The height of the highest.
    top: f32,
    /// The median distance from that to the others.
    spread: Option<f32>,
    /// The height of the body that they are for.
    body: f32,
}

impl UnitCheck {
    /// Adds a line, whose calibrated trackers were made for a body of this `height`.
    pub fn add(&mut self, line: &TakeLine, height: f32) -> Result<(), String> {
        let step = line.time - self.last_time.replace(line.time).unwrap_or(line.time);
        if self.steps.len() < MANY_LINES && step > 0.0 {
            self.steps.push(step);
            self.check_steps()?;
        }
        if self.groups.len() == LINES {
            return Ok(());
        }
        let source = line.devices.first().map(|device| device.source);
        let devices = line.devices.iter().filter(|device| Some(device.source) == source);
        let raw = Extent::of(devices.map(|device| device.pose.position).collect(), TALL);
        let calibrated = Extent::of(line.trackers.iter().map(|it| it.1.position).collect(), height);
        match [calibrated, raw].into_iter().flatten().min_by_key(|it| it.spread.is_none()) {
            Some(extent) if extent.spread.is_some() => self.groups.push(extent),
            Some(extent) if self.singles.len() < LINES => self.singles.push(extent),
            _ => {}
        }
        if self.extents().len() == LINES { self.check_lengths() } else { Ok(()) }
    }

    /// Judges by the lines so far, for a take that ends early.
    pub fn finish(&self) -> Result<(), String> {
        // Someone who types a few poses gives them round or uneven times, which frames have not.
        let is_frame = |step: &f64| {
            *step > SHORTEST_FRAME && step % 5.0 != 0.0 && (step - self.steps[0]).abs() <= 1.0
        };
        match self.steps.len() > 1 && self.steps.iter().all(is_frame) {
            true => Err(not_in_seconds(self.steps[0])),
            false => self.check_lengths(),
        }
    }

    fn check_steps(&self) -> Result<(), String> {
        let longer_than = |least| self.steps.iter().filter(move |&&step| step > least);
        let is_too_slow = match self.steps.len() {
            LINES => longer_than(SLOWEST_STEP).count() == LINES,
            MANY_LINES => longer_than(ABOUT_A_SECOND).count() > MANY_LINES / 2,
            _ => false,
        };
        match longer_than(ABOUT_A_SECOND).next_back() {
            Some(&step) if is_too_slow => Err(not_in_seconds(step)),
            _ => Ok(()),
        }
    }

    fn extents(&self) -> &[Extent] {
        if self.groups.is_empty() { &self.singles } else { &self.groups }
    }

    fn check_lengths(&self) -> Result<(), String> {
        let extents = self.extents();
        let finding = match extents.first().filter(|_| extents.iter().all(Extent::is_too_large)) {
            Some(Extent { spread: Some(spread), .. }) => {
                format!("its trackers are {spread:.1} apart")
            }
            Some(Extent { top, .. }) => format!("its only tracker is {top:.1} above the floor"),
            None => return Ok(()),
        };
        Err(format!(
            "{finding}, so positions are not in metres; divide centimetres by 100, or feet by 3.281"
        ))
    }
}

fn not_in_seconds(step: f64) -> String {
    format!(
        r#"its lines are {step:.1} apart, so "t" is not in seconds; divide milliseconds by 1000"#
    )
}

impl Extent {
    fn of(mut points: Vec<Vec3>, body: f32) -> Option<Self> {
        points.sort_by(|a, b| a.y.total_cmp(&b.y));
        let top = points.pop()?;
        let mut distances: Vec<f32> = points.iter().map(|point| point.distance(top)).collect();
        distances.sort_by(f32::total_cmp);
        let spread = distances.len().checked_sub(1).map(|last| distances[last / 2]);
        Some(Self { top: top.y, spread, body })
    }

    fn is_too_large(&self) -> bool {
        let tall = self.body.max(TALL);
        let is_wider_than = |metres| self.spread.map(|spread| spread > metres);
        is_wider_than(WIDEST_SPREAD * self.body) == Some(true)
            || self.top > HIGHEST * tall && is_wider_than(USUAL_SPREAD * tall) != Some(false)
    }
}
