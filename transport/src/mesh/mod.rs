//! A room in which every pair of players has a WebRTC link.

mod link;
mod neighbour;
mod signal;

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, UdpSocket},
    time::{Duration, Instant},
};

use handfast_net::{PlayerId, Recipient, limits::MESH_PLAYERS};
use tokio::{sync::mpsc, time};

use self::{
    link::{Link, Report},
    neighbour::Neighbour,
    signal::{Notary, Signal},
};
use crate::{
    Address, Error, Event, IceServers, Identity, Options, Refusal,
    connection::{Command, Post},
    runtime::Task,
    signalling::{
        client::{News, keep_seat},
        protocol::{Reply, Request, encode},
    },
};

const TICK: Duration = Duration::from_millis(100);
/// Time for the last packets to leave before the links close.
const LINGER: Duration = Duration::from_millis(150);
/// Beyond a full room, there are those who have just left it or are shunned.
const MAX_NEIGHBOURS: usize = 4 * MESH_PLAYERS;

/// Plays in the mesh until the outbox closes.
pub(crate) async fn run(
    address: &Address,
    identity: Identity,
    options: &Options,
    post: &Post,
) -> Result<(), Error> {
    if !(1..=MESH_PLAYERS).contains(&options.limit) {
        return Err(Error::invalid("player limit", format!("must be 1 to {MESH_PLAYERS}")));
    }
    let (requests, to_server) = mpsc::channel(1024);
    let (from_server, mut news) = mpsc::channel(64);
    let (reports, mut from_links) = mpsc::unbounded_channel();
    let notary = Notary::new(identity.clone(), address);
    let seat = keep_seat(address.clone(), identity, options.clone(), to_server, from_server);
    let seat = Task::spawn(seat);
    let cx = Context { post, notary, server: Server::Awaited, requests, reports };
    let mut mesh = Mesh { address, cx, neighbours: BTreeMap::new() };

    let mut ticks = time::interval(TICK);
    ticks.set_missed_tick_behavior(time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            Some(report) = from_links.recv() => mesh.on_report(report),
            Some(news) = news.recv() => mesh.on_news(news).inspect_err(|_| mesh.close())?,
            _ = ticks.tick() => mesh.tick(),
            command = post.outbox.next() => match command {
                Some(command) => mesh.on_command(command),
                None => break,
            },
        }
    }
    drop(seat);
    time::sleep(LINGER).await;
    drop(mesh);
    // WebRTC says its goodbyes on threads of its own.
    time::sleep(LINGER).await;
    Ok(())
}

/// A socket with a route to the multicast group that WebRTC joins, and fails without. Nothing is
/// sent.
pub(crate) fn route_to_lan() -> Option<UdpSocket> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).ok()?;
    socket.connect((Ipv4Addr::new(224, 0, 0, 251), 5353)).ok().map(|()| socket)
}

enum Server {
    Awaited,
    Online(IceServers),
    Lost,
}

/// What all neighbours share.
struct Context<'a> {
    post: &'a Post,
    notary: Notary,
    server: Server,
    requests: mpsc::Sender<Request>,
    reports: mpsc::UnboundedSender<Report>,
}

impl Context<'_> {
    fn can_signal(&self) -> bool {
        matches!(self.server, Server::Online(_))
    }

    fn signal(&self, to: PlayerId, signal: &Signal) {
        // A lost signal costs one attempt, and others follow.
        let _ = self.requests.try_send(Request::Signal { to, signal: encode(signal) });
    }

    fn link(&self, player: PlayerId, number: u64) -> Option<Link> {
        let Server::Online(ice) = &self.server else { return None };
        route_to_lan().map(|_| Link::new(player, number, ice, self.reports.clone()))
    }
}

struct Mesh<'a> {
    address: &'a Address,
    cx: Context<'a>,
    neighbours: BTreeMap<PlayerId, Neighbour>,
}

impl Mesh<'_> {
    fn on_news(&mut self, news: News) -> Result<(), Error> {
        let now = Instant::now();
        let first = matches!(self.cx.server, Server::Awaited);
        match news {
            Ok(Reply::Welcome { .. }) if first && route_to_lan().is_none() => {
                return Err(Error::NoNetwork);
            }
            Ok(Reply::Welcome { others, ice, .. }) => {
                self.cx.server = Server::Online(ice);
                self.cx.post.inbox.post(Event::Joined);
                self.neighbours.values_mut().for_each(|known| known.set_seated(false, now));
                others.into_iter().for_each(|player| self.seat(player, now));
                self.tick();
            }
            Ok(Reply::Arrived(player)) => {
                self.seat(player, now);
                self.tick();
            }
            Ok(Reply::Left(player)) => {
                if let Some(neighbour) = self.neighbours.get_mut(&player) {
                    neighbour.set_seated(false, now);
                }
            }
            Ok(Reply::Signal { from, signal }) => {
                if let Some(neighbour) = self.neighbours.get_mut(&from) {
                    neighbour.on_signal(&self.cx, &signal, now);
                }
            }
            Ok(_) => {}
            Err(Error::Unreachable { .. })
                if first && !self.address.is_loopback() && route_to_lan().is_none() =>
            {
                return Err(Error::NoNetwork);
            }
            Err(error @ Error::Refused { reason: Refusal::Replaced, .. }) => return Err(error),
            Err(error) if first => return Err(error),
            Err(error) => {
                if self.cx.can_signal() {
                    self.cx.post.inbox.post(Event::Interrupted(error));
                }
                self.cx.server = Server::Lost;
            }
        }
        Ok(())
    }

    fn seat(&mut self, player: PlayerId, now: Instant) {
        let fits = self.neighbours.len() < MAX_NEIGHBOURS || self.neighbours.contains_key(&player);
        if fits && player != self.cx.notary.id() {
            let neighbour = self.neighbours.entry(player);
            neighbour.or_insert_with(|| Neighbour::new(player, now)).set_seated(true, now);
        }
    }

    fn on_report(&mut self, Report { player, link, happening }: Report) {
        if let Some(neighbour) = self.neighbours.get_mut(&player) {
            neighbour.on_link(&self.cx, link, happening, Instant::now());
        }
    }

    fn on_command(&mut self, command: Command) {
        let Command::Send { to, delivery, bytes } = command else { return };
        let now = Instant::now();
        let addressed = match to {
            Recipient::Player(player) => self.neighbours.range_mut(player..=player),
            Recipient::Near | Recipient::Far => self.neighbours.range_mut(..),
        };
        for (_, neighbour) in addressed {
            neighbour.send(Some(delivery), bytes.clone(), now);
        }
    }

    fn tick(&mut self) {
        let now = Instant::now();
        self.neighbours.retain(|_, neighbour| {
            neighbour.tick(&self.cx, now);
            neighbour.matters(now)
        });
    }

    fn close(&mut self) {
        self.neighbours.values_mut().for_each(|neighbour| neighbour.close(&self.cx));
    }
}
