//! Connecting to a cluster.
//!
//! A NATS user key is an Ed25519 key, and a login is its signature on a bare nonce, which names no
//! server. So the user key is the identity blinded by the certificates that the player trusts for
//! this relay: a relay that passes on another's nonce gets a signature that is worthless there.

use std::{
    io::Write,
    path::Path,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use async_nats::{Auth, Client, ConnectErrorKind, ConnectOptions, ReconnectToServer, Server};
use data_encoding::BASE32_NOPAD;
use futures::future::select_ok;
use tempfile::NamedTempFile;
use tokio::{io::AsyncReadExt, sync::mpsc, time};

use crate::{
    Address, Error, Identity, Options, PublicKey, Refusal, files, identity::digest, sockets,
    timeouts::reply_timeout, tls,
};

/// How much later each further node is asked whether it is there.
const PROBE_STAGGER: Duration = Duration::from_millis(250);
const RETRY_INTERVAL: Duration = Duration::from_millis(200);
/// Small, so that packets wait in the outbox, where stale ones are skipped.
const CLIENT_QUEUE: usize = 32;
const SUBSCRIPTION_QUEUE: usize = 4096;

pub(super) struct Login {
    pub client: Client,
    pub round_trip: Duration,
    /// The client reads this again whenever it reconnects.
    _authority: NamedTempFile,
}

pub(super) async fn connect(
    address: &Address,
    identity: Identity,
    options: &Options,
    events: mpsc::Sender<async_nats::Event>,
) -> Result<Login, Error> {
    // Each player has an order of their own, so that those who lose a node spread over the rest.
    let mut nodes: Vec<_> = address.nodes().collect();
    let key = identity.public_key().0;
    nodes.sort_by_key(|node| *digest("handfast 1 node order", &[&key, node.as_bytes()]).as_bytes());
    let probes =
        nodes.iter().enumerate().map(|(index, node)| Box::pin(probe(address, index, node)));
    let (first, round_trip) = select_ok(probes).await?.0;
    nodes.rotate_left(first);

    let authority = options.authority.as_deref().ok_or_else(|| {
        let cause = "needs the relay's certificate, authority.pem; give it with --authority";
        Error::invalid(address.without_secret(), cause)
    })?;
    let (scope, authority) = (login_scope(authority)?, clean_copy(authority)?);
    let rotation = NodeRotation::default();
    let connect = ConnectOptions::with_auth_callback(move |nonce| {
        std::future::ready(Ok(sign_in(&identity, &scope, &nonce)))
    })
    .require_tls(true)
    .add_root_certificates(authority.path().to_owned())
    .ignore_discovered_servers()
    .retain_servers_order()
    // The client leaves a node after three such intervals of silence.
    .ping_interval(Duration::from_secs(1) + round_trip)
    // TCP, the node's greeting, TLS and the login take a round trip each.
    .connection_timeout(reply_timeout(round_trip) + 3 * round_trip)
    .reconnect_delay_callback(|attempt| RETRY_INTERVAL * u32::from(attempt > 1))
    .reconnect_to_server_callback(move |nodes, _| std::future::ready(rotation.next(&nodes)))
    .client_capacity(CLIENT_QUEUE)
    .subscription_capacity(SUBSCRIPTION_QUEUE)
    .event_callback(move |event| {
        let events = events.clone();
        async move { drop(events.send(event).await) }
    });
    let urls: Vec<_> = nodes.iter().map(|node| format!("tls://{node}")).collect();
    match connect.connect(urls).await {
        Ok(client) => Ok(Login { client, round_trip, _authority: authority }),
        Err(error) if error.kind() == ConnectErrorKind::AuthorizationViolation => {
            Err(address.refused(Refusal::NotAdmitted))
        }
        Err(error) => Err(sockets::check_descriptors().err().unwrap_or(address.unreachable(error))),
    }
}

/// Measures the round trip to a node, which the client's timeouts must be set from before it
/// connects. Returns `index` with it.
async fn probe(address: &Address, index: usize, node: &str) -> Result<(usize, Duration), Error> {
    time::sleep(PROBE_STAGGER * index as u32).await;
    let (mut stream, handshake) = sockets::connect(address, node).await?;
    let start = Instant::now();
    time::timeout(reply_timeout(handshake), stream.read_u8())
        .await
        .map_err(|_| address.unreachable("it accepts connections but does not answer"))?
        .map_err(|error| address.unreachable(error))?;
    // A lost packet makes one of the two too long.
    let round_trip = handshake.min(start.elapsed());
    address.check_round_trip(round_trip).map(|()| (index, round_trip))
}

/// Tries the nodes in turn, beginning after the one that was lost. Left to itself, the client may
/// first wait for that one again.
#[derive(Default)]
struct NodeRotation {
    last: Mutex<Option<usize>>,
}

impl NodeRotation {
    /// `None` before the first connection, for which the client tries every node.
    fn next(&self, nodes: &[Server]) -> Option<ReconnectToServer> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let lost = last.or_else(|| nodes.iter().position(|node| node.did_connect))?;
        let next = *last.insert((lost + 1) % nodes.len());
        Some(ReconnectToServer { addr: nodes[next].addr.clone(), delay: None })
    }
}

