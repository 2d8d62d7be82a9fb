//! The same avatars in the same poses, here and in three-vrm. The pictures are left side by side in
//! `target/tmp/pictures`: ours, three-vrm's, and their difference times four.

use std::collections::BTreeMap;
use std::f32::consts::PI;
use std::path::{Path, PathBuf};
use std::process::Command;

use bevy::camera::Exposure;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::prelude::*;
use bevy_handfast::handfast::avatars::{Avatar, Options};
use bevy_handfast::handfast::ik::{Fingers, Pose, Skeleton};
use bevy_handfast::prelude::*;
use bevy_handfast::{Expression, FigureBones, FigureExpressions, FigurePose, Wears};
use image::{GenericImageView, Rgb, RgbImage};
use serde_json::{Value, json};

use crate::doll::{self, Version};
use crate::figures::watch;
use crate::pictures::{SIZE, Studio, keep_picture};
use crate::support::*;

/// No avatar has this colour, so a hole shows.
const BACKGROUND: [u8; 3] = [0, 255, 255];
/// As shares of the light under which a surface shows its own colour.
const SUN: f32 = 0.65;
const AMBIENT: f32 = 0.3;
const TO_SUN: Vec3 = Vec3::new(0.6, 0.8, 0.05);
/// These have materials that are not MToon, whose ambient light is each engine's own: three.js gives
/// a metal none. So the sun alone lights them.
const SUNLIT: [&str; 3] = ["godette", "human-male", "doll-Vrm0"];
const SMILE: f32 = 0.75;
/// Frames for which a pose is held, so that the springs come to rest. No blink comes this soon.
const SETTLING: usize = 150;
/// In pixels. A ball of the doll's rack fills several.
const TILE: u32 = 24;

/// The shared VRM files, and the doll in both versions.
fn avatars(folder: &Path) -> Vec<(PathBuf, Wears)> {
    let shared = avatar_file("").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = shared.filter(|path| path.extension().unwrap() == "vrm").collect();
    files.sort();
    assert!(files.len() >= 4);
    for version in [Version::Vrm0, Version::Vrm1] {
        files.push(folder.join(format!("doll-{version:?}.vrm")));
        std::fs::write(files.last().unwrap(), doll::build(version).into_bytes()).unwrap();
    }
    let wears = |path: &PathBuf| Wears::new(Avatar::open(path, &Options::default()).unwrap());
    files.into_iter().map(|path| (path.clone(), wears(&path))).collect()
}

/// Every bone swings about all its axes, by this `amount` of about 50°.
fn pose(body: &Skeleton, seconds: f32, amount: f32) -> Pose {
    let local = Bone::ALL.map(|bone| {
        let swing =
            |axis: f32| (seconds * (2.0 + axis) + 1.7 * (bone as u8 as f32 + 5.0 * axis)).sin();
        let size = if bone.side().is_some() { 0.9 } else { 0.15 } * f32::from(body.has(bone));
        Quat::from_scaled_axis(Vec3::new(swing(0.0), swing(1.0), swing(2.0)) * size * amount)
    });
    let hips = body.rest(Bone::Hips) + Vec3::X * 0.2 * (3.0 * seconds).sin();
    let mut pose = Pose::from_local(body, hips, &local);
    pose.fingers = [Fingers::all(0.0); 2];
    pose
}

fn as_json(pose: &Pose) -> Value {
    let bones =
        Value::from_iter(Bone::ALL.map(|bone| (bone.name(), json!(pose.local(bone).to_array()))));
    json!({"hips": pose[Bone::Hips].position.to_array(), "bones": bones})
}

