//! How two ends agree that they are on the same link, and notice when one has started again.
//!
//! Each end greets with a token until a packet comes back tagged with both tokens. A greeting with
//! a new token means that the other end has forgotten the link, so this end forgets it too.

use crate::Topology;
use crate::wire::packet::Token;

/// Seconds between greetings while the answer is awaited, which spans the round trip of a slow line.
const PAUSE: f64 = 2.5;
/// The same in a mesh while the other end is unheard, since its channels may not have been open yet.
const OPENING_PAUSE: f64 = 1.2;
/// The least time between greetings that the other end provokes, in seconds.
const SHORTEST_PAUSE: f64 = 0.2;

/// What is known of a [`Token::run`]. A greeting or a card has all of it, and a beacon its low byte.
#[derive(Clone, Copy, Debug)]
pub enum Run {
    Whole(u32),
    LowByte(u8),
}

impl Run {
    pub fn may_be(self, other: Self) -> bool {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a == b,
            (Self::LowByte(a), Self::LowByte(b)) => a == b,
            (Self::Whole(whole), Self::LowByte(low)) | (Self::LowByte(low), Self::Whole(whole)) => {
                whole as u8 == low
            }
        }
    }
}

#[derive(Debug)]
pub struct Handshake {
    pub ours: Token,
    pub theirs: Option<Token>,
    /// The run of theirs that we follow.
    pub run: Option<Run>,
    /// Whether there is a reason to greet them. In a relayed room there may be none.
    pub is_wanted: bool,
    /// Whether they are known to have our token.
    pub is_confirmed: bool,
    /// Whether they are known to lack it.
    is_provoked: bool,
    /// Whether they have said goodbye, so that it is for them to greet first.
    pub is_dormant: bool,
    greeted_at: f64,
    is_mesh: bool,
}

impl Handshake {
    pub fn new(ours: Token, topology: Topology) -> Self {
        let is_mesh = topology == Topology::Mesh;
        Self {
            ours,
            theirs: None,
            run: None,
            is_wanted: is_mesh,
            is_confirmed: false,
            is_provoked: false,
            is_dormant: false,
            greeted_at: f64::NEG_INFINITY,
            is_mesh,
        }
    }

    /// Whether a greeting with this token was overtaken by a later one.
    pub fn is_stale(&self, token: Token) -> bool {
        self.theirs.is_some_and(|known| known.run == token.run && token.link < known.link)
    }

    /// Takes a greeting's token, and the one of ours that it says it has heard.
    pub fn hear(&mut self, token: Token, heard: Option<Token>) {
        (self.is_dormant, self.is_wanted, self.run) = (false, true, Some(Run::Whole(token.run)));
        let is_change = self.theirs.replace(token).is_some_and(|known| known != token);
        self.is_provoked |= is_change || heard.is_some_and(|heard| heard != self.ours);
    }

    pub fn has_greeted(&self) -> bool {
        self.greeted_at.is_finite()
    }

    /// What our packets carry.
    pub fn tag(&self) -> Option<[u8; 2]> {
        self.theirs.map(|theirs| self.ours.tag(theirs))
    }

    /// Whether a packet with this tag is of this link.
    pub fn recognises(&self, tag: [u8; 2]) -> bool {
        self.theirs.is_some_and(|theirs| theirs.tag(self.ours) == tag)
    }

    /// Whether a greeting is due.
    pub fn owes_greeting(&self, now: f64) -> bool {
        let pause = match (self.is_provoked, self.is_confirmed) {
            (true, _) => SHORTEST_PAUSE,
            (false, false) if self.is_mesh && self.theirs.is_none() => OPENING_PAUSE,
            (false, false) => PAUSE,
            (false, true) => return false,
        };
        self.is_wanted && !self.is_dormant && now - self.greeted_at >= pause
    }

    pub fn greeted(&mut self, now: f64) {
        (self.greeted_at, self.is_provoked) = (now, false);
    }
}
