//! More than two hands in one place.

use super::troupe::{Member, Troupe, palm};
use super::*;

/// The metres from the `upper` palm to the back of the `lower` hand.
fn off_back(
    troupe: &Troupe,
    viewer: PlayerId,
    upper: (PlayerId, Side),
    (lower, side): (PlayerId, Side),
) -> f32 {
    let lower = troupe.seen(viewer, lower);
    troupe.palm(viewer, upper).distance(lower.shown[side.hand()] * lower.skeleton.hand(side).back())
}

#[test]
fn three_hands_stack_in_whatever_order_they_close_and_follow_the_lowest() {
    let orders: [&[&[usize]]; 5] =
        [&[&[1], &[2]], &[&[2], &[1], &[0]], &[&[0, 1, 2]], &[&[0], &[1], &[2]], &[]];
    for (order, latency) in orders.into_iter().flat_map(|it| [(it, 0.0), (it, 0.5)]) {
        let members = [0.0, 1.0, 2.0].map(|level: f32| {
            let way = Quat::from_rotation_y(TAU * level / 3.0) * Vec3::Z;
            let mut member = Member::new(&Skeleton::mannequin(), -0.45 * way, level / 3.0);
            member.palms[Side::Right] =
                Some(palm(Side::Right, Vec3::Y * (1.1 + 0.04 * level), Vec3::NEG_Y, way));
            member
        });
        let mut troupe = Troupe::new(latency, members);
        for &together in order {
            together
                .iter()
                .for_each(|&who| troupe.members[who].hands[Side::Right] = HandInput::CLOSED);
            troupe.run(0.5 + 2.0 * latency);
        }
        let hands = [ADA, BEN, CY].map(|id| (id, Side::Right));
        if !order.is_empty() {
            troupe.carry(hands[0], Vec3::new(0.03, 1.2, 0.0), 0.5, |_| ());
        }
        troupe.run(1.0 + latency);
        for viewer in troupe.viewers() {
            let gaps = [0, 1].map(|it| off_back(&troupe, viewer, hands[it + 1], hands[it]));
            assert!(
                gaps.iter().all(|&gap| gap < 0.003),
                "{order:?} at {latency} s on {viewer}: {gaps:?}"
            );
            assert!(viewer != ADA || troupe.shift(viewer, hands[0]) < 1e-3);
        }
    }
}

#[test]
fn two_hands_close_round_one_even_if_both_only_name_it() {
    let mut stage = Stage::couple(Link::with_latency(0.2));
    stage.person(BEN).place.position.z -= 0.4;
    stage.person(BEN).palms = [HANGING, OFFERED.with_x(0.0)];
    stage.join_hands(ADA, BEN);
    stage.person(ADA).hands[Side::Right] = HandInput::holding(Target::hand(BEN, Side::Right));
    stage.settle();
    for viewer in stage.viewers() {
        let back = stage.seen(viewer, BEN).shown[Bone::RightHand]
            * stage.skeleton.hand(Side::Right).back();
        assert!(
            stage.gap(viewer, ADA, BEN) < 1e-3
                && stage.palm(viewer, ADA, Side::Right).position.distance(back) < 2e-3
        );
    }
}

#[test]
fn a_ring_of_hands_on_backs_does_not_climb_itself() {
    let ids = [ADA, BEN, CY];
    let mut stage = Stage::circle(&ids, 0.45, Link::with_latency(0.2));
    for (id, next) in ids.into_iter().zip([BEN, CY, ADA]) {
        stage.person(id).palms[Side::Right] = on(Side::Right, HANGING);
        stage.person(id).hands[Side::Left] =
            HandInput::holding(Target::hand(next, Side::Left)).at(Vec3::Y);
    }
    stage.run(4.0);
    let settled = stage.screens();
    stage.run(1.0);
    assert!(furthest_on_screens(&settled, &stage.screens()) < 1e-3);
}

#[test]
fn hands_that_come_down_together_do_not_lie_in_each_other() {
    let members = [0.0, 1.0, 2.0, 3.0].map(|place: f32| {
        let way = Quat::from_rotation_y(TAU * place / 4.0) * Vec3::Z;
        let mut member = Member::new(&Skeleton::mannequin(), -0.48 * way, place / 4.0);
        member.palms[Side::Right] =
            Some(palm(Side::Right, Vec3::Y * 1.1 - 0.2 * place.min(1.0) * way, Vec3::NEG_Y, way));
        let (lowest, back) = (Target::hand(ADA, Side::Right), Vec3::Y);
        member.hands[Side::Right] =
            if place > 0.0 { HandInput::holding(lowest).at(back) } else { HandInput::OPEN };
        member
    });
    let mut troupe = Troupe::new(0.3, members);
    troupe.run(2.0);
    for viewer in troupe.viewers() {
        let mut heights =
            Vec::from_iter(troupe.viewers().map(|id| troupe.palm(viewer, (id, Side::Right)).y));
        heights.sort_by(f32::total_cmp);
        assert!(
            heights.windows(2).all(|pair| (0.025..0.035).contains(&(pair[1] - pair[0]))),
            "{heights:?}"
        );
    }
}
