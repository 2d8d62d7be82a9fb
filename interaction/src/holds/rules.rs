//! Decides which claimed holds count on this screen. Every peer applies the same rules.

use glam::Vec3;
use handfast_ik::{Isometry, Side};

use super::replica::{HandReplica, Replica};
use super::{Consent, Event, Grip, Hold, Parts, Release};
use crate::by_id::ById;
use crate::targets::Targets;
use crate::{PlayerId, Target};

/// A touch is believed from this many metres, and so many more for each second that its pose is old.
const TOUCH_RANGE: f32 = 1.5;
const TOUCH_DRIFT: f32 = 3.0;
/// The least seconds between two touches of another player's hand, so that it cannot flood with events.
const TOUCH_PAUSE: f32 = 0.2;

/// All that the rules depend on.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub targets: Targets<'a>,
    /// The viewer's.
    pub consent: &'a Consent,
    pub replicas: &'a ById<Replica>,
}

impl Rules<'_> {
    /// Whether `holder` may put a hand on a `spot` of the target, `closed` or open.
    pub fn allows(self, holder: PlayerId, target: Target, spot: Vec3, closed: bool) -> bool {
        match target {
            Target::Body(held, _) => self.targets.part(target, spot).is_some_and(|part| {
                self.parts(holder, held).allows(if closed { part } else { part.touch_only() })
            }),
            Target::Object(id) => (self.targets.objects.get(id))
                .is_some_and(|object| self.consent.admits(object, holder)),
        }
    }

    /// Whether `holder` may offer a palm to `other`: they may touch both of their hands.
    pub fn allows_offer(self, holder: PlayerId, other: PlayerId) -> bool {
        Side::BOTH
            .iter()
            .all(|&side| self.allows(holder, Target::hand(other, side), Vec3::ZERO, false))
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
    pub fn validate(self, holder: PlayerId, side: Side, claimed: Hold) -> Result<Hold, Release> {
        let targets = self.targets;
        let Some(target) = claimed.target() else {
            let is_welcome = matches!(claimed, Hold::Offered(to) if self.allows_offer(holder, to));
            return Ok(if is_welcome { claimed } else { Hold::Free });
        };
        let player = targets
            .snapshot
            .get(holder)
            .filter(|_| targets.contains(target))
            .ok_or(Release::Gone)?;
        let hold = match claimed {
            Hold::Grabbed { placement, clasp, .. } => {
                let placement = targets.validate_spot(target, placement).ok_or(Release::Gone)?;
                Hold::Grabbed { target, placement, clasp }
            }
            Hold::Touching { spot, .. } => {
                targets.validate_spot(target, Isometry::at(spot)).ok_or(Release::Gone)?;
                let gap = targets
                    .locate(target, Isometry::at(spot))
                    .map(|it| it.position.distance(player.palm(side).position));
                let is_near = gap.is_none_or(|gap| gap < TOUCH_RANGE + TOUCH_DRIFT * player.delay);
                is_near.then_some(claimed).ok_or(Release::TooFar)?
            }
            hold => hold,
        };
        let spot = targets.spot_of(hold, player, side).unwrap_or_default();
        let is_allowed = self.allows(holder, target, spot, hold.held().is_some());
        if is_allowed { Ok(hold) } else { Err(Release::Forbidden) }
    }

    fn part_under(self, holder: PlayerId, side: Side, hold: Hold) -> Option<Parts> {
        let (target, player) = (hold.target()?, self.targets.snapshot.get(holder)?);
        self.targets.part(target, self.targets.spot_of(hold, player, side)?)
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
        let verdict = hand.ended.map_or_else(|| self.validate(player, side, hand.claimed), Err);
        let last = std::mem::replace(&mut hand.accepted, verdict.unwrap_or_default());
        hand.touch_pause = (hand.touch_pause - self.targets.snapshot.elapsed).max(0.0);
        let is_new = hand.accepted.touched().is_some_and(|it| Some(it) != last.touched());
        if is_new && player != self.targets.snapshot.viewer {
            match hand.touch_pause > 0.0 {
                true => hand.accepted = Hold::Free,
                false => hand.touch_pause = TOUCH_PAUSE,
            }
        }
        let (before, grip) = (last.held(), |target| Grip { player, side, target });

        let touched = hand.accepted.touched();
        let ended = last.touched().filter(|&target| Some(target) != touched);
        events.extend(ended.map(|target| Event::TouchEnded(grip(target))));
        if before != hand.accepted.held() {
            let reason = verdict.err().filter(|_| hand.claimed.held() == before).unwrap_or(reason);
            events.extend(before.map(|target| Event::Released(grip(target), reason)));
            events.extend(hand.accepted.held().map(|target| Event::Grabbed(grip(target))));
        }
        let begun = touched.filter(|&target| Some(target) != last.touched());
        events.extend(begun.map(|target| Event::Touched(grip(target))));

        let refusal = hand.claimed.held().filter(|_| verdict == Err(Release::Forbidden));
        if let Some(target) = refusal.filter(|&target| !hand.refused && before != Some(target)) {
            let viewer = self.targets.snapshot.viewer;
            let asks_viewer = target.player() == Some(viewer) && !self.consent.is_blocked(player);
            if player == viewer || asks_viewer {
                events.push(Event::Refused(grip(target)));
            }
        }
        hand.refused = refusal.is_some();
        hand.part = self.part_under(player, side, hand.claimed);
        hand
    }
}
