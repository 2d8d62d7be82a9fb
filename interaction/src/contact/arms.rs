//! Solves every attached arm, minimising the gap from each palm to its spot.
//!
//! An arm may hold an arm that moves, so they are solved in passes. Each pass finds every goal
//! before it moves any arm, and so chains and rings come out the same whoever is solved first.

use arrayvec::ArrayVec;
use glam::{Quat, Vec3};
use handfast_ik::{Arm, ArmMemory, Bone, Capsule, PlacedArm, Side, Wrist};

use super::attachment::ArmInput;
use super::blend::{Aim, Blends};
use super::clasps::{Crossing, Joined};
use super::limiter::Limiter;
use super::mutual::{self, LastArm, Partner, SharedContact};
use crate::per_player::PerHand;
use crate::poses::ShownPoses;
use crate::proximity::Proximity;
use crate::snapshot::HandIndex;
use crate::targets::MAX_FREE_SHIFT;
use crate::{Clasp, PlayerId, Target};

/// An arm that holds an arm that holds it needs several passes; most need one.
const MAX_PASSES: usize = 12;
/// Two such arms can swing each other to and fro, so later passes go only half of the way.
const UNDAMPED_PASSES: usize = 4;
/// An arm is solved again if its goal has moved by this many metres, or turned by 20 times as
/// many radians.
const TOLERANCE: f32 = 1e-4;

#[derive(Debug, Default)]
pub(super) struct Arms {
    memory: PerHand<Option<Memory>>,
    /// In order of hand. Kept so that a frame allocates nothing.
    jobs: Vec<Job>,
    /// The two arms of each shared contact, as they were placed to find it.
    placed: Vec<PlacedArm>,
}

/// What one arm keeps from frame to frame.
#[derive(Clone, Copy, Debug, Default)]
struct Memory {
    ik: ArmMemory,
    limiter: Limiter,
    contact: Option<SharedContact>,
    goal: Option<Goal>,
    /// How the hand crosses one that it holds alone.
    crossing: Crossing,
    /// From the palm to the point that its clasp joins, in world space.
    pivot: Vec3,
    /// Whom the arm is round, or is coming back from being round.
    embraced: Option<PlayerId>,
}

/// One arm's work in this frame.
#[derive(Debug)]
struct Job {
    hand: HandIndex,
    /// Every pass starts from the last frame's memory, and writes this.
    next: Memory,
    aim: Aim,
    /// Whether the arm is yet to be solved for the goal in `next`.
    stale: bool,
    /// From the shared contact to where the palm got in the first pass.
    miss: Vec3,
    /// The job of the hand that it shares the contact with.
    other: usize,
    /// Which of the arms that are already placed is this one.
    placed: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Goal {
    aim: Aim,
    turn: Turn,
}

#[derive(Clone, Copy, Debug)]
enum Turn {
    /// On a body, a hand may spin about its palm's normal, which spares the wrist.
    Facing {
        normal: Vec3,
        veer: Veer,
    },
    Exactly(Quat),
}

/// A hand's turn about its own back.
#[derive(Clone, Copy, Debug)]
enum Veer {
    Radians(f32),
    /// What a clasp needs, with a hand on this side that is turned so.
    Into(Clasp, Side, Quat),
}

impl Goal {
    fn halfway_to(self, mut next: Self) -> Self {
        next.aim.palm = self.aim.palm.midpoint(next.aim.palm);
        if let (Turn::Facing { normal: last, .. }, Turn::Facing { normal, .. }) =
            (self.turn, &mut next.turn)
        {
            *normal = (last + *normal).normalize_or(*normal);
        }
        next
    }

