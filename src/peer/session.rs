//! What a [`Peer`] offers its transport, and the application on top of it.

use handfast_ik::Skeleton;
use handfast_interaction::PlayerId;
use handfast_net::{
    AvatarAnswer, AvatarOffer, Channel, Delivery, Error, Outgoing, Profile, Remote, Settings,
    Subscription, Traffic,
};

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

    /// Takes the packets to send. Those that are not read stay queued.
    pub fn outgoing(&mut self) -> impl Iterator<Item = Outgoing<'_>> {
        self.session.outgoing()
    }

    /// In a relayed room, the changes to the streams that the transport should deliver.
    pub fn subscriptions(&mut self) -> impl Iterator<Item = Subscription> {
        self.session.subscriptions()
    }

    /// Treats `player` as a partner for a quarter of a second: however far off they are, they are
    /// greeted, and their poses come at the full rate. A hand's named target is attended to by itself.
    pub fn attend_to(&mut self, player: PlayerId) {
        self.session.attend_to(player);
    }

    /// Queues the last messages and a goodbye for [`outgoing`](Self::outgoing). The peer meets
    /// nobody after that.
    pub fn leave(&mut self) {
        self.send_objects();
        self.session.leave();
    }

    /// The network settings that the peer was made with.
    pub fn network_settings(&self) -> &Settings {
        self.session.settings()
    }

    /// Everyone else in the room, in order of id, with their profiles, payloads and statistics.
    /// Unlike [`players`](Self::players), it includes those who are not drawn.
    pub fn remotes(&self) -> impl Iterator<Item = Remote<'_>> + Clone {
        self.session.remotes()
    }

    /// One of the [`remotes`](Self::remotes).
    pub fn remote(&self, player: PlayerId) -> Option<Remote<'_>> {
        self.session.remote(player)
    }

    /// What has been sent and received so far.
    pub fn traffic(&self) -> Traffic {
        self.session.traffic()
    }

    /// Changes this player's name, for everyone.
    pub fn set_name(&mut self, name: &str) {
        self.edit_profile(|profile| profile.name = name.into());
    }

    /// Changes this player's body, for everyone.
    pub fn set_skeleton(&mut self, skeleton: &Skeleton) {
        self.set_avatar(skeleton, self.avatar().cloned());
    }

    /// What this player wears.
    pub fn avatar(&self) -> Option<&AvatarOffer> {
        self.session.profile().avatar.as_ref()
    }

    /// Changes this player's body, and offers everyone the avatar that has it. With `None` they
    /// see the mannequin in those proportions.
    pub fn set_avatar(&mut self, skeleton: &Skeleton, avatar: Option<AvatarOffer>) {
        if skeleton != self.skeleton() {
            self.body.solver.reset();
        }
        self.edit_profile(|it| (it.skeleton, it.avatar) = (skeleton.clone(), avatar));
    }

    /// Answers [`AvatarOffered`](handfast_net::Event::AvatarOffered).
    pub fn answer_avatar(&mut self, player: PlayerId, answer: AvatarAnswer) {
        self.session.answer_avatar(player, answer);
    }

    pub(super) fn edit_profile(&mut self, edit: impl FnOnce(&mut Profile)) {
        let mut profile = self.session.profile().clone();
        edit(&mut profile);
        self.session.set_profile(profile);
    }

    /// Sends a message of the application's to one player, or to all who are in the room now.
    ///
    /// Reliable messages arrive once and in order, unless the player leaves first. Unreliable ones
    /// arrive at most once. After an error nothing has been sent to anyone.
    pub fn send(
        &mut self,
        to: Option<PlayerId>,
        delivery: Delivery,
        message: &[u8],
    ) -> Result<(), Error> {
        self.session.send(to, Channel::Application, delivery, message)
    }

    /// Takes the messages that have come, with their senders, blocked or not. Those that are not
    /// read stay queued.
    pub fn messages(&mut self) -> impl Iterator<Item = (PlayerId, &[u8])> {
        self.session.messages(Channel::Application)
    }

    /// Sets the bytes that travel with this player's poses from the next step on, such as a face's
    /// expression. Others read them from [`Remote::payload`] when that pose is played.
    pub fn set_payload(&mut self, payload: &[u8]) -> Result<(), Error> {
        self.session.set_payload(payload)
    }

    /// Seconds since the room began, alike for everyone to within the unevenness of their routes.
    ///
    /// It jumps on joining a room, and when two rooms become one. Otherwise it runs steadily.
    pub fn room_time(&self) -> f64 {
        self.session.room_time()
    }

    /// The value of a key in the room's state.
    pub fn state(&self, key: &str) -> Option<&[u8]> {
        self.session.state(key)
    }

    /// The whole of the room's state, in order of key.
    pub fn states(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.session.states()
    }

    /// Sets a key of the room's state, or with `None` removes it.
    ///
    /// It reaches everyone, also those who join after the writer has left. Of two writes that did
    /// not know of each other, the same one wins everywhere.
    pub fn set_state(&mut self, key: &str, value: Option<&[u8]>) -> Result<(), Error> {
        self.session.set_state(key, value)
    }
}
