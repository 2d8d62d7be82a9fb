use handfast_ik::Side;

use crate::{PlayerId, Target};

/// A change in what some player's hand holds or touches, as this screen sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A hand closed on something.
    Grabbed(Grip),
    /// A hold ended.
    Released(Grip, Release),
    /// A hand closed on a part that its owner does not let that player touch. Only those two
    /// players are told. If the owner allows it while the hand is still closed, the hold begins.
    Refused(Grip),
    /// An open hand came to lie on something, or met a palm in a high five. A touch that is not
    /// allowed raises nothing.
    Touched(Grip),
    /// A touch ended, or moved on to another part.
    TouchEnded(Grip),
    /// The magnetization of one of my hands has reached
    /// [`Settings::threshold`](crate::Settings::threshold): time to highlight or use the target.
    Magnetized(Side, Target),
    /// It has fallen clearly below the threshold again, or the hand has turned to another target.
    Demagnetized(Side, Target),
}

/// Which hand holds or touches what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grip {
    /// The holder.
    pub player: PlayerId,
    /// Which of their hands.
    pub side: Side,
    /// What it is on.
    pub target: Target,
}

/// Why a hold ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Release {
    /// The holder let go. Other players' reasons for doing so are not sent.
    LetGo,
    /// My hand was out of reach for too long.
    TooFar,
    /// The holder or the target left, or the target was deleted.
    Gone,
    /// The holder or the target teleported.
    Teleported,
    /// The player who was held shook it off.
    ShakenOff,
    /// The player who was held no longer allows it.
    Forbidden,
    /// The object went to someone else.
    Taken,
}
