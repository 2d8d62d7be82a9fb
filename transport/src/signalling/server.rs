//! The signalling server: its options, and accepting connections.

use std::{
    collections::HashMap,
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, JoinHandle},
    time::Duration,
};

use rustls::pki_types::CertificateDer;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::oneshot,
    time,
};
use tokio_rustls::TlsAcceptor;

use super::{
    IceServers, http,
    protocol::Destination,
    rooms::{RoomRules, Rooms},
    session::{Accepted, IDLE_TIMEOUT},
};
use crate::{Address, Certificate, Error, sockets, tls};

const MAX_CONNECTIONS: usize = 4096;
/// From one address, except loopback, where a reverse proxy speaks for everyone.
const MAX_CONNECTIONS_EACH: usize = 128;

/// How to run a [`SignalServer`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerOptions {
    /// Where to listen: by default `127.0.0.1:3536`, which only this machine can reach. Port 0
    /// takes any free one.
    pub listen: SocketAddr,
    /// The address that players use, if a router or proxy stands in front of the server. A player's
    /// proof must name this, the socket that they reached, or a host of the certificate.
    pub public: Option<Address>,
    /// The only rooms there are. With none, which is the default, a room opens for its first
    /// player with that player's limit and secret, and closes after its last.
    pub rooms: Vec<RoomRules>,
    /// The STUN and TURN servers that players are told to use.
    pub ice: IceServers,
    /// With a certificate the server speaks `wss://`, and without one `ws://`.
    pub certificate: Option<Certificate>,
    /// An HTML file of up to 8 MB for browsers that ask for `/`. It is read at the start.
    pub page: Option<PathBuf>,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 3536).into(),
            public: None,
            rooms: Vec::new(),
            ice: IceServers::default(),
            certificate: None,
            page: None,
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
    public: Option<Address>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl SignalServer {
    /// Starts to listen.
    pub fn start(options: &ServerOptions) -> Result<Self, Error> {
        let state = ServerState::new(options)?;
        sockets::check_descriptors()?;
        Self::spawn(options.listen, state)
            .map_err(|error| Error::Listen { address: options.listen, cause: error.to_string() })
    }

    fn spawn(listen: SocketAddr, state: ServerState) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind(listen)?;
        listener.set_nonblocking(true)?;
        let (listening, public) = (listener.local_addr()?, state.public.clone());
        let scheme = if state.tls.is_some() { "wss" } else { "ws" };

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("handfast-signal".into()).spawn(move || {
            runtime.spawn(accept_all(listener, Arc::new(state)));
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { listening, scheme, public, running: Some((stop, thread)) })
    }

    /// The socket that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.listening
    }

    /// The address of its lobby, from which [`Address::with_room`] makes invitations. Without a
    /// public address, a server on every interface gives this machine's on the local network.
    pub fn address(&self) -> Address {
        self.public.clone().unwrap_or_else(|| {
            let ip = Some(self.listening.ip()).filter(|ip| !ip.is_unspecified());
            let ip = ip.or_else(sockets::lan_address).unwrap_or(Ipv4Addr::LOCALHOST.into());
            let socket = SocketAddr::new(ip, self.listening.port());
            format!("{}://{socket}", self.scheme).parse().expect("a socket address is a valid host")
        })
    }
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

/// What all sessions share.
pub(crate) struct ServerState {
    pub ice: IceServers,
    pub page: Option<String>,
    rooms: Mutex<Rooms>,
    public: Option<Address>,
    tls: Option<(TlsAcceptor, CertificateDer<'static>)>,
}

impl ServerState {
    pub fn new(options: &ServerOptions) -> Result<Self, Error> {
        options.ice.validate()?;
        let tls = options.certificate.as_ref().map(|files| {
            let acceptor = tls::server_config(files)?.into();
            Ok::<_, Error>((acceptor, tls::read_certificates(&files.chain)?.remove(0)))
        });
        Ok(Self {
            ice: options.ice.clone(),
            page: options.page.as_deref().map(http::read_page).transpose()?,
            rooms: Mutex::new(Rooms::new(&options.rooms)?),
            public: options.public.clone(),
            tls: tls.transpose()?,
        })
    }

    pub(super) fn rooms(&self) -> MutexGuard<'_, Rooms> {
        self.rooms.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a player whose connection arrived at `local` means this server by `destination`.
    pub fn is_known_as(&self, destination: &Destination, local: SocketAddr) -> bool {
        let plain = |socket: SocketAddr| (socket.ip().to_canonical(), socket.port());
        let named = || destination.name.replace("localhost:", "127.0.0.1:").parse().ok();
        destination.socket.or_else(named).map(plain) == Some(plain(local))
            || self.public.as_ref().is_some_and(|public| public.authority() == destination.name)
            || self.tls.as_ref().is_some_and(|(_, own)| tls::is_issued_for(own, &destination.name))
    }
}

async fn accept_all(listener: TcpListener, state: Arc<ServerState>) {
    let (mut counts, mut has_warned) = (ConnectionCounts::default(), false);
    for serial in 0.. {
        let (stream, origin) = match listener.accept().await {
            Ok(connection) => connection,
            Err(_) if sockets::check_descriptors().is_ok() => continue,
            Err(error) => {
                if !std::mem::replace(&mut has_warned, true) {
                    log::warn!("new players must wait: {error}; raise the limit with `ulimit -n`");
                }
                time::sleep(Duration::from_millis(200)).await;
                continue;
            }
        };
        let Some(slot) = counts.admit(origin.ip().to_canonical()) else { continue };
        let state = state.clone();
        tokio::spawn(async move {
            if let Err(error) = serve(stream, origin, serial, &state).await {
                log::debug!("{origin}: {error}");
            }
            drop(slot);
        });
    }
}

async fn serve(
    stream: TcpStream,
    origin: SocketAddr,
    serial: u64,
    state: &ServerState,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let accepted = Accepted { origin, local: stream.local_addr()?, serial };
    match &state.tls {
        Some((tls, _)) => {
            let stream = time::timeout(IDLE_TIMEOUT, tls.accept(stream)).await??;
            http::serve(stream, accepted, state).await
        }
        None => http::serve(stream, accepted, state).await,
    }
}

/// Open connections by address. Each holds a clone of its address's `Arc`.
#[derive(Default)]
struct ConnectionCounts(HashMap<IpAddr, Arc<()>>);

impl ConnectionCounts {
    fn admit(&mut self, ip: IpAddr) -> Option<Arc<()>> {
        let open = |slots: &Arc<()>| Arc::strong_count(slots) - 1;
        self.0.retain(|_, slots| open(slots) > 0);
        let total: usize = self.0.values().map(open).sum();
        let slots = self.0.entry(ip).or_default();
        let within_share = ip.is_loopback() || open(slots) < MAX_CONNECTIONS_EACH;
        (total < MAX_CONNECTIONS && within_share).then(|| slots.clone())
    }
}
