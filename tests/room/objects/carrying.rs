use std::collections::BTreeMap;

use handfast::Event;
use handfast::interaction::ObjectEvent;

use super::*;

/// Ada dances and walks with a box, while Ben watches. Her free hand brushes it, which is not to count.
const CARRY: &str = r#"
    duration = 12
    player = [{ name = "ada", dance = "lead" }, { name = "ben", position = [2, 0, 0] }]
    object = [{ name = "box", shape = "box", size = [0.3, 0.2, 0.2], position = [0, 1, 0.5], movable = true, solid = false }]
    walk = [{ player = "ada", from = 7, to = 10, velocity = [0, 0, 1.5], turn = 40 }]
"#;
const HOLD: &str =
    r#"hold = [{ player = "ada", hand = "left", target = "box", from = 3, to = 12 }]"#;

/// Shows `watch` the distance of each palm from its grip on an object, once the screen's grabs
/// and releases have blended.
fn watch_grips(scene: &Scene, link: Link, mut watch: impl FnMut(&Peer, PlayerId, Side, f32)) {
    let mut changed = BTreeMap::new();
    play(scene, link, |now, screen| {
        if screen
            .events()
            .iter()
            .any(|event| matches!(event, Event::Grabbed(_) | Event::Released(..)))
        {
            changed.insert(screen.id(), now);
        }
        if changed.get(&screen.id()).is_some_and(|changed| now >= changed + BLEND) {
            for (player, side) in
                screen.players().flat_map(|it| Side::BOTH.map(|side| (it.id, side)))
            {
                if let Some((grip, palm)) =
                    grip(screen, player, side).zip(palm(screen, player, side))
                {
                    watch(screen, player, side, grip.distance(palm));
                }
            }
        }
    });
}

fn assert_stays_in_the_hand(scene: &Scene) {
    for link in links() {
        let (mut widest, mut frames) = (0.0_f32, [0; 2]);
        watch_grips(scene, link, |screen, _, _, gap| {
            widest = widest.max(gap);
            frames[screen.id().0 as usize] += 1;
        });
        println!("{}: at most {:.3} mm from the palm", describe(link), 1000.0 * widest);
        assert!(widest <= 0.001 && frames.iter().all(|&frames| frames > 300), "{frames:?}");
    }
}

#[test]
fn a_carried_object_stays_in_the_hand_on_every_screen() {
    assert_stays_in_the_hand(&written(&format!("{CARRY}{HOLD}")));
}

#[test]
#[ignore = "needs the motion capture in ../shared/data"]
fn a_carried_object_stays_in_the_hand_of_a_captured_dancer() {
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data");
    for (clip, partner) in [("salsa-14.a", "salsa-14.b"), ("salsa-05.b", "salsa-05.a")] {
        assert_stays_in_the_hand(&written(&format!(
            r#"player = [
                {{ name = "ada", motion = '{data}/duets/{clip}.bvh', start_frame = 10 }},
                {{ name = "ben", motion = '{data}/duets/{partner}.bvh', start_frame = 10 }},
            ]
            object = [{{ name = "box", shape = "box", size = [0.3, 0.2, 0.2], position = [0, 1, 0.5], movable = true }}]
            hold = [
                {{ player = "ada", hand = "left", target = "box", from = 3, to = 12 }},
                {{ player = "ada", hand = "right", target = "ben.leftHand", from = 0, to = 12 }},
                {{ player = "ben", hand = "left", target = "ada.rightHand", from = 0, to = 12 }},
            ]"#
        )));
    }
}

#[test]
fn carrying_adds_no_bytes() {
    let sent = |hold: &str, link| {
        let mut sent = Vec::new();
        play(&written(&format!("{CARRY}{hold}")), link, |now, screen| {
            if screen.id() == ADA && (7.5..11.5).contains(&now) {
                assert_eq!(thing(screen).is_held(), !hold.is_empty());
                sent.push(screen.traffic().bytes_sent);
            }
        });
        sent[sent.len() - 1] - sent[0]
    };
    for mut link in links() {
        // The grab shifts which later packets are lost, and so what is repeated.
        let (seeds, slack) = if link.loss > 0.0 { (8, 1.01) } else { (1, 1.0) };
        let [carrying, empty_handed] = [HOLD, ""].map(|hold| {
            let runs = (0..seeds).map(|seed| {
                link.seed = seed;
                sent(hold, link)
            });
            runs.sum::<u64>() as f64 / (4 * seeds) as f64
        });
        println!("{}: {carrying:.0} bytes a second, and {empty_handed:.0} without", describe(link));
        assert!(carrying <= empty_handed * slack);
    }
}

