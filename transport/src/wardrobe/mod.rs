//! Avatars between players: offering one's own, and getting the others'.

mod cache;
#[cfg(test)]
mod tests;

use std::{
    fmt,
    path::PathBuf,
    sync::Arc,
    thread::{self, JoinHandle},
};

use handfast::{
    Peer, PlayerId,
    avatars::{self, Avatar, Cost, ErrorKind, Licence},
};
use handfast_net::{AvatarAnswer, AvatarOffer, AvatarRefusal, AvatarRights, Remote};

use self::cache::Cache;
use crate::{Error, files};

/// Another player's avatar, ready to be drawn for as long as their profile names this `offer`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Outfit {
    /// Who wears it.
    pub player: PlayerId,
    /// What they said that they wear.
    pub offer: AvatarOffer,
    /// The file, for a renderer's own loader.
    pub file: Arc<[u8]>,
    /// The same, read.
    pub avatar: Arc<Avatar>,
    /// Whether it was on disk from an earlier meeting.
    pub cached: bool,
}

/// Fetches the avatars of a [`Peer`]'s room, and keeps those on disk that may be passed on.
///
/// It leaves [named](AvatarOffer::named) avatars alone, for the application to answer.
#[derive(Debug)]
pub struct Wardrobe {
    cache: Cache,
    /// What one received avatar may cost.
    pub budget: Cost,
    last_served: Option<PlayerId>,
    running: Option<(Job, JoinHandle<Result<Outfit, AvatarAnswer>>)>,
}

impl Wardrobe {
    /// Keeps at most `capacity` bytes in `folder`, which is created when first needed. The least
    /// recently used avatars go first. Several programs may share one folder.
    pub fn new(folder: impl Into<PathBuf>, capacity: u64) -> Self {
        Self {
            cache: Cache::new(folder.into(), capacity),
            budget: Cost::AVATAR_BUDGET,
            last_served: None,
            running: None,
        }
    }

    /// Keeps 2 GB in this user's usual cache folder.
    pub fn for_user() -> Result<Self, Error> {
        Ok(Self::new(files::user_folders()?.cache_dir().join("avatars"), Self::USUAL_CAPACITY))
    }

    /// The bytes that [`for_user`](Self::for_user) keeps.
    pub const USUAL_CAPACITY: u64 = 2_000_000_000;

    /// What to give `Peer::set_avatar`, for a file with this licence.
    ///
    /// Unless the licence lets anyone wear it and pass it on, this is [`Error::Unconfirmed`] until the wearer
    /// has said that they may show it: ask them, then call [`confirm`](Self::confirm).
    pub fn offer(
        &self,
        file: impl Into<Arc<[u8]>>,
        licence: &Licence,
    ) -> Result<AvatarOffer, Error> {
        let rights = match licence.may_redistribute() {
            Some(true) => AvatarRights::Redistributable,
            _ => AvatarRights::ConfirmedByWearer,
        };
        let offer = AvatarOffer::file(file, rights).map_err(|e| Error::invalid("the avatar", e))?;
        let is_allowed = licence.question().is_none() || self.cache.is_confirmed(offer.hash());
        is_allowed.then_some(offer).ok_or(Error::Unconfirmed)
    }

    /// Remembers, also for later runs, that the wearer may show this file to others.
    pub fn confirm(&self, file: &[u8]) -> Result<(), Error> {
        self.cache.confirm(blake3::hash(file).as_bytes())
    }

    /// Whether the wearer has [confirmed](Self::confirm) this file.
    pub fn is_confirmed(&self, file: &[u8]) -> bool {
        self.cache.is_confirmed(blake3::hash(file).as_bytes())
    }

    /// Call this in every frame or so. Returns an avatar when one has become ready.
    ///
    /// Files are read, checked and stored on another thread. A wearer whose file cannot be used,
    /// or is over the [`budget`](Self::budget), is told so.
    pub fn update(&mut self, peer: &mut Peer) -> Option<Outfit> {
        let finished = self.running.take_if(|(_, thread)| thread.is_finished());
        let outfit = finished.filter(|(job, _)| job.is_current(peer)).and_then(|(job, thread)| {
            let outcome = thread.join().unwrap_or(Err(UNUSABLE));
            let answer = outcome.as_ref().err().copied().unwrap_or(AvatarAnswer::Have);
            peer.answer_avatar(job.player, answer);
            outcome.ok()
        });
        if self.running.is_none() {
            // Players take turns, so that changing avatars in haste delays nobody else's.
            let jobs = peer.remotes().filter_map(Job::of);
            if let Some(job) = jobs.min_by_key(|job| Some(job.player) <= self.last_served) {
                self.last_served = Some(job.player);
                let (task, cache, budget) = (job.clone(), self.cache.clone(), self.budget);
                self.running = Some((job, thread::spawn(move || task.run(&cache, budget))));
            }
        }
        outfit
    }
}

const UNUSABLE: AvatarAnswer = AvatarAnswer::Refuse(AvatarRefusal::Unusable);

/// An avatar to read: the `file` that has arrived, or else the cache's copy.
#[derive(Clone)]
struct Job {
    player: PlayerId,
    offer: AvatarOffer,
    file: Option<Arc<[u8]>>,
}

impl Job {
    fn of(remote: Remote) -> Option<Self> {
        let (offer, file) = remote.unanswered_avatar().filter(|(it, _)| it.name().is_none())?;
        Some(Self { player: remote.id(), offer: offer.clone(), file: file.cloned() })
    }

    /// False once the player has left, been blocked, or wears something else.
    fn is_current(&self, peer: &Peer) -> bool {
        peer.remote(self.player).and_then(Self::of).is_some_and(|job| job.offer == self.offer)
    }

    /// The outfit, or what to tell the wearer instead.
    fn run(self, cache: &Cache, budget: Cost) -> Result<Outfit, AvatarAnswer> {
        let Self { player, offer, file } = self;
        let cached = file.is_none();
        let file = file.or_else(|| cache.get(offer.hash()).map(Arc::from));
        let file = file.ok_or(AvatarAnswer::Fetch)?;
        let name = format!("the avatar of player {player}");
        let avatar =
            Avatar::from_bytes(name, &file, &avatars::Options::default().with_budget(budget));
        let avatar = avatar.map_err(|error| {
            log::warn!("showing the mannequin in place of {error}");
            match error.kind() {
                ErrorKind::OverBudget(_) => AvatarAnswer::Refuse(AvatarRefusal::OverBudget),
                _ => UNUSABLE,
            }
        })?;
        // The wearer's word is not enough: the file must say so too.
        let may_store = offer.may_be_stored() && avatar.licence().may_redistribute() == Some(true);
        if !cached
            && may_store
            && let Err(error) = cache.put(&file)
        {
            log::warn!("cannot keep an avatar: {error}");
        }
        Ok(Outfit { player, offer, file, avatar: Arc::new(avatar), cached })
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Job").field(&self.player).field(&self.offer).finish()
    }
}

impl fmt::Debug for Outfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Outfit").field(&self.player).field(&self.offer).finish()
    }
}
