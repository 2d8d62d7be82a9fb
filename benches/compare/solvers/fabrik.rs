//! What many use for limbs: FABRIK, here from `rebirth-ik`, on the left arm's two bones.

use std::hint::black_box;
use std::time::Duration;

use handfast_ik::{Bone, Pose, Skeleton};
use rebirth_ik::{Vec3, solve_chain};

use super::{Solver, TOLERANCE};
use crate::timing::time;

pub struct Fabrik {
    lengths: [f32; 2],
    /// Shoulder, elbow and wrist in each frame, from the shoulder.
    arms: Vec<[Vec3; 3]>,
}

impl Fabrik {
    pub fn new(skeleton: &Skeleton, dance: &[Pose]) -> Self {
        let arm = |pose: &Pose| {
            [Bone::LeftUpperArm, Bone::LeftLowerArm, Bone::LeftHand].map(|bone| {
                let joint = pose[bone].position - pose[Bone::LeftUpperArm].position;
                Vec3::new(joint.x, joint.y, joint.z)
            })
        };
        let lengths = [Bone::LeftUpperArm, Bone::LeftLowerArm].map(|bone| skeleton.length(bone));
        Self { lengths, arms: dance.iter().map(arm).collect() }
    }

    /// Each solve starts from the last, which is when FABRIK is at its best.
    fn run(&self, mut each: impl FnMut(f32)) -> Duration {
        let mut joints = self.arms[0];
        time(|| {
            for [.., wrist] in &self.arms {
                each(
                    solve_chain(black_box(&mut joints), &self.lengths, *wrist, 100, TOLERANCE)
                        .error,
                );
            }
        })
    }
}

impl Solver for Fabrik {
    fn follow(&self) -> Duration {
        self.run(|miss| _ = black_box(miss))
    }

    fn worst_miss(&self) -> f32 {
        let mut worst = 0.0_f32;
        self.run(|miss| worst = worst.max(miss));
        worst
    }
}
