//! What two players say through the server to open a link, and how that proves who they are.
//!
//! A session description holds the fingerprint of the certificate with which its sender will run
//! DTLS, and WebRTC accepts no other. So a signed description ties the link itself to an identity:
//! whoever sits in the middle can pass the encrypted packets on, but cannot be either end.

use handfast_net::PlayerId;
use rtc::ice::candidate::unmarshal_candidate;
use serde::{Deserialize, Serialize};

use crate::{
    Address, Identity,
    identity::{Proof, Statement},
};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Signal {
    /// Only the player with the lower id makes offers, so that two never cross.
    RequestOffer,
    /// A step in opening the link with this number.
    Step { link: u32, step: Step, proof: Option<Proof> },
}

/// A session description or an ICE candidate, in SDP.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Step {
    Offer(String),
    Answer(String),
    Candidate(String),
}

/// Whether a candidate may be tried. One for TCP would make us connect to an address of the other
/// player's choosing, so it is read by the parser that would act on it. Those that an offer or
/// answer lists are never connected to.
pub(crate) fn is_udp(candidate: &str) -> bool {
    let fields = candidate.strip_prefix("candidate:").unwrap_or(candidate);
    unmarshal_candidate(fields).is_ok_and(|candidate| candidate.network_type().is_udp())
}

/// Signs this player's signals, and verifies those of others.
pub(crate) struct Signer {
    identity: Identity,
    pub id: PlayerId,
    /// A hash of the room's name and secret that the server never learns. It is part of every
    /// statement, so that not even the server can get into a private room.
    room_key: String,
}

impl Signer {
    pub fn new(identity: Identity, address: &Address) -> Self {
        let secret = address.secret().unwrap_or_default();
        let room_key = Statement::new(&["handfast 2 link", address.room(), &secret]).to_hex();
        Self { id: identity.id(), identity, room_key }
    }

    pub fn sign(&self, to: PlayerId, link: u32, step: Step) -> Signal {
        let proof = self.statement(to, link, &step).map(|said| self.identity.prove(&said));
        Signal::Step { link, step, proof }
    }

    /// Reads a signal that the server attributes to `from`, or says what is wrong with it.
    pub fn verify(&self, from: PlayerId, text: &str) -> Result<Signal, &'static str> {
        let signal = serde_json::from_str(text).map_err(|_| "a malformed signal")?;
        if let Signal::Step { link, step, proof } = &signal
            && let Some(statement) = self.statement(self.id, *link, step)
            && proof.as_ref().and_then(|proof| proof.author_of(&statement)) != Some(from)
        {
            return Err("a signal that does not prove its sender's identity");
        }
        Ok(signal)
    }

    /// Candidates need no proof: they only suggest a path.
    fn statement(&self, to: PlayerId, link: u32, step: &Step) -> Option<Statement> {
        let (purpose, description) = match step {
            Step::Offer(description) => ("handfast 2 offer", description),
            Step::Answer(description) => ("handfast 2 answer", description),
            Step::Candidate(_) => return None,
        };
        let (to, link) = (to.to_string(), link.to_string());
        Some(Statement::new(&[purpose, &self.room_key, &to, &link, description]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signalling::protocol::encode;

    const DESCRIPTION: &str = "a=fingerprint:sha-256 AA:AA";

    fn signer(secret: &str) -> Signer {
        let address = format!("ws://localhost/room?secret={secret}").parse().unwrap();
        Signer::new(Identity::generate(), &address)
    }

    fn offer(from: &Signer, to: &Signer) -> String {
        encode(&from.sign(to.id, 7, Step::Offer(DESCRIPTION.into())))
    }

    #[test]
    fn an_offer_holds_only_as_it_was_made() {
        let [a, b, c] = ["s"; 3].map(signer);
        let honest = offer(&a, &b);
        assert!(b.verify(a.id, &honest).is_ok());
        assert!(b.verify(c.id, &honest).is_err(), "under another's name");
        assert!(c.verify(a.id, &honest).is_err(), "passed on to another player");
        for (was, changed) in [("AA:AA", "BB:BB"), ("Offer", "Answer"), ("link\":7", "link\":8")] {
            assert!(b.verify(a.id, &honest.replace(was, changed)).is_err(), "{changed}");
        }
        let unsigned = Signal::Step { link: 7, step: Step::Offer(DESCRIPTION.into()), proof: None };
        assert!(b.verify(a.id, &encode(&unsigned)).is_err());
    }

    #[test]
    fn a_candidate_for_tcp_is_not_tried_however_it_is_spaced() {
        for address in ["127.0.0.1", "::1", "a-browser.local"] {
            assert!(is_udp(&format!("candidate:1 1 UDP 9 {address} 9 typ host generation 0")));
        }
        let tcp = "candidate:1 1 tcp 9 127.0.0.1 9 typ host tcptype passive";
        assert!(!is_udp(tcp));
        for space in ["\t", "\n", "\u{a0}"] {
            let disguised = tcp.replace(' ', space) + " note udp";
            assert!(unmarshal_candidate(&disguised).unwrap().network_type().is_tcp());
            assert!(!is_udp(&disguised));
        }
    }

    #[test]
    fn a_player_without_the_secret_opens_no_link() {
        let (member, stranger) = (signer("right"), signer("wrong"));
        assert!(member.verify(stranger.id, &offer(&stranger, &member)).is_err());
    }
}
