//! The server's end of one player's connection.

use std::{
    net::SocketAddr,
    time::{Duration, Instant, SystemTime},
};

use futures::{SinkExt, StreamExt};
use percent_encoding::percent_decode_str;
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::mpsc,
    time::{self, timeout},
};
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{self, Message, handshake::server, protocol::WebSocketConfig},
};

use super::{
    ice::CREDENTIAL_LIFETIME,
    protocol::{Challenge, Hello, Member, Reply, Request, VERSION, encode},
    rooms::Membership,
    server::ServerState,
};
use crate::{Refusal, address::room_name, identity::random, rate_limit::TokenBucket};

/// A connection that is silent or unwritable for this long is closed. A player whose line is down
/// for less stays in the room, so the others keep their links.
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
/// An offer takes about 1 kB.
const MAX_REQUEST_BYTES: usize = 16 * 1024;
const BYTES_PER_SECOND: f64 = 128.0 * 1024.0;
const BYTES_AT_ONCE: f64 = 1024.0 * 1024.0;
/// Counted for each message, so that empty ones are limited too.
const MESSAGE_OVERHEAD: usize = 64;
const QUEUED_REPLIES: usize = 1024;

/// Why a session ends.
enum End {
    Closed,
    Refused(Refusal),
    /// The player broke the protocol or a limit.
    Violation(&'static str),
}

const MALFORMED: End = End::Violation("malformed signalling");

/// Where a connection runs, and its place in the order of all that the server has accepted.
#[derive(Clone, Copy)]
pub(crate) struct Accepted {
    pub origin: SocketAddr,
    pub local: SocketAddr,
    pub serial: u64,
}

/// Serves one connection from its WebSocket handshake to its end.
#[allow(clippy::result_large_err, reason = "tungstenite sets the callback's type")]
pub(super) async fn run(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    accepted: Accepted,
    server: &ServerState,
) {
    let mut path = String::new();
    let note_path = |request: &server::Request, response| {
        path = request.uri().path().to_owned();
        Ok(response)
    };
    let limit = Some(MAX_REQUEST_BYTES);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    let config = config.read_buffer_size(MAX_REQUEST_BYTES);
    let upgrade = accept_hdr_async_with_config(stream, note_path, Some(config));
    let Ok(Ok(socket)) = timeout(IDLE_TIMEOUT, upgrade).await else { return };

    let bytes = TokenBucket::new(BYTES_PER_SECOND, BYTES_AT_ONCE);
    let mut session = Session { socket, server, accepted, bytes, heard: time::Instant::now() };
    match session.answer_hello(&path).await {
        Ok(()) | Err(End::Closed) => {}
        Err(End::Refused(reason)) => drop(session.send(&Reply::Refused(reason)).await),
        Err(End::Violation(fault)) => log::warn!("dropped {}: {fault}", accepted.origin),
    }
}

struct Session<'a, S> {
    socket: WebSocketStream<S>,
    server: &'a ServerState,
    accepted: Accepted,
    bytes: TokenBucket,
    heard: time::Instant,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Session<'_, S> {
    async fn answer_hello(&mut self, path: &str) -> Result<(), End> {
        let challenge = Challenge { nonce: hex::encode(random::<16>()) };
        self.send(&challenge).await?;
        let hello = self.receive().await?;
        let Hello { version, request: IgnoredAny } = parse(&hello)?;
        if version != VERSION {
            return Err(End::Refused(Refusal::Version { server: VERSION, client: version }));
        }
        let join = match parse::<Hello>(&hello)?.request {
            Request::Join(join) => join,
            Request::List => {
                let rooms = self.server.rooms().public();
                return self.send(&Reply::Rooms(rooms)).await;
            }
            _ => return Err(MALFORMED),
        };
        let room = percent_decode_str(path.trim_matches('/')).decode_utf8_lossy();
        let room = room_name(&room).map_err(|_| MALFORMED)?;
        if join.server.name.contains('\n') {
            return Err(MALFORMED);
        }
        let id = join.proof.author_of(&join.server.join_statement(&room, &challenge));
        let id = id.ok_or(End::Refused(Refusal::NotAdmitted))?;
        if !self.server.is_known_as(&join.server, self.accepted.local) {
            return Err(End::Refused(Refusal::WrongServer));
        }

        let (replies, queued) = mpsc::channel(QUEUED_REPLIES);
        let member = Member { id, round_trip_ms: join.round_trip_ms, rtp: join.rtp };
        let membership = Membership { room, member, connection: self.accepted.serial, replies };
        let ice = self.server.ice.for_player(id, SystemTime::now());
        self.server.rooms().enter(&membership, &join, ice).map_err(End::Refused)?;
        log::info!("{id} entered {:?}", membership.room);
        let outcome = self.serve_member(&membership, queued).await;
        self.server.rooms().leave(&membership);
        log::info!("{id} left {:?}", membership.room);
        outcome
    }

    async fn serve_member(
        &mut self,
        membership: &Membership,
        mut queued: mpsc::Receiver<Reply>,
    ) -> Result<(), End> {
        let period = CREDENTIAL_LIFETIME / 4;
        let mut renewals = time::interval_at(time::Instant::now() + period, period);
        loop {
            let reply = tokio::select! {
                text = self.receive() => match parse(&text?)? {
                    Request::Signal { to, signal } => {
                        self.server.rooms().forward(membership, to, signal);
                        continue;
                    }
                    Request::Ping => Reply::Pong,
                    _ => return Err(MALFORMED),
                },
                Some(reply) = queued.recv() => reply,
                _ = renewals.tick() => {
                    Reply::Ice(self.server.ice.for_player(membership.member.id, SystemTime::now()))
                }
            };
            self.send(&reply).await?;
        }
    }

    async fn send(&mut self, message: &(impl Serialize + Sync)) -> Result<(), End> {
        match timeout(IDLE_TIMEOUT, self.socket.send(Message::text(encode(message)))).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(End::Closed),
        }
    }

    async fn receive(&mut self) -> Result<tungstenite::Utf8Bytes, End> {
        loop {
            let next = time::timeout_at(self.heard + IDLE_TIMEOUT, self.socket.next());
            let message = match next.await {
                Ok(Some(Ok(message))) => message,
                Ok(Some(Err(tungstenite::Error::Capacity(_)))) => {
                    return Err(End::Violation("an oversized message"));
                }
                _ => return Err(End::Closed),
            };
            if !self.bytes.try_take(Instant::now(), message.len() + MESSAGE_OVERHEAD) {
                return Err(End::Violation("it sent too much, too fast"));
            }
            match message {
                Message::Text(text) => {
                    self.heard = time::Instant::now();
                    return Ok(text);
                }
                Message::Binary(_) => return Err(MALFORMED),
                _ => {}
            }
        }
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, End> {
    serde_json::from_str(text).map_err(|_| MALFORMED)
}
