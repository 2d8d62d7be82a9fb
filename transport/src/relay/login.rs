//! Connecting to a cluster. A NATS user key is an Ed25519 key, so the identity is the login.

use std::{
    io::Write,
    path::Path,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use async_nats::{
    Auth, AuthError, Client, ConnectErrorKind, ConnectOptions, ReconnectToServer, Server,
};
use data_encoding::BASE32_NOPAD;
use tempfile::NamedTempFile;
use tokio::sync::mpsc;

use crate::{Address, Error, Identity, Options, PublicKey, Refusal, files, identity::digest, tls};

/// The client moves to another node after three unanswered pings, and what was stuck on its way to
/// the old one goes with the socket.
const PING_INTERVAL: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const RETRY_INTERVAL: Duration = Duration::from_millis(200);
/// Small, so that packets wait in the outbox, where stale ones are skipped.
const CLIENT_QUEUE: usize = 32;
const SUBSCRIPTION_QUEUE: usize = 4096;

pub(super) struct Login {
    pub client: Client,
    /// The client reads this again whenever it reconnects.
    _authority: Option<NamedTempFile>,
}

pub(super) async fn connect(
    address: &Address,
    identity: Identity,
    options: &Options,
    incidents: mpsc::Sender<async_nats::Event>,
) -> Result<Login, Error> {
    // Each player has an order of their own, so that those who lose a node spread over the rest.
    let mut nodes: Vec<_> = address.nodes().map(|node| format!("tls://{node}")).collect();
    let key = identity.public_key().0;
    nodes.sort_by_key(|node| *digest("handfast 1 node order", &[&key, node.as_bytes()]).as_bytes());
    let rota = Rota::default();

    let mut connect = ConnectOptions::with_auth_callback(move |challenge| {
        std::future::ready(sign_in(&identity, &challenge))
    })
    .require_tls(true)
    .ignore_discovered_servers()
    .ping_interval(PING_INTERVAL)
    .connection_timeout(CONNECT_TIMEOUT)
    .reconnect_delay_callback(|attempt| RETRY_INTERVAL * u32::from(attempt > 1))
    .reconnect_to_server_callback(move |nodes, _| std::future::ready(rota.next(&nodes)))
    .client_capacity(CLIENT_QUEUE)
    .subscription_capacity(SUBSCRIPTION_QUEUE)
    .event_callback(move |incident| {
        let incidents = incidents.clone();
        async move { drop(incidents.send(incident).await) }
    });
    let authority = options.authority.as_deref().map(clean_copy).transpose()?;
    if let Some(file) = &authority {
        connect = connect.add_root_certificates(file.path().to_owned());
    }
    match connect.connect(nodes).await {
        Ok(client) => Ok(Login { client, _authority: authority }),
        Err(error) if error.kind() == ConnectErrorKind::AuthorizationViolation => {
            Err(address.refused(Refusal::NotAdmitted))
        }
        Err(error) => Err(address.unreachable(error)),
    }
}

/// Tries the nodes in turn, beginning after the one that was lost. Left to itself, the client may
/// first wait for that one again.
#[derive(Default)]
struct Rota {
    last: Mutex<Option<usize>>,
}

impl Rota {
    /// `None` before the first connection, for which the client tries every node.
    fn next(&self, nodes: &[Server]) -> Option<ReconnectToServer> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let lost = last.or_else(|| nodes.iter().position(|node| node.did_connect))?;
        let next = *last.insert((lost + 1) % nodes.len());
        Some(ReconnectToServer { addr: nodes[next].addr.clone(), delay: None })
    }
}

fn sign_in(identity: &Identity, challenge: &[u8]) -> Result<Auth, AuthError> {
    let mut auth = Auth::new();
    auth.nkey = Some(user_key(identity.public_key()));
    auth.signature =
        Some(identity.answer_challenge(challenge).ok_or(AuthError::new("unsafe challenge"))?);
    Ok(auth)
}

/// The certificates without the byte order mark that the client's own reader would trip over.
fn clean_copy(path: &Path) -> Result<NamedTempFile, Error> {
    tls::read_certificates(path)?;
    let text = files::read_text(path)?;
    NamedTempFile::new()
        .and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file))
        .map_err(|error| Error::file(&std::env::temp_dir(), error))
}

/// A public key as NATS writes a user's: a type byte, the key and a checksum, in base 32.
pub(super) fn user_key(key: PublicKey) -> String {
    const USER: u8 = 20 << 3;
    let mut bytes = [&[USER], &key.0[..]].concat();
    bytes.extend(crc::Crc::<u16>::new(&crc::CRC_16_XMODEM).checksum(&bytes).to_le_bytes());
    BASE32_NOPAD.encode(&bytes)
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
        let rota = Rota::default();
        let next = |connected| rota.next(&nodes(connected)).map(|node| node.addr.port());
        assert_eq!([None, Some(2), Some(2), Some(2)].map(next), [None, Some(3), Some(1), Some(2)]);
    }

    #[test]
    fn the_nats_library_accepts_an_identity_as_a_user() {
        let auth = sign_in(&Identity::generate(), b"a challenge").unwrap();
        let user = nkeys::KeyPair::from_public_key(&auth.nkey.unwrap()).unwrap();
        assert_eq!(user.key_pair_type(), nkeys::KeyPairType::User);
        user.verify(b"a challenge", &auth.signature.unwrap()).unwrap();
    }
}
