//! Avatars between players: offering one's own, and getting the others'.

mod cache;
#[cfg(test)]
mod tests;

use std::{
    collections::VecDeque,
    fmt,
    path::PathBuf,
    sync::Arc,
    thread::{self, JoinHandle},
};

use handfast::{
    Event, Peer, PlayerId,
    avatars::{self, Avatar, Licence},
};
use handfast_net::{self as net, AvatarAnswer, AvatarOffer, AvatarRefusal, AvatarRights};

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
    /// At most one for each player, so that changing avatars in haste delays nobody else's.
    waiting: VecDeque<Errand>,
    running: Option<(Errand, JoinHandle<Result<Outfit, AvatarAnswer>>)>,
}

impl Wardrobe {
    /// Keeps at most `capacity` bytes in `folder`, which is created when first needed. The least
    /// recently used avatars go first. Several programs may share one folder.
    pub fn new(folder: impl Into<PathBuf>, capacity: u64) -> Self {
        Self { cache: Cache::new(folder.into(), capacity), waiting: VecDeque::new(), running: None }
    }

    /// Keeps 2 GB in this user's usual cache folder.
    pub fn for_user() -> Result<Self, Error> {
        Ok(Self::new(files::user_folders()?.cache_dir().join("avatars"), Self::USUAL_CAPACITY))
    }

    /// The bytes that [`for_user`](Self::for_user) keeps.
    pub const USUAL_CAPACITY: u64 = 2_000_000_000;

    /// What to give `Peer::set_avatar`, for a file with this licence.
    ///
    /// Unless the licence lets it be passed on, this is [`Error::Unconfirmed`] until the wearer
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
        let is_allowed = offer.may_be_stored() || self.cache.is_confirmed(offer.hash());
        is_allowed.then_some(offer).ok_or(Error::Unconfirmed)
    }

    /// Remembers, also for later runs, that the wearer may show this file to others.
    pub fn confirm(&self, file: &[u8]) -> Result<(), Error> {
        self.cache.confirm(blake3::hash(file).as_bytes())
    }

    /// Call this after each of `peer`'s steps. Returns an avatar when one has become ready.
    ///
    /// Files are read, checked and stored on another thread. A wearer whose file cannot be used
    /// is told so.
    pub fn update(&mut self, peer: &mut Peer) -> Option<Outfit> {
        for errand in peer.events().iter().filter_map(Errand::of) {
            self.waiting.retain(|earlier| earlier.player != errand.player);
            self.waiting.push_back(errand);
        }
        let finished = self.running.take_if(|(_, thread)| thread.is_finished());
        let outfit =
            finished.filter(|(errand, _)| errand.matters(peer)).and_then(|(errand, thread)| {
                let outcome = thread.join().unwrap_or(Err(UNUSABLE));
                match &outcome {
                    Ok(outfit) if outfit.cached => {
                        peer.answer_avatar(errand.player, AvatarAnswer::Have)
                    }
                    Ok(_) => {}
                    Err(answer) => peer.answer_avatar(errand.player, *answer),
                }
                outcome.ok()
            });
        if self.running.is_none()
            && let Some(errand) = self.waiting.pop_front().filter(|errand| errand.matters(peer))
        {
            let (task, cache) = (errand.clone(), self.cache.clone());
            self.running = Some((errand, thread::spawn(move || task.run(&cache))));
        }
        outfit
    }
}

const UNUSABLE: AvatarAnswer = AvatarAnswer::Refuse(AvatarRefusal::Unusable);

/// An avatar to read: the `file` that has arrived, or else the cache's copy.
#[derive(Clone)]
struct Errand {
    player: PlayerId,
    offer: AvatarOffer,
    file: Option<Arc<[u8]>>,
}

impl Errand {
    fn of(event: &Event) -> Option<Self> {
        let (&player, offer, file) = match event {
            Event::Network(net::Event::AvatarOffered { player, offer }) => (player, offer, None),
            Event::Network(net::Event::AvatarArrived { player, offer, bytes }) => {
                (player, offer, Some(bytes.clone()))
            }
            _ => return None,
        };
        offer.name().is_none().then(|| Self { player, offer: offer.clone(), file })
    }

    /// False once the player has left, or wears something else.
    fn matters(&self, peer: &Peer) -> bool {
        let worn = peer.remote(self.player).and_then(|remote| remote.profile().avatar.as_ref());
        worn == Some(&self.offer)
    }

    /// The outfit, or what to tell the wearer instead.
    fn run(self, cache: &Cache) -> Result<Outfit, AvatarAnswer> {
        let Self { player, offer, file } = self;
        let cached = file.is_none();
        let file = file.or_else(|| cache.get(offer.hash()).map(Arc::from));
        let file = file.ok_or(AvatarAnswer::Fetch)?;
        let name = format!("the avatar of player {player}");
        let avatar = Avatar::from_bytes(name, &file, &avatars::Options::default());
        let avatar = avatar.inspect_err(|error| log::warn!("{error}")).or(Err(UNUSABLE))?;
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

impl fmt::Debug for Errand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Errand").field(&self.player).field(&self.offer).finish()
    }
}

impl fmt::Debug for Outfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Outfit").field(&self.player).field(&self.offer).finish()
    }
}
