//! A player's end of the signalling connection.

use std::{path::Path, time::Duration};

use futures::{SinkExt, StreamExt};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    net::TcpStream,
    sync::mpsc,
    time::{self, Instant, MissedTickBehavior, timeout},
};
use tokio_tungstenite::{
    Connector, MaybeTlsStream, WebSocketStream, client_async_tls_with_config,
    tungstenite::{Message, protocol::WebSocketConfig},
};

use super::protocol::{
    Challenge, Destination, Hello, Join, Reply, Request, SecretHash, VERSION, encode,
};
use crate::{Address, Error, Identity, Options, Refusal, sockets, timeouts::reply_timeout, tls};

const PING_INTERVAL: Duration = Duration::from_millis(500);
const RETRY_INTERVAL: Duration = Duration::from_millis(400);
const MAX_REPLY_BYTES: usize = 512 * 1024;

/// An open WebSocket to a signalling server.
pub(crate) struct ServerSocket {
    address: Address,
    destination: Destination,
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    /// The shortest that was seen while connecting, since a lost packet makes any one too long.
    round_trip: Duration,
}

impl ServerSocket {
    /// Connects, and returns the server's challenge too.
    pub async fn open(
        address: &Address,
        authority: Option<&Path>,
    ) -> Result<(Self, Challenge), Error> {
        let connector = match address.is_wss() {
            true => Connector::Rustls(tls::client_config(authority)?),
            false => Connector::Plain,
        };
        let name = address.authority();
        let (stream, handshake) = sockets::connect(address, &name).await?;
        let socket = stream.peer_addr().ok().filter(|_| !address.is_wss());
        let destination = Destination { name, socket };

        let limit = Some(MAX_REPLY_BYTES);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let (url, start) = (address.without_secret(), Instant::now());
        let upgrade = client_async_tls_with_config(url, stream, Some(config), Some(connector));
        let (socket, _) = timeout(reply_timeout(handshake), upgrade)
            .await
            .map_err(|_| address.unreachable("it accepts connections but does not answer"))?
            .map_err(|error| address.unreachable(error))?;
        let round_trip = handshake.min(start.elapsed() / if address.is_wss() { 2 } else { 1 });
        address.check_round_trip(round_trip)?;

        let mut server = Self { address: address.clone(), destination, socket, round_trip };
        let challenge: Challenge = server.receive().await?;
        // A line break in it would let the server shift the lines of what we sign.
        if challenge.nonce.contains('\n') {
            return Err(server.bad_reply());
        }
        Ok((server, challenge))
    }

    /// Connects and enters the room. Returns the server's [`Reply::Welcome`] too.
    pub async fn join(
        address: &Address,
        identity: &Identity,
        options: &Options,
    ) -> Result<(Self, Reply), Error> {
        let (mut server, challenge) = Self::open(address, options.authority.as_deref()).await?;
        server.send(&server.join_request(identity, &challenge, options.limit)).await?;
        let welcome = server.reply().await?;
        let Reply::Welcome { ice, .. } = &welcome else { return Err(server.bad_reply()) };
        ice.validate()?;
        Ok((server, welcome))
    }

    pub fn join_request(&self, identity: &Identity, challenge: &Challenge, limit: usize) -> Hello {
        let room = self.address.room();
        let request = Request::Join(Join {
            server: self.destination.clone(),
            proof: identity.prove(&self.destination.join_statement(room, challenge)),
            secret: self.address.secret().map(|secret| SecretHash::new(room, &secret)),
            limit,
            round_trip_ms: self.round_trip.as_millis() as u16,
            rtp: true,
        });
        Hello { version: VERSION, request }
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Result<(), Error> {
        timeout(reply_timeout(self.round_trip), self.socket.send(Message::text(encode(message))))
            .await
            .map_err(|_| self.silent())?
            .map_err(|error| self.address.unreachable(error))
    }

    /// The next reply, with a refusal turned into an error.
    pub async fn reply(&mut self) -> Result<Reply, Error> {
        match self.receive().await? {
            Reply::Refused(reason) => Err(self.address.refused(reason)),
            reply => Ok(reply),
        }
    }

    async fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let deadline = Instant::now() + reply_timeout(self.round_trip);
        loop {
            match time::timeout_at(deadline, self.socket.next()).await.map_err(|_| self.silent())? {
                Some(Ok(Message::Text(text))) => {
                    return serde_json::from_str(&text).map_err(|_| self.bad_reply());
                }
                Some(Ok(Message::Close(_)) | Err(_)) | None => {
                    return Err(self.address.unreachable("the connection was closed"));
                }
                Some(Ok(_)) => {}
            }
        }
    }

    /// Carries messages both ways until the connection is lost, and returns why it was.
    async fn exchange(&mut self, requests: &mut Requests, events: &Events) -> Error {
        let mut pings = time::interval(PING_INTERVAL);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        // Counted in pings, so that a pause of this process is not blamed on the server.
        let most_unanswered = reply_timeout(self.round_trip).div_duration_f32(PING_INTERVAL) as u32;
        let mut unanswered = 0;
        loop {
            let request = tokio::select! {
                reply = self.reply() => {
                    unanswered = 0;
                    match reply {
                        Ok(reply) => drop(events.send(ServerEvent::Reply(reply)).await),
                        Err(error) => return error,
                    }
                    continue;
                }
                Some(request) = requests.recv() => request,
                _ = pings.tick() => {
                    unanswered += 1;
                    Request::Ping
                }
            };
            if unanswered > most_unanswered {
                return self.silent();
            }
            if let Err(error) = self.send(&request).await {
                return error;
            }
        }
    }

    fn silent(&self) -> Error {
        self.address.unreachable("it has stopped answering")
    }

    pub fn bad_reply(&self) -> Error {
        self.address.unreachable("it does not answer like a Handfast signalling server")
    }
}

type Requests = mpsc::Receiver<Request>;
type Events = mpsc::Sender<ServerEvent>;

pub(crate) enum ServerEvent {
    /// A connection has been made, with this round trip. Its welcome follows.
    Connected(Duration),
    Reply(Reply),
    Lost(Error),
}

/// Stays in the room, joining again whenever the connection is lost, until the task is dropped.
pub(crate) async fn stay_in_room(
    address: Address,
    identity: Identity,
    mut options: Options,
    mut requests: Requests,
    events: Events,
) {
    loop {
        let error = match ServerSocket::join(&address, &identity, &options).await {
            Ok((mut server, welcome)) => {
                // After a restart of the server, whoever is back first opens the room as it was.
                if let Reply::Welcome { limit, .. } = welcome {
                    options.limit = limit;
                }
                while requests.try_recv().is_ok() {}
                drop(events.send(ServerEvent::Connected(server.round_trip)).await);
                drop(events.send(ServerEvent::Reply(welcome)).await);
                server.exchange(&mut requests, &events).await
            }
            Err(error) => error,
        };
        let replaced = matches!(error, Error::Refused { reason: Refusal::Replaced, .. });
        if events.send(ServerEvent::Lost(error)).await.is_err() || replaced {
            return;
        }
        time::sleep(RETRY_INTERVAL).await;
    }
}
