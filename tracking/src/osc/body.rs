use std::sync::LazyLock;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Finger, Fingers, Isometry, Pose, Side, Skeleton};

use super::floor::{Floor, lowest};
use super::stream::Stream;
use super::unity::{JOINTS, Joint};
use crate::device::hanging;

/// Stands in for a sender that gives its bones no lengths.
static USUAL_BODY: LazyLock<Skeleton> = LazyLock::new(Skeleton::mannequin);
/// Where these joints are from their parents in any T-pose.
const LANDMARKS: [(Bone, Vec3); 3] = [
    (Bone::LeftLowerLeg, Vec3::NEG_Y),
    (Bone::LeftLowerArm, Vec3::X),
    (Bone::RightHand, Vec3::NEG_X),
];

/// A whole pose as VMC sends it: a root, and each bone relative to its parent.
#[derive(Clone, Debug)]
pub(super) struct Body {
    pub root: Stream,
    /// In the order of [`JOINTS`], which begins with [`Bone::ALL`].
    joints: Vec<Stream>,
    /// In that order, for the sender's model: the T-pose's rotation of each joint's parent and its own.
    model: Vec<[Quat; 2]>,
    floor: Floor,
}

impl Default for Body {
    fn default() -> Self {
        let (joints, model) =
            (vec![Stream::SILENT; JOINTS.len()], vec![[Quat::IDENTITY; 2]; JOINTS.len()]);
        Self { root: Stream::SILENT, joints, model, floor: Floor::default() }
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

    pub fn set_model(&mut self, rest: impl Fn(&str) -> Option<[Quat; 2]>) {
        for ((joint, _), known) in JOINTS.iter().zip(&mut self.model) {
            let [world, local] = rest(&joint.vrm_name()).unwrap_or_default();
            *known = [world * local.conjugate(), world];
        }
    }

    /// The mean cosine between the sent [`LANDMARKS`] and the true ones, if the sender gives them
    /// in the model's own axes or else normalised.
    fn likeness(&self, in_own_axes: bool) -> f32 {
        let cosine = |(bone, along): (Bone, Vec3)| {
            let parent = if in_own_axes { self.model[bone as usize][0] } else { Quat::IDENTITY };
            let sent = self.joints[bone as usize].latest.position.try_normalize();
            sent.map_or(1.0, |sent| (parent * sent).dot(along))
        };
        LANDMARKS.into_iter().map(cosine).sum::<f32>() / LANDMARKS.len() as f32
    }

    pub fn has_foreign_axes(&self) -> bool {
        self.likeness(true).max(self.likeness(false)) < 0.7
    }

    /// Gives the normalised joint of each index of [`JOINTS`] at `now`.
    fn normalised(&self, now: f64) -> impl Fn(usize) -> Option<Isometry> {
        let in_own_axes = self.likeness(true) > self.likeness(false) + 0.05;
        move |index| {
            let (sent, [parent, own]) = (self.joints[index].at(now)?, self.model[index]);
            let turned =
                Isometry::new(parent * sent.position, parent * sent.rotation * own.conjugate());
            Some(if in_own_axes { turned } else { sent })
        }
    }

    /// The pose on the sender's own body, and the length of that body's leg.
    fn sent(&self, now: f64) -> Option<(Pose, f32)> {
        let joint = self.normalised(now);
        let hips = self.root.at(now).unwrap_or(self.root.latest) * joint(Bone::Hips as usize)?;
        let length = |bone: Bone| joint(bone as usize).map_or(0.0, |it| it.position.length());
        let leg = [Bone::LeftLowerLeg, Bone::LeftFoot].map(length);
        let has_legs = leg.iter().all(|&length| length > 0.001);

        let mut pose = Pose::rest(&USUAL_BODY);
        pose[Bone::Hips] = hips;
        for bone in Bone::ALL {
            let Some(parent) = bone.parent() else { continue };
            // SlimeVR leaves out arms that controllers move.
            let arm = bone.side().filter(|side| side.upper_arm() == bone);
            let missing = Isometry::new(Vec3::ZERO, arm.map_or(Quat::IDENTITY, hanging));
            let mut local = joint(bone as usize).unwrap_or(missing);
            if !has_legs {
                local.position = USUAL_BODY.offset(bone);
            }
            pose[bone] = pose[parent] * local;
        }
        Some((pose, if has_legs { leg[0] + leg[1] } else { USUAL_BODY.leg_length(Side::Left) }))
    }

    /// Learns from what has just arrived.
    pub fn find_floor(&mut self, now: f64) {
        match self.sent(now) {
            Some((pose, leg)) => self.floor.observe(now, &pose, leg),
            None => self.floor = Floor::default(),
        }
    }

    /// The pose on `skeleton`, on our floor. Its travel is scaled by the length of the legs, so
    /// that feet do not slide.
    pub fn pose(&self, now: f64, skeleton: &Skeleton) -> Option<Pose> {
        let ((sent, their_leg), leg) = (self.sent(now)?, skeleton.leg_length(Side::Left));
        let local = Bone::ALL.map(|bone| sent.local(bone).normalize());
        let mut pose =
            Pose::from_local(skeleton, sent[Bone::Hips].position * (leg / their_leg), &local);
        let ankle = skeleton.rest(Bone::LeftFoot).y / leg;
        let height = self.floor.height(&sent, their_leg, ankle) - lowest(&pose, leg);
        pose.transform(Isometry::at(Vec3::Y * height * leg));
        pose.fingers = self.fingers(now, skeleton).unwrap_or(pose.fingers);
        Some(pose)
    }

    pub fn fingers(&self, now: f64, skeleton: &Skeleton) -> Option<[Fingers; 2]> {
        let (mut fingers, sent) = (None, self.normalised(now));
        for (index, (joint, _)) in JOINTS.iter().enumerate() {
            if let Joint::Finger(side, finger, 0) = *joint
                && sent(index).is_some()
            {
                let bends = (index..index + 3).map(|index| sent(index).unwrap_or_default());
                let hands = fingers.get_or_insert([Fingers::RELAXED; 2]);
                hands[side].curl[finger as usize] = curl(skeleton, side, finger, bends);
            }
        }
        fingers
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
