//! Spends a relayed room's download budget: the nearer a player, the finer the stream.
//!
//! It goes first to what everyone is sent, then to the nearest few, to the regions in sight, to far
//! streams, and last to more near streams. A room that fits on far streams needs no regions.

use std::collections::VecDeque;

use arrayvec::ArrayVec;
use glam::Vec3;
use handfast_interaction::Target;

use super::Session;
use super::plan::PARTNERS;
use super::strangers::PROMPT;
use crate::link::Link;
use crate::link::reception::Tier;
use crate::pace::{Claim, HYSTERESIS};
use crate::replica::Replica;
use crate::{Region, Stream, Subscription};

/// Metres within which a near stream is wanted, a far stream in a crowd, and a region's trails.
const NEAR: f32 = 8.0;
const FAR: f32 = 18.0;
const SIGHT: f32 = 30.0;
/// The share of the budget that is planned. The rest is for what comes in bursts.
const SHARE: f64 = 0.92;
/// The share that must be left after a new stream, so that the last one does not come and go.
const MARGIN: f64 = 0.015;
/// The greatest share that other packets can take from the streams.
const CHATTER: f64 = 0.2;
/// The seconds for which a near and a far stream go on after they were wanted, while their body
/// falls back to the delay of the next coarser one.
const LINGER: [f64; 2] = [1.2, 4.0];
/// The share of the budget that they may take beyond the plan.
const LINGER_SHARE: f64 = 0.06;
/// The most far streams beyond the plan that keep couples in step.
const COMPANIONS: usize = 6;
/// The most players with streams of their own. A relay allows each player 1,100 subscriptions.
const MOST_REFINED: usize = 480;

/// The regions on each side of ours that can be in sight.
const RADIUS: i32 = (SIGHT * HYSTERESIS / Region::SIDE) as i32 + 1;
const SPAN: usize = 2 * RADIUS as usize + 1;

/// A value for each of the regions around ours.
struct Surroundings<T> {
    centre: Region,
    values: [T; SPAN * SPAN],
}

impl<T: Copy + Default> Surroundings<T> {
    fn new(position: Vec3) -> Self {
        Self { centre: Region::of(position), values: [T::default(); SPAN * SPAN] }
    }

    fn regions(&self) -> impl Iterator<Item = Region> + use<T> {
        let (Region { x, z }, offsets) = (self.centre, || -RADIUS..=RADIUS);
        offsets().flat_map(move |dx| offsets().map(move |dz| Region { x: x + dx, z: z + dz }))
    }

    fn get(&mut self, region: Region) -> Option<&mut T> {
        let along = |offset| usize::try_from(offset + RADIUS).ok().filter(|&it| it < SPAN);
        let index = along(region.x - self.centre.x)? * SPAN + along(region.z - self.centre.z)?;
        Some(&mut self.values[index])
    }
}

/// What is left of the budget, in bytes a second.
struct Spare {
    left: f64,
    margin: f64,
}

impl Spare {
    fn covers(&self, cost: f64, is_new: bool) -> bool {
        self.left - cost >= if is_new { self.margin } else { 0.0 }
    }

    fn take(&mut self, cost: f64, is_new: bool) -> bool {
        let is_covered = self.covers(cost, is_new);
        self.left -= if is_covered { cost } else { 0.0 };
        is_covered
    }
}

#[derive(Debug)]
pub struct Listening {
    /// For the transport to carry out.
    pub changes: VecDeque<Subscription>,
    regions: ArrayVec<Region, { SPAN * SPAN }>,
    is_crowded: bool,
    /// Bytes on the wire of what is no stream and no avatar: since the last plan, and in a second.
    pub chatter: usize,
    chatter_rate: f64,
    planned_at: f64,
}