/// For each job, what `draw_vrm.js` returns.
fn ask_three_vrm(folder: &Path, jobs: Vec<Value>) -> Vec<Value> {
    let script =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../avatars/tests/counterparts/draw_vrm.py");
    std::fs::write(folder.join("jobs.json"), Value::from(jobs).to_string()).unwrap();
    let output =
        Command::new("python3").arg(script).arg(folder.join("jobs.json")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn stand(app: &mut App, wears: &Wears, pose: Pose) -> Entity {
    // The local player's hands would push the springs.
    app.controls().spectating = true;
    let figure =
        app.world_mut().spawn((Figure::default(), wears.clone(), FigurePose(Some(pose)))).id();
    app.wait("avatar", |app| {
        app.world().get::<FigureBones>(figure).is_some_and(|it| !it.is_mannequin())
    });
    figure
}

/// By frame, the world rotation of each bone and of each node that has a name.
fn our_rotations(wears: &Wears, poses: &[Pose]) -> Vec<BTreeMap<String, Quat>> {
    let mut app = without_graphics();
    watch(&mut app);
    let figure = stand(&mut app, wears, poses[0].clone());
    (0..SETTLING).for_each(|_| app.update());
    let mut nodes = named_nodes(&app, figure);
    let bones = app.world().get::<FigureBones>(figure).unwrap();
    nodes.extend(
        Bone::ALL.into_iter().filter_map(|bone| Some((bone.to_string(), bones.get(bone)?))),
    );
    let frame = |pose: &Pose| {
        app.world_mut().entity_mut(figure).insert(FigurePose(Some(pose.clone())));
        app.update();
        let rotation =
            |&node: &Entity| app.world().get::<GlobalTransform>(node).unwrap().rotation();
        nodes.iter().map(|(name, node)| (name.clone(), rotation(node))).collect()
    };
    poses.iter().map(frame).collect()
}

#[test]
#[ignore = "needs ../shared/data, Chromium, playwright, and `npm install` in avatars/tests/counterparts"]
fn bones_constraints_and_springs_turn_as_in_three_vrm() {
    let folder = tempfile::tempdir().unwrap();
    let (mut jobs, mut ours) = (Vec::new(), Vec::new());
    for (path, wears) in avatars(folder.path()) {
        let at = |frame: u16| f32::from(frame) * FRAME.as_secs_f32();
        let poses =
            Vec::from_iter((0..180).map(|it| pose(wears.skeleton(), at(it), at(it).min(1.0))));
        let frames = Vec::from_iter(poses.iter().map(as_json));
        jobs.push(json!({"file": path, "step": FRAME.as_secs_f64(), "settling": SETTLING, "frames": frames}));
        ours.push((path, our_rotations(&wears, &poses)));
    }
    let (mut compared, mut failures) = (BTreeMap::new(), Vec::new());
    for ((path, ours), theirs) in ours.iter().zip(ask_three_vrm(folder.path(), jobs)) {
        for kind in ["bones", "constraints", "springs"] {
            let mut worst = None;
            for (name, frames) in theirs[kind].as_object().unwrap() {
                // Ours curl fingers and turn eyes by other means than the pose's rotations.
                if kind == "bones" && Bone::from_name(name).is_none() {
                    continue;
                }
                *compared.entry(kind).or_insert(0) += 1;
                let frames: Vec<[f32; 4]> = serde_json::from_value(frames.clone()).unwrap();
                for (ours, theirs) in ours.iter().zip(frames) {
                    let apart = (ours[name].inverse() * Quat::from_array(theirs)).xyz().length();
                    let degrees = 2.0 * apart.min(1.0).asin().to_degrees();
                    if worst.is_none_or(|(most, _)| degrees > most) {
                        worst = Some((degrees, name));
                    }
                }
            }
            let Some((degrees, name)) = worst else { continue };
            let line = format!(
                "{:?}, {kind}: at most {degrees:.3}° apart, at {name}",
                path.file_name().unwrap()
            );
            println!("{line}");
            failures.extend((degrees >= 1.0).then_some(line));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
    assert!(
        compared["constraints"] == doll::CONSTRAINED.len() && compared["springs"] > 14,
        "{compared:?}"
    );
}

fn lit_studio() -> Studio {
    let (mut studio, exposure) = (Studio::new(), Exposure::default().exposure());
    let world = studio.app.world_mut();
    world.insert_resource(ClearColor(Color::srgb_u8(BACKGROUND[0], BACKGROUND[1], BACKGROUND[2])));
    let (mut sun, mut place) =
        world.query::<(&mut DirectionalLight, &mut Transform)>().single_mut(world).unwrap();
    sun.illuminance = SUN * PI / exposure;
    *place = Transform::IDENTITY.looking_to(-TO_SUN, Vec3::Y);
    world.entity_mut(studio.camera).insert((Tonemapping::None, DebandDither::Disabled));
    studio
}

/// How two pictures differ, in steps of 255 of the worst channel.
#[derive(Debug)]
struct Difference {
    /// Pixels that three-vrm covers.
    covered: usize,
    /// Pixels where one has background, and the other none within a pixel.
    holes: usize,
    mean: f32,
    /// The mean in the worst tile.
    worst_tile: f32,
}

impl Difference {
    fn between(ours: &RgbImage, theirs: &RgbImage) -> Self {
        let places = |side: u32| (0..side).flat_map(move |y| (0..side).map(move |x| (x, y)));
        let error = |at| {
            (0..3).map(|it| ours[at][it].abs_diff(theirs[at][it])).max().map_or(0.0, f32::from)
        };
        let is_hole = |one: &RgbImage, other: &RgbImage, (x, y)| {
            one[(x + 1, y + 1)].0 == BACKGROUND
                && other.view(x, y, 3, 3).pixels().all(|it| it.2.0 != BACKGROUND)
        };
        let covered = places(SIZE).filter(|&at| theirs[at].0 != BACKGROUND).count();
        let tile = |(left, top)| {
            places(TILE).map(|(x, y)| error((left * TILE + x, top * TILE + y))).sum::<f32>()
        };
        Self {
            covered,
            holes: places(SIZE - 2)
                .filter(|&at| is_hole(ours, theirs, at) || is_hole(theirs, ours, at))
                .count(),
            mean: places(SIZE).map(error).sum::<f32>() / covered as f32,
            worst_tile: places(SIZE / TILE).map(tile).fold(0.0, f32::max) / (TILE * TILE) as f32,
        }
    }
}

fn side_by_side(ours: &RgbImage, theirs: &RgbImage) -> RgbImage {
    RgbImage::from_fn(3 * SIZE, SIZE, |x, y| {
        let [ours, theirs] = [ours, theirs].map(|it| it[(x % SIZE, y)]);
        let apart = Rgb([0, 1, 2].map(|it| ours[it].abs_diff(theirs[it]).saturating_mul(4)));
        [ours, theirs, apart][(x / SIZE) as usize]
    })
}

#[test]
#[ignore = "needs Vulkan, ../shared/data, Chromium, playwright, and `npm install` in avatars/tests/counterparts"]
fn avatars_look_as_in_three_vrm() {
    let (folder, mut studio) = (tempfile::tempdir().unwrap(), lit_studio());
    let (mut jobs, mut shots) = (Vec::new(), Vec::new());
    for (path, wears) in avatars(folder.path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_doll = name.starts_with("doll");
        let mut pose = pose(wears.skeleton(), 0.0, 0.4);
        pose[Bone::Hips].rotation = Quat::IDENTITY;
        pose.place_joints(wears.skeleton());
        let ambient = if SUNLIT.contains(&name) { 0.0 } else { AMBIENT };
        let brightness = ambient / Exposure::default().exposure();
        studio.app.insert_resource(GlobalAmbientLight { brightness, ..default() });
        let figure = stand(&mut studio.app, &wears, pose.clone());
        studio.app.world_mut().get_mut::<FigureExpressions>(figure).unwrap()[Expression::Happy] =
            SMILE;
        studio.app.play(SETTLING as f32 * FRAME.as_secs_f32());

        let middle = Vec3::Y * 0.52 * wears.skeleton().height();
        let distance = 2.8 * middle.y;
        let behind = if is_doll { (doll::RACK, -1.15) } else { (middle, -distance) };
        let mut views = Vec::new();
        for (side, (at, distance)) in [("front", (middle, distance)), ("back", behind)] {
            let (from, picture) =
                (at + Vec3::Z * distance, folder.path().join(format!("{name}-{side}.png")));
            shots.push((
                format!("three-vrm {name} {side}"),
                studio.picture(from, at),
                picture.clone(),
            ));
            let time = studio.app.world().resource::<Time>().elapsed_secs();
            views.push(json!({"from": from.to_array(), "at": at.to_array(), "time": time, "picture": picture}));
        }
        studio.app.world_mut().despawn(figure);
        jobs.push(json!({
            "file": path, "step": FRAME.as_secs_f64(), "settling": SETTLING, "frames": [as_json(&pose)],
            "happy": SMILE, "views": views, "size": SIZE, "background": BACKGROUND,
            "sun": SUN, "ambient": ambient, "toSun": TO_SUN.to_array(),
        }));
    }
    ask_three_vrm(folder.path(), jobs);

    let mut failures = Vec::new();
    for (name, ours, theirs) in shots {
        let theirs = image::open(theirs).unwrap().to_rgb8();
        keep_picture(&name, &side_by_side(&ours, &theirs));
        let found = Difference::between(&ours, &theirs);
        println!("{name}: {found:.1?}");
        // This file has no material, so it is rough metal, which each engine shades in its own way.
        let [mean, worst_tile] =
            if name.contains("human-male") { [15.0, 21.0] } else { [3.5, 12.0] };
        if found.covered < 2000
            || found.holes > 0
            || found.mean > mean
            || found.worst_tile > worst_tile
        {
            failures.push(name);
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
    assert!(studio.app.take::<Problem>().is_empty());
}
