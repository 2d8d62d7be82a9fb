//! Distant bodies are posed in turns. That is not to show.

use glam::Vec3;
use handfast::ik::{Bone, Pose, Side, Skeleton};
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

const COUPLES: u64 = 19;
const FRAMES: usize = 450;

/// Couples who dance in a row that runs from 4 to 60 m along Z.
struct Row {
    skeletons: [Skeleton; 2],
    steps: Vec<Step>,
    /// One that poses them in turns, and one that poses them all in every frame.
    screens: [Interaction; 2],
}

impl Row {
    const VIEWER: PlayerId = PlayerId(99);

    fn new(scene: &Scene) -> Self {
        let (skeletons, steps) = record(scene);
        let screens = [8.0, f32::INFINITY].map(|full_detail| {
            let mut settings = interaction::Settings::default();
            settings.full_detail = full_detail;
            Interaction::new(Self::VIEWER, settings)
        });
        Self { skeletons, steps, screens }
    }

    /// The same dance at a third of its pace, in which bodies are calm and brisk by turns.
    fn slowed(self) -> Self {
        let between = |pair: &[Step], share: f32| {
            [0, 1].map(|it| {
                (pair[0][it].0.lerp(&pair[1][it].0, share, &self.skeletons[it]), pair[0][it].1)
            })
        };
        let steps = self
            .steps
            .windows(2)
            .flat_map(|pair| [0.0, 1.0, 2.0].map(|third| between(pair, third / 3.0)));
        Self { steps: steps.collect(), ..self }
    }

    fn players() -> impl Iterator<Item = PlayerId> {
        (0..2 * COUPLES).map(PlayerId)
    }

    /// Plays a frame for a viewer who stands at `place`, and returns where their eye is.
    fn step(&mut self, frame: usize, place: Vec3) -> Vec3 {
        let Self { skeletons, steps, screens } = self;
        let mut poses = Vec::new();
        for id in Self::players() {
            let (couple, part) = (id.0 / 2, id.0 as usize % 2);
            let (mut pose, holds) =
                steps[frame + (37 * couple as usize) % (steps.len() - FRAMES)][part].clone();
            pose.translate(Vec3::Z * (4.0 + 3.1 * couple as f32));
            poses.push(BasePose(pose));
            for screen in screens.iter_mut() {
                for side in Side::BOTH {
                    screen.receive_hold(id, side, within_couple(holds[side], 2 * couple));
                }
            }
        }
        let mut own = BasePose(Pose::rest(&skeletons[0]));
        own.0.translate(place);
        for screen in screens {
            let others = Self::players()
                .zip(&poses)
                .map(|(id, pose)| Player::new(id, &skeletons[id.0 as usize % 2], pose));
            let players = others.chain([Player::new(Self::VIEWER, &skeletons[0], &own)]);
            screen.step(frame as f64 / FRAME_RATE, players, &[HandInput::OPEN; 2]);
        }
        own[Bone::Head].position
    }
}

