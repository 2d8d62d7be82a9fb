//! Networked avatars that hold hands, for Bevy.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_handfast::prelude::*;
//!
//! fn main() {
//!     App::new()
//!         .add_plugins((with_openxr(DefaultPlugins), HandfastPlugins))
//!         .add_systems(Startup, enter)
//!         .run();
//! }
//!
//! fn enter(mut commands: Commands) -> Result {
//!     commands.spawn(DirectionalLight::default());
//!     commands.spawn((LocalPlayer::default(), AvatarFile::new("me.vrm")));
//!     commands.write_message(JoinRoom("ws://127.0.0.1:3536/salsa".parse()?));
//!     Ok(())
//! }
//! ```
//!
//! The systems here copy data into a [`handfast::Peer`] and copy its results out, in the order of
//! [`HandfastSystems`]. Whatever has no component or message of its own is on [`LocalPeer`].

mod avatar;
mod clock;
mod convert;
mod debug;
mod figure;
mod mannequin;
mod messages;
mod model;
mod network;
mod objects;
mod peer;
mod players;
mod schedule;
mod shading;
mod simulation;
mod tracking;
mod vrm;
pub mod xr;

use bevy::app::{PluginGroup, PluginGroupBuilder};
pub use handfast;
pub use handfast::{Expression, Expressions};
pub use handfast_transport as transport;

pub use avatar::{AvatarFile, AvatarWorn, ConfirmWearing, Wears};
pub use convert::{to_isometry, to_transform};
pub use debug::{DebugGizmos, DebugPlugin};
pub use figure::{
    AvatarBudget, FIRST_PERSON_LAYER, Figure, FigureBones, FigureExpressions, FigurePlugin,
    FigurePose, FirstPerson, PersonalSpace, THIRD_PERSON_LAYER,
};
pub use messages::{
    Grabbed, Joined, Left, PeerEvent, Problem, Refused, Released, TouchEnded, Touched,
};
pub use network::{
    AvatarSharing, ConfirmAvatar, JoinRoom, LeaveRoom, NetworkPlugin, Room, RoomStatus,
};
pub use objects::{
    Attractor, Grabbable, InteractionPlugin, ObjectEntities, ObjectState, ObjectVelocity,
};
pub use peer::{LocalPeer, LocalPlayer, PeerPlugin};
pub use players::{Ghost, Player, Players};
pub use schedule::{HandfastSystems, Running};
pub use simulation::{Partner, ScenePlayback, SimulatedLink, SimulationPlugin};
pub use tracking::{BodyIkPlugin, BodyTracking, Devices, NetworkTrackers, OnDevice, VmcSender};

/// What most apps need.
pub mod prelude {
    pub use handfast::ik::{Bone, Side};
    pub use handfast::interaction::{Object, Shape};
    pub use handfast::{Body, Clasp, HandInput, PlayerId, Target};

    pub use crate::xr::{Headset, with_openxr};
    pub use crate::{
        Attractor, AvatarFile, Figure, FirstPerson, Grabbable, Grabbed, HandfastPlugins,
        HandfastSystems, JoinRoom, Joined, LeaveRoom, Left, LocalPeer, LocalPlayer, Player,
        Players, Problem, Refused, Released, TouchEnded, Touched,
    };
}

/// All of Handfast. Add it after Bevy's own plugins.
///
/// [`PeerPlugin`] is needed. Any other can be left out, and [`Running`] pauses them.
pub struct HandfastPlugins;

impl PluginGroup for HandfastPlugins {
    fn build(self) -> PluginGroupBuilder {
        PluginGroupBuilder::start::<Self>()
            .add(PeerPlugin::default())
            .add(BodyIkPlugin)
            .add(InteractionPlugin)
            .add(NetworkPlugin)
            .add(SimulationPlugin)
            .add(xr::XrInputPlugin)
            .add(FigurePlugin)
            .add(DebugPlugin)
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/bevy.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../tests/released/bevy-programs.md")]
struct ReleasedPrograms;
