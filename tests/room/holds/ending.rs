//! How holds end, and what does not end them.

use handfast::interaction::{Event, Grip, Release};

use super::*;

const HIS_HAND: Target = Target::hand(BEN, Side::Right);
const HER_GRIP: Grip = Grip { player: ADA, side: Side::Left, target: HIS_HAND };

/// Ada holds Ben's hand, which the search found for her.
fn holding(link: Link) -> Stage {
    let mut stage = Stage::couple(link);
    stage.person(BEN).place.position.z = 0.25;
    stage.run(3.0);
    stage.person(ADA).hands[Side::Left] = HandInput::CLOSED;
    stage.run(3.0);
    assert!(is_held_everywhere(&stage));
    stage
}

fn is_held_everywhere(stage: &Stage) -> bool {
    stage
        .viewers()
        .into_iter()
        .all(|viewer| stage.seen(viewer, ADA).holds[Side::Left].held() == Some(HIS_HAND))
}

fn has_ended_everywhere(stage: &Stage) -> bool {
    stage
        .viewers()
        .into_iter()
        .all(|viewer| stage.seen(viewer, ADA).holds[Side::Left].held().is_none())
}

#[test]
fn a_grab_and_a_release_begin_at_once_and_end_within_the_blend() {
    for rate in [30.0, 90.0, 144.0] {
        let mut stage = Stage::couple(Link::with_latency(1.0));
        stage.person(BEN).place.position.z = 0.28;
        stage.person(ADA).palms[Side::Left] = HANGING;
        stage.settle();
        stage.rate = rate;
        stage.person(ADA).hands[Side::Left] = HandInput::holding(HIS_HAND);
        stage.run(0.1);
        assert!(stage.shift(ADA, ADA, Side::Left) > 0.02 && stage.gap(ADA, ADA, BEN) > 0.1);
        stage.run(BLEND - 0.11);
        assert!(stage.gap(ADA, ADA, BEN) < 1e-3);

        stage.person(ADA).hands[Side::Left] = HandInput::OPEN;
        stage.run(0.1);
        assert!(
            stage.happened(ADA, Event::Released(HER_GRIP, Release::LetGo))
                && stage.gap(ADA, ADA, BEN) > 0.02
        );
        stage.run(BLEND - 0.11);
        assert!(stage.shift(ADA, ADA, Side::Left) < 1e-3);
    }
}

#[test]
fn a_release_gets_through_half_of_the_packets_being_lost() {
    for seed in 0..10 {
        let mut link = Link::with_latency(0.2);
        link.seed = seed;
        let mut stage = holding(link);
        link.loss = 0.5;
        stage.room.set_link(link);
        stage.person(ADA).hands[Side::Left] = HandInput::OPEN;
        stage.run(link.latency + 0.8);
        assert!(has_ended_everywhere(&stage), "seed {seed}");
    }
}

#[test]
fn a_teleport_of_either_player_ends_a_hold_and_a_snap_turn_does_not() {
    for player in [ADA, BEN] {
        let mut stage = holding(Link::with_latency(0.2));
        let turn = Quat::from_rotation_y(0.5);
        stage.person(player).place.rotation *= turn;
        stage.settle();
        assert!(is_held_everywhere(&stage));

        stage.person(player).place.position.x -= 5.0;
        stage.person(player).teleport = true;
        stage.watch(1.5, |stage| assert!(stage.shift(ADA, ADA, Side::Left) < 0.4));
        assert!(
            stage.happened(ADA, Event::Released(HER_GRIP, Release::Teleported))
                && has_ended_everywhere(&stage)
        );
    }
}

#[test]
fn only_a_hold_that_the_search_found_ends_for_distance() {
    for named in [false, true] {
        let mut stage = holding(Link::with_latency(0.2));
        stage.person(ADA).hands[Side::Left].target = named.then_some(HIS_HAND);
        stage.person(BEN).place.position.z = 2.0;
        stage.run(1.9);
        assert!(is_held_everywhere(&stage));
        stage.run(1.5);
        assert_eq!(stage.happened(ADA, Event::Released(HER_GRIP, Release::TooFar)), !named);
        assert_eq!(is_held_everywhere(&stage), named);
    }
}

#[test]
fn a_hold_ends_when_its_target_leaves() {
    let mut stage = holding(Link::with_latency(0.2));
    stage.room.leave(BEN);
    stage.settle();
    assert!(stage.happened(ADA, Event::Released(HER_GRIP, Release::Gone)));
    assert!(
        has_ended_everywhere(&stage) && stage.is_unmoved(ADA, ADA) && stage.is_unmoved(CY, ADA)
    );
}

#[test]
fn shaking_a_hand_hard_frees_it_and_a_handshake_does_not() {
    for (hertz, frees) in [(2.0, false), (5.0, true)] {
        let mut stage = holding(Link::with_latency(0.2));
        let start = stage.now;
        stage.watch(1.0, |stage| {
            stage.person(BEN).palms[Side::Right].y =
                OFFERED.y + 0.08 * (TAU * hertz * (stage.now - start) as f32).sin();
        });
        assert_eq!(stage.happened(BEN, Event::Released(HER_GRIP, Release::ShakenOff)), frees);
        stage.settle();
        assert_eq!(has_ended_everywhere(&stage), frees);
    }
}

#[test]
fn a_hold_that_was_shaken_off_needs_a_fresh_grip() {
    let mut stage = holding(Link::with_latency(0.5));
    stage.peer(BEN).shake_off();
    stage.step();
    assert_eq!(stage.seen(BEN, ADA).holds[Side::Left].held(), None);
    stage.run(3.0);
    assert!(has_ended_everywhere(&stage));
    for hand in [HandInput::OPEN, HandInput::CLOSED] {
        stage.person(ADA).hands[Side::Left] = hand;
        stage.settle();
    }
    assert!(is_held_everywhere(&stage));
}
