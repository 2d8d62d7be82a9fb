//! One WebRTC connection to one player, on a task of its own.
//!
//! It has a reliable and an unreliable data channel, which is all that a browser needs. Between two
//! native players, an [`RtpStream`] takes the place of the unreliable one.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use bytes::Bytes;
use handfast_net::{Delivery, PlayerId};
use rtc::{ice::mdns::MulticastDnsMode, rtp};
use tokio::{
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
    time::{self, Instant},
};
use webrtc::{
    data_channel::{DataChannel, DataChannelEvent, RTCDataChannelInit},
    error::Result,
    media_stream::track_remote::{TrackRemote, TrackRemoteEvent},
    peer_connection::{
        PeerConnection, PeerConnectionBuilder, PeerConnectionEventHandler, RTCConfigurationBuilder,
        RTCIceCandidateInit, RTCIceConnectionState, RTCIceServer, RTCPeerConnectionIceEvent,
        RTCPeerConnectionState, RTCSessionDescription, SettingEngine, SettingEngineBuilder,
    },
    runtime::TokioRuntime,
};

use super::{
    rtp_stream::{self, RtpStream},
    signal::{Step, is_udp},
};
use crate::{IceServers, MAX_ROUND_TRIP, runtime, sockets};

/// A link that has sent no unreliable packet for this long sends a heartbeat.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(250);
/// Reliable packets beyond this many unacknowledged bytes are dropped; the session repeats them.
const SEND_BUFFER_BYTES: usize = 8 << 20;
/// How many newer packets may overtake one before it is taken for a replay.
const REORDER_WINDOW: usize = 1024;
/// The unreliable data channel drops a packet that it could not send within this time.
const PACKET_LIFETIME_MS: u16 = 100;

/// What is known of the way to a player before a link opens.
#[derive(Clone, Copy, Default)]
pub(super) struct Path {
    /// An estimate: the sum of both players' round trips to the server.
    pub round_trip: Duration,
    pub uses_rtp: bool,
}

/// What happened on a link.
pub(super) enum LinkEvent {
    /// A step to pass to the other end, through the server.
    Signal(Step),
    /// ICE has found a path.
    PathFound,
    Opened,
    Heartbeat,
    Packet(Delivery, Bytes),
    /// The link has ended, or could not be made. This says nothing about whose fault that is.
    Closed,
}

/// Sends the events of one link to the mesh.
#[derive(Clone)]
pub(super) struct Reporter {
    pub player: PlayerId,
    /// A random number, which both ends know the link by.
    pub link: u32,
    pub events: UnboundedSender<(PlayerId, u32, LinkEvent)>,
}

impl Reporter {
    fn report(&self, event: LinkEvent) {
        // Fails only when the mesh has ended, and this link is about to.
        let _ = self.events.send((self.player, self.link, event));
    }

    fn report_unreliable(&self, payload: Bytes) {
        self.report(match payload.is_empty() {
            true => LinkEvent::Heartbeat,
            false => LinkEvent::Packet(Delivery::Unreliable, payload),
        });
    }
}

enum Command {
    Signal(Step),
    Send(Delivery, Bytes),
}

/// A handle to a link. When it is dropped, the link sends what is left and closes.
pub(super) struct RtcLink {
    pub number: u32,
    commands: UnboundedSender<Command>,
}

impl RtcLink {
    /// Starts a link that answers `offer`, or without one makes an offer.
    pub fn start(offer: Option<String>, ice: IceServers, path: Path, reporter: Reporter) -> Self {
        let (commands, queued) = mpsc::unbounded_channel();
        let number = reporter.link;
        runtime::spawn(async move {
            let outcome = async {
                let connection = connect(ice, path.round_trip, &reporter).await?;
                let outcome = drive(&connection, offer, path.uses_rtp, queued, &reporter).await;
                outcome.and(connection.close().await)
            };
            if let Err(error) = outcome.await {
                log::debug!("a link to {} has failed: {error}", reporter.player);
            }
            reporter.report(LinkEvent::Closed);
        });
        Self { number, commands }
    }

    #[cfg(test)]
    pub fn without_socket(number: u32) -> Self {
        Self { number, commands: mpsc::unbounded_channel().0 }
    }

    /// Takes a step from the other end.
    pub fn signal(&self, step: Step) {
        let _ = self.commands.send(Command::Signal(step));
    }

    pub fn send(&self, delivery: Delivery, bytes: Bytes) {
        // A link that has closed reports so itself.
        let _ = self.commands.send(Command::Send(delivery, bytes));
    }
}

fn settings(round_trip: Duration) -> SettingEngine {
    SettingEngineBuilder::new()
        .with_multicast_dns_mode(MulticastDnsMode::Disabled)
        // By default a path is given up after seven checks, before a slow line has answered one.
        .with_ice_connection_attempts(Some(Duration::from_millis(200)), Some(u16::MAX / 2))
        // A direct path gets time to show itself before TURN is accepted.
        .with_relay_acceptance_min_wait(Some(Duration::from_secs(1) + 2 * round_trip))
        .with_dtls_replay_protection_window(REORDER_WINDOW)
        .with_srtp_replay_protection_window(REORDER_WINDOW)
        .build()
}

async fn connect(
    IceServers { urls, username, password, .. }: IceServers,
    round_trip: Duration,
    reporter: &Reporter,
) -> Result<impl PeerConnection + use<>> {
    let mut addresses = sockets::local_addresses();
    if addresses.is_empty() {
        addresses.push(Ipv4Addr::LOCALHOST.into());
    }
    let servers = vec![RTCIceServer { urls, username, credential: password }];
    PeerConnectionBuilder::new()
        .with_configuration(RTCConfigurationBuilder::new().with_ice_servers(servers).build())
        .with_setting_engine(settings(round_trip))
        .with_media_engine(rtp_stream::media_engine()?)
        .with_data_channel_send_buffer_limit(SEND_BUFFER_BYTES)
        .with_runtime(Arc::new(TokioRuntime))
        .with_handler(Arc::new(reporter.clone()))
        .with_udp_addrs(addresses.into_iter().map(|ip| SocketAddr::new(ip, 0)).collect())
        .build()
        .await
}

