//! Unreliable packets as the payloads of an SRTP stream.
//!
//! All data channels of a link share one congestion window. A single timeout shrinks it to about a
//! kilobyte a round trip, and an avatar fills it, so poses would wait or be dropped. RTP has none.

use std::sync::Arc;

use bytes::Bytes;
use rtc::{
    media_stream::MediaStreamTrack,
    rtp::{Packet, header::Header},
    rtp_transceiver::rtp_sender::{
        RTCRtpCodec, RTCRtpCodecParameters, RTCRtpCodingParameters, RTCRtpEncodingParameters,
        RtpCodecKind,
    },
};
use webrtc::{
    error::Result,
    media_stream::track_local::{TrackLocal, static_rtp::TrackLocalStaticRTP},
    peer_connection::{MediaEngine, PeerConnection},
};

/// The first number that RTP leaves to applications.
const PAYLOAD_TYPE: u8 = 96;

fn codec() -> RTCRtpCodec {
    RTCRtpCodec { mime_type: "audio/x-handfast".into(), clock_rate: 1000, ..Default::default() }
}

/// Knows our codec and no other.
pub(super) fn media_engine() -> Result<MediaEngine> {
    let mut media = MediaEngine::default();
    let codec = RTCRtpCodecParameters { rtp_codec: codec(), payload_type: PAYLOAD_TYPE };
    media.register_codec(codec, RtpCodecKind::Audio)?;
    Ok(media)
}

/// The sending half of the stream.
pub(super) struct RtpStream {
    track: Arc<TrackLocalStaticRTP>,
    header: Header,
}

impl RtpStream {
    pub async fn add(connection: &impl PeerConnection, makes_offer: bool) -> Result<Self> {
        let ssrc = if makes_offer { 1 } else { 2 };
        let rtp_coding_parameters =
            RTCRtpCodingParameters { ssrc: Some(ssrc), ..Default::default() };
        let encoding = RTCRtpEncodingParameters {
            rtp_coding_parameters,
            codec: codec(),
            ..Default::default()
        };
        let name = || format!("unreliable-{ssrc}");
        let track =
            MediaStreamTrack::new(name(), name(), name(), RtpCodecKind::Audio, vec![encoding]);
        let track = Arc::new(TrackLocalStaticRTP::new(track));
        connection.add_track(track.clone()).await?;
        let header = Header { version: 2, payload_type: PAYLOAD_TYPE, ssrc, ..Default::default() };
        Ok(Self { track, header })
    }

    pub async fn send(&mut self, payload: Bytes) -> Result<()> {
        self.header.sequence_number = self.header.sequence_number.wrapping_add(1);
        self.track.write_rtp(Packet { header: self.header.clone(), payload }).await
    }
}
