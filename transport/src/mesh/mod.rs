//! A room in which every pair of players has a WebRTC link.

mod link;
mod neighbour;
mod rtp_stream;
pub(crate) mod signal;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use handfast_net::{PlayerId, Recipient, limits::MESH_PLAYERS};
use tokio::{sync::mpsc, time};

use self::{
    link::{LinkEvent, Path, Reporter, RtcLink},
    neighbour::Neighbour,
    signal::{Signal, Signer},
};
use crate::{
    Address, Error, Event, IceServers, Identity, MAX_ROUND_TRIP, Options, Refusal,
    connection::{Command, Mailboxes},
    runtime::Task,
    signalling::{
        client::{ServerEvent, stay_in_room},
        protocol::{Member, Reply, Request, encode},
    },
    sockets,
};

const TICK: Duration = Duration::from_millis(100);
/// Beyond a full room, there are those who have just left it or are ignored.
const MAX_NEIGHBOURS: usize = 4 * MESH_PLAYERS;

/// Plays in the mesh until the outbox closes.
pub(crate) async fn run(
    address: &Address,
    identity: Identity,
    options: &Options,
    mailboxes: &Mailboxes,
) -> Result<(), Error> {
    if !(1..=MESH_PLAYERS).contains(&options.limit) {
        return Err(Error::invalid("player limit", format!("must be 1 to {MESH_PLAYERS}")));
    }
    let (requests, to_server) = mpsc::channel(1024);
    let (server_events, mut from_server) = mpsc::channel(64);
    let (link_events, mut from_links) = mpsc::unbounded_channel();
    let signer = Signer::new(identity.clone(), address);
    let stay = stay_in_room(address.clone(), identity, options.clone(), to_server, server_events);
    let signalling = Task::spawn(stay);
    let cx = Context { mailboxes, signer, server: Server::Joining, requests, link_events };
    let mut mesh = Mesh { cx, server_round_trip: Duration::ZERO, neighbours: BTreeMap::new() };

    let mut ticks = time::interval(TICK);
    ticks.set_missed_tick_behavior(time::MissedTickBehavior::Delay);
    loop {
        let outcome = tokio::select! {
            Some((player, link, event)) = from_links.recv() => mesh.on_link_event(player, link, event),
            Some(event) = from_server.recv() => mesh.on_server_event(event),
            _ = ticks.tick() => {
                mesh.tick();
                continue;
            }
            command = mailboxes.outbox.next() => {
                let Some(command) = command else { break };
                mesh.on_command(command);
                continue;
            }
        };
        outcome.inspect_err(|_| mesh.close())?;
    }
    drop((signalling, mesh));
    // Each link sends what is left, and then drops its end of this channel.
    let links_closed = async { while from_links.recv().await.is_some() {} };
    let _ = time::timeout(2 * MAX_ROUND_TRIP, links_closed).await;
    Ok(())
}

enum Server {
    Joining,
    Online(IceServers),
    Lost,
}

/// What all neighbours share.
struct Context<'a> {
    mailboxes: &'a Mailboxes,
    signer: Signer,
    server: Server,
    requests: mpsc::Sender<Request>,
    link_events: mpsc::UnboundedSender<(PlayerId, u32, LinkEvent)>,
}

impl Context<'_> {
    fn can_signal(&self) -> bool {
        matches!(self.server, Server::Online(_))
    }

    fn signal(&self, to: PlayerId, signal: &Signal) {
        // A lost signal costs one attempt, and others follow.
        let _ = self.requests.try_send(Request::Signal { to, signal: encode(signal) });
    }

    fn start_link(
        &self,
        player: PlayerId,
        link: u32,
        offer: Option<String>,
        path: Path,
    ) -> Option<RtcLink> {
        let Server::Online(ice) = &self.server else { return None };
        let reporter = Reporter { player, link, events: self.link_events.clone() };
        Some(RtcLink::start(offer, ice.clone(), path, reporter))
    }
}

struct Mesh<'a> {
    cx: Context<'a>,
    server_round_trip: Duration,
    neighbours: BTreeMap<PlayerId, Neighbour>,
}

impl Mesh<'_> {
    fn on_server_event(&mut self, event: ServerEvent) -> Result<(), Error> {
        match event {
            ServerEvent::Connected(round_trip) => self.server_round_trip = round_trip,
            ServerEvent::Reply(reply) => self.on_reply(reply),
            ServerEvent::Lost(error) => {
                let replaced = matches!(error, Error::Refused { reason: Refusal::Replaced, .. });
                match std::mem::replace(&mut self.cx.server, Server::Lost) {
                    Server::Joining => return Err(error),
                    _ if replaced => return Err(error),
                    Server::Online(_) => self.cx.mailboxes.inbox.post(Event::Interrupted(error)),
                    Server::Lost => {}
                }
            }
        }
        Ok(())
    }

    fn on_reply(&mut self, reply: Reply) {
        let now = Instant::now();
        match reply {
            Reply::Welcome { others, ice, .. } => {
                self.cx.server = Server::Online(ice);
                self.cx.mailboxes.inbox.post(Event::Joined);
                self.neighbours.values_mut().for_each(|known| known.leave(now));
                others.into_iter().for_each(|member| self.add(member, now));
            }
            Reply::Ice(ice) if ice.validate().is_ok() => self.cx.server = Server::Online(ice),
            Reply::Arrived(member) => self.add(member, now),
            Reply::Left(player) => {
                if let Some(neighbour) = self.neighbours.get_mut(&player) {
                    neighbour.leave(now);
                }
            }
            Reply::Signal { from, signal } => {
                if let Some(neighbour) = self.neighbours.get_mut(&from) {
                    neighbour.on_signal(&self.cx, &signal, now);
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, member: Member, now: Instant) {
        let id = member.id;
        let fits = self.neighbours.len() < MAX_NEIGHBOURS || self.neighbours.contains_key(&id);
        if fits && id != self.cx.signer.id {
            let neighbour = self.neighbours.entry(id).or_insert_with(|| Neighbour::new(id, now));
            let round_trip = self.server_round_trip + member.round_trip().min(2 * MAX_ROUND_TRIP);
            neighbour.arrive(Path { round_trip, uses_rtp: member.rtp });
            neighbour.tick(&self.cx, now);
        }
    }

    fn on_link_event(
        &mut self,
        player: PlayerId,
        link: u32,
        event: LinkEvent,
    ) -> Result<(), Error> {
        if matches!(event, LinkEvent::Closed) {
            sockets::check_descriptors()?;
        }
        if let Some(neighbour) = self.neighbours.get_mut(&player) {
            neighbour.on_link_event(&self.cx, link, event, Instant::now());
        }
        Ok(())
    }

    fn on_command(&self, command: Command) {
        let Command::Send { to, delivery, bytes } = command else { return };
        let addressed = match to {
            Recipient::Player(player) => self.neighbours.range(player..=player),
            _ => self.neighbours.range(..),
        };
        addressed.for_each(|(_, neighbour)| neighbour.send(delivery, bytes.clone()));
    }

    fn tick(&mut self) {
        let now = Instant::now();
        self.neighbours.retain(|_, neighbour| {
            neighbour.tick(&self.cx, now);
            neighbour.is_relevant(now)
        });
    }

    fn close(&mut self) {
        self.neighbours.values_mut().for_each(|neighbour| neighbour.close(&self.cx));
    }
}