/// Names a relay by all the certificates in its `authority` file.
pub(super) fn login_scope(authority: &Path) -> Result<blake3::Hash, Error> {
    let certificates = tls::read_certificates(authority)?;
    let parts: Vec<&[u8]> = certificates.iter().map(AsRef::as_ref).collect();
    Ok(digest("handfast 1 relay", &parts))
}

fn sign_in(identity: &Identity, scope: &blake3::Hash, nonce: &[u8]) -> Auth {
    let mut auth = Auth::new();
    auth.nkey = Some(user_key(identity.public_key(), scope));
    auth.signature = Some(identity.sign_blinded(scope, nonce).to_vec());
    auth
}

/// The certificates without the byte order mark that the client's own reader would trip over.
fn clean_copy(path: &Path) -> Result<NamedTempFile, Error> {
    let text = files::read_text(path)?;
    NamedTempFile::new()
        .and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file))
        .map_err(|error| Error::file(&std::env::temp_dir(), error))
}

/// A player's key on one relay, as NATS writes it: a type byte, the key and a checksum, in base 32.
pub(super) fn user_key(key: PublicKey, scope: &blake3::Hash) -> String {
    const USER: u8 = 20 << 3;
    let mut bytes = [&[USER], &key.blinded(scope).0[..]].concat();
    bytes.extend(crc::Crc::<u16>::new(&crc::CRC_16_XMODEM).checksum(&bytes).to_le_bytes());
    BASE32_NOPAD.encode(&bytes)
}

/// Fails for a `nats-server` whose `version`, such as "2.10.4", is too old or lets a player send
/// under another's name.
pub fn check_nats_version(version: &str) -> Result<(), Error> {
    let numbers = version.trim_start_matches('v').split(['.', '-', '+']).take(3);
    let cause = match numbers.map_while(|it| it.parse().ok()).collect::<Vec<u32>>()[..] {
        [2, 11, ..=14] | [2, 12, ..=5] => {
            "it lets a player send to any subject (CVE-2026-33249); use 2.11.15, 2.12.6 or later"
        }
        [2, (9..), _] | [(3..), _, _] => return Ok(()),
        _ => "a relay needs version 2.9 or later",
    };
    Err(Error::invalid(
        format_args!("nats-server {:.32}", version.escape_debug().to_string()),
        cause,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_node_is_tried_again_only_after_all_others() {
        let nodes = |connected: Option<u16>| {
            [1, 2, 3].map(|port| Server {
                addr: format!("127.0.0.1:{port}").parse().unwrap(),
                failed_attempts: 0,
                did_connect: connected == Some(port),
                is_discovered: false,
                last_error: None,
            })
        };
        let rotation = NodeRotation::default();
        let next = |connected| rotation.next(&nodes(connected)).map(|node| node.addr.port());
        assert_eq!([None, Some(2), Some(2), Some(2)].map(next), [None, Some(3), Some(1), Some(2)]);
    }

    #[test]
    fn the_nats_library_accepts_a_login_only_for_the_relay_that_it_was_made_for() {
        let identity = Identity::generate();
        let [ours, other] = [b"ours", b"evil"].map(|name| blake3::hash(name));
        let user =
            nkeys::KeyPair::from_public_key(&user_key(identity.public_key(), &ours)).unwrap();
        assert_eq!(user.key_pair_type(), nkeys::KeyPairType::User);
        let accepts = |scope| {
            user.verify(b"nonce", &sign_in(&identity, scope, b"nonce").signature.unwrap()).is_ok()
        };
        assert!(accepts(&ours) && !accepts(&other));
    }

    #[test]
    fn versions_of_nats_that_let_a_sender_be_forged_are_refused() {
        for version in ["2.9.10", "v2.10.29", "2.11.15", "2.12.6", "2.14.0-beta", "3.0.0"] {
            assert_eq!(check_nats_version(version), Ok(()));
        }
        for version in ["2.11.0", "2.11.14", "v2.12.0-RC.1", "2.12.5", "2.8.4", ""] {
            assert!(check_nats_version(version).is_err(), "{version}");
        }
    }
}
