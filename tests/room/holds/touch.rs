//! Open hands on bodies and things.

use handfast::Hold;
use handfast::interaction::{Grip, Object, ObjectId, Parts, Shape};
use handfast::scene::Scene;
use handfast::sim::Replay;

use super::troupe::{Member, Troupe, palm};
use super::*;

const HER_HAND: (PlayerId, Side) = (ADA, Side::Right);

/// Ada holds her palm 10 cm before Ben's chest, or his back, and Cy looks on.
fn before_ben(latency: f64, behind: bool, allowed: Parts) -> Troupe {
    let body = Skeleton::mannequin();
    let mut ada = Member::new(&body, Vec3::new(0.1, 0.0, -0.42), 0.0);
    ada.palms[Side::Right] = Some(palm(Side::Right, Vec3::new(0.0, 1.3, -0.2), Vec3::Z, Vec3::Y));
    let ben = Member::new(&body, Vec3::ZERO, if behind { 0.0 } else { 0.5 });
    let mut troupe = Troupe::new(latency, [ada, ben, Member::new(&body, Vec3::X * 3.0, 0.0)]);
    troupe.room.peer_mut(BEN).unwrap().set_consent(Consent::new(allowed));
    troupe.run(1.0 + latency);
    troupe
}

fn off_skin(screen: &Peer, bones: &[Bone]) -> f32 {
    let [ada, ben] = [ADA, BEN].map(|id| screen.player(id).unwrap());
    let palm = ada.shown.palm(ada.skeleton, Side::Right).position;
    let distances =
        bones.iter().map(|&bone| ben.skeleton.capsule(bone).distance(ben.shown[bone].local(palm)));
    distances.fold(f32::MAX, f32::min)
}

#[test]
fn both_feel_an_allowed_touch_and_nobody_a_forbidden_one_which_is_solid_too() {
    let cases = [
        (false, Parts::CHEST.touch_only(), true),
        (true, Parts::BACK.touch_only(), true),
        (true, Parts::TORSO, true),
        (false, Parts::BACK, false),
        (true, Parts::CHEST, false),
        (false, Parts::HANDS, false),
    ];
    for (behind, allowed, is_felt) in cases {
        let (mut troupe, mut felt) = (before_ben(0.3, behind, allowed), [0.0_f32; 2]);
        let mut news = Vec::new();
        for _ in 0..2 {
            troupe.carry(HER_HAND, Vec3::new(0.0, 1.3, 0.02), 1.0, |troupe| {
                felt = [ADA, BEN]
                    .map(|id| troupe.peer(id).haptics(Side::Right).max(felt[id.0 as usize]));
                assert!(
                    troupe.viewers().all(|viewer| troupe.shift(viewer, (BEN, Side::Left)) == 0.0)
                );
            });
            news.append(&mut troupe.events);
        }
        let touched = Event::Touched(Grip {
            player: ADA,
            side: Side::Right,
            target: Target::Body(BEN, Bone::UpperChest),
        });
        assert_eq!(
            [ADA, BEN].map(|id| news.contains(&(id, touched.clone()))),
            [is_felt; 2],
            "{allowed:?}"
        );
        assert_eq!(felt.map(|it| it > 0.3), [is_felt; 2]);
        assert!(is_felt || felt[1] == 0.0 && news.iter().all(|it| it.0 != BEN));
        for viewer in troupe.viewers() {
            let gap = off_skin(troupe.peer(viewer), &[Bone::Chest, Bone::UpperChest]);
            assert!(
                gap.abs() < 0.005 && troupe.palm(viewer, HER_HAND).z < -0.07,
                "{gap} m, {allowed:?}"
            );
        }
    }
}

#[test]
fn a_claimed_touch_that_is_forbidden_raises_nothing() {
    use handfast::interaction::{self, BasePose, HoldState, Interaction};
    let (skeleton, mut screen) = (Skeleton::mannequin(), Interaction::new(BEN, Default::default()));
    let mut poses = [ADA, BEN].map(|id| (id, BasePose(Pose::rest(&skeleton))));
    poses[0].1.0.transform(Isometry::at(Vec3::Z * 0.6));
    let claims = [Vec3::Y, Vec3::NAN, Vec3::splat(1e9)].map(|spot| Hold::Touching {
        target: Target::Body(BEN, Bone::Head),
        spot: spot * 0.2,
        resting: true,
    });
    for (version, hold) in (1..).zip(claims) {
        screen.receive_hold(ADA, Side::Left, HoldState { version, time: 0.0, hold });
        let players = poses.iter().map(|(id, pose)| interaction::Player::new(*id, &skeleton, pose));
        screen.step(f64::from(version), players, &[HandInput::OPEN; 2]);
        assert!(screen.events().is_empty() && screen.haptics(Side::Left) == 0.0);
        assert_eq!(screen.hold(ADA, Side::Left), Hold::Free);
    }
}

