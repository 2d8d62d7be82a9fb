//! Our own trail: the last two seconds of the body, and when and to whom they go.

use glam::Vec3;
use handfast_ik::Skeleton;
use handfast_interaction::PlayerId;

use crate::pace::Pace;
use crate::publisher::Publisher;
use crate::wire::trail::{self, Footprint, Footprints, POSES};
use crate::{Recipient, Region, limits};

/// Of so many trails, one goes to the whole room, and the rest to the region.
pub const ROLL_CALL: u32 = 3;
/// The values that a [`phase`] can take.
pub const PHASES: u32 = 1 << 24;
/// Footprints between the trails of a player who has heard nobody, and so may not be heard yet.
const ALONE: usize = 3;
/// A teleport of over this many metres is told to the whole room at once.
const LEAP: f32 = 5.0;

/// What we know of the room.
#[derive(Clone, Copy)]
pub struct Company {
    /// The others who have been heard.
    pub count: usize,
    /// Whether any of them has greeted us first, and so has had a trail of ours.
    pub has_found_us: bool,
}

/// How far we have come in joining a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Trails go often, and to the whole room, since there is no sign that anyone gets them.
    Calling,
    /// There is, so the next waits for our own phase. It is still for the whole room.
    Found,
    /// Counts trails. The one at 0 goes to the whole room.
    Settled(u32),
}

#[derive(Debug)]
pub struct Trail {
    footprints: Footprints,
    bytes: Vec<u8>,
    /// The tick of the next footprint, and the footprints from there to the next trail.
    next_tick: u64,
    countdown: usize,
    stage: Stage,
    /// The body's version in the newest footprint, and in the last trail.
    version: u64,
    sent_version: u64,
    /// Where the last trail ended, and its count of teleports.
    sent_from: Option<(Vec3, u8)>,
    /// The first tick in which another trail may go early.
    may_hurry_in: u64,
    phase: u32,
}

/// A number below [`PHASES`] that differs between players, so that those who come together do not
/// send together.
pub fn phase(player: PlayerId) -> u32 {
    (player.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - PHASES.ilog2())) as u32
}

impl Trail {
    pub fn new(me: PlayerId) -> Self {
        Self {
            footprints: Footprints::new(),
            bytes: Vec::with_capacity(trail::CAPACITY),
            next_tick: 0,
            countdown: 0,
            stage: Stage::Calling,
            version: 0,
            sent_version: 0,
            sent_from: None,
            may_hurry_in: 0,
            phase: phase(me),
        }
    }

    /// Takes a footprint if one is due in this tick, and says whom a trail is due to, if anyone.
    pub fn advance(
        &mut self,
        time: f64,
        publisher: &Publisher,
        skeleton: &Skeleton,
        company: Company,
    ) -> Option<Recipient> {
        let (tick, body) = (publisher.tick(), publisher.sampled());
        let place = body.map(|(_, context, _)| (publisher.position(), context.cuts));
        let has_leapt = match (self.sent_from, place) {
            (Some((from, before)), Some((to, cuts))) => before != cuts && from.distance(to) > LEAP,
            (before, now) => before.is_some() != now.is_some(),
        };
        let hurries = has_leapt && tick >= self.may_hurry_in;
        if tick < self.next_tick && !hurries {
            return None;
        }
        // Slow frames skip footprints, and do not put trails off.
        let passed = 1 + tick.saturating_sub(self.next_tick) / Pace::SLOWEST.ticks();
        self.next_tick = tick.min(self.next_tick) + passed * Pace::SLOWEST.ticks();
        self.countdown = self.countdown.saturating_sub(passed as usize);
        match body {
            Some((pose, context, version)) => {
                self.footprints.truncate(POSES - 1);
                self.footprints.insert(0, Footprint::new(time, pose, skeleton, context));
                self.version = version;
            }
            None => self.footprints.clear(),
        }
        if self.countdown == 0 && self.stage == Stage::Calling && company.has_found_us {
            (self.countdown, self.stage) = (self.offset(company.count), Stage::Found);
        }
        if self.countdown > 0 && !hurries {
            return None;
        }
        if hurries && self.countdown > 0 {
            self.may_hurry_in = tick + Pace::TRAIL.ticks();
        }
        self.sent_from = place;
        let is_roll_call = self.schedule(company.count) || has_leapt;
        Some(if is_roll_call {
            Recipient::Room
        } else {
            Recipient::Region(Region::of(publisher.position()))
        })
    }

    /// Sets when the next trail goes, and returns whether this one is for the whole room.
    fn schedule(&mut self, company: usize) -> bool {
        let is_roll_call =
            !matches!(self.stage, Stage::Settled(1..)) || company < limits::MESH_PLAYERS;
        let settled = |turn: u32| Stage::Settled(turn % ROLL_CALL);
        (self.countdown, self.stage) = match self.stage {
            _ if company == 0 => (ALONE, Stage::Calling),
            Stage::Calling => (1 + self.offset(0), settled(self.phase)),
            Stage::Found => (POSES, settled(self.phase)),
            Stage::Settled(turn) => (POSES, settled(turn + 1)),
        };
        is_roll_call
    }

    /// The footprints by which our trails are later than the earliest players'. Of a `company` of
    /// hundreds who came at once, most leave out a trail, to make room for the greetings.
    fn offset(&self, company: usize) -> usize {
        let (least, spread) =
            if company > limits::RELAYED_PLAYERS / 2 { (2, 2 * POSES) } else { (0, POSES) };
        least + (self.phase / ROLL_CALL) as usize % spread
    }

    /// The trail that is due, which then counts as sent. A still body's has one pose.
    pub fn take(&mut self, time: f64) -> Option<&[u8]> {
        let is_still = std::mem::replace(&mut self.sent_version, self.version) == self.version;
        self.encode(time, if is_still { 1 } else { POSES })
    }

    /// The trail so far, for a greeting.
    pub fn peek(&mut self, time: f64) -> Option<&[u8]> {
        self.encode(time, POSES)
    }

    /// `None` without a body. A body so wild that its trail would not fit sends one pose.
    fn encode(&mut self, time: f64, most: usize) -> Option<&[u8]> {
        let newest = self.footprints.get(..1)?;
        trail::write(&mut self.bytes, &self.footprints[..most.min(self.footprints.len())], time);
        if self.bytes.len() > trail::CAPACITY {
            trail::write(&mut self.bytes, newest, time);
        }
        Some(&self.bytes)
    }
}