#[test]
fn a_plank_stays_in_every_hand_that_can_reach_it() {
    for link in links() {
        let (mut widest, mut in_reach, mut held) = (0.0_f32, 0.0, 0.0);
        watch_grips(&shipped("plank"), link, |screen, player, side, gap| {
            let (spot, body) =
                (grip(screen, player, side).unwrap(), screen.player(player).unwrap());
            held += 1.0;
            let wrist =
                body.shown[side.hand()].position + spot - palm(screen, player, side).unwrap();
            if wrist.distance(body.shown[side.upper_arm()].position)
                <= body.skeleton.arm_length(side)
            {
                widest = widest.max(gap);
                in_reach += 1.0;
            }
        });
        let share = 100.0 * in_reach / held;
        println!(
            "{}: at most {:.2} mm from a palm, {share:.1}% in reach",
            describe(link),
            1000.0 * widest
        );
        assert!(widest <= 0.01 && share > 80.0 && held > 6000.0);
    }
}

#[test]
fn what_two_dancers_hold_never_flips() {
    let scene = written(
        r#"player = [{ name = "ada", dance = "lead" }, { name = "ben", dance = "follow" }]
        object = [{ name = "box", shape = "box", size = [0.3, 0.2, 0.2], position = [0, 1, 0], movable = true }]
        hold = [
            { player = "ada", hand = "right", target = "box", from = 2, to = 16 },
            { player = "ben", hand = "right", target = "box", from = 2, to = 16 },
        ]"#,
    );
    for link in links() {
        let mut last = BTreeMap::new();
        play(&scene, link, |now, screen| {
            let rotation = thing(screen).pose().rotation;
            let turn =
                last.insert(screen.id(), rotation).map_or(0.0, |it| it.angle_between(rotation));
            assert!(turn < 0.4, "{}: {turn} radians at {now} s", describe(link));
        });
    }
}

#[test]
fn a_grab_responds_in_the_same_frame() {
    for (link, ownership) in
        links().flat_map(|link| ["grabber", "granted", "local"].map(|it| (link, it)))
    {
        let scene = written(&format!(
            r#"player = [{{ name = "ada", position = [2, 0, 0] }}, {{ name = "ben" }}]
            object = [{{ name = "ball", shape = "sphere", radius = 0.1, position = [0, 1, 0.5], movable = true, ownership = "{ownership}" }}]
            hold = [{{ player = "ben", hand = "left", target = "ball", from = 4, to = 4.1 }}]"#
        ));
        let mut checked = false;
        play(&scene, link, |now, screen| {
            if screen.id() == BEN && now <= 4.0 {
                let moved = thing(screen).pose() != scene.props()[0].pose();
                let told = screen.events().iter().any(|event| matches!(event, Event::Grabbed(_)));
                let felt = screen.haptics(Side::Left) > 0.9;
                assert_eq!([moved, told, felt], [now == 4.0; 3], "{}, {ownership}", describe(link));
                checked |= now == 4.0;
            }
        });
        assert!(checked);
    }
}

/// The greatest change of the first object's step from one frame to the next, on any screen
/// before `until`, in metres. A jump of that size would show as just that.
fn sharpest_jolt(scene: &Scene, link: Link, until: f64, mut watch: impl FnMut(f64, &Peer)) -> f32 {
    let (mut paths, mut sharpest) = (BTreeMap::new(), 0.0_f32);
    play(scene, link, |now, screen| {
        watch(now, screen);
        let position = thing(screen).pose().position;
        let [before, last] = paths.entry(screen.id()).or_insert([position; 2]);
        if now < until {
            sharpest = sharpest.max((position - *last).distance(*last - *before));
        }
        (*before, *last) = (*last, position);
    });
    sharpest
}

#[test]
fn a_hand_over_blends() {
    for link in links() {
        let jolt = sharpest_jolt(&shipped("hand-over"), link, 11.0, |now, screen| {
            if (10.5..11.0).contains(&now) {
                assert!(thing(screen).pose().position.y > 1.3);
            }
            // Each loss costs the news another round trip.
            if now > if link.loss > 0.0 { 12.5 } else { 10.5 } {
                assert_eq!(thing(screen).owner(), Some(BEN), "{}", describe(link));
            }
        });
        println!("{}: the sharpest jolt is {:.1} mm", describe(link), 1000.0 * jolt);
        assert!(jolt < 0.01);
    }
}

#[test]
fn a_lost_claim_blends() {
    let scene = written(
        r#"player = [{ name = "ada", position = [0, 0, -0.5] }, { name = "ben", position = [0, 0, 0.5], facing = 180 }, { name = "cleo", position = [2, 0, 0] }]
        object = [{ name = "ball", shape = "sphere", radius = 0.1, position = [0, 1, 0], movable = true, sharing = "take" }]
        hold = [
            { player = "ada", hand = "left", target = "ball", from = 4, to = 9 },
            { player = "ben", hand = "left", target = "ball", from = 4, to = 9 },
        ]"#,
    );
    for link in links() {
        let mut losers = Vec::new();
        let jolt = sharpest_jolt(&scene, link, 9.0, |now, screen| {
            if screen
                .events()
                .iter()
                .any(|event| matches!(event, Event::Object(ObjectEvent::Lost(_))))
            {
                losers.push(screen.id());
            }
            if (8.5..9.0).contains(&now) {
                assert!(
                    grip(screen, BEN, Side::Left)
                        .unwrap()
                        .distance(palm(screen, BEN, Side::Left).unwrap())
                        < 0.001
                );
            }
        });
        println!(
            "{}: the sharpest jolt is {:.1} mm, over a metre's way",
            describe(link),
            1000.0 * jolt
        );
        assert!(jolt < 0.02 && losers == [ADA], "{losers:?}");
    }
}

