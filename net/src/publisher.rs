//! Our own body on its way out: sampled on a steady tick, and encoded once for everyone.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton};
use handfast_interaction::{BasePose, HoldState};

use crate::link::repeat::Repeat;
use crate::pace::{Pace, STILL_TICKS, TICK};
use crate::prediction::{Order, Predictor};
use crate::wire::face::Face;
use crate::wire::packet::{Encoded, FRAMING, Frame, Number, Stamp};
use crate::wire::pose::{self, Context, Detail, Payload, Rounded};
use crate::{Expressions, limits};

/// Bytes a second that a body may take, framing included. Larger poses are sent less often.
const POSE_RATE: f64 = 1640.0;
/// Seconds for which poses may run over that rate before they are thinned.
const POSE_BURST: f64 = 0.3;
/// The longest that large poses stretch a tick, in seconds.
const LONGEST_TICK: f64 = 1.5 * TICK;
/// A tick may come this many seconds early, since frames never fall exactly on it.
const EARLY: f64 = 0.003;
/// Ticks between the copies of a still body's pose, for anyone who missed it.
const REFRESH_TICKS: u64 = 60;
/// An origin that turns further than this in one frame has made a snap turn, in radians.
const SNAP_TURN: f32 = 0.17;

/// What the local player is doing in one frame. The default is a spectator at the origin.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Publication<'a> {
    /// The body, in world space. A spectator has none, and sees from the origin.
    pub pose: Option<&'a BasePose>,
    /// The tracking space in the world. Its velocity is worked out from frame to frame.
    pub origin: Isometry,
    /// Whether the player has just jumped to another place, which others see as a cut.
    pub teleported: bool,
    /// Both hands' holds. Only a new version is sent.
    pub holds: [HoldState; 2],
    /// The face. It travels with the pose.
    pub expressions: Expressions,
}

impl<'a> Publication<'a> {
    /// A body in world space, with free hands, whose tracking space is at the origin.
    pub fn new(pose: &'a BasePose) -> Self {
        Self { pose: Some(pose), ..Self::default() }
    }
}

#[derive(Debug)]
struct Body {
    pose: Pose,
    context: Context,
}

#[derive(Debug)]
pub struct Publisher {
    /// Goes with the next pose that is published.
    pub payload: Payload,
    /// Bytes a second of [`POSE_RATE`] that are spent on other things.
    pub reserve: f64,
    /// The last that was published.
    latest: Body,
    has_body: bool,
    published_at: f64,
    /// The one that frames are made of. It changes only when the body has moved.
    sampled: Body,
    version: u64,
    /// The tick in which it was taken.
    sampled_in: u64,
    /// By [`Detail`], with the version that it is of.
    encoded: [(u64, Vec<u8>); 2],
    predictor: Predictor,
    tick: u64,
    ticked_at: f64,
    next_tick: f64,
    /// When the poses so far will have been paid for at [`POSE_RATE`].
    paid_at: f64,
    has_complained: bool,
}

impl Publisher {
    pub fn new(skeleton: &Skeleton) -> Self {
        let body = || Body { pose: Pose::rest(skeleton), context: Context::default() };
        Self {
            payload: Payload::new(),
            reserve: 0.0,
            latest: body(),
            has_body: false,
            published_at: f64::NEG_INFINITY,
            sampled: body(),
            version: 1,
            sampled_in: 0,
            encoded: [0, 0].map(|version| (version, Vec::with_capacity(pose::CAPACITY))),
            predictor: Predictor::new(),
            tick: 0,
            ticked_at: f64::NEG_INFINITY,
            next_tick: f64::NEG_INFINITY,
            paid_at: f64::NEG_INFINITY,
            has_complained: false,
        }
    }

