//! The front door: devices in, calibrated trackers out.

use handfast_ik::{Isometry, Role, Skeleton, Trackers};
use serde::{Deserialize, Serialize};

use crate::calibration::Stillness;
use crate::device::plausible;
use crate::filter::Filter;
use crate::rig::Rig;
use crate::spaces::{MainHead, Spaces};
use crate::{Calibration, Device, DeviceKind, Fit, MAX_DEVICES, Scaling, TPoseProblem};

/// A device that has been gone for longer than this, in seconds, is left out of a T-pose.
const GONE: f64 = 1.0;

/// The choices that [`Tracking`] leaves to the user. Changing one needs no new T-pose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TrackingSettings {
    /// By height, unless set.
    pub scaling: Scaling,
    /// How far the real floor is above the one that tracking or the T-pose found, in metres.
    pub floor: f32,
    /// How much jitter is filtered out: 0 for none, 1 by default.
    pub smoothing: f32,
    /// Whether a T-pose calibrates by itself while some tracker is new. On by default.
    pub automatic: bool,
}

impl Default for TrackingSettings {
    fn default() -> Self {
        Self { scaling: Scaling::Height, floor: 0.0, smoothing: 1.0, automatic: true }
    }
}

/// How far calibration has got.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CalibrationState {
    /// There has been no T-pose, and none is awaited. A headset and hands work all the same.
    Uncalibrated,
    /// The T-pose is taken in this many seconds.
    Countdown(f32),
    /// A T-pose is awaited. Until then, any earlier calibration stays in use.
    Waiting(TPoseProblem),
    /// A calibration is in use.
    Calibrated,
}

/// What [`Tracking`] knows about one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceStatus {
    /// As it was last reported.
    pub device: Device,
    /// The role that it drives when it is present.
    pub role: Option<Role>,
    /// In the avatar's tracking space, to draw it or hang a prop on it. `None` while it is lost.
    pub pose: Option<Isometry>,
    last_seen: f64,
    stillness: Stillness,
}

/// Turns whatever devices a person wears into calibrated [`Trackers`] for one avatar.
///
/// It aligns sources with each other, calibrates from a T-pose, scales and filters. Devices may
/// come and go; a lost one leaves its role empty, for the body solver to estimate.
#[derive(Clone, Debug)]
pub struct Tracking {
    skeleton: Skeleton,
    settings: TrackingSettings,
    calibration: Option<Calibration>,
    rig: Rig,
    spaces: Spaces,
    devices: Vec<DeviceStatus>,
    filters: [Filter; Role::COUNT],
    /// Seconds until a requested T-pose is looked for; it stays at 0 until one is found.
    countdown: Option<f32>,
    problem: TPoseProblem,
    now: Option<f64>,
}

impl Tracking {
    /// Uncalibrated tracking for an avatar with this skeleton.
    pub fn new(skeleton: &Skeleton, settings: TrackingSettings) -> Self {
        Self {
            skeleton: skeleton.clone(),
            settings,
            calibration: None,
            rig: Rig::new(skeleton, None, &settings),
            spaces: Spaces::default(),
            devices: Vec::new(),
            filters: Default::default(),
            countdown: None,
            problem: TPoseProblem::NoDevices,
            now: None,
        }
    }

