//! A skeleton as its joints, plus whatever differs from what the joints suggest.
//!
//! It arrives exact, and one without a mesh takes a fifth of the bytes of its plain form.

use glam::Vec3;
use handfast_ik::{Bone, Capsule, HandShape, Side, Skeleton, SkeletonError};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

#[derive(Serialize, Deserialize)]
struct Compact {
    joints: [Option<Vec3>; Bone::COUNT],
    capsules: [Option<Capsule>; Bone::COUNT],
    hands: [Option<HandShape>; 2],
    eye: Vec3,
    height: f32,
}

pub fn serialize<S: Serializer>(skeleton: &Skeleton, serializer: S) -> Result<S::Ok, S::Error> {
    let joints = Bone::ALL.map(|bone| skeleton.has(bone).then(|| skeleton.rest(bone)));
    let guess = Skeleton::new(|bone| joints[bone]).map_err(ser::Error::custom)?;
    let capsule = |bone| Some(skeleton.capsule(bone)).filter(|&own| own != guess.capsule(bone));
    let hand = |side| Some(*skeleton.hand(side)).filter(|own| own != guess.hand(side));
    let (capsules, hands) = (Bone::ALL.map(capsule), Side::BOTH.map(hand));
    Compact { joints, capsules, hands, eye: skeleton.eye(), height: skeleton.height() }
        .serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Skeleton, D::Error> {
    expand(&Compact::deserialize(deserializer)?).map_err(de::Error::custom)
}

fn expand(compact: &Compact) -> Result<Skeleton, SkeletonError> {
    let mut skeleton = Skeleton::new(|bone| compact.joints[bone])?;
    for bone in Bone::ALL {
        if let Some(capsule) = compact.capsules[bone] {
            skeleton = skeleton.with_capsule(bone, capsule)?;
        }
    }
    for side in Side::BOTH {
        if let Some(hand) = compact.hands[side] {
            skeleton = skeleton.with_hand(side, hand)?;
        }
    }
    skeleton.with_eye(compact.eye)?.with_height(compact.height)
}
