use arrayvec::ArrayVec;
use handfast_ik::Skeleton;

use crate::{AvatarOffer, limits};

/// What others need to know of a player, which travels when they meet and when it changes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// What the player calls themselves, which proves nothing. Others get it without control
    /// characters, and cut to [`limits::NAME`].
    pub name: String,
    /// Their joints and touchable shapes.
    pub skeleton: Skeleton,
    /// What they wear; without it, the mannequin.
    pub avatar: Option<AvatarOffer>,
    /// Whether they say that they are recording the room.
    pub recording: bool,
}

impl Profile {
    /// With no avatar.
    pub fn new(name: impl Into<String>, skeleton: Skeleton) -> Self {
        Self { name: name.into(), skeleton, avatar: None, recording: false }
    }

    /// Makes the text safe to show and log.
    pub(crate) fn tidied(mut self) -> Self {
        self.name.retain(|character| !character.is_control());
        self.name.truncate(self.name.floor_char_boundary(limits::NAME));
        self.avatar = self.avatar.filter(AvatarOffer::is_sound);
        self
    }
}

/// The last few different skeletons that players have brought. Those who wear the same share one.
#[derive(Debug, Default)]
pub(crate) struct Skeletons(ArrayVec<Skeleton, 16>);

impl Skeletons {
    pub fn share(&mut self, skeleton: &mut Skeleton) {
        match self.0.iter().find(|known| *known == skeleton) {
            Some(known) => skeleton.clone_from(known),
            None => {
                self.0.truncate(self.0.capacity() - 1);
                self.0.insert(0, skeleton.clone());
            }
        }
    }
}
