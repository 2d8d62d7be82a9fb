//! A calibration put on one avatar: its scale, and the offset from each device to its bone.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Role, Side, Skeleton};
use serde::{Deserialize, Serialize};

use crate::calibration::Worn;
use crate::device::{SLIMEVR, arm_of, hanging, is_computed};
use crate::heading::{self, level};
use crate::{Calibration, Device, DeviceKind, TrackingSettings};

/// How a performer is fitted to an avatar of another size. One scale cannot match both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Scaling {
    /// The avatar stands straight when the performer does. Best with tracked legs.
    #[default]
    Height,
    /// The avatar's arms are straight when the performer's are.
    ArmSpan,
    /// A metre stays a metre.
    Off,
}

/// From the tracked room to the avatar's world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The avatar's metres per real metre, about the tracking origin.
    pub scale: f32,
    /// Added to heights after scaling, in the avatar's metres.
    pub lift: f32,
    /// The same for feet and knees, which stay on the floor when the body is lifted to eye height.
    leg_lift: f32,
}

impl Fit {
    /// Scales about a `floor` at that real height, then lifts the upper body by `lift`.
    pub(crate) fn new(scale: f32, floor: f32, lift: f32) -> Self {
        Self { scale, lift: lift - floor * scale, leg_lift: -floor * scale }
    }

    /// Fits a performer of this `height` (to some point of the head) and arm `span` to an
    /// avatar's, each given as `[performer, avatar]`.
    pub(crate) fn between(scaling: Scaling, height: [f32; 2], span: Option<[f32; 2]>) -> Self {
        let ratio = |[performer, avatar]: [f32; 2]| {
            Some(avatar / performer).filter(|ratio| (1e-3..1e3).contains(ratio)).unwrap_or(1.0)
        };
        match (scaling, span) {
            (Scaling::Off, _) => Self::new(1.0, 0.0, 0.0),
            (Scaling::ArmSpan, Some(span)) => {
                Self::new(ratio(span), 0.0, height[1] - height[0] * ratio(span))
            }
            _ => Self::new(ratio(height), 0.0, 0.0),
        }
    }

    /// The same over a tracked floor at this real height.
    pub(crate) fn over(self, floor: f32) -> Self {
        Self::new(self.scale, floor, self.lift)
    }

    /// Takes the pose of a device with this `role` to the avatar's world.
    pub(crate) fn apply(&self, role: Option<Role>, pose: Isometry) -> Isometry {
        use Role::*;
        let on_leg = matches!(role, Some(LeftFoot | RightFoot | LeftKnee | RightKnee));
        let lift = if on_leg { self.leg_lift } else { self.lift };
        Isometry::new(pose.position * self.scale + Vec3::Y * lift, pose.rotation)
    }
}

/// A device further than this from the avatar's palm or eyes, in eye heights, shows a difference
/// of build rather than a strap. Kept as an offset, it would swing with every turn of the wrist.
const FURTHEST_STRAP: f32 = 0.09;

#[derive(Clone, Debug)]
pub(crate) struct Rig {
    pub fit: Fit,
    /// By role: the bone in the frame of its device, at the avatar's scale.
    mounts: [Option<Isometry>; Role::COUNT],
    eye: Vec3,
    palms: [Vec3; 2],
}

