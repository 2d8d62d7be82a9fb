use glam::{Quat, Vec3};
use handfast_ik::{Fingers, Isometry, Pose, Role, Skeleton};
use rosc::OscType;

use super::body::Body;
use super::packet::{self, Message, floats};
use super::stream::Stream;
use super::unity::{mirror, rotation_from_euler};
use crate::device::plausible;
use crate::{Device, DeviceKind, MAX_DEVICES, Source};

/// The longest serial, in bytes.
const LONGEST_SERIAL: usize = 128;
/// The OSC head has a rotation for this long after one was sent, in seconds.
const HEAD_ROTATION_LASTS: f64 = 0.3;
/// The names of OSC trackers, with the roles that SlimeVR gives them. A T-pose has the last word.
const OSC_TRACKERS: [(&str, Role); 9] = [
    ("osc:head", Role::Head),
    ("osc:1", Role::Hips),
    ("osc:2", Role::LeftFoot),
    ("osc:3", Role::RightFoot),
    ("osc:4", Role::LeftKnee),
    ("osc:5", Role::RightKnee),
    ("osc:6", Role::Chest),
    ("osc:7", Role::LeftElbow),
    ("osc:8", Role::RightElbow),
];

/// What became of the messages that arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OscCounts {
    /// Poses of devices and bones.
    pub used: u64,
    /// Sound, but about something else.
    pub ignored: u64,
    /// Unreadable, of the wrong types, not finite, nested too deeply, or a device too many.
    pub dropped: u64,
}

enum Fate {
    Used,
    Ignored,
}

#[derive(Clone, Debug)]
struct Remote {
    device: Device,
    stream: Stream,
    /// When VMC last gave it at real scale, or OSC last gave its rotation.
    detailed_at: f64,
}

/// Decodes VMC and OSC tracker datagrams into devices for [`Tracking`](crate::Tracking), or into
/// a whole pose. One receiver serves both protocols, on any number of ports.
#[derive(Clone, Debug, Default)]
pub struct OscReceiver {
    remotes: Vec<Remote>,
    body: Body,
}

impl OscReceiver {
    /// Takes in a datagram that arrived at `now`. Whatever is wrong with one message, the rest of
    /// its bundle is still used.
    pub fn receive(&mut self, now: f64, datagram: &[u8], counts: &mut OscCounts) {
        packet::walk(datagram, &mut |message| match message
            .and_then(|message| self.take(now, &message))
        {
            Some(Fate::Used) => counts.used += 1,
            Some(Fate::Ignored) => counts.ignored += 1,
            None => counts.dropped += 1,
        });
        self.body.find_floor(now);
    }

