//! Turns the controls of one of the viewer's hands into its hold.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Reach, Side};

use super::offer::Offer;
use super::replica::HandReplica;
use super::rules::Rules;
use super::search::{Candidate, Dwell, Search};
use super::touch::{Press, Touch};
use super::{HandInput, Hold, Release};
use crate::clasp::Meeting;
use crate::{Clasp, Player, Settings, Target};

/// A hand that closes just before it arrives still takes hold, for this many seconds.
const EARLY_GRAB: f32 = 0.2;
/// For this long it still answers a hand that takes it, whose grab may have been on its way.
const ANSWER_WINDOW: f32 = 2.0;
/// A hand that has let go of a player is not drawn to any for this many seconds.
const COOLDOWN: f32 = 1.0;
/// A hand has come to something by itself if it moved this many metres towards it in about so many seconds.
const APPROACH: f32 = 0.02;
const APPROACH_LAG: f32 = 0.5;
/// A hand is raised from this share of its player's height above the head's joint, and until it is
/// back at the same above the shoulder.
const RAISED: f32 = 0.06;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OwnHand {
    /// From 0 to 1; see [`Interaction::magnetization`](crate::Interaction::magnetization).
    pub magnetization: f32,
    /// Why the hand let go in this frame.
    pub release: Option<Release>,
    pub touch: Touch,
    offer: Offer,
    /// The target and spot that the controls last named.
    named: (Option<Target>, Option<Vec3>),
    /// The clasp that came of how the hands met.
    clasp: Option<Clasp>,
    /// Seconds since the grip closed.
    closed_for: f32,
    /// Seconds since the target went out of reach.
    too_far_for: f32,
    /// Whether the grip has taken hold since it closed. It does so only once.
    grabbed: bool,
    /// The seconds left of [`COOLDOWN`].
    cooldown: f32,
    dwell: Dwell,
    /// The palm, trailing by [`APPROACH_LAG`].
    trail: Option<Vec3>,
}

/// What one hand decides on in one frame.
#[derive(Clone, Copy)]
pub(super) struct HandContext<'a> {
    pub rules: Rules<'a>,
    pub me: &'a Player<'a>,
    pub side: Side,
    pub replica: &'a HandReplica,
    pub input: HandInput,
    pub press: Option<Press>,
    /// Whether the hand is in a high five.
    pub is_striking: bool,
    pub settings: &'a Settings,
}

impl OwnHand {
    /// The hand's hold for this frame.
    pub fn update(&mut self, context: HandContext) -> Hold {
        let HandContext { rules, me, side, input, replica, .. } = context;
        let (hold, elapsed) = (replica.claimed, rules.targets.snapshot.elapsed);
        let (target, spot) = std::mem::replace(&mut self.named, (input.target, input.spot));
        let is_new = input.target != target && input.target != hold.held();
        let is_moved = input.spot != spot && input.spot.is_some_and(Vec3::is_finite);
        let renamed = input.target.is_some() && (is_new || is_moved);
        self.release = None;
        let palm = me.palm(side).position;
        self.trail = Some(self.trail.map_or(palm, |it| it.lerp(palm, elapsed / APPROACH_LAG)));
        let on_player = hold.held().and_then(Target::player).is_some();
        self.cooldown = if on_player { COOLDOWN } else { (self.cooldown - elapsed).max(0.0) };
        self.closed_for = if input.grip { self.closed_for + elapsed } else { 0.0 };
        self.grabbed &= input.grip && !renamed;
        if let Some(target) = hold.held().filter(|_| self.grabbed) {
            self.release = self.must_let_go(context, target);
            if self.release.is_none() {
                self.magnetization = f32::from(rules.validate(me.id, side, hold).is_ok());
                return self.with_clasp(context, context.toggle_slide().unwrap_or(hold));
            }
        }
        (self.too_far_for, self.magnetization) = (0.0, 0.0);
        let late = input.target.is_none() && self.closed_for > ANSWER_WINDOW;
        if input.grip {
            self.touch.resting = None;
            return if self.grabbed || late { Hold::Free } else { self.close(context) };
        }
        if context.is_striking && matches!(hold, Hold::Offered(_)) {
            hold
        } else {
            self.open(context)
        }
    }

    /// What the search finds, or what the controls name.
    fn find(&self, search: Search, context: HandContext) -> Option<Candidate> {
        let (input, elapsed) = (context.input, context.rules.targets.snapshot.elapsed);
        let found = match input.target {
            Some(target) => search.measure(target, input.spot),
            None if self.closed_for > EARLY_GRAB + elapsed => search.nearest_holder(),
            None => search.best(),
        };
        found.filter(|found| found.target.player() != Some(context.me.id))
    }

