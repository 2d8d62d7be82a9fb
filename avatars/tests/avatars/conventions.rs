//! The skeletons of other tools: every bone is found, and all the skin follows the pose.

use glam::{Quat, Vec3};
use handfast_avatars::{Avatar, Clip, Options};
use handfast_ik::{Bone, Side};
use serde_json::{Value, json};

use crate::figure::Figure;
use crate::rigs::assert_equivalent;
use crate::{assert_near, contortion, load, write};

/// Names the bones of the trunk, then those of a side, from patterns with `{}` for the side.
fn dialect(figure: Figure, sides: [&str; 2], trunk: [&str; 6], limbs: [&str; 8]) -> Figure {
    figure.renamed(|name| match Bone::from_name(name).map(|bone| (bone, bone.side())) {
        None => name.to_owned(),
        Some((bone, None)) => trunk[bone as usize].to_owned(),
        Some((bone, Some(side))) => {
            let mut of_side = Bone::ALL.into_iter().filter(|it| it.side() == Some(side));
            limbs[of_side.position(|it| it == bone).unwrap()].replace("{}", sides[side as usize])
        }
    })
}

#[track_caller]
fn assert_mapped(avatar: &Avatar, figure: &Figure, bones: &[(Bone, &str)]) {
    for &(bone, name) in bones {
        assert_eq!(avatar.node(bone), Some(figure.index(name)), "{bone} is not {name}");
    }
    assert_eq!(avatar.warnings(), [""; 0]);
}

/// Checks that the joint called `name` stays where it is on `bone`, in any pose.
#[track_caller]
fn assert_follows(avatar: &Avatar, figure: &Figure, name: &str, bone: Bone) {
    let pose = contortion(avatar.skeleton(), 3);
    let drawn = figure.drawn(avatar, &pose)[figure.index(name)];
    let offset = figure.position(name) - avatar.skeleton().rest(bone) + Vec3::Z * 0.1;
    assert_near(drawn.transform_point3(Vec3::Z * 0.1), pose[bone] * offset, 0.03, name);
}

#[test]
fn second_lifes_collision_volumes_and_folded_spine_are_passed_over() {
    let mut figure = (Figure::new().with_link("mSpine1", "spine", 1.0))
        .with_link("mSpine2", "spine", 0.0)
        .moved("mSpine2", Vec3::Y * -0.1);
    for (side, letter) in [(Side::Left, "L"), (Side::Right, "R")] {
        for (volume, bone) in [
            ("UPPER_ARM", side.upper_arm()),
            ("LOWER_ARM", side.lower_arm()),
            ("HAND", side.hand()),
            ("UPPER_LEG", side.upper_leg()),
            ("LOWER_LEG", side.lower_leg()),
            ("FOOT", side.foot()),
        ] {
            figure = figure.with_skinned_leaf(&format!("{letter}_{volume}"), bone.name());
        }
    }
    let figure = dialect(
        figure,
        ["Left", "Right"],
        ["mPelvis", "mTorso", "mSpine3", "mChest", "mNeck", "mHead"],
        [
            "mCollar{}",
            "mShoulder{}",
            "mElbow{}",
            "mWrist{}",
            "mHip{}",
            "mKnee{}",
            "mAnkle{}",
            "mFoot{}",
        ],
    );
    let bones = [
        (Bone::Spine, "mTorso"),
        (Bone::LeftUpperArm, "mShoulderLeft"),
        (Bone::RightUpperLeg, "mHipRight"),
        (Bone::LeftToes, "mFootLeft"),
    ];
    assert_mapped(&assert_equivalent(&figure), &figure, &bones);
}

/// The legs' skin is on a second chain, and the upper and lower body are siblings.
fn mmd(suffix: &str) -> Figure {
    let mut figure = Figure::new().with_root("センター").moved("センター", Vec3::Y * 0.64);
    figure = figure.hung("spine", "センター");
    for (side, kanji) in [(Side::Left, "左"), (Side::Right, "右")] {
        let mut parent = "hips".to_owned();
        for (bone, name) in
            [(side.upper_leg(), "足"), (side.lower_leg(), "ひざ"), (side.foot(), "足首")]
        {
            let twin = format!("{kanji}{name}{suffix}");
            figure = figure.with_skin_on_twin(&twin, bone.name(), &parent);
            parent = twin;
        }
    }
    dialect(
        figure,
        ["左", "右"],
        ["下半身", "上半身", "上半身2", "上半身3", "首", "頭"],
        ["{}肩", "{}腕", "{}ひじ", "{}手首", "{}足", "{}ひざ", "{}足首", "{}つま先"],
    )
}

