//! Smooths a noisy path without lag, by fitting a parabola around each sample.

use glam::{Mat3, Vec3};

use super::Path;
use crate::glitch::noise::{NOISE_RANGE, NoiseMeter};
use crate::glitch::step::{Limits, Step};

/// The seconds to either side that are fitted, for a millimetre of noise. They grow with its cube root.
const REACH: f32 = 0.05;

/// Gives the noise in metres, or 0 if there was too little to touch the path.
pub(super) fn smooth(path: &mut Path, times: &[f64], limits: Limits) -> f32 {
    let noise = measure(path, times);
    if noise < NOISE_RANGE[0] {
        return 0.0;
    }
    let reach = REACH * (1e3 * noise).cbrt();
    let raw = path.clone();
    for (index, pose) in path.iter_mut().enumerate() {
        let Some(pose) = pose else { continue };
        let neighbour = |other: usize| {
            let time = (times[other] - times[index]) as f32 / reach;
            Some((time, Step::between(*pose, raw[other]?))).filter(|_| time.abs() < 1.0)
        };
        let later = (index..raw.len()).map_while(neighbour);
        let fitted = parabola((0..index).rev().map_while(neighbour).chain(later));
        // An impact is no parabola, and keeps its edge.
        let share = (3.0 * noise / (limits.size(fitted) + 1e-9)).min(1.0);
        *pose = (fitted * share).applied_to(*pose);
    }
    noise
}

/// The median over the take of what a live meter would read.
fn measure(path: &Path, times: &[f64]) -> f32 {
    let (mut meter, mut readings) = (NoiseMeter::default(), Vec::new());
    let mut intervals: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    intervals.sort_by(f64::total_cmp);
    for (pair, times) in path.windows(2).zip(times.windows(2)) {
        // Uneven intervals make uneven steps, which are no noise.
        let evened = (intervals[intervals.len() / 2] / (times[1] - times[0]).max(1e-4)) as f32;
        match pair[0].zip(pair[1]) {
            Some((from, to)) => meter.add((to.position - from.position) * evened),
            None => meter.interrupt(),
        }
        readings.extend(pair[1].map(|_| meter.noise()));
    }
    readings.sort_by(f32::total_cmp);
    readings.get(readings.len() / 2).copied().unwrap_or(0.0)
}

/// The value at 0 of the weighted least-squares parabola through samples at times from -1 to 1.
fn parabola(samples: impl Iterator<Item = (f32, Step)>) -> Step {
    let (mut normal, mut moments) =
        (Mat3::from_diagonal(Vec3::new(0.0, 1e-4, 1e-4)), [Step::default(); 3]);
    for (time, step) in samples {
        let powers = Vec3::new(1.0, time, time * time);
        let weighted = powers * (1.0 - time * time);
        normal += Mat3::from_cols(weighted, weighted * time, weighted * time * time);
        moments = [0, 1, 2].map(|power| moments[power] + step * weighted[power]);
    }
    let constant = normal.inverse().row(0);
    moments[0] * constant.x + moments[1] * constant.y + moments[2] * constant.z
}
