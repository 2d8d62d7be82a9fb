//! Distant bodies are posed in turns. That is not to show.

use glam::Vec3;
use handfast::ik::{Bone, Isometry, Pose, Side, Skeleton};
use handfast::interaction::{self, BasePose, HoldState, Interaction, Player};
use handfast::scene::Scene;
use handfast::sim::{FRAME_RATE, Link, Replay};
use handfast::{HandInput, PlayerId, Settings};

/// A couple's base poses and holds in one frame.
type Step = [(Pose, [HoldState; 2]); 2];

fn record(scene: &Scene) -> ([Skeleton; 2], Vec<Step>) {
    let mut replay = Replay::new(scene, Link::default(), &Settings::default());
    let own = |replay: &Replay, id| {
        let peer = replay.room().peer(PlayerId(id)).unwrap();
        (peer.player(peer.id()).unwrap().base.0.clone(), peer.own_holds())
    };
    let steps = std::iter::from_fn(|| replay.step().map(|_| [0, 1].map(|id| own(&replay, id))));
    ([0, 1].map(|it| scene.actors()[it].avatar().skeleton().clone()), steps.collect())
}

/// The hold of a couple's dancer, as that of the couple whose lead has the id `first`.
fn within_couple(mut state: HoldState, first: u64) -> HoldState {
    use handfast::{Hold, Target};
    state.hold = match state.hold {
        Hold::Grabbed { target: Target::Body(id, bone), placement, clasp } => {
            Hold::Grabbed { target: Target::Body(PlayerId(first + id.0), bone), placement, clasp }
        }
        _ => Hold::Free,
    };
    state
}

/// Couples dance in a row that runs from 4 to 60 m. Compares a screen with one that poses them all
/// in every frame.
fn assert_turns_do_not_show(scene: &Scene) {
    const COUPLES: u64 = 19;
    let ((skeletons, steps), me) = (record(scene), PlayerId(99));
    let mut screens = [8.0, f32::INFINITY].map(|full_detail| {
        let mut settings = interaction::Settings::default();
        settings.full_detail = full_detail;
        Interaction::new(me, settings)
    });
    let (own, mut angles, mut near) = (BasePose(Pose::rest(&skeletons[0])), Vec::new(), 0.0_f32);
    let (mut rests, mut joined, mut parted) = (0, 0, 0);
    for frame in 0..450 {
        let mut poses = Vec::new();
        for id in 0..2 * COUPLES {
            let (couple, part) = (id / 2, id as usize % 2);
            let (mut pose, holds) =
                steps[frame + (37 * couple as usize) % (steps.len() - 450)][part].clone();
            pose.transform(Isometry::at(Vec3::Z * (4.0 + 3.1 * couple as f32)));
            poses.push(BasePose(pose));
            for screen in &mut screens {
                Side::BOTH.into_iter().for_each(|side| {
                    screen.receive_hold(PlayerId(id), side, within_couple(holds[side], 2 * couple))
                });
            }
        }
        rests += (0..2 * COUPLES).filter(|&id| screens[0].is_resting(PlayerId(id))).count();
        for screen in &mut screens {
            let others = (0..)
                .zip(&poses)
                .map(|(id, pose)| Player::new(PlayerId(id), &skeletons[id as usize % 2], pose));
            screen.step(
                frame as f64 / FRAME_RATE,
                others.chain([Player::new(me, &skeletons[0], &own)]),
                &[HandInput::OPEN; 2],
            );
        }
        let eye = own[Bone::Head].position;
        for id in (0..2 * COUPLES).map(PlayerId).filter(|_| frame > 45) {
            let [turns, always] = screens.each_ref().map(|screen| screen.shown(id).unwrap());
            // A move towards the eye counts in full, as if the viewer stood to one side.
            let misses = Bone::ALL.map(|bone| turns[bone].position.distance(always[bone].position));
            match always[Bone::Hips].position.distance(eye) {
                _ if id.0 < 2 => near = misses.into_iter().fold(near, f32::max),
                distance => angles.extend(misses.map(|miss| (miss / distance).to_degrees())),
            }
            for side in Side::BOTH {
                let Some(handfast::Target::Body(other, bone)) = screens[1].hold(id, side).held()
                else {
                    continue;
                };
                let gaps = screens.each_ref().map(|screen| {
                    let palm = |id: PlayerId, side| {
                        screen.shown(id).unwrap().palm(&skeletons[id.0 as usize % 2], side).position
                    };
                    palm(id, side).distance(palm(other, bone.side().unwrap()))
                });
                joined += usize::from(gaps[1] < 0.01);
                parted += usize::from(gaps[1] < 0.01 && gaps[0] > 0.02);
            }
        }
    }
    angles.sort_by(f32::total_cmp);
    let (p99, resting) = (angles[angles.len() * 99 / 100], rests as f32 / (900 * COUPLES) as f32);
    println!(
        "{:.0}% rest; joints are off by {p99:.2}° at p99; {parted} of {joined} holds part",
        100.0 * resting
    );
    assert!(resting > 0.7 && near == 0.0 && p99 <= 0.5, "{near} m off nearby");
    assert!(joined > 5000 && parted * 50 < joined);
}

#[test]
fn posing_in_turns_does_not_show_in_the_built_in_dance() {
    assert_turns_do_not_show(&Scene::demo());
}

#[test]
#[ignore = "needs the motion capture in ../shared/data"]
fn posing_in_turns_does_not_show_in_salsa() {
    for take in ["03", "14"] {
        let path = format!("{}/../shared/data/duets/salsa-{take}.toml", env!("CARGO_MANIFEST_DIR"));
        assert_turns_do_not_show(&Scene::open(path).unwrap());
    }
}
