//! Where held hands are drawn.

use handfast::interaction::Magnet;

use super::*;

fn ids(count: u64) -> Vec<PlayerId> {
    (0..count).map(PlayerId).collect()
}

/// Everyone holds hands with both neighbours, but for the `breaks` last pairs.
fn ring(ids: &[PlayerId], breaks: usize) -> Stage {
    let mut stage = Stage::circle(ids, 0.2 + 0.15 * ids.len() as f32, Link::with_latency(0.2));
    for index in 0..ids.len() - breaks {
        stage.join_hands(ids[(index + 1) % ids.len()], ids[index]);
    }
    stage
}

/// Ada and Ben each hold the upper arm that holds them.
fn arm_in_arm(ids: [PlayerId; 2], apart: f32) -> Stage {
    let mut stage = Stage::circle(&ids, apart / 2.0, Link::with_latency(0.2));
    for (index, side) in Side::BOTH.into_iter().enumerate() {
        let arm = Target::Body(ids[1 - index], side.other().upper_arm());
        stage.person(ids[index]).hands[side] = HandInput::holding(arm);
        stage.person(ids[index]).palms[side.other()] = on(side.other(), HANGING);
    }
    stage
}

/// Moves everyone's hands in circles of their own.
fn sway(stage: &mut Stage) {
    let next = (stage.now + 1.0 / stage.rate) as f32;
    for (index, person) in stage.people.iter_mut().enumerate() {
        let (sin, cos) = (next * (2.0 + 0.3 * index as f32)).sin_cos();
        person.palms = Side::BOTH.map(|side| on(side, OFFERED) + Vec3::new(sin, cos, 0.0) * 0.1);
    }
}

#[track_caller]
fn assert_still(stage: &mut Stage) {
    stage.run(3.0);
    let settled = stage.screens();
    stage.watch(1.0, |stage| {
        let moved = furthest_on_screens(&settled, &stage.screens());
        assert!(moved < 5e-4, "moved by {moved} m");
    });
}

#[test]
fn my_own_hand_comes_first_and_onlookers_see_the_middle() {
    let mut stage = Stage::couple(Link::with_latency(0.5));
    stage.person(BEN).place.position.z -= 0.2;
    stage.join_hands(ADA, BEN);
    stage.settle();
    assert!(stage.shift(ADA, ADA, Side::Left) < 1e-3 && stage.shift(BEN, BEN, Side::Right) < 1e-3);
    assert!((stage.shift(CY, ADA, Side::Left) - stage.shift(CY, BEN, Side::Right)).abs() < 5e-3);
    for viewer in stage.viewers() {
        assert!(stage.gap(viewer, ADA, BEN) < 1e-3);
        let [left, right] = [(ADA, Side::Left), (BEN, Side::Right)]
            .map(|(id, side)| stage.palm(viewer, id, side).rotation * Vec3::Y);
        let degrees = left.angle_between(-right).to_degrees();
        assert!(degrees < 10.0, "the palms are {degrees}° from facing on screen {viewer}");
    }
}

#[test]
fn without_placement_only_the_partner_leans_and_contact_returns_with_reach() {
    let mut stage = Stage::couple(Link::with_latency(0.2));
    for viewer in stage.viewers() {
        stage.peer(viewer).interaction_settings_mut().longest_placement = 0.0;
    }
    stage.join_hands(ADA, BEN);
    let mut jolts = Jolts::default();
    let mut back_off = |stage: &mut Stage, speed: f32| {
        stage.watch(1.0, |stage| {
            stage.person(BEN).place.position.z += speed / FRAME_RATE as f32;
            jolts.watch(stage);
        });
        stage.watch(2.0, |stage| jolts.watch(stage));
    };
    back_off(&mut stage, 0.8);
    assert!(stage.gap(ADA, ADA, BEN) > 0.3);
    let moved = |id, bone| {
        stage.seen(ADA, id).shown[bone].position.distance(stage.seen(ADA, id).base[bone].position)
    };
    assert!([Bone::Head, Bone::Hips, Bone::LeftFoot].iter().all(|&bone| moved(ADA, bone) == 0.0));
    assert!(
        (0.15..0.25).contains(&moved(BEN, Bone::RightUpperArm))
            && moved(BEN, Bone::LeftFoot) == 0.0
    );

    back_off(&mut stage, -0.8);
    assert!(stage.gap(ADA, ADA, BEN) < 1e-3);
    assert!(jolts.worst < 0.04, "a jolt of {} m", jolts.worst);
}

#[test]
fn a_player_who_was_only_touched_does_not_move() {
    for bone in [Bone::RightHand, Bone::RightLowerArm, Bone::RightUpperArm, Bone::Chest, Bone::Head]
    {
        let mut stage = Stage::couple(Link::with_latency(0.2));
        // Otherwise his open hand would be drawn to the arm that she brings near.
        stage.peer(ADA).set_consent(Consent::none());
        stage.settle();
        stage.person(BEN).palms[Side::Left] = HANGING;
        if bone.side().is_none() {
            // Or her body would come up against it.
            stage.person(BEN).palms[Side::Right] = on(Side::Right, HANGING);
        }
        stage.person(ADA).palms[Side::Right] = on(Side::Right, HANGING);
        stage.person(ADA).hands[Side::Left] = HandInput::holding(Target::Body(BEN, bone));
        stage.watch(2.0, |stage| {
            assert!(
                stage.viewers().into_iter().all(|viewer| stage.is_unmoved(viewer, BEN)),
                "held by the {bone}"
            );
        });
        assert!(
            stage.viewers().into_iter().all(|viewer| stage.shift(viewer, ADA, Side::Left) > 0.1)
        );
    }
}

