//! The slowest line that Handfast supports, and the waits that follow from it.

use std::time::Duration;

/// The longest round trip at which every timeout holds: 1.5 s each way.
pub const MAX_ROUND_TRIP: Duration = Duration::from_secs(3);

/// For a TCP connection, before any round trip is known. It is over twice the limit, so that a
/// line that is too slow can be told from a server that is down.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);

/// How long a server may take over an exchange of up to two round trips, with a packet lost.
pub(crate) fn reply_timeout(round_trip: Duration) -> Duration {
    Duration::from_secs(4) + 3 * round_trip
}

/// Whether a measured round trip is beyond the limit by more than jitter would explain.
pub(crate) fn is_too_slow(round_trip: Duration) -> bool {
    round_trip > MAX_ROUND_TRIP + Duration::from_millis(600)
}
