//! Timing that holds on a busy machine.

use std::time::{Duration, Instant};

/// How long `work` takes.
pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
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
