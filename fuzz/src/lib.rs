//! What the fuzz targets share. Whatever a parser accepts is also used, since a bad value that
//! gets through is as much a fault as a panic.

use handfast::avatars::{Clip, Retarget};
use handfast::ik::{BodySettings, BodySolver, Pose, Skeleton, Trackers};
use handfast::tracking::{Device, Flaws, SimulatedTrackers};

/// Solves the mannequin from `trackers`, which must give a finite pose.
pub fn solve(trackers: &Trackers) {
    let skeleton = Skeleton::mannequin();
    let mut pose = Pose::rest(&skeleton);
    BodySolver::new(BodySettings::default()).solve(&skeleton, trackers, 0.01, &mut pose);
    assert!(pose.is_finite());
}

/// Plays the start, middle and end of `clip`, on its own body and on the mannequin.
pub fn play(clip: &Clip) {
    let retarget = Retarget::new(clip.skeleton(), &Skeleton::mannequin());
    for share in [0.0, 0.5, 1.0] {
        let pose = clip.pose_at(share * clip.duration());
        assert!(pose.is_finite() && retarget.apply(&pose).is_finite());
    }
}

/// Six devices, strapped to the mannequin in a T-pose.
pub fn devices() -> Vec<Device> {
    let skeleton = Skeleton::mannequin();
    SimulatedTrackers::new(&skeleton, 6, Flaws::default(), 0).devices(&Pose::rest(&skeleton), 0.0)
}
