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

const NO_ROLE: &str = "has no role: give it one under Manage Trackers in SteamVR";
const UNBOUND: &str =
    "has a role that SteamVR gives no pose for: choose another under Manage Trackers";
const SHARED_ROLE: &str =
    "shares its role with another tracker: give each its own under Manage Trackers in SteamVR";

/// All that [`ViveTrackers`] needs of an OpenXR runtime.
pub(super) trait ViveRuntime {
    /// Binds a pose to each of these roles, in place of earlier bindings; all of them or none.
    fn bind(&mut self, roles: &[&'static str]) -> openxr::Result<()>;
    /// The serial and role of each connected tracker. The role is empty if it has none.
    fn connected(&self) -> openxr::Result<Vec<(String, String)>>;
    /// Where the tracker of a bound role is, if it is there and tracked.
    fn locate(&self, role: &str) -> Option<Isometry>;
}

/// Keeps a list of trackers while they connect, change roles, sleep and return.
pub(super) struct ViveTrackers<R> {
    pub runtime: R,
    /// Each bound role, with its tracker's place in `devices`.
    slots: Vec<(&'static str, Option<usize>)>,
    devices: Vec<XrDevice>,
    stale: bool,
}

impl<R: ViveRuntime> ViveTrackers<R> {
    pub fn new(mut runtime: R) -> openxr::Result<Self> {
        let names = ROLES.map(|(name, _)| name);
        // One refused role fails all. SteamVR has refused the newer ones, and the first.
        let (all, original) = (names.len(), ORIGINAL_ROLES);
        let mut bound = Err(Code::ERROR_PATH_UNSUPPORTED);
        for roles in [0..all, 1..all, 0..original, 1..original].map(|range| &names[range]) {
            if let Err(Code::ERROR_PATH_UNSUPPORTED | Code::ERROR_PATH_INVALID) = bound {
                bound = runtime.bind(roles).map(|()| roles);
            }
        }
        let slots = bound?.iter().map(|&role| (role, None)).collect();
        Ok(Self { runtime, slots, devices: Vec::new(), stale: true })
    }

    /// To be called when the runtime says that a tracker or an interaction profile changed.
    pub fn changed(&mut self) {
        self.stale = true;
    }

    /// Every tracker met so far. One that is asleep, gone or of no use has no pose.
    pub fn update(&mut self) -> &[XrDevice] {
        if self.stale {
            self.assign();
        }
        self.devices.iter_mut().for_each(|device| device.pose = None);
        for index in 0..self.slots.len() {
            let role = self.slots[index].0;
            let Some(pose) = self.runtime.locate(role) else { continue };
            if self.slots[index].1.is_none() {
                self.assign();
            }
            // A runtime that does not list its trackers still shows them, under their roles.
            let slot = self.slots[index].1.unwrap_or_else(|| self.list(role, role));
            self.slots[index].1 = Some(slot);
            let device = &mut self.devices[slot];
            device.pose = Some(pose);
            device.advice.take_if(|advice| *advice == UNBOUND);
        }
        &self.devices
    }

    fn assign(&mut self) {
        let Ok(connected) = self.runtime.connected() else { return };
        if std::mem::take(&mut self.stale) {
            self.slots.iter_mut().for_each(|(_, slot)| *slot = None);
            self.devices.iter_mut().for_each(|device| device.advice = None);
        }
        for (serial, role) in &connected {
            let slot = self.list(serial, role);
            let bound = self.slots.iter_mut().find(|(name, _)| name == role);
            self.devices[slot].advice = match bound.map(|(_, seat)| seat.get_or_insert(slot)) {
                _ if role.is_empty() => Some(NO_ROLE),
                Some(_) if connected.iter().filter(|it| it.1 == *role).count() > 1 => {
                    Some(SHARED_ROLE)
                }
                // It is bound, but SteamVR keeps such a tracker for a controller.
                Some(_) if role == ROLES[0].0 => Some(UNBOUND),
                Some(_) => None,
                None => Some(UNBOUND),
            };
        }
    }

    /// The place in `devices` of the tracker with this serial, which now has the role `name`.
    fn list(&mut self, serial: &str, name: &str) -> usize {
        let known = self.devices.iter().position(|device| device.serial == serial);
        let role = ROLES.iter().find(|it| it.0 == name).and_then(|it| it.1);
        let (serial, name) = (serial.to_owned(), name.to_owned());
        let device =
            XrDevice { serial, name, role, wearable: role.is_some(), pose: None, advice: None };
        match known {
            Some(slot) => self.devices[slot] = XrDevice { pose: self.devices[slot].pose, ..device },
            None => self.devices.push(device),
        }
        known.unwrap_or(self.devices.len() - 1)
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

        fn locate(&self, role: &str) -> Option<Isometry> {
            assert!(self.bound.contains(&role));
            let (.., height) = self.trackers.iter().find(|it| it.1 == role)?;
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
        assert_eq!(vive.runtime.attempts, [17, 16, 13]);
        assert_eq!(
            seen(&mut vive),
            [("A", Some(Role::LeftFoot), None), ("B", Some(Role::Hips), Some(1.0))]
        );
        assert_eq!(vive.devices[0].advice, Some(UNBOUND));
    }

    #[test]
    fn a_refused_handheld_role_costs_no_other() {
        let refusal = Some((16, Code::ERROR_PATH_UNSUPPORTED));
        let vive = ViveTrackers::new(Mock { refusal, ..Mock::default() }).unwrap();
        assert_eq!(vive.runtime.bound, ROLES.map(|it| it.0)[1..]);
    }

    #[test]
    fn trackers_that_get_no_pose_are_listed_with_advice() {
        let roles =
            [("A", ""), ("B", "handheld_object"), ("C", "waist"), ("D", "waist"), ("E", "chest")];
        let trackers = roles.map(|(serial, role)| (serial, role, None)).into();
        let mut vive = ViveTrackers::new(Mock { trackers, ..Mock::default() }).unwrap();
        let advice: Vec<_> = vive.update().iter().map(|device| device.advice).collect();
        assert_eq!(
            advice,
            [Some(NO_ROLE), Some(UNBOUND), Some(SHARED_ROLE), Some(SHARED_ROLE), None]
        );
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
