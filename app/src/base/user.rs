//! What the controls report about the user, whichever hardware they use.

use bevy::prelude::*;
use bevy_handfast::handfast::ik::Isometry;

/// Of the first-person view, from the bottom of the window to its top, in radians.
pub const FIELD_OF_VIEW: f32 = 1.2;

/// What moves the local player's body.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputSource {
    Headset,
    /// Network trackers alone. The window, keys and mouse do the rest.
    Trackers,
    #[default]
    Desktop,
}

/// Between the user's eyes, looking along -Z, in the tracking space at the avatar's scale.
#[derive(Resource, Default, Deref)]
pub struct Eyes(pub Isometry);

impl Eyes {
    /// The same with neither pitch nor roll.
    pub fn level(&self) -> Isometry {
        Isometry::new(self.position, Quat::from_rotation_y(self.rotation.to_euler(EulerRot::YXZ).0))
    }
}

/// How the user wants to move in this frame, from keys or sticks.
#[derive(Resource, Default)]
pub struct MoveIntent {
    /// +X is to the right of the gaze and +Y along it, up to a length of 1.
    pub walk: Vec2,
    /// Snap turns to the left.
    pub turns: f32,
    /// Where a teleport's arc starts, in the tracking space. The player goes when this ends.
    pub aim: Option<Ray3d>,
    /// Whether the aim has ended because the hand was lost or is busy, so that nobody teleports.
    pub is_aim_cancelled: bool,
    pub destination: Option<Spot>,
}

/// A place to stand.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub floor: Vec3,
    /// Radians to the left of -Z; `None` keeps the way that the player faces.
    pub heading: Option<f32>,
}
