use handfast::ik::Bone;

use super::*;

/// From Ada's first step until both have stood still for a while, so the start and stop count.
const WALK: std::ops::Range<f64> = 5.0..38.0;

#[test]
fn two_who_walk_together_stay_in_touch() {
    for link in links() {
        let (mut touching, mut frames) = ([0_u16; 2], [0_u16; 2]);
        let replay = play(&shipped("walk-together"), link, |now, screen| {
            if WALK.contains(&now) {
                let palms = palm(screen, ADA, Side::Right).zip(palm(screen, BEN, Side::Left));
                let viewer = screen.id().0 as usize;
                touching[viewer] += u16::from(palms.is_some_and(|(a, b)| a.distance(b) <= 0.01));
                frames[viewer] += 1;
            }
        });
        let [leader, follower] =
            [0, 1].map(|at| 100.0 * f32::from(touching[at]) / f32::from(frames[at]));
        println!(
            "{}: touching {leader:.1}% for the leader, {follower:.1}% for the follower",
            describe(link)
        );
        assert!(leader.min(follower) >= 99.5);
        for (_, screen) in replay.screens() {
            assert!(screen.player(screen.id()).unwrap().base[Bone::Hips].position.length() > 35.0);
        }
    }
}

#[test]
fn a_ladder_lifts_the_climber_and_holds_their_hands() {
    for link in links() {
        let mut highest = [0.0_f32; 2];
        let mut since = [[0.0; 2]; 2];
        let replay = play(&shipped("ladder"), link, |now, screen| {
            let Some(climber) = screen.player(ADA) else { return };
            let viewer = screen.id().0 as usize;
            highest[viewer] = highest[viewer].max(climber.shown[Bone::LeftFoot].position.y);
            for side in Side::BOTH {
                match grip(screen, ADA, side) {
                    None => since[viewer][side] = now,
                    Some(_) if now < since[viewer][side] + BLEND => {}
                    Some(rung) => {
                        let gap = rung.distance(palm(screen, ADA, side).unwrap());
                        assert!(gap < 0.01, "{}: {gap} m off a rung at {now} s", describe(link));
                    }
                }
            }
        });
        assert!(highest.iter().all(|foot| (1.1..1.5).contains(foot)), "{highest:?}");
        let climber = replay.room().peer(ADA).unwrap();
        assert!(climber.player(ADA).unwrap().base[Bone::LeftFoot].position.y < 0.2);
    }
}
