use std::io::BufRead;
use std::sync::Arc;

use handfast_ik::Isometry;

use crate::{DeviceKind, MAX_DEVICES, TakeReader, Tracking};

/// Where the trackers on a performer's props are, in a fixed order, for a motion file.
#[derive(Clone, Debug, Default)]
pub struct TrackedProps {
    serials: Vec<Arc<str>>,
    poses: Vec<Isometry>,
}

impl TrackedProps {
    /// The trackers with these serials, each once. One rests at the origin until it is first seen.
    pub fn new(serials: impl IntoIterator<Item = impl Into<Arc<str>>>) -> Self {
        let mut props = Self::default();
        for serial in serials.into_iter().map(Into::into) {
            if props.serials.len() < MAX_DEVICES && !props.serials.contains(&serial) {
                props.serials.push(serial);
                props.poses.push(Isometry::IDENTITY);
            }
        }
        props
    }

    /// Every [`DeviceKind::Prop`] of a take, up to its first bad line.
    pub fn in_take(take: TakeReader<impl BufRead>) -> Self {
        let devices = take.map_while(Result::ok).flat_map(|line| line.devices);
        Self::new(devices.filter(|it| it.kind == DeviceKind::Prop).map(|it| it.serial))
    }

    /// In the order of their poses.
    pub fn serials(&self) -> &[Arc<str>] {
        &self.serials
    }

    /// Where they were last seen.
    pub fn poses(&self) -> &[Isometry] {
        &self.poses
    }

    /// Their poses in the world, where the tracking space is at `origin`. A lost one stays put.
    pub fn follow(&mut self, tracking: &Tracking, origin: Isometry) -> &[Isometry] {
        for (serial, pose) in self.serials.iter().zip(&mut self.poses) {
            let status = tracking.devices().iter().find(|status| status.device.serial == *serial);
            *pose = status.and_then(|status| status.pose).map_or(*pose, |seen| origin * seen);
        }
        &self.poses
    }
}
