//! A room in which everyone publishes to a NATS cluster, and subscribes to those nearby.

mod cluster;
mod echo;
mod guests;
mod login;
mod subject;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use async_nats::{
    Client, ClientError, ConnectErrorKind, Event as NatsEvent, ServerError, Subscriber,
    connection::State,
};
use futures::StreamExt;
use handfast_net::{Delivery, PlayerId, Recipient, Subscription};
use tokio::{sync::mpsc, time::timeout};

use self::subject::Subjects;
pub use self::{cluster::Cluster, guests::Guests, login::check_nats_version};
use crate::{
    Address, Error, Event, Identity, Options, Refusal,
    connection::{Command, Mailboxes},
    rate_limit::SenderLimits,
    runtime::Task,
    timeouts::reply_timeout,
};

pub(crate) const DEFAULT_PORT: u16 = 4222;
const LINGER: Duration = Duration::from_millis(500);

/// Plays in the relayed room until the outbox closes.
pub(crate) async fn run(
    address: &Address,
    identity: Identity,
    options: &Options,
    mailboxes: &Arc<Mailboxes>,
) -> Result<(), Error> {
    let me = identity.id();
    let (events, mut reported) = mpsc::channel(16);
    let login = login::connect(address, identity, options, events).await?;
    check_nats_version(&login.client.server_info().version)?;
    let subjects = Subjects::new(address.room());
    let relay = Relay { client: &login.client, subjects, me, mailboxes, senders: Arc::default() };

    let play = async {
        let entering = timeout(reply_timeout(login.round_trip), relay.enter(login.round_trip));
        let _streams = entering.await.ok().flatten().ok_or(address.unreachable("no answer"))?;
        tokio::time::sleep(echo::warm_up_time(login.round_trip)).await;
        mailboxes.inbox.post(Event::Joined);
        relay.run_commands().await;
        Ok(())
    };
    tokio::select! {
        outcome = play => outcome,
        error = relay.watch(address, &mut reported) => Err(error),
        // With no node to take the last packets, leaving must not wait for one.
        () = async { mailboxes.outbox.closed().await; tokio::time::sleep(LINGER).await } => Ok(()),
    }
}

fn is_refusal(event: &NatsEvent) -> bool {
    match event {
        NatsEvent::ServerError(ServerError::AuthorizationViolation) => true,
        NatsEvent::ServerError(ServerError::Other(text)) => {
            text.to_lowercase().contains("permissions violation")
        }
        // How a refused reconnection is reported, after which the client would go on trying.
        NatsEvent::ClientError(ClientError::Other(text)) => {
            *text == ConnectErrorKind::AuthorizationViolation.to_string()
        }
        _ => false,
    }
}

struct Relay<'a> {
    client: &'a Client,
    subjects: Subjects,
    me: PlayerId,
    mailboxes: &'a Arc<Mailboxes>,
    /// Over all subscriptions. No larger than the number of players whom the cluster admits.
    senders: Arc<Mutex<BTreeMap<PlayerId, SenderLimits>>>,
}

impl Relay<'_> {
    /// Reports interruptions, after which the client reconnects by itself, until it cannot go on.
    async fn watch(&self, address: &Address, events: &mut mpsc::Receiver<NatsEvent>) -> Error {
        let mut interrupted = false;
        while let Some(event) = events.recv().await {
            match event {
                NatsEvent::Disconnected if !interrupted => {
                    interrupted = true;
                    let error = address.unreachable("the connection was lost");
                    self.mailboxes.inbox.post(Event::Interrupted(error));
                }
                NatsEvent::Connected if interrupted => {
                    // The client stores the new node's details just after it reports the connection.
                    // If that node has put us out meanwhile, the flush never ends.
                    let _ = timeout(LINGER, self.client.flush()).await;
                    if self.client.connection_state() != State::Connected {
                        continue;
                    }
                    interrupted = false;
                    if let Err(error) = check_nats_version(&self.client.server_info().version) {
                        return error;
                    }
                    self.mailboxes.inbox.post(Event::Joined);
                }
                _ if is_refusal(&event) => return address.refused(Refusal::NotAdmitted),
                NatsEvent::Closed => break,
                other => log::debug!("{address:?}: {other}"),
            }
        }
        address.unreachable("the connection was closed")
    }

    /// Subscribes to what the whole room is sent, and to the inbox. An empty packet to oneself, once it is back,
    /// shows that the cluster accepts both subscribing and publishing.
    async fn enter(&self, round_trip: Duration) -> Option<Vec<Task>> {
        let me = self.me;
        let mut inbox = self.client.subscribe(self.subjects.inbox(me)).await.ok()?;
        let mut tasks = Vec::new();
        for subject in self.subjects.room() {
            tasks.push(self.listen(self.client.subscribe(subject).await.ok()?));
        }
        let echo = self.subjects.of_packet(me, Recipient::Player(me), Delivery::Reliable);
        self.client.publish(echo.clone(), Default::default()).await.ok()?;
        while inbox.next().await?.subject.as_str() != echo {}
        let echoes = self.client.subscribe(echo.clone()).await.ok()?;
        let watchdog = echo::reconnect_when_behind(self.client.clone(), echo, echoes, round_trip);
        tasks.extend([self.listen(inbox), Task::spawn(watchdog)]);
        Some(tasks)
    }

    /// Carries out commands until the outbox closes. While a stalled connection keeps this waiting,
    /// stale poses expire in the outbox.
    async fn run_commands(&self) {
        let mut streams = BTreeMap::new();
        while let Some(command) = self.mailboxes.outbox.next().await {
            match command {
                Command::Send { .. } if self.client.connection_state() != State::Connected => {}
                Command::Send { to, delivery, bytes } => {
                    let subject = self.subjects.of_packet(self.me, to, delivery);
                    if let Err(error) = self.client.publish(subject, bytes).await {
                        log::debug!("dropped a packet: {error}");
                    }
                }
                Command::Subscribe(Subscription::Start(stream)) => {
                    if let Ok(packets) =
                        self.client.subscribe(self.subjects.of_stream(stream)).await
                    {
                        streams.insert(stream, self.listen(packets));
                    }
                }
                Command::Subscribe(Subscription::Stop(stream)) => drop(streams.remove(&stream)),
            }
        }
        let _ = self.client.flush().await;
    }

    fn listen(&self, mut stream: Subscriber) -> Task {
        let (me, mailboxes, senders) = (self.me, self.mailboxes.clone(), self.senders.clone());
        Task::spawn(async move {
            while let Some(message) = stream.next().await {
                let Some((from, delivery)) = subject::parse(&message.subject) else { continue };
                let mut senders = senders.lock().unwrap_or_else(PoisonError::into_inner);
                let limits = senders.entry(from).or_insert_with(|| SenderLimits::new(from));
                if from != me && limits.admits(delivery, message.payload.len(), Instant::now()) {
                    mailboxes.deliver(from, delivery, message.payload);
                }
            }
        })
    }
}
