//! Sliding, touching, fingers and haptics.

use handfast::Event;
use handfast::ik::{Bone, Finger};
use handfast::interaction::{self, Surface};

use super::*;

/// Ada's right hand takes a rail at 3 s, and slides 30 cm along it from 5 s.
const RAIL: &str = r#"
    player = [{ name = "ada" }, { name = "ben", position = [2, 0, 0] }]
    object = [{ name = "rail", shape = "capsule", radius = 0.02, length = 2, position = [0, 1.05, 0.35], rotation = [0, 0, 90] }]
    reach = [
        { player = "ada", hand = "right", from = 1, to = 2, position = [-0.35, 1.1, 0.33], palm = [0, -1, 0], curl = 0 },
        { player = "ada", hand = "right", from = 5.1, to = 5.9, position = [-0.05, 1.13, 0.33], palm = [0, -1, 0], curl = 0 },
    ]
    hold = [{ player = "ada", hand = "right", from = 3, to = 9, slide = [5, 6] }]
"#;

#[test]
fn a_hand_slides_along_a_rail_with_one_event_at_each_end() {
    for link in links() {
        let (mut versions, mut halfway) = (Vec::new(), [false; 2]);
        play(&written(RAIL), link, |now, screen| {
            let Some(palm) = palm(screen, ADA, Side::Right).filter(|_| (4.9..8.9).contains(&now))
            else {
                return;
            };
            let rail = thing(screen);
            let gap = rail.object().shape.distance(rail.pose().local(palm));
            assert!(gap.abs() < 0.003, "{}: {gap} m off the rail at {now} s", describe(link));
            assert!(now < 8.0 || (palm.x + 0.05).abs() < 0.005, "{}: at {palm}", describe(link));
            halfway[screen.id().0 as usize] |= (palm.x + 0.2).abs() < 0.01;
            if screen.id() == ADA {
                versions.push(screen.own_holds()[Side::Right].version);
            }
        });
        assert_eq!((versions[versions.len() - 1] - versions[0], halfway), (2, [true; 2]));
    }
}

#[test]
fn a_hand_slides_along_an_arm_with_one_event_at_each_end() {
    for link in links() {
        let (mut versions, mut along) = (Vec::new(), [Vec::new(), Vec::new()]);
        play(&shipped("closed-hold"), link, |now, screen| {
            if (12.6..15.4).contains(&now) {
                let lead = screen.player(ADA).unwrap();
                let palm =
                    lead.shown[Bone::RightUpperArm].local(palm(screen, BEN, Side::Left).unwrap());
                let gap = lead.skeleton.capsule(Bone::RightUpperArm).distance(palm);
                assert!(gap.abs() < 0.01, "{}: {gap} m off the arm at {now} s", describe(link));
                along[screen.id().0 as usize].push(-palm.x);
                versions
                    .extend((screen.id() == BEN).then(|| screen.own_holds()[Side::Left].version));
            }
        });
        assert_eq!(versions[versions.len() - 1] - versions[0], 2);
        let slid = along.map(|along| along[along.len() - 1] - along[0]);
        assert!(slid[0].abs() > 0.04 && (slid[0] - slid[1]).abs() < 0.005, "{slid:?}");
    }
}

#[test]
fn fingers_close_on_a_rail_and_stop_at_it_on_every_screen() {
    for link in links() {
        play(&written(RAIL), link, |now, screen| {
            let Some(ada) = screen.player(ADA).filter(|_| (8.0..8.9).contains(&now)) else {
                return;
            };
            let (hand, rail) = (ada.skeleton.hand(Side::Right), thing(screen));
            let capsules =
                interaction::hand_capsules(hand, Side::Right, &ada.shown.fingers[Side::Right]);
            for finger in [Finger::Index, Finger::Middle, Finger::Ring] {
                let [own, shown] = [&**ada.base, ada.shown]
                    .map(|pose| pose.fingers[Side::Right].curl[finger as usize]);
                let bones = &capsules[5 + 3 * finger as usize..][..3];
                let points = bones.iter().flat_map(|it| {
                    [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| it.start.lerp(it.end, share))
                });
                let gaps = points.map(|point| {
                    rail.object()
                        .shape
                        .distance(rail.pose().local(ada.shown[Bone::RightHand] * point))
                });
                let gap = gaps.fold(f32::MAX, f32::min) - hand.finger_radius;
                assert!(
                    own < 0.01 && shown > 0.3 && (-0.002..0.008).contains(&gap),
                    "{own} {shown} {gap}"
                );
            }
        });
    }
}

#[test]
fn an_open_hand_feels_what_draws_it() {
    let (mut hum, mut magnetized) = (Vec::new(), Vec::new());
    play(&written(RAIL), Link::default(), |now, screen| {
        if screen.id() == ADA && now < 2.9 {
            hum.push(screen.haptics(Side::Right));
            let is_news = |event: &&Event| {
                matches!(event, Event::Interaction(interaction::Event::Magnetized(Side::Right, _)))
            };
            magnetized.extend(
                screen.events().iter().filter(is_news).map(|_| screen.magnetization(Side::Right)),
            );
        }
    });
    assert!(hum[0] == 0.0 && hum[hum.len() - 1] > 0.15);
    assert!(matches!(magnetized[..], [0.4..=1.0]), "{magnetized:?}");
}

#[test]
fn an_open_hand_lies_on_what_someone_else_holds_without_moving_it() {
    for link in links() {
        let mut before = [Vec3::ZERO; 2];
        let mut touches = 0;
        play(&shipped("hand-over"), link, |now, screen| {
            let (baton, viewer) = (thing(screen), screen.id().0 as usize);
            if now < 4.6 {
                before[viewer] = baton.pose().position;
            } else if screen.player(BEN).unwrap().holds[Side::Right].touched()
                == Some(Target::Object(baton.id()))
                && now < 7.0
            {
                let gap = baton
                    .object()
                    .shape
                    .distance(baton.pose().local(palm(screen, BEN, Side::Right).unwrap()));
                touches += u32::from(gap.abs() < 0.005);
                assert!(
                    baton.pose().position.distance(before[viewer]) < 0.002
                        && baton.owner() == Some(ADA)
                );
            }
        });
        assert!(touches > 60, "{}: {touches} frames", describe(link));
    }
}
