//! A player's profile and permissions as they travel. The public types can change without these.

use arrayvec::ArrayVec;
use handfast_ik::{Bone, Side, Skeleton};
use handfast_interaction::{Permissions, PlayerId, ShakenOff};
use serde::{Deserialize, Serialize};

use super::Corrupt;
use crate::avatar::Source;
use crate::{AvatarHash, AvatarOffer, AvatarRefusal, AvatarRights, Profile};

#[derive(Debug, Serialize, Deserialize)]
pub struct WireProfile {
    /// Counts the changes that were sent on this link.
    pub revision: u32,
    name: String,
    #[serde(with = "super::skeleton")]
    pub skeleton: Skeleton,
    avatar: Option<(AvatarHash, WireSource)>,
    recording: bool,
    /// Whether the sender has blocked the receiver, who is not to show them.
    pub is_withheld: bool,
}

#[derive(Debug, Serialize, Deserialize)]
enum WireSource {
    File { size: u32, may_be_stored: bool },
    Reference(String),
}

impl WireProfile {
    pub fn new(profile: &Profile, revision: u32, is_withheld: bool) -> Self {
        let avatar = profile.avatar.as_ref().filter(|_| !is_withheld).map(|offer| {
            let source = match &offer.source {
                &Source::File { size, .. } => {
                    WireSource::File { size, may_be_stored: offer.may_be_stored() }
                }
                Source::Reference(name) => WireSource::Reference(name.clone()),
            };
            (offer.hash, source)
        });
        let (name, recording) = (profile.name.clone(), profile.recording);
        // An avatar's proportions are part of it.
        let skeleton = if is_withheld { Skeleton::mannequin() } else { profile.skeleton.clone() };
        Self { revision, name, skeleton, avatar, recording, is_withheld }
    }

    pub fn into_profile(self) -> Profile {
        let Self { name, skeleton, avatar, recording, .. } = self;
        let avatar = avatar.map(|(hash, source)| {
            let source = match source {
                WireSource::File { size, may_be_stored: true } => {
                    Source::File { size, rights: AvatarRights::Redistributable }
                }
                WireSource::File { size, may_be_stored: false } => {
                    Source::File { size, rights: AvatarRights::ConfirmedByWearer }
                }
                WireSource::Reference(name) => Source::Reference(name),
            };
            AvatarOffer { hash, source, file: None }
        });
        Profile { name, skeleton, avatar, recording }.tidied()
    }
}

/// The least that shows a player to those whom they have not greeted.
#[derive(Debug, Serialize, Deserialize)]
pub struct Card<'a> {
    /// That of the sender's [tokens](super::packet::Token), of which a beacon has only a byte.
    #[serde(with = "postcard::fixint::le")]
    pub run: u32,
    /// The sender's clock in whole seconds, of which a stamp tells only the last 18.
    pub second: i64,
    pub name: &'a str,
    /// The height of their hips at rest, in centimetres.
    pub stature: u16,
    pub recording: bool,
    /// An encoded [`WirePermissions::brief`].
    pub permissions: &'a [u8],
}

impl<'a> Card<'a> {
    pub fn new(run: u32, now: f64, profile: &'a Profile, permissions: &'a [u8]) -> Self {
        Self {
            run,
            second: now as i64,
            name: &profile.name,
            stature: (100.0 * profile.skeleton.rest(Bone::Hips).y).round().max(1.0) as u16,
            recording: profile.recording,
            permissions,
        }
    }

    /// The mannequin, at a size that puts its feet on the floor.
    pub fn profile(&self) -> Result<Profile, Corrupt> {
        let mannequin = Skeleton::mannequin();
        let factor = f32::from(self.stature) / 100.0 / mannequin.rest(Bone::Hips).y;
        let skeleton = mannequin.scaled(factor.clamp(0.05, 50.0)).map_err(|_| Corrupt)?;
        Ok(Profile { recording: self.recording, ..Profile::new(self.name, skeleton) }.tidied())
    }
}

/// Whether a viewer shows an avatar, or why not.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Verdict {
    Shown,
    TooLarge { limit: u32 },
    Damaged,
    Unusable,
    Declined,
    OverBudget,
    RoomOverBudget,
}

impl Verdict {
    pub fn new(refusal: Option<AvatarRefusal>) -> Self {
        match refusal {
            None => Self::Shown,
            Some(AvatarRefusal::TooLarge { limit }) => Self::TooLarge { limit },
            Some(AvatarRefusal::Damaged) => Self::Damaged,
            Some(AvatarRefusal::Unusable) => Self::Unusable,
            Some(AvatarRefusal::Declined) => Self::Declined,
            Some(AvatarRefusal::OverBudget) => Self::OverBudget,
            Some(AvatarRefusal::RoomOverBudget) => Self::RoomOverBudget,
        }
    }

    pub fn refusal(self) -> Option<AvatarRefusal> {
        Some(match self {
            Self::Shown => return None,
            Self::TooLarge { limit } => AvatarRefusal::TooLarge { limit },
            Self::Damaged => AvatarRefusal::Damaged,
            Self::Unusable => AvatarRefusal::Unusable,
            Self::Declined => AvatarRefusal::Declined,
            Self::OverBudget => AvatarRefusal::OverBudget,
            Self::RoomOverBudget => AvatarRefusal::RoomOverBudget,
        })
    }
}

/// Parts are in their form as a number, and a hand is `true` for the right one.
#[derive(Debug, Serialize, Deserialize)]
pub struct WirePermissions {
    pub version: u32,
    anyone: u64,
    exceptions: ArrayVec<(u64, u64), { Permissions::MAX_ENTRIES }>,
    shaken: ArrayVec<(u64, bool, u16), { Permissions::MAX_ENTRIES }>,
}

impl WirePermissions {
    /// The most entries that the whole room is sent.
    const BRIEF: usize = 4;

    /// For a card. Long ones allow nothing, until a greeting brings them whole.
    pub fn brief(permissions: &Permissions) -> Self {
        if permissions.exceptions.len() + permissions.shaken.len() <= Self::BRIEF {
            return permissions.into();
        }
        Self::from(&Permissions { version: permissions.version, ..Permissions::NONE })
    }
}

impl From<&Permissions> for WirePermissions {
    fn from(Permissions { version, anyone, exceptions, shaken }: &Permissions) -> Self {
        if exceptions.len().max(shaken.len()) > Permissions::MAX_ENTRIES {
            return Self::from(&Permissions { version: *version, ..Permissions::NONE });
        }
        Self {
            version: *version,
            anyone: (*anyone).into(),
            exceptions: exceptions
                .iter()
                .map(|&(player, parts)| (player.0, parts.into()))
                .collect(),
            shaken: (shaken.iter().map(|it| (it.player.0, it.side == Side::Right, it.version)))
                .collect(),
        }
    }
}

impl From<WirePermissions> for Permissions {
    fn from(WirePermissions { version, anyone, exceptions, shaken }: WirePermissions) -> Self {
        let shaken_off = |(player, is_right, version)| ShakenOff {
            player: PlayerId(player),
            side: Side::BOTH[usize::from(is_right)],
            version,
        };
        Self {
            version,
            anyone: anyone.into(),
            exceptions: exceptions.iter().map(|&(id, bits)| (PlayerId(id), bits.into())).collect(),
            shaken: shaken.into_iter().map(shaken_off).collect(),
        }
    }
}
