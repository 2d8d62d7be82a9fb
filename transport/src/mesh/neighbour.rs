//! Keeping a working link to one other player.
//!
//! WebRTC takes half a minute to give up on a link, and after an outage waits ever longer before it
//! retransmits. So a link that falls silent is kept in case it revives, while new ones are tried
//! beside it; the first that opens takes its place.

use std::time::{Duration, Instant};

use bytes::Bytes;
use handfast_net::{Delivery, PlayerId};
use matchbox_socket::PeerSignal;

use super::{
    Context,
    link::{Happening, Link},
    signal::Signal,
};
use crate::{
    Event,
    allowance::{Allowance, Conduct},
    identity::random,
};

/// A link that has carried nothing for this long gets a pulse.
const PULSE_INTERVAL: Duration = Duration::from_millis(400);
/// Silence after which a link is replaced.
const STALLED: Duration = Duration::from_millis(2500);
/// Silence after which a player whom the server has lost is taken to have gone.
const GONE: Duration = Duration::from_millis(1500);
/// Silence after which a link is given up in any case.
const DEAD: Duration = Duration::from_secs(30);
/// Attempts overlap, because one needs many round trips, yet none outlives a blocked start.
const ATTEMPT_INTERVAL: Duration = Duration::from_secs(3);
/// Until a first link opens, each interval is longer by that much, up to this. A machine that is
/// slow to open a roomful of links would otherwise be kept ever busier.
const SLOWEST_ATTEMPTS: Duration = Duration::from_secs(12);
const ATTEMPT_LIFETIME: Duration = Duration::from_secs(15);
const MAX_ATTEMPTS: usize = 6;
const KNOCK_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Neighbour {
    id: PlayerId,
    /// Whether the server last said that they are in the room.
    seated: bool,
    open: Option<OpenLink>,
    /// Links that are still opening, oldest first.
    attempts: Vec<Link>,
    next_attempt: Instant,
    /// The last interval between attempts, if they have never had a link.
    backoff: Option<Duration>,
    /// When to report that no link opens.
    no_path_at: Option<Instant>,
    conduct: Conduct,
    offers: Allowance,
}

struct OpenLink {
    link: Link,
    opened: Instant,
    heard: Instant,
    spoke: Instant,
}

impl Neighbour {
    pub fn new(id: PlayerId, now: Instant) -> Self {
        Self {
            id,
            seated: false,
            open: None,
            attempts: Vec::new(),
            next_attempt: now,
            backoff: Some(Duration::ZERO),
            no_path_at: None,
            conduct: Conduct::new(id),
            offers: Allowance::new(1.0, 10.0),
        }
    }

    pub fn set_seated(&mut self, seated: bool, now: Instant) {
        self.seated = seated;
        self.next_attempt = now;
        self.backoff = self.backoff.and(Some(Duration::ZERO));
        self.no_path_at = seated.then_some(now + ATTEMPT_LIFETIME);
    }

    /// False once there is nothing left to remember about them.
    pub fn matters(&self, now: Instant) -> bool {
        self.seated || self.open.is_some() || self.conduct.is_shunned(now)
    }

    pub fn tick(&mut self, cx: &Context, now: Instant) {
        self.attempts.retain(|link| now < link.started + ATTEMPT_LIFETIME);
        let mut needs_link = true;
        if let Some(open) = &self.open {
            let silence = now - open.heard;
            needs_link = silence > STALLED;
            if silence > if self.seated { DEAD } else { GONE } {
                self.disconnect(cx);
            } else if now > open.spoke + PULSE_INTERVAL {
                self.send(None, Bytes::from_static(&[0]), now);
            }
        }
        if !needs_link || self.conduct.is_shunned(now) {
            self.no_path_at = None;
        } else if self.seated && cx.can_signal() {
            if self.no_path_at.take_if(|at| now > *at).is_some() {
                cx.post.inbox.post(Event::NoPath(self.id));
            }
            self.attempt(cx, now);
        }
    }

    pub fn send(&mut self, delivery: Option<Delivery>, bytes: Bytes, now: Instant) {
        let Some(open) = &mut self.open else { return };
        // WebRTC would queue poses for a stalled link without limit, and deliver them late.
        if delivery != Some(Delivery::Unreliable) || now < open.heard + STALLED {
            open.link.send(delivery, bytes);
            open.spoke = now;
        }
    }

    /// Takes what the server passed on from them.
    pub fn on_signal(&mut self, cx: &Context, text: &str, now: Instant) {
        if self.conduct.is_shunned(now) {
            return;
        }
        match cx.notary.open(self.id, text) {
            Ok(Signal::Knock) => {
                let answered = self.open.as_ref().is_some_and(|o| now < o.opened + KNOCK_INTERVAL);
                if self.is_mine_to_offer(cx) && !answered {
                    self.attempt(cx, now);
                }
            }
            Ok(Signal::Step { link, step, .. }) => self.on_step(cx, link, step, now),
            Err(fault) => self.shun(cx, fault, now),
        }
    }

    fn on_step(&mut self, cx: &Context, number: u64, step: PeerSignal, now: Instant) {
        let open = self.open.as_mut().map(|open| &mut open.link);
        if let Some(link) = self.attempts.iter_mut().chain(open).find(|l| l.number == number) {
            link.signal(step);
        } else if matches!(step, PeerSignal::Offer(_)) && !self.is_mine_to_offer(cx) {
            if !self.offers.spend(now, 1) {
                return self.shun(cx, "a flood of offers", now);
            }
            self.next_attempt = now + ATTEMPT_INTERVAL;
            if let Some(link) = self.start(cx, number) {
                link.signal(step);
            }
        }
    }

