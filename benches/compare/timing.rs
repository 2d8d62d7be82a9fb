//! Timing that holds on a busy machine.

use std::time::{Duration, Instant};

/// How long `work` takes.
pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The processor time that `work` takes. A single run is too long to go uninterrupted on a busy
/// machine, and this leaves the interruptions out.
pub fn processor_time(work: impl FnOnce()) -> Duration {
    let start = cpu_time::ThreadTime::now();
    work();
    start.elapsed()
}

/// The shortest of `rounds` times that each contestant reports, in seconds.
///
/// They take turns, so that all meet the same machine. Other processes only ever add time, so the
/// shortest is the truest; keep a turn to a few milliseconds, or none will be left undisturbed.
pub fn fastest<const N: usize>(
    rounds: usize,
    mut contestants: [&mut dyn FnMut() -> Duration; N],
) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..rounds {
        for (best, contestant) in best.iter_mut().zip(&mut contestants) {
            *best = best.min(contestant().as_secs_f64());
        }
    }
    best
}

/// The value that this `share` of the `values` are under.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
