//! What the players wear, and sending the files to each other.

use std::mem::MaybeUninit;

use handfast::avatars::{Avatar, Cost, ErrorKind, Options};
use handfast::net::{AvatarAnswer, AvatarHash, AvatarOffer, AvatarRefusal, AvatarRights, Remote};
use handfast::{Peer, PlayerId};

use super::{HfPeer, changing, reading};
use crate::avatar::skeleton_of;
use crate::buffers::required;
use crate::status::{EMPTY, refused};
use crate::{HfAvatar, HfStatus};

/// The avatars that the application has been given, which share the room's budget.
#[derive(Default)]
pub(super) struct TakenAvatars(Vec<(PlayerId, AvatarHash, Cost)>);

impl TakenAvatars {
    pub fn is_worn_by(&self, remote: Remote) -> bool {
        let worn = remote.profile().avatar.as_ref().map(AvatarOffer::hash);
        self.0.iter().any(|(player, hash, _)| (*player, Some(hash)) == (remote.id(), worn))
    }

    /// Reads the `file` that `player` wears, if it fits the budgets.
    fn admit(
        &mut self,
        peer: &Peer,
        player: PlayerId,
        hash: AvatarHash,
        file: &[u8],
    ) -> Result<Avatar, (AvatarRefusal, String)> {
        let name = format!("the avatar of player {player}");
        let options = Options::default().with_budget(Cost::AVATAR_BUDGET);
        let avatar =
            Avatar::from_bytes(&name, file, &options).map_err(|error| match error.kind() {
                ErrorKind::OverBudget(_) => (AvatarRefusal::OverBudget, error.to_string()),
                _ => (AvatarRefusal::Unusable, error.to_string()),
            })?;
        let Some(cost) = avatar.model().map(|model| model.cost()) else {
            return Err((AvatarRefusal::Unusable, format!("{name}: it has no model")));
        };
        let is_worn = |id| peer.remote(id).is_some_and(|remote| self.is_worn_by(remote));
        let mut worn = self.0.clone();
        worn.retain(|&(other, ..)| other != player && is_worn(other));
        worn.push((player, hash, cost));
        let room: Cost = worn.iter().map(|(.., cost)| *cost).sum();
        room.check(&Cost::ROOM_BUDGET).map_err(|over| {
            (AvatarRefusal::RoomOverBudget, format!("{name}: the room is over its budget: {over}"))
        })?;
        self.0 = worn;
        Ok(avatar)
    }
}

/// Changes the player's body. Others see the mannequin in its proportions, and get no file.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_set_avatar(
    peer: Option<&mut HfPeer>,
    avatar: Option<&HfAvatar>,
) -> HfStatus {
    changing(peer, |handle| {
        handle.core.peer_mut()?.set_avatar(skeleton_of(avatar)?, None);
        Ok(())
    })
}

/// Changes the player's body, and offers everyone its file. If `hf_avatar_question` is not empty,
/// this is refused unless the wearer has `confirmed`.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_share_avatar(
    peer: Option<&mut HfPeer>,
    avatar: Option<&HfAvatar>,
    confirmed: bool,
) -> HfStatus {
    changing(peer, |handle| {
        let worn = required(avatar, "avatar")?;
        let (file, licence) = (worn.model()?.glb(), worn.avatar.licence());
        if let Some(question) = licence.question().filter(|_| !confirmed) {
            return Err(refused(format_args!("the wearer must confirm first: {question}")));
        }
        let rights = match licence.may_redistribute() {
            Some(true) => AvatarRights::Redistributable,
            _ => AvatarRights::ConfirmedByWearer,
        };
        let offer = AvatarOffer::file(file, rights).map_err(refused)?;
        handle.core.peer_mut()?.set_avatar(worn.avatar.skeleton(), Some(offer));
        Ok(())
    })
}

/// Has the avatar that `player` offers sent, or tells them that it will not be shown.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_answer_avatar(
    peer: Option<&mut HfPeer>,
    player: u64,
    fetch: bool,
) -> HfStatus {
    changing(peer, |handle| {
        let declined = AvatarAnswer::Refuse(AvatarRefusal::Declined);
        let answer = if fetch { AvatarAnswer::Fetch } else { declined };
        handle.core.peer_mut()?.answer_avatar(PlayerId(player), answer);
        Ok(())
    })
}

/// Reads the avatar that has arrived from `player`; `HF_STATUS_EMPTY` if none waits. One that is
/// broken, or over the budget for one avatar or for the room, is an error, and its wearer is told.
/// Its licence may forbid keeping it, so do not write it to disk.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_take_avatar(
    peer: Option<&mut HfPeer>,
    player: u64,
    avatar: Option<&mut MaybeUninit<Box<HfAvatar>>>,
) -> HfStatus {
    changing(peer, |HfPeer { core, taken, .. }| {
        let (peer, player, avatar) =
            (core.peer_mut()?, PlayerId(player), required(avatar, "avatar")?);
        let (offer, file) = peer.remote(player).and_then(Remote::unanswered_avatar).ok_or(EMPTY)?;
        match taken.admit(peer, player, *offer.hash(), file.ok_or(EMPTY)?) {
            Ok(read) => {
                peer.answer_avatar(player, AvatarAnswer::Have);
                avatar.write(HfAvatar::new(read));
                Ok(())
            }
            Err((refusal, cause)) => {
                peer.answer_avatar(player, AvatarAnswer::Refuse(refusal));
                Err(HfStatus::BadAvatar.because(cause))
            }
        }
    })
}

/// A new avatar that has a player's present proportions and no model, for drawing their mannequin.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_player_body(
    peer: Option<&HfPeer>,
    player: u64,
    avatar: Option<&mut MaybeUninit<Box<HfAvatar>>>,
) -> HfStatus {
    reading(peer, |handle| {
        let skeleton = match player == handle.id.0 {
            true => handle.core.peer()?.skeleton(),
            false => &handle.profile(player)?.skeleton,
        };
        required(avatar, "avatar")?.write(HfAvatar::new(skeleton.clone().into()));
        Ok(())
    })
}
