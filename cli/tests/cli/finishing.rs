//! From a take or a scene to an animation: `solve --offline`, cuts, props and `replay --export`.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fs;
use std::path::Path;
use std::process::Command;

use handfast::avatars::{Avatar, Clip, Options};
use handfast::ik::{BodySolver, Bone, Pose, Role, Side, Trackers, glam::Vec3};
use handfast::scene::Scene;
use handfast::sim::{Link, Replay};
use handfast::tracking::GlitchGuard;
use handfast::{PlayerId, Target};
use serde_json::{Value, json};

use crate::solve::{apart, clips, dance_in, frames, solved};
use crate::support::{fails, handfast, score, shared, succeeds};

const GLITCHES: &str = "--noise 3 --occlusions 5 --reflections 12";

fn command(folder: impl AsRef<Path>, line: &str) -> Command {
    let mut command = handfast();
    command.current_dir(folder).args(line.split(' '));
    command
}

fn clip(path: impl AsRef<Path>) -> Clip {
    Clip::open(path, &Options::default()).unwrap()
}

#[test]
fn hindsight_mends_more_than_a_live_solve_and_says_what() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| succeeds(&mut command(&folder, line));
    dance_in(folder.path());
    run("trackers dance.bvh --points 6 -o clean.jsonl");
    run("trackers dance.bvh --points 6 --noise 3 --occlusions 10 --reflections 40 -o rough.jsonl");
    run("solve clean.jsonl --trace clean");
    run("solve rough.jsonl --trace live");
    let said = run("solve rough.jsonl --offline --trace offline");
    for words in ["spikes removed", "filled", "mm of noise smoothed", "footfalls locked"] {
        assert!(said.contains(words), "{said}");
    }
    let clean = frames(&folder.path().join("clean"));
    let [live, offline] = ["live", "offline"].map(|name| {
        let solved = frames(&folder.path().join(name));
        assert_eq!(solved.len(), clean.len());
        solved.iter().zip(&clean).map(|(a, b)| apart(&a.1, &b.1)).sum::<f32>() / clean.len() as f32
    });
    assert!(offline < live && live < 0.02, "{offline} m and {live} m");
}

#[test]
fn hindsight_leaves_a_punch_that_starts_within_a_frame() {
    let folder = tempfile::tempdir().unwrap();
    let reach = |frame: usize| 0.05 + 0.1 * frame.saturating_sub(30).min(4) as f32;
    let line = |frame: usize| {
        let at = |x: f32, y: f32, z: f32| json!([x + 1e-4 * frame as f32, y, z, 0, 0, 0, 1]);
        let trackers = json!({"head": at(0.0, 1.54, 0.0), "leftHand": at(0.2, 1.3, reach(frame))});
        format!("{}\n", json!({"t": frame as f64 / 90.0, "trackers": trackers}))
    };
    let header = "{\"format\": \"handfast-take\", \"version\": 1}\n".to_owned();
    fs::write(folder.path().join("take.jsonl"), header + &String::from_iter((0..90).map(line)))
        .unwrap();
    succeeds(&mut command(&folder, "solve take.jsonl --offline --trace trace"));
    let solved = frames(&folder.path().join("trace"));
    let misses = (0..90).map(|frame| (solved[frame].1[Bone::LeftHand].z - reach(frame)).abs());
    assert!(misses.fold(0.0, f32::max) < 0.005);
}

