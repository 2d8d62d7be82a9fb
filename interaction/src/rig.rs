//! Telling which avatar a player wears, for hosts that give out joints and nothing else.

use glam::Vec3;
use handfast_ik::{Bone, Skeleton};

/// No bone of a match differs by more than this share of the rig's height: 2 mm on an adult.
const TOLERANCE: f32 = 0.0012;

/// The known rig that a player wears.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RigMatch {
    /// Its place in the list that was searched.
    pub index: usize,
    /// The player's size over the rig's, for [`Skeleton::scaled`].
    pub scale: f32,
}

impl RigMatch {
    /// Finds the one of `known` whose bones have the proportions of a player's, in any pose and at
    /// any size. `joint` gives the position of each of the player's joints, if they have it.
    ///
    /// Two avatars that were made from one model cannot be told apart.
    pub fn recognise<'a>(
        known: impl IntoIterator<Item = &'a Skeleton>,
        joint: impl Fn(Bone) -> Option<Vec3>,
    ) -> Option<Self> {
        let joints = Bone::ALL.map(joint);
        let fits = known.into_iter().enumerate().filter_map(|(index, rig)| {
            let (scale, error) = compare(rig, &joints)?;
            (error <= TOLERANCE * rig.height()).then_some((Self { index, scale }, error))
        });
        fits.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(rig, _)| rig)
    }
}

/// The player's scale, and by how many of the rig's metres their worst bone then differs.
fn compare(rig: &Skeleton, joints: &[Option<Vec3>; Bone::COUNT]) -> Option<(f32, f32)> {
    let mut lengths = [(0.0, 0.0); Bone::COUNT];
    for bone in Bone::ALL.into_iter().filter(|&bone| rig.has(bone)) {
        if let Some(parent) = bone.parent().filter(|&parent| rig.has(parent)) {
            lengths[bone] = (rig.offset(bone).length(), joints[bone]?.distance(joints[parent]?));
        }
    }
    let (known, worn) = lengths.iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let scale = Some(worn / known).filter(|scale: &f32| scale.is_normal())?;
    let errors = lengths.iter().map(|(known, worn)| (worn / scale - known).abs());
    Some((scale, errors.fold(0.0, f32::max)))
}

#[cfg(test)]
mod tests {
    use glam::Quat;
    use handfast_ik::Pose;

    use super::*;

    /// The mannequin with its hands this much further out.
    fn long_armed(by: f32) -> Skeleton {
        let mannequin = Skeleton::mannequin();
        let shift = |bone: Bone| match bone.side() {
            Some(side) if side.hand() == bone => Vec3::X * side.sign() * by,
            _ => Vec3::ZERO,
        };
        Skeleton::new(|bone| Some(mannequin.rest(bone) + shift(bone))).unwrap()
    }

    fn recognise(worn: &Skeleton) -> Option<RigMatch> {
        let bent = Bone::ALL.map(|bone| Quat::from_rotation_z(0.1 * f32::from(bone as u8)));
        let pose = Pose::from_local(worn, Vec3::splat(30.0), &bent);
        RigMatch::recognise(&[long_armed(0.02), long_armed(0.0)], |bone| Some(pose[bone].position))
    }

    #[test]
    fn a_rig_is_known_in_any_pose_and_at_any_size() {
        let rig = recognise(&long_armed(0.0).scaled(0.6).unwrap()).unwrap();
        assert_eq!(rig.index, 1);
        assert!((rig.scale - 0.6).abs() < 1e-3);
    }

    #[test]
    fn other_proportions_and_broken_joints_match_nothing() {
        assert_eq!(recognise(&long_armed(0.01)), None);
        for joint in [None, Some(Vec3::ZERO), Some(Vec3::NAN)] {
            assert_eq!(RigMatch::recognise([&Skeleton::mannequin()], |_| joint), None);
        }
    }
}