#[test]
fn a_part_that_may_be_touched_may_not_be_held_nor_the_chest_by_way_of_the_back() {
    for (behind, allowed, part, is_held) in [
        (true, Parts::BACK.touch_only(), Parts::BACK, false),
        (true, Parts::BACK, Parts::BACK, true),
        (false, Parts::BACK, Parts::CHEST, false),
    ] {
        let mut troupe = before_ben(0.2, behind, allowed);
        troupe.members[0].hands[Side::Right] =
            HandInput::holding(Target::Body(BEN, Bone::UpperChest));
        troupe.run(1.0);
        assert!(
            troupe
                .viewers()
                .all(|it| troupe.seen(it, ADA).holds[Side::Right].held().is_some() == is_held)
        );
        assert_eq!(
            troupe.events.iter().any(|it| it.0 == BEN && matches!(it.1, Event::Refused(_))),
            !is_held
        );
        assert!(part.allows(troupe.peer(BEN).part_under(ADA, Side::Right).unwrap()));
    }
}

#[test]
fn a_named_spot_is_held_from_anywhere() {
    let (mut troupe, between_the_blades) =
        (before_ben(0.2, false, Parts::BACK), Vec3::new(0.04, 0.02, -0.3));
    troupe.members[0].hands[Side::Right] =
        HandInput::holding(Target::Body(BEN, Bone::UpperChest)).at(between_the_blades);
    troupe.run(1.0);
    let Hold::Grabbed { placement, .. } = troupe.seen(CY, ADA).holds[Side::Right] else {
        panic!("refused")
    };
    assert!(placement.position.distance(Vec3::new(0.04, 0.02, -0.1)) < 0.005, "{placement:?}");
}

/// Ada's palm is 10 cm above a board whose top is at 1.2 m.
fn over_a_board(thickness: f32) -> Troupe {
    let body = Skeleton::mannequin();
    let mut ada = Member::new(&body, Vec3::ZERO, 0.0);
    ada.palms[Side::Right] =
        Some(palm(Side::Right, Vec3::new(-0.3, 1.4, 0.2), Vec3::NEG_Y, Vec3::Z));
    let mut troupe = Troupe::new(0.2, [ada, Member::new(&body, Vec3::X * 3.0, 0.0)]);
    for id in [ADA, BEN] {
        let board = Object::fixed(Shape::cuboid(Vec3::new(0.8, thickness, 0.6)).unwrap());
        let place = Isometry::at(Vec3::new(-0.2, 1.2 - 0.5 * thickness, 0.42));
        troupe.room.peer_mut(id).unwrap().objects_mut().add(ObjectId(1), board, place).unwrap();
    }
    troupe.run(0.5);
    troupe
}

#[test]
fn a_hand_stops_on_a_board_however_thin_slides_over_it_and_slips_through_from_30_cm() {
    for thickness in [0.005, 1.0] {
        let mut troupe = over_a_board(thickness);
        let on_top = |troupe: &Troupe| {
            assert!(troupe.viewers().all(|it| troupe.palm(it, HER_HAND).y > 1.18))
        };
        troupe.carry(HER_HAND, Vec3::new(-0.3, 1.1, 0.2), 0.1, on_top);
        troupe.carry(HER_HAND, Vec3::new(-0.1, 1.1, 0.2), 1.0, on_top);
        troupe.carry(HER_HAND, Vec3::new(-0.1, 0.95, 0.2), 1.0, on_top);
        troupe.run(1.0);
        for viewer in troupe.viewers() {
            let palm = troupe.palm(viewer, HER_HAND);
            assert!((palm.y - 1.2).abs() < 0.002 && palm.x > -0.17, "{palm}");
        }
        troupe.carry(HER_HAND, Vec3::new(-0.2, 0.86, 0.2), 0.5, |_| ());
        troupe.run(1.5);
        assert!(
            troupe.viewers().all(|viewer| troupe.shift(viewer, HER_HAND) < 1e-3),
            "{thickness} m"
        );
    }
}