#[test]
fn a_cut_places_the_body_with_its_prop_and_keeps_its_fingers() {
    let folder = tempfile::tempdir().unwrap();
    // Facing +X and walking that way, with a wand 1 m to the left that is switched on late.
    let line = |frame: u32| {
        let at = |y: f32, z: f32| {
            json!([2.0 + frame as f32 / 180.0, y, z, 0, FRAC_1_SQRT_2, 0, FRAC_1_SQRT_2])
        };
        let mut line = json!({"t": f64::from(frame) / 90.0, "fingers": vec![[1.0; 5]; 2]});
        line["trackers"] = json!({"head": at(1.54, 3.0), "hips": at(0.96, 3.0)});
        if frame >= 45 {
            line["about"] = json!({"wand": {"kind": "prop"}});
            line["devices"] = json!({"wand": at(0.96, 2.0)});
        }
        format!("{line}\n")
    };
    let header = "{\"format\": \"handfast-take\", \"version\": 1}\n".to_owned();
    fs::write(folder.path().join("take.jsonl"), header + &String::from_iter((0..270).map(line)))
        .unwrap();
    for (options, end) in [("--root origin", 0.5), ("--root in-place --offline", 0.0)] {
        succeeds(&mut command(
            &folder,
            &format!("solve take.jsonl --from 1 --to 2 {options} -o a.bvh"),
        ));
        let clip = clip(folder.path().join("a.bvh"));
        let [first, last] = [0.0, 1.0].map(|time| clip.pose_at(time)[Bone::Hips]);
        assert_eq!(clip.frames(), 91);
        assert!(first.position.with_y(0.0).length() < 1e-3 && (first.rotation * Vec3::Z).z > 0.999);
        assert!(last.position.with_y(0.0).distance(Vec3::Z * end) < 0.005, "{last:?}");
        assert!(clip.pose_at(0.5).fingers[Side::Left].curl[2] > 0.95);

        // The prop's six channels come last, in the frame of the hips.
        let text = fs::read_to_string(folder.path().join("a.bvh")).unwrap();
        let row: Vec<f32> =
            text.lines().last().unwrap().split(' ').map(|it| it.parse().unwrap()).collect();
        assert!(text.contains("JOINT prop_wand"));
        assert!(Vec3::from_slice(&row[row.len() - 6..]).distance(Vec3::X) < 0.02, "{row:?}");
    }
    assert!(fails(1, &mut command(&folder, "solve take.jsonl --from 9")).contains("end at 2.99 s"));
    for line in ["solve take.jsonl", "retarget a.bvh --avatar a.bvh -o b.bvh"] {
        let said = fails(2, &mut command(&folder, &format!("{line} --from 2 --to 1")));
        assert!(said.contains("--to must be later than --from"), "{said}");
    }
}

/// The first two players, and which hands they have held for half a second, as indices into the four.
type Sight = ([Option<Pose>; 2], Vec<[usize; 2]>);

/// What the first player sees in each frame.
fn watch(scene: &Scene, latency: f64) -> Vec<Sight> {
    let mut replay = Replay::new(scene, Link::with_latency(latency), &Default::default());
    let (mut seen, mut held_for) = (Vec::new(), [0; 2]);
    while replay.step().is_some() {
        let (_, screen) = replay.screens().next().unwrap();
        let players = [0, 1].map(|id| screen.player(PlayerId(id)));
        let holds = Side::BOTH.into_iter().filter_map(|side| {
            let held = players[0].and_then(|me| me.holds[side].held());
            let other =
                Side::BOTH.into_iter().find(|&it| held == Some(Target::hand(PlayerId(1), it)));
            held_for[side] = if other.is_some() { held_for[side] + 1 } else { 0 };
            other.filter(|_| held_for[side] > 45).map(|other| [side as usize, 2 + other as usize])
        });
        let holds = holds.collect();
        seen.push((players.map(|player| player.map(|it| (**it.shown).clone())), holds));
    }
    seen
}

#[test]
fn an_export_holds_what_one_screen_shows_on_one_clock() {
    let folder = tempfile::tempdir().unwrap();
    let scene = "duration = 3
        player = [{ name = 'a/b', dance = 'lead' }, { name = 'A?B', dance = 'follow' }]
        hold = [{ player = 'a/b', hand = 'left', target = 'A?B.rightHand', from = 0, to = 3 }]
        object = [{ name = 'ball', shape = 'sphere', radius = 0.1, position = [3, 1, 0], movable = true }]";
    fs::write(folder.path().join("duet.toml"), scene).unwrap();
    for _ in 0..2 {
        succeeds(&mut command(&folder, "replay duet.toml --latency 300 --export out"));
    }
    let files = ["a_b.bvh", "A_B-2.bvh"].map(|name| folder.path().join("out").join(name));
    let seen = watch(&Scene::open(folder.path().join("duet.toml")).unwrap(), 0.3);
    assert!(seen[0].0[1].is_none() && !seen[200].1.is_empty());
    for (player, file) in files.iter().enumerate() {
        let clip = clip(file);
        assert_eq!(clip.frames(), seen.len());
        for (exported, shown) in
            clip.poses().zip(&seen).filter_map(|(a, b)| Some((a, b.0[player].as_ref()?)))
        {
            let is_near = |bone| exported[bone].position.distance(shown[bone].position) < 0.001;
            assert!(Bone::ALL.into_iter().all(is_near));
        }
        assert_eq!(fs::read_to_string(file).unwrap().contains("prop_ball"), player == 0);
    }
    fs::copy(dance_in(folder.path()), &files[0]).unwrap();
    assert!(
        fails(1, &mut command(&folder, "replay duet.toml --export out")).contains("a_b.bvh exists")
    );
}

