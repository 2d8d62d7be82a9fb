//! Trackers that come and go: a lost one is held, fades to the estimate, and fades back.

use glam::{Quat, Vec3A};

use crate::math::{rotate, smoothstep};
use crate::{Isometry, Role, Trackers};

/// Seconds for which a lost tracker is still believed.
const HOLD: f32 = 0.2;
/// Seconds in which it then gives way to the estimate.
const FADE_OUT: f32 = 0.5;
/// Seconds in which a tracker that is found takes over again.
const FADE_IN: f32 = 0.25;
/// A sample further than this from the origin, in metres, counts as lost.
const FURTHEST: f32 = 1e6;

/// A pose in the solver's own number format.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Frame {
    pub position: Vec3A,
    pub rotation: Quat,
}

impl Frame {
    /// The same with a unit rotation, or `None` if the numbers cannot be a tracker's pose.
    #[inline]
    pub fn checked(pose: Isometry) -> Option<Self> {
        let Self { position, rotation } = pose.into();
        let sound = position.length_squared() < FURTHEST * FURTHEST
            && (0.25..4.0).contains(&rotation.length_squared());
        sound.then(|| Self { position, rotation: rotation.normalize() })
    }

    #[inline]
    pub fn lerp(self, other: Self, amount: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, amount),
            rotation: self.rotation.lerp(other.rotation, amount),
        }
    }

    /// Takes a point of this frame to the outer space.
    #[inline]
    pub fn place(self, point: impl Into<Vec3A>) -> Vec3A {
        self.position + rotate(self.rotation, point.into())
    }

    /// Takes a point of the outer space to this frame.
    #[inline]
    pub fn local(self, point: Vec3A) -> Vec3A {
        rotate(self.rotation.conjugate(), point - self.position)
    }

    /// The frame at `offset` in this one, turned alike.
    #[inline]
    pub fn shifted(self, offset: impl Into<Vec3A>) -> Self {
        Self { position: self.place(offset), ..self }
    }

    /// This frame, turned about its own axes.
    #[inline]
    pub fn turned(self, by: Quat) -> Self {
        Self { rotation: self.rotation * by, ..self }
    }

    /// This frame, taken from `outer` to the space around that.
    pub fn within(self, outer: Self) -> Self {
        Self { position: outer.place(self.position), rotation: outer.rotation * self.rotation }
    }
}

impl From<Isometry> for Frame {
    #[inline]
    fn from(Isometry { position, rotation }: Isometry) -> Self {
        Self { position: position.into(), rotation }
    }
}

impl From<Frame> for Isometry {
    #[inline]
    fn from(Frame { position, rotation }: Frame) -> Self {
        Self::new(position.into(), rotation)
    }
}

/// What one tracker has to say.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sense {
    /// Where it is or, while it is lost, where it is taken to be.
    pub frame: Frame,
    /// How far it is believed, from 0 to 1.
    pub weight: f32,
    /// How far `frame` moved in the last update.
    moved: Vec3A,
    /// The weight before easing.
    presence: f32,
    lost_for: f32,
    /// Seconds until `frame` is back on a tracker that was found.
    returning: f32,
    sample: Vec3A,
}

impl Sense {
    /// The tracker as far as it is believed, and for the rest the estimate, which is made only
    /// when it is needed.
    #[inline]
    pub fn or(&self, estimate: impl FnOnce() -> Frame) -> Frame {
        match self.weight {
            1.0.. => self.frame,
            0.0 => estimate(),
            weight => estimate().lerp(self.frame, weight),
        }
    }

    /// Where the tracker was in the last frame, unless it was lost.
    pub fn seen(&self) -> Option<Vec3A> {
        (self.presence > 0.0 && self.lost_for == 0.0).then_some(self.sample)
    }

    #[inline]
    fn see(&mut self, sample: Frame, elapsed: f32) {
        let before = self.frame.position;
        if self.presence > 0.0 && self.returning > elapsed {
            // It keeps pace with the tracker, and closes the gap on top of that.
            if self.lost_for == 0.0 {
                self.frame.position += sample.position - self.sample;
            }
            self.frame = self.frame.lerp(sample, elapsed / self.returning);
            self.returning -= elapsed;
        } else {
            (self.frame, self.returning) = (sample, 0.0);
        }
        self.moved = if self.presence > 0.0 { self.frame.position - before } else { Vec3A::ZERO };
        (self.sample, self.lost_for) = (sample.position, 0.0);
        self.presence = (self.presence + elapsed * FADE_IN.recip()).min(1.0);
    }

    fn miss(&mut self, drift: Vec3A, elapsed: f32) {
        self.frame.position += drift;
        self.moved = drift;
        self.lost_for += elapsed;
        // A skipped sample or two is made up for as quickly.
        self.returning = self.returning.max(self.lost_for).min(FADE_IN);
        let fading = (self.lost_for - HOLD).clamp(0.0, elapsed);
        self.presence = (self.presence - fading / FADE_OUT).max(0.0);
    }
}

/// All the trackers.
#[derive(Clone, Debug, Default)]
pub(super) struct Senses([Sense; Role::COUNT]);

impl Senses {
    /// Takes in one frame's samples. The `first` are believed at once.
    pub fn update(&mut self, trackers: &Trackers, elapsed: f32, first: bool) {
        for role in Role::ALL {
            let drift = neighbour(role).map_or(Vec3A::ZERO, |neighbour| self[neighbour].moved);
            let sense = &mut self.0[role as usize];
            match trackers[role].and_then(Frame::checked) {
                Some(sample) => sense.see(sample, if first { FADE_IN } else { elapsed }),
                None if sense.presence > 0.0 => sense.miss(drift, elapsed),
                None => sense.moved = Vec3A::ZERO,
            }
            sense.weight = smoothstep(sense.presence);
        }
    }

    pub fn carry(&mut self, by: Frame) {
        for sense in &mut self.0 {
            sense.frame = sense.frame.within(by);
            sense.sample = by.place(sense.sample);
        }
    }
}

impl std::ops::Index<Role> for Senses {
    type Output = Sense;

    #[inline]
    fn index(&self, role: Role) -> &Sense {
        &self.0[role as usize]
    }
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