#[test]
fn a_ring_of_six_and_a_chain_of_three_stay_still() {
    for (count, breaks) in [(6, 0), (3, 1)] {
        let mut stage = ring(&ids(count), breaks);
        assert_still(&mut stage);
        for viewer in stage.viewers() {
            for id in 0..count - breaks as u64 {
                let gap = stage.gap(viewer, PlayerId((id + 1) % count), PlayerId(id));
                assert!(gap < 1e-3, "{gap} m after player {id} of {count} on screen {viewer}");
            }
        }
    }
}

#[test]
fn two_arms_that_hold_each_other_stay_still_and_on_the_skin() {
    for apart in [0.3, 0.4, 0.5, 0.65] {
        let mut stage = arm_in_arm([ADA, BEN], apart);
        assert_still(&mut stage);
        for (viewer, holder, other, side) in
            [(ADA, ADA, BEN, Side::Left), (ADA, BEN, ADA, Side::Right)]
        {
            let bone = side.other().upper_arm();
            let arm = stage.skeleton.capsule(bone).placed(stage.seen(viewer, other).shown[bone]);
            let gap = arm.distance(stage.palm(viewer, holder, side).position);
            assert!(gap.abs() < 2e-3, "{gap} m off the skin, standing {apart} m apart");
        }
    }
}

#[test]
fn any_order_of_players_gives_the_same_shown_poses() {
    let shuffled = [4, 0, 5, 2, 1, 3].map(PlayerId);
    let rings = [ring(&ids(6), 0), ring(&shuffled, 0)];
    let embraces = [arm_in_arm([ADA, BEN], 0.6), arm_in_arm([BEN, ADA], 0.6)];
    for [mut one, mut other] in [rings, embraces] {
        for _ in 0..180 {
            for stage in [&mut one, &mut other] {
                sway(stage);
                stage.step();
            }
            let apart = furthest_on_screens(&one.screens(), &other.screens());
            assert!(apart < 1e-3, "{apart} m apart");
        }
    }
}

#[test]
fn results_agree_at_30_90_and_144_hz() {
    // A sixth of a second is a whole number of frames at each rate.
    let [slow, usual, fast] = [30.0, 90.0, 144.0].map(|rate| {
        let mut stage = Stage::couple(Link::with_latency(0.2));
        stage.rate = rate;
        let mut screens = Vec::new();
        stage.person(ADA).hands[Side::Left] = HandInput::holding(Target::hand(BEN, Side::Right));
        for sixth in 0..18 {
            match sixth {
                6 => stage.join_hands(ADA, BEN),
                15 => stage.person(ADA).hands[Side::Left] = HandInput::OPEN,
                _ => {}
            }
            stage.run(1.0 / 6.0);
            // What Ada does shows on her screen at once; when Ben's answer arrives depends on the rate.
            if !(6..12).contains(&sixth) {
                screens.extend([ADA, BEN].map(|id| Pose::clone(stage.seen(ADA, id).shown)));
            }
        }
        screens
    });
    for other in [slow, fast] {
        let apart = furthest_on_screens(&usual, &other);
        assert!(apart < 0.02, "{apart} m apart");
    }
}

#[test]
fn the_poses_that_are_sent_are_the_same_with_magnetization_on_and_off() {
    let [mut on, mut off] = [Magnet::On, Magnet::Off].map(|magnet| {
        let mut stage = Stage::couple(Link::with_latency(0.2));
        stage
            .viewers()
            .into_iter()
            .for_each(|id| stage.peer(id).interaction_settings_mut().magnet = magnet);
        stage.join_hands(ADA, BEN);
        stage
    });
    for _ in 0..270 {
        for stage in [&mut on, &mut off] {
            sway(stage);
            stage.step();
        }
        assert!([ADA, BEN].iter().all(|&id| on.seen(CY, id).base == off.seen(CY, id).base));
    }
    assert!(on.gap(CY, ADA, BEN) < 1e-3 && off.is_unmoved(CY, ADA) && off.is_unmoved(CY, BEN));
}

#[test]
fn the_baseline_moves_arms_only_and_depends_on_the_order_of_players() {
    let [first, second] = [[ADA, BEN], [BEN, ADA]].map(|ids| {
        let mut stage = Stage::circle(&ids, 0.38, Link::with_latency(0.2));
        stage.peer(ids[0]).interaction_settings_mut().magnet = Magnet::Basic;
        stage.join_hands(ids[0], ids[1]);
        stage.settle();
        let partner = stage.seen(ids[0], ids[1]);
        assert!(
            partner.shown[Bone::Head].position.distance(partner.base[Bone::Head].position) < 1e-5
        );
        assert!(stage.gap(ids[0], ids[0], ids[1]) < 0.01);
        stage.shift(ids[0], ids[0], Side::Left)
    });
    assert!(first > second + 0.02, "my own hand is {first} m or {second} m off");
}

#[test]
fn a_hold_on_a_hidden_player_lasts_but_is_not_drawn() {
    let mut stage = Stage::couple(Link::with_latency(0.2));
    stage.join_hands(ADA, BEN);
    stage.settle();
    stage.peer(CY).set_visible(BEN, false);
    stage.settle();
    assert!(stage.is_unmoved(CY, ADA) && stage.is_unmoved(CY, BEN));
    stage.peer(CY).set_visible(BEN, true);
    stage.settle();
    assert!(stage.gap(CY, ADA, BEN) < 1e-3);
}
