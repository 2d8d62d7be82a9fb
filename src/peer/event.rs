use handfast_interaction::{self as interaction, Grip, ObjectEvent, PlayerId, Release};
use handfast_net as net;

/// Something that happened in a frame, as this screen sees it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A player came into the room.
    Joined(PlayerId),
    /// A player went.
    Left(PlayerId),
    /// Someone's hand closed on something.
    Grabbed(Grip),
    /// A hold ended.
    Released(Grip, Release),
    /// A hand closed on a part that its owner does not let that player touch. Only those two are
    /// told. If the owner allows it while the hand is still closed, the hold begins.
    Refused(Grip),
    /// Someone's open hand came to lie on something, or met a palm in a high five. A touch that is
    /// not allowed raises nothing.
    Touched(Grip),
    /// A touch ended, or moved on to another part.
    TouchEnded(Grip),
    /// An object came, went, changed owner or was let go.
    Object(ObjectEvent),
    /// Any other news of hands.
    Interaction(interaction::Event),
    /// Any other news of the room.
    Network(net::Event),
}

impl From<interaction::Event> for Event {
    fn from(event: interaction::Event) -> Self {
        match event {
            interaction::Event::Grabbed(grip) => Self::Grabbed(grip),
            interaction::Event::Released(grip, why) => Self::Released(grip, why),
            interaction::Event::Refused(grip) => Self::Refused(grip),
            interaction::Event::Touched(grip) => Self::Touched(grip),
            interaction::Event::TouchEnded(grip) => Self::TouchEnded(grip),
            other => Self::Interaction(other),
        }
    }
}

impl From<net::Event> for Event {
    fn from(event: net::Event) -> Self {
        match event {
            net::Event::Joined(player) => Self::Joined(player),
            net::Event::Left(player) => Self::Left(player),
            other => Self::Network(other),
        }
    }
}
