//! The calls of `XR_HTCX_vive_tracker_interaction`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ptr;

use bevy_mod_openxr::session::OxrSession;
use handfast::ik::Isometry;
use openxr::sys::{self, ViveTrackerPathsHTCX};
use openxr::{Action, ActionSet, Binding, Path, Posef, Space};

use super::locate::Locator;
use super::vive::ViveRuntime;

const PROFILE: &str = "/interaction_profiles/htc/vive_tracker_htcx";
const ROLE_PREFIX: &str = "/user/vive_tracker_htcx/role/";
/// SteamVR tracks no more devices than this.
const MOST_TRACKERS: usize = 64;

pub(super) struct Htcx {
    session: OxrSession,
    set: ActionSet,
    /// One action for each role: as subaction paths, one unknown role would fail them all.
    poses: BTreeMap<&'static str, (Action<Posef>, Space)>,
    pub locator: Option<Locator>,
}

impl Htcx {
    pub fn new(session: &OxrSession, set: &ActionSet) -> Self {
        Self { session: session.clone(), set: set.clone(), poses: BTreeMap::new(), locator: None }
    }
}

impl ViveRuntime for Htcx {
    fn bind(&mut self, roles: &[&'static str]) -> openxr::Result<()> {
        let instance = self.session.instance();
        for role in roles {
            let Entry::Vacant(entry) = self.poses.entry(role) else { continue };
            let name = format!("tracker_{role}");
            let action = self.set.create_action::<Posef>(&name, &name, &[])?;
            let space = action.create_space(&self.session, Path::NULL, Posef::IDENTITY)?;
            entry.insert((action, space));
        }
        let bindings = roles.iter().map(|role| {
            let path = instance.string_to_path(&format!("{ROLE_PREFIX}{role}/input/grip/pose"))?;
            Ok(Binding::new(&self.poses[role].0, path))
        });
        let bindings = bindings.collect::<openxr::Result<Vec<_>>>()?;
        instance.suggest_interaction_profile_bindings(instance.string_to_path(PROFILE)?, &bindings)
    }

    fn connected(&self) -> openxr::Result<Vec<(String, String)>> {
        let instance = self.session.instance();
        let extension = (instance.exts().htcx_vive_tracker_interaction.as_ref())
            .ok_or(sys::Result::ERROR_EXTENSION_NOT_PRESENT)?;
        let mut paths = [ViveTrackerPathsHTCX {
            ty: ViveTrackerPathsHTCX::TYPE,
            next: ptr::null_mut(),
            persistent_path: Path::NULL,
            role_path: Path::NULL,
        }; MOST_TRACKERS];
        let mut count = 0;
        #[expect(unsafe_code, reason = "the openxr crate has no wrapper for this call")]
        // SAFETY: the instance is alive, and `paths` has as many initialised entries as stated.
        let code = unsafe {
            (extension.enumerate_vive_tracker_paths)(
                instance.as_raw(),
                MOST_TRACKERS as u32,
                &mut count,
                paths.as_mut_ptr(),
            )
        };
        if code.into_raw() < 0 {
            return Err(code);
        }
        (paths.iter().take(count as usize))
            .map(|paths| {
                let last_part = |path| {
                    let text = instance.path_to_string(path)?;
                    Ok(text.rsplit('/').next().unwrap_or_default().to_owned())
                };
                // SteamVR's path for the tracker LHR-0A1B2C3D ends in `vive_trackerlhr-0a1b2c3d`.
                let name: String = last_part(paths.persistent_path)?;
                let serial = name.strip_prefix("vive_tracker").map(str::to_uppercase);
                let role = (paths.role_path != Path::NULL).then(|| last_part(paths.role_path));
                Ok((serial.unwrap_or(name), role.transpose()?.unwrap_or_default()))
            })
            .collect()
    }

    fn locate(&self, role: &str) -> Option<Isometry> {
        self.locator.as_ref()?.measure(&self.poses.get(role)?.1)
    }
}
