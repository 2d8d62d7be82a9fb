//! The two-bone solver, in general and at each singularity.

use handfast_ik::glam::{Quat, Vec3};
use handfast_ik::{TwoBone, TwoBoneSolution};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TOLERANCE: f32 = 1e-4;

fn vector() -> impl Strategy<Value = Vec3> {
    [-1.0f32..1.0, -1.0f32..1.0, -1.0f32..1.0].prop_map(Vec3::from)
}

/// Random directions, and the axes on which hand-made special cases tend to fail.
fn direction() -> impl Strategy<Value = Vec3> {
    let axes = vec![Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
    prop_oneof![3 => vector().prop_map(|v| v.normalize_or(Vec3::X)), 1 => prop::sample::select(axes)]
}

/// Zero, and small numbers of every magnitude.
fn tiny() -> impl Strategy<Value = f32> {
    prop_oneof![1 => Just(0.0), 4 => (-30.0f32..-2.0).prop_map(|power| 10f32.powf(power))]
}

fn limb() -> impl Strategy<Value = TwoBone> {
    let root = prop_oneof![vector(), Just(Vec3::ZERO)];
    (root, vector(), direction(), 0.05f32..0.6, 0.05f32..0.6).prop_map(
        |(root, span, pole, upper, lower)| TwoBone {
            root,
            target: root + span,
            pole,
            upper,
            lower,
        },
    )
}

/// Solves, and checks what holds for every input.
fn sound(limb: TwoBone) -> TwoBoneSolution {
    let solved = limb.solve();
    let (upper, lower) = (solved.middle - limb.root, solved.tip - solved.middle);
    assert!((upper.length() - limb.upper).abs() < TOLERANCE, "{solved:?}");
    assert!((lower.length() - limb.lower).abs() < TOLERANCE, "{solved:?}");
    assert!((solved.hinge.length() - 1.0).abs() < TOLERANCE, "{solved:?}");
    assert!(upper.dot(solved.hinge).abs() < TOLERANCE && lower.dot(solved.hinge).abs() < TOLERANCE);
    assert!(upper.cross(lower).dot(solved.hinge) > -TOLERANCE, "the joint bends backwards");
    solved
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_tip_comes_as_near_as_the_bones_allow(limb in limb()) {
        let solved = sound(limb);
        let distance = limb.root.distance(limb.target);
        let too_far = distance - limb.upper - limb.lower;
        let too_near = (limb.upper - limb.lower).abs() - distance;
        let least = too_far.max(too_near).max(0.0);
        prop_assert!((solved.tip.distance(limb.target) - least).abs() < TOLERANCE);
        prop_assert!((solved.shortfall - least).abs() < TOLERANCE);
    }

    #[test]
    fn the_middle_joint_lies_towards_the_pole(limb in limb()) {
        let across = limb.pole.reject_from(limb.target - limb.root);
        prop_assume!(across.length() > 0.01);
        let solved = sound(limb);
        prop_assert!(solved.hinge.dot(across.normalize()).abs() < TOLERANCE);
        prop_assert!((solved.middle - limb.root).dot(across) > -TOLERANCE);
    }

    #[test]
    fn turning_the_problem_turns_the_answer(limb in limb(), axis in vector()) {
        prop_assume!(limb.pole.reject_from(limb.target - limb.root).length() > 0.01);
        let turn = Quat::from_scaled_axis(2.0 * axis);
        let [root, target, pole] = [limb.root, limb.target, limb.pole].map(|v| turn * v);
        let turned = sound(TwoBone { root, target, pole, ..limb });
        prop_assert!(turned.middle.distance(turn * limb.solve().middle) < 1e-3);
    }

    #[test]
    fn a_target_at_full_reach_or_full_fold(
        limb in limb(), axis in direction(), miss in tiny(), inside: bool, folded: bool,
    ) {
        let edge = if folded { (limb.upper - limb.lower).abs() } else { limb.upper + limb.lower };
        let distance = if inside { edge - miss } else { edge + miss };
        sound(TwoBone { target: limb.root + axis * distance, ..limb });
    }

    #[test]
    fn a_target_on_the_root(limb in limb(), axis in direction(), miss in tiny(), equal: bool) {
        let lower = if equal { limb.upper } else { limb.lower };
        sound(TwoBone { target: limb.root + axis * miss, lower, ..limb });
    }

    #[test]
    fn a_pole_along_the_limb(limb in limb(), off in direction(), miss in tiny(), way in -2.0f32..2.0) {
        sound(TwoBone { pole: (limb.target - limb.root) * way + off * miss, ..limb });
    }

    #[test]
    fn a_pole_of_no_length(limb in limb(), size in tiny(), on_root: bool) {
        let target = if on_root { limb.root } else { limb.target };
        sound(TwoBone { pole: limb.pole * size, target, ..limb });
    }

    #[test]
    fn bones_of_no_length(limb in limb(), no_upper: bool, no_lower: bool, on_root: bool) {
        sound(TwoBone {
            upper: if no_upper { 0.0 } else { limb.upper },
            lower: if no_lower { 0.0 } else { limb.lower },
            target: if on_root { limb.root } else { limb.target },
            ..limb
        });
    }

    #[test]
    fn a_target_and_pole_at_any_distance(
        limb in limb(), axis in direction(), far in 0.0f32..38.0, long in 0.0f32..38.0,
    ) {
        sound(TwoBone { target: axis * 10f32.powf(far), pole: limb.pole * 10f32.powf(long), ..limb });
    }
}
