//! Notices a connection that has fallen behind.
//!
//! On a line that is slower than the room, packets queue in TCP and in the node, where we cannot
//! skip them. The client's pings miss that, since data keeps coming. Only a new socket sheds them.

use std::time::Duration;

use async_nats::{Client, Subscriber, connection::State};
use futures::StreamExt;
use tokio::time::{Instant, MissedTickBehavior, interval};

const INTERVAL: Duration = Duration::from_secs(1);
/// TCP starts at ten segments a round trip, and falls back to that while a player keeps still.
/// Beyond this round trip that is too few for poses, so frequent echoes keep its window open.
const LONG_LINE: Duration = Duration::from_millis(400);
const LONG_LINE_INTERVAL: Duration = Duration::from_millis(25);

/// How long the echoes take to open TCP's window.
pub(super) fn warm_up_time(round_trip: Duration) -> Duration {
    if round_trip > LONG_LINE { 3 * round_trip } else { Duration::ZERO }
}

/// Sends the time to our own `subject`, and reconnects when it is late among the `echoes`.
pub(super) async fn reconnect_when_behind(
    client: Client,
    subject: String,
    mut echoes: Subscriber,
    round_trip: Duration,
) {
    // One round trip is the echo's own, and TCP needs up to two more to repeat a lost packet.
    let most_lag = Duration::from_secs(3) + 3 * round_trip;
    let start = Instant::now();
    let mut reconnected = start;
    let mut ticks = interval(if round_trip > LONG_LINE { LONG_LINE_INTERVAL } else { INTERVAL });
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            _ = ticks.tick() => {
                if client.connection_state() == State::Connected {
                    let millis = start.elapsed().as_millis() as u64;
                    _ = client.publish(subject.clone(), millis.to_le_bytes().to_vec().into()).await;
                } else {
                    reconnected = Instant::now();
                }
            }
            echo = echoes.next() => {
                let Some(echo) = echo else { return };
                let Ok(millis) = echo.payload[..].try_into() else { continue };
                let sent = start + Duration::from_millis(u64::from_le_bytes(millis));
                if sent >= reconnected && sent.elapsed() > most_lag {
                    log::debug!("reconnecting, since the relay is {:.1?} behind", sent.elapsed());
                    _ = client.force_reconnect().await;
                    reconnected = Instant::now();
                }
            }
        }
    }
}