    /// Takes the devices that are tracked at `now` (in seconds), in any order, and returns the
    /// bones' poses in the avatar's tracking space.
    pub fn update<'a>(
        &mut self,
        now: f64,
        devices: impl IntoIterator<Item = &'a Device>,
    ) -> Trackers {
        let elapsed = self.now.replace(now).map_or(0.0, |then| (now - then).max(0.0));
        self.countdown = self.countdown.map(|left| (left - elapsed as f32).max(0.0));
        self.devices.iter_mut().for_each(|status| status.pose = None);
        devices.into_iter().for_each(|device| self.notice(now, device));
        self.align(now);
        if let CalibrationState::Waiting(_) = self.state() {
            match self.find_t_pose(now) {
                Ok(calibration) => self.adopt(Some(calibration), true),
                Err(problem) => self.problem = problem,
            }
        }
        self.follow(now)
    }

    /// Calibrates from the first T-pose that is held after `seconds`, replacing everything.
    pub fn calibrate_in(&mut self, seconds: f32) {
        self.countdown = Some(seconds.max(0.0));
    }

    /// Takes back [`calibrate_in`](Self::calibrate_in).
    pub fn cancel_calibration(&mut self) {
        self.countdown = None;
    }

    /// How far calibration has got.
    pub fn state(&self) -> CalibrationState {
        let is_new = |status: &DeviceStatus| {
            let known = self.calibration.as_ref().map(|calibration| &calibration.devices);
            status.device.kind.needs_t_pose()
                && self.now.is_some_and(|now| now - status.last_seen <= GONE)
                && known.is_none_or(|known| !known.contains_key(&status.device.serial))
        };
        match self.countdown {
            Some(left) if left > 0.0 => CalibrationState::Countdown(left),
            Some(_) => CalibrationState::Waiting(self.problem),
            None if self.settings.automatic && self.devices.iter().any(is_new) => {
                CalibrationState::Waiting(self.problem)
            }
            None if self.calibration.is_some() => CalibrationState::Calibrated,
            None => CalibrationState::Uncalibrated,
        }
    }

    /// Every device that has been seen, lost ones too, by source and then by serial.
    pub fn devices(&self) -> &[DeviceStatus] {
        &self.devices
    }

    /// How the room is scaled and lifted to suit the avatar. A headset's camera needs the same.
    pub fn fit(&self) -> Fit {
        self.rig.fit
    }

    /// The calibration in use, to save for next time.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.calibration.as_ref()
    }

    /// Uses a saved calibration, or with `None` forgets the present one.
    pub fn set_calibration(&mut self, calibration: Option<Calibration>) {
        self.adopt(calibration, false);
    }

    /// The settings in use.
    pub fn settings(&self) -> TrackingSettings {
        self.settings
    }

    /// Changes the settings, and keeps the calibration.
    pub fn set_settings(&mut self, settings: TrackingSettings) {
        self.settings = settings;
        self.rebuild_rig();
    }

    /// Changes the avatar, and keeps the calibration.
    pub fn set_skeleton(&mut self, skeleton: &Skeleton) {
        self.skeleton = skeleton.clone();
        self.rebuild_rig();
    }

    fn rebuild_rig(&mut self) {
        self.rig = Rig::new(&self.skeleton, self.calibration.as_ref(), &self.settings);
    }

    fn adopt(&mut self, calibration: Option<Calibration>, is_fresh: bool) {
        self.calibration = calibration;
        self.countdown = None;
        self.problem = TPoseProblem::Moving;
        self.rebuild_rig();
        let head = self.main_head();
        if let Some(calibration) = &self.calibration {
            self.spaces.adopt(calibration, is_fresh, head);
        }
    }

    fn notice(&mut self, now: f64, device: &Device) {
        let Some(pose) = plausible(device.pose) else { return };
        let device = Device { pose, ..device.clone() };
        self.spaces.notice(device.source);
        if let Some(known) =
            self.devices.iter_mut().find(|known| known.device.serial == device.serial)
        {
            // A sender may pass on a device that an earlier source already gives.
            if known.device.source < device.source && now - known.last_seen <= GONE {
                return;
            }
            known.stillness.watch(now, pose);
            (known.device, known.pose, known.last_seen) = (device, Some(pose), now);
            return;
        }
        if self.devices.len() == MAX_DEVICES {
            self.devices.retain(|known| now - known.last_seen <= GONE);
        }
        if self.devices.len() < MAX_DEVICES {
            let key = (device.source, &device.serial);
            let index = self
                .devices
                .partition_point(|known| (known.device.source, &known.device.serial) < key);
            let stillness = Stillness::new(now, pose);
            let status =
                DeviceStatus { device, role: None, pose: Some(pose), last_seen: now, stillness };
            self.devices.insert(index, status);
        }
    }

    /// The role that a device can drive, and its bone in its frame.
    fn mount(&self, device: &Device) -> Option<(Role, Isometry)> {
        let worn = self.calibration.as_ref().and_then(|known| known.devices.get(&device.serial));
        let role = match worn {
            Some(worn) if device.kind.needs_t_pose() => worn.role,
            _ => device.kind.role(),
        };
        role.zip(self.rig.mount(device.kind, worn.and_then(|worn| worn.role)))
    }

    fn present(&self) -> impl Iterator<Item = &Device> {
        self.devices.iter().filter(|status| status.pose.is_some()).map(|status| &status.device)
    }

    fn main_head(&self) -> Option<MainHead> {
        let mut main = self.present().filter(|device| Some(device.source) == self.spaces.main());
        main.find_map(|device| {
            let mount = self.mount(device);
            let role = mount.map(|(role, _)| role).or(device.kind.role());
            let mount = mount.map(|(_, mount)| {
                Isometry::new(mount.position / self.rig.fit.scale, mount.rotation)
            });
            (role == Some(Role::Head)).then_some(MainHead { device: device.pose, mount })
        })
    }

    fn align(&mut self, now: f64) {
        let Some(head) = self.main_head() else { return };
        for DeviceStatus { device, pose, .. } in &self.devices {
            let is_foreign = Some(device.source) != self.spaces.main();
            if pose.is_some() && is_foreign && device.kind.role() == Some(Role::Head) {
                self.spaces.observe(now, head, device);
            }
        }
        if self.calibration.as_mut().is_some_and(|calibration| self.spaces.settle(calibration)) {
            self.rebuild_rig();
        }
    }

    fn find_t_pose(&mut self, now: f64) -> Result<Calibration, TPoseProblem> {
        let worn = (self.devices.iter()).filter(|status| {
            now - status.last_seen <= GONE && status.device.kind != DeviceKind::Prop
        });
        if worn.clone().any(|status| status.stillness.held(now).is_none()) {
            // Advice about the pose stands until the next one has been held.
            let was_empty = self.problem == TPoseProblem::NoDevices;
            return Err(if was_empty { TPoseProblem::Moving } else { self.problem });
        }
        let held: Vec<Device> = worn
            .filter_map(|status| {
                Some(Device { pose: status.stillness.held(now)?, ..status.device.clone() })
            })
            .collect();
        for status in &mut self.devices {
            status.stillness = Stillness::new(now, status.device.pose);
        }
        Calibration::from_t_pose(&held, self.spaces.suggested_by(&held, self.main_head()))
    }

    fn follow(&mut self, now: f64) -> Trackers {
        let mut trackers = Trackers::default();
        let mut head_needs_rotation = false;
        for index in 0..self.devices.len() {
            let mount = self.mount(&self.devices[index].device);
            let status = &mut self.devices[index];
            status.role = mount.map(|(role, _)| role);
            let aligned = self.spaces.alignment(status.device.source) * status.device.pose;
            status.pose = status.pose.map(|_| self.rig.fit.apply(status.role, aligned));
            match (mount, status.pose) {
                (Some((role, _)), _) if trackers[role].is_some() => status.role = None,
                (Some((role, mount)), Some(pose)) => {
                    trackers[role] = Some(pose * mount);
                    head_needs_rotation |= status.device.kind == DeviceKind::HeadPosition;
                }
                _ => {}
            }
        }
        let trunk = trackers[Role::Chest].or(trackers[Role::Hips]).filter(|_| head_needs_rotation);
        if let Some((head, trunk)) = trackers[Role::Head].as_mut().zip(trunk) {
            head.rotation = trunk.rotation;
        }
        for role in Role::ALL {
            let filter = &mut self.filters[role as usize];
            trackers[role] =
                trackers[role].map(|pose| filter.smooth(now, pose, role, self.settings.smoothing));
        }
        trackers
    }
}
