//! What the plugin tells an app.

use bevy::prelude::*;
use handfast::interaction::{Grip, ObjectError, Release};
use handfast::net::{self, AvatarRefusal};
use handfast::{Event, PlayerId};

use crate::xr::HeadsetStatus;
use crate::{HandfastSystems, LocalPeer};

/// Another player came into the room.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Joined {
    /// Who.
    pub player: PlayerId,
    /// Their [`Player`](crate::Player) entity.
    pub entity: Entity,
}

/// Another player went, and their entity with them.
#[derive(Message, Clone, Copy, Debug)]
pub struct Left(pub PlayerId);

/// Someone's hand closed on something.
#[derive(Message, Clone, Copy, Debug)]
pub struct Grabbed(pub Grip);

/// A hold ended, for this reason.
#[derive(Message, Clone, Copy, Debug)]
pub struct Released(pub Grip, pub Release);

/// A hand closed on a part that it may not touch. Only its player and the one touched are told.
#[derive(Message, Clone, Copy, Debug)]
pub struct Refused(pub Grip);

/// Someone's open hand came to lie on something that it may touch, or met a palm in a high five.
#[derive(Message, Clone, Copy, Debug)]
pub struct Touched(pub Grip);

/// A touch ended, or moved on to another part.
#[derive(Message, Clone, Copy, Debug)]
pub struct TouchEnded(pub Grip);

/// Every event of the [`LocalPeer`], also those that have a message of their own.
#[derive(Message, Clone, Debug)]
pub struct PeerEvent(pub Event);

/// Something went wrong, and the app goes on. It is logged, and displays as a sentence for the user.
#[derive(Message, Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// An avatar cannot be read or drawn. The entity keeps the one before, or the mannequin.
    #[error("The avatar cannot be used: {reason}")]
    Avatar {
        /// The entity that was to wear it.
        entity: Entity,
        /// The cause, and the file if there is one.
        reason: String,
    },
    /// Others see the mannequin until the user agrees to [`ConfirmAvatar`](crate::ConfirmAvatar).
    #[error("This avatar's licence does not say that it may be sent to others")]
    AvatarUnconfirmed,
    /// The avatar's licence says who may wear it. It is worn only after the user has answered the
    /// question with [`ConfirmWearing`](crate::ConfirmWearing).
    #[error("{question}")]
    AvatarRestricted {
        /// Names the avatar, its authors and its terms.
        question: String,
    },
    /// Another player is shown as the mannequin. They are told so.
    #[error("The avatar of {player} is not shown: {reason}")]
    AvatarHidden {
        /// Who.
        player: PlayerId,
        /// Why.
        reason: String,
    },
    /// Another player sees the local player as the mannequin.
    #[error("{player} sees you as the mannequin: {reason}")]
    AvatarRefused {
        /// Who.
        player: PlayerId,
        /// Why.
        reason: AvatarRefusal,
    },
    /// A room could not be joined or was lost, or a file of the network's could not be used.
    #[error(transparent)]
    Network(handfast_transport::Error),
    /// This player is in the room, but no link to them opens.
    #[error("{0} cannot be reached; the room may need a TURN server")]
    NoPath(PlayerId),
    /// The headset went away.
    #[error("{0}")]
    Headset(HeadsetStatus),
    /// An [`Attractor`](crate::Attractor) or [`Grabbable`](crate::Grabbable) cannot be held.
    #[error("An object was refused: {cause}")]
    Object {
        /// Its entity.
        entity: Entity,
        /// What is wrong with it.
        cause: ObjectError,
    },
    /// The [`VmcSender`](crate::VmcSender) has begun to fail, for this reason.
    #[error("{0}")]
    Vmc(String),
}

impl Problem {
    /// The other player whom its sentence names by id, for an app to put their name in.
    pub fn player(&self) -> Option<PlayerId> {
        match *self {
            Self::AvatarHidden { player, .. }
            | Self::AvatarRefused { player, .. }
            | Self::NoPath(player) => Some(player),
            _ => None,
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<Joined>()
        .add_message::<Left>()
        .add_message::<Grabbed>()
        .add_message::<Released>()
        .add_message::<Refused>()
        .add_message::<Touched>()
        .add_message::<TouchEnded>()
        .add_message::<PeerEvent>()
        .add_message::<Problem>()
        .add_systems(PostUpdate, announce.in_set(HandfastSystems::Show))
        .add_systems(Last, log_problems);
}

fn announce(peer: Res<LocalPeer>, mut commands: Commands) {
    for event in peer.events() {
        match *event {
            Event::Grabbed(grip) => _ = commands.write_message(Grabbed(grip)),
            Event::Released(grip, why) => _ = commands.write_message(Released(grip, why)),
            Event::Refused(grip) => _ = commands.write_message(Refused(grip)),
            Event::Touched(grip) => _ = commands.write_message(Touched(grip)),
            Event::TouchEnded(grip) => _ = commands.write_message(TouchEnded(grip)),
            Event::Network(net::Event::AvatarRefused { player, reason }) => {
                commands.write_message(Problem::AvatarRefused { player, reason });
            }
            _ => {}
        }
        commands.write_message(PeerEvent(event.clone()));
    }
}

fn log_problems(mut problems: MessageReader<Problem>) {
    problems.read().for_each(|problem| warn!("{problem}"));
}
