//! Decides who gets our poses how often, or in a relayed room, whose we listen to.

use handfast_interaction::{Hold, Target};

use super::Session;
use crate::Subscription;
use crate::pace::{self, Claim, HYSTERESIS, Pace};
use crate::prediction::{Follower, Order};

/// Ticks between plans.
const PLAN_TICKS: u64 = 8;
/// The share of a budget that poses are planned to take. The rest is for holds and messages.
const POSE_SHARE: f64 = 0.85;
/// The most players who are exempt from the budget, and the fewest near streams that are allowed.
const PARTNERS: usize = 8;
/// Metres within which a near stream is wanted.
const NEAR: f32 = 8.0;
/// Bytes that a packet of someone's near and far stream is taken to have.
const STREAM_PACKETS: [usize; 2] = [62, 46];
/// Bytes a second of the far stream and the beacons, for which prediction usually makes room.
const RELAYING: f64 = 220.0;

impl Session {
    pub(super) fn plan(&mut self) {
        if self.publisher.tick() < self.plan_at {
            return;
        }
        self.plan_at = self.publisher.tick() + PLAN_TICKS;
        self.gather_claims();
        if self.is_relayed() {
            let [near, _] = &mut self.streams;
            near.feed.order =
                self.links.iter().map(|link| link.meter.their_order).max().unwrap_or_default();
            self.publisher.reserve = if near.feed.order == Order::Broken { RELAYING } else { 0.0 };
            return self.subscribe();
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
            let is_partner = ours.iter().flatten().any(|target| is_on(target, link.id))
                || theirs
                    .iter()
                    .flatten()
                    .any(|target| is_on(target, self.id) || is_shared(*target));
            // The rate of packets would tell a blocked player how near we are.
            let distance = link.position.map(|there| match link.is_blocked {
                true => f32::MAX,
                false => there.distance(here),
            });
            // A spectator may be looking from anywhere.
            link.wanted_pace =
                distance.map_or(Pace::FULL, |distance| link.wanted_pace.at(distance));
            let is_favoured =
                if is_relayed { link.is_subscribed } else { link.feed.pace == link.wanted_pace };
            let distance =
                distance.unwrap_or(f32::MAX) / if is_favoured { HYSTERESIS } else { 1.0 };
            self.claims.push(Claim { index, distance, is_partner, pace: link.wanted_pace });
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

    fn subscribe(&mut self) {
        let [near, far] = STREAM_PACKETS;
        let budget = POSE_SHARE * f64::from(self.settings.download_budget) / 8.0;
        let spare = budget - self.links.len() as f64 * Pace::SLOWEST.cost(far);
        let allowed = ((spare / Pace::FULL.cost(near)) as usize).max(PARTNERS);
        // While a crowd joins, its greetings take the place of all but the partners' streams.
        let strangers = self.links.iter().filter(|link| !link.handshake.is_confirmed).count();
        let allowed = allowed.saturating_sub(strangers);
        for (rank, claim) in self.claims.iter().enumerate() {
            let link = &mut self.links[claim.index];
            let is_wanted = claim.is_partner || rank < allowed && claim.distance < NEAR;
            if std::mem::replace(&mut link.is_subscribed, is_wanted) != is_wanted {
                let change = if is_wanted { Subscription::Start } else { Subscription::Stop };
                self.subscriptions.push_back(change(link.id));
                if let Some(presence) = &mut link.presence {
                    // The gap that this makes is no fault of the path.
                    presence.replica.follower = Follower::default();
                }
            }
        }
    }
}

/// What a hand is on or drawn to. One that only brushes past makes nobody a partner.
fn lasting_target(hold: Hold) -> Option<Target> {
    hold.target().filter(|_| !matches!(hold, Hold::Touching { resting: false, .. }))
}
