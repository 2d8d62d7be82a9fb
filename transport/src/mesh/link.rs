//! One WebRTC connection to one player.
//!
//! Each link is a matchbox socket of its own, signalled from memory. A shared socket could neither
//! close nor time out a single peer, and a panic over one peer's offer would end it for all.

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex},
    time::Instant,
};

use bytes::Bytes;
use futures::{FutureExt, StreamExt, channel::mpsc::UnboundedSender as MatchboxSender};
use handfast_net::{Delivery, PlayerId};
use matchbox_socket::{
    PeerEvent, PeerId, PeerRequest, PeerSignal, PeerState, RtcIceServerConfig, SignalingError,
    Signaller, SignallerBuilder, WebRtcSocket, async_trait::async_trait,
};
use tokio::sync::mpsc;

use crate::{IceServers, runtime::Task};

/// What the data channels carry, by index. The last only shows that the link is alive.
const CHANNELS: [Option<Delivery>; 3] =
    [Some(Delivery::Reliable), Some(Delivery::Unreliable), None];
/// More than the candidates of any real machine.
const MAX_SIGNALS: usize = 128;

/// What happened on a link.
pub(super) enum Happening {
    /// A step to pass to the other end, through the server.
    Signal(PeerSignal),
    Opened,
    /// A packet, or without a delivery a pulse.
    Received(Option<Delivery>, Bytes),
    Closed,
    /// WebRTC could not use what the other end sent.
    Crashed,
}

pub(super) struct Report {
    pub player: PlayerId,
    pub link: u64,
    pub happening: Happening,
}

#[derive(Clone, Debug)]
struct Reporter {
    player: PlayerId,
    link: u64,
    reports: mpsc::UnboundedSender<Report>,
}

impl Reporter {
    fn report(&self, happening: Happening) {
        // Fails only when the mesh has ended, and this link is about to.
        let _ = self.reports.send(Report { player: self.player, link: self.link, happening });
    }
}

/// Closes when dropped.
pub(super) struct Link {
    pub number: u64,
    pub started: Instant,
    events: mpsc::UnboundedSender<PeerEvent>,
    signals: usize,
    channels: [MatchboxSender<(PeerId, Bytes)>; 3],
    _task: Task,
}

/// matchbox's name for the only peer that a socket has.
fn other_end() -> PeerId {
    PeerId(Default::default())
}

impl Link {
    /// A link that waits for an offer, unless it is told to [make one](Self::offer).
    pub fn new(
        player: PlayerId,
        number: u64,
        ice: &IceServers,
        reports: mpsc::UnboundedSender<Report>,
    ) -> Self {
        let reporter = Reporter { player, link: number, reports };
        let (events, inbound) = mpsc::unbounded_channel();
        let signaller = InMemory { inbound, reporter: reporter.clone() };
        let (mut socket, driver) = WebRtcSocket::builder("")
            .signaller_builder(Arc::new(Prebuilt(Mutex::new(Some(signaller)))))
            .signaling_keep_alive_interval(None)
            .ice_server(RtcIceServerConfig {
                urls: ice.urls.clone(),
                username: Some(ice.username.clone()),
                credential: Some(ice.password.clone()),
            })
            .add_reliable_channel()
            .add_unreliable_channel()
            .add_unreliable_channel()
            .build();
        let channels = std::array::from_fn(|index| socket.channel(index).sender_clone());
        let task = Task::spawn(async move {
            let mut driver = AssertUnwindSafe(driver).catch_unwind();
            let crashed = tokio::select! {
                biased;
                () = watch(&mut socket, &reporter) => false,
                outcome = &mut driver => outcome.is_err() && super::route_to_lan().is_some(),
            };
            reporter.report(if crashed { Happening::Crashed } else { Happening::Closed });
        });
        Self { number, started: Instant::now(), events, signals: 0, channels, _task: task }
    }

    pub fn offer(&self) {
        let _ = self.events.send(PeerEvent::NewPeer(other_end()));
    }

    /// Takes a step from the other end.
    pub fn signal(&mut self, data: PeerSignal) {
        self.signals += 1;
        if self.signals <= MAX_SIGNALS {
            let _ = self.events.send(PeerEvent::Signal { sender: other_end(), data });
        }
    }

    /// Sends a packet, or without a delivery a pulse. A link that has closed reports so itself.
    pub fn send(&self, delivery: Option<Delivery>, bytes: Bytes) {
        if let Some(index) = CHANNELS.iter().position(|channel| *channel == delivery) {
            let _ = self.channels[index].unbounded_send((other_end(), bytes));
        }
    }
}

/// Reports the opening of the link and all that arrives, until it closes.
async fn watch(socket: &mut WebRtcSocket, reporter: &Reporter) {
    if !matches!(socket.next().await, Some((_, PeerState::Connected))) {
        return;
    }
    reporter.report(Happening::Opened);
    let channels = CHANNELS.into_iter().enumerate().filter_map(|(index, delivery)| {
        Some(socket.take_channel(index).ok()?.map(move |(_, bytes)| (delivery, bytes)))
    });
    let mut packets = futures::stream::select_all(channels);
    loop {
        tokio::select! {
            biased;
            Some((delivery, bytes)) = packets.next() => {
                reporter.report(Happening::Received(delivery, bytes));
            }
            _ = socket.next() => return,
        }
    }
}

#[derive(Debug)]
struct InMemory {
    inbound: mpsc::UnboundedReceiver<PeerEvent>,
    reporter: Reporter,
}

#[async_trait]
impl Signaller for InMemory {
    async fn send(&mut self, request: PeerRequest) -> Result<(), SignalingError> {
        if let PeerRequest::Signal { data, .. } = request {
            self.reporter.report(Happening::Signal(data));
        }
        Ok(())
    }

    async fn next_message(&mut self) -> Result<PeerEvent, SignalingError> {
        match self.inbound.recv().await {
            Some(event) => Ok(event),
            // The link is being dropped, which matchbox would log as a failure.
            None => std::future::pending().await,
        }
    }
}

#[derive(Debug)]
struct Prebuilt(Mutex<Option<InMemory>>);

#[async_trait]
impl SignallerBuilder for Prebuilt {
    async fn new_signaller(
        &self,
        _attempts: Option<u16>,
        _room: String,
    ) -> Result<Box<dyn Signaller>, SignalingError> {
        let signaller = self.0.lock().ok().and_then(|mut signaller| signaller.take());
        Ok(Box::new(signaller.ok_or(SignalingError::StreamExhausted)?))
    }
}
