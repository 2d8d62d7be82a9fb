//! The controllers' actions, and where each kind of controller has them.

use bevy_mod_openxr::action_binding::OxrSuggestActionBinding;
use handfast::ik::Side;
use openxr::{Action, ActionSet, Haptic, Path, Posef, Vector2f};

/// Paths under `input/`; those of buttons are by [`Side`].
struct Profile {
    name: &'static str,
    squeeze: &'static str,
    force: Option<&'static str>,
    trigger: &'static str,
    stick: Option<&'static str>,
    primary: Option<[&'static str; 2]>,
    secondary: [&'static str; 2],
}

const PROFILES: [Profile; 4] = [
    Profile {
        name: "khr/simple_controller",
        squeeze: "select/click",
        force: None,
        trigger: "select/click",
        stick: None,
        primary: None,
        secondary: ["menu/click"; 2],
    },
    Profile {
        name: "valve/index_controller",
        squeeze: "squeeze/value",
        force: Some("squeeze/force"),
        trigger: "trigger/value",
        stick: Some("thumbstick"),
        primary: Some(["a/click"; 2]),
        secondary: ["b/click"; 2],
    },
    Profile {
        name: "oculus/touch_controller",
        squeeze: "squeeze/value",
        force: None,
        trigger: "trigger/value",
        stick: Some("thumbstick"),
        primary: Some(["x/click", "a/click"]),
        secondary: ["y/click", "b/click"],
    },
    Profile {
        name: "htc/vive_controller",
        squeeze: "squeeze/click",
        force: None,
        trigger: "trigger/value",
        stick: Some("trackpad"),
        primary: Some(["trackpad/click"; 2]),
        secondary: ["menu/click"; 2],
    },
];

pub(super) struct Actions {
    pub set: ActionSet,
    /// The subaction path of each hand.
    pub hands: [Path; 2],
    pub grip: Action<Posef>,
    pub aim: Action<Posef>,
    pub palm: Action<Posef>,
    pub squeeze: Action<f32>,
    pub force: Action<f32>,
    pub trigger: Action<f32>,
    pub stick: Action<Vector2f>,
    pub primary: Action<bool>,
    pub secondary: Action<bool>,
    pub haptic: Action<Haptic>,
}

impl Actions {
    pub fn new(instance: &openxr::Instance) -> openxr::Result<Self> {
        let set = instance.create_action_set("handfast", "Handfast", 0)?;
        let hands = [
            instance.string_to_path("/user/hand/left")?,
            instance.string_to_path("/user/hand/right")?,
        ];
        Ok(Self {
            grip: set.create_action("grip", "Hand", &hands)?,
            aim: set.create_action("aim", "Pointer", &hands)?,
            palm: set.create_action("palm", "Palm", &hands)?,
            squeeze: set.create_action("squeeze", "Hold", &hands)?,
            force: set.create_action("force", "Take hold", &hands)?,
            trigger: set.create_action("trigger", "Select or slide", &hands)?,
            stick: set.create_action("stick", "Move", &hands)?,
            primary: set.create_action("primary", "Primary button", &hands)?,
            secondary: set.create_action("secondary", "Menu", &hands)?,
            haptic: set.create_action("haptic", "Touch", &hands)?,
            hands,
            set,
        })
    }

    /// As messages, so that they are merged with the app's own bindings.
    pub fn bindings(&self) -> Vec<OxrSuggestActionBinding> {
        let has_palm = self.palm.instance().exts().ext_palm_pose.is_some();
        let mut bindings = Vec::new();
        for profile in &PROFILES {
            for side in Side::BOTH {
                let inputs = [
                    (self.grip.as_raw(), Some("grip/pose")),
                    (self.aim.as_raw(), Some("aim/pose")),
                    (self.palm.as_raw(), has_palm.then_some("palm_ext/pose")),
                    (self.squeeze.as_raw(), Some(profile.squeeze)),
                    (self.force.as_raw(), profile.force),
                    (self.trigger.as_raw(), Some(profile.trigger)),
                    (self.stick.as_raw(), profile.stick),
                    (self.primary.as_raw(), profile.primary.map(|buttons| buttons[side])),
                    (self.secondary.as_raw(), Some(profile.secondary[side])),
                ];
                let paths = (inputs.into_iter())
                    .filter_map(|(action, input)| Some((action, format!("input/{}", input?))))
                    .chain([(self.haptic.as_raw(), "output/haptic".to_owned())]);
                bindings.extend(paths.map(|(action, path)| OxrSuggestActionBinding {
                    action,
                    interaction_profile: format!("/interaction_profiles/{}", profile.name).into(),
                    bindings: vec![format!("/user/hand/{}/{path}", side.name()).into()],
                }));
            }
        }
        bindings
    }
}
