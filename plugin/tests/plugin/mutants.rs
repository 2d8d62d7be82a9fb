//! The doll with odd values in its JSON. `fuzz/run figures` runs this for longer.

use bevy::prelude::*;
use bevy_handfast::handfast::avatars::{Avatar, Cost, Options};
use bevy_handfast::handfast::ik::Pose;
use bevy_handfast::prelude::*;
use bevy_handfast::{Expressions, FigureBones, FigureExpressions, FigurePose, Wears};
use serde_json::json;

use crate::doll::{self, Version};
use crate::figures::watch;
use crate::glb::Glb;
use crate::mutate::{mutate, rounds};
use crate::support::*;

/// Changes come mostly where a fault does not get the whole file refused.
const SECTIONS: [&str; 12] = [
    "extensions",
    "extensions",
    "extensions",
    "extensions",
    "materials",
    "materials",
    "nodes",
    "meshes",
    "skins",
    "textures",
    "samplers",
    "accessors",
];

/// With a skin on the first mesh.
fn skinned(version: Version) -> Glb {
    let mut file = doll::build(version);
    let count = file.json["accessors"][0]["count"].as_u64().unwrap() as usize;
    let weights = [0.5_f32, 0.5, 0.0, 0.0].map(f32::to_le_bytes).concat().repeat(count);
    let weights = file.accessor(&weights, 5126, "VEC4", count);
    let joints = file.accessor(&[0, 1, 0, 0].repeat(count), 5121, "VEC4", count);
    let attributes = &mut file.json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (json!(joints), json!(weights));
    (file.json["skins"], file.json["nodes"][0]["skin"]) = (json!([{"joints": [0, 1]}]), json!(0));
    file
}

fn mutant(mut file: Glb, rng: &mut fastrand::Rng) -> Option<Avatar> {
    for _ in 0..rng.usize(1..16) {
        let section = &mut file.json[rng.choice(SECTIONS)?];
        let mut text = section.to_string().into_bytes();
        mutate(&mut text, rng);
        if let Ok(changed) = serde_json::from_slice(&text) {
            *section = changed;
        }
    }
    let options = Options::default().with_budget(Cost::AVATAR_BUDGET);
    Avatar::from_bytes("mutant", &file.into_bytes(), &options).ok()
}

#[test]
fn whatever_avatar_is_accepted_is_drawn_or_refused_with_a_cause() {
    let (mut app, dolls) = (without_graphics(), [Version::Vrm0, Version::Vrm1].map(skinned));
    watch(&mut app);
    let mut drawn = 0;
    for mut rng in rounds(12) {
        let Some(avatar) = mutant(dolls[rng.usize(..2)].clone(), &mut rng) else { continue };
        let pose = FigurePose(Some(Pose::rest(avatar.skeleton())));
        let face = FigureExpressions(Expressions([0.6; Expressions::COUNT]));
        let figure =
            app.world_mut().spawn((Figure::default(), Wears::new(avatar), pose, face)).id();
        let mut problems = Vec::new();
        app.wait("outcome", |app| {
            problems = app.take::<Problem>();
            let bones = app.world().get::<FigureBones>(figure);
            !problems.is_empty() || bones.is_some_and(|bones| !bones.is_mannequin())
        });
        assert!(!format!("{problems:?}").contains("its decoder failed"));
        drawn += usize::from(problems.is_empty());
        // The springs swing.
        app.world_mut().get_mut::<Transform>(figure).unwrap().translation.x = 0.05;
        app.play(0.02);
        let bones = app.world().get::<FigureBones>(figure).unwrap();
        for entity in Bone::ALL.into_iter().filter_map(|bone| bones.get(bone)) {
            assert!(app.world().get::<GlobalTransform>(entity).unwrap().affine().is_finite());
        }
        app.world_mut().despawn(figure);
    }
    assert!(drawn >= 3, "{drawn}");
}
