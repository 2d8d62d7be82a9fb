//! Reflections, frozen poses and noise: live, and mended afterwards.

use handfast_tracking::{GlitchGuard, Sample, mend};

use super::*;

fn danced(frames: usize) -> Vec<Trackers> {
    let body = Skeleton::mannequin();
    (0..frames).map(|frame| Trackers::on(&dance(&body, 1.0 + frame as f64 * STEP), 6)).collect()
}

fn screened(take: &[Trackers]) -> Vec<Trackers> {
    let (body, mut guard) = (Skeleton::mannequin(), GlitchGuard::default());
    take.iter().map(|trackers| guard.screen(&body, trackers, STEP as f32)).collect()
}

fn mended(take: &[Trackers]) -> (Vec<Trackers>, String) {
    let sample = |(frame, trackers): (usize, &Trackers)| {
        let mut sample = Sample::default();
        (sample.time, sample.trackers) = (frame as f64 * STEP, *trackers);
        sample
    };
    let mut samples: Vec<Sample> = take.iter().enumerate().map(sample).collect();
    let said = mend(&mut samples, &Skeleton::mannequin()).to_string();
    (samples.iter().map(|sample| sample.trackers).collect(), said)
}

fn shift(take: &mut [Trackers], role: Role, by: impl Fn(usize) -> Vec3) {
    take.iter_mut()
        .enumerate()
        .for_each(|(frame, it)| it[role].as_mut().unwrap().position += by(frame));
}

fn misses(a: &[Trackers], b: &[Trackers], role: Role) -> impl Iterator<Item = f32> {
    a.iter().zip(b).map(move |(a, b)| a[role].unwrap().position.distance(b[role].unwrap().position))
}

fn worst(a: &[Trackers], b: &[Trackers], role: Role) -> f32 {
    misses(a, b, role).fold(0.0, f32::max)
}

#[test]
fn a_punch_or_kick_passes_untouched() {
    // Out by 70 cm in a ninth of a second, at up to 10 m/s, into a wall or not.
    let eased = |frame: usize| handfast_ik::smoothstep(frame as f32 / 10.0);
    let stopped = |frame: usize| (frame as f32 / 14.0).powi(2).min(1.0);
    for role in [Role::RightHand, Role::LeftFoot] {
        for reach in [&eased as &dyn Fn(usize) -> f32, &stopped] {
            let mut take = danced(120);
            shift(&mut take[30..], role, |frame| Vec3::Z * 0.7 * reach(frame));
            assert!(screened(&take) == take, "{role}");
            assert!(mended(&take) == (take, "no tracker needed mending".into()), "{role}");
        }
    }
}

#[test]
fn a_reflection_of_any_tracker_is_taken_out() {
    let clean = danced(120);
    let lengths =
        Role::ALL[..6].iter().flat_map(|&role| [1, 2, 9, 20].map(|frames| (role, frames)));
    for (role, frames) in lengths {
        for wobble in [0.0, 0.4] {
            let mut take = clean.clone();
            let thrown = |frame: usize| Vec3::new(0.2, wobble * (frame % 3) as f32, 0.0);
            shift(&mut take[40..40 + frames], role, thrown);
            let most = if wobble > 0.0 { 0.02 * frames as f32 } else { 0.005 };
            assert!(worst(&screened(&take), &clean, role) < most, "{role} for {frames}, {wobble}");
            let (take, said) = mended(&take);
            assert!(worst(&take, &clean, role) < 0.01, "{role} for {frames}, {wobble}: {said}");
            assert!(said.starts_with(&format!("{role}: 1 spike removed")), "{said}");
        }
    }
}

#[test]
fn a_leap_that_lasts_is_followed_smoothly_and_a_leap_of_all_at_once() {
    let mut take = danced(150);
    shift(&mut take[40..], Role::LeftHand, |_| Vec3::X * 0.5);
    let shown = screened(&take);
    let behind: Vec<f32> = misses(&shown, &take, Role::LeftHand).collect();
    assert!(behind[41..].windows(2).all(|pair| pair[0] - pair[1] < 0.025) && behind[149] == 0.0);

    let mut take = danced(60);
    Role::ALL[..6].iter().for_each(|&role| shift(&mut take[40..], role, |_| Vec3::X * 0.5));
    assert!(screened(&take) == take);
}

#[test]
fn a_frozen_or_zero_tracker_is_lost_and_its_gap_is_filled() {
    let clean = danced(150);
    for stuck in [clean[39][Role::Hips], Some(Isometry::IDENTITY)] {
        let mut take = clean.clone();
        take[40..80].iter_mut().for_each(|trackers| trackers[Role::Hips] = stuck);
        let shown = screened(&take);
        assert!(shown[41..80].iter().all(|trackers| trackers[Role::Hips].is_none()));
        assert!(shown[80..] == clean[80..]);
        let (take, said) = mended(&take);
        assert!(worst(&take, &clean, Role::Hips) < 0.03, "{}", worst(&take, &clean, Role::Hips));
        assert_eq!(said, "hips: 1 gap filled, 0.44 s replaced");
    }
}

#[test]
fn a_slow_sender_and_a_tracker_that_comes_to_rest_are_not_frozen() {
    let clean = danced(150);
    let slow: Vec<Trackers> = (0..150).map(|frame| clean[frame / 3 * 3]).collect();
    assert!(screened(&slow) == slow);

    let mut resting = clean.clone();
    for (frame, trackers) in resting.iter_mut().enumerate() {
        let reach = handfast_ik::smoothstep(frame as f32 / 40.0);
        trackers[Role::LeftHand] = Some(Isometry::at(Vec3::new(0.3, 1.0, 0.4 * reach)));
    }
    assert!(screened(&resting) == resting && mended(&resting).0 == resting);
}

#[test]
fn noise_is_measured_and_lessened() {
    let (body, clean, mut flaws) = (Skeleton::mannequin(), danced(300), Flaws::default());
    flaws.noise = 0.003;
    let mut worn = SimulatedTrackers::new(&body, 6, flaws, 1);
    let shaken = |frame| worn.trackers(&dance(&body, 1.0 + f64::from(frame) * STEP), STEP as f32);
    let take: Vec<Trackers> = (0..300).map(shaken).collect();
    let total = |take: &[Trackers]| misses(take, &clean, Role::Hips).sum::<f32>();
    let (smooth, said) = mended(&take);
    assert!(total(&screened(&take)) < 0.7 * total(&take) && total(&smooth) < 0.5 * total(&take));
    assert!(said.lines().all(|line| line.contains(": 2.") || line.contains(": 3.")), "{said}");
}

#[test]
fn a_tracker_that_is_stuck_under_its_noise_is_believed_as_soon_as_it_is_back() {
    let (mut rng, mut clean) = (fastrand::Rng::with_seed(1), danced(150));
    Role::ALL[..6]
        .iter()
        .for_each(|&role| shift(&mut clean, role, |frame| Vec3::Z * 0.03 * frame as f32));
    for role in [Role::Head, Role::LeftHand] {
        let mut take = clean.clone();
        take[60..100].iter_mut().for_each(|trackers| trackers[role] = clean[59][role]);
        for pose in take.iter_mut().flat_map(|trackers| &mut trackers[role]) {
            pose.position += 0.01 * Vec3::from([(); 3].map(|()| rng.f32() - 0.5));
        }
        let shown = screened(&take);
        assert_eq!(shown[90][role].is_none(), role == Role::Head);
        assert!(worst(&shown[101..], &clean[101..], role) < 0.02, "{role}");
    }
}
