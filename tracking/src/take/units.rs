//! Detects takes that are not in metres and seconds.

use glam::Vec3;

use super::TakeLine;

/// A verdict needs this many lines in agreement, so one glitch cannot give it.
const LINES: usize = 8;
/// No tracker is sampled this slowly, in seconds. In milliseconds, it is 660 Hz.
const SLOWEST_STEP: f64 = 1.5;
/// One person's trackers are not this many body heights apart.
const WIDEST_SPREAD: f32 = 4.0;
/// Nor is a tracker this many body heights above the floor of its tracking space.
const HIGHEST: f32 = 10.0;
/// The height of a body that is not known, in metres.
const TALL: f32 = 2.0;

/// Judges a take by its first lines.
#[derive(Clone, Debug, Default)]
pub(super) struct UnitCheck {
    last_time: Option<f64>,
    /// From each line to the next, in seconds.
    steps: Vec<f64>,
    /// The spread of each line, in metres and in body heights.
    spreads: Vec<(f32, f32)>,
    /// The height of a tracker that is alone on its line, in the same two units.
    heights: Vec<(f32, f32)>,
}

impl UnitCheck {
    /// Adds a line, whose calibrated trackers were made for a body of this `height`.
    pub fn add(&mut self, line: &TakeLine, height: f32) -> Result<(), String> {
        let step = line.time - self.last_time.replace(line.time).unwrap_or(line.time);
        if self.steps.len() < LINES && step > 0.0 {
            self.steps.push(step);
            if self.steps.len() == LINES && self.steps.iter().all(|&step| step > SLOWEST_STEP) {
                return Err(format!(
                    r#"its lines are {step:.1} apart, so "t" is not in seconds; divide milliseconds by 1000"#
                ));
            }
        }
        if self.spreads.len() < LINES {
            let source = line.devices.first().map(|device| device.source);
            let devices = line.devices.iter().filter(|device| Some(device.source) == source);
            let raw = spread(devices.map(|device| device.pose.position), TALL);
            let calibrated = spread(line.trackers.iter().map(|(_, pose)| pose.position), height);
            self.spreads.extend(calibrated.or(raw));
            if self.spreads.is_empty() && self.heights.len() < LINES {
                let tracker =
                    line.trackers.iter().next().map(|(_, pose)| (pose.position.y, height));
                let lone = tracker.or(line.devices.first().map(|it| (it.pose.position.y, TALL)));
                self.heights.extend(lone.map(|(metres, body)| (metres, metres / body)));
            }
            if self.spreads.len() == LINES || self.spreads.is_empty() && self.heights.len() == LINES
            {
                return self.check_lengths();
            }
        }
        Ok(())
    }

    /// Judges by the lines so far, for a take that ends early.
    pub fn check_lengths(&self) -> Result<(), String> {
        let finding = match (self.spreads.first(), self.heights.first()) {
            (Some((metres, _)), _) if self.spreads.iter().all(|it| it.1 > WIDEST_SPREAD) => {
                format!("its trackers are {metres:.0} apart")
            }
            (None, Some((metres, _))) if self.heights.iter().all(|it| it.1 > HIGHEST) => {
                format!("its only tracker is {metres:.0} above the floor")
            }
            _ => return Ok(()),
        };
        Err(format!("{finding}, so positions are not in metres; divide centimetres by 100"))
    }
}

/// The median distance from the first point to the others, as it is and in units of `height`.
fn spread(mut points: impl Iterator<Item = Vec3>, height: f32) -> Option<(f32, f32)> {
    let first = points.next()?;
    let mut distances: Vec<f32> = points.map(|point| point.distance(first)).collect();
    distances.sort_by(f32::total_cmp);
    let median = *distances.get(distances.len().checked_sub(1)? / 2)?;
    Some((median, median / height))
}