#[test]
fn the_skin_on_mmds_second_legs_follows_whatever_they_are_called() {
    for suffix in ["D", "Ｄ", "変形"] {
        let figure = mmd(suffix);
        let avatar = load(&figure.gltf()).unwrap();
        assert_mapped(&avatar, &figure, &[(Bone::Hips, "下半身"), (Bone::Spine, "上半身")]);
        for (name, bone) in [
            (format!("左ひざ{suffix}"), Bone::LeftLowerLeg),
            (format!("右足首{suffix}"), Bone::RightFoot),
            ("左ひざ".to_owned(), Bone::LeftLowerLeg),
            ("頭".to_owned(), Bone::Head),
        ] {
            assert_follows(&avatar, &figure, &name, bone);
        }
    }
}

/// As Blender exports it: constraints joined the limbs to the spine, and are gone.
fn rigify() -> Figure {
    let mut figure = (Figure::new().with_link("DEF-spine.005", "head", 0.5))
        .with_skinned_leaf("DEF-nose", "head")
        .with_root("root");
    for loose in ["leftShoulder", "leftUpperArm", "leftUpperLeg", "DEF-nose"] {
        figure = figure.hung(loose, "root").hung(&loose.replace("left", "right"), "root");
    }
    for control in ["head", "hips", "chest", "ORG-upper_arm.L", "ORG-forearm.L", "hand_fk.L"] {
        figure = figure.with_leaf(&format!("rig:{control}"), "root", Vec3::new(0.3, 1.0, 0.2));
    }
    let limbs = ["shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe"];
    let limbs = limbs.map(|name| format!("DEF-{name}.{{}}"));
    let spine = ["", ".001", ".002", ".003", ".004", ".006"].map(|n| format!("DEF-spine{n}"));
    dialect(
        figure,
        ["L", "R"],
        spine.each_ref().map(String::as_str),
        limbs.each_ref().map(String::as_str),
    )
}

#[test]
fn rigifys_loose_deform_bones_are_joined_up() {
    let figure = rigify();
    let avatar = assert_equivalent(&figure);
    let bones = [
        (Bone::Hips, "DEF-spine"),
        (Bone::Head, "DEF-spine.006"),
        (Bone::LeftShoulder, "DEF-shoulder.L"),
    ];
    assert_mapped(&avatar, &figure, &bones);
    assert_follows(&avatar, &figure, "DEF-nose", Bone::Head);

    let bare = load(&figure.clip_gltf(std::slice::from_ref(&figure))).unwrap();
    assert_mapped(&bare, &figure, &bones);
}

#[test]
fn motion_written_for_a_loose_skeleton_keeps_it_together() {
    for figure in [rigify(), mmd("D")] {
        let (folder, avatar) = (tempfile::tempdir().unwrap(), load(&figure.gltf()).unwrap());
        let (path, pose) = (folder.path().join("a.glb"), contortion(avatar.skeleton(), 1));
        write(&path, &avatar, &[pose.clone(), pose.clone()]);
        let read = Clip::open(&path, &Options::default()).unwrap().pose_at(0.0);
        for bone in Bone::ALL {
            assert_near(read[bone].position, pose[bone].position, 1e-3, bone);
        }
    }
}

#[test]
fn a_foot_on_an_ik_handle_is_joined_to_its_leg() {
    let figure = Figure::new().with_root("root").hung("leftFoot", "root");
    let avatar = assert_equivalent(&figure);
    assert_eq!(
        avatar.warnings(),
        ["leftFoot (leftFoot) does not hang from leftLowerLeg; it was joined on"]
    );
}

#[test]
fn numbered_fingers_are_found_as_rokoko_and_3ds_max_count_them() {
    let rokoko = ["Metacarpal", "Proximal", "Medial", "Distal", "Tip"];
    for (numbers, joints, index) in [(1..6, &rokoko[..], "2Proximal"), (0..2, &["", "1", "2"], "1")]
    {
        let mut figure = Figure::new();
        for number in numbers {
            let mut parent = "leftHand".to_owned();
            for joint in joints {
                let name = format!("LeftFinger{number}{joint}");
                figure = figure.with_leaf(
                    &name,
                    &parent,
                    Vec3::new(0.03, 0.0, 0.006 * (3 - number) as f32),
                );
                parent = name;
            }
        }
        let avatar = load(&figure.gltf()).unwrap();
        let found = avatar.bones().iter().find(|bone| bone.name == "leftIndexProximal").unwrap();
        assert_eq!(found.node_name, format!("LeftFinger{index}"));
    }
}

