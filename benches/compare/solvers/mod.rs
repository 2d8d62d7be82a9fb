//! Our analytic solvers beside `k`'s numerical one. All follow the same dance, to a millimetre.

mod dance;
mod jacobian;

use std::hint::black_box;
use std::time::Duration;

use handfast_ik::{
    Arm, ArmMemory, BodySolver, Bone, Isometry, Pose, Role, Side, Skeleton, Trackers, TwoBone,
};

use crate::Ratios;
use crate::timing::{fastest, time};
use jacobian::Jacobian;

/// How far any solver may leave its targets, in metres.
const TOLERANCE: f32 = 0.001;
const FRAME: f32 = 1.0 / 90.0;
const FRAMES: usize = 270;
const ROUNDS: usize = 300;

pub fn compare() -> Ratios {
    let skeleton = Skeleton::mannequin();
    let dance = poses(&skeleton, 0.0);
    let single = Jacobian::<f32>::new(&skeleton, &dance, true);
    let double = Jacobian::<f64>::new(&skeleton, &dance, true);
    let pos = Jacobian::<f32>::new(&skeleton, &dance, false);
    let two_bone = TwoBones::new(&skeleton, &dance);
    let arm = Arms::new(&skeleton, &dance);
    let [three, six, eleven] = [3, 6, 11].map(|points| Bodies::new(&skeleton, &dance, points));

    let names_and_misses = [
        ("k, 7 joints, f32", single.worst_miss()),
        ("k, 7 joints, f64", double.worst_miss()),
        ("k, 7 joints, pos", pos.worst_miss()),
        ("two bones", two_bone.worst_miss()),
        ("whole arm", arm.worst_miss()),
        ("body, 3 points", three.worst_miss()),
        ("body, 6 points", six.worst_miss()),
        ("body, 11 points", eleven.worst_miss()),
    ];
    let times = fastest(
        ROUNDS,
        [
            &mut || single.follow(),
            &mut || double.follow(),
            &mut || pos.follow(),
            &mut || two_bone.follow(),
            &mut || arm.follow(&mut arm.bases.clone()),
            &mut || three.follow(|pose| _ = black_box(pose)),
            &mut || six.follow(|pose| _ = black_box(pose)),
            &mut || eleven.follow(|pose| _ = black_box(pose)),
        ],
    );
    for ((name, miss), seconds) in names_and_misses.into_iter().zip(times) {
        let nanoseconds = 1e9 * seconds / FRAMES as f64;
        println!("  {name:<18}{nanoseconds:>8.1} ns a solve, at most {:.3} mm off", 1e3 * miss);
    }
    for (name, miss) in names_and_misses {
        assert!(miss <= TOLERANCE, "{name} misses its target");
    }

    let [single, double, _, two_bone, arm, _, six, _] = times;
    let k = single.min(double);
    vec![("two-bone-vs-k", k / two_bone), ("arm-vs-k", k / arm), ("body-vs-k", k / six)]
}

/// The dance, with arms that are `late` by some seconds.
fn poses(skeleton: &Skeleton, late: f32) -> Vec<Pose> {
    let times = (0..FRAMES).map(|frame| frame as f32 * FRAME);
    times.map(|seconds| dance::pose(skeleton, seconds, seconds - late)).collect()
}

/// The greatest of `misses`, or one that is not a number.
fn worst(misses: impl IntoIterator<Item = f32>) -> f32 {
    misses.into_iter().map(f32::abs).max_by(f32::total_cmp).expect("the dance has frames")
}

/// The left arm as two bare bones.
struct TwoBones(Vec<TwoBone>);

impl TwoBones {
    fn new(skeleton: &Skeleton, dance: &[Pose]) -> Self {
        let job = |pose: &Pose| TwoBone {
            root: pose[Bone::LeftUpperArm].position,
            target: pose[Bone::LeftHand].position,
            pole: pose[Bone::LeftLowerArm].position - pose[Bone::LeftUpperArm].position,
            upper: skeleton.length(Bone::LeftUpperArm),
            lower: skeleton.length(Bone::LeftLowerArm),
        };
        Self(dance.iter().map(job).collect())
    }

    fn follow(&self) -> Duration {
        time(|| self.0.iter().for_each(|job| _ = black_box(black_box(job).solve())))
    }

    fn worst_miss(&self) -> f32 {
        worst(self.0.iter().flat_map(|job| {
            let limb = job.solve();
            [
                limb.tip.distance(job.target),
                limb.middle.distance(job.root) - job.upper,
                limb.middle.distance(limb.tip) - job.lower,
            ]
        }))
    }
}

/// The left arm as a hold moves it, with clavicle, elbow direction and wrist limits: from where it
/// was a moment ago to where the dance has it now.
struct Arms<'a> {
    skeleton: &'a Skeleton,
    bases: Vec<Pose>,
    palms: Vec<Isometry>,
}

impl<'a> Arms<'a> {
    fn new(skeleton: &'a Skeleton, dance: &[Pose]) -> Self {
        let palms = dance.iter().map(|pose| pose.palm(skeleton, Side::Left)).collect();
        Self { skeleton, bases: poses(skeleton, 0.3), palms }
    }

    fn follow(&self, poses: &mut [Pose]) -> Duration {
        let mut memory = ArmMemory::default();
        time(|| {
            for (pose, palm) in poses.iter_mut().zip(&self.palms) {
                let arm = Arm::new(self.skeleton, Side::Left, palm.position);
                black_box(arm).solve(palm.rotation, black_box(pose), &mut memory);
            }
        })
    }

    fn worst_miss(&self) -> f32 {
        let mut poses = self.bases.clone();
        self.follow(&mut poses);
        worst(poses.iter_mut().zip(&self.palms).map(|(pose, palm)| {
            pose.place_joints(self.skeleton);
            pose.palm(self.skeleton, Side::Left).position.distance(palm.position)
        }))
    }
}

/// The whole body, from trackers on the dancer.
struct Bodies<'a> {
    skeleton: &'a Skeleton,
    take: Vec<Trackers>,
}

impl<'a> Bodies<'a> {
    fn new(skeleton: &'a Skeleton, dance: &[Pose], points: usize) -> Self {
        Self { skeleton, take: dance.iter().map(|pose| Trackers::on(pose, points)).collect() }
    }

    fn follow(&self, mut each: impl FnMut(&Pose)) -> Duration {
        let (mut solver, mut pose) = (BodySolver::default(), Pose::rest(self.skeleton));
        time(|| {
            for trackers in &self.take {
                solver.solve(self.skeleton, black_box(trackers), FRAME, &mut pose);
                each(&pose);
            }
        })
    }

    /// Of the head and hands, when the joints are placed by the solved rotations alone.
    fn worst_miss(&self) -> f32 {
        let (mut misses, mut take) = (Vec::new(), self.take.iter());
        self.follow(|pose| {
            let mut pose = pose.clone();
            pose.place_joints(self.skeleton);
            let trackers = take.next().into_iter().flat_map(Trackers::iter);
            let ends = trackers.filter(|&(role, _)| role <= Role::RightHand);
            misses.extend(ends.map(|(role, at)| pose[role.bone()].position.distance(at.position)));
        });
        worst(misses)
    }
}
