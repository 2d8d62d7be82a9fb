//! Keeping a working link to one other player.
//!
//! There is at most one attempt to open a link at a time, and it runs for as long as it makes
//! progress. A link that stalls is kept, since poses flow again as soon as the line is back. It is
//! replaced all the same, because its reliable channel then waits ever longer to retransmit.

use std::time::{Duration, Instant};

use bytes::Bytes;
use handfast_net::{Delivery, PlayerId};

use super::{
    Context,
    link::{LinkEvent, Path, RtcLink},
    signal::{Signal, Step},
};
use crate::{
    Event, MAX_ROUND_TRIP,
    identity::random,
    rate_limit::{SenderLimits, TokenBucket},
    runtime,
    timeouts::is_too_slow,
};

// Heartbeats come in a steady stream, so these three do not depend on the round trip.
/// Silence after which a link is replaced.
const STALLED_AFTER: Duration = Duration::from_secs(3);
/// Silence after which a player who has left the server is disconnected.
const GONE_AFTER: Duration = Duration::from_millis(1500);
/// Silence after which a link is given up in any case.
const DEAD_AFTER: Duration = Duration::from_secs(30);

/// An attempt ends after this time and these round trips without progress. Its longest step, from
/// a path to an open channel, takes five.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(5);
const ATTEMPT_ROUND_TRIPS: u32 = 7;
/// Between two offers, or two requests for one.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// More than the candidates of any real machine.
const MAX_STEPS: usize = 128;

pub(super) struct Neighbour {
    id: PlayerId,
    path: Path,
    /// When they left the server, unless they are on it.
    left: Option<Instant>,
    open: Option<OpenLink>,
    attempt: Option<Attempt>,
    next_attempt: Instant,
    has_reported_failure: bool,
    limits: SenderLimits,
    offers: TokenBucket,
}

struct OpenLink {
    link: RtcLink,
    heard: Instant,
    has_stalled: bool,
}

struct Attempt {
    link: RtcLink,
    /// How many steps have come from the other end.
    steps: usize,
    is_reachable: bool,
    progressed: Instant,
}

impl Neighbour {
    pub fn new(id: PlayerId, now: Instant) -> Self {
        Self {
            id,
            path: Path::default(),
            left: Some(now),
            open: None,
            attempt: None,
            next_attempt: now,
            has_reported_failure: false,
            limits: SenderLimits::new(id),
            offers: TokenBucket::new(2.0, 30.0),
        }
    }

    /// Both of us are on the server, one of us by a new connection.
    pub fn arrive(&mut self, path: Path) {
        (self.path, self.left, self.has_reported_failure) = (path, None, false);
        // Its signals may have been lost with the old connection.
        self.attempt.take_if(|attempt| !attempt.is_reachable);
    }

    pub fn leave(&mut self, now: Instant) {
        self.left.get_or_insert(now);
    }

    /// False once there is nothing left to remember about them.
    pub fn is_relevant(&self, now: Instant) -> bool {
        let is_linked =
            self.open.is_some() || self.attempt.as_ref().is_some_and(|it| it.is_reachable);
        self.left.is_none() || is_linked || self.limits.is_ignored(now)
    }

    pub fn tick(&mut self, cx: &Context, now: Instant) {
        if let Some(open) = &mut self.open {
            let silence = now - open.heard;
            open.has_stalled |= silence > STALLED_AFTER;
            let is_gone = self.left.is_some_and(|left| silence.min(now - left) > GONE_AFTER);
            if is_gone || silence > DEAD_AFTER {
                self.disconnect(cx);
            }
        }
        // The estimate can be too short, since the link need not pass the server.
        let timeout =
            ATTEMPT_TIMEOUT + ATTEMPT_ROUND_TRIPS * self.path.round_trip.max(MAX_ROUND_TRIP / 2);
        if self.attempt.as_ref().is_some_and(|attempt| now > attempt.progressed + timeout) {
            self.fail_attempt(cx, now);
        }
        let needs_link = self.open.as_ref().is_none_or(|open| open.has_stalled);
        if needs_link && self.attempt.is_none() && self.left.is_none() {
            self.initiate(cx, now);
        }
    }

    pub fn send(&self, delivery: Delivery, bytes: Bytes) {
        if let Some(open) = &self.open {
            open.link.send(delivery, bytes);
        }
    }

