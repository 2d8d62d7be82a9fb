//! Avatars as players offer them to each other.

use std::fmt;
use std::sync::Arc;

use crate::{Error, limits};

/// The BLAKE3 hash of an avatar's file.
pub type AvatarHash = [u8; 32];

/// Why a wearer may show an avatar to others, who must be sent its file for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AvatarRights {
    /// Its licence says that it may be passed on, so others may keep it on disk.
    Redistributable,
    /// Its licence does not say so, but the wearer has confirmed that they may show it. Others
    /// keep it in memory only.
    ConfirmedByWearer,
}

/// What a player wears: a file that they send on request, or a name that applications resolve.
#[derive(Clone)]
pub struct AvatarOffer {
    pub(crate) hash: AvatarHash,
    pub(crate) source: Source,
    /// Only the wearer has it.
    pub(crate) file: Option<Arc<[u8]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    File { size: u32, rights: AvatarRights },
    Reference(String),
}

impl AvatarOffer {
    /// A file, which is hashed here and now.
    pub fn file(bytes: impl Into<Arc<[u8]>>, rights: AvatarRights) -> Result<Self, Error> {
        let bytes = bytes.into();
        Error::check_size("an avatar", bytes.len(), u32::MAX as usize)?;
        let source = Source::File { size: bytes.len() as u32, rights };
        Ok(Self { hash: blake3::hash(&bytes).into(), source, file: Some(bytes) })
    }

    /// A name, such as an id in the application's own store. No file travels.
    pub fn named(reference: &str) -> Result<Self, Error> {
        Error::check_size("an avatar's name", reference.len(), limits::AVATAR_REFERENCE)?;
        let hash = blake3::hash(reference.as_bytes()).into();
        Ok(Self { hash, source: Source::Reference(reference.into()), file: None })
    }

    /// Of the file, or of the name.
    pub fn hash(&self) -> &AvatarHash {
        &self.hash
    }

    /// Bytes in the file, if it is one.
    pub fn size(&self) -> Option<u32> {
        match self.source {
            Source::File { size, .. } => Some(size),
            Source::Reference(_) => None,
        }
    }

    /// The name, if it is one. It is the wearer's text, and may be anything.
    pub fn name(&self) -> Option<&str> {
        match &self.source {
            Source::File { .. } => None,
            Source::Reference(reference) => Some(reference),
        }
    }

    /// Whether the file may be written to disk.
    pub fn may_be_stored(&self) -> bool {
        matches!(self.source, Source::File { rights: AvatarRights::Redistributable, .. })
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.name().is_none_or(|name| name.len() <= limits::AVATAR_REFERENCE)
    }
}

impl PartialEq for AvatarOffer {
    fn eq(&self, other: &Self) -> bool {
        (self.hash, &self.source) == (other.hash, &other.source)
    }
}

impl fmt::Debug for AvatarOffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.source, blake3::Hash::from(self.hash))
    }
}

/// What to do about another player's avatar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AvatarAnswer {
    /// Have the wearer send it.
    Fetch,
    /// It is here already, from a cache or by the application's own means.
    Have,
    /// Show the mannequin, and tell the wearer why. This may also follow a fetch.
    Refuse(AvatarRefusal),
}

/// Why a player is shown as the mannequin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AvatarRefusal {
    /// The file is over the viewer's limit.
    #[error("it is over their limit of {limit} bytes")]
    TooLarge {
        /// In bytes.
        limit: u32,
    },
    /// What arrived does not match the hash.
    #[error("it did not arrive as it was announced")]
    Damaged,
    /// The viewer could not find or load it.
    #[error("they could not load it")]
    Unusable,
    /// The viewer chose not to see it.
    #[error("they chose not to see it")]
    Declined,
    /// Its textures, triangles or the like are over the viewer's budget for one avatar.
    #[error("it is over their budget for one avatar")]
    OverBudget,
    /// Nearer avatars have used up the viewer's budget for the room. It may be shown later.
    #[error("nearer avatars have used up their budget for the room")]
    RoomOverBudget,
}
