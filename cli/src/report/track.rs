use base64::prelude::{BASE64_STANDARD, Engine};
use handfast::ik::{Bone, Pose};
use serde::{Serialize, Serializer};

/// A quaternion for each bone, and a curl for each finger.
const ANGLES: usize = 4 * Bone::COUNT + 10;

/// One body's motion on one panel, packed for the page.
#[derive(Serialize)]
pub struct Track {
    body: usize,
    ghost: bool,
    /// Three `f32` a frame; NaN while the body is absent.
    #[serde(serialize_with = "as_base64")]
    hips: Vec<u8>,
    /// [`ANGLES`] `i16` a frame.
    #[serde(serialize_with = "as_base64")]
    angles: Vec<u8>,
}

impl Track {
    /// An empty track of the report's body number `body`. A ghost is drawn faintly, over the rest.
    pub fn new(body: usize, ghost: bool) -> Self {
        Self { body, ghost, hips: Vec::new(), angles: Vec::new() }
    }

    /// Adds the next kept frame.
    pub fn push(&mut self, pose: Option<&Pose>) {
        let hips = pose.map_or([f32::NAN; 3], |pose| pose[Bone::Hips].position.to_array());
        self.hips.extend(hips.iter().flat_map(|value| value.to_le_bytes()));
        let Some(pose) = pose else {
            return self.angles.extend([0; 2 * ANGLES]);
        };
        let rotations = Bone::ALL.into_iter().flat_map(|bone| pose[bone].rotation.to_array());
        let angles = rotations.chain(pose.fingers.iter().flat_map(|hand| hand.curl));
        self.angles
            .extend(angles.flat_map(|value| ((value * 32767.0).round() as i16).to_le_bytes()));
    }

    pub(super) fn frames(&self) -> usize {
        self.angles.len() / (2 * ANGLES)
    }
}

pub(super) fn as_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}
