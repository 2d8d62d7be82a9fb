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
    mended_with(take, |_| ())
}

fn mended_with(take: &[Trackers], mark: impl Fn(&mut [Sample])) -> (Vec<Trackers>, String) {
    let sample = |(frame, trackers): (usize, &Trackers)| {
        let mut sample = Sample::default();
        (sample.time, sample.trackers) = (frame as f64 * STEP, *trackers);
        sample
    };
    let mut samples: Vec<Sample> = take.iter().enumerate().map(sample).collect();
    mark(&mut samples);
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

fn shift_all(take: &mut [Trackers], by: impl Fn(usize) -> Vec3) {
    Role::ALL[..6].iter().for_each(|&role| shift(take, role, &by));
}

#[test]
fn repeated_poses_are_interpolated_and_are_neither_spikes_nor_noise() {
    // A run at 4 m/s, with a jab at 5 m/s on top.
    let mut clean = danced(181);
    shift_all(&mut clean, |frame| Vec3::Z * 0.045 * frame as f32);
    let jab = |frame: usize| handfast_ik::smoothstep(1.0 - frame.abs_diff(90) as f32 / 12.0);
    shift(&mut clean, Role::LeftHand, |frame| Vec3::X * 0.42 * jab(frame));
    let at_60_hz = |frame: usize| frame - usize::from(frame % 3 == 1);
    for sent in [&at_60_hz as &dyn Fn(usize) -> usize, &|it| it / 2 * 2, &|it| it / 3 * 3] {
        // Resampling makes a repeat creep towards the next pose.
        for creep in [0.0, 0.1] {
            let mut take: Vec<Trackers> = (0..181).map(|frame| clean[sent(frame)]).collect();
            shift_all(&mut take, |it| {
                Vec3::Z * 0.045 * creep * f32::from(it > 3 && sent(it) != it)
            });
            let (take, said) = mended(&take);
            assert!(
                said.lines().all(|it| it.ends_with("interpolated") && !it.contains(',')),
                "{said}"
            );
            assert!(Role::ALL[..6].iter().all(|&role| worst(&take, &clean, role) < 0.01));
        }
    }
    let mut take: Vec<Trackers> = (0..181).map(|frame| clean[frame / 2 * 2]).collect();
    shift(&mut take[40..46], Role::Hips, |_| Vec3::X * 0.4);
    let (take, said) = mended(&take);
    assert!(worst(&take, &clean, Role::Hips) < 0.01 && said.contains("hips: 1 spike removed, 0."));
}

#[test]
fn what_cannot_be_filled_stays_as_it_was_live() {
    let mut thrown = danced(400);
    let mut frozen = thrown.clone();
    shift(&mut thrown[40..170], Role::LeftHand, |frame| Vec3::X * 0.5 * (frame / 10 % 2) as f32);
    shift(&mut thrown[395..], Role::LeftHand, |_| Vec3::X * 0.5);
    let stuck = frozen[39][Role::LeftHand];
    shift_all(&mut frozen, |frame| Vec3::Z * 0.02 * frame as f32);
    frozen[39..]
        .iter_mut()
        .for_each(|it| it[Role::LeftHand] = stuck.map(|at| Isometry::at(Vec3::Z * 0.78) * at));
    assert!(mended(&thrown).0.iter().all(|trackers| trackers[Role::LeftHand].is_some()));
    for take in [thrown, frozen] {
        assert!(mended(&take).0[395..] == screened(&take)[395..]);
    }
}

#[test]
fn nothing_is_mended_across_a_recentring_a_teleport_or_a_calibration() {
    let (clean, untouched) = (danced(180), "no tracker needed mending".to_owned());
    for start in [5, 90, 175] {
        let mut take = clean.clone();
        shift_all(&mut take[start..], |_| Vec3::X * 1.5);
        assert!(mended(&take) == (take, untouched.clone()), "{start}");
    }
    let mut take = clean.clone();
    shift(&mut take[90..], Role::Hips, |_| Vec3::X * 0.4);
    assert!(mended_with(&take, |it| it[90].controls.teleported = true).0 == take);
    assert!(mended_with(&take, |it| it[90].recalibrated = true).0 == take);
    // Without a reason for it, the hips glide over that leap.
    let glided = mended(&take).0;
    assert!(worst(&glided[1..], &glided, Role::Hips) < 0.05);

    for end in [94, 110] {
        let mut take = clean.clone();
        shift_all(&mut take[90..end], |_| Vec3::X * 0.5);
        assert!(worst(&mended(&take).0, &clean, Role::Head) < 0.01, "there and back is a spike");
    }
}
