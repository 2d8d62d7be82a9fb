//! Taking hands as people do: with no named target.

use handfast::Hold;

use super::*;

const RUNS: u64 = 30;

fn within(random: &mut fastrand::Rng, least: f32, most: f32) -> f32 {
    least + (most - least) * random.f32()
}

fn smooth(x: f64) -> f32 {
    let x = x.clamp(0.0, 1.0) as f32;
    x * x * (3.0 - 2.0 * x)
}

/// Ben holds out both hands and does not keep them still. Ada reaches for one where she sees it,
/// late and a little off, and closes; he closes later, or never. Returns whether each grab took
/// the intended hand, and the worst jolt.
fn handshake(latency: f64, seed: u64) -> (Vec<bool>, f32) {
    let random = &mut fastrand::Rng::with_seed(seed);
    let mut link = Link::with_latency(latency);
    link.seed = seed;
    let mut stage = Stage::couple(link);
    let (hers, his) = (Side::BOTH[random.usize(..2)], Side::BOTH[random.usize(..2)]);
    let error = Vec3::from_array([(); 3].map(|()| within(random, -0.04, 0.04)));
    let (pace, reaching) = (within(random, 1.0, 3.0), f64::from(within(random, 0.5, 1.0)));
    let answer = (!seed.is_multiple_of(4)).then(|| f64::from(within(random, 0.3, 1.5)));
    let nearer = within(random, 0.28, 0.42);

    let (start, mut jolts, mut seen) = (stage.now, Jolts::default(), None);
    let (sets_off, place) = (1.0 + stage.delay, stage.person(BEN).place.position);
    stage.watch(sets_off + reaching + 1.5 + stage.delay + 1.0, |stage| {
        let time = stage.now - start;
        let (sin, cos) = (pace * time as f32).sin_cos();
        let ben = stage.person(BEN);
        ben.place.position = place + Vec3::NEG_Z * nearer * smooth(time);
        ben.palms =
            Side::BOTH.map(|side| on(side, OFFERED) + Vec3::new(sin, cos - 1.0, 0.0) * 0.05);
        ben.hands[his].grip = answer.is_some_and(|answer| time > sets_off + reaching + answer);

        let target = stage.palm(ADA, BEN, his).position + error;
        let seen: &mut Vec3 = seen.get_or_insert(target);
        let ada = stage.person(ADA);
        if !ada.hands[hers].grip {
            *seen = seen.lerp(target, 0.06);
        }
        ada.palms[hers] =
            on(hers, OFFERED).lerp(ada.place.local(*seen), smooth((time - sets_off) / reaching));
        ada.palms[hers.other()] = on(hers.other(), OFFERED.lerp(HANGING, smooth(time * 2.0)));
        ada.hands[hers].grip = time > sets_off + reaching;
        jolts.watch(stage);
    });

    let took = |holder, side: Side, target| {
        (stage.viewers().into_iter())
            .all(|viewer| stage.seen(viewer, holder).holds[side].held() == Some(target))
    };
    let mut grabs = vec![took(ADA, hers, Target::hand(BEN, his))];
    grabs.extend(answer.map(|_| took(BEN, his, Target::hand(ADA, hers))));
    if grabs[0] {
        for viewer in stage.viewers() {
            // Both palms face down, so a hand that comes from above lies on the other's back.
            let [her, him] = [(ADA, hers), (BEN, his)].map(|(id, side)| {
                let (hand, shape) =
                    (stage.seen(viewer, id).shown[side.hand()], stage.skeleton.hand(side));
                [hand * shape.palm, hand * shape.back()]
            });
            let gap =
                her[0].distance(him[0]).min(her[0].distance(him[1])).min(her[1].distance(him[0]));
            assert!(gap < 0.01, "{gap} m apart at {latency} s with seed {seed}");
        }
    }
    (grabs, jolts.worst)
}

#[test]
fn the_intended_hand_wins_and_nothing_pops() {
    for (latency, first) in LATENCIES.into_iter().zip((0..).step_by(RUNS as usize)) {
        let (grabs, jolts): (Vec<_>, Vec<_>) =
            (first..first + RUNS).map(|seed| handshake(latency, seed)).unzip();
        let (grabs, worst) = (grabs.concat(), jolts.into_iter().fold(0.0, f32::max));
        let won = grabs.iter().filter(|&&won| won).count();
        println!("{latency} s: {won} of {} grabs, worst jolt {:.1} cm", grabs.len(), worst * 100.0);
        assert!(won * 100 >= grabs.len() * 95 && worst < 0.04);
    }
}

#[test]
fn open_hands_are_drawn_together_smoothly_on_every_screen() {
    for latency in LATENCIES {
        let mut stage = Stage::couple(Link::with_latency(latency));
        let (start, place, mut jolts) =
            (stage.now, stage.person(BEN).place.position, Jolts::default());
        // The palms come to rest 8 cm apart.
        stage.watch(2.0 + 2.0 * stage.delay + 1.0, |stage| {
            stage.person(BEN).place.position =
                place + Vec3::NEG_Z * 0.36 * smooth((stage.now - start) / 2.0);
            jolts.watch(stage);
        });
        for viewer in stage.viewers() {
            assert_eq!(
                stage.seen(viewer, ADA).holds[Side::Left],
                Hold::Attracted(Target::hand(BEN, Side::Right))
            );
            assert!((0.001..0.03).contains(&stage.gap(viewer, ADA, BEN)));
        }
        assert!(jolts.worst < 0.01, "a jolt of {} m at {latency} s", jolts.worst);
    }
}

#[test]
fn a_passing_hand_does_not_snag() {
    let mut stage = Stage::couple(Link::with_latency(0.2));
    stage.person(BEN).place.position = Vec3::new(-1.5, 0.0, 0.18);
    stage.settle();
    stage.watch(2.0, |stage| {
        stage.person(BEN).place.position.x += 1.5 / FRAME_RATE as f32;
        assert!(
            stage
                .viewers()
                .into_iter()
                .all(|viewer| stage.is_unmoved(viewer, ADA) && stage.is_unmoved(viewer, BEN))
        );
    });
}

#[test]
fn a_hand_between_two_others_does_not_flicker() {
    let mut stage = Stage::couple(Link::with_latency(0.0));
    stage.person(BEN).place.position.z = 0.11;
    stage.person(BEN).palms = Side::BOTH.map(|side| on(side, OFFERED.with_x(0.1)));
    stage.person(ADA).palms = [OFFERED.with_x(0.0), on(Side::Right, HANGING)];
    stage.settle();
    let chosen = stage.seen(ADA, ADA).holds[Side::Left];
    assert!(matches!(chosen, Hold::Attracted(_)));
    stage.watch(2.0, |stage| {
        stage.person(ADA).palms[Side::Left].x = 0.005 * (stage.now as f32 * 20.0).sin();
        assert_eq!(stage.seen(ADA, ADA).holds[Side::Left], chosen);
    });
}

#[test]
fn a_fist_that_closed_long_ago_takes_nothing() {
    let mut stage = Stage::couple(Link::with_latency(0.2));
    stage.person(BEN).hands[Side::Right] = HandInput::CLOSED;
    stage.run(2.5);
    stage.person(ADA).hands[Side::Left] = HandInput::holding(Target::hand(BEN, Side::Right));
    stage.settle();
    assert_eq!(stage.seen(BEN, BEN).holds[Side::Right], Hold::Free);
}
