use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::Quat;
use handfast_ik::{Isometry, Role, Side};
use serde::{Deserialize, Serialize};

/// The most devices that are followed at once. Any more are ignored.
pub const MAX_DEVICES: usize = 64;
/// No tracked space reaches further than this from its origin, in metres.
const FURTHEST: f32 = 100_000.0;

/// A head that hangs from the origin is within this many metres of it.
const PINNED: f32 = 0.25;
/// How SlimeVR's serials begin over VMC.
pub(crate) const SLIMEVR: &str = "human://";

/// One tracked thing at one moment, as its hardware or sender reports it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Device {
    /// Names the device from one session to the next. Roles are bound to it, never to an order.
    pub serial: Arc<str>,
    /// In its source's space, at real scale. A pose that is not finite counts as lost.
    pub pose: Isometry,
    /// What is known about it before any calibration.
    pub kind: DeviceKind,
    /// The space that it is tracked in.
    pub source: Source,
}

impl Device {
    /// A device of the machine's own tracking system, of the kind that its serial implies.
    pub fn new(serial: impl Into<Arc<str>>, pose: Isometry) -> Self {
        let serial = serial.into();
        Self { kind: DeviceKind::implied_by(&serial), serial, pose, source: Source::Local }
    }

    /// The same device, known to be of this `kind`.
    #[must_use]
    pub fn with_kind(self, kind: DeviceKind) -> Self {
        Self { kind, ..self }
    }

    /// The same device, tracked in the space of `source`.
    #[must_use]
    pub fn with_source(self, source: Source) -> Self {
        Self { source, ..self }
    }

    /// Whether it is a joint of SlimeVR's own skeleton, and no hardware.
    pub(crate) fn is_computed(&self) -> bool {
        is_computed(&self.serial)
    }

    /// Whether it is the head of a sender that knows no place in the room. SlimeVR without a
    /// headset hangs its whole skeleton from the origin.
    pub(crate) fn is_pinned(&self) -> bool {
        self.is_computed()
            && self.kind.role() == Some(Role::Head)
            && self.pose.position.length() < PINNED
    }
}

/// What a device is, which decides how much a T-pose has to find out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum DeviceKind {
    /// Strapped on anywhere, any way up. A T-pose finds its role and offset.
    #[default]
    Tracker,
    /// A tracker that its runtime has given a role. A T-pose finds its offset, and overrules a
    /// role that is plainly wrong.
    Labelled(Role),
    /// Near its joint and turned like its bone, as another solver reports it. It works at once,
    /// and a T-pose refines it.
    Joint(Role),
    /// Between the eyes, looking along its **+Z** with +Y up. Needs no T-pose.
    Headset,
    /// The middle of the palm, turned like the normalised hand bone. Needs no T-pose.
    Palm(Side),
    /// The head bone's position without a rotation, as OSC senders give it.
    HeadPosition,
    /// Not on the body: it carries a prop or a camera, and never gets a role.
    Prop,
}

impl DeviceKind {
    /// The role that the device is said to have.
    pub fn role(self) -> Option<Role> {
        match self {
            Self::Tracker | Self::Prop => None,
            Self::Labelled(role) | Self::Joint(role) => Some(role),
            Self::Headset | Self::HeadPosition => Some(Role::Head),
            Self::Palm(side) => Some(HANDS[side]),
        }
    }

    /// Reads serials that name a joint: ours (`leftFoot`) and SlimeVR's (`human://LEFT_FOOT`).
    pub(crate) fn implied_by(serial: &str) -> Self {
        let name = serial.strip_prefix(SLIMEVR).unwrap_or(serial);
        let spells = |word: &str| {
            let letters = name.bytes().filter(|&letter| letter != b'_');
            letters
                .map(|letter| letter.to_ascii_lowercase())
                .eq(word.bytes().map(|letter| letter.to_ascii_lowercase()))
        };
        (Role::ALL.into_iter().find(|role| spells(role.name())))
            .or(spells("waist").then_some(Role::Hips))
            .map_or(Self::Tracker, Self::Joint)
    }

    /// Whether only a T-pose can tell exactly where its bone is.
    pub(crate) fn needs_t_pose(self) -> bool {
        matches!(self, Self::Tracker | Self::Labelled(_) | Self::Joint(_))
    }
}

/// Where devices come from. Each source has a space of its own, and later ones are aligned with
/// the first that is in use. Where two offer the same role, the earlier wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Source {
    /// The machine's own tracking system, such as OpenXR.
    #[default]
    Local,
    /// The Virtual Motion Capture protocol.
    Vmc,
    /// VRChat-style OSC trackers.
    Osc,
}

impl Source {
    pub(crate) const ALL: [Self; 3] = [Self::Local, Self::Vmc, Self::Osc];
}

/// OSC trackers have no name, and are taken to be SlimeVR's.
pub(crate) fn is_computed(serial: &str) -> bool {
    serial.starts_with(SLIMEVR) || serial.starts_with("osc:")
}

/// The side of a hand or an elbow.
pub(crate) fn arm_of(role: Role) -> Option<Side> {
    role.bone().side().filter(|&side| role == Role::hand(side) || role == Role::elbow(side))
}

/// The normalised rotation of an arm that hangs, which is SlimeVR's identity.
pub(crate) fn hanging(side: Side) -> Quat {
    Quat::from_rotation_z(-FRAC_PI_2 * side.sign())
}

/// The roles of the hands, by [`Side`].
pub(crate) const HANDS: [Role; 2] = [Role::LeftHand, Role::RightHand];

/// `pose` with a unit rotation, or `None` if no tracker could have reported it.
pub(crate) fn plausible(pose: Isometry) -> Option<Isometry> {
    pose.checked().filter(|pose| pose.position.length() <= FURTHEST)
}

/// Reads a role as people type it. The error suggests what was meant.
pub(crate) fn role_named(name: &str) -> Result<Role, String> {
    Role::from_name(name.trim()).ok_or_else(|| unknown_role(name))
}

fn unknown_role(name: &str) -> String {
    let name: String = name.chars().take(64).collect();
    let likeness =
        |role: &Role| strsim::jaro_winkler(&name.to_lowercase(), &role.name().to_lowercase());
    let nearest = Role::ALL.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|role| likeness(role) > 0.8) {
        Some(role) => format!("no tracker role is called {name:?}; did you mean \"{role}\"?"),
        None => {
            let roles = Role::ALL.map(Role::name).join(", ");
            format!("no tracker role is called {name:?}; the roles are {roles}")
        }
    }
}