#[test]
fn a_throw_leaves_at_the_speed_of_the_hand_and_is_caught() {
    for link in links() {
        let (mut last, mut fastest, mut thrown) = (Vec3::ZERO, 0.0_f32, Vec3::ZERO);
        let mut seen = BTreeMap::new();
        let replay = play(&shipped("throw-and-catch"), link, |now, screen| {
            let position = thing(screen).pose().position;
            if screen.id() == ADA && (3.9..4.2).contains(&now) {
                let speed = 90.0 * position.distance(std::mem::replace(&mut last, position));
                fastest =
                    fastest.max(if thing(screen).is_held() && now > 4.0 { speed } else { 0.0 });
                for event in screen.events() {
                    if let Event::Object(ObjectEvent::Released(_, motion)) = event {
                        thrown = motion.velocity;
                    }
                }
            }
            let step = seen.insert(screen.id(), position).map_or(0.0, |it| it.distance(position));
            if !thing(screen).is_held()
                && (4.1..4.4).contains(&(now - screen.player(ADA).map_or(0.0, |ada| ada.delay)))
            {
                assert!(link.loss > 0.0 || step > 0.02, "{}: it stalls at {now} s", describe(link));
            }
            if screen.id() == BEN && now < 9.0 {
                assert!(position.y > 0.5, "{}: Ben missed at {now} s", describe(link));
            }
            if (8.8..9.0).contains(&now) {
                assert!(
                    grip(screen, BEN, Side::Left).is_some() && position.y > 1.3,
                    "{}",
                    describe(link)
                );
            }
        });
        assert!(
            (thrown.length() / fastest - 1.0).abs() < 0.1 && fastest > 3.0,
            "{thrown} from {fastest}"
        );
        for (_, screen) in replay.screens() {
            assert!((thing(screen).pose().position.y - 0.06).abs() < 0.002, "it lies on the floor");
        }
    }
}

#[test]
fn what_a_host_without_a_body_drops_falls_smoothly() {
    let scene = written(
        r#"player = [{ name = "host", enters = 99 }, { name = "ben" }]
        object = [{ name = "ball", shape = "sphere", radius = 0.1, position = [0, 30, 2], movable = true }]
        change = [{ at = 4, object = "ball", action = "move", position = [0, 29.999, 2], player = "host" }]"#,
    );
    for link in links().filter(|link| link.loss == 0.0) {
        let mut lowest = f32::MAX;
        let jolt = sharpest_jolt(&scene, link, 6.0, |_, screen| {
            lowest = lowest.min(if screen.id() == BEN {
                thing(screen).pose().position.y
            } else {
                lowest
            });
        });
        assert!(jolt < 0.005 && lowest < 27.0, "{}: {jolt} m", describe(link));
    }
}

#[test]
fn two_hands_stretch_an_object_for_everyone() {
    let scene = written(
        r#"duration = 10
        player = [{ name = "ada" }, { name = "ben", position = [2, 0, 0] }]
        object = [{ name = "box", shape = "box", size = [0.2, 0.2, 0.2], position = [0, 1.1, 0.35], movable = true, gravity = false, two_handed_scale = [0.5, 4] }]
        reach = [
            { player = "ada", hand = "left", from = 0, to = 1, position = [0.1, 1.1, 0.35], palm = [-1, 0, 0] },
            { player = "ada", hand = "right", from = 0, to = 1, position = [-0.1, 1.1, 0.35], palm = [1, 0, 0] },
            { player = "ada", hand = "left", from = 4, to = 5, position = [0.2, 1.1, 0.35], palm = [-1, 0, 0] },
            { player = "ada", hand = "right", from = 4, to = 5, position = [-0.2, 1.1, 0.35], palm = [1, 0, 0] },
        ]
        hold = [{ player = "ada", hand = "left", from = 3, to = 6 }, { player = "ada", hand = "right", from = 3, to = 6 }]"#,
    );
    for link in links() {
        let replay = play(&scene, link, |_, _| {});
        let scales = Vec::from_iter(replay.screens().map(|(_, screen)| thing(screen).scale()));
        assert!(scales[0] == scales[1] && (scales[0] - 2.0).abs() < 0.02, "{scales:?}");
    }
}
