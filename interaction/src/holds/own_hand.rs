//! Turns the controls of one of the viewer's hands into its hold.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Reach, Side};

use super::replica::HandReplica;
use super::rules::Rules;
use super::search::{Dwell, Search};
use super::{HandInput, Hold, Release};
use crate::{Player, Settings, Target};

/// A hand that closes just before it arrives still takes hold, for this many seconds.
const EARLY_GRAB: f32 = 0.2;
/// For this long it still answers a hand that takes it, whose grab may have been on its way.
const ANSWER_WINDOW: f32 = 2.0;
/// A hand that has let go of a player is not drawn to any for this many seconds.
const COOLDOWN: f32 = 1.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OwnHand {
    /// From 0 to 1; see [`Interaction::magnetization`](crate::Interaction::magnetization).
    pub magnetization: f32,
    /// Why the hand let go in this frame.
    pub release: Option<Release>,
    /// The target that the controls last named.
    named: Option<Target>,
    /// Seconds since the grip closed.
    closed_for: f32,
    /// Seconds since the target went out of reach.
    too_far_for: f32,
    /// Whether the grip has taken hold since it closed. It does so only once.
    grabbed: bool,
    /// The seconds left of [`COOLDOWN`].
    cooldown: f32,
    dwell: Dwell,
}

/// What one hand decides on in one frame.
#[derive(Clone, Copy)]
pub(super) struct HandContext<'a> {
    pub rules: Rules<'a>,
    pub me: &'a Player<'a>,
    pub side: Side,
    pub replica: &'a HandReplica,
    pub input: HandInput,
    pub settings: &'a Settings,
}

impl OwnHand {
    /// The hand's hold for this frame.
    pub fn update(&mut self, context: HandContext) -> Hold {
        let HandContext { rules, me, input, replica, .. } = context;
        let (hold, elapsed) = (replica.claimed, rules.targets.snapshot.elapsed);
        let renamed =
            input.target.is_some() && input.target != self.named && input.target != hold.held();
        self.named = input.target;
        self.release = None;
        let on_player = hold.held().and_then(Target::player).is_some();
        self.cooldown = if on_player { COOLDOWN } else { (self.cooldown - elapsed).max(0.0) };
        self.closed_for = if input.grip { self.closed_for + elapsed } else { 0.0 };
        self.grabbed &= input.grip && !renamed;
        if let Some(target) = hold.held().filter(|_| self.grabbed) {
            self.release = self.must_let_go(context, target);
            if self.release.is_none() {
                self.magnetization = f32::from(rules.allows(me.id, target));
                return context.toggle_slide().unwrap_or(hold);
            }
        }
        (self.too_far_for, self.magnetization) = (0.0, 0.0);
        let late = input.target.is_none() && self.closed_for > ANSWER_WINDOW;
        if self.grabbed || late { Hold::Free } else { self.search(context) }
    }

    fn search(&mut self, context: HandContext) -> Hold {
        let HandContext { rules, me, side, input, replica, .. } = context;
        let (search, elapsed) = (Search { rules, me, side }, rules.targets.snapshot.elapsed);
        let current = replica.claimed.target();
        let found = match input.target {
            Some(target) => search.measure(target),
            None if self.closed_for > EARLY_GRAB + elapsed => search.nearest_holder(),
            None => search.best(current),
        };
        let Some(found) = found.filter(|found| found.target.player() != Some(me.id)) else {
            self.dwell = Dwell::default();
            return Hold::Free;
        };
        let dwelt = self.dwell.update(&found, elapsed) || current == Some(found.target);
        let cooling = self.cooldown > 0.0 && found.target.player().is_some();
        if input.grip {
            (self.grabbed, self.magnetization) = (true, f32::from(found.allowed));
            Hold::Grabbed { target: found.target, placement: found.spot }
        } else if found.allowed && found.magnetization > 0.0 && dwelt && !cooling {
            self.magnetization = found.magnetization.min(1.0);
            Hold::Attracted(found.target)
        } else {
            Hold::Free
        }
    }

    fn must_let_go(&mut self, context: HandContext, target: Target) -> Option<Release> {
        let HandContext { rules, me, side, replica, input, settings } = context;
        if !rules.targets.contains(target) {
            return Some(Release::Gone);
        }
        if matches!(target, Target::Object(id) if rules.targets.objects.is_lost(id)) {
            return Some(Release::Taken);
        }
        // A partner's answer to my move takes a round trip, and I walk on meanwhile.
        let partner = context.partner(target);
        let round_trip = partner.map_or(0.0, |partner| 2.0 * partner.delay);
        let speed = partner.map_or(0.0, |it| it.velocity.length()).max(me.velocity.length());
        let allowed = settings.release_distance + speed * round_trip;
        let far = input.target.is_none() && context.shortfall(target) > Some(allowed);
        self.too_far_for =
            if far { self.too_far_for + rules.targets.snapshot.elapsed } else { 0.0 };
        let too_far =
            (self.too_far_for > settings.release_after + round_trip).then_some(Release::TooFar);
        rules.ending(me.id, side, replica).or(too_far)
    }
}

impl<'a> HandContext<'a> {
    /// The player whom I hold, or another who owns what I carry.
    fn partner(self, target: Target) -> Option<&'a Player<'a>> {
        let object = self.rules.targets.object(target).filter(|it| it.object().movable);
        let partner = target.player().or(object.and_then(|it| it.owner()));
        self.rules.targets.snapshot.get(partner.filter(|&partner| partner != self.me.id)?)
    }

    /// How many metres my arm is too short for its hold, if the target is drawn. Placement would
    /// hide that, so it is left out.
    fn shortfall(self, target: Target) -> Option<f32> {
        let mine = self.shortfall_of(self.me, self.side, self.replica.claimed)?;
        // What we carry together never leaves my hand on my screen. That we have walked apart shows
        // only in the arms of its owner.
        let owner = self.partner(target).filter(|_| target.player().is_none());
        let theirs = Side::BOTH.into_iter().filter_map(|side| {
            let hold = self.rules.replicas.get(owner?.id)?.hands[side].accepted;
            self.shortfall_of(owner?, side, hold).filter(|_| hold.held() == Some(target))
        });
        Some(theirs.min_by(f32::total_cmp).map_or(mine, |theirs| theirs.max(mine)))
    }

    fn shortfall_of(self, player: &Player, side: Side, hold: Hold) -> Option<f32> {
        let targets = self.rules.targets;
        let spot = hold.spot(targets, player.palm(side), side)?;
        let placed = hold.held()?.player().and_then(|held| {
            let base = targets.snapshot.get(held)?.pose[Bone::Hips].position;
            Some(targets.shown.of(held)?[Bone::Hips].position - base)
        });
        let point = targets.locate(hold.held()?, spot)?.position - placed.unwrap_or(Vec3::ZERO);
        Some(Reach::towards(player.skeleton, player.pose, side, point).excess(point))
    }

    /// The hold that starts or ends a slide, if the button has changed.
    fn toggle_slide(self) -> Option<Hold> {
        let (targets, palm) = (self.rules.targets, self.me.palm(self.side));
        match self.replica.claimed {
            Hold::Grabbed { target, placement } if self.input.slide => {
                let rotation = targets.frame(target)?.rotation;
                let position =
                    palm.position - rotation * placement.position * targets.scale(target);
                Some(Hold::Sliding { target, anchor: Isometry::new(position, rotation) })
            }
            hold @ Hold::Sliding { target, .. } if !self.input.slide => {
                Some(Hold::Grabbed { target, placement: hold.spot(targets, palm, self.side)? })
            }
            _ => None,
        }
    }
}
