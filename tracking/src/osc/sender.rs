use handfast_ik::{Isometry, Pose, Skeleton};
use rosc::{OscMessage, OscPacket, OscType};

use super::packet::BUNDLE;
use super::unity::{JOINTS, Joint, mirror};

/// A bundle is sent once it is this long, so that with one more bone it still fits an Ethernet
/// frame.
const FULL: usize = 1300;
/// The time tag that means "immediately".
const AT_ONCE: [u8; 8] = 1u64.to_be_bytes();

/// Encodes poses as a VMC performer sends them to a marionette.
///
/// Rotations are normalised, which is what every VRM 0.x model has as its own.
#[derive(Clone, Debug)]
pub struct VmcEncoder {
    bundle: Vec<u8>,
    /// Reused for every message, as is the name that poses begin with.
    message: OscPacket,
    name: String,
}

impl Default for VmcEncoder {
    fn default() -> Self {
        let message = OscPacket::Message(OscMessage { addr: String::new(), args: Vec::new() });
        Self { bundle: Vec::new(), message, name: String::new() }
    }
}

impl VmcEncoder {
    /// Calls `send` with each datagram of one frame, at `time` seconds on the sender's clock.
    pub fn encode(
        &mut self,
        time: f64,
        skeleton: &Skeleton,
        pose: &Pose,
        mut send: impl FnMut(&[u8]),
    ) {
        self.bundle.clear();
        // Loaded, calibrated, in the normal mode, and tracking well.
        self.append("/VMC/Ext/OK", None, [1, 3, 0, 1].map(OscType::Int));
        self.append("/VMC/Ext/T", None, [OscType::Float(time as f32)]);
        self.append_pose("/VMC/Ext/Root/Pos", "root", Isometry::IDENTITY);
        for (joint, name) in JOINTS.iter() {
            let Some(local) = local(skeleton, pose, *joint) else { continue };
            if self.bundle.len() >= FULL {
                send(&self.bundle);
                self.bundle.clear();
            }
            self.append_pose("/VMC/Ext/Bone/Pos", name, local);
        }
        send(&self.bundle);
    }

    fn append_pose(&mut self, address: &str, name: &str, pose: Isometry) {
        self.append(address, Some(name), <[f32; 7]>::from(mirror(pose)).map(OscType::Float));
    }

    fn append<const N: usize>(&mut self, address: &str, name: Option<&str>, numbers: [OscType; N]) {
        if let OscPacket::Message(OscMessage { addr, args }) = &mut self.message {
            if let Some(OscType::String(spare)) = args.drain(..).next() {
                self.name = spare;
            }
            address.clone_into(addr);
            if let Some(name) = name {
                name.clone_into(&mut self.name);
                args.push(OscType::String(std::mem::take(&mut self.name)));
            }
            args.extend(numbers);
        }
        if self.bundle.is_empty() {
            self.bundle.extend(BUNDLE.iter().chain(&AT_ONCE));
        }
        let start = self.bundle.len();
        self.bundle.extend([0; 4]);
        let Ok(size) = rosc::encoder::encode_into(&self.message, &mut self.bundle);
        self.bundle[start..start + 4].copy_from_slice(&(size as u32).to_be_bytes());
    }
}

/// A joint relative to its nearest ancestor that the avatar has, or `None` if it lacks the joint.
fn local(skeleton: &Skeleton, pose: &Pose, joint: Joint) -> Option<Isometry> {
    match joint {
        Joint::Body(bone) => {
            let mut ancestors = std::iter::successors(bone.parent(), |bone| bone.parent());
            let parent = ancestors.find(|&ancestor| skeleton.has(ancestor));
            let parent = parent.map_or(Isometry::IDENTITY, |parent| pose[parent]);
            skeleton.has(bone).then(|| parent.inverse() * pose[bone])
        }
        Joint::Finger(side, finger, index) => {
            let curl = pose.fingers[side].curl[finger as usize];
            let bones = skeleton.hand(side).finger(side, finger, curl);
            let parent = index.checked_sub(1).map_or(Isometry::IDENTITY, |parent| bones[parent]);
            Some(parent.inverse() * bones[index])
        }
    }
}
