//! The avatars that a room's recording keeps.

use std::path::Path;

use handfast_avatars::files::WriteOptions;
use handfast_avatars::{Avatar, Format};
use handfast_ik::{Bone, Skeleton};

use super::RecordError;
use crate::{Peer, PlayerId};

/// The avatars of one recording take no more bytes than this, however often people change.
const MOST_BYTES: usize = 2_000_000_000;

#[derive(Default)]
pub(super) struct Avatars {
    bytes: usize,
}

impl Avatars {
    /// Writes the model at `stem`, with an ending of three letters, and gives the file's name.
    pub fn write(&mut self, avatar: &Avatar, stem: &Path) -> Result<Option<String>, RecordError> {
        let Some(glb) = avatar.model().map(|model| model.glb()) else { return Ok(None) };
        if self.bytes + glb.len() > MOST_BYTES {
            log::warn!("{} gets no avatar: the recording has 2 GB of them", stem.display());
            return Ok(None);
        }
        self.bytes += glb.len();
        let is_vrm = matches!(avatar.format(), Some(Format::Vrm0 | Format::Vrm1));
        let path = stem.with_extension(if is_vrm { "vrm" } else { "glb" });
        WriteOptions::new().replace(false).write(&path, glb)?;
        Ok(path.file_name().map(|name| name.to_string_lossy().into_owned()))
    }
}

/// Whether `avatar` is the one with this `body`, and not one that its wearer has just taken off.
pub(super) fn is_worn(avatar: &Avatar, body: &Skeleton) -> bool {
    let is_near = |bone| avatar.skeleton().rest(bone).distance(body.rest(bone)) < 0.005;
    avatar.model().is_some() && Bone::ALL.into_iter().all(is_near)
}

pub(super) fn may_keep(peer: &Peer, player: PlayerId, avatar: &Avatar) -> bool {
    let allowed = avatar.licence().may_redistribute();
    if player == peer.id() {
        return allowed != Some(false);
    }
    let offer = peer.remote(player).and_then(|remote| remote.profile().avatar.as_ref());
    allowed == Some(true) && offer.is_some_and(|offer| offer.may_be_stored())
}
