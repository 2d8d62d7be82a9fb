//! What a skeleton accepts and refuses.

use handfast_ik::glam::Vec3;
use handfast_ik::{Bone, Capsule, Side, Skeleton, SkeletonError};
use serde_json::json;

fn mannequin_with(changed: Bone, joint: Option<Vec3>) -> Result<Skeleton, SkeletonError> {
    let mannequin = Skeleton::mannequin();
    Skeleton::new(|bone| if bone == changed { joint } else { Some(mannequin.rest(bone)) })
}

#[test]
fn only_optional_bones_may_be_missing_and_nothing_else_moves() {
    let mannequin = Skeleton::mannequin();
    for missing in Bone::ALL {
        let result = mannequin_with(missing, None);
        if missing.is_required() {
            assert_eq!(result, Err(SkeletonError::Missing(missing)));
            continue;
        }
        let skeleton = result.unwrap();
        for bone in Bone::ALL {
            assert_eq!(skeleton.has(bone), bone != missing);
            assert!(bone == missing || skeleton.rest(bone) == mannequin.rest(bone));
        }
    }
}

#[test]
fn half_a_limb_needs_a_length() {
    let wrist = Skeleton::mannequin().rest(Bone::LeftHand);
    let result = mannequin_with(Bone::LeftLowerArm, Some(wrist));
    assert_eq!(result, Err(SkeletonError::TooShort(Bone::LeftLowerArm)));
}

#[test]
fn absurd_measures_are_refused() {
    let body = Skeleton::mannequin;
    for bad in [f32::NAN, f32::INFINITY, 1e6, -1e6] {
        let results = [
            mannequin_with(Bone::Spine, Some(Vec3::splat(bad))),
            body().scaled(bad),
            body().with_height(bad),
            body().with_eye(Vec3::splat(bad)),
            body().with_capsule(Bone::Head, Capsule { radius: bad, ..Capsule::default() }),
        ];
        assert_eq!(results, [const { Err(SkeletonError::Absurd) }; 5], "{bad}");
    }
    assert_eq!(body().scaled(0.0), Err(SkeletonError::Absurd));
    assert_eq!(body().scaled(-1.0), Err(SkeletonError::Absurd));
}

#[test]
fn scaling_scales_every_measure() {
    let (body, giant) = (Skeleton::mannequin(), Skeleton::mannequin().scaled(4.0).unwrap());
    assert_eq!(giant.height(), 4.0 * body.height());
    assert_eq!(giant.eye(), 4.0 * body.eye());
    assert_eq!(giant.arm_length(Side::Left), 4.0 * body.arm_length(Side::Left));
    assert_eq!(giant.hand(Side::Right).palm, 4.0 * body.hand(Side::Right).palm);
    assert_eq!(giant.capsule(Bone::Chest).radius, 4.0 * body.capsule(Bone::Chest).radius);
}

#[test]
fn a_skeleton_from_a_peer_is_checked_like_any_other() {
    let sound = serde_json::to_value(Skeleton::mannequin()).unwrap();
    assert_eq!(serde_json::from_value::<Skeleton>(sound.clone()).unwrap(), Skeleton::mannequin());
    for (path, value, cause) in [
        ("/rest/3/1", json!(1e9), "over 200 m"),
        ("/capsules/0/radius", json!(-1), "negative"),
        ("/present/0", json!(false), "has no hips"),
    ] {
        let mut broken = sound.clone();
        *broken.pointer_mut(path).unwrap() = value;
        let error = serde_json::from_value::<Skeleton>(broken).unwrap_err().to_string();
        assert!(error.contains(cause), "{path}: {error}");
    }
}