    fn is_near(&self, other: &Self) -> bool {
        let turned = match (self.turn, other.turn) {
            (Turn::Facing { normal: a, .. }, Turn::Facing { normal: b, .. }) => {
                a.distance(b) * self.aim.weight
            }
            _ => 0.0,
        };
        turned < 20.0 * TOLERANCE && self.aim.palm.distance(other.aim.palm) < TOLERANCE
    }
}

impl Arms {
    pub fn step(&mut self, input: ArmInput, blends: &mut Blends, shown: &mut ShownPoses) {
        self.list_jobs(input, blends);
        self.solve_shared_contacts(input);
        for pass in 0..MAX_PASSES {
            for index in 0..self.jobs.len() {
                let job = &self.jobs[index];
                let warm_start = (pass == 0).then(|| self.warm_start(input, job.hand)).flatten();
                let goal = warm_start.or_else(|| self.goal(input, job, shown, pass));
                let job = &mut self.jobs[index];
                job.stale =
                    pass == 0 || goal.zip(job.next.goal).is_some_and(|(a, b)| !a.is_near(&b));
                if job.stale {
                    let last = job.next.goal.filter(|_| pass >= UNDAMPED_PASSES);
                    job.next.goal =
                        goal.map(|goal| last.map_or(goal, |last| last.halfway_to(goal)));
                }
            }
            if !self.jobs.iter().any(|job| job.stale) {
                break;
            }
            for job in self.jobs.iter_mut().filter(|job| job.stale) {
                let Some(last) = &self.memory[job.hand] else { continue };
                let placed = job.placed.take().map(|arm| &self.placed[arm]);
                let palm = job.solve(input, last, placed, blends, shown);
                if let Some(contact) = job.next.contact.as_ref().filter(|_| pass == 0) {
                    job.miss = palm + last.pivot - contact.point;
                }
            }
        }
        for &Job { hand, ref next, aim, .. } in &self.jobs {
            self.memory[hand] = Some(*next);
            blends.record(hand, input.body(hand.player), aim, input.snapshot.elapsed);
        }
    }

    /// An arm has work while it is attached or may be nudged, and until it is back in its placed pose.
    fn list_jobs(&mut self, input: ArmInput, blends: &Blends) {
        self.memory.align(input.snapshot);
        self.jobs.clear();
        for hand in input.snapshot.hands() {
            let busy = input.attachments.get(hand).is_some()
                || input.nudges.get(hand).is_some()
                || blends.is_running(hand)
                || self.memory[hand].as_ref().is_some_and(|it| it.limiter.is_lagging());
            if busy && input.snapshot.players[hand.player].visible {
                self.memory[hand].get_or_insert_default();
                let (next, aim) = (Memory::default(), Aim { palm: Vec3::ZERO, weight: 0.0 });
                self.jobs.push(Job {
                    hand,
                    next,
                    aim,
                    stale: true,
                    miss: Vec3::ZERO,
                    other: 0,
                    placed: None,
                });
            } else {
                self.memory[hand] = None;
            }
        }
    }

    fn job_of(&self, hand: HandIndex) -> usize {
        self.jobs.partition_point(|job| job.hand < hand)
    }

    /// Solves each mutual hold once, for both of its hands.
    fn solve_shared_contacts(&mut self, input: ArmInput) {
        self.placed.clear();
        self.placed.reserve(self.jobs.len());
        for index in 0..self.jobs.len() {
            let hand = self.jobs[index].hand;
            let Some(other) = input.attachments.mutual(hand).filter(|&other| hand < other) else {
                continue;
            };
            let (Some(own), Some(theirs)) = (&self.memory[hand], &self.memory[other]) else {
                continue;
            };
            let unchanged = ![hand, other].iter().any(|it| input.attachments.changed.contains(it));
            let last = own.contact.as_ref().filter(|_| unchanged);
            let clasp = input.clasps.get(hand).map_or(Clasp::SideBySide, |it| it.wanted);
            let partners = [hand, other].map(|it| partner(input, it));
            let arms = [own, theirs].map(|it| LastArm { memory: &it.ik, pivot: it.pivot });
            let (contact, arms) =
                mutual::solve(partners, clasp, arms, last, input.snapshot.elapsed);
            let other = self.job_of(other);
            let halves = [(index, other, contact), (other, index, contact.reversed())];
            for ((own, other, contact), arm) in halves.into_iter().zip(arms) {
                let job = &mut self.jobs[own];
                job.next.contact = Some(contact);
                (job.other, job.placed) = (other, Some(self.placed.len()));
                self.placed.push(arm);
            }
        }
    }

