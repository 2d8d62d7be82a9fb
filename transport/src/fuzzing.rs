//! Reads bytes as each thing that a server, a player or a browser may send, without a socket.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::io::AsyncReadExt;
use webrtc::peer_connection::RTCSessionDescription;

use crate::{
    Identity, ServerOptions,
    mesh::signal::{Signal, Signer, Step, is_udp},
    oscquery,
    signalling::{
        http,
        protocol::{Challenge, Hello, Reply, Request},
        server::ServerState,
        session::Accepted,
    },
};

/// A signalling server and a player.
pub struct Listeners {
    runtime: tokio::runtime::Runtime,
    server: ServerState,
    player: Signer,
}

impl Default for Listeners {
    fn default() -> Self {
        Self {
            runtime: tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap(),
            server: ServerState::new(&ServerOptions::default()).unwrap(),
            player: Signer::new(Identity::generate(), &"ws://localhost".parse().unwrap()),
        }
    }
}

impl Listeners {
    /// Serves a connection that sends these bytes, in two parts, and closes.
    pub fn connection(&self, [first, second]: [&[u8]; 2]) {
        let local = SocketAddr::from((Ipv4Addr::LOCALHOST, 3536));
        let accepted = Accepted { origin: local, local, serial: 0 };
        let stream = tokio::io::join(first.chain(second), tokio::io::sink());
        _ = self.runtime.block_on(http::serve(stream, accepted, &self.server));
    }

    /// Reads a message, also of the kinds that come only after a signature has been checked.
    pub fn message(&self, text: &str) {
        _ = serde_json::from_str::<Challenge>(text);
        _ = serde_json::from_str::<Request>(text);
        if let Ok(Hello { request: Request::Join(join), .. }) = serde_json::from_str(text) {
            self.server.is_known_as(&join.server, (Ipv4Addr::LOCALHOST, 3536).into());
        }
        if let Ok(Reply::Welcome { ice, .. } | Reply::Ice(ice)) = serde_json::from_str(text) {
            _ = ice.validate();
        }
        _ = self.player.verify(self.player.id, text);
        match serde_json::from_str(text) {
            Ok(Signal::Step { step: Step::Candidate(candidate), .. }) => _ = is_udp(&candidate),
            Ok(Signal::Step { step: Step::Offer(offer), .. }) => {
                _ = RTCSessionDescription::offer(offer);
            }
            _ => {}
        }
        _ = text.parse().map(|uri| oscquery::describe(&uri, &serde_json::Value::Null));
    }
}