#[test]
#[ignore = "needs the test data and Blender"]
fn blender_opens_a_duet_with_the_held_palms_together() {
    let folder = tempfile::tempdir().unwrap();
    let duets = shared("data/duets");
    let salsa = fs::read_to_string(duets.join("salsa-10.toml")).unwrap();
    let salsa = salsa.replace("motion = \"", &format!("motion = \"{}/", duets.display()));
    let dress = |text: String, (name, avatar): (&str, &str)| {
        let line = format!("name = \"{name}\"\n");
        text.replace(&line, &format!("{line}avatar = {:?}\n", shared("data/avatars").join(avatar)))
    };
    let avatars = [("a", "AnimationLibrary_Godot_Standard.gltf"), ("b", "quaternius-female.glb")];
    fs::write(folder.path().join("duet.toml"), avatars.into_iter().fold(salsa, dress)).unwrap();
    let scene = Scene::open(folder.path().join("duet.toml")).unwrap();
    let (seen, actors) = (watch(&scene, 0.0), scene.actors());
    let hands = |avatar: &Avatar, pose: &Pose| {
        Side::BOTH
            .map(|side| [pose[side.hand()].position, pose.palm(avatar.skeleton(), side).position])
    };

    succeeds(&mut command(&folder, "replay duet.toml --export . --export-format glb"));
    let motions = [0, 1].map(|player| {
        let (name, avatar) = (actors[player].name(), actors[player].avatar());
        let first = seen.iter().find_map(|frame| frame.0[player].as_ref()).unwrap();
        let nodes = Side::BOTH.map(|side| {
            &avatar.bones().iter().find(|it| it.name == side.hand().name()).unwrap().node_name
        });
        let palms = hands(avatar, first).map(|[_, palm]| palm);
        json!({"file": format!("{name}.glb"), "hands": nodes, "palms": palms})
    });
    let job = json!({"motions": motions, "frames": seen.len(), "output": "hands.json"});
    fs::write(folder.path().join("job.json"), job.to_string()).unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/open_in_blender.py");
    let mut blender = Command::new("blender");
    // Blender takes the first Python on the path for its own.
    blender.env("PATH", "/usr/bin:/bin").current_dir(&folder);
    blender.args(["--background", "--python-exit-code", "1", "--python"]).arg(script);
    succeeds(blender.args(["--", "job.json"]));

    let there: Vec<[[Vec3; 2]; 4]> =
        serde_json::from_slice(&fs::read(folder.path().join("hands.json")).unwrap()).unwrap();
    let (mut gaps, mut worst) = (Vec::new(), 0f32);
    for (there, (poses, holds)) in there.iter().zip(&seen) {
        gaps.extend(holds.iter().map(|&[own, other]| there[own][1].distance(there[other][1])));
        for (player, pose) in poses.iter().enumerate().filter_map(|(i, it)| Some((i, it.as_ref()?)))
        {
            let ours = hands(actors[player].avatar(), pose);
            let pairs = ours.as_flattened().iter().zip(there[2 * player..].as_flattened());
            worst = pairs.map(|(ours, there)| ours.distance(*there)).fold(worst, f32::max);
        }
    }
    let widest = gaps.iter().copied().fold(0.0, f32::max);
    println!("palms within {widest} m in {} held frames; hands {worst} m from ours", gaps.len());
    assert!(gaps.len() > 100 && widest < 0.01 && worst < 0.001);
}

/// The most by which a limb's joint steps further in a frame of the trace than in its capture.
fn worst_jump(path: &Path, scale: f32, trace: &Path) -> f32 {
    let clip = Clip::open(path, &Options::default().with_scale(scale)).unwrap();
    let jump = |pair: &[crate::solve::Frame]| {
        let [from, to] = [0, 1].map(|i| clip.pose_at(10.0 * clip.frame_time() + pair[i].0));
        let beyond = |bone: Bone| {
            pair[0].1[bone].distance(pair[1].1[bone])
                - from[bone].position.distance(to[bone].position)
        };
        Bone::ALL.into_iter().filter(|bone| bone.is_required()).map(beyond).fold(0.0, f32::max)
    };
    frames(trace).windows(2).map(jump).fold(0.0, f32::max)
}

