use std::collections::{BTreeMap, BTreeSet};

use handfast_net::{Recipient, Stream, Subscription};

use crate::PlayerId;

/// Who listens to which stream, as a relay keeps it.
#[derive(Debug, Default)]
pub struct Relay(BTreeMap<Stream, BTreeSet<PlayerId>>);

impl Relay {
    /// Carries out one of a player's [subscriptions](crate::Peer::subscriptions).
    pub fn subscribe(&mut self, listener: PlayerId, change: Subscription) {
        match change {
            Subscription::Start(stream) => _ = self.0.entry(stream).or_default().insert(listener),
            Subscription::Stop(stream) => {
                _ = self.0.get_mut(&stream).map(|it| it.remove(&listener))
            }
        }
    }

    /// Whether what `sender` sends `to` a recipient reaches `listener`.
    pub fn reaches(&self, sender: PlayerId, to: Recipient, listener: PlayerId) -> bool {
        match (to, to.stream(sender)) {
            _ if listener == sender => false,
            (_, Some(stream)) => self.0.get(&stream).is_some_and(|it| it.contains(&listener)),
            (Recipient::Player(player), _) => player == listener,
            _ => true,
        }
    }

    /// Who has subscribed to `stream`, in order of id.
    pub fn listeners(&self, stream: Stream) -> impl Iterator<Item = PlayerId> {
        self.0.get(&stream).into_iter().flatten().copied()
    }

    /// Ends the subscriptions of a player who has gone.
    pub fn forget(&mut self, listener: PlayerId) {
        self.0.values_mut().for_each(|listeners| _ = listeners.remove(&listener));
        self.0.retain(|_, listeners| !listeners.is_empty());
    }
}