    /// Takes a report from one of the links to them.
    pub fn on_link(&mut self, cx: &Context, number: u64, happening: Happening, now: Instant) {
        let attempt = self.attempts.iter().position(|link| link.number == number);
        let open = self.open.as_mut().filter(|open| open.link.number == number);
        match (happening, attempt, open) {
            (Happening::Signal(step), Some(_), _) | (Happening::Signal(step), _, Some(_)) => {
                cx.signal(self.id, &cx.notary.seal(self.id, number, step));
            }
            (Happening::Opened, Some(index), _) => {
                let link = self.attempts.remove(index);
                // The player who offers decides, and may yet choose one of the later attempts.
                let beaten = if self.is_mine_to_offer(cx) { self.attempts.len() } else { index };
                self.attempts.drain(..beaten);
                self.open = Some(OpenLink { link, opened: now, heard: now, spoke: now });
                self.backoff = None;
                cx.post.inbox.post(Event::Connected(self.id));
            }
            (Happening::Received(delivery, bytes), _, Some(open)) => {
                open.heard = now;
                self.on_packet(cx, delivery, bytes, now);
            }
            (Happening::Crashed, Some(_), _) => self.shun(cx, "a malformed signal", now),
            (Happening::Closed, Some(index), _) => drop(self.attempts.remove(index)),
            (Happening::Closed | Happening::Crashed, _, Some(_)) => self.disconnect(cx),
            _ => {}
        }
    }

    fn on_packet(&mut self, cx: &Context, delivery: Option<Delivery>, bytes: Bytes, now: Instant) {
        if !self.conduct.admits(delivery.unwrap_or(Delivery::Unreliable), bytes.len(), now) {
            self.close(cx);
        } else if let Some(delivery) = delivery {
            cx.post.deliver(self.id, delivery, bytes);
        }
    }

    fn attempt(&mut self, cx: &Context, now: Instant) {
        if now < self.next_attempt {
            return;
        }
        if self.is_mine_to_offer(cx) {
            self.backoff = self.backoff.map(|last| (last + ATTEMPT_INTERVAL).min(SLOWEST_ATTEMPTS));
            self.next_attempt = now + self.backoff.unwrap_or(ATTEMPT_INTERVAL);
            if let Some(link) = self.start(cx, u64::from_le_bytes(random())) {
                link.offer();
            }
        } else {
            self.next_attempt = now + KNOCK_INTERVAL;
            cx.signal(self.id, &Signal::Knock);
        }
    }

    fn start(&mut self, cx: &Context, number: u64) -> Option<&mut Link> {
        if self.attempts.len() == MAX_ATTEMPTS {
            self.attempts.remove(0);
        }
        self.attempts.push(cx.link(self.id, number)?);
        self.attempts.last_mut()
    }

    fn disconnect(&mut self, cx: &Context) {
        if self.open.take().is_some() {
            cx.post.inbox.post(Event::Disconnected(self.id));
        }
    }

    pub fn close(&mut self, cx: &Context) {
        self.attempts.clear();
        self.disconnect(cx);
    }

    fn shun(&mut self, cx: &Context, fault: &str, now: Instant) {
        self.conduct.shun(fault, now);
        self.close(cx);
    }

    fn is_mine_to_offer(&self, cx: &Context) -> bool {
        cx.notary.id() < self.id
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc;

    use super::*;
    use crate::{
        IceServers, Identity,
        connection::Post,
        mesh::{Server, signal::Notary},
    };

    /// Ticks for `seconds` beside a player whose turn it is to offer, and who sends only `signal`.
    /// Returns how many knocks were sent, and the events.
    fn wait_for_offer(signal: Option<&str>, seconds: u64) -> (usize, Vec<Event>) {
        let (post, (requests, knocks)) = (Post::new(), mpsc::channel(1024));
        let cx = Context {
            post: &post,
            notary: Notary::new(Identity::generate(), &"ws://localhost".parse().unwrap()),
            server: Server::Online(IceServers::default()),
            requests,
            reports: mpsc::unbounded_channel().0,
        };
        let start = Instant::now();
        let mut neighbour = Neighbour::new(PlayerId(0), start);
        neighbour.set_seated(true, start);
        if let Some(signal) = signal {
            neighbour.on_signal(&cx, signal, start);
        }
        for tenth in 0..seconds * 10 {
            neighbour.tick(&cx, start + Duration::from_millis(100 * tenth));
        }
        (knocks.len(), std::iter::from_fn(|| post.inbox.take(start)).collect())
    }

    #[test]
    fn a_player_who_cannot_be_reached_is_reported_once_and_still_tried() {
        assert_eq!(wait_for_offer(None, 10), (10, vec![]));
        assert_eq!(wait_for_offer(None, 50), (50, vec![Event::NoPath(PlayerId(0))]));
    }

    #[test]
    fn a_player_who_signals_garbage_is_ignored_for_a_minute() {
        assert_eq!(wait_for_offer(Some("{"), 60), (0, vec![]));
        assert_eq!(wait_for_offer(Some("{"), 63), (3, vec![]));
    }
}
