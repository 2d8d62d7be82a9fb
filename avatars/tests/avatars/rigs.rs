//! However a body is rigged, the same pose draws the same body.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use handfast_avatars::{Avatar, Format, Retarget};
use handfast_ik::{Bone, Pose, Side};
use serde_json::{Value, json};

use crate::figure::Figure;
use crate::{assert_near, contortion, load};

/// Checks that `figure`, read from `gltf`, draws poses as the plain figure does at this `size`.
#[track_caller]
fn assert_equivalent_file(figure: &Figure, gltf: &Value, size: f32) -> Avatar {
    let (plain, avatar) = (Figure::new(), load(gltf).unwrap());
    let original = load(&plain.gltf()).unwrap();
    let retarget = Retarget::new(original.skeleton(), avatar.skeleton());
    for seed in 0..5 {
        let pose = contortion(original.skeleton(), seed);
        let expected = plain.drawn(&original, &pose);
        let found = figure.drawn(&avatar, &retarget.apply(&pose));
        for bone in Bone::ALL {
            for spot in [Vec3::ZERO, Vec3::X * 0.1, Vec3::Y * 0.1] {
                let found = found[avatar.node(bone).unwrap()].transform_point3(spot * size) / size;
                assert_near(found, expected[bone as usize].transform_point3(spot), 0.002, bone);
            }
        }
    }
    avatar
}

#[track_caller]
pub fn assert_equivalent(figure: &Figure) -> Avatar {
    assert_equivalent_file(figure, &figure.gltf(), 1.0)
}

#[test]
fn the_drawn_joints_are_those_of_the_pose() {
    let figure = Figure::new().with_odd_axes();
    let avatar = load(&figure.gltf()).unwrap();
    let pose = contortion(avatar.skeleton(), 1);
    let drawn = figure.drawn(&avatar, &pose);
    for bone in Bone::ALL {
        assert_near(drawn[bone as usize].translation.into(), pose[bone].position, 1e-4, bone);
    }
    assert_eq!(avatar.warnings(), [""; 0]);
}

#[test]
fn an_a_pose_gives_an_equivalent_pose() {
    assert_equivalent(&Figure::new().in_a_pose());
    assert_equivalent(&Figure::new().in_a_pose().with_odd_axes());
}

#[test]
fn any_facing_gives_an_equivalent_pose() {
    for turn in [
        Quat::from_rotation_y(PI),
        Quat::from_rotation_y(FRAC_PI_2),
        Quat::from_rotation_x(FRAC_PI_2),
    ] {
        assert_equivalent(&Figure::new().in_a_pose().bent("hips", turn));
    }
}

#[test]
fn scaled_and_turned_joints_give_an_equivalent_pose() {
    assert_equivalent(&Figure::new().with_odd_axes());
}

#[test]
fn giant_and_tiny_bodies_give_an_equivalent_pose() {
    for size in [0.08, 10.0] {
        let figure = Figure::new().scaled(size);
        let avatar = assert_equivalent_file(&figure, &figure.gltf(), size);
        assert!((avatar.skeleton().height() / size - 1.74).abs() < 0.03);
    }
}

#[test]
fn a_default_pose_that_is_not_the_bind_pose_is_ignored() {
    let bound = Figure::new().with_odd_axes();
    let waving = (bound.clone().bent("leftLowerArm", Quat::from_rotation_z(1.2)))
        .bent("rightHand", Quat::from_rotation_x(1.0))
        .bent("rightUpperLeg", Quat::from_rotation_x(-1.3))
        .bent("head", Quat::from_rotation_y(0.7));
    let mut gltf = bound.gltf();
    gltf["nodes"] = waving.nodes();
    assert_equivalent_file(&waving, &gltf, 1.0);
}

#[test]
fn an_extra_forearm_bone_gives_an_equivalent_pose() {
    for name in ["leftForearmTwist", "leftLowerArm.001", "Bone.017"] {
        assert_equivalent(&Figure::new().with_link(name, "leftHand", 0.5));
    }
}

#[test]
fn a_twist_bone_takes_its_share_of_the_roll() {
    let figure = Figure::new().with_leaf("lowerarm_twist_l", "leftLowerArm", Vec3::X * 0.1275);
    let avatar = assert_equivalent(&figure);
    let mut pose = Pose::rest(avatar.skeleton());
    pose[Bone::LeftHand].rotation = Quat::from_rotation_x(1.0);
    let twist = figure.drawn(&avatar, &pose)[figure.index("lowerarm_twist_l")];
    assert_near(
        twist.transform_vector3(Vec3::Y),
        Quat::from_rotation_x(0.5) * Vec3::Y,
        0.01,
        "roll",
    );
}

#[test]
fn control_bones_are_passed_over() {
    let figure = (Figure::new().with_leaf("handIK.l", "hips", Vec3::new(0.7, 0.4, 0.0)))
        .with_leaf("knee_pole.r", "hips", Vec3::new(-0.1, -0.4, 0.6))
        .with_leaf("foot.l", "hips", Vec3::new(0.1, -0.9, 0.0));
    assert_equivalent(&figure);
}

