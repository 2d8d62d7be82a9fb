//! The conversation about an avatar: offered, answered, sent and judged.

use handfast_interaction::PlayerId;

use super::Session;
use crate::link::congestion::Pacer;
use crate::link::transfer::{Download, Upload};
use crate::wire::message::Message;
use crate::{AvatarAnswer, AvatarHash, AvatarRefusal, Event};

impl Session {
    /// Answers [`Event::AvatarOffered`] for the avatar that `player` wears now, if any.
    pub fn answer_avatar(&mut self, player: PlayerId, answer: AvatarAnswer) {
        let Ok(index) = self.find(player) else { return };
        let link = &mut self.links[index];
        let Some(presence) = &mut link.presence else { return };
        let Some(offer) = &presence.profile.avatar else { return };
        let (hash, limit) = (*offer.hash(), self.settings.avatar_limit);
        let refusal = match (answer, offer.size()) {
            (AvatarAnswer::Fetch, Some(size)) if size <= limit => {
                if presence.download.is_none() {
                    presence.download = Some(Download::default());
                    link.send(&Message::WantAvatar(hash));
                }
                return;
            }
            (AvatarAnswer::Fetch, Some(_)) => Some(AvatarRefusal::TooLarge { limit }),
            (AvatarAnswer::Fetch, None) => Some(AvatarRefusal::Unusable),
            (AvatarAnswer::Have, _) => None,
            (AvatarAnswer::Refuse(reason), _) => Some(reason),
        };
        presence.download = None;
        link.send(&Message::AvatarVerdict { hash, refusal });
    }

    /// A player has joined or changed their avatar.
    pub(super) fn consider_avatar(&mut self, index: usize) {
        let link = &mut self.links[index];
        let Some(presence) = &mut link.presence else { return };
        presence.download = None;
        let Some(offer) = presence.profile.avatar.clone() else { return };
        let (player, limit) = (link.id, self.settings.avatar_limit);
        if let Some(size) = offer.size().filter(|&size| size > limit) {
            link.guard.complain(format_args!("wears an avatar of {size} bytes, over our {limit}"));
            self.answer_avatar(player, AvatarAnswer::Refuse(AvatarRefusal::TooLarge { limit }));
        } else {
            self.events.push(Event::AvatarOffered { player, offer });
        }
    }

    fn wears(&self, hash: AvatarHash) -> bool {
        self.profile.avatar.as_ref().is_some_and(|offer| *offer.hash() == hash)
    }

    pub(super) fn start_upload(&mut self, index: usize, now: f64, hash: AvatarHash) {
        let pacer = Pacer::new(now, self.uploads() + 1);
        self.links[index].upload = self.wears(hash).then_some(Upload { hash, offset: 0, pacer });
    }

    pub(super) fn uploads(&self) -> usize {
        self.links.iter().filter(|link| link.upload.is_some()).count()
    }

    pub(super) fn take_chunk(&mut self, index: usize, hash: AvatarHash, offset: u32, chunk: &[u8]) {
        let link = &mut self.links[index];
        let Some(presence) = &mut link.presence else { return };
        let offer = presence.profile.avatar.as_ref().filter(|offer| *offer.hash() == hash);
        let (Some(offer), Some(download)) = (offer, &mut presence.download) else { return };
        let player = link.id;
        let answer = match download.accept(offer, offset, chunk) {
            None => return,
            Some(Ok(bytes)) => {
                self.events.push(Event::AvatarArrived { player, offer: offer.clone(), bytes });
                AvatarAnswer::Have
            }
            Some(Err(reason)) => {
                link.guard.complain("sent an avatar that does not match its hash");
                AvatarAnswer::Refuse(reason)
            }
        };
        self.answer_avatar(player, answer);
    }

    pub(super) fn take_verdict(
        &mut self,
        index: usize,
        hash: AvatarHash,
        refusal: Option<AvatarRefusal>,
    ) {
        if self.wears(hash) {
            let link = &mut self.links[index];
            let player = link.id;
            link.upload = None;
            self.events.push(match refusal {
                None => Event::AvatarShown(player),
                Some(reason) => Event::AvatarRefused { player, reason },
            });
        }
    }
}