impl Listening {
    pub fn new() -> Self {
        Self {
            changes: VecDeque::with_capacity(2 * SPAN * SPAN),
            regions: ArrayVec::new(),
            is_crowded: false,
            chatter: 0,
            chatter_rate: 0.0,
            planned_at: f64::NEG_INFINITY,
        }
    }

    /// Stops listening to the streams that are this player's alone.
    pub fn drop_streams(&mut self, link: &mut Link) {
        [Tier::Near, Tier::Far].into_iter().for_each(|tier| self.set_own(link, tier, None));
    }

    /// Starts or stops a player's near or far stream.
    fn set_own(&mut self, link: &mut Link, tier: Tier, wanted_at: Option<f64>) {
        let had = std::mem::replace(&mut link.reception.wanted_at[tier as usize], wanted_at);
        let stream = if tier == Tier::Near { Stream::Near } else { Stream::Far };
        self.set(stream(link.id), had.is_some(), wanted_at.is_some());
    }

    fn set(&mut self, stream: Stream, had: bool, is_wanted: bool) {
        let change = if is_wanted { Subscription::Start } else { Subscription::Stop };
        self.changes.extend((had != is_wanted).then_some(change(stream)));
    }

    fn set_regions(&mut self, wanted: ArrayVec<Region, { SPAN * SPAN }>) {
        let had = std::mem::replace(&mut self.regions, wanted.clone());
        had.iter().for_each(|it| self.set(Stream::Region(*it), true, wanted.contains(it)));
        wanted.iter().for_each(|it| self.set(Stream::Region(*it), had.contains(it), true));
    }

    /// Averages over about a second.
    fn measure_chatter(&mut self, now: f64) -> f64 {
        let elapsed = now - std::mem::replace(&mut self.planned_at, now);
        self.chatter_rate *= (-elapsed).exp();
        self.chatter_rate += std::mem::take(&mut self.chatter) as f64;
        self.chatter_rate
    }
}

impl Session {
    pub(super) fn subscribe(&mut self, now: f64) {
        let budget = f64::from(self.settings.download_budget) / 8.0;
        let chatter = self.listening.measure_chatter(now).min(CHATTER * budget);
        let mut spare = Spare { left: SHARE * budget - chatter, margin: MARGIN * budget };
        let is_nearest = |claim: &&Claim| claim.is_partner || claim.distance < NEAR;
        let nearest = self.claims.iter().take(PARTNERS).take_while(is_nearest).count();

        let mut all_far = 0.0;
        for (rank, claim) in self.claims.iter_mut().enumerate() {
            let reception = &self.links[claim.index].reception;
            claim.tier = if rank < nearest { Tier::Near } else { Tier::Room };
            spare.left -= reception.cost(Tier::Room);
            match claim.tier {
                Tier::Near => spare.left -= reception.cost(Tier::Near) + reception.cost(Tier::Far),
                _ => all_far += reception.cost(Tier::Far),
            }
        }
        let unheard = self.census.unheard_cost(now, self.links.len());
        let is_crowded = self.links.len() > MOST_REFINED
            || !spare.covers(all_far + unheard, self.listening.is_crowded);
        self.listening.is_crowded = is_crowded;

        if is_crowded || !self.census.is_complete(now) {
            self.choose_regions(&mut spare);
        } else {
            self.listening.set_regions(ArrayVec::new());
        }
        spare.left -= unheard
            + if is_crowded && self.has_many_to_greet() { CHATTER * budget - chatter } else { 0.0 };
        self.refine(Tier::Far, if is_crowded { FAR } else { f32::INFINITY }, &mut spare);
        self.refine(Tier::Near, NEAR, &mut spare);
        if is_crowded {
            self.keep_couples_in_step();
        }
        spare.left += LINGER_SHARE * budget;
        self.carry_out(now, spare);
    }

    /// Whether greetings are about to take their whole share, as after joining or a teleport.
    fn has_many_to_greet(&self) -> bool {
        let nearest = self.claims.iter().take(self.settings.acquaintances);
        nearest.filter(|claim| !self.links[claim.index].handshake.is_wanted).count() > PROMPT / 2
    }

