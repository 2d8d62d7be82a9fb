//! A [`Peer`]'s objects, and what its hands feel.

use glam::Vec3;
use handfast_ik::Side;
use handfast_interaction::Objects;
use handfast_net::{Channel, Delivery, Remote};

use super::{Event, Peer};

/// Above what [`ObjectMessage`](handfast_interaction::ObjectMessage) promises, in bytes.
const LARGEST_MESSAGE: usize = 2048;

impl Peer {
    /// The objects, as this screen shows them.
    pub fn objects(&self) -> &Objects {
        self.interaction.objects()
    }

    /// For adding, spawning, moving and deleting objects. The others are told in the next
    /// [`step`](Self::step).
    pub fn objects_mut(&mut self) -> &mut Objects {
        self.interaction.objects_mut()
    }

    /// While this player hangs from a [climbable](handfast_interaction::Object::climbable) hold:
    /// what to add to the position of [`Input::origin`](crate::Input::origin) before the next
    /// step, in place of gravity.
    pub fn climb(&self) -> Option<Vec3> {
        self.interaction.climb()
    }

    /// While this player holds another, and has opted in with
    /// [`pull_speed`](handfast_interaction::Settings::pull_speed): what to add to the position of
    /// [`Input::origin`](crate::Input::origin) before the next step, to go where they are led.
    pub fn pull(&self) -> Option<Vec3> {
        self.interaction.pull()
    }

    /// How hard a controller should vibrate now, from 0 to 1.
    pub fn haptics(&self, side: Side) -> f32 {
        self.interaction.haptics(side)
    }

    pub(super) fn receive_objects(&mut self) {
        // Honest players earn refusals too when they race, so these are no warnings.
        for (from, bytes) in self.session.messages(Channel::Objects) {
            match postcard::from_bytes(bytes)
                .map(|news| self.interaction.receive_object(from, news))
            {
                Ok(Ok(())) => {}
                Ok(Err(error)) => log::debug!("dropped a message of player {from}: {error}"),
                Err(error) => log::debug!("player {from} sent a corrupt object: {error}"),
            }
        }
    }

    pub(super) fn send_objects(&mut self) {
        self.events.extend(self.interaction.object_events().map(Event::Object));
        let mut buffer = [0; LARGEST_MESSAGE];
        for post in self.interaction.object_posts() {
            let delivery = if post.reliable { Delivery::Reliable } else { Delivery::Unreliable };
            let bytes =
                postcard::to_slice(&post.message, &mut buffer).expect("messages are bounded");
            if let Err(error) = self.session.send(post.to, Channel::Objects, delivery, bytes) {
                log::debug!("news of an object was not sent: {error}");
            }
            // Strangers get a reliable message only once they are greeted, by when they would all
            // have claimed an orphan for themselves.
            if post.reliable && post.to.is_none() && self.session.remotes().any(Remote::is_stranger)
            {
                _ = self.session.send(None, Channel::Objects, Delivery::Unreliable, bytes);
            }
        }
    }
}
