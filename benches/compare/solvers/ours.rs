//! Our solvers, as each follows the dance.

use std::hint::black_box;
use std::time::Duration;

use handfast_ik::glam::Vec3;
use handfast_ik::{
    Arm, ArmMemory, BodySolver, Bone, Isometry, Pose, Role, Side, Skeleton, TrackedArm, Trackers,
    TwoBone,
};

use super::{ANGLE_TOLERANCE, FRAME, Solver, poses};
use crate::timing::time;

/// How far a body may leave its other trackers, in metres. It pins a standing foot on purpose.
const LEEWAY: f32 = 0.025;

/// Where a partner stands, from the dancer's hips.
const PARTNER: Vec3 = Vec3::new(0.0, 0.0, 0.7);

/// The greatest of `misses`, or one that is not a number.
fn worst(misses: impl IntoIterator<Item = f32>) -> f32 {
    misses.into_iter().map(f32::abs).max_by(f32::total_cmp).expect("the dance has frames")
}

/// Holds a hand to the angle that `k` must reach.
fn assert_turned_alike(hand: Isometry, target: Isometry) {
    let angle = hand.rotation.angle_between(target.rotation);
    assert!(angle <= ANGLE_TOLERANCE, "a hand is turned {angle} rad from its target");
}

/// The left arm as two bare bones.
pub struct TwoBones(Vec<TwoBone>);

impl TwoBones {
    pub fn new(skeleton: &Skeleton, dance: &[Pose]) -> Self {
        let job = |pose: &Pose| TwoBone {
            root: pose[Bone::LeftUpperArm].position,
            target: pose[Bone::LeftHand].position,
            pole: pose[Bone::LeftLowerArm].position - pose[Bone::LeftUpperArm].position,
            upper: skeleton.length(Bone::LeftUpperArm),
            lower: skeleton.length(Bone::LeftLowerArm),
        };
        Self(dance.iter().map(job).collect())
    }
}

impl Solver for TwoBones {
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

/// The left arm from the chest and the hand: clavicle, elbow direction, twist and limits.
pub struct TrackedArms<'a> {
    pub skeleton: &'a Skeleton,
    pub dance: &'a [Pose],
}

impl TrackedArms<'_> {
    fn run(&self, mut each: impl FnMut(&Pose, Isometry)) -> Duration {
        let (mut arm, mut pose) = (TrackedArm::new(Side::Left), Pose::rest(self.skeleton));
        time(|| {
            for frame in self.dance {
                let hand = frame[Bone::LeftHand];
                pose[Bone::UpperChest] = frame[Bone::UpperChest];
                arm.solve(black_box(self.skeleton), hand, FRAME, &mut pose);
                each(&pose, hand);
            }
        })
    }
}

impl Solver for TrackedArms<'_> {
    fn follow(&self) -> Duration {
        self.run(|pose, _| _ = black_box(pose))
    }

    /// When the joints are placed by the solved rotations alone.
    fn worst_miss(&self) -> f32 {
        let mut misses = Vec::new();
        self.run(|pose, hand| {
            assert_turned_alike(pose[Bone::LeftHand], hand);
            let bones =
                [Bone::LeftShoulder, Bone::LeftUpperArm, Bone::LeftLowerArm, Bone::LeftHand];
            let turns = std::iter::once(Bone::UpperChest).chain(bones);
            let spans =
                turns.zip(bones).map(|(by, bone)| pose[by].rotation * self.skeleton.offset(bone));
            misses.push(
                hand.position
                    .distance(spans.fold(pose[Bone::UpperChest].position, |at, span| at + span)),
            );
        });
        worst(misses)
    }
}

/// The left arm as a hold moves it, from where it was a moment ago to where the dance has it now.
/// That is more work, because it first measures the arm's pose, to keep what it can of it.
pub struct HeldArms<'a> {
    skeleton: &'a Skeleton,
    bases: Vec<Pose>,
    palms: Vec<Isometry>,
}

impl<'a> HeldArms<'a> {
    pub fn new(skeleton: &'a Skeleton, dance: &[Pose]) -> Self {
        let palms = dance.iter().map(|pose| pose.palm(skeleton, Side::Left)).collect();
        Self { skeleton, bases: poses(skeleton, 0.3), palms }
    }

    fn run(&self, poses: &mut [Pose]) -> Duration {
        let mut memory = ArmMemory::default();
        time(|| {
            for (pose, palm) in poses.iter_mut().zip(&self.palms) {
                // Its own torso, and a partner's before it.
                let own = Arm::torso(self.skeleton, pose);
                let torsos = [own, own.placed(Isometry::at(pose[Bone::Hips].rotation * PARTNER))];
                let mut arm = Arm::new(self.skeleton, Side::Left, palm.position, FRAME);
                arm.obstacles = &torsos;
                black_box(arm).solve(palm.rotation, black_box(pose), &mut memory);
            }
        })
    }
}

impl Solver for HeldArms<'_> {
    fn follow(&self) -> Duration {
        self.run(&mut self.bases.clone())
    }

    fn worst_miss(&self) -> f32 {
        let mut poses = self.bases.clone();
        self.run(&mut poses);
        let mut turned_alike = 0;
        let miss = worst(poses.iter_mut().zip(&self.palms).map(|(pose, palm)| {
            pose.place_joints(self.skeleton);
            turned_alike += usize::from(
                pose[Bone::LeftHand].rotation.angle_between(palm.rotation) <= ANGLE_TOLERANCE,
            );
            pose.palm(self.skeleton, Side::Left).position.distance(palm.position)
        }));
        // In the rest a limit of the wrist stops it, and `k` is given no limits.
        assert!(
            turned_alike * 100 >= 90 * poses.len(),
            "only {turned_alike} hands are turned to their targets"
        );
        miss
    }
}

/// The whole body, from trackers on the dancer.
pub struct Bodies<'a> {
    skeleton: &'a Skeleton,
    take: Vec<Trackers>,
}

impl<'a> Bodies<'a> {
    pub fn new(skeleton: &'a Skeleton, dance: &[Pose], points: usize) -> Self {
        Self { skeleton, take: dance.iter().map(|pose| Trackers::on(pose, points)).collect() }
    }

    fn run(&self, mut each: impl FnMut(&Pose)) -> Duration {
        let (mut solver, mut pose) = (BodySolver::default(), Pose::rest(self.skeleton));
        time(|| {
            for trackers in &self.take {
                solver.solve(self.skeleton, black_box(trackers), FRAME, &mut pose);
                each(&pose);
            }
        })
    }
}

impl Solver for Bodies<'_> {
    fn follow(&self) -> Duration {
        self.run(|pose| _ = black_box(pose))
    }

    /// Of the head and hands, when the joints are placed by the solved rotations alone.
    fn worst_miss(&self) -> f32 {
        let (mut misses, mut take) = (Vec::new(), self.take.iter());
        self.run(|pose| {
            let mut pose = pose.clone();
            pose.place_joints(self.skeleton);
            for (role, target) in take.next().into_iter().flat_map(Trackers::iter) {
                let miss = pose[role.bone()].position.distance(target.position);
                if role <= Role::RightHand {
                    assert_turned_alike(pose[role.bone()], target);
                    misses.push(miss);
                }
                assert!(miss <= LEEWAY, "{role:?} is {miss} m from its tracker");
            }
        });
        worst(misses)
    }
}
