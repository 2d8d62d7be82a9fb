//! Who says that they are recording the room.

use handfast_interaction::PlayerId;

use super::Peer;

impl Peer {
    /// Tells everyone, also those who join later, whether this player records the room.
    /// [`RoomRecorder`](crate::record::RoomRecorder) calls it; call it for recordings of your own.
    pub fn set_recording(&mut self, recording: bool) {
        self.edit_profile(|profile| profile.recording = recording);
    }

    /// The ids and names of those who say that they are recording, this player first. Show them.
    /// Players without a body are among them.
    pub fn recorders(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        let others = self.session.remotes().map(|remote| (remote.id(), remote.profile()));
        let everyone = [(self.id(), self.session.profile())].into_iter().chain(others);
        everyone.filter(|(_, profile)| profile.recording).map(|(id, profile)| (id, &*profile.name))
    }
}
