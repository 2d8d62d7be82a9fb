use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose};

use super::heading;
use crate::Error;

/// Times this close, in seconds, are the same frame. BVH files round their frame time.
const SAME_TIME: f64 = 1e-3;

/// Where a motion is put.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Root {
    /// Where it was recorded.
    #[default]
    Keep,
    /// The hips start above the origin, facing +Z.
    Origin,
    /// As `Origin`, and the hips stay above it, for an engine that moves the character itself.
    InPlace,
}

/// Picks a span of a motion and places it, one pose at a time. The default keeps everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cut {
    from: Option<f64>,
    to: Option<f64>,
    root: Root,
    /// What moves the first pose to the origin.
    to_origin: Option<Isometry>,
    /// What moved the latest pose.
    latest: Option<Isometry>,
}

impl Cut {
    /// Keeps the poses `from` one time `to` another, in seconds. `None` leaves that end as it is.
    pub fn new(from: Option<f64>, to: Option<f64>, root: Root) -> Result<Self, Error> {
        let (start, end) = (from.unwrap_or(0.0), to.unwrap_or(f64::INFINITY));
        if !(0.0 <= start && start < end) {
            return Err(Error::malformed(format!("there is nothing from {start} s to {end} s")));
        }
        Ok(Self { from, to, root, to_origin: None, latest: None })
    }

    /// The time at which the span starts, in seconds.
    pub fn start(&self) -> f64 {
        self.from.unwrap_or(0.0)
    }

    /// Whether `time` is past the span.
    pub fn is_over(&self, time: f64) -> bool {
        self.to.is_some_and(|to| time > to + SAME_TIME)
    }

    /// `pose` in its place, or `None` if `time` is outside the span. Call it in order of time.
    pub fn apply(&mut self, time: f64, pose: &Pose) -> Option<Pose> {
        if self.is_over(time) || self.from.is_some_and(|from| time < from - SAME_TIME) {
            return None;
        }
        let mut pose = pose.clone();
        if self.root != Root::Keep {
            let hips = pose[Bone::Hips];
            let start =
                || Isometry::new(hips.position.with_y(0.0), facing(hips.rotation)).inverse();
            let mut placement = *self.to_origin.get_or_insert_with(start);
            if self.root == Root::InPlace {
                placement.position -= (placement * hips.position).with_y(0.0);
            }
            pose.transform(placement);
            self.latest = Some(placement);
        }
        Some(pose)
    }

    /// Moves a prop as [`apply`](Self::apply) moved the latest pose.
    pub fn place(&self, prop: Isometry) -> Isometry {
        self.latest.map_or(prop, |placement| placement * prop)
    }
}

/// The way that the hips face, or for someone bent over or lying, would face on standing up.
fn facing(hips: Quat) -> Quat {
    let forward = hips * Vec3::Z;
    if forward.y.abs() < 0.7 {
        Quat::from_rotation_y(forward.x.atan2(forward.z))
    } else {
        heading(hips)
    }
}
