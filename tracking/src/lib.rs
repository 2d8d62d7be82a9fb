//! Body trackers: calibration, filtering, takes, VMC and OSC.
//!
//! An engine hands [`Tracking`] whatever devices it has on each frame, and gets the calibrated
//! [`Trackers`](handfast_ik::Trackers) that the body solver takes:
//!
//! ```
//! use handfast_ik::{Isometry, Role, Skeleton, glam::Vec3};
//! use handfast_tracking::{Device, DeviceKind, Tracking, TrackingSettings};
//!
//! let mut tracking = Tracking::new(&Skeleton::mannequin(), TrackingSettings::default());
//! let eyes = Isometry::at(Vec3::new(0.0, 1.6, 0.0));
//! let devices = [Device::new("hmd", eyes).with_kind(DeviceKind::Headset)];
//!
//! tracking.calibrate_in(5.0); // time to get into a T-pose; the headset works meanwhile
//! let trackers = tracking.update(0.0, &devices);
//! assert!(trackers[Role::Head].is_some());
//! ```
//!
//! [`TakeWriter`] records devices or trackers, and [`Take`] or [`Playback`] plays them on any
//! avatar. Nothing here opens a socket or reads a clock: time is an argument, in seconds.

mod align;
mod calibration;
mod device;
mod filter;
mod glitch;
mod ground;
mod heading;
mod osc;
mod performer;
mod props;
mod rig;
mod simulate;
mod spaces;
mod status;
mod take;
mod tracking;

pub use calibration::{Calibration, CalibrationError, TPoseProblem};
pub use device::{Device, DeviceKind, MAX_DEVICES, Source};
pub use glitch::{GlitchGuard, Mending, Repairs, mend};
pub use osc::{OscCounts, OscReceiver, VmcEncoder, encode_headset};
pub use performer::Performer;
pub use props::TrackedProps;
pub use rig::{Fit, Scaling};
pub use simulate::{Flaws, SimulatedTrackers};
pub use status::{DeviceStatus, Trouble};
pub use take::{
    Controls, Playback, Sample, Take, TakeClock, TakeError, TakeHeader, TakeLine, TakeReader,
    TakeWriter,
};
pub use tracking::{CalibrationState, Tracking, TrackingSettings};