#[test]
#[ignore = "needs the test data and numpy"]
fn glitches_cost_little_live_and_less_offline() {
    let (folder, clips) = (tempfile::tempdir().unwrap(), clips("data/solo"));
    let figures = |flaws: &str, mode: &[&str]| {
        let mut jump = 0f32;
        let pairs = clips.iter().enumerate().flat_map(|(seed, (clip, scale))| {
            let trace = folder.path().join(format!("{seed}.jsonl"));
            let options = format!("--points 6 --start-frame 10 --seed {seed} {flaws}");
            solved(clip, options.trim(), &scale.to_string(), mode, &trace);
            jump = jump.max(worst_jump(clip, *scale, &trace));
            [clip.clone(), trace]
        });
        let scored: Value = score("body.py", pairs);
        println!("{flaws:?} {mode:?}: worst jump {:.1} cm, {scored}", 100.0 * jump);
        (scored["joints_cm"].as_f64().unwrap(), jump)
    };
    let (clean, _) = figures("", &[]);
    for (mode, most) in [(&[][..], 1.0), (&["--offline"], 0.4)] {
        let (joints, jump) = figures(GLITCHES, mode);
        assert!(joints <= clean + most && jump <= 0.06);
    }
}

/// The worst jump in metres for each of six trackers, with the frame at which its loss began. It is
/// missing or frozen for half a second, from every third frame of `clip` in turn.
fn worst_jumps_after_a_loss(clip: &Clip) -> Vec<(f32, usize)> {
    const LOSS: usize = 45;
    let (body, step) = (clip.skeleton(), 1.0 / 90.0);
    let times = (0..).map(|frame| 10.0 * clip.frame_time() + f64::from(frame) * f64::from(step));
    let truth: Vec<Pose> =
        times.take_while(|&time| time <= clip.duration()).map(|time| clip.pose_at(time)).collect();
    let take: Vec<Trackers> = truth.iter().map(|pose| Trackers::on(pose, 6)).collect();
    let bones: Vec<Bone> = Bone::ALL.into_iter().filter(|bone| bone.is_required()).collect();
    let steps = |from: &Pose, to: &Pose| -> Vec<f32> {
        bones.iter().map(|&bone| from[bone].position.distance(to[bone].position)).collect()
    };
    let true_steps: Vec<_> = truth.windows(2).map(|pair| steps(&pair[0], &pair[1])).collect();
    let advance = |(guard, solver, pose): &mut (GlitchGuard, BodySolver, Pose), it: &Trackers| {
        solver.solve(body, &guard.screen(body, it, step), step, pose);
    };
    let mut clean = (GlitchGuard::default(), BodySolver::default(), Pose::rest(body));
    let mut worst = vec![(0.0, 0); 6];
    for start in 1..take.len() {
        advance(&mut clean, &take[start - 1]);
        for (role, worst) in Role::ALL.into_iter().zip(&mut worst).filter(|_| start % 3 == 1) {
            for shown in [None, take[start - 1][role]] {
                let mut live = clean.clone();
                for frame in start..take.len().min(start + 2 * LOSS) {
                    let (mut trackers, before) = (take[frame], live.2.clone());
                    if frame < start + LOSS {
                        trackers[role] = shown;
                    }
                    advance(&mut live, &trackers);
                    let made = steps(&before, &live.2).into_iter().zip(&true_steps[frame - 1]);
                    let jump = made.map(|(made, real)| made - real).fold(0.0, f32::max);
                    *worst = if jump > worst.0 { (jump, start) } else { *worst };
                }
            }
        }
    }
    worst
}

#[test]
#[ignore = "needs the test data"]
fn joints_stay_calm_whichever_tracker_is_lost_and_whenever() {
    let mut worst = Vec::new();
    for (path, scale) in clips("data/solo") {
        let clip = Clip::open(&path, &Options::default().with_scale(scale)).unwrap();
        let jumps = worst_jumps_after_a_loss(&clip);
        println!("{}: {jumps:.3?}", path.file_name().unwrap().display());
        assert!(jumps[Role::Hips as usize].0 <= 0.06);
        worst.extend(jumps.into_iter().map(|(jump, _)| jump));
    }
    // The aim is 6 cm. These are the three misses that docs/finishing.md lists.
    worst.retain(|&jump| jump > 0.06);
    assert!(worst.len() <= 3 && worst.iter().all(|&jump| jump < 0.065), "{worst:?} m");
}
