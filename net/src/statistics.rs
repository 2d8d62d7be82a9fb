/// How the link with one player is doing. Bytes are of payload, since the link opened.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// In seconds, once it has been measured.
    pub round_trip: Option<f64>,
    /// The mean deviation of their packets' travel time, in seconds.
    pub jitter: f64,
    /// The share of their recent packets that never came, from 0 to 1.
    pub loss: f32,
    /// Seconds that their poses wait here, on average, before they are played.
    pub buffer: f64,
    /// Poses a second that their moving body is meant to come at: 30 nearby, and down to 3.
    pub pose_rate: f64,
    /// Sent to them alone, so without a relayed room's streams.
    pub bytes_sent: u64,
    /// Received from them.
    pub bytes_received: u64,
    /// Their packets that were corrupt.
    pub corrupt: u64,
    /// Their packets that were over the rate limits.
    pub throttled: u64,
}

/// Totals of a session, over every player. Bytes are of payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Packets handed to the transport.
    pub packets_sent: u64,
    /// Their bytes.
    pub bytes_sent: u64,
    /// Packets taken from the transport.
    pub packets_received: u64,
    /// Their bytes.
    pub bytes_received: u64,
    /// Those of them that were dropped as corrupt.
    pub corrupt: u64,
    /// Changes of our own holds; repeats do not count.
    pub hold_changes: u64,
}
