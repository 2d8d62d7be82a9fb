//! Hosting, finding, joining and leaving rooms.

use std::net::{Ipv4Addr, SocketAddr};

use bevy::clipboard::Clipboard;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_handfast::handfast::{Event, Peer, net};
use bevy_handfast::prelude::*;
use bevy_handfast::transport::{self, Address, Listing, RoomInfo, ServerOptions, SignalServer};
use bevy_handfast::{PeerEvent, Room, RoomStatus, ScenePlayback};

use crate::base::players::name_of;
use crate::base::questions::Question;
use crate::base::{MoveIntent, Notices, Options, Settings, Stage};
use crate::ui::{self, Page, Sheet, Tab, Tone};
use crate::world::{self, Layout};

/// Two heads that are nearer than this many metres over the floor are in one place.
const CROWDED: f32 = 0.6;
/// Seconds after meeting by which even the slowest line has told who the host is.
const ARRIVAL_TIME: f32 = 10.0;
/// The key of the room's state under which the host writes their id.
const HOST: &str = "app/host";

pub fn plugin(app: &mut App) {
    let act = (
        announce_status.run_if(resource_changed::<Room>),
        announce_arrivals,
        claim_hosting,
        step_aside,
    );
    app.init_resource::<Hosting>().add_systems(Startup, enter_first_room).add_systems(
        Update,
        // After the answers of this frame, one of which may ask the question again.
        (
            enter.after(Stage::Act),
            act.in_set(Stage::Act),
            ui::page(Tab::Room, (write_page, write_venue)),
        ),
    );
}

/// The server of the room that the local player hosts.
#[derive(Resource, Default)]
struct Hosting(Option<SignalServer>);

/// The room to join, as soon as the user knows of any fault in their consent settings.
#[derive(Resource)]
struct Destination(Address);

#[derive(SystemParam)]
struct RoomControl<'w, 's> {
    hosting: ResMut<'w, Hosting>,
    notices: ResMut<'w, Notices>,
    clipboard: ResMut<'w, Clipboard>,
    commands: Commands<'w, 's>,
}

impl RoomControl<'_, '_> {
    fn join(&mut self, address: Result<Address, transport::Error>) {
        match address {
            Ok(address) => self.commands.insert_resource(Destination(address)),
            Err(error) => self.notices.warn(error),
        }
    }

    fn host(&mut self, listen: SocketAddr, privately: bool) {
        let mut options = ServerOptions::default();
        options.listen = listen;
        self.hosting.0 = None;
        let address = SignalServer::start(&options).map(|server| {
            let lobby = self.hosting.0.insert(server).address();
            if privately { lobby.with_random_secret() } else { lobby }
        });
        self.join(address);
    }

    /// Opens a private room on someone's public server, and copies its invitation.
    fn open(&mut self, server: &str) {
        let room = server.parse().map(|server: Address| server.private_room());
        room.iter().for_each(|room| self.copy_invitation(room));
        self.join(room);
    }

    fn copy_invitation(&mut self, room: &Address) {
        match self.clipboard.set_text(room.to_string()) {
            Ok(()) => self.notices.say("The invitation is on the clipboard"),
            Err(error) => self.notices.warn(format!("Cannot copy the invitation: {error}")),
        }
    }

    fn leave(&mut self) {
        self.commands.write_message(LeaveRoom);
        self.hosting.0 = None;
    }
}

fn enter_first_room(options: Res<Options>, settings: Res<Settings>, mut rooms: RoomControl) {
    match (&options.join, &options.open, options.host) {
        (Some(address), ..) => rooms.join(address.parse()),
        (_, Some(server), _) => rooms.open(server),
        (.., Some(listen)) => rooms.host(listen, settings.host_privately),
        _ => {}
    }
}

fn enter(destination: If<Res<Destination>>, notices: Res<Notices>, mut commands: Commands) {
    if !notices.questions.is_open(Question::ConsentUnread) {
        commands.remove_resource::<ScenePlayback>();
        commands.write_message(JoinRoom(destination.0.0.clone()));
        commands.remove_resource::<Destination>();
    }
}

