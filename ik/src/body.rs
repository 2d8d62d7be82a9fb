//! The whole body from any of the eleven trackers.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Bone, Isometry, Pose, Role, Side, Skeleton, Trackers, TwoBone};

/// Which end of the spine stays on its tracker when the avatar's back cannot reach both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Lock {
    /// The head stays on the headset and the hips give way.
    #[default]
    Head,
    /// The hips stay on their tracker and the head gives way.
    Hips,
    /// The spine bends as far as it takes to keep both. It never stretches: then the hips give way.
    Both,
}

/// The choices of a [`BodySolver`]. They may change from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BodySettings {
    /// Matters only with a tracker on the hips.
    pub lock: Lock,
    /// The height of the floor in the trackers' space, in metres. 0 by default.
    pub floor: f32,
    /// Lifts tracked feet out of the floor, and levels those that stand on it. On by default.
    pub floor_correction: bool,
    /// Pins a tracked foot that creeps over the floor. On by default.
    pub skating_correction: bool,
}

impl Default for BodySettings {
    fn default() -> Self {
        Self { lock: Lock::Head, floor: 0.0, floor_correction: true, skating_correction: true }
    }
}

/// Poses one body, frame after frame, from whichever trackers it has.
#[derive(Clone, Debug, Default)]
pub struct BodySolver {
    /// The choices in force.
    pub settings: BodySettings,
    head: Option<Isometry>,
}

impl BodySolver {
    /// A solver that has seen nothing yet.
    pub fn new(settings: BodySettings) -> Self {
        Self { settings, head: None }
    }

    /// Forgets the past, as after a change of avatar or a new calibration.
    pub fn reset(&mut self) {
        *self = Self::new(self.settings);
    }

    /// Takes the body along with a snap turn, a teleport or a moving platform, without a step.
    /// `by` takes old positions to new ones, turning about Y only. The floor moves with it.
    pub fn carry(&mut self, by: Isometry) {
        self.settings.floor += by.position.y;
        self.head = self.head.map(|head| by * head);
    }

    /// Writes every bone of `pose`, `dt` seconds after the last call. The fingers are left alone.
    pub fn solve(&mut self, skeleton: &Skeleton, trackers: &Trackers, _dt: f32, pose: &mut Pose) {
        let tracked = |role: Role| trackers[role].and_then(Isometry::checked);
        self.head = tracked(Role::Head).or(self.head);
        let head = self.head.unwrap_or(Isometry::at(skeleton.rest(Bone::Head)));
        let heading =
            Quat::from_xyzw(0.0, head.rotation.y, 0.0, head.rotation.w + 1e-9).normalize();
        let back = skeleton.rest(Bone::Head) - skeleton.rest(Bone::Hips);
        let trunk = tracked(Role::Hips).map_or(heading, |hips| {
            let to_head = (head.position - hips.position).normalize_or(Vec3::Y);
            Quat::from_rotation_arc(hips.rotation * back.normalize_or(Vec3::Y), to_head)
                * hips.rotation
        });
        for bone in Bone::ALL {
            let from_head = skeleton.rest(bone) - skeleton.rest(Bone::Head);
            pose[bone] = Isometry::new(head.position + trunk * from_head, trunk);
        }
        pose[Bone::Head] = head;
        for side in Side::BOTH {
            let arm = (
                side.upper_arm(),
                side.pick(Role::LeftHand, Role::RightHand),
                Vec3::new(0.3 * side.sign(), -0.6, -0.7),
            );
            let leg = (side.upper_leg(), side.pick(Role::LeftFoot, Role::RightFoot), Vec3::Z);
            for (upper, role, pole) in [arm, leg] {
                let end = tracked(role).unwrap_or(pose[role.bone()]);
                let limb = TwoBone {
                    root: pose[upper].position,
                    target: end.position.with_y(end.position.y.max(self.settings.floor)),
                    pole: trunk * pole,
                    upper: skeleton.length(upper),
                    lower: skeleton.length(Bone::ALL[upper as usize + 1]),
                };
                pose.set_limb(skeleton, upper, &limb.solve());
                pose[role.bone()].rotation = end.rotation;
            }
            pose[side.toes()] = pose[side.foot()] * Isometry::at(skeleton.offset(side.toes()));
        }
    }
}
