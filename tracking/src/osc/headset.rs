use handfast_ik::Isometry;
use rosc::{OscBundle, OscMessage, OscPacket, OscType};

use super::unity::{euler_from_rotation, mirror};

const PARTS: [&str; 3] = ["head", "leftwrist", "rightwrist"];

/// The datagram that tells SlimeVR where the head and wrists are, as VRChat does, from the poses
/// of [`Tracking::headset`](crate::Tracking::headset). There is none without any of them.
pub fn encode_headset(poses: [Option<Isometry>; 3]) -> Option<Vec<u8>> {
    let message = |(part, pose): (&str, Option<Isometry>)| {
        let numbers = [mirror(pose?).position.to_array(), euler_from_rotation(pose?.rotation)];
        let args = numbers.into_iter().flatten().map(OscType::Float).collect();
        Some(OscPacket::Message(OscMessage {
            addr: format!("/tracking/vrsystem/{part}/pose"),
            args,
        }))
    };
    let content: Vec<OscPacket> = PARTS.into_iter().zip(poses).filter_map(message).collect();
    let bundle = (!content.is_empty()).then(|| OscBundle { timetag: (0, 1).into(), content })?;
    rosc::encoder::encode(&OscPacket::Bundle(bundle)).ok()
}