impl Rig {
    /// Without a calibration, the avatar is fitted to the `eye_height` of a headset, if there is one.
    pub fn new(
        skeleton: &Skeleton,
        calibration: Option<&Calibration>,
        eye_height: Option<f32>,
        settings: &TrackingSettings,
    ) -> Self {
        let mut rig = Self {
            fit: Fit::new(1.0, settings.floor, 0.0),
            mounts: [None; Role::COUNT],
            eye: skeleton.eye(),
            palms: Side::BOTH.map(|side| skeleton.hand(side).palm),
        };
        let Some(calibration) = calibration else {
            if let Some(height) = eye_height {
                let heights = [height - settings.floor, (skeleton.rest(Bone::Head) + rig.eye).y];
                rig.fit = Fit::between(settings.scaling, heights, None).over(settings.floor);
            }
            return rig;
        };
        let lower =
            |worn: Worn| Worn { pose: Isometry::at(Vec3::Y * -settings.floor) * worn.pose, ..worn };
        let worn = Role::ALL.map(|role| calibration.worn_as(role).map(lower));
        let pair = Pair::new(skeleton, calibration, worn[Role::Head as usize], settings.floor);
        let fit = pair.fit(settings.scaling);
        let into_avatar = pair.placement(&fit).inverse();
        for role in Role::ALL {
            let Some(worn) = worn[role as usize] else { continue };
            let mut device = into_avatar * fit.apply(Some(role), worn.pose);
            let serial = calibration.serial_of(role).unwrap_or_default();
            let is_held_out = |side: Side| {
                let from_shoulder = device.position - skeleton.rest(side.upper_arm());
                from_shoulder.x * side.sign() > from_shoulder.y.abs()
            };
            if let Some(side) =
                arm_of(role).filter(|&side| is_computed(serial) && !is_held_out(side))
            {
                rig.mounts[role as usize] = lowered_arm(skeleton, role, side, device);
                continue;
            }
            let usual = match role {
                Role::Head => Some(pair.eye),
                Role::LeftHand => Some(pair.palms[Side::Left]),
                Role::RightHand => Some(pair.palms[Side::Right]),
                _ => None,
            };
            let is_far =
                |usual: &Vec3| usual.distance(device.position) > FURTHEST_STRAP * pair.eye.y;
            device.position = usual.filter(is_far).unwrap_or(device.position);
            if worn.kind == DeviceKind::HeadPosition {
                continue;
            }
            // SlimeVR knows how its bones are turned better than a pose can tell.
            let is_trusted = serial.starts_with(SLIMEVR) && arm_of(role).is_none();
            let rotation = if is_trusted { device.rotation } else { Quat::IDENTITY };
            let bone = Isometry::new(skeleton.rest(role.bone()), rotation);
            rig.mounts[role as usize] = Some(device.inverse() * bone);
        }
        rig.fit = fit.over(calibration.stance.position.y + settings.floor);
        rig
    }

    /// The bone in the frame of a device, where that is known.
    pub fn mount(&self, device: &Device, calibrated_as: Option<Role>) -> Option<Isometry> {
        let measured = calibrated_as.and_then(|role| self.mounts[role as usize]);
        match device.kind {
            DeviceKind::Headset => Some(Isometry::at(-self.eye)),
            DeviceKind::Palm(side) => Some(Isometry::at(-self.palms[side])),
            DeviceKind::HeadPosition => Some(Isometry::IDENTITY),
            DeviceKind::Joint(role) => measured.or_else(|| {
                let side = arm_of(calibrated_as.unwrap_or(role)).filter(|_| device.is_computed());
                Some(Isometry::new(Vec3::ZERO, side.map_or(Quat::IDENTITY, hanging)))
            }),
            DeviceKind::Tracker | DeviceKind::Labelled(_) => measured,
            DeviceKind::Prop => None,
        }
    }
}

/// The mount of a joint of SlimeVR's arm that is not held out, if the arm is straight.
fn lowered_arm(skeleton: &Skeleton, role: Role, side: Side, device: Isometry) -> Option<Isometry> {
    let (shoulder, rotation) = (skeleton.rest(side.upper_arm()), device.rotation * hanging(side));
    let joint = shoulder + rotation * (skeleton.rest(role.bone()) - shoulder);
    let is_near = joint.distance(device.position) < 0.4 * skeleton.arm_length(side);
    is_near.then(|| device.inverse() * Isometry::new(joint, rotation))
}

/// The landmarks of an avatar and of its performer, each in their own T-pose.
struct Pair {
    skull: Vec3,
    eye: Vec3,
    wrists: [Vec3; 2],
    palms: [Vec3; 2],
    head: Option<Worn>,
    hands: Option<[Vec3; 2]>,
}

impl Pair {
    fn new(skeleton: &Skeleton, calibration: &Calibration, head: Option<Worn>, floor: f32) -> Self {
        let skull = skeleton.rest(Bone::Head);
        // SlimeVR's head is a joint, not a headset.
        let is_joint = calibration.serial_of(Role::Head).is_some_and(is_computed);
        let as_joint = |head| Worn { kind: DeviceKind::HeadPosition, ..head };
        Self {
            skull,
            eye: skull + skeleton.eye(),
            wrists: Side::BOTH.map(|side| skeleton.rest(side.hand())),
            palms: Side::BOTH.map(|side| skeleton.rest(side.hand()) + skeleton.hand(side).palm),
            head: if is_joint { head.map(as_joint) } else { head },
            hands: calibration
                .outstretched_hands()
                .map(|hands| hands.map(|at| at - Vec3::Y * floor)),
        }
    }