/// A VRM 1.0 file of the plain figure, whose map has these bones on the wrong side.
fn vrm_swapping(swapped: &[fn(Side) -> Bone]) -> Value {
    vrm_exchanging(swapped.iter().map(|bone| Side::BOTH.map(bone)))
}

/// The same, with each of these pairs of bones in each other's place.
fn vrm_exchanging(pairs: impl IntoIterator<Item = [Bone; 2]>) -> Value {
    let mut nodes = Bone::ALL.map(|bone| bone as usize);
    pairs.into_iter().for_each(|[one, other]| nodes.swap(one as usize, other as usize));
    let bones = Value::from_iter(Bone::ALL.map(|bone| (bone.name(), json!({"node": nodes[bone]}))));
    let mut gltf = Figure::new().gltf();
    gltf["extensions"]["VRMC_vrm"] = json!({"humanoid": {"humanBones": bones}});
    gltf
}

#[test]
fn swapped_limbs_are_put_right_and_named() {
    let arm = [Side::shoulder, Side::upper_arm, Side::lower_arm, Side::hand];
    let leg = [Side::upper_leg, Side::lower_leg, Side::foot, Side::toes];
    for (swapped, named) in [
        (&leg[..], "leftUpperLeg and rightUpperLeg were swapped"),
        (&arm, "leftShoulder and rightShoulder were swapped"),
        (&leg[2..], "leftFoot and rightFoot were swapped"),
        (&arm[2..3], "leftLowerArm and rightLowerArm were swapped"),
        (&[arm, leg].concat(), "leftShoulder and rightShoulder were swapped"),
    ] {
        let avatar = load(&vrm_swapping(swapped)).unwrap();
        assert_eq!(Bone::ALL.map(|bone| avatar.node(bone)), Bone::ALL.map(|b| Some(b as usize)));
        assert!(avatar.warnings()[0].starts_with(named), "{:?}", avatar.warnings());
    }
}

#[test]
fn bones_swapped_within_a_chain_are_put_right_and_named() {
    let neighbours = Bone::ALL.into_iter().filter_map(|bone| Some([bone, bone.child()?]));
    for pair in neighbours.chain([[Bone::LeftUpperLeg, Bone::LeftFoot]]) {
        let avatar = load(&vrm_exchanging([pair])).unwrap();
        assert_eq!(Bone::ALL.map(|bone| avatar.node(bone)), Bone::ALL.map(|b| Some(b as usize)));
        let warnings = avatar.warnings().join("\n");
        assert!(pair.iter().all(|bone| warnings.contains(bone.name())), "{pair:?}: {warnings}");
    }
}

#[test]
fn a_limb_that_is_joined_to_the_trunk_is_named() {
    let mut gltf = Figure::new().hung("leftShoulder", "hips").gltf();
    gltf["extensions"] = vrm_exchanging([])["extensions"].take();
    assert_eq!(
        load(&gltf).unwrap().warnings(),
        ["leftShoulder (leftShoulder) does not hang from upperChest; it was joined on"]
    );
}

#[test]
fn a_bone_without_skin_and_skin_without_a_bone_are_named() {
    let figure =
        (Figure::new().with_root("root").with_skin_on_twin("Cape", "leftLowerLeg", "root"))
            .moved("Cape", Vec3::X * 3.0);
    let warnings = load(&figure.gltf()).unwrap().warnings().join("\n");
    assert!(warnings.contains("Cape moves skin but is not part of the body"), "{warnings}");
    assert!(warnings.contains("leftLowerLeg (leftLowerLeg) moves no skin"), "{warnings}");
}

#[test]
fn a_stoop_at_rest_is_named() {
    let avatar = load(&Figure::new().bent("spine", Quat::from_rotation_x(0.5)).gltf()).unwrap();
    assert!(avatar.warnings()[0].starts_with("its spine leans by"), "{:?}", avatar.warnings());
}
