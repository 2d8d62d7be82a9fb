//! The yardstick: `k`'s Jacobian solver on a left arm of seven hinges.

use std::time::Duration;

use handfast_ik::glam::Vec3;
use handfast_ik::{Bone, Isometry, Pose, Skeleton};
use k::nalgebra::{self, Quaternion};
use k::{
    Constraints, InverseKinematicsSolver, Isometry3, JacobianIkSolver, JointType, NodeBuilder,
    RealField, SerialChain, SubsetOf, Translation3, UnitQuaternion, Vector3,
};

use super::{ANGLE_TOLERANCE, Solver, TOLERANCE, dance};
use crate::timing::time;

/// What of the hand must meet its target.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Pose,
    Position,
}

/// An arm that follows the dance's left wrist, from its shoulder.
pub struct Jacobian<T: RealField + SubsetOf<f64>> {
    arm: SerialChain<T>,
    solver: JacobianIkSolver<T>,
    constraints: Constraints,
    targets: Vec<Isometry3<T>>,
}

impl<T: RealField + SubsetOf<f64> + Copy> Jacobian<T> {
    /// With full steps and no joint limits, which is as fast as it goes.
    pub fn new(skeleton: &Skeleton, dance: &[Pose], goal: Goal) -> Self {
        let turns_hand = goal == Goal::Pose;
        let [distance, angle, step] = [TOLERANCE, ANGLE_TOLERANCE, 1.0].map(number);
        let wrist = |pose: &Pose| {
            let chest = pose[Bone::UpperChest].rotation;
            Isometry::new(pose[Bone::LeftUpperArm].position, chest).inverse() * pose[Bone::LeftHand]
        };
        Self {
            arm: chain(skeleton),
            solver: JacobianIkSolver::new(distance, angle, step, 100),
            constraints: Constraints {
                rotation_x: turns_hand,
                rotation_y: turns_hand,
                rotation_z: turns_hand,
                ..Constraints::default()
            },
            targets: dance.iter().map(|pose| isometry(wrist(pose))).collect(),
        }
    }

    fn rewind(&self) {
        self.arm.set_joint_positions_unchecked(&dance::arm_angles(0.0).map(number));
    }

    fn reach(&self, target: &Isometry3<T>) {
        let solved = self.solver.solve_with_constraints(&self.arm, target, &self.constraints);
        solved.expect("k reaches every target");
    }
}

impl<T: RealField + SubsetOf<f64> + Copy> Solver for Jacobian<T> {
    fn follow(&self) -> Duration {
        self.rewind();
        time(|| self.targets.iter().for_each(|target| self.reach(target)))
    }

    fn worst_miss(&self) -> f32 {
        self.rewind();
        let misses = self.targets.iter().map(|target| {
            self.reach(target);
            let miss = self.arm.end_transform().translation.vector - target.translation.vector;
            nalgebra::convert::<T, f64>(miss.norm()) as f32
        });
        misses.fold(0.0, f32::max)
    }
}

fn chain<T: RealField + SubsetOf<f64>>(skeleton: &Skeleton) -> SerialChain<T> {
    let (x, y, z) = (Vector3::x_axis, Vector3::y_axis, Vector3::z_axis);
    let hinges = [
        (z(), Vec3::ZERO),
        (y(), Vec3::ZERO),
        (x(), Vec3::ZERO),
        (y(), skeleton.offset(Bone::LeftLowerArm)),
        (x(), skeleton.offset(Bone::LeftHand)),
        (z(), Vec3::ZERO),
        (y(), Vec3::ZERO),
    ];
    let nodes = hinges.map(|(axis, offset)| {
        let hinge = NodeBuilder::new().joint_type(JointType::Rotational { axis });
        hinge.translation(translation(offset)).into_node()
    });
    nodes.windows(2).for_each(|pair| pair[1].set_parent(&pair[0]));
    SerialChain::from_end(&nodes[6])
}

fn number<T: RealField>(value: f32) -> T {
    nalgebra::convert(f64::from(value))
}

fn translation<T: RealField>(offset: Vec3) -> Translation3<T> {
    offset.to_array().map(number).into()
}

fn isometry<T: RealField>(pose: Isometry) -> Isometry3<T> {
    let rotation = Quaternion::from(pose.rotation.to_array().map(number));
    Isometry3::from_parts(translation(pose.position), UnitQuaternion::from_quaternion(rotation))
}