/// A failure is a [`Problem`], which is shown anyway.
fn announce_status(room: Res<Room>, mut rooms: RoomControl, mut told: Local<RoomStatus>) {
    match (room.status(), room.address()) {
        (status, _) if std::mem::replace(&mut *told, status.clone()) == *status => {}
        (RoomStatus::Joined, Some(address)) => rooms.notices.say(format!("You are in {address:?}")),
        (status @ RoomStatus::Interrupted(_), _) => rooms.notices.warn(status),
        (RoomStatus::Failed(_), _) => rooms.hosting.0 = None,
        _ => {}
    }
}

fn announce_arrivals(
    mut events: MessageReader<PeerEvent>,
    (peer, room): (Res<LocalPeer>, Res<Room>),
    mut names: Local<std::collections::BTreeMap<PlayerId, String>>,
    mut notices: ResMut<Notices>,
) {
    if room.address().is_none() {
        events.clear();
        return names.clear();
    }
    for PeerEvent(event) in events.read() {
        match *event {
            Event::Joined(id) if !peer.consent().is_blocked(id) => {
                notices.say(format!("{} is here", name_of(&peer, id)));
                names.insert(id, name_of(&peer, id));
            }
            Event::Left(id) => names
                .remove(&id)
                .into_iter()
                .for_each(|name| notices.say(format!("{name} has left"))),
            Event::Network(net::Event::Incompatible { version, .. }) => {
                let ours = net::PROTOCOL_VERSION;
                notices.warn(format!(
                    "Someone speaks version {version} and this app {ours}; update the older"
                ));
            }
            _ => {}
        }
    }
}

/// Everyone starts in the same place, so a newcomer steps aside soon after first seeing the others.
fn step_aside(
    (peer, room, time): (Res<LocalPeer>, Res<Room>, Res<Time<Real>>),
    mut intent: ResMut<MoveIntent>,
    mut seconds_in_company: Local<f32>,
) {
    let heads = || peer.players().map(|player| (player.id, player.base[Bone::Head].position.xz()));
    let taken_by =
        |at: Vec2| heads().find(|&(id, head)| id != peer.id() && head.distance(at) < CROWDED);
    if room.address().is_none() {
        *seconds_in_company = 0.0;
    }
    if room.address().is_none() || heads().count() < 2 || *seconds_in_company > ARRIVAL_TIME {
        return;
    }
    *seconds_in_company += time.delta_secs();
    let me = heads().find(|&(id, _)| id == peer.id());
    let Some((other, _)) = me.and_then(|(_, me)| taken_by(me)) else {
        *seconds_in_company = f32::INFINITY;
        return;
    };
    let both_are_new = peer.remotes().count() == 1;
    if !both_are_new || host(&peer) == other {
        intent.destination = world::seats().find(|seat| taken_by(seat.floor.xz()).is_none());
        *seconds_in_company = f32::INFINITY;
    }
}

/// Whoever runs the room's server, or else the player with the lowest id.
fn host(peer: &Peer) -> PlayerId {
    let rank = |id: PlayerId| (peer.state(HOST) != Some(&id.0.to_le_bytes()), id);
    peer.remotes().map(|remote| rank(remote.id())).fold(rank(peer.id()), Ord::min).1
}

fn claim_hosting(hosting: Res<Hosting>, mut peer: ResMut<LocalPeer>) {
    if hosting.0.is_some() && peer.state(HOST).is_none() {
        let id = peer.id().0.to_le_bytes();
        // In a room whose state is full, the lowest id has to do.
        _ = peer.set_state(HOST, Some(&id));
    }
}

/// The public rooms of one server.
#[derive(Default)]
struct Directory {
    server: Option<Address>,
    request: Option<Listing>,
    rooms: Option<Vec<RoomInfo>>,
    page: usize,
}

