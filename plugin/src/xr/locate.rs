//! Asking the runtime where things are.

use bevy_mod_openxr::helper_traits::{ToQuat, ToVec3};
use bevy_mod_openxr::session::OxrSession;
use bevy_mod_openxr::spaces::OxrSpaceExt;
use bevy_mod_xr::spaces::XrSpace;
use handfast::ik::Isometry;
use openxr::{Posef, Space, SpaceLocationFlags as Flags};

/// The tracking space, at the moment when this frame will be seen.
#[derive(Clone)]
pub(super) struct Locator {
    pub session: OxrSession,
    pub base: XrSpace,
    /// Where `base` is in the tracking space.
    pub stage: Isometry,
    pub time: openxr::Time,
}

impl Locator {
    /// Where a head or hand is, or is estimated to be: a controller behind the back still counts.
    pub fn estimate(&self, space: &Space) -> Option<Isometry> {
        self.locate(space, Flags::EMPTY)
    }

    /// Where a tracker is, if it is really seen. A sleeping one keeps its last pose as valid.
    pub fn measure(&self, space: &Space) -> Option<Isometry> {
        self.locate(space, Flags::POSITION_TRACKED | Flags::ORIENTATION_TRACKED)
    }

    fn locate(&self, space: &Space, needed: Flags) -> Option<Isometry> {
        let space = XrSpace::from_raw_openxr_space(space.as_raw());
        let found = self.session.locate_space(&space, &self.base, self.time).ok()?;
        let pose = valid(found.pose, found.location_flags)?;
        found.location_flags.contains(needed).then(|| self.stage * pose)
    }
}

pub(super) fn valid(pose: Posef, flags: Flags) -> Option<Isometry> {
    isometry(pose).filter(|_| flags.contains(Flags::POSITION_VALID | Flags::ORIENTATION_VALID))
}

pub(super) fn isometry(pose: Posef) -> Option<Isometry> {
    Isometry::new(pose.position.to_vec3(), pose.orientation.to_quat()).checked()
}
