//! Trackers that come and go: a lost one is held, fades to the estimate, and fades back in.

use glam::Vec3A;

use crate::body::tuning::{FADE_IN, FADE_OUT, FLAT_FOOT, HOLD_TIME, TURN_LEVER};
use crate::isometry::IsometryA;
use crate::limb::Weighted;
use crate::math::{arc, ramp, smoothstep};
use crate::{Role, Side, Skeleton};

/// One tracker, smoothed over its losses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tracker {
    /// Where it is or, while it is lost, where it is taken to be.
    pub pose: IsometryA,
    /// Against the estimate, from 0 to 1.
    pub weight: f32,
    /// How many metres `pose` moved in the last update, with its turn counted in.
    pub step: f32,
    /// The change of position in that update.
    moved: Vec3A,
    /// The weight before easing.
    presence: f32,
    lost_for: f32,
    /// Seconds until `pose` is back on a tracker that was found.
    returning: f32,
    sample: Vec3A,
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

    /// Where the tracker was in the last frame, unless it was lost.
    pub fn last_sample(&self) -> Option<Vec3A> {
        (self.presence > 0.0 && self.lost_for == 0.0).then_some(self.sample)
    }

    #[inline]
    fn update(&mut self, sample: IsometryA, is_derived: bool, elapsed: f32) {
        let before = self.pose.position;
        if std::mem::replace(&mut self.is_derived, is_derived) != is_derived {
            (self.sample, self.returning) = (sample.position, FADE_IN);
        }
        if self.presence > 0.0 && self.returning > elapsed {
            // It keeps pace with the tracker, and closes the gap on top of that.
            if self.lost_for == 0.0 {
                self.pose.position += sample.position - self.sample;
            }
            self.pose = self.pose.lerp(sample, elapsed / self.returning);
            self.returning -= elapsed;
        } else {
            (self.pose, self.returning) = (sample, 0.0);
        }
        self.moved = if self.presence > 0.0 { self.pose.position - before } else { Vec3A::ZERO };
        (self.sample, self.lost_for) = (sample.position, 0.0);
        self.presence = (self.presence + elapsed * FADE_IN.recip()).min(1.0);
    }

    fn update_lost(&mut self, drift: Vec3A, elapsed: f32) {
        self.pose.position += drift;
        self.moved = drift;
        self.lost_for += elapsed;
        // A skipped sample or two is made up for as quickly.
        self.returning = self.returning.max(self.lost_for).min(FADE_IN);
        let fading = (self.lost_for - HOLD_TIME).clamp(0.0, elapsed);
        self.presence = (self.presence - fading / FADE_OUT).max(0.0);
    }
}

/// All the trackers.
#[derive(Clone, Debug, Default)]
pub(crate) struct TrackerSet([Tracker; Role::COUNT]);

impl TrackerSet {
    /// Takes in one frame's samples. The `first` get full weight at once.
    pub fn update(
        &mut self,
        samples: &[Option<IsometryA>; Role::COUNT],
        skeleton: &Skeleton,
        floor: f32,
        elapsed: f32,
        first: bool,
    ) {
        for role in Role::ALL {
            let drift = neighbour(role).map_or(Vec3A::ZERO, |neighbour| self[neighbour].moved);
            let tracker = &mut self.0[role as usize];
            let (before, own) = (tracker.pose.rotation, samples[role as usize]);
            let derived = || {
                let side = role.bone().side().filter(|&side| role == Role::foot(side))?;
                Some(foot_under(samples[Role::knee(side) as usize]?, skeleton, side, floor))
            };
            match own.or_else(derived) {
                Some(sample) => {
                    tracker.update(sample, own.is_none(), if first { FADE_IN } else { elapsed })
                }
                None if tracker.presence > 0.0 => tracker.update_lost(drift, elapsed),
                None => tracker.moved = Vec3A::ZERO,
            }
            let turn = (8.0 * (1.0 - before.dot(tracker.pose.rotation).abs())).max(0.0).sqrt();
            let lever = TURN_LEVER * skeleton.leg_length(Side::Left) * tracker.weight;
            tracker.step = tracker.moved.length() + turn * lever;
            tracker.weight = smoothstep(tracker.presence);
        }
    }
}

impl std::ops::Index<Role> for TrackerSet {
    type Output = Tracker;

    #[inline]
    fn index(&self, role: Role) -> &Tracker {
        &self.0[role as usize]
    }
}

/// The foot at the end of a tracked `shin`. Under an upright shin it lies flat near the floor.
fn foot_under(shin: IsometryA, skeleton: &Skeleton, side: Side, floor: f32) -> IsometryA {
    let (foot, up) = (shin.shifted(skeleton.offset(side.foot())), shin.rotation * Vec3A::Y);
    let low = ramp((foot.position.y - floor) / skeleton.leg_length(side), FLAT_FOOT);
    let flat = IsometryA { rotation: arc(up, Vec3A::Y) * shin.rotation, ..foot };
    foot.lerp(flat, low * ramp(up.y, [0.3, 0.7]))
}

/// The tracker that a lost one moves along with. It comes earlier in [`Role::ALL`].
fn neighbour(role: Role) -> Option<Role> {
    match role {
        Role::Head | Role::LeftFoot | Role::RightFoot => None,
        Role::LeftHand | Role::RightHand | Role::Hips | Role::Chest => Some(Role::Head),
        Role::LeftKnee => Some(Role::LeftFoot),
        Role::RightKnee => Some(Role::RightFoot),
        Role::LeftElbow => Some(Role::LeftHand),
        Role::RightElbow => Some(Role::RightHand),
    }
}
