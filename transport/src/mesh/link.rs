//! One WebRTC connection to one player, on a task of its own.
//!
//! Reliable packets use a data channel, and unreliable ones an SRTP stream. A second data channel
//! would share the first one's congestion window, which loss shrinks to a few kilobytes a round
//! trip: poses would queue on a long line, and behind every avatar.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use bytes::Bytes;
use handfast_net::{Delivery, PlayerId};
use rtc::{
    ice::mdns::MulticastDnsMode,
    media_stream::MediaStreamTrack,
    rtp,
    rtp_transceiver::rtp_sender::{
        RTCRtpCodec, RTCRtpCodecParameters, RTCRtpCodingParameters, RTCRtpEncodingParameters,
        RtpCodecKind,
    },
};
use tokio::{
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
    time::{self, Instant},
};
use webrtc::{
    data_channel::{DataChannel, DataChannelEvent, RTCDataChannelInit},
    error::Result,
    media_stream::{
        track_local::{TrackLocal, static_rtp::TrackLocalStaticRTP},
        track_remote::{TrackRemote, TrackRemoteEvent},
    },
    peer_connection::{
        MediaEngine, PeerConnection, PeerConnectionBuilder, PeerConnectionEventHandler,
        RTCConfigurationBuilder, RTCIceCandidateInit, RTCIceConnectionState, RTCIceServer,
        RTCPeerConnectionIceEvent, RTCPeerConnectionState, RTCSessionDescription, SettingEngine,
        SettingEngineBuilder,
    },
    runtime::TokioRuntime,
};

use super::signal::Step;
use crate::{IceServers, MAX_ROUND_TRIP, runtime, sockets};

/// A link that has sent no unreliable packet for this long sends a heartbeat.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(250);
/// Reliable packets beyond this many unacknowledged bytes are dropped; the session repeats them.
const SEND_BUFFER_BYTES: usize = 8 << 20;
/// How many newer packets may overtake one before it is taken for a replay.
const REORDER_WINDOW: usize = 1024;
/// The first number that RTP leaves to applications.
const PAYLOAD_TYPE: u8 = 96;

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
    pub link: u64,
    pub events: UnboundedSender<(PlayerId, u64, LinkEvent)>,
}

impl Reporter {
    fn report(&self, event: LinkEvent) {
        // Fails only when the mesh has ended, and this link is about to.
        let _ = self.events.send((self.player, self.link, event));
    }
}

enum Command {
    Signal(Step),
    Send(Delivery, Bytes),
}

/// A handle to a link. When it is dropped, the link sends what is left and closes.
pub(super) struct RtcLink {
    pub number: u64,
    commands: UnboundedSender<Command>,
}

impl RtcLink {
    /// Starts a link that answers `offer`, or without one makes an offer. `round_trip` is an
    /// estimate of the round trip to the other player.
    pub fn start(
        offer: Option<String>,
        ice: IceServers,
        round_trip: Duration,
        reporter: Reporter,
    ) -> Self {
        let (commands, queued) = mpsc::unbounded_channel();
        let number = reporter.link;
        runtime::spawn(async move {
            let outcome = async {
                let connection = connect(ice, round_trip, &reporter).await?;
                let outcome = drive(&connection, offer, queued, &reporter).await;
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
    pub fn without_socket(number: u64) -> Self {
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

fn codec() -> RTCRtpCodec {
    RTCRtpCodec { mime_type: "audio/x-handfast".into(), clock_rate: 1000, ..Default::default() }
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
    let mut media = MediaEngine::default();
    let codec = RTCRtpCodecParameters { rtp_codec: codec(), payload_type: PAYLOAD_TYPE };
    media.register_codec(codec, RtpCodecKind::Audio)?;
    let servers = vec![RTCIceServer { urls, username, credential: password }];
    PeerConnectionBuilder::new()
        .with_configuration(RTCConfigurationBuilder::new().with_ice_servers(servers).build())
        .with_setting_engine(settings(round_trip))
        .with_media_engine(media)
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
    mut commands: UnboundedReceiver<Command>,
    reporter: &Reporter,
) -> Result<()> {
    let mut unreliable = RtpStream::add(connection, if offer.is_some() { 2 } else { 1 }).await?;
    let options = RTCDataChannelInit { ordered: true, negotiated: Some(0), ..Default::default() };
    let reliable = connection.create_data_channel("reliable", Some(options)).await?;
    describe(connection, offer, reporter).await?;
    loop {
        tokio::select! {
            command = commands.recv() => match command {
                Some(Command::Signal(step)) => apply(connection, step).await?,
                Some(Command::Send(Delivery::Unreliable, bytes)) => unreliable.send(bytes).await,
                Some(Command::Send(Delivery::Reliable, bytes)) => {
                    let _ = reliable.try_send(bytes[..].into()).await;
                }
                None => break,
            },
            event = reliable.poll() => match event {
                Some(DataChannelEvent::OnOpen) => reporter.report(LinkEvent::Opened),
                Some(DataChannelEvent::OnMessage(message)) => {
                    reporter.report(LinkEvent::Packet(Delivery::Reliable, message.data.freeze()));
                }
                Some(DataChannelEvent::OnClose) | None => return Ok(()),
                Some(_) => {}
            },
            () = time::sleep_until(unreliable.sent + HEARTBEAT_INTERVAL) => {
                unreliable.send(Bytes::new()).await;
            }
        }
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
        // A TCP candidate would make us connect to an address of the other player's choosing.
        Step::Candidate(candidate) if candidate.split(' ').nth(2) == Some("udp") => {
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

/// The sending half of the unreliable stream.
struct RtpStream {
    track: Arc<TrackLocalStaticRTP>,
    header: rtp::header::Header,
    sent: Instant,
}

impl RtpStream {
    async fn add(connection: &impl PeerConnection, ssrc: u32) -> Result<Self> {
        let encoding = RTCRtpEncodingParameters {
            rtp_coding_parameters: RTCRtpCodingParameters {
                ssrc: Some(ssrc),
                ..Default::default()
            },
            codec: codec(),
            ..Default::default()
        };
        let name = || format!("unreliable-{ssrc}");
        let track =
            MediaStreamTrack::new(name(), name(), name(), RtpCodecKind::Audio, vec![encoding]);
        let track = Arc::new(TrackLocalStaticRTP::new(track));
        connection.add_track(track.clone()).await?;
        let header = rtp::header::Header {
            version: 2,
            payload_type: PAYLOAD_TYPE,
            ssrc,
            ..Default::default()
        };
        Ok(Self { track, header, sent: Instant::now() })
    }

    /// An empty `payload` is a heartbeat. Until the link is encrypted, packets are lost.
    async fn send(&mut self, payload: Bytes) {
        self.header.sequence_number = self.header.sequence_number.wrapping_add(1);
        self.sent = Instant::now();
        let _ = self.track.write_rtp(rtp::Packet { header: self.header.clone(), payload }).await;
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
                    reporter.report(match payload.is_empty() {
                        true => LinkEvent::Heartbeat,
                        false => LinkEvent::Packet(Delivery::Unreliable, payload),
                    });
                }
            }
        });
    }
}
