//! Our analytic solvers beside `k`'s numerical one and FABRIK. All follow the same dance, to a millimetre.

mod dance;
mod fabrik;
mod jacobian;
mod ours;

use std::time::Duration;

use handfast_ik::{Pose, Skeleton};

use crate::Ratios;
use crate::timing::fastest;
use fabrik::Fabrik;
use jacobian::{Goal, Jacobian};
use ours::{Bodies, HeldArms, TrackedArms, TwoBones};

/// How far any solver may leave its targets, in metres.
const TOLERANCE: f32 = 0.001;
/// How far a hand may be turned from its target, in radians. It is loose, to spare `k` steps.
const ANGLE_TOLERANCE: f32 = 0.05;
const FRAME: f32 = 1.0 / 90.0;
const FRAMES: usize = 270;
const ROUNDS: usize = 300;

/// Something that follows the dance.
trait Solver {
    /// Solves every frame, each starting from what the last one left.
    fn follow(&self) -> Duration;

    /// The furthest that it leaves a target, in metres.
    fn worst_miss(&self) -> f32;
}

pub fn compare() -> Ratios {
    let skeleton = &Skeleton::mannequin();
    let dance = &poses(skeleton, 0.0);
    let solvers: [(&str, &dyn Solver); 10] = [
        ("k, f64", &Jacobian::<f64>::new(skeleton, dance, Goal::Pose)),
        ("k, f32", &Jacobian::<f32>::new(skeleton, dance, Goal::Pose)),
        ("k, position only", &Jacobian::<f32>::new(skeleton, dance, Goal::Position)),
        ("FABRIK", &Fabrik::new(skeleton, dance)),
        ("two bones", &TwoBones::new(skeleton, dance)),
        ("whole arm", &TrackedArms { skeleton, dance }),
        ("arm over a pose", &HeldArms::new(skeleton, dance)),
        ("body, 3 points", &Bodies::new(skeleton, dance, 3)),
        ("body, 6 points", &Bodies::new(skeleton, dance, 6)),
        ("body, 11 points", &Bodies::new(skeleton, dance, 11)),
    ];
    let mut turns = solvers.map(|(_, solver)| || solver.follow());
    let times = fastest(ROUNDS, turns.each_mut().map(|turn| turn as _));
    for ((name, solver), seconds) in solvers.into_iter().zip(times) {
        let (nanoseconds, miss) = (1e9 * seconds / FRAMES as f64, solver.worst_miss());
        println!("  {name:<18}{nanoseconds:>8.1} ns a solve, at most {:.3} mm off", 1e3 * miss);
        assert!(miss <= TOLERANCE, "{name} misses its target");
    }

    // The yardstick is `k` at its fastest on the same job: an arm also turns the hand, and two bones do not.
    let [double, single, position, fabrik, two_bone, arm, held, _, body, _] = times;
    let k = double.min(single);
    vec![
        ("two-bone-vs-k", position / two_bone),
        ("two-bone-vs-fabrik", fabrik / two_bone),
        ("arm-vs-k", k / arm),
        ("held-arm-vs-k", k / held),
        ("body-vs-k", k / body),
    ]
}

/// Each call gives the seconds that `k` takes just then to place and turn one arm.
pub fn yardstick() -> impl Fn() -> f64 {
    let skeleton = Skeleton::mannequin();
    let k = Jacobian::<f32>::new(&skeleton, &poses(&skeleton, 0.0), Goal::Pose);
    move || k.follow().as_secs_f64() / FRAMES as f64
}

/// The dance, with arms that are `late` by some seconds.
fn poses(skeleton: &Skeleton, late: f32) -> Vec<Pose> {
    let times = (0..FRAMES).map(|frame| frame as f32 * FRAME);
    times.map(|seconds| dance::pose(skeleton, seconds, seconds - late)).collect()
}
