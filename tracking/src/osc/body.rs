use glam::Quat;
use handfast_ik::{Bone, Finger, Isometry, Pose, Side, Skeleton};

use super::stream::Stream;
use super::unity::{JOINTS, Joint};

/// A whole pose as VMC sends it: a root, and each bone relative to its parent.
#[derive(Clone, Debug)]
pub(super) struct Body {
    pub root: Stream,
    /// In the order of [`JOINTS`], which begins with [`Bone::ALL`].
    joints: Vec<Stream>,
}

impl Default for Body {
    fn default() -> Self {
        Self { root: Stream::SILENT, joints: vec![Stream::SILENT; JOINTS.len()] }
    }
}

impl Body {
    /// The bone with this Unity name, if it is one that we pose.
    pub fn joint(&mut self, name: &str) -> Option<&mut Stream> {
        let index = JOINTS.iter().position(|(_, known)| known.eq_ignore_ascii_case(name))?;
        Some(&mut self.joints[index])
    }

    pub fn hips(&self) -> &Stream {
        &self.joints[Bone::Hips as usize]
    }

    /// The pose on `skeleton`. Its travel is scaled by the length of the legs, so feet stay down.
    pub fn pose(&self, now: f64, skeleton: &Skeleton) -> Option<Pose> {
        let hips = self.root.at(now).unwrap_or(self.root.latest) * self.hips().at(now)?;
        let bone = |bone: Bone| self.joints[bone as usize].at(now).unwrap_or_default();
        let mut local = Bone::ALL.map(|each| bone(each).rotation);
        local[Bone::Hips] = hips.rotation;

        let leg = [Bone::LeftLowerLeg, Bone::LeftFoot].map(|each| bone(each).position.length());
        let has_legs = leg.iter().all(|&length| length > 0.001);
        let scale =
            if has_legs { skeleton.leg_length(Side::Left) / (leg[0] + leg[1]) } else { 1.0 };
        let mut pose = Pose::from_local(skeleton, hips.position * scale, &local);

        for ((joint, _), streams) in JOINTS.iter().zip(self.joints.windows(3)) {
            if let Joint::Finger(side, finger, 0) = *joint
                && streams[0].is_live(now)
            {
                let bends = streams.iter().map(|stream| stream.at(now).unwrap_or_default());
                pose.fingers[side].curl[finger as usize] = curl(skeleton, side, finger, bends);
            }
        }
        Some(pose)
    }
}

/// How much of a fist's bend the three joints of a finger have.
fn curl(
    skeleton: &Skeleton,
    side: Side,
    finger: Finger,
    bends: impl Iterator<Item = Isometry>,
) -> f32 {
    let fist = skeleton.hand(side).finger(side, finger, 1.0);
    let hinge = fist[0].rotation.xyz().normalize_or_zero();
    let about_hinge =
        |turn: Quat| 2.0 * (turn.xyz().dot(hinge) * turn.w.signum()).atan2(turn.w.abs());
    let parents = [Quat::IDENTITY, fist[0].rotation, fist[1].rotation];
    let whole: f32 = parents
        .iter()
        .zip(fist)
        .map(|(parent, bone)| about_hinge(parent.conjugate() * bone.rotation))
        .sum();
    (bends.map(|bend| about_hinge(bend.rotation)).sum::<f32>() / whole).clamp(0.0, 1.0)
}