    fn fit(&self, scaling: Scaling) -> Fit {
        let Some(head) = self.head else { return Fit::new(1.0, 0.0, 0.0) };
        let height = head.pose.position.y;
        let near = |a: f32, b: f32, share: f32| (a - b).abs() < share * self.eye.y;
        let shoulders_match =
            self.hands.is_none_or(|hands| near(middle(hands).y, middle(self.palms).y, 0.04));
        let is_on_head = near(height, self.eye.y, 0.08) || near(height, self.skull.y, 0.04);
        let on_avatar = match head.kind {
            DeviceKind::Headset => self.eye.y,
            DeviceKind::HeadPosition => self.skull.y,
            // Such a device may be anywhere on the head, so a small difference is not one of size.
            _ if shoulders_match && is_on_head => height,
            _ => self.eye.y,
        };
        let spans = self.hands.map(|hands| [span(hands), span(self.palms)]);
        Fit::between(scaling, [height, on_avatar], spans)
    }

    /// Where the avatar stands in the fitted stance. Other devices cannot tell, as nothing says
    /// whether they are worn in front or behind.
    fn placement(&self, fit: &Fit) -> Isometry {
        let skew = self.hands.map_or(0.0, |[left, right]| {
            heading::from_left(left - right) - heading::from_left(self.palms[0] - self.palms[1])
        });
        let rotation = Quat::from_rotation_y(skew);
        let shift = |real: Vec3, avatar: Vec3| {
            fit.apply(None, Isometry::at(real)).position - rotation * avatar
        };
        let by_hands = self.hands.map(|hands| shift(middle(hands), middle(self.palms)));
        let Some(Worn { kind, pose, .. }) = self.head else {
            return Isometry::new(level(by_hands.unwrap_or_default()), rotation);
        };
        let [by_eye, by_skull] = [self.eye, self.skull].map(|point| shift(pose.position, point));
        let position = match (kind, by_hands) {
            (DeviceKind::HeadPosition, _) => by_skull,
            (DeviceKind::Headset, _) | (_, None) => by_eye,
            (_, Some(by_hands)) if self.hands_are_on_landmarks(fit) => by_hands,
            _ if self.is_exactly(by_skull.y) => by_skull,
            // People hold their arms a little forward, so the head leads, as a headset. The hands
            // lead where they show that it is something else, and where they agree with it.
            (_, Some(by_hands)) => {
                let apart = level(by_eye - by_hands).length() / self.eye.y;
                // A shorter person's headset is as low, but then so are their hands.
                let is_low = by_skull.y.abs() < by_eye.y.abs() && by_hands.y > 0.5 * by_eye.y;
                let on_skull = is_low || by_skull.distance(by_hands) < 0.02 * self.eye.y;
                if on_skull || !(0.02..FURTHEST_STRAP).contains(&apart) { by_hands } else { by_eye }
            }
        };
        Isometry::new(level(position), rotation)
    }

    /// Whether the hands' devices are as high and as far apart as the avatar's wrists or palms.
    fn hands_are_on_landmarks(&self, fit: &Fit) -> bool {
        let Some(hands) = self.hands else { return false };
        let hands = hands.map(|hand| fit.apply(None, Isometry::at(hand)).position);
        [self.wrists, self.palms].into_iter().any(|landmarks| {
            self.is_exactly(middle(hands).y - middle(landmarks).y)
                && self.is_exactly(span(hands) - span(landmarks))
        })
    }

    /// Whether a miss is too small for a strap: then the sender has solved this very skeleton.
    fn is_exactly(&self, miss: f32) -> bool {
        miss.abs() < 0.001 * self.eye.y
    }
}

fn middle([left, right]: [Vec3; 2]) -> Vec3 {
    left.midpoint(right)
}

fn span([left, right]: [Vec3; 2]) -> f32 {
    left.distance(right)
}
