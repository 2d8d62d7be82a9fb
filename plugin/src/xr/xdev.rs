//! Every device of Monado or WiVRn, through `XR_MNDX_xdev_space`.

use std::iter::zip;

use openxr::{Posef, Space};
use openxr_mndx_xdev_space::SessionXDevExtensionMNDX;

use super::XrDevice;
use super::locate::Locator;

/// A list is a snapshot, so a new one is taken this often, in nanoseconds.
const REFRESH: i64 = 2_000_000_000;

#[derive(Default)]
pub(super) struct XDevices {
    devices: Vec<XrDevice>,
    /// For each device, while the runtime lists it.
    spaces: Vec<Option<Space>>,
    next_refresh: i64,
}

impl XDevices {
    /// Every device met so far. One that is asleep or gone has no pose.
    pub fn update(&mut self, locator: &Locator) -> &[XrDevice] {
        if locator.time.as_nanos() >= self.next_refresh {
            self.next_refresh = locator.time.as_nanos() + REFRESH;
            if let Err(error) = self.refresh(locator) {
                bevy::log::warn_once!("The OpenXR runtime would not list its devices: {error}");
            }
        }
        for (device, space) in self.devices.iter_mut().zip(&self.spaces) {
            device.pose = space.as_ref().and_then(|space| locator.measure(space));
        }
        &self.devices
    }

    fn refresh(&mut self, locator: &Locator) -> openxr::Result<()> {
        let listed = locator.session.get_xdev_list()?.enumerate_xdevs()?;
        // Spaces are kept: Monado runs out of them if they are made anew, and ends the session.
        let mut kept: Vec<_> = self.spaces.iter_mut().map(Option::take).collect();
        for found in listed.iter().filter(|found| found.can_create_space()) {
            let (mut serial, name) = (found.serial().to_owned(), found.name().to_owned());
            // Some drivers give all their devices one serial.
            while zip(&self.devices, &self.spaces)
                .any(|(it, space)| it.serial == serial && space.is_some())
            {
                serial.push('+');
            }
            let known = self.devices.iter().position(|device| device.serial == serial);
            let slot = known.unwrap_or_else(|| {
                let wearable = is_tracker(&name);
                self.devices.push(XrDevice {
                    serial,
                    name,
                    role: None,
                    wearable,
                    pose: None,
                    advice: None,
                });
                self.spaces.push(None);
                self.spaces.len() - 1
            });
            let space = kept.get_mut(slot).and_then(Option::take);
            self.spaces[slot] =
                Some(space.map_or_else(|| found.create_space(Posef::IDENTITY), Ok)?);
        }
        Ok(())
    }
}

/// The extension does not tell a tracker from a headset or a controller; only its name does.
fn is_tracker(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("tracker") && !name.contains("hand tracker") && !name.contains("eye tracker")
}