fn write_page(
    mut page: Page,
    room: Res<Room>,
    mut settings: ResMut<Settings>,
    mut directory: Local<Directory>,
    mut rooms: RoomControl,
) {
    if let Some(address) = room.address() {
        page.heading(room.status());
        page.text(format!("{address:?}"), Tone::Plain);
        return page.row(|row| {
            if row.button("Copy the invitation") {
                rooms.copy_invitation(address);
            }
            if row.button("Leave") {
                rooms.leave();
            }
        });
    }
    page.heading("Join");
    page.field("Address", &mut settings.address);
    page.row(|row| {
        if row.button("Join") {
            rooms.join(settings.address.parse());
        }
        if row.button("Join copied invitation") {
            // Anything else on the clipboard must stay out of error messages and the log.
            let copied = rooms.clipboard.fetch_text().poll_result();
            match copied.and_then(|text| text.ok()?.parse().ok()) {
                Some(address) => rooms.join(Ok(address)),
                None => rooms.notices.warn("The clipboard holds no invitation"),
            }
        }
        if row.button("List rooms") {
            let server = settings.address.parse().map_err(|error| rooms.notices.warn(error)).ok();
            let request = server.as_ref().map(|server| Listing::request(server, &room.options));
            *directory = Directory { server, request, ..default() };
        }
    });
    write_directory(&mut page, &mut directory, &mut rooms);
    write_hosting(&mut page, &mut settings, &mut rooms);
}

fn write_directory(page: &mut Sheet, directory: &mut Directory, rooms: &mut RoomControl) {
    if let Some(answer) = directory.request.as_mut().and_then(Listing::poll) {
        directory.request = None;
        directory.rooms = answer.map_err(|error| rooms.notices.warn(error)).ok();
    }
    match (&directory.server, &directory.rooms) {
        _ if directory.request.is_some() => page.note("Asking…"),
        (_, Some(listed)) if listed.is_empty() => page.note("No public room is open"),
        (Some(server), Some(listed)) => {
            for RoomInfo { name, players, limit, .. } in page.paged(listed, 5, &mut directory.page)
            {
                if page.button(&format!("{name} ({players} of {limit})")) {
                    rooms.join(server.with_room(name, None));
                }
            }
        }
        _ => {}
    }
}

fn write_hosting(page: &mut Sheet, settings: &mut Settings, rooms: &mut RoomControl) {
    page.heading("Meet over the internet");
    page.field("Server", &mut settings.server);
    if page.button("Open a private room there") {
        match settings.server.as_str() {
            "" => rooms.notices.warn("First give the address that `handfast signal` prints"),
            server => rooms.open(server),
        }
    }
    page.heading("Host on this machine");
    let mut port = settings.host_port.to_string();
    if page.field("Port", &mut port) {
        match port.parse() {
            Ok(port) => settings.host_port = port,
            Err(_) => rooms.notices.warn(format!("{port:?} is not a port, such as 3536")),
        }
    }
    page.row(|row| {
        row.toggle("Let other machines in", &mut settings.host_on_network);
        row.toggle("By invitation only", &mut settings.host_privately);
    });
    if page.button("Host a room") {
        let interface =
            if settings.host_on_network { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
        rooms.host((interface, settings.host_port).into(), settings.host_privately);
    }
}

fn write_venue(
    mut page: Page,
    (layout, room): (Res<Layout>, Res<Room>),
    mut peer: ResMut<LocalPeer>,
    mut notices: ResMut<Notices>,
) {
    page.heading("The room");
    let host = host(&peer);
    if room.address().is_some() && host != peer.id() {
        page.note(format!("{} is the host, and can change it", name_of(&peer, host)));
    } else if let Err(error) = layout.write_controls(&mut page, &mut peer) {
        notices.warn(format!("The room was not changed: {error}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Profile;

    #[test]
    fn no_room_is_joined_until_the_user_knows_that_consent_was_not_read() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("settings.toml"), "blokced = []").unwrap();
        let mut notices = Notices::default();
        Profile::at(Some(folder.path().into())).unwrap().enter(&mut notices);
        let mut app = App::new();
        app.insert_resource(notices)
            .insert_resource(Destination("ws://127.0.0.1:1".parse().unwrap()))
            .add_message::<JoinRoom>()
            .add_systems(Update, enter);
        let mut joins_after = |change: fn(&mut Notices)| {
            change(&mut app.world_mut().resource_mut());
            app.update();
            app.world().resource::<Messages<JoinRoom>>().len()
        };
        assert_eq!(joins_after(|it| it.questions.age(1000.0)), 0);
        assert_eq!(joins_after(|it| _ = it.questions.answer(true)), 1);
    }
}