    fn close(&mut self, context: HandContext) -> Hold {
        let Some(found) = self.find(Search::new(context), context) else { return Hold::Free };
        (self.grabbed, self.magnetization) = (true, f32::from(found.allowed));
        self.clasp = found.meeting.and_then(|meeting| match meeting {
            // A named hand may be anywhere, so how the two lie says nothing.
            _ if context.input.target.is_some() => {
                Some(Clasp::palm_to_palm([context.side, found.target.as_hand()?.1]))
            }
            Meeting::Clasp(clasp) => Some(clasp),
            Meeting::Over | Meeting::Under => None,
        });
        let hold = Hold::Grabbed { target: found.target, placement: found.spot, clasp: self.clasp };
        self.with_clasp(context, hold)
    }

    /// Whether a `spot` of the target is of someone who may not touch this hand, and who has brought
    /// it there. Taking that for my own touch would let them make me feel theirs.
    fn is_intruded_on(&self, context: HandContext, target: Target, spot: Vec3) -> bool {
        let HandContext { rules, me, side, replica, .. } = context;
        let Some(other) = target.player() else { return false };
        let is_welcome = rules.allows(other, Target::hand(me.id, side), Vec3::ZERO, false);
        let (palm, trail) = (me.palm(side).position, self.trail.unwrap_or(me.palm(side).position));
        let way = rules.targets.frame(target).map(|it| (it * spot - trail).normalize_or_zero());
        let has_come = way.is_some_and(|way| way.dot(palm - trail) > APPROACH);
        !is_welcome && !has_come && replica.claimed.target().and_then(Target::player) != Some(other)
    }

    fn open(&mut self, mut context: HandContext) -> Hold {
        context.press =
            context.press.filter(|it| !self.is_intruded_on(context, it.target, it.spot));
        let (search, elapsed) = (Search::new(context), context.rules.targets.snapshot.elapsed);
        // A hand that lies on the back of mine is nothing that mine could touch or take.
        let mine = Target::hand(context.me.id, context.side);
        let found = self.find(search, context).filter(|it| {
            it.meeting != Some(Meeting::Under)
                && !self.is_intruded_on(context, it.target, it.spot.position)
                && search.lie_on_back_of(mine).all(|hand| hand != it.target)
        });
        if found.is_none() {
            self.dwell = Dwell::default();
        }
        let drawn_to = found.filter(|found| {
            let is_current = match context.replica.claimed {
                Hold::Attracted(target) => target == found.target,
                _ => self.touch.resting.is_some_and(|(target, _)| {
                    target == found.target
                        || target.player().is_some() && target.player() == found.target.player()
                }),
            };
            let dwelt = self.dwell.update(found, elapsed) || is_current;
            let cooling = self.cooldown > 0.0 && found.target.player().is_some();
            found.allowed && found.magnetization > 0.0 && dwelt && !cooling && !found.is_buried
        });
        self.magnetization = drawn_to.map_or(0.0, |found| found.magnetization.min(1.0));
        // A hand that is held does not also touch the one that holds it.
        let touchable = drawn_to.filter(|found| search.holders().all(|it| it != found.target));
        let (touch, offer) = (self.touch.update(context, touchable), self.offer.update(context));
        touch.or(drawn_to.map(|found| Hold::Attracted(found.target))).or(offer).unwrap_or_default()
    }

    /// The `hold` in the clasp that the controls name. Without one, hands that found each other
    /// slip into a hook while they are raised for a turn.
    fn with_clasp(&self, context: HandContext, mut hold: Hold) -> Hold {
        let HandContext { me, side, input, .. } = context;
        if let Hold::Grabbed { target, clasp, .. } = &mut hold
            && target.as_hand().is_some()
        {
            let level = if *clasp == Some(Clasp::Hook) { side.upper_arm() } else { Bone::Head };
            let is_raised = me.palm(side).position.y
                > me.pose[level].position.y + RAISED * me.skeleton.height();
            let may_slip = input.target.is_none() && self.clasp.is_some_and(|it| it < Clasp::Hook);
            *clasp = input.clasp.or((may_slip && is_raised).then_some(Clasp::Hook)).or(self.clasp);
        }
        hold
    }

    fn must_let_go(&mut self, context: HandContext, target: Target) -> Option<Release> {
        let HandContext { rules, me, side, replica, input, settings, .. } = context;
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
        let spot = hold.spot(targets, player, side)?;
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
            Hold::Grabbed { target, placement, .. } if self.input.slide => {
                let rotation = targets.frame(target)?.rotation;
                let position =
                    palm.position - rotation * placement.position * targets.scale(target);
                Some(Hold::Sliding { target, anchor: Isometry::new(position, rotation) })
            }
            hold @ Hold::Sliding { target, .. } if !self.input.slide => {
                let placement = hold.spot(targets, self.me, self.side)?;
                Some(Hold::Grabbed { target, placement, clasp: None })
            }
            _ => None,
        }
    }
}
