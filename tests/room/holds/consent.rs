//! Who may touch whom.

use handfast::interaction::{Event, Grip, Parts, Release};

use super::*;

const HIS_ARM: Target = Target::Body(BEN, Bone::RightLowerArm);
const HER_GRIP: Grip = Grip { player: ADA, side: Side::Left, target: HIS_ARM };

fn allow(stage: &mut Stage, consent: Consent) {
    stage.peer(BEN).set_consent(consent);
    stage.settle();
}

#[test]
fn a_refused_touch_shows_on_no_screen_until_it_is_allowed() {
    let mut stage = Stage::couple(Link::with_latency(0.5));
    allow(&mut stage, Consent::default());
    stage.person(ADA).hands[Side::Left] = HandInput::holding(HIS_ARM);
    stage.watch(2.0, |stage| {
        assert!(stage.viewers().into_iter().all(|viewer| stage.is_unmoved(viewer, ADA)));
    });
    assert_eq!(
        [ADA, BEN, CY].map(|viewer| stage.happened(viewer, Event::Refused(HER_GRIP))),
        [true, true, false]
    );

    let mut consent = Consent::default();
    consent.set_partner(ADA, Some(Parts::HANDS | Parts::ARMS));
    allow(&mut stage, consent);
    for viewer in stage.viewers() {
        assert!(
            stage.happened(viewer, Event::Grabbed(HER_GRIP))
                && stage.shift(viewer, ADA, Side::Left) > 0.1
        );
    }

    allow(&mut stage, Consent::default());
    for viewer in stage.viewers() {
        assert!(
            stage.happened(viewer, Event::Released(HER_GRIP, Release::Forbidden))
                && stage.is_unmoved(viewer, ADA)
        );
    }
}

#[test]
fn an_open_hand_is_not_drawn_to_a_forbidden_part() {
    let mut stage = Stage::couple(Link::with_latency(0.2));
    allow(&mut stage, Consent::none());
    stage.person(BEN).place.position.z = 0.19;
    stage.watch(2.0, |stage| {
        assert!(stage.viewers().into_iter().all(|viewer| stage.is_unmoved(viewer, ADA)));
    });
}

#[test]
fn blocking_hides_a_player_and_ends_their_hold() {
    let mut stage = Stage::couple(Link::with_latency(0.2));
    stage.person(ADA).hands[Side::Left] = HandInput::holding(HIS_ARM);
    stage.settle();
    let mut consent = Consent::all();
    consent.set_blocked(ADA, true);
    allow(&mut stage, consent);
    assert!(stage.peer(BEN).shown().all(|(id, _)| id != ADA));
    assert!(stage.is_unmoved(ADA, ADA) && stage.is_unmoved(CY, ADA));
}
