//! Which node plays which bone.

use std::f32::consts::PI;
use std::fs;

use glam::Quat;
use handfast_avatars::{Avatar, Error, ErrorKind, Mapping, Options};
use handfast_ik::Bone;

use crate::figure::Figure;
use crate::{assert_refused, load};

fn load_mapped(figure: &Figure, mapping: &str) -> Result<Avatar, Error> {
    let options = Options::default().with_mapping(Mapping::parse("map.toml", mapping)?);
    Avatar::from_bytes("test.gltf", figure.gltf().to_string().as_bytes(), &options)
}

#[test]
fn a_body_without_names_is_found_by_its_shape_with_a_warning() {
    for turn in [0.0, PI] {
        let figure = Figure::new().in_a_pose().bent("hips", Quat::from_rotation_y(turn));
        let avatar = load(&figure.renamed(|_| "Bone".to_owned()).gltf()).unwrap();
        assert_eq!(Bone::ALL.map(|bone| avatar.node(bone)), Bone::ALL.map(|b| Some(b as usize)));
        assert!(avatar.warnings()[0].starts_with("found by shape"));
    }
}

#[test]
fn limbs_may_be_named_after_their_joints() {
    let figure = Figure::new().with_link("LHipJoint", "leftUpperLeg", 0.1);
    let expected = Bone::ALL.map(|bone| Some(figure.index(bone.name())));
    let figure = figure.renamed(|name| {
        let dialect = [
            ("Shoulder", "Collar"),
            ("UpperArm", "Shoulder"),
            ("LowerArm", "Elbow"),
            ("UpperLeg", "Hip"),
            ("LowerLeg", "Knee"),
        ];
        dialect.iter().fold(name.to_owned(), |name, (from, to)| name.replace(from, to))
    });
    let avatar = load(&figure.gltf()).unwrap();
    assert_eq!(Bone::ALL.map(|bone| avatar.node(bone)), expected);
    assert_eq!(avatar.warnings(), [""; 0]);
}

#[test]
fn swapped_sides_get_a_warning() {
    let swap = |name: &str| match name.strip_prefix("left") {
        Some(part) => format!("right{part}"),
        None => name.replace("right", "left"),
    };
    let avatar = load(&Figure::new().renamed(swap).gltf()).unwrap();
    assert!(
        avatar.warnings().iter().any(|doubt| doubt.contains("swapped")),
        "{:?}",
        avatar.warnings()
    );
}

#[test]
fn a_file_that_is_no_humanoid_names_the_bones_it_lacks() {
    let figure = Figure::new().without("leftHand").without("leftLowerArm");
    let error = load(&figure.gltf()).unwrap_err();
    let ErrorKind::NotHumanoid(lacked) = error.kind() else { panic!("{error}") };
    assert_eq!(lacked, &[Bone::LeftLowerArm, Bone::LeftHand]);
    assert!(
        error.to_string().starts_with("test.gltf: not a humanoid: it lacks leftLowerArm, leftHand")
    );
}

#[test]
fn a_mapping_overrides_by_name_by_index_and_by_absence() {
    let figure = Figure::new().with_link("cuff", "leftHand", 0.9).with_link("nape", "head", 0.5);
    let text = format!("leftHand = 'cuff'\nneck = {}\nupperChest = false", figure.index("nape"));
    let avatar = load_mapped(&figure, &text).unwrap();
    assert_eq!(avatar.node(Bone::LeftHand), Some(figure.index("cuff")));
    assert_eq!(avatar.node(Bone::Neck), Some(figure.index("nape")));
    assert_eq!(avatar.node(Bone::UpperChest), None);
}

#[test]
fn a_mapping_beside_the_avatar_is_found_as_windows_saves_it() {
    let folder = tempfile::tempdir().unwrap();
    let (path, figure) =
        (folder.path().join("a.gltf"), Figure::new().with_link("cuff", "leftHand", 0.9));
    fs::write(&path, figure.gltf().to_string()).unwrap();
    fs::write(folder.path().join("a.bones.toml"), "\u{feff}\r\nLeftHand = \"Cuff\"\r\n").unwrap();
    let avatar = Avatar::open(path, &Options::default()).unwrap();
    assert_eq!(avatar.node(Bone::LeftHand), Some(figure.index("cuff")));
}

#[test]
fn a_mapping_names_a_node_in_either_unicode_form() {
    let figure = Figure::new().with_link("Re\u{301}vers", "leftHand", 0.9);
    let avatar = load_mapped(&figure, "leftHand = 'r\u{e9}vers'").unwrap();
    assert_eq!(avatar.node(Bone::LeftHand), Some(figure.index("Re\u{301}vers")));
}

#[test]
fn a_mapping_travels_with_the_model() {
    let figure = Figure::new().with_link("cuff", "leftHand", 0.9);
    let worn = load_mapped(&figure, "leftHand = 'cuff'\nneck = false").unwrap();
    let seen = Avatar::from_bytes("peer", worn.model().unwrap().glb(), &Options::default());
    assert_eq!(seen.unwrap().bones(), worn.bones());
}

#[test]
fn a_wrong_mapping_is_explained() {
    for (text, words) in [
        (
            "\nleftHnad = 1",
            "map.toml:2: \"leftHnad\" is not a humanoid bone; did you mean \"leftHand\"?",
        ),
        ("head = 'haed'", "map.toml:1: no node is called \"haed\"; did you mean \"head\"?"),
        ("head = 900", "map.toml:1: there is no node 900"),
        ("head = 1.5", "map.toml:1: expected a node's name"),
        ("head = ", "map.toml:1: "),
        ("head = 5\nHead = 4", "head is given twice"),
        ("head = false", "it lacks head"),
        ("head = 5\nneck = 5", "is both neck and head"),
    ] {
        assert_refused(load_mapped(&Figure::new(), text), words);
    }
}