#[test]
fn a_hand_that_passes_through_an_arm_or_a_hand_is_not_dragged_along() {
    let body = Skeleton::mannequin();
    for along in [0.0, 0.08, 0.16, 0.24] {
        let (mut ada, mut ben) = (
            Member::new(&body, Vec3::new(-0.3, 0.0, 0.0), 0.25),
            Member::new(&body, Vec3::new(0.17, 0.0, -0.3), 0.0),
        );
        ben.palms[Side::Right] =
            Some(palm(Side::Right, Vec3::new(0.0, 1.15, 0.15), Vec3::X, Vec3::Z));
        ada.palms[Side::Right] =
            Some(palm(Side::Right, Vec3::new(0.0, 1.6, 0.15 - along), Vec3::NEG_Y, Vec3::X));
        let mut troupe = Troupe::new(0.2, [ada, ben]);
        let is_free =
            |troupe: &Troupe| assert!(troupe.viewers().all(|it| troupe.shift(it, HER_HAND) < 0.1));
        troupe.carry(HER_HAND, Vec3::new(-0.1, 0.85, 0.15 - along), 0.5, is_free);
        troupe.carry(HER_HAND, Vec3::new(-0.1, 0.85, 0.15 - along), 0.6, is_free);
        assert!(troupe.viewers().all(|viewer| troupe.shift(viewer, HER_HAND) < 1e-3));
    }
}

/// The shipped pat, with an onlooker. Shows `watch` every screen from when the hand rests until it lifts.
fn pat(link: Link, edit: [&str; 2], mut watch: impl FnMut(&Peer)) {
    let text = include_str!("../../../scenes/head-pat.toml").replace(edit[0], edit[1]);
    let text = text.replacen("\n]", "\n{ name = \"cy\", position = [3, 0, 0] }]", 1);
    let mut replay =
        Replay::new(&Scene::parse("pat.toml", &text).unwrap(), link, &Settings::default());
    while let Some(now) = replay.step() {
        for (_, screen) in replay.screens() {
            let late = screen.player(ADA).map_or(f64::NAN, |ada| ada.delay);
            if (4.9..11.8).contains(&(now - late)) {
                watch(screen);
            }
        }
    }
}

#[test]
fn a_pat_stays_on_a_swaying_head_on_every_screen() {
    for (latency, loss) in [(0.2, 0.0), (0.5, 0.0), (0.5, 0.1), (1.0, 0.0)] {
        let mut link = Link::with_latency(latency);
        link.loss = loss;
        let [allowed, forbidden] = [["", ""], ["\"head\"]", "]"]].map(|edit| {
            let mut frames = [[0.0_f32; 2]; 3];
            pat(link, edit, |screen| {
                let [near, all] = &mut frames[screen.id().0 as usize];
                (*near, *all) =
                    (*near + f32::from(off_skin(screen, &[Bone::Head]).abs() <= 0.01), *all + 1.0);
            });
            frames.map(|[near, all]| 100.0 * near / all)
        });
        println!(
            "{latency} s, loss {loss}: on the skin in {allowed:.1?}% of frames; {forbidden:.1?} without"
        );
        assert!(allowed.iter().all(|&share| share >= 99.0));
        assert!(latency > 0.5 || forbidden[1] < 90.0, "the scene does not test anything");
    }
}

#[test]
fn stroking_adds_at_most_150_bytes_a_second() {
    for (latency, loss) in [(0.0, 0.0), (0.2, 0.0), (0.5, 0.0), (0.5, 0.1), (1.0, 0.0)] {
        let [with, without] = [Parts::ALL, Parts::NONE].map(|allowed| {
            let mut troupe = before_ben(latency, true, allowed);
            let mut link = Link::with_latency(latency);
            link.loss = loss;
            troupe.room.set_link(link);
            let sent = |troupe: &Troupe| [ADA, BEN].map(|id| troupe.peer(id).traffic().bytes_sent);
            let before = sent(&troupe);
            for stroke in 0..20 {
                troupe.carry(
                    HER_HAND,
                    Vec3::new(0.0, [1.12, 1.34][stroke % 2], -0.08),
                    0.5,
                    |_| (),
                );
            }
            assert_eq!(
                troupe.seen(BEN, ADA).holds[Side::Right].touched().is_some(),
                allowed == Parts::ALL
            );
            let after = sent(&troupe);
            // Each sends to two others, for ten seconds.
            (after[0] - before[0] + after[1] - before[1]) as f32 / 20.0
        });
        println!("{latency} s, loss {loss}: stroking adds {:.0} bytes a second", with - without);
        assert!(with - without <= 150.0);
    }
}