#[test]
fn missing_optional_bones_give_an_equivalent_pose() {
    let whole = load(&Figure::new().gltf()).unwrap();
    let all =
        ["upperChest", "chest", "neck", "leftShoulder", "rightShoulder", "leftToes", "rightToes"];
    for missing in [&all[..1], &all] {
        let figure = missing.iter().fold(Figure::new(), |figure, bone| figure.without(bone));
        let avatar = load(&figure.gltf()).unwrap();
        let lacked = Bone::ALL.into_iter().filter(|&bone| !avatar.skeleton().has(bone));
        assert_eq!(lacked.count(), missing.len());

        let mut source = contortion(whole.skeleton(), 2);
        for (bone, turn) in [(Bone::Spine, 0.1), (Bone::Chest, 0.2), (Bone::UpperChest, 0.3)] {
            source[bone].rotation = source[Bone::Hips].rotation * Quat::from_rotation_x(turn);
        }
        source.place_joints(whole.skeleton());
        let pose = Retarget::new(whole.skeleton(), avatar.skeleton()).apply(&source);
        let drawn = figure.drawn(&avatar, &pose);
        for bone in [Bone::Head, Bone::LeftHand, Bone::RightLowerArm, Bone::RightFoot] {
            let node = drawn[avatar.node(bone).unwrap()];
            assert_near(node.translation.into(), pose[bone].position, 1e-4, bone);
            assert!(pose[bone].rotation.angle_between(source[bone].rotation) < 1e-3, "{bone}");
        }
        let head = Bone::Head;
        assert_near(pose[head].position, source[head].position, 0.02 * missing.len() as f32, head);
    }
}

#[test]
fn a_vrm_is_read_by_its_own_map_and_eye_point() {
    let nameless = Figure::new().renamed(|_| String::new());
    let mut new = nameless.gltf();
    let bones: Value =
        Bone::ALL.map(|b| (b.name(), json!({"node": b as usize}))).into_iter().collect();
    new["extensions"]["VRMC_vrm"] = json!({
        "humanoid": {"humanBones": bones},
        "lookAt": {"offsetFromHeadBone": [0.0, 0.07, 0.09]},
        "meta": {"name": "Tubes"},
    });
    let mut old = Figure::new().bent("hips", Quat::from_rotation_y(PI)).gltf();
    let turned = |node: &mut Value| {
        let at: Vec3 = serde_json::from_value(node["translation"].clone()).unwrap();
        (node["translation"], node["rotation"]) =
            (json!(at * Vec3::new(-1.0, 1.0, -1.0)), json!(Quat::IDENTITY));
    };
    old["nodes"].as_array_mut().unwrap()[..Bone::COUNT].iter_mut().for_each(turned);
    old["nodes"][Bone::COUNT] = json!({});
    old["extensions"]["VRM"] = json!({
        "humanoid": {"humanBones": Bone::ALL.map(|b| json!({"bone": b.name(), "node": b as usize}))},
        "firstPerson": {"firstPersonBoneOffset": {"x": 0.0, "y": 0.07, "z": 0.09}},
        "meta": {"title": "Tubes", "licenseName": "CC0"},
    });
    for (gltf, format, free) in [(new, Format::Vrm1, false), (old, Format::Vrm0, true)] {
        let avatar = load(&gltf).unwrap();
        assert_eq!((avatar.format(), avatar.warnings()), (Some(format), &[][..]));
        assert_near(
            avatar.skeleton().rest(Bone::LeftHand),
            Vec3::new(0.72, 1.4, -0.015),
            1e-4,
            format,
        );
        assert_near(avatar.skeleton().eye(), Vec3::new(0.0, 0.07, 0.09), 1e-4, format);
        assert_eq!(avatar.licence().title(), Some("Tubes"));
        assert_eq!(avatar.licence().may_redistribute(), Some(free));
    }
}

#[test]
fn capsules_and_palms_follow_the_skin() {
    let figure =
        (Figure::new().with_radius("leftUpperArm", 0.11).with_radius("rightUpperArm", 0.015))
            .with_radius("leftHand", 0.045)
            .with_radius("rightHand", 0.025);
    let avatar = load(&figure.in_a_pose().with_odd_axes().gltf()).unwrap();
    for (side, arm, hand) in [(Side::Left, 0.11, 0.045), (Side::Right, 0.015, 0.025)] {
        let flesh = avatar.skeleton().capsule(side.upper_arm());
        assert!((flesh.radius / arm - 1.0).abs() < 0.03, "{flesh:?}");
        let palm = avatar.skeleton().hand(side).palm;
        assert!((palm.y + hand).abs() < 0.003, "{palm}");
        assert!((0.04..0.1).contains(&(palm.x * side.sign())), "{palm}");
    }
}

#[test]
fn rest_rotations_normalise_the_rotations_of_a_rigs_own_nodes() {
    let avatar = crate::load(&Figure::new().with_odd_axes().gltf()).unwrap();
    let pose = crate::contortion(avatar.skeleton(), 3);
    let mut rig = avatar.model().unwrap().rig();
    for bone in [Bone::Hips, Bone::LeftLowerArm, Bone::RightFoot] {
        let own =
            rig.solve(&pose).iter().find(|it| Some(it.node) == avatar.node(bone)).unwrap().rotation;
        let [world, local] = avatar.rest_rotations(bone.name()).unwrap();
        let normalised = world * local.inverse() * own * world.inverse();
        assert!(normalised.angle_between(pose.local(bone)) < 0.005, "{bone}");
    }
}
