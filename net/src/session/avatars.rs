//! How an avatar is offered, asked for, sent, and then shown or refused.

use handfast_interaction::PlayerId;

use super::Session;
use crate::link::congestion::Pacer;
use crate::link::transfer::{Download, Fetch, Upload};
use crate::wire::message::Message;
use crate::wire::profile::Verdict;
use crate::{AvatarAnswer, AvatarHash, AvatarRefusal, Event};

impl Session {
    /// Answers [`Event::AvatarOffered`] for the avatar that `player` wears now, if any.
    pub fn answer_avatar(&mut self, player: PlayerId, answer: AvatarAnswer) {
        let Ok(index) = self.find(player) else { return };
        let link = &mut self.links[index];
        let Some(presence) = &mut link.presence else { return };
        let Some(offer) = presence.profile.avatar.as_ref().filter(|_| !link.is_blocked) else {
            return;
        };
        let (hash, limit) = (*offer.hash(), self.settings.avatar_limit);
        let refusal = match (answer, offer.size()) {
            (AvatarAnswer::Fetch, Some(size)) if size <= limit => {
                if !matches!(presence.fetch, Fetch::Downloading(_)) {
                    presence.fetch = Fetch::Downloading(Download::default());
                    link.send(&Message::WantAvatar(hash));
                }
                return;
            }
            (AvatarAnswer::Fetch, Some(_)) => Some(AvatarRefusal::TooLarge { limit }),
            (AvatarAnswer::Fetch, None) => Some(AvatarRefusal::Unusable),
            (AvatarAnswer::Have, _) => None,
            (AvatarAnswer::Refuse(reason), _) => Some(reason),
        };
        let before = std::mem::replace(&mut presence.fetch, Fetch::Settled);
        // The wearer was told when the file arrived.
        if !(matches!(before, Fetch::Arrived(_)) && refusal.is_none()) {
            link.send(&Message::AvatarVerdict { hash, verdict: Verdict::new(refusal) });
        }
    }

    /// A player has joined, changed their avatar, or been blocked or unblocked.
    pub(super) fn consider_avatar(&mut self, index: usize) {
        let link = &mut self.links[index];
        let Some(presence) = &mut link.presence else { return };
        let before = std::mem::replace(&mut presence.fetch, Fetch::Settled);
        let Some(offer) = presence.profile.avatar.clone() else { return };
        let (player, limit) = (link.id, self.settings.avatar_limit);
        if link.is_blocked {
            if matches!(before, Fetch::Downloading(_)) {
                link.send(&Message::AvatarVerdict { hash: offer.hash, verdict: Verdict::Declined });
            }
        } else if let Some(size) = offer.size().filter(|&size| size > limit) {
            link.guard.complain(format_args!("wears an avatar of {size} bytes, over our {limit}"));
            self.answer_avatar(player, AvatarAnswer::Refuse(AvatarRefusal::TooLarge { limit }));
        } else {
            presence.fetch = Fetch::Offered;
            self.events.push(Event::AvatarOffered { player, offer });
        }
    }

    fn wears(&self, hash: AvatarHash) -> bool {
        self.profile.avatar.as_ref().is_some_and(|offer| *offer.hash() == hash)
    }

    pub(super) fn start_upload(&mut self, index: usize, now: f64, hash: AvatarHash) {
        let pacer = Pacer::new(now, self.uploads() + 1);
        let is_allowed = self.wears(hash) && !self.links[index].is_blocked;
        self.links[index].upload = is_allowed.then_some(Upload { hash, offset: 0, pacer });
    }

    pub(super) fn uploads(&self) -> usize {
        self.links.iter().filter(|link| link.upload.is_some()).count()
    }

    pub(super) fn take_chunk(&mut self, index: usize, hash: AvatarHash, offset: u32, chunk: &[u8]) {
        let link = &mut self.links[index];
        let Some(presence) = &mut link.presence else { return };
        let offer = presence.profile.avatar.as_ref().filter(|offer| *offer.hash() == hash);
        let (Some(offer), Fetch::Downloading(download)) = (offer, &mut presence.fetch) else {
            return;
        };
        let player = link.id;
        match download.accept(offer, offset, chunk) {
            None => {}
            Some(Ok(bytes)) => {
                presence.fetch = Fetch::Arrived(bytes.clone());
                self.events.push(Event::AvatarArrived { player, offer: offer.clone(), bytes });
                link.send(&Message::AvatarVerdict { hash, verdict: Verdict::Shown });
            }
            Some(Err(reason)) => {
                link.guard.complain("sent an avatar that does not match its hash");
                self.answer_avatar(player, AvatarAnswer::Refuse(reason));
            }
        }
    }

    pub(super) fn take_verdict(&mut self, index: usize, hash: AvatarHash, verdict: Verdict) {
        if self.wears(hash) && !self.links[index].is_blocked {
            let link = &mut self.links[index];
            let player = link.id;
            link.upload = None;
            self.events.push(match verdict.refusal() {
                None => Event::AvatarShown(player),
                Some(reason) => Event::AvatarRefused { player, reason },
            });
        }
    }
}
