//! The signalling server.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, JoinHandle},
};

use axum::{
    Router,
    extract::ws::{Message, WebSocket},
    serve::ListenerExt,
};
use futures::{StreamExt, stream::SplitStream};
use matchbox_signaling::{
    NoCallbacks, SignalingServerBuilder, SignalingState, SignalingTopology, WsStateMeta,
};
use matchbox_socket::async_trait::async_trait;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::{sync::oneshot, time};

use super::{
    door::Door,
    protocol::{
        Hello, IceServers, MAX_REQUEST_BYTES, Reply, Request, SEAT_TIMEOUT, VERSION, join_statement,
    },
    rooms::{Line, RoomRules, Rooms, Seat},
};
use crate::{Address, Certificate, Error, Refusal, address::room_name, tls};

/// How to run a [`SignalServer`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerOptions {
    /// Where to listen: by default `127.0.0.1:3536`, which only this machine can reach. Port 0
    /// takes any free one.
    pub listen: SocketAddr,
    /// The only rooms there are. With none, which is the default, a room opens for its first
    /// player with that player's limit and secret, and closes after its last.
    pub rooms: Vec<RoomRules>,
    /// The STUN and TURN servers that players are told to use.
    pub ice: IceServers,
    /// With a certificate the server speaks `wss://`, and without one `ws://`.
    pub certificate: Option<Certificate>,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 3536).into(),
            rooms: Vec::new(),
            ice: IceServers::default(),
            certificate: None,
        }
    }
}

/// A signalling server on a thread of its own, small enough for a player to host.
///
/// Dropping it stops it. Players who have met stay linked.
#[derive(Debug)]
pub struct SignalServer {
    listening: SocketAddr,
    scheme: &'static str,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl SignalServer {
    /// Starts to listen.
    pub fn start(options: &ServerOptions) -> Result<Self, Error> {
        let rooms = Rooms::new(&options.rooms, options.ice.clone())?;
        let tls = options.certificate.as_ref().map(tls::server_config).transpose()?;
        Self::spawn(options.listen, router(rooms), tls)
            .map_err(|error| Error::Listen { address: options.listen, cause: error.to_string() })
    }

    fn spawn(
        listen: SocketAddr,
        router: Router,
        tls: Option<Arc<rustls::ServerConfig>>,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind(listen)?;
        listener.set_nonblocking(true)?;
        let listening = listener.local_addr()?;
        let scheme = if tls.is_some() { "wss" } else { "ws" };

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        // axum passes the origin of a connection on to matchbox only from a tapped listener.
        let door = Door::new(listener, tls.map(Into::into)).tap_io(|_| ());
        let service = router.into_make_service_with_connect_info::<SocketAddr>();
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("handfast-signal".into()).spawn(move || {
            runtime.spawn(async { axum::serve(door, service).await });
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { listening, scheme, running: Some((stop, thread)) })
    }

    /// The socket that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.listening
    }

    /// The address of its lobby, from which [`Address::with_room`] makes invitations. A server
    /// that listens on every interface gives this machine's address on the local network.
    pub fn address(&self) -> Address {
        let mut socket = self.listening;
        if socket.ip().is_unspecified() {
            socket.set_ip(lan_address().unwrap_or(Ipv4Addr::LOCALHOST.into()));
        }
        // Rebuilt, because URLs have no place for an IPv6 scope.
        let socket = SocketAddr::new(socket.ip(), socket.port());
        format!("{}://{socket}", self.scheme).parse().expect("a socket address is a valid host")
    }
}

fn lan_address() -> Option<std::net::IpAddr> {
    Some(crate::mesh::route_to_lan()?.local_addr().ok()?.ip()).filter(|ip| !ip.is_unspecified())
}

impl Drop for SignalServer {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // Once the thread has ended, the port is free again.
            let _ = thread.join();
        }
    }
}

