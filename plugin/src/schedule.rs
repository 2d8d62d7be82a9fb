//! The stages of a frame, and the switches that pause them.

use bevy::prelude::*;

/// The stages of a frame, in order.
///
/// [`Input`](Self::Input) is in `PreUpdate`, so your `Update` systems can read and overrule it.
/// The rest are in `PostUpdate`, before transforms propagate, so what you did is drawn in the same
/// frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HandfastSystems {
    /// The headset and network trackers fill in [`Devices`](crate::Devices) and the hands of the
    /// [`LocalPlayer`](crate::LocalPlayer).
    Input,
    /// Devices are calibrated, and become the local player's body.
    Track,
    /// Packets, avatars and moved objects go into the [`LocalPeer`](crate::LocalPeer).
    Receive,
    /// The peer solves the body, plays the others back and solves contact.
    Step,
    /// Packets and VMC go out.
    Send,
    /// The results become entities, messages and each [`FigurePose`](crate::FigurePose).
    Show,
    /// The bones of each [`Figure`](crate::Figure) take its pose.
    Pose,
}

/// Which parts are at work. Each plugin switches its own on, and you may pause it at any time.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Running {
    /// Without it, trackers are ignored and the body keeps its last pose. A ready pose still works.
    pub body_ik: bool,
    /// Without it, the local hands are open and everyone is drawn in their base pose.
    pub interaction: bool,
    /// Without it, nothing goes to or comes from the room, and the others soon count us as lost.
    pub network: bool,
    /// Without it, the headset still shows the app, but neither moves the player nor vibrates.
    pub openxr: bool,
}

pub(crate) fn plugin(app: &mut App) {
    use HandfastSystems::*;
    let frame = (Track, Receive, Step, Send, Show, Pose).chain();
    app.init_resource::<Running>()
        .configure_sets(PostUpdate, frame.before(TransformSystems::Propagate));
}

/// Switches on the part that `switch` picks, and gives the condition that it is still on.
pub(crate) fn start(
    app: &mut App,
    switch: fn(&mut Running) -> &mut bool,
) -> impl Fn(Res<Running>) -> bool + Clone + use<> {
    *switch(&mut app.world_mut().get_resource_or_init::<Running>()) = true;
    move |running| *switch(&mut { *running })
}
