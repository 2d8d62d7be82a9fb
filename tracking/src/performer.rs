use std::collections::BTreeMap;

use glam::Vec3;
use handfast_ik::{Isometry, Role, Skeleton, Trackers};
use serde::{Deserialize, Serialize};

use crate::device::role_named;
use crate::heading::level;
use crate::rig::{Fit, Scaling};

/// The size of the body that calibrated trackers were made for: where the joint of each
/// [`Role`] is in its T-pose. With it, a take plays on an avatar of any build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Vec3>", into = "BTreeMap<Role, Vec3>")]
pub struct Performer([Vec3; Role::COUNT]);

impl Performer {
    /// A performer with the build of `skeleton`.
    pub fn of(skeleton: &Skeleton) -> Self {
        Self(Role::ALL.map(|role| skeleton.rest(role.bone())))
    }

    /// From the floor to the head's joint, in metres.
    pub fn head_height(&self) -> f32 {
        self.joint(Role::Head).y
    }

    fn joint(&self, role: Role) -> Vec3 {
        self.0[role as usize]
    }

    fn span(&self) -> f32 {
        self.joint(Role::LeftHand).distance(self.joint(Role::RightHand))
    }

    pub(crate) fn fit(&self, avatar: &Self, scaling: Scaling) -> Fit {
        let heights = [self.head_height(), avatar.head_height()];
        Fit::between(scaling, heights, Some([self.span(), avatar.span()]))
    }

    /// What `avatar`'s trackers would report while this performer's report `trackers`.
    pub(crate) fn retarget(
        &self,
        trackers: &Trackers,
        avatar: &Self,
        scaling: Scaling,
    ) -> Trackers {
        let fit = self.fit(avatar, scaling);
        let difference = |role| {
            avatar.joint(role) - fit.apply(Some(role), Isometry::at(self.joint(role))).position
        };
        let mut fitted = Trackers::default();
        for (role, pose) in trackers.iter() {
            let offset = match role {
                _ if scaling == Scaling::Off => Vec3::ZERO,
                Role::Hips | Role::Chest => difference(role) - level(difference(Role::Head)),
                Role::LeftFoot | Role::RightFoot => Vec3::Y * difference(role).y,
                _ => Vec3::ZERO,
            };
            fitted[role] = Some(fit.apply(Some(role), pose) * Isometry::at(offset));
        }
        fitted
    }
}

impl From<Performer> for BTreeMap<Role, Vec3> {
    fn from(performer: Performer) -> Self {
        Role::ALL.into_iter().zip(performer.0).collect()
    }
}

impl TryFrom<BTreeMap<String, Vec3>> for Performer {
    type Error = String;

    fn try_from(joints: BTreeMap<String, Vec3>) -> Result<Self, String> {
        let joints = joints.into_iter().map(|(name, joint)| Ok((role_named(&name)?, joint)));
        let joints = joints.collect::<Result<BTreeMap<_, _>, String>>()?;
        let mut performer = Self([Vec3::ZERO; Role::COUNT]);
        for role in Role::ALL {
            let joint = joints.get(&role).filter(|joint| joint.length() <= 200.0);
            performer.0[role as usize] = *joint.ok_or(format!("it has no usable {role}"))?;
        }
        Ok(performer)
    }
}