    /// The nearest regions that fit, occupied or not, so that whoever walks in is heard at once.
    fn choose_regions(&mut self, spare: &mut Spare) {
        let here = self.publisher.position();
        let mut costs = Surroundings::<f64>::new(here);
        for link in &self.links {
            if let Some(cost) = link.position.and_then(|there| costs.get(Region::of(there))) {
                *cost += link.reception.cost(Tier::Region);
            }
        }
        let is_new = |region: &Region| !self.listening.regions.contains(region);
        let distance = |it: &Region| it.distance(here) / if is_new(it) { 1.0 } else { HYSTERESIS };
        let in_sight = costs.regions().map(|it| (distance(&it), it)).filter(|it| it.0 <= SIGHT);
        let mut in_sight: ArrayVec<_, { SPAN * SPAN }> = in_sight.collect();
        in_sight.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let fits = |it: &Region| spare.take(costs.get(*it).map_or(0.0, |cost| *cost), is_new(it));
        let chosen: ArrayVec<_, _> = in_sight.into_iter().map(|it| it.1).take_while(fits).collect();

        let mut is_chosen = Surroundings::<bool>::new(here);
        chosen.iter().for_each(|&it| is_chosen.get(it).into_iter().for_each(|it| *it = true));
        for claim in &mut self.claims {
            let region = self.links[claim.index].position.map(Region::of);
            if region.and_then(|it| is_chosen.get(it)).is_some_and(|it| *it) {
                claim.tier = claim.tier.min(Tier::Region);
            }
        }
        self.listening.set_regions(chosen);
    }

    /// Raises players within `reach` metres to `tier`, the nearest first, while the budget lasts.
    fn refine(&mut self, tier: Tier, reach: f32, spare: &mut Spare) {
        for claim in self.claims.iter_mut().take(MOST_REFINED).filter(|claim| claim.tier > tier) {
            let reception = &self.links[claim.index].reception;
            // When all are to have it, there are no trails for the last to fall back on.
            let is_new = reception.tier > tier && reach.is_finite();
            if claim.distance >= reach || !spare.take(reception.cost(tier), is_new) {
                return;
            }
            claim.tier = tier;
        }
    }

    /// Gives a far stream to those who are held by someone who has one. They would otherwise dance
    /// two seconds behind their partners.
    fn keep_couples_in_step(&mut self) {
        let mut held = ArrayVec::<_, MOST_REFINED>::new();
        let mut allowed = COMPANIONS;
        for claim in self.claims.iter_mut().take(MOST_REFINED) {
            let link = &self.links[claim.index];
            if claim.tier <= Tier::Far {
                let targets = link.holds.theirs.iter().flatten().filter_map(|it| it.hold.held());
                targets.filter_map(Target::player).for_each(|it| _ = held.try_push(it));
            } else if allowed > 0 && held.contains(&link.id) {
                (claim.tier, allowed) = (Tier::Far, allowed - 1);
            }
        }
    }

    fn carry_out(&mut self, now: f64, mut spare: Spare) {
        for &Claim { index, tier, .. } in &self.claims {
            let link = &mut self.links[index];
            let before = std::mem::replace(&mut link.reception.tier, tier);
            if before != tier && before.min(tier) <= Tier::Far {
                link.update_replica(self.settings.shows_crowd);
                link.replica_mut().into_iter().for_each(Replica::change_stream);
            }
            for stream in [Tier::Near, Tier::Far] {
                let last = link.reception.wanted_at[stream as usize];
                let lingers = |at: &f64| {
                    now - at < LINGER[stream as usize]
                        && spare.take(link.reception.cost(stream), false)
                };
                let wanted_at = if tier <= stream { Some(now) } else { last.filter(lingers) };
                self.listening.set_own(link, stream, wanted_at);
            }
        }
    }
}
