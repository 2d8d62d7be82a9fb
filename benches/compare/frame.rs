//! One peer's whole frame in a relayed room of couples, of whose hands half are held.
//!
//! The room is played once, and all that reaches that peer is kept. It is then timed alone, frame
//! after frame, so that no frame pays for the caches that the other peers have emptied.

use std::hint::black_box;
use std::thread;

use crate::crowd::{self, Frame, Recording};
use crate::timing::{processor_time, quantile};
use crate::{Ratios, solvers};

/// How often each recording is timed. They take turns, so that all meet the machine's moods.
const ROUNDS: usize = 3;
/// Frames between two timings of the yardstick.
const YARDSTICK_EVERY: usize = 120;

pub fn compare() -> Ratios {
    // On a thread with a heap of its own, or the viewer would live in the holes that the others leave.
    let recordings = thread::spawn(|| [20, 200, 1000].map(Recording::new)).join().unwrap();
    let mut times = [const { Vec::new() }; 3];
    let (yardstick, mut arms) = (solvers::yardstick(), Vec::new());
    for _ in 0..ROUNDS {
        for (recording, times) in recordings.iter().zip(&mut times) {
            let mut viewer = recording.viewer();
            let mut play = |Frame { now, input, arrivals }: &Frame| {
                arrivals.iter().for_each(|(from, bytes)| viewer.receive(*now, *from, bytes));
                viewer.step(*now, input);
                viewer.shown().for_each(|shown| _ = black_box(shown));
                viewer.outgoing().for_each(|packet| _ = black_box(packet));
                viewer.subscriptions().for_each(drop);
            };
            recording.meeting.iter().for_each(&mut play);
            for frames in recording.dance.chunks(YARDSTICK_EVERY) {
                times.extend(frames.iter().map(|it| processor_time(|| play(it)).as_secs_f64()));
                arms.push(yardstick());
            }
            assert_eq!(crowd::holds(&viewer), recording.players);
        }
    }
    let [few, many, most] = [0, 1, 2].map(|crowd| {
        let Recording { players, streams: [near, far], .. } = recordings[crowd];
        let [median, p99] = [0.5, 0.99].map(|share| quantile(&mut times[crowd], share));
        println!(
            "  {players:4} players, {near} near and {far} far streams: {:.0} µs a frame, {:.0} at p99",
            1e6 * median,
            1e6 * p99
        );
        (median, p99)
    });
    vec![
        ("frame-200-over-20", many.0 / few.0),
        ("frame-200-in-k-arms", many.0 / quantile(&mut arms, 0.5)),
        ("frame-200-p99-over-median", many.1 / many.0),
        ("frame-1000-over-200", most.0 / many.0),
    ]
}