fn assert_turns_do_not_show(mut row: Row) {
    let (mut angles, mut near) = (Vec::new(), 0.0_f32);
    let (mut rests, mut joined, mut parted) = (0, 0, 0);
    for frame in 0..FRAMES {
        rests += Row::players().filter(|&id| row.screens[0].is_resting(id)).count();
        let eye = row.step(frame, Vec3::ZERO);
        let Row { skeletons, screens, .. } = &row;
        for id in Row::players().filter(|_| frame > 45) {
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

/// The viewer walks down the row, so that bodies come into full detail and leave it, while hands
/// take hold and let go. Around those moments, no joint may jump much further than a fast one
/// does between any two turns.
fn assert_changes_do_not_pop(scene: &Scene) {
    /// The frames for which a change is watched.
    const WAKE: usize = 45;
    let (mut row, mut last) = (Row::new(scene), Vec::new());
    let (mut changed_at, mut changes, mut worst) =
        ([[0; 2]; 2 * COUPLES as usize], [0; 2], [0.0_f32; 3]);
    for frame in 0..FRAMES {
        let eye = row.step(frame, Vec3::new(3.0, 0.0, 5.0 * frame as f32 / FRAME_RATE as f32));
        let now = Vec::from_iter(Row::players().map(|id| {
            let [turns, always] = row.screens.each_ref().map(|screen| screen.shown(id).unwrap());
            let misses = Bone::ALL.map(|bone| turns[bone].position - always[bone].position);
            let holds = Side::BOTH.map(|side| row.screens[1].hold(id, side).held());
            (misses, holds, always[Bone::Hips].position.distance(eye))
        }));
        let before = std::mem::replace(&mut last, now);
        for ((old, new), changed_at) in
            before.iter().zip(&last).zip(&mut changed_at).filter(|_| frame > WAKE)
        {
            let jump =
                (old.0.iter().zip(new.0)).map(|(old, new)| old.distance(new)).fold(0.0, f32::max);
            let angle = (jump / new.2).to_degrees();
            for (kind, has_changed) in
                [old.1 != new.1, (old.2 < 8.0) != (new.2 < 8.0)].into_iter().enumerate()
            {
                if has_changed {
                    (changed_at[kind], changes[kind]) = (frame, changes[kind] + 1);
                }
            }
            let kind = changed_at.iter().position(|&at| frame - at < WAKE).unwrap_or(2);
            worst[kind] = worst[kind].max(angle);
        }
    }
    println!(
        "{changes:?} changes of hold and detail; the worst jumps there and elsewhere: {worst:.2?}°"
    );
    assert!(changes.iter().all(|&count| count >= 10));
    assert!(worst[0].max(worst[1]) < 1.5 * worst[2]);
}

#[test]
fn posing_in_turns_does_not_show_in_the_built_in_dance() {
    assert_turns_do_not_show(Row::new(&Scene::demo()));
    assert_changes_do_not_pop(&Scene::demo());
}

#[test]
#[ignore = "needs the motion capture in ../shared/data"]
fn posing_in_turns_does_not_show_in_salsa() {
    for take in ["03", "14"] {
        let path = format!("{}/../shared/data/duets/salsa-{take}.toml", env!("CARGO_MANIFEST_DIR"));
        let scene = Scene::open(path).unwrap();
        assert_turns_do_not_show(Row::new(&scene));
        assert_turns_do_not_show(Row::new(&scene).slowed());
        assert_changes_do_not_pop(&scene);
    }
}

/// What a screen keeps for each of 500 players who stand in a row from 20 m on, in bytes.
fn bytes_for_each_distant_player(holds_hands: bool) -> i64 {
    const PLAYERS: u64 = 500;
    let (skeletons, steps) = record(&Scene::demo());
    let step =
        steps.iter().find(|step| step.iter().all(|it| it.1[0].hold.held().is_some())).unwrap();
    let poses = Vec::from_iter((0..=PLAYERS).map(|id| {
        let mut pose = step[id as usize % 2].0.clone();
        pose.translate(Vec3::Z * if id == PLAYERS { 0.0 } else { 20.0 + 2.0 * (id / 2) as f32 });
        BasePose(pose)
    }));
    let mut screen = Interaction::new(PlayerId(PLAYERS), interaction::Settings::default());
    let kept = allocation_counter::measure(|| {
        for (id, side) in
            (0..PLAYERS).filter(|_| holds_hands).flat_map(|id| Side::BOTH.map(|side| (id, side)))
        {
            screen.receive_hold(
                PlayerId(id),
                side,
                within_couple(step[id as usize % 2].1[side], id & !1),
            );
        }
        for frame in 0..40 {
            let players = (0..)
                .zip(&poses)
                .map(|(id, pose)| Player::new(PlayerId(id), &skeletons[id as usize % 2], pose));
            screen.step(f64::from(frame) / FRAME_RATE, players, &[HandInput::OPEN; 2]);
        }
    });
    assert_eq!(screen.grips().count() >= PLAYERS as usize, holds_hands);
    kept.bytes_current / PLAYERS as i64
}

#[test]
fn a_distant_player_who_holds_nothing_takes_little_memory() {
    let [idle, holding] = [false, true].map(bytes_for_each_distant_player);
    println!("{idle} bytes for each distant player, and {holding} for one who holds hands");
    assert!(idle < 2000);
}
