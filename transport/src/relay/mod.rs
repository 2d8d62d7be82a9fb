//! A room in which everyone publishes to a NATS cluster, and subscribes to those nearby.

mod cluster;
mod echo;
mod login;
mod subject;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use async_nats::{
    Client, ClientError, ConnectErrorKind, Event as Incident, ServerError, Subscriber,
    connection::State,
};
use futures::StreamExt;
use handfast_net::{Delivery, PlayerId, Recipient, Subscription};
use tokio::{sync::mpsc, time::timeout};

pub use self::cluster::Cluster;
use self::subject::Subjects;
use crate::{
    Address, Error, Event, Identity, Options, Refusal,
    allowance::Conduct,
    connection::{Command, Post},
    runtime::Task,
};

pub(crate) const DEFAULT_PORT: u16 = 4222;
const JOIN_TIMEOUT: Duration = Duration::from_secs(10);
const LINGER: Duration = Duration::from_millis(500);

/// Plays in the relayed room until the outbox closes.
pub(crate) async fn run(
    address: &Address,
    identity: Identity,
    options: &Options,
    post: &Arc<Post>,
) -> Result<(), Error> {
    let me = identity.id();
    let (incidents, mut reported) = mpsc::channel(16);
    let login = login::connect(address, identity, options, incidents);
    let login =
        timeout(JOIN_TIMEOUT, login).await.map_err(|_| address.unreachable("no answer"))??;
    let relay = Relay { client: &login.client, subjects: Subjects::new(address.room()), me, post };

    let play = async {
        let streams = timeout(JOIN_TIMEOUT, relay.enter()).await.ok().flatten();
        let _streams = streams.ok_or_else(|| address.unreachable("no answer"))?;
        post.inbox.post(Event::Joined);
        relay.obey().await;
        Ok(())
    };
    tokio::select! {
        outcome = play => outcome,
        error = watch(address, &mut reported, post) => Err(error),
        // With no node to take the last packets, leaving must not wait for one.
        () = async { post.outbox.closed().await; tokio::time::sleep(LINGER).await } => Ok(()),
    }
}

/// Reports interruptions, which the client mends by itself, until the cluster refuses this player.
async fn watch(address: &Address, incidents: &mut mpsc::Receiver<Incident>, post: &Post) -> Error {
    let mut interrupted = false;
    while let Some(incident) = incidents.recv().await {
        match incident {
            Incident::Disconnected if !interrupted => {
                interrupted = true;
                post.inbox.post(Event::Interrupted(address.unreachable("the connection was lost")));
            }
            Incident::Connected if interrupted => {
                interrupted = false;
                post.inbox.post(Event::Joined);
            }
            _ if is_refusal(&incident) => return address.refused(Refusal::NotAdmitted),
            Incident::Closed => break,
            other => log::debug!("{address:?}: {other}"),
        }
    }
    address.unreachable("the connection was closed")
}

fn is_refusal(incident: &Incident) -> bool {
    match incident {
        Incident::ServerError(ServerError::AuthorizationViolation) => true,
        Incident::ServerError(ServerError::Other(text)) => {
            text.to_lowercase().contains("permissions violation")
        }
        // How a refused reconnection is reported, after which the client would go on trying.
        Incident::ClientError(ClientError::Other(text)) => {
            *text == ConnectErrorKind::AuthorizationViolation.to_string()
        }
        _ => false,
    }
}

struct Relay<'a> {
    client: &'a Client,
    subjects: Subjects,
    me: PlayerId,
    post: &'a Arc<Post>,
}

impl Relay<'_> {
    /// Subscribes to the far streams and the inbox. An empty packet to oneself, once it is back,
    /// shows that the cluster accepts both subscribing and publishing.
    async fn enter(&self) -> Option<[Task; 3]> {
        let me = self.me;
        let mut inbox = self.client.subscribe(self.subjects.inbox(me)).await.ok()?;
        let far = self.listen(self.client.subscribe(self.subjects.far()).await.ok()?);
        let echo = self.subjects.of_packet(me, Recipient::Player(me), Delivery::Reliable);
        self.client.publish(echo.clone(), Default::default()).await.ok()?;
        while inbox.next().await?.subject.as_str() != echo {}
        let echoes = self.client.subscribe(echo.clone()).await.ok()?;
        let watchdog = Task::spawn(echo::keep_fresh(self.client.clone(), echo, echoes));
        Some([far, self.listen(inbox), watchdog])
    }

    /// Carries out commands until the outbox closes. While a stalled connection keeps this waiting,
    /// stale poses expire in the outbox.
    async fn obey(&self) {
        let mut near = BTreeMap::new();
        while let Some(command) = self.post.outbox.next().await {
            match command {
                Command::Send { .. } if self.client.connection_state() != State::Connected => {}
                Command::Send { to, delivery, bytes } => {
                    let subject = self.subjects.of_packet(self.me, to, delivery);
                    if let Err(error) = self.client.publish(subject, bytes).await {
                        log::debug!("dropped a packet: {error}");
                    }
                }
                Command::Subscribe(Subscription::Start(player)) => {
                    let subject = self.subjects.near(Some(player));
                    if let Ok(stream) = self.client.subscribe(subject).await {
                        near.insert(player, self.listen(stream));
                    }
                }
                Command::Subscribe(Subscription::Stop(player)) => drop(near.remove(&player)),
            }
        }
        let _ = self.client.flush().await;
    }

    fn listen(&self, mut stream: Subscriber) -> Task {
        let (me, post) = (self.me, self.post.clone());
        Task::spawn(async move {
            // No larger than the number of players whom the cluster admits.
            let mut senders = BTreeMap::new();
            while let Some(message) = stream.next().await {
                let Some((from, delivery)) = subject::parse(&message.subject) else { continue };
                let conduct = senders.entry(from).or_insert_with(|| Conduct::new(from));
                if from != me && conduct.admits(delivery, message.payload.len(), Instant::now()) {
                    post.deliver(from, delivery, message.payload);
                }
            }
        })
    }
}
