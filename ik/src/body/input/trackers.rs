//! Trackers that come and go: a lost one is held, fades to the estimate, and fades back in.

use glam::{Quat, Vec3A};

use crate::body::tuning::*;
use crate::isometry::IsometryA;
use crate::limb::Weighted;
use crate::math::{arc, flat, ramp, small_turn, smoothing, smoothstep};
use crate::{Isometry, Pose, Role, Side, Skeleton};

/// One tracker, smoothed over its losses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tracker {
    /// Where it is or, while it is lost, where it is taken to be.
    pub pose: IsometryA,
    /// Against the estimate, from 0 to 1.
    pub weight: f32,
    /// How many metres it was seen to move in the last update, and how many radians to turn.
    pub step: f32,
    pub turn: f32,
    /// The change of position in that update.
    moved: Vec3A,
    /// While it is lost: the velocity that it has left, beside its neighbour's.
    coasting: Vec3A,
    /// And its spin about the vertical, beside the body's, in rad/s.
    spin: f32,
    /// Its rotation before the last update.
    turned_from: Quat,
    /// The weight before easing.
    presence: f32,
    lost_for: f32,
    /// Seconds until `pose` is back on a tracker that was found.
    returning: f32,
    sample: IsometryA,
    /// Whether the last sample was derived from another tracker.
    is_derived: bool,
}

impl Tracker {
    /// Blends the tracker with the `estimate`, which is made only when it is needed.
    #[inline]
    pub fn or(&self, estimate: impl FnOnce() -> IsometryA) -> IsometryA {
        match self.weight {
            1.0.. => self.pose,
            0.0 => estimate(),
            weight => estimate().lerp(self.pose, weight),
        }
    }

    pub fn weighted(&self) -> Weighted {
        Weighted { pose: self.pose, weight: self.weight }
    }

    /// Whether `pose` is a guess, and not the tracker's own.
    #[inline]
    pub fn is_guessed(&self) -> bool {
        self.presence > 0.0 && self.returning > 0.0
    }

    /// How much of a guess that is, from 0 to 1. It grows during a loss, and shrinks in the return.
    #[inline]
    pub fn doubt(&self) -> f32 {
        (self.returning * FADE_IN.recip()).min(1.0) * self.weight
    }

    /// Where the tracker was in the last frame, unless it was lost.
    pub fn last_sample(&self) -> Option<Vec3A> {
        (self.presence > 0.0 && self.lost_for == 0.0).then_some(self.sample.position)
    }

    /// How many radians it turned about the vertical in its last update, if those are few.
    fn yaw(&self) -> f32 {
        let turn = self.pose.rotation * self.turned_from.conjugate();
        2.0 * turn.y * turn.w.signum()
    }

    /// `shown` is where its bone was drawn in the last frame, if there was one.
    #[inline]
    fn update(&mut self, sample: IsometryA, is_derived: bool, shown: Option<&Isometry>, cx: Frame) {
        if let Some(&shown) = shown.filter(|_| self.presence == 0.0 || self.lost_for > BLINK) {
            (self.pose, self.sample, self.returning) = (shown.into(), sample, FADE_IN);
        }
        let before = self.pose.position;
        self.turned_from = if self.presence > 0.0 { self.pose.rotation } else { sample.rotation };
        if std::mem::replace(&mut self.is_derived, is_derived) != is_derived && shown.is_some() {
            (self.sample, self.returning) = (sample, FADE_IN);
        }
        if self.returning > 0.0 {
            // It keeps pace with the tracker, and closes the gap on top of that.
            if self.lost_for == 0.0 {
                self.pose.position += sample.position - self.sample.position;
                self.pose.rotation =
                    sample.rotation * self.sample.rotation.conjugate() * self.pose.rotation;
            }
            let gap = self.pose.position.distance(sample.position);
            let time = (gap / (RETURN_SPEED * cx.leg)).min(LONGEST_RETURN).max(self.returning);
            self.pose = self.pose.lerp(sample, (cx.elapsed / time).min(1.0));
            self.returning = (time - cx.elapsed).max(0.0);
        } else {
            self.pose = sample;
        }
        self.moved = if self.presence > 0.0 { self.pose.position - before } else { Vec3A::ZERO };
        (self.sample, self.lost_for) = (sample, 0.0);
        self.presence = (self.presence + cx.elapsed * FADE_IN.recip()).min(1.0);
    }

    /// It goes along with a neighbour that has moved by `drift` and round with a body that has turned
    /// by `yaw`, and coasts to a stop beside those.
    fn update_lost(&mut self, drift: Vec3A, yaw: f32, cx: Frame) {
        let Frame { elapsed, leg, last_elapsed } = cx;
        if self.lost_for == 0.0 {
            let own = self.moved / last_elapsed.max(1e-3) - drift / elapsed.max(1e-3);
            // One that had not moved at all was frozen already.
            let share = if self.moved == Vec3A::ZERO { 0.0 } else { COASTING_SHARE };
            self.coasting = (own * share).clamp_length_max(RETURN_SPEED * leg);
            let spin = self.yaw() / last_elapsed.max(1e-3) - yaw / elapsed.max(1e-3);
            self.spin = if share > 0.0 { spin.clamp(-MAX_TURN_SPEED, MAX_TURN_SPEED) } else { 0.0 };
        }
        self.coasting *= 1.0 - smoothing(elapsed, COASTING_LAG);
        self.moved = drift + self.coasting * elapsed;
        self.pose.position += self.moved;
        self.spin *= 1.0 - smoothing(elapsed, SPINNING_LAG);
        self.pose.rotation =
            (small_turn(Vec3A::Y * (yaw + self.spin * elapsed)) * self.pose.rotation).normalize();
        self.lost_for += elapsed;
        // A skipped sample or two is made up for as quickly.
        self.returning = self.returning.max(self.lost_for).min(FADE_IN);
        let fading = (self.lost_for - HOLD_TIME).clamp(0.0, elapsed);
        self.presence = (self.presence - fading / FADE_OUT).max(0.0);
    }
}

