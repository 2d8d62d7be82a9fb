//! The front door: devices in, calibrated trackers out.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Role, Skeleton, Trackers};
use serde::{Deserialize, Serialize};

use crate::calibration::{LOWEST_HEAD, Stance, Stillness};
use crate::device::{arm_of, hanging, plausible};
use crate::filter::Filter;
use crate::ground::Ground;
use crate::rig::Rig;
use crate::spaces::{MainHead, Spaces};
use crate::{
    Calibration, Device, DeviceKind, DeviceStatus, Fit, MAX_DEVICES, Scaling, Source, TPoseProblem,
    Trouble,
};

/// A headset higher than this, in metres, is not on a head.
const HIGHEST_EYES: f32 = 2.2;
/// The world is not rescaled for a smaller share of the height than this.
const SAME_HEIGHT: f32 = 0.03;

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
    /// Whether a standing T-pose calibrates by itself while some tracker is new, and a headset
    /// fits the avatar's height until then. On by default.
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

/// Turns whatever devices a person wears into calibrated [`Trackers`] for one avatar.
///
/// It aligns sources with each other, calibrates from a T-pose, scales and filters. Devices may
/// come and go; a lost one leaves its role empty, for the body solver to estimate.
#[derive(Clone, Debug)]
pub struct Tracking {
    skeleton: Skeleton,
    settings: TrackingSettings,
    calibration: Option<Calibration>,
    /// The highest that a headset has rested at, in metres.
    eye_height: Option<f32>,
    rig: Rig,
    ground: Ground,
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
            eye_height: None,
            rig: Rig::new(skeleton, None, None, &settings),
            ground: Ground::default(),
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
        self.measure_height(now);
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
                && self.now.is_some_and(|now| status.is_recent(now))
                && known.is_none_or(|known| !known.contains_key(&status.device.serial))
        };
        match self.countdown {
            Some(left) if left > 0.0 => CalibrationState::Countdown(left),
            Some(_) => CalibrationState::Waiting(self.advice()),
            None if self.settings.automatic && self.devices.iter().any(is_new) => {
                CalibrationState::Waiting(self.advice())
            }
            None if self.calibration.is_some() => CalibrationState::Calibrated,
            None => CalibrationState::Uncalibrated,
        }
    }

    /// Every device that has been seen, lost ones too, by source and then by serial.
    pub fn devices(&self) -> &[DeviceStatus] {
        &self.devices
    }

    /// How many roles have a device that was seen in the last second.
    pub fn points(&self) -> usize {
        let recent = self.devices.iter().filter(|it| self.now.is_some_and(|now| it.is_recent(now)));
        let has = |role: &Role| recent.clone().any(|status| status.role == Some(*role));
        Role::ALL.iter().filter(|role| has(role)).count()
    }

    /// The head and both hands in the real room, as far as hardware tracks them, for
    /// [`encode_headset`](crate::encode_headset). The head faces its +Z, and a hand is unturned
    /// while it hangs.
    pub fn headset(&self) -> [Option<Isometry>; 3] {
        [Role::Head, Role::LeftHand, Role::RightHand].map(|role| {
            let mut tracked = self.present().filter(|device| !device.is_computed());
            let (device, (_, mount)) =
                tracked.find_map(|it| Some(it).zip(self.mount(it).filter(|it| it.0 == role)))?;
            let turn = arm_of(role)
                .map_or(mount.rotation, |side| mount.rotation * hanging(side).inverse());
            Some(
                self.spaces.alignment(device.source)
                    * device.pose
                    * Isometry::new(Vec3::ZERO, turn),
            )
        })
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

    fn advice(&self) -> TPoseProblem {
        let worn = self.devices.iter().filter(|it| self.now.is_some_and(|now| it.is_recent(now)));
        let is_about_arms = matches!(self.problem, TPoseProblem::Moving | TPoseProblem::NotATPose);
        match is_about_arms && !Stance::needs_arms(worn.map(|status| &status.device)) {
            true => TPoseProblem::NotAtEase,
            false => self.problem,
        }
    }

    fn rebuild_rig(&mut self) {
        self.rig =
            Rig::new(&self.skeleton, self.calibration.as_ref(), self.eye_height, &self.settings);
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
        self.spaces.notice(device.source);
        let known = self.devices.iter().position(|known| known.device.serial == device.serial);
        let Some(index) = known.or_else(|| self.admit(now, device)) else { return };
        let known = &mut self.devices[index];
        // A sender may pass on a device that an earlier source already gives.
        if known.device.source < device.source && known.is_recent(now) {
            return;
        }
        // Senders report a lost tracker at zero. Only a head can really rest there.
        let may_be_zero =
            device.kind.role() == Some(Role::Head) && known.device.pose.position.length() < 0.2;
        if pose.position == Vec3::ZERO && !may_be_zero {
            known.trouble = Some(Trouble::AtZero);
            return;
        }
        known.stillness.watch(now, pose);
        known.device = Device { pose, ..device.clone() };
        (known.pose, known.last_seen) = (Some(pose), now);
    }

    /// Gives a new device its place in the list, if there is room.
    fn admit(&mut self, now: f64, device: &Device) -> Option<usize> {
        if self.devices.len() == MAX_DEVICES {
            self.devices.retain(|known| known.is_recent(now));
        }
        fn key(device: &Device) -> (Source, bool, &str) {
            (device.source, device.is_computed(), &device.serial)
        }
        let index = self.devices.partition_point(|known| key(&known.device) < key(device));
        (self.devices.len() < MAX_DEVICES).then(|| {
            let pose = plausible(device.pose).unwrap_or_default();
            self.devices.insert(index, DeviceStatus::new(now, Device { pose, ..device.clone() }));
            index
        })
    }

    /// Until there is a calibration, the performer is as tall as their headset has been while it
    /// rested and looked ahead.
    fn measure_height(&mut self, now: f64) {
        if self.calibration.is_some() || !self.settings.automatic {
            return;
        }
        let mut headsets = self.devices.iter().filter(|it| it.device.kind == DeviceKind::Headset);
        let Some(eyes) = headsets.find_map(|it| it.pose.and(it.stillness.held(now))) else {
            return;
        };
        let height = eyes.position.y;
        let is_standing = (LOWEST_HEAD..HIGHEST_EYES).contains(&(height - self.settings.floor))
            && (eyes.rotation * Vec3::Y).y > 0.9;
        if is_standing && self.eye_height.is_none_or(|known| height > known * (1.0 + SAME_HEIGHT)) {
            let avatar =
                (self.skeleton.rest(Bone::Head) + self.skeleton.eye()).y + self.settings.floor;
            let fits = (height / avatar - 1.0).abs() < 0.5 * SAME_HEIGHT;
            self.eye_height = Some(if fits { avatar } else { height });
            self.rebuild_rig();
        }
    }

    /// The role that a device can drive, and its bone in its frame.
    fn mount(&self, device: &Device) -> Option<(Role, Isometry)> {
        let worn = self.calibration.as_ref().and_then(|known| known.devices.get(&device.serial));
        let role = match worn {
            Some(worn) if device.kind.needs_t_pose() => worn.role,
            _ => device.kind.role(),
        };
        role.zip(self.rig.mount(device, worn.and_then(|worn| worn.role)))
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
        let main = self.spaces.main();
        for source in Source::ALL.into_iter().filter(|&source| Some(source) != main) {
            let find = |role| {
                let mut present = self.devices.iter().filter(|status| status.pose.is_some());
                present.find(|it| it.device.source == source && it.device.kind.role() == Some(role))
            };
            if let Some(foreign) = find(Role::Head) {
                let hips = find(Role::Hips).map(|hips| hips.device.pose.rotation);
                self.spaces.observe(now, head, &foreign.device, hips);
            }
        }
        if self.calibration.as_mut().is_some_and(|calibration| self.spaces.settle(calibration)) {
            self.rebuild_rig();
        }
    }

    fn find_t_pose(&mut self, now: f64) -> Result<Calibration, TPoseProblem> {
        let worn = (self.devices.iter())
            .filter(|status| status.is_recent(now) && status.device.kind != DeviceKind::Prop);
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
        let found =
            Calibration::from_t_pose(&held, self.spaces.suggested_by(&held, self.main_head()))?;
        let is_wanted = self.countdown.is_some() || found.is_standing();
        is_wanted.then_some(found).ok_or(TPoseProblem::NotStanding)
    }

    fn follow(&mut self, now: f64) -> Trackers {
        let mut trackers = Trackers::default();
        // By role: the index of the device that drives it.
        let mut drivers: [Option<usize>; Role::COUNT] = [None; Role::COUNT];
        for index in 0..self.devices.len() {
            let device = &self.devices[index].device;
            let has_real_hand = |side| {
                let mut real = self.devices.iter().filter(|it| !it.device.is_computed());
                real.any(|it| it.role == Some(Role::hand(side)) && it.is_recent(now))
            };
            // SlimeVR's arms may just hang, until a T-pose shows that they follow the real ones.
            let is_doubtful = |role| {
                self.calibration.is_none()
                    && device.is_computed()
                    && arm_of(role).is_some_and(has_real_hand)
            };
            let mount = self.mount(device).filter(|&(role, _)| !is_doubtful(role));
            let rival =
                mount.map(|(role, _)| role).filter(|&role| drivers[role as usize].is_some());
            let mount = mount.filter(|_| rival.is_none());
            let trouble = self.trouble(now, &self.devices[index], mount.is_some(), rival);
            let status = &mut self.devices[index];
            (status.role, status.trouble) = (mount.map(|(role, _)| role), trouble);
            let aligned = self.spaces.alignment(status.device.source) * status.device.pose;
            status.pose = status.pose.map(|_| self.rig.fit.apply(status.role, aligned));
            if let Some(((role, mount), pose)) = mount.zip(status.pose) {
                (trackers[role], drivers[role as usize]) = (Some(pose * mount), Some(index));
            }
        }
        let head = drivers[Role::Head as usize].map(|index| &self.devices[index].device);
        let trunk = trackers[Role::Chest].or(trackers[Role::Hips]);
        let trunk = trunk.filter(|_| head.is_some_and(|it| it.kind == DeviceKind::HeadPosition));
        if let Some((head, trunk)) = trackers[Role::Head].as_mut().zip(trunk) {
            head.rotation = trunk.rotation;
        }

        let mut driving = self.devices.iter().filter(|it| it.role.is_some() && it.is_recent(now));
        let is_pinned = driving.any(|status| status.device.is_pinned());
        let lift =
            self.ground.lift(&trackers, &self.skeleton, is_pinned, self.calibration.is_some());
        self.devices.iter_mut().flat_map(|it| &mut it.pose).for_each(|it| it.position.y += lift);
        for role in Role::ALL {
            let Some(pose) = &mut trackers[role] else { continue };
            pose.position.y += lift;
            *pose = self.filters[role as usize].smooth(now, *pose, role, self.settings.smoothing);
        }
        trackers
    }

    /// For a device that `has_role`, or whose role a `rival` has.
    fn trouble(
        &self,
        now: f64,
        status: &DeviceStatus,
        has_role: bool,
        rival: Option<Role>,
    ) -> Option<Trouble> {
        let DeviceStatus { device, pose, trouble, .. } = status;
        let is_known = |it: &Calibration| it.devices.contains_key(&device.serial);
        match rival {
            _ if pose.is_none() && *trouble == Some(Trouble::AtZero) => *trouble,
            _ if !status.is_recent(now) => Some(Trouble::Lost),
            // SlimeVR sends every joint, needed or not.
            _ if has_role || device.kind == DeviceKind::Prop || device.is_computed() => None,
            Some(role) => Some(Trouble::Duplicate(role)),
            None if self.calibration.as_ref().is_some_and(is_known) => Some(Trouble::NotOnBody),
            None => Some(Trouble::NeedsTPose),
        }
    }
}