/// Negotiates, and then carries packets until either end closes.
async fn drive(
    connection: &impl PeerConnection,
    offer: Option<String>,
    uses_rtp: bool,
    mut commands: UnboundedReceiver<Command>,
    reporter: &Reporter,
) -> Result<()> {
    let mut rtp = match uses_rtp {
        true => Some(RtpStream::add(connection, offer.is_none()).await?),
        false => None,
    };
    let options = RTCDataChannelInit { ordered: true, negotiated: Some(0), ..Default::default() };
    let reliable = connection.create_data_channel("reliable", Some(options)).await?;
    let options = RTCDataChannelInit {
        ordered: false,
        max_packet_life_time: Some(PACKET_LIFETIME_MS),
        negotiated: Some(1),
        ..Default::default()
    };
    let unreliable = connection.create_data_channel("unreliable", Some(options)).await?;
    describe(connection, offer, reporter).await?;

    let mut next_heartbeat = Instant::now();
    loop {
        let (delivery, bytes) = tokio::select! {
            command = commands.recv() => match command {
                Some(Command::Send(delivery, bytes)) => (delivery, bytes),
                Some(Command::Signal(step)) => {
                    apply(connection, step).await?;
                    continue;
                }
                None => break,
            },
            () = time::sleep_until(next_heartbeat) => (Delivery::Unreliable, Bytes::new()),
            event = reliable.poll() => {
                match event {
                    Some(DataChannelEvent::OnOpen) => reporter.report(LinkEvent::Opened),
                    Some(DataChannelEvent::OnMessage(message)) => {
                        reporter.report(LinkEvent::Packet(Delivery::Reliable, message.data.freeze()));
                    }
                    Some(DataChannelEvent::OnClose) | None => return Ok(()),
                    Some(_) => {}
                }
                continue;
            }
            Some(event) = unreliable.poll() => {
                if let DataChannelEvent::OnMessage(message) = event {
                    reporter.report_unreliable(message.data.freeze());
                }
                continue;
            }
        };
        if delivery == Delivery::Unreliable {
            next_heartbeat = Instant::now() + HEARTBEAT_INTERVAL;
        }
        // Sending fails while the link is not open or its buffer is full, which is a lost packet.
        let _ = match (delivery, &mut rtp) {
            (Delivery::Reliable, _) => reliable.try_send(bytes[..].into()).await,
            (Delivery::Unreliable, None) => unreliable.try_send(bytes[..].into()).await,
            (Delivery::Unreliable, Some(rtp)) => rtp.send(bytes).await,
        };
    }
    let _ = time::timeout(2 * MAX_ROUND_TRIP, flush(&*reliable)).await;
    Ok(())
}

/// Sends our offer or answer. Candidates are gathered only after that, so they follow it.
async fn describe(
    connection: &impl PeerConnection,
    offer: Option<String>,
    reporter: &Reporter,
) -> Result<()> {
    let (description, step): (_, fn(String) -> Step) = match offer {
        Some(offer) => {
            connection.set_remote_description(RTCSessionDescription::offer(offer)?).await?;
            (connection.create_answer(None).await?, Step::Answer)
        }
        None => (connection.create_offer(None).await?, Step::Offer),
    };
    reporter.report(LinkEvent::Signal(step(description.sdp.clone())));
    connection.set_local_description(description).await
}

async fn apply(connection: &impl PeerConnection, step: Step) -> Result<()> {
    match step {
        Step::Answer(answer) => {
            connection.set_remote_description(RTCSessionDescription::answer(answer)?).await?;
        }
        Step::Candidate(candidate) if is_udp(&candidate) => {
            // One that is unusable costs only its own path.
            let candidate = RTCIceCandidateInit { candidate, ..Default::default() };
            let _ = connection.add_ice_candidate(candidate).await;
        }
        _ => {}
    }
    Ok(())
}

/// Waits until the other end has acknowledged all that was sent.
async fn flush(channel: &dyn DataChannel) {
    loop {
        time::sleep(Duration::from_millis(20)).await;
        if !matches!(channel.outstanding_bytes().await, Ok(1..)) {
            return;
        }
    }
}

#[async_trait]
impl PeerConnectionEventHandler for Reporter {
    async fn on_ice_candidate(&self, event: RTCPeerConnectionIceEvent) {
        if let Ok(RTCIceCandidateInit { candidate, .. }) = event.candidate.to_json() {
            self.report(LinkEvent::Signal(Step::Candidate(candidate)));
        }
    }

    async fn on_ice_connection_state_change(&self, state: RTCIceConnectionState) {
        if state == RTCIceConnectionState::Connected {
            self.report(LinkEvent::PathFound);
        }
    }

    async fn on_connection_state_change(&self, state: RTCPeerConnectionState) {
        if matches!(state, RTCPeerConnectionState::Failed | RTCPeerConnectionState::Closed) {
            self.report(LinkEvent::Closed);
        }
    }

    async fn on_track(&self, track: Arc<dyn TrackRemote>) {
        let reporter = self.clone();
        // Ends when the connection closes.
        tokio::spawn(async move {
            while let Some(event) = track.poll().await {
                if let TrackRemoteEvent::OnRtpPacket(rtp::Packet { payload, .. }) = event {
                    reporter.report_unreliable(payload);
                }
            }
        });
    }
}
