//! Vive trackers through `XR_HTCX_vive_tracker_interaction`, as SteamVR offers them.

use handfast::ik::{Isometry, Role};
use openxr::sys::Result as Code;

use super::XrDevice;

/// The runtime's roles, and what each follows on a body. The last four are newer.
const ROLES: [(&str, Option<Role>); 17] = [
    ("handheld_object", None),
    ("left_foot", Some(Role::LeftFoot)),
    ("right_foot", Some(Role::RightFoot)),
    ("left_shoulder", Some(Role::LeftElbow)),
    ("right_shoulder", Some(Role::RightElbow)),
    ("left_elbow", Some(Role::LeftElbow)),
    ("right_elbow", Some(Role::RightElbow)),
    ("left_knee", Some(Role::LeftKnee)),
    ("right_knee", Some(Role::RightKnee)),
    ("waist", Some(Role::Hips)),
    ("chest", Some(Role::Chest)),
    ("camera", None),
    ("keyboard", None),
    ("left_wrist", Some(Role::LeftHand)),
    ("right_wrist", Some(Role::RightHand)),
    ("left_ankle", Some(Role::LeftFoot)),
    ("right_ankle", Some(Role::RightFoot)),
];
const ORIGINAL_ROLES: usize = 13;

/// All that [`ViveTrackers`] needs of an OpenXR runtime.
pub(super) trait ViveRuntime {
    /// Binds a pose to each of these roles, in place of earlier bindings; all of them or none.
    fn bind(&mut self, roles: &[&'static str]) -> openxr::Result<()>;
    /// The serial and role of each connected tracker that has a role.
    fn connected(&self) -> openxr::Result<Vec<(String, String)>>;
    /// Where the tracker of the `index`th bound role is, if it is there and tracked.
    fn locate(&self, index: usize) -> Option<Isometry>;
}

/// Keeps a list of trackers while they connect, change roles, sleep and return.
pub(super) struct ViveTrackers<R> {
    pub runtime: R,
    /// For each bound role, its place in `devices`.
    slots: Vec<Option<usize>>,
    devices: Vec<XrDevice>,
    stale: bool,
}

impl<R: ViveRuntime> ViveTrackers<R> {
    pub fn new(mut runtime: R) -> openxr::Result<Self> {
        let names = ROLES.map(|(name, _)| name);
        // SteamVR has advertised the newer roles, and then refused all bindings because of them.
        let bound = match runtime.bind(&names) {
            Err(Code::ERROR_PATH_UNSUPPORTED | Code::ERROR_PATH_INVALID) => {
                runtime.bind(&names[..ORIGINAL_ROLES]).map(|()| ORIGINAL_ROLES)
            }
            outcome => outcome.map(|()| names.len()),
        }?;
        Ok(Self { runtime, slots: vec![None; bound], devices: Vec::new(), stale: true })
    }

    /// To be called when the runtime says that a tracker or an interaction profile changed.
    pub fn changed(&mut self) {
        self.stale = true;
    }

    /// Every tracker met so far. One that is asleep or gone has no pose.
    pub fn update(&mut self) -> &[XrDevice] {
        if self.stale {
            self.assign();
        }
        self.devices.iter_mut().for_each(|device| device.pose = None);
        for (index, (role, _)) in ROLES.into_iter().enumerate().take(self.slots.len()) {
            let Some(pose) = self.runtime.locate(index) else { continue };
            if self.slots[index].is_none() {
                self.assign();
            }
            // A runtime that does not list its trackers still shows them, under their roles.
            let slot = self.slots[index].unwrap_or_else(|| self.seat(index, role));
            self.devices[slot].pose = Some(pose);
        }
        &self.devices
    }

    fn assign(&mut self) {
        let Ok(connected) = self.runtime.connected() else { return };
        if std::mem::take(&mut self.stale) {
            self.slots.fill(None);
        }
        for (serial, role) in connected {
            let bound = &ROLES[..self.slots.len()];
            if let Some(index) = bound.iter().position(|&(name, _)| name == role) {
                self.seat(index, &serial);
            }
        }
    }

    /// Gives the `index`th role to the tracker with this serial.
    fn seat(&mut self, index: usize, serial: &str) -> usize {
        let known = self.devices.iter().position(|device| device.serial == serial);
        let slot = known.unwrap_or(self.devices.len());
        let (name, role) = ROLES[index];
        let (serial, name) = (serial.to_owned(), name.to_owned());
        let device = XrDevice { serial, name, role, wearable: role.is_some(), pose: None };
        match known {
            Some(slot) => self.devices[slot] = XrDevice { pose: self.devices[slot].pose, ..device },
            None => self.devices.push(device),
        }
        self.slots[index] = Some(slot);
        slot
    }
}

#[cfg(test)]
mod tests {
    use bevy::math::Vec3;

    use super::*;

    #[derive(Default)]
    struct Mock {
        refusal: Option<(usize, Code)>,
        attempts: Vec<usize>,
        bound: Vec<&'static str>,
        unlisted: bool,
        /// Serial, role and height; no height while asleep.
        trackers: Vec<(&'static str, &'static str, Option<f32>)>,
    }

    impl ViveRuntime for Mock {
        fn bind(&mut self, roles: &[&'static str]) -> openxr::Result<()> {
            self.attempts.push(roles.len());
            if let Some((_, code)) = self.refusal.filter(|&(most, _)| roles.len() > most) {
                return Err(code);
            }
            self.bound = roles.to_vec();
            Ok(())
        }

        fn connected(&self) -> openxr::Result<Vec<(String, String)>> {
            if self.unlisted {
                return Err(Code::ERROR_RUNTIME_FAILURE);
            }
            Ok(self
                .trackers
                .iter()
                .map(|&(serial, role, _)| (serial.into(), role.into()))
                .collect())
        }

        fn locate(&self, index: usize) -> Option<Isometry> {
            let (.., height) =
                self.trackers.iter().find(|(_, role, _)| *role == self.bound[index])?;
            Some(Isometry::at(Vec3::Y * (*height)?))
        }
    }

    fn seen(vive: &mut ViveTrackers<Mock>) -> Vec<(&str, Option<Role>, Option<f32>)> {
        (vive.update().iter())
            .map(|device| (&*device.serial, device.role, device.pose.map(|pose| pose.position.y)))
            .collect()
    }

    #[test]
    fn all_roles_are_bound_where_they_are_known() {
        let trackers = vec![("A", "left_ankle", Some(0.1))];
        let mut vive = ViveTrackers::new(Mock { trackers, ..Mock::default() }).unwrap();
        assert_eq!(vive.runtime.attempts, [17]);
        assert_eq!(seen(&mut vive), [("A", Some(Role::LeftFoot), Some(0.1))]);
    }

    #[test]
    fn refused_roles_leave_the_original_ones() {
        let trackers = vec![("A", "left_ankle", Some(0.1)), ("B", "waist", Some(1.0))];
        let refusal = Some((13, Code::ERROR_PATH_UNSUPPORTED));
        let mut vive = ViveTrackers::new(Mock { refusal, trackers, ..Mock::default() }).unwrap();
        assert_eq!(vive.runtime.attempts, [17, 13]);
        assert_eq!(seen(&mut vive), [("B", Some(Role::Hips), Some(1.0))]);
    }

    #[test]
    fn other_refusals_are_errors() {
        for refusal in [(0, Code::ERROR_PATH_UNSUPPORTED), (13, Code::ERROR_INSTANCE_LOST)] {
            let outcome = ViveTrackers::new(Mock { refusal: Some(refusal), ..Mock::default() });
            assert_eq!(outcome.err(), Some(refusal.1));
        }
    }

    #[test]
    fn a_tracker_connects_sleeps_leaves_and_returns_in_another_role() {
        let mut vive = ViveTrackers::new(Mock::default()).unwrap();
        assert_eq!(seen(&mut vive), []);

        // Its pose may come before the event that announces it.
        vive.runtime.trackers.push(("A", "waist", Some(1.0)));
        assert_eq!(seen(&mut vive), [("A", Some(Role::Hips), Some(1.0))]);

        vive.runtime.trackers[0].2 = None;
        assert_eq!(seen(&mut vive), [("A", Some(Role::Hips), None)]);

        vive.runtime.trackers.clear();
        vive.changed();
        assert_eq!(seen(&mut vive), [("A", Some(Role::Hips), None)]);

        vive.runtime.trackers = vec![("B", "waist", Some(0.9)), ("A", "camera", Some(1.5))];
        vive.changed();
        assert_eq!(seen(&mut vive), [("A", None, Some(1.5)), ("B", Some(Role::Hips), Some(0.9))]);
        assert!(!vive.devices[0].wearable);
    }

    #[test]
    fn an_unlisted_tracker_goes_by_its_role() {
        let trackers = vec![("A", "chest", Some(1.3))];
        let mock = Mock { unlisted: true, trackers, ..Mock::default() };
        let mut vive = ViveTrackers::new(mock).unwrap();
        assert_eq!(seen(&mut vive), [("chest", Some(Role::Chest), Some(1.3))]);
    }
}