#[test]
fn in_a_hug_of_tall_and_short_both_take_the_back() {
    for (tall, short) in [(1.0, 1.0), (1.1, 0.85), (1.15, 0.7)] {
        let bodies = [tall, short].map(|size| Skeleton::mannequin().scaled(size).unwrap());
        let mut members = [0, 1].map(|it| {
            Member::new(&bodies[it], Vec3::Z * (0.22 * it as f32 - 0.11), 0.5 * it as f32)
        });
        let hug = |member: &Member, side: Side, reach: f32| {
            // No higher than the middle of the shorter one's head.
            let level =
                (0.95 * member.skeleton.rest(Bone::UpperChest).y).min(0.93 * bodies[1].height());
            member.place
                * palm(
                    side,
                    Vec3::new((0.35 - 0.9 * reach) * side.sign(), level, 0.05 + reach),
                    Vec3::NEG_Z,
                    Vec3::X * -side.sign(),
                )
        };
        for member in &mut members {
            member.palms = Side::BOTH.map(|side| Some(hug(member, side, 0.0)));
        }
        let mut troupe = Troupe::new(0.2, members);
        troupe.watch(2.0, |troupe, done| {
            for member in &mut troupe.members {
                member.palms =
                    Side::BOTH.map(|side| Some(hug(member, side, 0.3 * (2.0 * done).min(1.0))));
            }
        });
        for is_closed in [false, true] {
            troupe
                .members
                .iter_mut()
                .for_each(|it| it.hands.iter_mut().for_each(|hand| hand.grip = is_closed));
            troupe.run(1.0);
            for (who, side) in
                [ADA, BEN].into_iter().flat_map(|who| Side::BOTH.map(|side| (who, side)))
            {
                let (part, hold) =
                    (troupe.peer(who).part_under(who, side), troupe.seen(who, who).holds[side]);
                assert!(
                    part.is_some_and(|it| (Parts::BACK | Parts::WAIST).allows(it)),
                    "{tall} and {short}: {who} has {hold:?}"
                );
            }
        }
    }
}

#[test]
fn someone_who_may_not_touch_me_cannot_make_my_own_hand_feel_them() {
    let mut troupe = before_ben(0.2, false, Parts::ALL);
    troupe.members[1].place.position.z = 0.6;
    troupe.room.peer_mut(ADA).unwrap().set_consent(Consent::none());
    troupe.run(3.0);
    troupe.watch(4.0, |troupe, done| {
        troupe.members[1].place.position.z = 0.6 - 0.75 * (2.0 * done).min(1.0);
        assert_eq!(troupe.peer(ADA).haptics(Side::Right), 0.0);
    });
    assert!(troupe.shift(ADA, HER_HAND) > 0.02, "he has not come up against her hand");
    assert!(troupe.events.iter().all(|it| it.0 != ADA), "{:?}", troupe.events);
}

#[test]
fn claimed_touches_come_from_nearby_and_at_most_five_times_a_second() {
    use handfast::interaction::{self, BasePose, HoldState, Interaction};
    let skeleton = Skeleton::mannequin();
    for (distance, expected) in [(0.8, 9..=10), (5.0, 0..=0)] {
        let mut screen = Interaction::new(BEN, Default::default());
        let mut poses = [ADA, BEN].map(|id| (id, BasePose(Pose::rest(&skeleton))));
        poses[0].1.0.transform(Isometry::at(Vec3::Z * distance));
        let touch = Hold::Touching {
            target: Target::hand(BEN, Side::Left),
            spot: Vec3::ZERO,
            resting: false,
        };
        let touches = (1..=180).filter(|&version| {
            let hold = if version % 2 == 0 { touch } else { Hold::Free };
            screen.receive_hold(ADA, Side::Left, HoldState { version, time: 0.0, hold });
            let players =
                poses.iter().map(|(id, pose)| interaction::Player::new(*id, &skeleton, pose));
            screen.step(f64::from(version) / 90.0, players, &[HandInput::OPEN; 2]);
            screen.events().iter().any(|it| matches!(it, interaction::Event::Touched(_)))
        });
        assert!(expected.contains(&touches.count()));
    }
}

#[test]
fn a_hand_that_wipes_a_table_is_as_prompt_on_other_screens_as_its_pose() {
    let mut troupe = over_a_board(0.05);
    troupe.carry(HER_HAND, Vec3::new(-0.3, 1.19, 0.3), 1.0, |_| ());
    troupe.run(1.0);
    for x in [0.0, -0.3, 0.0, -0.3] {
        troupe.carry(HER_HAND, Vec3::new(x, 1.19, 0.3), 0.5, |troupe| {
            assert!(troupe.shift(BEN, HER_HAND) < 0.02)
        });
    }
    assert!(troupe.seen(BEN, ADA).holds[Side::Right].touched().is_some());
}
