//! Palms that are offered, and strike.

use handfast::Hold;

use super::troupe::{Member, Troupe, palm};
use super::*;

const HANDS: [(PlayerId, Side); 2] = [(ADA, Side::Right), (BEN, Side::Right)];
/// In each one's own space.
const RAISED: Vec3 = Vec3::new(-0.15, 1.6, 0.12);
const STRUCK: Vec3 = Vec3::new(0.0, 1.6, 0.4);

fn raised(latency: f64) -> Troupe {
    let body = Skeleton::mannequin();
    let members = [0.0, 0.5].map(|turns| {
        let mut member = Member::new(&body, Vec3::Z * (1.6 * turns - 0.4), turns);
        member.palms[Side::Right] =
            Some(member.place * palm(Side::Right, RAISED, Vec3::Z, Vec3::Y));
        member
    });
    Troupe::new(latency, members.into_iter().chain([Member::new(&body, Vec3::X * 3.0, 0.0)]))
}

/// What one screen shows of a high five.
#[derive(Clone, Copy, Debug)]
struct Seen {
    nearest: f32,
    claps: usize,
    felt: f32,
    /// The furthest that the viewer's own palm is drawn from its controller.
    own_shift: f32,
    /// The furthest that the other palm comes forward again, from 0.6 s after the clap.
    late_advance: f32,
}

/// Each strikes so many seconds in, or never.
fn strike(troupe: &mut Troupe, starts: [Option<f64>; 2]) -> [Seen; 3] {
    let mut seen =
        [Seen { nearest: 9.0, claps: 0, felt: 0.0, own_shift: 0.0, late_advance: 0.0 }; 3];
    let (begun, mut met) = (troupe.now, [None; 3]);
    troupe.watch(4.0, |troupe, _| {
        for (viewer, seen) in troupe.viewers().zip(&mut seen) {
            let (me, gap) = (
                viewer.0 as usize,
                troupe.palm(viewer, HANDS[0]).distance(troupe.palm(viewer, HANDS[1])),
            );
            (seen.nearest, seen.claps) = (seen.nearest.min(gap), troupe.touches(viewer));
            seen.felt = seen.felt.max(troupe.peer(viewer).haptics(Side::Right));
            seen.own_shift = seen.own_shift.max(troupe.shift(viewer, (viewer, Side::Right)));
            met[me] = met[me].or((gap < 0.01).then_some(troupe.now));
            if me < 2 && met[me].is_some_and(|met| troupe.now > met + 0.6) {
                let theirs = troupe.members[1 - me].place.local(troupe.palm(viewer, HANDS[1 - me]));
                seen.late_advance = seen.late_advance.max(theirs.z - RAISED.z);
            }
        }
        for (member, start) in troupe.members.iter_mut().zip(starts) {
            let time = start.map_or(0.0, |start| troupe.now - begun - start) as f32;
            let out = handfast::ik::smoothstep(time / 0.2)
                - handfast::ik::smoothstep((time - 0.25) / 0.35);
            member.palms[Side::Right] =
                Some(member.place * palm(Side::Right, RAISED.lerp(STRUCK, out), Vec3::Z, Vec3::Y));
        }
    });
    seen
}

#[test]
fn both_strike_and_every_screen_shows_one_clap() {
    for (latency, later) in LATENCIES.into_iter().flat_map(|it| [(it, 0.0), (it, 0.1)]) {
        let mut troupe = raised(latency);
        assert_eq!(troupe.seen(CY, ADA).holds[Side::Right], Hold::Offered(BEN));
        let seen = strike(&mut troupe, [Some(0.0), Some(later)]);
        assert!(
            seen.iter().all(|it| it.nearest < 0.01 && it.claps == 1),
            "{latency} s, {later}: {seen:?}"
        );
        assert!(
            seen[..2].iter().all(|it| it.felt > 0.5 && it.late_advance < 0.03),
            "{latency} s, {later}: {seen:?}"
        );
        assert!(seen[0].own_shift < 0.05, "{latency} s, {later}: {seen:?}");
    }
}

#[test]
fn one_strikes_and_both_feel_it() {
    for latency in LATENCIES {
        let seen = strike(&mut raised(latency), [Some(0.0), None]);
        assert!(seen.iter().all(|it| it.nearest < 0.01 && it.claps == 1), "{latency} s: {seen:?}");
        assert!(seen[..2].iter().all(|it| it.felt > 0.5));
    }
}

#[test]
fn a_strike_moves_no_hand_that_is_not_offered_or_not_allowed() {
    let (mut lowered, mut forbidding) = (raised(0.2), raised(0.2));
    lowered.members[1].palms[Side::Right] = None;
    forbidding.room.peer_mut(BEN).unwrap().set_consent(Consent::none());
    for troupe in [&mut lowered, &mut forbidding] {
        troupe.run(1.5);
        let ada = troupe.members[0].place;
        troupe.carry(HANDS[0], ada * STRUCK, 0.15, |troupe| {
            assert_eq!(troupe.shift(ADA, HANDS[1]), 0.0)
        });
        troupe.watch(1.0, |troupe, _| assert_eq!(troupe.shift(BEN, HANDS[1]), 0.0));
        assert_eq!(troupe.touches(BEN), 0);
    }
}

#[test]
fn waving_at_each_other_is_no_high_five() {
    let mut troupe = raised(0.2);
    troupe.watch(3.0, |troupe, _| {
        let aside = Vec3::X * 0.2 * (0.5 - 0.5 * (2.0 * TAU * troupe.now as f32).cos());
        let ada = &mut troupe.members[0];
        ada.palms[Side::Right] =
            Some(ada.place * palm(Side::Right, RAISED + aside, Vec3::Z, Vec3::Y));
        assert!(
            [ADA, BEN]
                .iter()
                .all(|&viewer| HANDS.iter().all(|&hand| troupe.shift(viewer, hand) == 0.0))
        );
    });
    assert_eq!(troupe.touches(ADA) + troupe.touches(BEN), 0);
}

#[test]
fn a_strike_from_too_far_raises_no_clap_unless_the_palms_meet() {
    for back in [0.1, 0.2, 0.3, 0.4] {
        let mut troupe = raised(0.3);
        troupe.members[1].place.position.z += back;
        let ben = &mut troupe.members[1];
        ben.palms[Side::Right] = Some(ben.place * palm(Side::Right, RAISED, Vec3::Z, Vec3::Y));
        troupe.run(2.0);
        let [seen, ..] = strike(&mut troupe, [Some(0.0), None]);
        assert!(
            if seen.claps > 0 { seen.nearest < 0.025 } else { seen.nearest > 0.005 },
            "{back}: {seen:?}"
        );
    }
}
