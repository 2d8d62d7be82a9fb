//! What the fuzz targets share. Whatever a parser accepts is also used, since a bad value that
//! gets through is as much a fault as a panic.

pub mod mutate;

use handfast::avatars::{Clip, Cut, Retarget, Root};
use handfast::ik::{BodySettings, BodySolver, Pose, Skeleton, Trackers};
use handfast::tracking::{Device, Flaws, GlitchGuard, SimulatedTrackers};

/// A custom mutator for text, which leaves half of the changes to libFuzzer.
pub fn mutate_text(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    if rng.bool() {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let mut text = data[..size].to_vec();
    mutate::mutate(&mut text, &mut rng);
    text.truncate(max_size);
    data[..text.len()].copy_from_slice(&text);
    text.len()
}

/// Screens these frames of trackers and solves the mannequin, which must give finite poses.
pub fn solve(frames: impl IntoIterator<Item = Trackers>) {
    let skeleton = Skeleton::mannequin();
    let mut pose = Pose::rest(&skeleton);
    let (mut guard, mut solver) =
        (GlitchGuard::default(), BodySolver::new(BodySettings::default()));
    for trackers in frames {
        solver.solve(&skeleton, &guard.screen(&skeleton, &trackers, 0.01), 0.01, &mut pose);
        assert!(pose.is_finite());
    }
}

/// Plays the start, middle and end of `clip`, on its own body and on the mannequin, and finishes
/// its first second.
pub fn play(clip: &Clip) {
    let retarget = Retarget::new(clip.skeleton(), &Skeleton::mannequin());
    for share in [0.0, 0.5, 1.0] {
        let pose = clip.pose_at(share * clip.duration());
        assert!(pose.is_finite() && retarget.apply(&pose).is_finite());
    }
    let first_second = clip.cut(Cut::new(None, Some(1.0), Root::Origin).unwrap()).unwrap();
    let mut finished = retarget.clip(&first_second);
    finished.plant_feet();
    assert!(finished.poses().all(|pose| pose.is_finite()));
}

/// Six devices, strapped to the mannequin in a T-pose.
pub fn devices() -> Vec<Device> {
    let skeleton = Skeleton::mannequin();
    SimulatedTrackers::new(&skeleton, 6, Flaws::default(), 0).devices(&Pose::rest(&skeleton), 0.0)
}
