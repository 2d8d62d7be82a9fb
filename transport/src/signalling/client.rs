//! A player's end of the signalling connection.

use std::{path::Path, time::Duration};

use futures::{SinkExt, StreamExt};
use matchbox_protocol::JsonPeerEvent;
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
    Hello, PING_INTERVAL, Pass, Reply, Request, VERSION, encode, join_statement,
};
use crate::{Address, Error, Identity, Options, Refusal, tls};

/// Short, so that a new connection is tried before TCP's own retries have grown far apart.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Enough for TLS and the WebSocket upgrade at a second of latency.
const UPGRADE_TIMEOUT: Duration = Duration::from_secs(6);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(3);
const RETRY_INTERVAL: Duration = Duration::from_millis(400);
const MAX_REPLY_BYTES: usize = 512 * 1024;

/// An open WebSocket to a signalling server.
pub(crate) struct Client {
    address: Address,
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
}

impl Client {
    /// Connects, and returns the server's challenge too.
    pub async fn open(
        address: &Address,
        authority: Option<&Path>,
    ) -> Result<(Self, matchbox_protocol::PeerId), Error> {
        let connector = match address.is_wss() {
            true => Connector::Rustls(tls::client_config(authority)?),
            false => Connector::Plain,
        };
        let stream = timeout(CONNECT_TIMEOUT, TcpStream::connect(address.authority()))
            .await
            .map_err(|_| address.unreachable("no answer"))?
            .and_then(|stream| stream.set_nodelay(true).map(|()| stream))
            .map_err(|error| address.unreachable(error))?;
        let limit = Some(MAX_REPLY_BYTES);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let url = address.without_secret();
        let upgrade = client_async_tls_with_config(url, stream, Some(config), Some(connector));
        let (socket, _) = timeout(UPGRADE_TIMEOUT, upgrade)
            .await
            .map_err(|_| address.unreachable("it accepts connections but does not answer"))?
            .map_err(|error| address.unreachable(error))?;

        let mut client = Self { address: address.clone(), socket };
        match client.receive().await? {
            JsonPeerEvent::IdAssigned(challenge) => Ok((client, challenge)),
            _ => Err(client.confused()),
        }
    }

    /// Connects and takes a seat. Returns the server's [`Reply::Welcome`] too.
    pub async fn join(
        address: &Address,
        identity: &Identity,
        options: &Options,
    ) -> Result<(Self, Reply), Error> {
        let (mut client, challenge) = Self::open(address, options.authority.as_deref()).await?;
        let request = Request::Join {
            proof: identity.prove(&join_statement(address.room(), challenge)),
            pass: address.secret().map(|secret| Pass::new(address.room(), &secret)),
            limit: options.limit,
        };
        client.send(&Hello { version: VERSION, request }).await?;
        let welcome = client.reply().await?;
        let Reply::Welcome { ice, .. } = &welcome else { return Err(client.confused()) };
        ice.validate()?;
        Ok((client, welcome))
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Result<(), Error> {
        timeout(SILENCE_TIMEOUT, self.socket.send(Message::text(encode(message))))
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
        let deadline = Instant::now() + SILENCE_TIMEOUT;
        loop {
            match time::timeout_at(deadline, self.socket.next()).await.map_err(|_| self.silent())? {
                Some(Ok(Message::Text(text))) => {
                    return serde_json::from_str(&text).map_err(|_| self.confused());
                }
                Some(Ok(Message::Close(_)) | Err(_)) | None => {
                    return Err(self.address.unreachable("the connection was closed"));
                }
                Some(Ok(_)) => {}
            }
        }
    }

    /// Carries messages both ways until the connection is lost, and returns why it was.
    async fn converse(&mut self, requests: &mut Requests, news: &mpsc::Sender<News>) -> Error {
        let mut pings = time::interval(PING_INTERVAL);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        // Counted in pings, so that a pause of this process is not blamed on the server.
        let patience = SILENCE_TIMEOUT.div_duration_f32(PING_INTERVAL) as u32;
        let mut unanswered = 0;
        loop {
            let request = tokio::select! {
                reply = self.reply() => {
                    unanswered = 0;
                    match reply {
                        Ok(reply) => drop(news.send(Ok(reply)).await),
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
            if unanswered > patience {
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

    pub fn confused(&self) -> Error {
        self.address.unreachable("it does not answer like a Handfast signalling server")
    }
}

type Requests = mpsc::Receiver<Request>;

/// What the server said, or why it cannot be heard.
pub(crate) type News = Result<Reply, Error>;

/// Holds a seat in the room, and takes it again whenever it is lost, until the task is dropped.
pub(crate) async fn keep_seat(
    address: Address,
    identity: Identity,
    mut options: Options,
    mut requests: Requests,
    news: mpsc::Sender<News>,
) {
    loop {
        let error = match Client::join(&address, &identity, &options).await {
            Ok((mut client, welcome)) => {
                // After a restart of the server, whoever is back first opens the room as it was.
                if let Reply::Welcome { limit, .. } = welcome {
                    options.limit = limit;
                }
                while requests.try_recv().is_ok() {}
                drop(news.send(Ok(welcome)).await);
                client.converse(&mut requests, &news).await
            }
            Err(error) => error,
        };
        let replaced = matches!(error, Error::Refused { reason: Refusal::Replaced, .. });
        if news.send(Err(error)).await.is_err() || replaced {
            return;
        }
        time::sleep(RETRY_INTERVAL).await;
    }
}