/// matchbox's routes, taken from its builder so that they can be served through the [`Door`].
fn router(rooms: Rooms) -> Router {
    let mut routes = Router::new();
    let state = SharedRooms(Arc::new(Mutex::new(rooms)));
    SignalingServerBuilder::new((Ipv4Addr::LOCALHOST, 0), Usher, state).build_with(|router| {
        routes = router;
        Router::new()
    });
    routes
}

#[derive(Clone)]
struct SharedRooms(Arc<Mutex<Rooms>>);

impl SignalingState for SharedRooms {}

impl SharedRooms {
    fn lock(&self) -> MutexGuard<'_, Rooms> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

type Visit = WsStateMeta<NoCallbacks, SharedRooms>;

/// Why a visit ends.
enum Parting {
    Done,
    Refused(Refusal),
    Malformed,
}

/// Sees each connection from its greeting to its end.
struct Usher;

#[async_trait]
impl SignalingTopology<NoCallbacks, SharedRooms> for Usher {
    async fn state_machine(mut visit: Visit) {
        let line = Line(visit.sender.clone());
        let (parting, who) = match greet(&mut visit, &line).await {
            Ok(seat) => {
                log::info!("{} entered {:?}", seat.player, seat.room);
                let Err(parting) = serve(&mut visit, &seat).await;
                visit.state.lock().leave(&seat);
                log::info!("{} left {:?}", seat.player, seat.room);
                (parting, seat.player.to_string())
            }
            Err(parting) => (parting, "a visitor".to_owned()),
        };
        match parting {
            Parting::Done => {}
            Parting::Refused(reason) => line.tell(&Reply::Refused(reason)),
            Parting::Malformed => log::warn!("dropped {who}: malformed signalling"),
        }
    }
}

async fn greet(visit: &mut Visit, line: &Line) -> Result<Seat, Parting> {
    let hello = next_text(&mut visit.receiver).await?;
    let Hello { version, request: IgnoredAny } = parse(&hello)?;
    if version != VERSION {
        return Err(Parting::Refused(Refusal::Version { server: VERSION, client: version }));
    }
    match parse::<Hello>(&hello)?.request {
        Request::List => {
            line.tell(&Reply::Rooms(visit.state.lock().public()));
            Err(Parting::Done)
        }
        Request::Join { proof, pass, limit } => {
            let room = room_name(&visit.room).map_err(|_| Parting::Malformed)?;
            let player = proof.author_of(&join_statement(&room, visit.peer_id));
            let player = player.ok_or(Parting::Refused(Refusal::NotAdmitted))?;
            let seat = Seat { room, player, line: line.clone() };
            visit.state.lock().enter(&seat, pass, limit).map_err(Parting::Refused)?;
            Ok(seat)
        }
        _ => Err(Parting::Malformed),
    }
}

async fn serve(visit: &mut Visit, seat: &Seat) -> Result<std::convert::Infallible, Parting> {
    loop {
        match parse(&next_text(&mut visit.receiver).await?)? {
            Request::Signal { to, signal } => visit.state.lock().forward(seat, to, signal),
            Request::Ping => seat.line.tell(&Reply::Pong),
            _ => return Err(Parting::Malformed),
        }
    }
}

async fn next_text(socket: &mut SplitStream<WebSocket>) -> Result<String, Parting> {
    let deadline = time::Instant::now() + SEAT_TIMEOUT;
    loop {
        return match time::timeout_at(deadline, socket.next()).await {
            Ok(Some(Ok(Message::Text(text)))) if text.len() <= MAX_REQUEST_BYTES => {
                Ok(text.as_str().to_owned())
            }
            Ok(Some(Ok(Message::Text(_) | Message::Binary(_)))) => Err(Parting::Malformed),
            Ok(Some(Ok(Message::Ping(_) | Message::Pong(_)))) => continue,
            _ => Err(Parting::Done),
        };
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Parting> {
    serde_json::from_str(text).map_err(|_| Parting::Malformed)
}
