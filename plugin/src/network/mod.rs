//! Joining and leaving real rooms.

mod sharing;

use bevy::prelude::*;
use handfast::net::Topology;
use handfast_transport::{Address, Client, Error, Event, Options};

use crate::{HandfastSystems, LocalPeer, Problem, Running, SimulatedLink, schedule};
pub use sharing::{AvatarSharing, ConfirmAvatar};

/// Carries the local player's packets over WebRTC or a relay, and swaps avatars with the others.
pub struct NetworkPlugin;

impl Plugin for NetworkPlugin {
    fn build(&self, app: &mut App) {
        let running = schedule::start(app, |running| &mut running.network);
        let door = (leave, join, receive.run_if(running)).chain().in_set(Door);
        app.init_resource::<Room>()
            .init_resource::<SimulatedLink>()
            .add_message::<JoinRoom>()
            .add_message::<LeaveRoom>()
            .add_plugins(sharing::plugin)
            .add_systems(PostUpdate, door.in_set(HandfastSystems::Receive))
            .add_systems(PostUpdate, send.in_set(HandfastSystems::Send))
            .add_systems(
                Last,
                say_goodbye.after(bevy::window::ExitSystems).run_if(on_message::<AppExit>),
            );
    }
}

/// The systems that may give the local player a new peer, for those that fill it to follow.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Door;

/// Write this to go into a room, and out of any other. [`Room`] tells how it goes.
///
/// Name, avatar, consent and settings come along. The room's state starts empty, the world's
/// objects go back to where they were added, and spawned ones stay behind.
#[derive(Message, Clone, Debug)]
pub struct JoinRoom(pub Address);

/// Write this to leave the room.
#[derive(Message, Clone, Copy, Debug, Default)]
pub struct LeaveRoom;

/// The room that the local player is in, if any.
#[derive(Resource, Debug, Default)]
pub struct Room {
    /// For the next [`JoinRoom`].
    pub options: Options,
    client: Option<Client>,
    status: RoomStatus,
}

impl Room {
    /// Its address, which is also the invitation to it; `None` when alone or after a failure.
    pub fn address(&self) -> Option<&Address> {
        self.client.as_ref().map(Client::address)
    }

    /// How joining has gone.
    pub fn status(&self) -> &RoomStatus {
        &self.status
    }

    /// The goodbye goes out in the background.
    fn leave(&mut self, peer: &mut LocalPeer, status: RoomStatus) {
        self.status = status;
        if let Some(mut client) = self.client.take() {
            peer.leave();
            client.send(peer);
            peer.restart(Topology::Mesh);
        }
    }
}

/// How far the local player has got into a room. It displays as a sentence for the user.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoomStatus {
    /// In none.
    #[default]
    Alone,
    /// The server has not answered yet.
    Joining,
    /// The server has let the player in.
    Joined,
    /// The server was lost, and is being tried again.
    Interrupted(Error),
    /// Joining failed or the player was put out, so they are alone.
    Failed(Error),
}

impl std::fmt::Display for RoomStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Alone => f.write_str("Not in a room"),
            Self::Joining => f.write_str("Joining"),
            Self::Joined => f.write_str("In the room"),
            Self::Interrupted(error) => write!(f, "Trying again: {error}"),
            Self::Failed(error) => write!(f, "Not in the room: {error}"),
        }
    }
}

fn leave(
    mut requests: MessageReader<LeaveRoom>,
    mut room: ResMut<Room>,
    mut peer: ResMut<LocalPeer>,
) {
    if requests.read().last().is_some() {
        room.leave(&mut peer, RoomStatus::Alone);
    }
}

fn join(
    mut requests: MessageReader<JoinRoom>,
    mut room: ResMut<Room>,
    mut peer: ResMut<LocalPeer>,
) {
    if let Some(JoinRoom(address)) = requests.read().last() {
        room.leave(&mut peer, RoomStatus::Joining);
        peer.restart(address.topology());
        room.client = Some(Client::join(address, &peer.identity, &room.options));
    }
}

fn receive(
    mut room: ResMut<Room>,
    mut peer: ResMut<LocalPeer>,
    link: Res<SimulatedLink>,
    clock: Res<crate::clock::PeerClock>,
    mut problems: MessageWriter<Problem>,
) {
    let Some(client) = &mut room.bypass_change_detection().client else { return };
    client.degrade(link.0);
    let events: Vec<Event> = client.receive(clock.now, &mut peer).collect();
    for event in events {
        match event {
            Event::Joined => room.status = RoomStatus::Joined,
            Event::Interrupted(error) => room.status = RoomStatus::Interrupted(error),
            Event::NoPath(player) => _ = problems.write(Problem::NoPath(player)),
            Event::Failed(error) => {
                problems.write(Problem::Network(error.clone()));
                room.leave(&mut peer, RoomStatus::Failed(error));
            }
            _ => {}
        }
    }
}

fn send(mut room: ResMut<Room>, mut peer: ResMut<LocalPeer>, running: Res<Running>) {
    match &mut room.bypass_change_detection().client {
        Some(client) if running.network => client.send(&mut peer),
        Some(_) => peer.outgoing().for_each(drop),
        None => {}
    }
}

fn say_goodbye(mut room: ResMut<Room>, mut peer: ResMut<LocalPeer>) {
    if let Some(client) = room.client.take() {
        client.leave(&mut peer);
    }
}
