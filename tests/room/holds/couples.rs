//! Where a partner's body is placed.

use handfast::interaction::{Magnet, Parts};
use handfast::scene::Scene;
use handfast::sim::Replay;

use super::*;

const BODY: [Bone; 4] = [Bone::Head, Bone::Hips, Bone::LeftFoot, Bone::RightFoot];

fn joined(latency: f64) -> Stage {
    let mut stage = Stage::couple(Link::with_latency(latency));
    stage.join_hands(ADA, BEN);
    stage.settle();
    stage
}

/// The metres by which a player's head, hips or feet are drawn away from their base pose.
fn placed(stage: &Stage, viewer: PlayerId, player: PlayerId) -> f32 {
    let Player { base, shown, .. } = stage.seen(viewer, player);
    BODY.map(|bone| shown[bone].position.distance(base[bone].position))
        .into_iter()
        .fold(0.0, f32::max)
}

/// Moves a player by stick for a frame, at this velocity along Z.
fn walk(stage: &mut Stage, player: PlayerId, speed: f32) {
    let step = speed / stage.rate as f32;
    stage.person(player).place.position.z += step;
}

#[test]
fn a_partner_gives_way_to_me_and_keeps_their_side() {
    for latency in LATENCIES {
        let mut stage = joined(latency);
        stage.watch(2.5, |stage| {
            walk(stage, ADA, 0.7);
            let [me, him] = [ADA, BEN].map(|id| stage.seen(ADA, id).shown[Bone::Hips].position);
            assert!(him.z - me.z > 0.2, "{me} against {him} at {latency} s");
            assert!(stage.gap(ADA, ADA, BEN) < 0.01 && stage.shift(ADA, ADA, Side::Left) < 0.05);
            assert_eq!(placed(stage, ADA, ADA), 0.0);
        });
        assert!(placed(&stage, ADA, BEN) > 0.8);
    }
}

#[test]
fn a_placed_partner_steps_and_does_not_glide() {
    let mut stage = joined(0.5);
    let feet =
        |stage: &Stage| Side::BOTH.map(|side| stage.seen(ADA, BEN).shown[side.foot()].position);
    let (mut last, mut slid) = (feet(&stage), 0.0);
    stage.watch(4.0, |stage| {
        walk(stage, ADA, -0.4);
        let now = feet(stage);
        slid += now[0].distance(last[0]).min(now[1].distance(last[1]));
        last = now;
    });
    let gone = placed(&stage, ADA, BEN);
    assert!(gone > 1.5 && slid < 0.2 * gone, "the slower foot slid {slid} m of {gone}");
}

#[test]
fn a_still_couple_stays_still_and_is_home_two_seconds_after_letting_go() {
    let mut stage = joined(0.5);
    stage.watch(1.0, |stage| walk(stage, BEN, 1.5));
    stage.run(6.0);
    let settled = stage.screens();
    assert!(placed(&stage, ADA, BEN) > 1.0 && placed(&stage, CY, BEN) > 0.5);
    stage.watch(1.0, |stage| assert!(furthest_on_screens(&settled, &stage.screens()) < 5e-4));

    stage.person(ADA).hands = [HandInput::OPEN; 2];
    stage.person(BEN).hands = [HandInput::OPEN; 2];
    stage.settle();
    for viewer in stage.viewers() {
        assert!(stage.is_unmoved(viewer, ADA) && stage.is_unmoved(viewer, BEN));
    }
}

#[test]
fn someone_who_is_only_held_is_not_placed() {
    let mut stage = Stage::couple(Link::with_latency(0.5));
    stage.person(ADA).hands[Side::Left] = HandInput::holding(Target::hand(BEN, Side::Right));
    stage.watch(3.0, |stage| {
        walk(stage, ADA, -0.5);
        assert!(stage.viewers().into_iter().all(|viewer| placed(stage, viewer, BEN) == 0.0));
    });
    assert!(placed(&stage, BEN, ADA) > 1.0 && stage.gap(BEN, ADA, BEN) < 0.01);
}

#[test]
fn placement_adds_no_bytes_and_changes_no_sent_pose() {
    let [on, off] = [3.0, 0.0].map(|limit| {
        let mut stage = Stage::couple(Link::with_latency(0.5));
        for viewer in stage.viewers() {
            stage.peer(viewer).interaction_settings_mut().longest_placement = limit;
            // Open hands would be drawn to whatever placement brings near.
            stage
                .peer(viewer)
                .set_consent(Consent::new(Parts::of(&[
                    [Bone::LeftHand, Bone::RightHand][usize::from(viewer == BEN)]
                ])));
        }
        stage.settle();
        stage.join_hands(ADA, BEN);
        stage.watch(4.0, |stage| walk(stage, BEN, 0.4));
        stage
    });
    assert!(
        placed(&on, ADA, BEN) > 1.0
            && on.seen(ADA, BEN).shown[Bone::Hips] != off.seen(ADA, BEN).shown[Bone::Hips]
    );
    for id in [ADA, BEN] {
        let [with, without] = [&on, &off].map(|stage| stage.room.peer(id).unwrap().traffic());
        assert_eq!(with.bytes_sent, without.bytes_sent);
        assert_eq!(on.seen(CY, id).base, off.seen(CY, id).base);
    }
}

