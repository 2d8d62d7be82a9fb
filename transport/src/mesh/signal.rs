//! What two players say through the server to open a link, and how that proves who they are.
//!
//! A session description holds the fingerprint of the certificate with which its sender will run
//! DTLS, and WebRTC accepts no other. So a signed description ties the link itself to an identity:
//! whoever sits in the middle can pass the encrypted packets on, but cannot be either end.

use handfast_net::PlayerId;
use matchbox_socket::PeerSignal;
use serde::{Deserialize, Serialize};
use webrtc::peer_connection::RTCSessionDescription;

use crate::{
    Address, Identity,
    identity::{Proof, Statement},
};

const MAX_CANDIDATE_BYTES: usize = 1024;

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Signal {
    /// Asks for an offer. Only the player with the lower id makes them, so they never cross.
    Knock,
    /// A step in opening the link with this random number.
    Step { link: u64, step: PeerSignal, proof: Option<Proof> },
}

/// Signs this player's signals, and checks those of others.
pub(super) struct Notary {
    identity: Identity,
    id: PlayerId,
    room: String,
    /// Part of every statement, so that not even the server can get into a private room.
    secret: String,
}

impl Notary {
    pub fn new(identity: Identity, address: &Address) -> Self {
        let (room, secret) = (address.room().to_owned(), address.secret().unwrap_or_default());
        Self { id: identity.id(), identity, room, secret }
    }

    pub fn id(&self) -> PlayerId {
        self.id
    }

    pub fn seal(&self, to: PlayerId, link: u64, step: PeerSignal) -> Signal {
        let proof = self.statement(to, link, &step).map(|said| self.identity.prove(&said));
        Signal::Step { link, step, proof }
    }

    /// Reads a signal that the server attributes to `from`, or says what is wrong with it.
    pub fn open(&self, from: PlayerId, text: &str) -> Result<Signal, &'static str> {
        let signal = serde_json::from_str(text).map_err(|_| "a malformed signal")?;
        if let Signal::Step { link, step, proof } = &signal {
            if let Some(statement) = self.statement(self.id, *link, step)
                && proof.as_ref().and_then(|proof| proof.author_of(&statement)) != Some(from)
            {
                return Err("a signal that does not prove its sender's identity");
            }
            if !is_usable(step) {
                return Err("a malformed signal");
            }
        }
        Ok(signal)
    }

    /// Candidates need no proof: they only suggest a path.
    fn statement(&self, to: PlayerId, link: u64, step: &PeerSignal) -> Option<Statement> {
        let (purpose, description) = match step {
            PeerSignal::Offer(description) => ("handfast 1 offer", description),
            PeerSignal::Answer(description) => ("handfast 1 answer", description),
            PeerSignal::IceCandidate(_) => return None,
        };
        let (room, secret) = (self.room.as_bytes(), self.secret.as_bytes());
        let (to, link) = (to.0.to_le_bytes(), link.to_le_bytes());
        Some(Statement::new(purpose, &[room, secret, &to, &link, description.as_bytes()]))
    }
}

/// Whether matchbox can take this step; it panics on a description that WebRTC rejects.
fn is_usable(step: &PeerSignal) -> bool {
    match step {
        PeerSignal::IceCandidate(candidate) => candidate.len() <= MAX_CANDIDATE_BYTES,
        PeerSignal::Offer(text) | PeerSignal::Answer(text) => {
            let count = |start| text.lines().filter(|line| line.starts_with(start)).count();
            let required =
                ["m=application ", "a=mid:", "a=fingerprint:", "a=ice-ufrag:", "a=ice-pwd:"];
            count("m=") == 1
                && required.into_iter().all(|start| count(start) > 0)
                && RTCSessionDescription::offer(text.clone()).is_ok()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signalling::protocol::encode;

    const DESCRIPTION: &str = "v=0\r\no=- 1 1 IN IP4 0.0.0.0\r\ns=-\r\nt=0 0\r\n\
        a=fingerprint:sha-256 AA:AA\r\nm=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\n\
        c=IN IP4 0.0.0.0\r\na=mid:0\r\na=ice-ufrag:user\r\na=ice-pwd:password\r\n";

    fn notary(secret: &str) -> Notary {
        let address = format!("ws://localhost/room?secret={secret}").parse().unwrap();
        Notary::new(Identity::generate(), &address)
    }

    fn offer(from: &Notary, to: &Notary, description: &str) -> String {
        encode(&from.seal(to.id, 7, PeerSignal::Offer(description.into())))
    }

    #[test]
    fn an_offer_holds_only_as_it_was_made() {
        let [a, b, c] = ["s"; 3].map(notary);
        let honest = offer(&a, &b, DESCRIPTION);
        assert!(b.open(a.id, &honest).is_ok());
        assert!(b.open(c.id, &honest).is_err(), "under another's name");
        assert!(c.open(a.id, &honest).is_err(), "passed on to another player");
        assert!(b.open(a.id, &honest.replace("AA:AA", "BB:BB")).is_err(), "another certificate");
        assert!(b.open(a.id, &honest.replace("Offer", "Answer")).is_err(), "as an answer");
        assert!(b.open(a.id, &honest.replace("\"link\":7", "\"link\":8")).is_err(), "another link");

        let unsigned =
            Signal::Step { link: 7, step: PeerSignal::Offer(DESCRIPTION.into()), proof: None };
        assert!(b.open(a.id, &encode(&unsigned)).is_err());
    }

    #[test]
    fn a_seat_without_the_secret_opens_no_link() {
        let (member, stranger) = (notary("right"), notary("wrong"));
        assert!(member.open(stranger.id, &offer(&stranger, &member, DESCRIPTION)).is_err());
    }

    #[test]
    fn a_signed_but_malformed_offer_is_stopped() {
        let [a, b] = ["s"; 2].map(notary);
        let broken = [DESCRIPTION.replace("a=mid:0\r\n", ""), DESCRIPTION.replace("v=0", "?")];
        for description in ["", "garbage", &broken[0], &broken[1]] {
            let outcome = b.open(a.id, &offer(&a, &b, description));
            assert_eq!(outcome.err(), Some("a malformed signal"), "{description}");
        }
    }
}