    /// An arm that holds a moving arm starts from the last frame's goal, which is nearer to the
    /// answer than the placed pose is.
    fn warm_start(&self, input: ArmInput, hand: HandIndex) -> Option<Goal> {
        let attachment = input.attachments.get(hand)?;
        let lasting = attachment.closed && attachment.hand.is_none() && attachment.age > 0.0;
        let (true, Target::Body(player, bone)) = (lasting, attachment.target) else { return None };
        let held = HandIndex { player: input.snapshot.index_of(player)?, side: bone.side()? };
        input.attachments.get(held).and(self.memory[hand].as_ref()?.goal)
    }

    /// What a hand's attachment asks of it, given the arms as they are `shown` so far.
    fn goal(&self, input: ArmInput, job: &Job, shown: &ShownPoses, pass: usize) -> Option<Goal> {
        let (attachment, side) = (input.attachments.get(job.hand)?, job.hand.side);
        let joined = input.clasps.get(job.hand).filter(|it| Some(it.other) == attachment.hand);
        let (contact, reciprocal) =
            (job.next.contact.as_ref(), input.attachments.reciprocal(job.hand));
        let veer = match (joined, contact) {
            (None, _) => Veer::Radians(0.0),
            (Some(_), Some(contact)) => Veer::Radians(contact.veers[0]),
            (Some(Joined { other, wanted, .. }), None) => {
                Veer::Into(wanted, other.side, shown.get(other.player)[other.side.hand()].rotation)
            }
        };
        let (mut weight, facing) = (attachment.weight(), |normal| Turn::Facing { normal, veer });
        let (point, turn) = match (reciprocal, contact) {
            // While the other hand is still blending in, this one stays on it instead.
            (Some((_, back)), Some(contact)) if back.age >= attachment.age => {
                let mut point = contact.point;
                if back.age == attachment.age {
                    point += make_up(job.miss, self.jobs[job.other].miss);
                }
                (point, facing(contact.normal))
            }
            // Being held moves nobody.
            (Some((_, back)), None) if back.closed => return None,
            // Both hands are attracted: this one covers the distance that the other does not.
            (Some((other, back)), None) if !attachment.closed => {
                let theirs = input.body(other.player).palm(other.side);
                let priority = mutual::priority([other, job.hand].map(|it| partner(input, it)));
                weight *= 1.0 - back.weight() * priority;
                (theirs.position, facing(theirs.rotation * Vec3::Y))
            }
            _ => {
                let spot = input.locate(attachment, shown)?;
                let their_pivot = joined.map_or(Vec3::ZERO, |Joined { other, .. }| {
                    shown.get(other.player)[other.side.hand()].rotation * input.clasps.pivot(other)
                });
                let turn = match attachment.target {
                    Target::Body(..) => facing(spot.rotation * Vec3::NEG_Y),
                    Target::Object(_) => Turn::Exactly(spot.rotation),
                };
                (spot.position + their_pivot, turn)
            }
        };
        let palm = match &self.memory[job.hand] {
            _ if !attachment.closed => {
                input.body(job.hand.player).palm(side).position.lerp(point, weight)
            }
            // Until the arm is solved, the last frame tells best how the hand will be turned.
            Some(last) if pass == 0 => point - last.pivot,
            _ => point - job.next.pivot,
        };
        Some(Goal { aim: Aim { palm, weight }, turn })
    }
}

impl Job {
    /// Blends the goal in, solves the arm and limits its speed. Returns where the palm is.
    fn solve(
        &mut self,
        input: ArmInput,
        last: &Memory,
        placed: Option<&PlacedArm>,
        blends: &Blends,
        shown: &mut ShownPoses,
    ) -> Vec3 {
        let (HandIndex { player, side }, elapsed) = (self.hand, input.snapshot.elapsed);
        let (body, shown) = (input.body(player), shown.edit(player));
        self.aim = blends.aim(self.hand, body, self.next.goal.map(|goal| goal.aim));
        if blends.is_free(self.hand) {
            let tracked = body.palm(side).position - input.nudges.offset(self.hand);
            self.aim.palm = limit_shift(input, self.hand, tracked, self.aim.palm);
        }
        self.next.embraced = match input.attachments.get(self.hand).map(|it| it.target) {
            Some(Target::Body(id, bone)) if (Bone::Spine..=Bone::UpperChest).contains(&bone) => {
                Some(id)
            }
            _ => last.embraced.filter(|_| blends.is_running(self.hand)),
        };
        self.next.crossing = last.crossing;

        if self.aim.weight > 0.0 {
            let is_ready = |arm: &&PlacedArm| {
                arm.target() == self.aim.palm
                    && self.aim.weight == 1.0
                    && self.next.embraced.is_none()
            };
            let arm = match placed.filter(is_ready) {
                Some(arm) => arm,
                None => {
                    let torsos = obstacles(input, self.hand, self.next.embraced);
                    let mut arm = Arm::new(body.skeleton, side, self.aim.palm, elapsed);
                    (arm.weight, arm.obstacles) = (self.aim.weight, &torsos);
                    &arm.place(&body, &last.ik)
                }
            };
            arm.finish(self.next.wrist(arm, side), shown, &mut self.next.ik);
        }
        self.next.limiter = last.limiter;
        self.next.limiter.apply(
            body.skeleton,
            input.nudges.unmoved(self.hand, &body),
            shown,
            side,
            elapsed,
        );
        if self.next.limiter.is_lagging() {
            self.next.ik.resume_from(body.skeleton, shown, side);
        }
        self.next.pivot = shown[side.hand()].rotation * input.clasps.pivot(self.hand);
        shown.palm(body.skeleton, side).position
    }
}

impl Memory {
    /// The wrist with which a placed `arm` comes nearest to the goal's turn.
    fn wrist(&mut self, arm: &PlacedArm, side: Side) -> Wrist {
        match self.goal.map(|goal| goal.turn) {
            None => arm.posed(),
            Some(Turn::Exactly(rotation)) => arm.turned(rotation),
            Some(Turn::Facing { normal, veer }) => {
                let wrist = arm.facing(normal);
                let radians = match veer {
                    Veer::Radians(radians) => radians,
                    Veer::Into(clasp, other, theirs) => {
                        self.crossing.veer(clasp, [side, other], [arm.rotation(wrist), theirs])
                    }
                };
                arm.veered(wrist, radians)
            }
        }
    }
}

/// Keeps an open `palm` near to where it is `tracked`, and meanwhile out of the part that it touches.
fn limit_shift(input: ArmInput, hand: HandIndex, tracked: Vec3, palm: Vec3) -> Vec3 {
    let near = |palm| tracked.move_towards(palm, MAX_FREE_SHIFT);
    let touched = input.attachments.get(hand).filter(|it| it.hand.is_none() && near(palm) != palm);
    let Some(Target::Body(id, bone)) = touched.map(|it| it.target) else { return near(palm) };
    let Some(body) = input.snapshot.index_of(id).map(|it| input.body(it)) else {
        return near(palm);
    };
    let flesh = body.skeleton.capsule(bone).placed(body[bone]);
    (0..6).fold(near(palm), |palm, _| {
        let skin = Proximity::to_capsule(&flesh, palm);
        near(palm - skin.normal * skin.distance.min(0.0))
    })
}

/// What an arm goes round, the most important first: its own torso, and that of whom it holds.
fn obstacles(input: ArmInput, hand: HandIndex, embraced: Option<PlayerId>) -> ArrayVec<Capsule, 2> {
    let torso = |player| Arm::torso(input.body(player).skeleton, &input.body(player));
    let index = |id| input.snapshot.index_of(id);
    if let Some(partner) = embraced.and_then(index) {
        // An embrace has to clear their whole width.
        let (chest, mut theirs) =
            (input.body(partner).skeleton.capsule(Bone::UpperChest), torso(partner));
        theirs.radius += 0.5 * chest.start.distance(chest.end);
        return [theirs, torso(hand.player)].into();
    }
    let held = input.attachments.get(hand).and_then(|it| it.target.player()).and_then(index);
    std::iter::once(hand.player).chain(held).map(torso).collect()
}

fn partner(input: ArmInput<'_>, hand: HandIndex) -> Partner<'_> {
    Partner::new(input.body(hand.player), hand.side, input.clasps.pivot(hand))
}

/// How far a hand goes to make up for the other's miss: the one that misses less does.
fn make_up(own_miss: Vec3, other_miss: Vec3) -> Vec3 {
    let [own, other] = [own_miss, other_miss].map(|miss| miss.length_squared().powi(2));
    other_miss * (other / (own + other).max(f32::MIN_POSITIVE))
}