    /// Takes what the server passed on from them.
    pub fn on_signal(&mut self, cx: &Context, text: &str, now: Instant) {
        if self.limits.is_ignored(now) {
            return;
        }
        match cx.signer.verify(self.id, text) {
            // A request that comes before their answer crossed our offer on its way.
            Ok(Signal::RequestOffer) => {
                if self.makes_offers(cx) && self.attempt.as_ref().is_none_or(|it| it.steps > 0) {
                    self.initiate(cx, now);
                }
            }
            Ok(Signal::Step { link, step, .. }) => self.on_step(cx, link, step, now),
            Err(fault) => self.ignore(cx, fault, now),
        }
    }

    fn on_step(&mut self, cx: &Context, number: u32, step: Step, now: Instant) {
        if let Step::Offer(offer) = step {
            if !self.offers.try_take(now, 1) {
                self.ignore(cx, "a flood of offers", now);
            } else if !self.makes_offers(cx) {
                self.start_attempt(cx, number, Some(offer), now);
            }
        } else if let Some(attempt) = self.attempt.as_mut().filter(|it| it.link.number == number)
            && attempt.steps < MAX_STEPS
        {
            (attempt.steps, attempt.progressed) = (attempt.steps + 1, now);
            attempt.link.signal(step);
        }
    }

    /// Takes an event from the link to them that has this `number`.
    pub fn on_link_event(&mut self, cx: &Context, number: u32, event: LinkEvent, now: Instant) {
        let attempt = self.attempt.as_mut().filter(|attempt| attempt.link.number == number);
        let mut open = self.open.as_mut().filter(|open| open.link.number == number);
        if let (LinkEvent::Heartbeat | LinkEvent::Packet(..), Some(open)) = (&event, &mut open) {
            open.heard = now;
        }
        match (event, attempt, open) {
            (LinkEvent::Signal(step), Some(_), _) => {
                cx.signal(self.id, &cx.signer.sign(self.id, number, step));
            }
            (LinkEvent::PathFound, Some(attempt), _) if !attempt.is_reachable => {
                (attempt.is_reachable, attempt.progressed) = (true, now);
            }
            (LinkEvent::Opened, Some(_), _) => self.adopt_attempt(cx, now),
            (LinkEvent::Closed, Some(_), _) => self.fail_attempt(cx, now),
            (LinkEvent::Closed, _, Some(_)) => self.disconnect(cx),
            // The two ends change links at different times, so poses are taken from either.
            (LinkEvent::Packet(delivery @ Delivery::Unreliable, bytes), _, _)
            | (LinkEvent::Packet(delivery, bytes), _, Some(_)) => {
                if !self.limits.admits(delivery, bytes.len(), now) {
                    self.close(cx);
                } else if self.open.is_some() {
                    cx.mailboxes.deliver(self.id, delivery, bytes);
                }
            }
            _ => {}
        }
    }

    /// Makes an offer, or asks for one.
    fn initiate(&mut self, cx: &Context, now: Instant) {
        if now < self.next_attempt || !cx.can_signal() || self.limits.is_ignored(now) {
            return;
        }
        self.next_attempt = now + RETRY_INTERVAL;
        match self.makes_offers(cx) {
            true => self.start_attempt(cx, u32::from_le_bytes(random()), None, now),
            false => cx.signal(self.id, &Signal::RequestOffer),
        }
    }

    fn start_attempt(&mut self, cx: &Context, number: u32, offer: Option<String>, now: Instant) {
        let steps = usize::from(offer.is_some());
        let link = cx.start_link(self.id, number, offer, self.path);
        self.attempt =
            link.map(|link| Attempt { link, steps, is_reachable: false, progressed: now });
    }

    fn adopt_attempt(&mut self, cx: &Context, now: Instant) {
        let Some(Attempt { link, .. }) = self.attempt.take() else { return };
        // The other end may open later, and its first heartbeat has yet to travel.
        let heard = now + self.path.round_trip;
        if let Some(old) = self.open.replace(OpenLink { link, heard, has_stalled: false }) {
            // Closing it before the other end has changed over would look like leaving.
            runtime::spawn(async move {
                tokio::time::sleep(2 * MAX_ROUND_TRIP).await;
                drop(old);
            });
        }
        self.has_reported_failure = false;
        cx.mailboxes.inbox.post(Event::Connected(self.id));
    }

