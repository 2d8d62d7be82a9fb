//! Decides who gets our poses how often, or in a relayed room, in what order players count.

use handfast_interaction::{Hold, Target};

use super::Session;
use crate::link::reception::Tier;
use crate::pace::{self, Claim, HYSTERESIS, Pace};

/// Ticks between plans.
const PLAN_TICKS: u64 = 8;
/// The share of the upload budget that poses are planned to take. The rest is for holds and messages.
const POSE_SHARE: f64 = 0.85;
/// The most players who are exempt from the budget.
pub const PARTNERS: usize = 8;
/// Players within this many metres count as equally near, so that a huddle's order is steady.
const TOUCHING: f32 = 0.5;

impl Session {
    pub(super) fn plan(&mut self, now: f64) {
        if self.publisher.tick() < self.plan_at {
            return;
        }
        self.plan_at = self.publisher.tick() + PLAN_TICKS;
        self.gather_claims();
        if self.is_relayed() {
            self.plan_prediction();
            self.take_census(now);
            self.subscribe(now);
            self.has_new_correspondents = true;
            return self.plan_greetings(now);
        }
        let budget = POSE_SHARE * f64::from(self.settings.upload_budget) / 8.0;
        pace::fit(&mut self.claims, self.publisher.packet_size(), budget);
        for claim in &self.claims {
            self.links[claim.index].feed.pace = claim.pace;
        }
    }

    /// Lists what every player would get if there were no budget, the most deserving first.
    fn gather_claims(&mut self) {
        let (here, is_relayed) = (self.publisher.position(), self.is_relayed());
        let ours = self.holds.states.map(|state| lasting_target(state.hold));
        self.claims.clear();
        for (index, link) in self.links.iter_mut().enumerate() {
            let theirs = link.holds.theirs.map(|state| lasting_target(state?.hold));
            let is_on =
                |target: &Target, id| matches!(*target, Target::Body(player, _) if player == id);
            let is_shared =
                |target| matches!(target, Target::Object(_)) && ours.contains(&Some(target));
            let is_partner = std::mem::take(&mut link.is_attended)
                || ours.iter().flatten().any(|target| is_on(target, link.id))
                || theirs
                    .iter()
                    .flatten()
                    .any(|target| is_on(target, self.id) || is_shared(*target));
            // The rate of packets would tell a blocked player how near we are.
            let distance = link.position.map(|there| match link.is_blocked {
                true => f32::MAX,
                false => there.distance(here).max(TOUCHING),
            });
            // A spectator may be looking from anywhere.
            link.wanted_pace =
                distance.map_or(Pace::FULL, |distance| link.wanted_pace.at(distance));
            // What someone has, they keep until they are clearly further off than a rival.
            let favour = match link.reception.tier {
                _ if !is_relayed && link.feed.pace != link.wanted_pace => 1.0,
                Tier::Near if is_relayed => HYSTERESIS * HYSTERESIS.sqrt(),
                Tier::Near => HYSTERESIS,
                Tier::Far => HYSTERESIS.sqrt(),
                Tier::Region | Tier::Room => 1.0,
            };
            let distance = distance.unwrap_or(f32::MAX) / favour;
            let tie = link.id.0.abs_diff(self.id.0);
            self.claims.push(Claim {
                index,
                distance,
                tie,
                is_partner,
                pace: link.wanted_pace,
                tier: link.reception.tier,
            });
        }
        pace::rank(&mut self.claims);
        for (rank, claim) in self.claims.iter_mut().enumerate() {
            claim.is_partner &= rank < PARTNERS;
            self.links[claim.index].is_partner = claim.is_partner;
            if claim.is_partner {
                claim.pace = Pace::FULL;
            }
        }
    }
}

/// What a hand is on or drawn to. One that only brushes past makes nobody a partner.
fn lasting_target(hold: Hold) -> Option<Target> {
    hold.target().filter(|_| !matches!(hold, Hold::Touching { resting: false, .. }))
}