    /// The devices that are being sent at `now`, in our axes.
    pub fn devices(&self, now: f64) -> impl Iterator<Item = Device> + '_ {
        self.remotes.iter().filter_map(move |Remote { device, stream, detailed_at }| {
            let mut device =
                Device { pose: stream.at(now).filter(|_| stream.is_live(now))?, ..device.clone() };
            let is_osc_head =
                device.source == Source::Osc && device.kind.role() == Some(Role::Head);
            if is_osc_head && now - detailed_at > HEAD_ROTATION_LASTS {
                device.kind = DeviceKind::HeadPosition;
            } else if is_osc_head {
                device.pose.rotation = stream.latest.rotation;
            }
            Some(device)
        })
    }

    /// How many times a second the device with this serial is being sent.
    pub fn rate(&self, now: f64, serial: &str) -> f32 {
        let remote = self.remotes.iter().find(|remote| &*remote.device.serial == serial);
        remote.map_or(0.0, |remote| remote.stream.rate(now))
    }

    /// The whole pose that is being sent by VMC at `now`, if one is, put on `skeleton`.
    pub fn pose(&self, now: f64, skeleton: &Skeleton) -> Option<Pose> {
        self.body.pose(now, skeleton)
    }

    /// Whether that pose is fresh, and not merely held through a dropout.
    pub fn pose_is_live(&self, now: f64) -> bool {
        self.body.hips().is_live(now)
    }

    /// Whether that pose's bones lie along axes of its model's own, which are not known here.
    pub fn pose_has_foreign_axes(&self) -> bool {
        self.body.has_foreign_axes()
    }

    /// Tells the rest rotations of the model that the sender has loaded, for senders that give a
    /// VRM 1.0 model's own rotations. `rest` takes a bone's VRM 1.0 name, and gives its rotation
    /// in the T-pose: in the world, and in its parent's frame.
    pub fn set_model(&mut self, rest: impl Fn(&str) -> Option<[Quat; 2]>) {
        self.body.set_model(rest);
    }

    /// The fingers that are being sent by VMC at `now`, with or without a body, by side.
    pub fn fingers(&self, now: f64, skeleton: &Skeleton) -> Option<[Fingers; 2]> {
        self.body.fingers(now, skeleton)
    }

    /// How many times a second a whole pose is being sent.
    pub fn pose_rate(&self, now: f64) -> f32 {
        self.body.hips().rate(now)
    }

    fn take(&mut self, now: f64, message: &Message) -> Option<Fate> {
        if let Some(address) = message.address.strip_prefix("/VMC/Ext/") {
            self.take_vmc(now, address, message)
        } else if let Some(address) = message.address.strip_prefix("/tracking/trackers/") {
            self.take_tracker(now, address, message)
        } else {
            Some(Fate::Ignored)
        }
    }

    fn take_vmc(&mut self, now: f64, address: &str, message: &Message) -> Option<Fate> {
        let Some((what @ ("Root" | "Bone" | "Hmd" | "Con" | "Tra"), scale @ ("Pos" | "Pos/Local"))) =
            address.split_once('/')
        else {
            return Some(Fate::Ignored);
        };
        let arguments = message.arguments()?;
        let [OscType::String(name), numbers @ ..] = &arguments[..] else { return None };
        let pose = mirror(plausible(floats::<7>(numbers)?.into())?);
        let stream = match what {
            "Root" => Some(&mut self.body.root),
            "Bone" => self.body.joint(name),
            _ => {
                let kind = match what {
                    "Hmd" => DeviceKind::Joint(Role::Head),
                    _ => DeviceKind::implied_by(name),
                };
                let remote = self.remote(now, name, kind, Source::Vmc)?;
                // A device may come at two scales. The real one is what calibration expects.
                let is_real_scale = scale == "Pos/Local";
                if is_real_scale && now - std::mem::replace(&mut remote.detailed_at, now) > 1.0 {
                    remote.stream = Stream::SILENT;
                }
                (is_real_scale || now - remote.detailed_at > 1.0).then_some(&mut remote.stream)
            }
        };
        let Some(stream) = stream else { return Some(Fate::Ignored) };
        match what {
            "Root" | "Bone" => stream.push(now, pose),
            _ => stream.push_measured(now, pose),
        }
        Some(Fate::Used)
    }

    fn take_tracker(&mut self, now: f64, address: &str, message: &Message) -> Option<Fate> {
        let Some((name, part @ ("position" | "rotation"))) = address.split_once('/') else {
            return Some(Fate::Ignored);
        };
        let known =
            OSC_TRACKERS.iter().find(|(serial, _)| serial.strip_prefix("osc:") == Some(name));
        let Some(&(serial, role)) = known else { return Some(Fate::Ignored) };
        let numbers = floats::<3>(&message.arguments()?)?;
        let place = mirror(plausible(Isometry::new(Vec3::from(numbers), Quat::IDENTITY))?);
        let remote = self.remote(now, serial, DeviceKind::Joint(role), Source::Osc)?;
        if part == "position" {
            remote
                .stream
                .push_measured(now, Isometry::new(place.position, remote.stream.latest.rotation));
        } else {
            remote.stream.latest.rotation = rotation_from_euler(numbers);
            remote.detailed_at = now;
        }
        Some(Fate::Used)
    }

    /// The device with this serial, which is added if it is new and there is room.
    fn remote(
        &mut self,
        now: f64,
        serial: &str,
        kind: DeviceKind,
        source: Source,
    ) -> Option<&mut Remote> {
        if let Some(index) = self.remotes.iter().position(|known| &*known.device.serial == serial) {
            return Some(&mut self.remotes[index]);
        }
        if self.remotes.len() == MAX_DEVICES {
            self.remotes.retain(|known| known.stream.at(now).is_some());
        }
        let is_printable = serial.len() <= LONGEST_SERIAL && !serial.contains(char::is_control);
        if self.remotes.len() == MAX_DEVICES || !is_printable {
            return None;
        }
        let device = Device { serial: serial.into(), pose: Isometry::IDENTITY, kind, source };
        self.remotes.push(Remote {
            device,
            stream: Stream::SILENT,
            detailed_at: f64::NEG_INFINITY,
        });
        self.remotes.last_mut()
    }
}
