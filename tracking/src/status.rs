//! What is known about each device, and what to do about one that drives nothing.

use handfast_ik::{Isometry, Role};

use crate::Device;
use crate::calibration::Stillness;

/// A device that has been gone for longer than this, in seconds, is left out of a T-pose.
const GONE: f64 = 1.0;

/// What [`Tracking`](crate::Tracking) knows about one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceStatus {
    /// As it was last reported.
    pub device: Device,
    /// The role that it drives when it is present.
    pub role: Option<Role>,
    /// In the avatar's tracking space, to draw it or hang a prop on it. `None` while it is lost.
    pub pose: Option<Isometry>,
    /// Why it cannot be used, if it should be.
    pub trouble: Option<Trouble>,
    pub(crate) last_seen: f64,
    pub(crate) stillness: Stillness,
}

impl DeviceStatus {
    pub(crate) fn new(now: f64, device: Device) -> Self {
        let (stillness, last_seen) = (Stillness::new(now, device.pose), f64::NEG_INFINITY);
        Self { device, role: None, pose: None, trouble: None, last_seen, stillness }
    }

    pub(crate) fn is_recent(&self, now: f64) -> bool {
        now - self.last_seen <= GONE
    }
}

/// Why a device drives no bone. It displays as advice to the performer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Trouble {
    /// It has not been reported for a second.
    #[error("is lost: wake it, charge it, or bring it into view")]
    Lost,
    /// It is reported exactly at the origin, as senders do with one that they cannot see.
    #[error("is not tracked by its sender: wake it, or bring it into view")]
    AtZero,
    /// No T-pose has placed it yet.
    #[error("needs a T-pose")]
    NeedsTPose,
    /// The T-pose found it nowhere on the body.
    #[error(
        "was not on the body in the T-pose: strap it on and calibrate again, or make it a prop"
    )]
    NotOnBody,
    /// Another device has this role.
    #[error("is a second {0}: switch one of the two off")]
    Duplicate(Role),
}