#[derive(Clone, Copy)]
struct Frame {
    /// The seconds of this frame, and of the one before.
    elapsed: f32,
    last_elapsed: f32,
    /// In metres.
    leg: f32,
}

/// All the trackers.
#[derive(Clone, Debug, Default)]
pub(crate) struct TrackerSet {
    trackers: [Tracker; Role::COUNT],
    last_elapsed: f32,
}

impl TrackerSet {
    /// Takes in one frame's samples. Without a `last` pose, they get full weight at once.
    pub fn update(
        &mut self,
        samples: &[Option<IsometryA>; Role::COUNT],
        skeleton: &Skeleton,
        floor: f32,
        elapsed: f32,
        last: Option<&Pose>,
    ) {
        let frame = Frame {
            elapsed: if last.is_some() { elapsed } else { FADE_IN },
            last_elapsed: std::mem::replace(&mut self.last_elapsed, elapsed),
            leg: skeleton.leg_length(Side::Left),
        };
        let mut is_lost = [false; Role::COUNT];
        for role in Role::ALL {
            let tracker = &mut self.trackers[role as usize];
            let own = samples[role as usize];
            let derived = || {
                let side = role.bone().side().filter(|&side| role == Role::foot(side))?;
                Some(foot_under(samples[Role::knee(side) as usize]?, skeleton, side, floor))
            };
            let Some(sample) = own.or_else(derived) else {
                is_lost[role as usize] = tracker.presence > 0.0;
                continue;
            };
            let before = tracker.last_sample().map_or(sample, |_| tracker.sample);
            tracker.step = before.position.distance(sample.position);
            tracker.turn =
                (8.0 * (1.0 - before.rotation.dot(sample.rotation).abs())).max(0.0).sqrt();
            tracker.update(sample, own.is_none(), last.map(|last| &last[role.bone()]), frame);
            tracker.weight = smoothstep(tracker.presence);
        }
        for role in Role::ALL.into_iter().filter(|&role| is_lost[role as usize]) {
            let (drift, yaw) = (self.drift(role, samples), self.yaw(samples));
            let tracker = &mut self.trackers[role as usize];
            tracker.update_lost(drift, yaw, frame);
            tracker.weight = smoothstep(tracker.presence);
            tracker.moved *= f32::from(tracker.presence > 0.0);
            (tracker.step, tracker.turn) = (0.0, 0.0);
        }
    }

    /// How many radians the body turned in this frame: the mean of its live trackers, so that a look
    /// round counts for little, and a pirouette in full.
    fn yaw(&self, samples: &[Option<IsometryA>; Role::COUNT]) -> f32 {
        let live = self.trackers.iter().zip(samples).filter(|(_, sample)| sample.is_some());
        let (sum, count) =
            live.fold((0.0, 0.0), |(sum, count), (it, _)| (sum + it.yaw(), count + 1.0));
        sum / f32::max(count, 1.0)
    }

    /// How far the rest of the body takes a lost tracker along in this frame.
    fn drift(&self, role: Role, samples: &[Option<IsometryA>; Role::COUNT]) -> Vec3A {
        use Role::*;
        let live = |role: Role| samples[role as usize].map(|_| &self[role]);
        let moved = |first, second| live(first).or(live(second)).map(|it| it.moved);
        let trunk = moved(Hips, Head).unwrap_or(self[Head].moved);
        match role {
            Head => moved(Chest, Hips).unwrap_or_default(),
            Hips => moved(Chest, Head).unwrap_or(trunk),
            Chest => trunk,
            LeftHand | RightHand => live(Hips).map_or(trunk, |hips| {
                let swing = Vec3A::Y.cross(self[role].pose.position - hips.pose.position);
                let level = flat(hips.moved) + swing * hips.yaw() * HAND_BY_TURN;
                level.with_y(live(Head).unwrap_or(hips).moved.y)
            }),
            // The body travels on one foot or the other.
            LeftFoot | RightFoot => {
                let other = live(if role == LeftFoot { RightFoot } else { LeftFoot });
                flat(trunk + (trunk - other.map_or(trunk, |it| it.moved)) * FOOT_BY_OTHER)
            }
            LeftKnee => self[LeftFoot].moved,
            RightKnee => self[RightFoot].moved,
            LeftElbow => self[LeftHand].moved,
            RightElbow => self[RightHand].moved,
        }
    }
}

impl std::ops::Index<Role> for TrackerSet {
    type Output = Tracker;

    #[inline]
    fn index(&self, role: Role) -> &Tracker {
        &self.trackers[role as usize]
    }
}

/// The foot at the end of a tracked `shin`. Under an upright shin it lies flat near the floor.
fn foot_under(shin: IsometryA, skeleton: &Skeleton, side: Side, floor: f32) -> IsometryA {
    let (foot, up) = (shin.shifted(skeleton.offset(side.foot())), shin.rotation * Vec3A::Y);
    let low = ramp((foot.position.y - floor) / skeleton.leg_length(side), FLAT_FOOT);
    let flat = IsometryA { rotation: arc(up, Vec3A::Y) * shin.rotation, ..foot };
    foot.lerp(flat, low * ramp(up.y, [0.3, 0.7]))
}
