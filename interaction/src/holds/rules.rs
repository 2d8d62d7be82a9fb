//! Decides which claimed holds count on this screen. Every peer applies the same rules.

use handfast_ik::Side;

use super::replica::{HandReplica, Replica};
use super::{Consent, Event, Grip, Hold, Parts, Release};
use crate::per_player::PerPlayer;
use crate::targets::Targets;
use crate::{PlayerId, Target};

/// All that the rules depend on.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub targets: Targets<'a>,
    /// The viewer's.
    pub consent: &'a Consent,
    pub replicas: &'a PerPlayer<Replica>,
}

impl Rules<'_> {
    /// Whether `holder` may hold the target.
    pub fn allows(self, holder: PlayerId, target: Target) -> bool {
        match target {
            Target::Body(held, bone) => self.parts(holder, held).contains(bone),
            Target::Object(id) => self.targets.objects.get(id).is_some_and(|object| {
                // Or a blocked player could still catch our hands, with objects all around us.
                let is_shunned = holder == self.targets.snapshot.viewer
                    && object.sources().any(|source| self.consent.is_blocked(source));
                object.is_open_to(holder) && !is_shunned
            }),
        }
    }

    /// What `holder` may touch of `held`.
    fn parts(self, holder: PlayerId, held: PlayerId) -> Parts {
        let viewer = self.targets.snapshot.viewer;
        if holder == held || holder == viewer && self.consent.is_blocked(held) {
            return Parts::NONE;
        }
        if held == viewer {
            return self.consent.parts(holder);
        }
        let permissions = self.replicas.get(held).and_then(|it| it.permissions.as_ref());
        permissions.map_or(Parts::HANDS, |permissions| permissions.parts(holder))
    }

    /// Why a claimed hold is over for good, if it is.
    pub fn ending(self, holder: PlayerId, side: Side, hand: &HandReplica) -> Option<Release> {
        let target = hand.claimed.held()?;
        let permissions =
            target.player().and_then(|it| self.replicas.get(it)?.permissions.as_ref());
        let shaken = permissions.iter().flat_map(|it| &it.shaken).any(|shaken| {
            (shaken.player, shaken.side) == (holder, side) && hand.has_held_since(shaken.version)
        });
        match shaken {
            true => Some(Release::ShakenOff),
            false => self.teleported_apart(holder, target).then_some(Release::Teleported),
        }
    }

    fn teleported_apart(self, holder: PlayerId, target: Target) -> bool {
        let teleported = |id| self.targets.snapshot.get(id).is_some_and(|it| it.teleported);
        let shared = || self.replicas.grips().any(|it| it.target == target && it.player != holder);
        match target {
            Target::Body(held, _) => teleported(holder) || teleported(held),
            // What a player carries alone goes with them.
            Target::Object(_) => {
                teleported(holder) && (!self.targets.is_movable(target) || shared())
            }
        }
    }

    /// The hold as it is shown, or why it is not.
    fn validate(self, holder: PlayerId, claimed: Hold) -> Result<Hold, Release> {
        let Some(target) = claimed.target() else { return Ok(Hold::Free) };
        if self.targets.snapshot.get(holder).is_none() || !self.targets.contains(target) {
            return Err(Release::Gone);
        }
        if !self.allows(holder, target) {
            return Err(Release::Forbidden);
        }
        match claimed {
            Hold::Grabbed { placement, .. } => (self.targets.validate_spot(target, placement))
                .map(|placement| Hold::Grabbed { target, placement })
                .ok_or(Release::Gone),
            hold => Ok(hold),
        }
    }

    /// Accepts or refuses one hand's claim for this frame, and reports what changed. `reason` is
    /// why its holder let go, in case they did.
    pub fn apply(
        self,
        (player, side): (PlayerId, Side),
        mut hand: HandReplica,
        reason: Release,
        events: &mut Vec<Event>,
    ) -> HandReplica {
        hand.ended = hand.ended.or_else(|| self.ending(player, side, &hand));
        let verdict = hand.ended.map_or_else(|| self.validate(player, hand.claimed), Err);
        let before = std::mem::replace(&mut hand.accepted, verdict.unwrap_or_default()).held();
        let grip = |target| Grip { player, side, target };

        if before != hand.accepted.held() {
            let reason = verdict.err().filter(|_| hand.claimed.held() == before).unwrap_or(reason);
            events.extend(before.map(|target| Event::Released(grip(target), reason)));
            events.extend(hand.accepted.held().map(|target| Event::Grabbed(grip(target))));
        }
        let refusal = hand.claimed.held().filter(|_| verdict == Err(Release::Forbidden));
        if let Some(target) = refusal.filter(|&target| !hand.refused && before != Some(target)) {
            let viewer = self.targets.snapshot.viewer;
            let asks_viewer = target.player() == Some(viewer) && !self.consent.is_blocked(player);
            if player == viewer || asks_viewer {
                events.push(Event::Refused(grip(target)));
            }
        }
        hand.refused = refusal.is_some();
        hand
    }
}
