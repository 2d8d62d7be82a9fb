//! What a [`Peer`] offers its transport, and the application on top of it.

use handfast_ik::Skeleton;
use handfast_interaction::PlayerId;
use handfast_net::Outgoing;

use super::Peer;

impl Peer {
    /// Tells that the transport has a link to `player`.
    pub fn connected(&mut self, player: PlayerId) {
        self.session.connected(player);
    }

    /// Tells that the link to `player` has closed.
    pub fn disconnected(&mut self, player: PlayerId) {
        self.session.disconnected(player);
    }

    /// Takes in a packet. The transport vouches that it is `from` that player; nothing in it is
    /// trusted, and a corrupt one is counted and dropped.
    pub fn receive(&mut self, now: f64, from: PlayerId, packet: &[u8]) {
        self.session.receive(now, from, packet);
    }

    /// The packets to send, each of them once.
    pub fn outgoing(&mut self) -> impl Iterator<Item = Outgoing<'_>> {
        self.session.outgoing()
    }

    /// Changes this player's body, for everyone.
    pub fn set_skeleton(&mut self, skeleton: &Skeleton) {
        let mut profile = self.session.profile().clone();
        profile.skeleton = skeleton.clone();
        self.session.set_profile(profile);
        self.body.solver.reset();
    }
}
