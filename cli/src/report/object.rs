use handfast::interaction::{Geometry, Object, ObjectView};
use serde::Serialize;

use super::track::as_base64;

/// One object's motion on one panel, packed for the page.
#[derive(Serialize)]
pub struct ObjectTrack {
    geometry: Geometry,
    movable: bool,
    /// For each kept frame in which it changes, nine `f32`: the frame, the pose and the scale.
    /// The scale is 0 while it is absent or disabled.
    #[serde(serialize_with = "as_base64")]
    keys: Vec<u8>,
    #[serde(skip)]
    frames: u32,
    #[serde(skip)]
    last: Option<([f32; 7], f32)>,
}

impl ObjectTrack {
    pub fn new(object: &Object) -> Self {
        let geometry = object.shape.geometry().clone();
        Self { geometry, movable: object.movable, keys: Vec::new(), frames: 0, last: None }
    }

    /// Adds the next kept frame.
    pub fn push(&mut self, view: Option<ObjectView>) {
        let view = view.filter(ObjectView::is_enabled);
        let (pose, scale) = view.map_or(([0.0; 7], 0.0), |view| (view.pose().into(), view.scale()));
        if self.last.replace((pose, scale)) != Some((pose, scale)) {
            let key = [self.frames as f32].into_iter().chain(pose).chain([scale]);
            self.keys.extend(key.flat_map(f32::to_le_bytes));
        }
        self.frames += 1;
    }
}