    pub fn publish(&mut self, now: f64, publication: &Publication) {
        let in_world = |position: Vec3| position.abs().max_element() <= limits::WORLD;
        let origin = publication.origin.checked().filter(|origin| in_world(origin.position));
        let is_sound = |pose: &BasePose| pose.is_finite() && in_world(pose[Bone::Hips].position);
        let Some(origin) = origin.filter(|_| publication.pose.is_none_or(is_sound)) else {
            if !std::mem::replace(&mut self.has_complained, true) {
                log::warn!("not sending a pose that is not finite or is outside the world");
            }
            return;
        };
        let Body { pose, context } = &mut self.latest;
        if let Some(published) = publication.pose {
            pose.clone_from(published);
        }
        let elapsed = (now - self.published_at) as f32;
        let moved = origin * context.origin.inverse();
        if publication.teleported || origin == context.origin {
            context.velocity = Vec3::ZERO;
        } else if elapsed > 0.0 && moved.rotation.xyz().length() < SNAP_TURN / 2.0 {
            // Measured at the head, about which a turn pivots without taking the player anywhere.
            let head = pose[Bone::Head].position;
            let before = context.origin * origin.local(head);
            context.velocity = ((head - before) / elapsed).clamp_length_max(limits::SPEED);
        }
        if publication.teleported {
            // However many come between two ticks, they make one cut.
            context.cuts = (self.sampled.context.cuts + 1) % 4;
        }
        context.origin = origin;
        context.face = Face::round(publication.expressions);
        context.payload.clone_from(&self.payload);
        (self.has_body, self.published_at) = (publication.pose.is_some(), now);
    }

    /// Where the player is.
    pub fn position(&self) -> Vec3 {
        let Body { pose, context } = &self.latest;
        if self.has_body { pose[Bone::Hips].position } else { context.origin.position }
    }

    /// Starts a tick if one is due, and returns the time that its packets are stamped with.
    pub fn start_tick(&mut self, now: f64, skeleton: &Skeleton) -> Option<f64> {
        if now < self.next_tick - EARLY {
            return None;
        }
        let time = if self.published_at > self.ticked_at { self.published_at } else { now };
        // Frames that are slower than ticks skip some, so that the slower paces keep their rates.
        let ticks = ((now - self.ticked_at + EARLY) / TICK).clamp(1.0, REFRESH_TICKS as f64);
        (self.tick, self.ticked_at) = (self.tick + ticks as u64, now);
        let is_on_schedule = now - self.next_tick < TICK / 2.0;
        self.next_tick = if is_on_schedule { self.next_tick } else { now } + TICK;
        self.latest.pose.place_joints(skeleton);
        if self.has_body && !self.sampled.is_like(&self.latest) {
            self.sample(time, skeleton);
            let size = self.packet_size() - self.sampled.context.payload.len();
            let cost = size as f64 / (POSE_RATE - self.reserve);
            let paid_at = self.paid_at.max(now - POSE_BURST) + cost;
            self.paid_at = paid_at.min(now + LONGEST_TICK);
            self.next_tick = self.next_tick.max(self.paid_at);
        }
        Some(time)
    }

    /// Makes the latest body the one that is sent.
    fn sample(&mut self, time: f64, skeleton: &Skeleton) {
        self.sampled.pose.clone_from(&self.latest.pose);
        self.sampled.context.clone_from(&self.latest.context);
        (self.version, self.sampled_in) = (self.version + 1, self.tick);
        let rounded = self.sampled.rounded(skeleton, Detail::Fine);
        let (version, bytes) = &mut self.encoded[Detail::Fine as usize];
        *version = self.version;
        rounded.write(bytes, None);
        self.predictor.push(Stamp::of(time), &rounded, bytes.len());
    }

    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The body that frames are made of, if there is one, and a number that changes with it.
    pub fn sampled(&self) -> Option<(&Pose, &Context, u64)> {
        self.has_body.then_some((&self.sampled.pose, &self.sampled.context, self.version))
    }

    /// Bytes in a packet at full detail, lately, when its pose stands alone.
    pub fn packet_size(&self) -> usize {
        self.encoded[Detail::Fine as usize].1.len() + FRAMING
    }

    fn pose(&mut self, detail: Detail, skeleton: &Skeleton) -> &[u8] {
        let (version, bytes) = &mut self.encoded[detail as usize];
        if std::mem::replace(version, self.version) != self.version {
            self.sampled.rounded(skeleton, detail).write(bytes, None);
        }
        bytes
    }