#[test]
fn a_partner_is_placed_alike_at_any_frame_rate() {
    let [slow, usual, fast] = [30.0, 90.0, 144.0].map(|rate| {
        let mut stage = joined(0.2);
        stage.rate = rate;
        [0.5, -0.5, -0.5].map(|speed| {
            stage.watch(1.5, |stage| walk(stage, ADA, speed));
            stage.seen(ADA, BEN).shown[Bone::Hips].position.with_y(0.0)
        })
    });
    for (a, b) in [slow, fast].concat().into_iter().zip(usual.into_iter().cycle()) {
        assert!(a.distance(b) < 0.03, "{a} against {b}");
    }
}

#[test]
fn only_a_holder_who_opts_in_is_pulled_and_no_faster_than_they_allow() {
    let mut stage = joined(0.5);
    stage.peer(BEN).interaction_settings_mut().pull_speed = 0.8;
    let start = stage.person(BEN).place.position;
    stage.watch(6.0, |stage| {
        walk(stage, ADA, -0.6);
        let pull = stage.peer(BEN).pull().unwrap();
        assert!(pull.length() <= 0.801 / stage.rate as f32 && stage.peer(ADA).pull().is_none());
        stage.person(BEN).place.position += pull;
    });
    assert!(stage.person(BEN).place.position.z < start.z - 3.0);
    stage.person(BEN).hands = [HandInput::OPEN; 2];
    stage.step();
    assert_eq!(stage.peer(BEN).pull(), None);
}

#[test]
fn the_mannequin_crouches_to_dance_with_a_small_figure() {
    let tall = Skeleton::mannequin();
    // 0.8 m tall, with arms of 0.18 m.
    let small = Skeleton::new(|bone| {
        let arm = bone.side().filter(|side| [side.lower_arm(), side.hand()].contains(&bone));
        let shoulder = arm.map_or(tall.rest(bone), |side| tall.rest(side.upper_arm()));
        Some(shoulder.lerp(tall.rest(bone), 0.715) * 0.8 / tall.height())
    })
    .unwrap();
    let mut room = Room::new(Link::with_latency(0.5));
    let bodies = [(ADA, &tall), (BEN, &small)];
    bodies.iter().for_each(|&(id, body)| room.join(Peer::new(id, body, Settings::default())));
    let (mut touching, frames) = (0, 270..900);
    for frame in 0..frames.end {
        let now = f64::from(frame) / FRAME_RATE;
        room.step(now, |peer| {
            let (is_small, body) = (peer.id() == BEN, peer.skeleton());
            let size = body.height() / tall.height();
            let turn = Quat::from_rotation_y(if is_small { TAU / 2.0 } else { 0.0 });
            let position = turn * Vec3::new(0.3 * (now as f32).sin(), 0.0, -0.35);
            let mut hands = [HandInput::OPEN; 2];
            hands[Side::Left] =
                HandInput::holding(Target::hand(PlayerId(1 - peer.id().0), Side::Left));
            let palms = Side::BOTH.map(|side| on(side, OFFERED) * size);
            Person {
                id: peer.id(),
                place: Isometry::new(position, turn),
                palms,
                hands,
                teleport: false,
            }
            .input(body)
        });
        for screen in room.peers().filter(|_| frames.contains(&frame)) {
            let [a, b] =
                bodies.map(|(id, body)| screen.player(id).unwrap().shown.palm(body, Side::Left));
            touching += usize::from(a.position.distance(b.position) < 0.01);
        }
    }
    let her = room.peer(BEN).unwrap().player(ADA).unwrap();
    assert!(her.base[Bone::Hips].position.y - her.shown[Bone::Hips].position.y > 0.15);
    assert!(touching >= 2 * frames.len() * 99 / 100, "{touching} of {}", 2 * frames.len());
}

/// The least distance on the floor between the first two players' hips, on any screen.
fn nearest_hips(scene: &Scene, latency: f64, magnet: Magnet) -> f32 {
    let mut settings = Settings::default();
    settings.interaction.magnet = magnet;
    let (mut replay, mut nearest) =
        (Replay::new(scene, Link::with_latency(latency), &settings), f32::MAX);
    while replay.step().is_some() {
        for (_, screen) in replay.screens() {
            if let [Some(a), Some(b)] = [ADA, BEN].map(|id| screen.player(id)) {
                nearest = nearest.min(
                    (a.shown[Bone::Hips].position - b.shown[Bone::Hips].position)
                        .with_y(0.0)
                        .length(),
                );
            }
        }
    }
    nearest
}

#[test]
fn the_lead_does_not_walk_through_a_follow_who_reacts() {
    let scene =
        Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/closed-hold.toml")).unwrap();
    assert!(nearest_hips(&scene, 1.0, Magnet::Off) < 0.2);
    for latency in LATENCIES {
        let nearest = nearest_hips(&scene, latency, Magnet::On);
        assert!(nearest > 0.25, "{nearest} m at {latency} s");
    }
}