    /// Nobody is blamed: the cause may as well be the line, a library or ourselves.
    fn fail_attempt(&mut self, cx: &Context, now: Instant) {
        let was_answered = self.attempt.take().is_some_and(|attempt| attempt.steps > 0);
        let is_heard = self.open.as_ref().is_some_and(|open| now < open.heard + STALLED_AFTER);
        let is_news = was_answered && !is_heard && self.left.is_none() && cx.can_signal();
        if is_news && !std::mem::replace(&mut self.has_reported_failure, true) {
            let (player, round_trip) = (self.id, self.path.round_trip);
            cx.mailboxes.inbox.post(match is_too_slow(round_trip) {
                true => Event::TooFar { player, round_trip },
                false => Event::NoPath(player),
            });
        }
    }

    fn disconnect(&mut self, cx: &Context) {
        if self.open.take().is_some() {
            cx.mailboxes.inbox.post(Event::Disconnected(self.id));
        }
    }

    pub fn close(&mut self, cx: &Context) {
        self.attempt = None;
        self.disconnect(cx);
    }

    fn ignore(&mut self, cx: &Context, fault: &str, now: Instant) {
        self.limits.ignore(fault, now);
        self.close(cx);
    }

    fn makes_offers(&self, cx: &Context) -> bool {
        cx.signer.id < self.id
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc;

    use super::*;
    use crate::{
        IceServers, Identity,
        connection::Mailboxes,
        mesh::{Server, signal::Signer},
    };

    /// Runs for `seconds` beside a player who makes the offers, after `prepare`. Returns how many
    /// offers were requested, and the events.
    fn run(
        seconds: u64,
        round_trip: Duration,
        prepare: impl FnOnce(&mut Neighbour, &Context, Instant),
    ) -> (usize, Vec<Event>) {
        let (mailboxes, (requests, sent)) = (Mailboxes::new(), mpsc::channel(1024));
        let cx = Context {
            mailboxes: &mailboxes,
            signer: Signer::new(Identity::generate(), &"ws://localhost".parse().unwrap()),
            server: Server::Online(IceServers::default()),
            requests,
            link_events: mpsc::unbounded_channel().0,
        };
        let start = Instant::now();
        let mut neighbour = Neighbour::new(PlayerId(0), start);
        neighbour.arrive(Path { round_trip, uses_rtp: true });
        prepare(&mut neighbour, &cx, start);
        for tenth in 0..seconds * 10 {
            neighbour.tick(&cx, start + Duration::from_millis(100 * tenth));
        }
        (sent.len(), std::iter::from_fn(|| mailboxes.inbox.take(start)).collect())
    }

    fn answer_an_offer(neighbour: &mut Neighbour, _: &Context, now: Instant) {
        let link = RtcLink::without_socket(7);
        neighbour.attempt = Some(Attempt { link, steps: 1, is_reachable: false, progressed: now });
    }

    #[test]
    fn an_attempt_is_left_alone_for_longer_on_a_slower_line_and_its_failure_has_the_true_cause() {
        let (player, round_trip) = (PlayerId(0), Duration::from_secs(5));
        assert_eq!(run(15, Duration::ZERO, answer_an_offer), (0, vec![]));
        assert_eq!(run(20, Duration::ZERO, answer_an_offer), (5, vec![Event::NoPath(player)]));
        assert_eq!(run(25, MAX_ROUND_TRIP, answer_an_offer), (0, vec![]));
        assert_eq!(run(45, round_trip, answer_an_offer).1, [Event::TooFar { player, round_trip }]);
    }

    #[test]
    fn a_link_that_fails_while_opening_is_tried_again_at_once() {
        let (requests, _) = run(3, Duration::ZERO, |neighbour, cx, now| {
            answer_an_offer(neighbour, cx, now);
            neighbour.on_link_event(cx, 7, LinkEvent::Closed, now);
        });
        assert_eq!(requests, 3);
    }

    #[test]
    fn a_player_who_signals_garbage_is_ignored_for_a_minute() {
        let garbage =
            |neighbour: &mut Neighbour, cx: &Context, now| neighbour.on_signal(cx, "{", now);
        assert_eq!(run(60, Duration::ZERO, garbage), (0, vec![]));
        assert_eq!(run(63, Duration::ZERO, garbage), (3, vec![]));
    }
}