    /// Predicted if `feed` takes runs, and has had all of this one.
    fn pose_for(&mut self, feed: &mut Feed, skeleton: &Skeleton) -> Encoded<'_> {
        // A later copy has another stamp than the one that the forecast was made for.
        let is_fresh = self.sampled_in == self.tick && feed.pace == Pace::FULL;
        let begins_run = self.predictor.predicted().is_none();
        let follows_run = feed.order == Order::Kept && feed.in_run == Some(self.version - 1);
        feed.in_run = (is_fresh && (begins_run || follows_run)).then_some(self.version);
        let (number, is_predicted) =
            (Number::of(self.version), feed.in_run.is_some() && !begins_run);
        let bytes = if is_predicted {
            self.predictor.predicted().unwrap_or_default()
        } else {
            self.pose(feed.pace.detail(), skeleton)
        };
        Encoded { number, is_predicted, bytes }
    }

    /// The frame that is due on `feed` in this tick, which then counts as sent.
    pub fn frame(&mut self, feed: &mut Feed, skeleton: &Skeleton) -> Option<(Frame<'_>, Pace)> {
        let waited = feed.sent_at.map_or(u64::MAX, |sent_at| self.tick - sent_at);
        if waited < feed.pace.ticks() {
            return None;
        }
        let content = (self.version, feed.pace.detail());
        if feed.content.replace(content) != Some(content) || !self.has_body {
            feed.repeat = Repeat::NOW;
        }
        let has_pose = self.has_body && feed.repeat.take(self.tick, 1..=REFRESH_TICKS);
        if !has_pose && waited < STILL_TICKS {
            return None;
        }
        feed.sent_at = Some(self.tick);
        let frame = match (has_pose, self.has_body) {
            (true, _) => Frame::Pose(self.pose_for(feed, skeleton)),
            (false, true) => Frame::Still,
            (false, false) => Frame::Absent,
        };
        Some((frame, feed.pace))
    }
}

impl Body {
    fn rounded(&self, skeleton: &Skeleton, detail: Detail) -> Rounded {
        Rounded::new(&self.pose, skeleton, &self.context, detail)
    }

    fn is_like(&self, other: &Self) -> bool {
        let (a, b) = (&self.context, &other.context);
        pose::are_alike(&self.pose, &other.pose)
            && (a.cuts, a.face, &a.payload) == (b.cuts, b.face, &b.payload)
            && a.velocity.abs_diff_eq(b.velocity, 0.005)
            && a.origin.position.abs_diff_eq(b.origin.position, 0.005)
            && a.origin.rotation.abs_diff_eq(b.origin.rotation, 0.002)
    }
}

/// The frames that go to one recipient.
#[derive(Debug)]
pub struct Feed {
    pub pace: Pace,
    /// How poses arrive at the other end. It stays unknown where there are to be no runs.
    pub order: Order,
    /// The version of the last pose, if it went as part of a run.
    in_run: Option<u64>,
    /// The tick of the last frame.
    sent_at: Option<u64>,
    /// The version and detail of the last pose.
    content: Option<(u64, Detail)>,
    repeat: Repeat,
}

impl Feed {
    pub fn new(pace: Pace) -> Self {
        Self {
            pace,
            order: Order::Unknown,
            in_run: None,
            sent_at: None,
            content: None,
            repeat: Repeat::NOW,
        }
    }

    /// Sends the pose again, even if it has not changed.
    pub fn refresh(&mut self) {
        self.repeat.hasten();
    }
}

/// Our own holds, encoded once for every packet of a tick.
#[derive(Debug)]
pub struct OwnHolds {
    pub states: [HoldState; 2],
    pub encoded: [Vec<u8>; 2],
}

impl OwnHolds {
    pub fn new() -> Self {
        Self { states: Default::default(), encoded: Side::BOTH.map(|_| Vec::with_capacity(32)) }
    }

    pub fn encode(&mut self, time: f64) {
        for side in Side::BOTH {
            crate::wire::hold::encode(&mut self.encoded[side], &self.states[side], time);
        }
    }
}
