use glam::{Quat, Vec3, Vec4};
use handfast_ik::Isometry;

/// How far a device may drift while it counts as still, in metres.
const DRIFT: f32 = 0.03;
/// How far it may turn, in radians.
const TURN: f32 = 0.17;
/// Samples are left out for this long after it comes to rest, while it settles, in seconds.
const SETTLE: f64 = 0.3;
/// How long a pose must be held in all, in seconds.
const HOLD: f64 = 0.7;

/// Watches one device for a pose that is held, and averages the noise out of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stillness {
    since: f64,
    anchor: Isometry,
    /// Sums over the samples since it settled; positions are taken from the anchor.
    position: Vec3,
    rotation: Vec4,
    samples: f32,
}

impl Stillness {
    pub fn new(now: f64, pose: Isometry) -> Self {
        Self { since: now, anchor: pose, position: Vec3::ZERO, rotation: Vec4::ZERO, samples: 0.0 }
    }

    pub fn watch(&mut self, now: f64, pose: Isometry) {
        let drift = pose.position - self.anchor.position;
        if drift.length() > DRIFT || pose.rotation.angle_between(self.anchor.rotation) > TURN {
            *self = Self::new(now, pose);
        } else if now - self.since >= SETTLE {
            self.position += drift;
            self.rotation +=
                Vec4::from(pose.rotation) * pose.rotation.dot(self.anchor.rotation).signum();
            self.samples += 1.0;
        }
    }

    /// The mean pose, once it has been held for long enough.
    pub fn held(&self, now: f64) -> Option<Isometry> {
        (now - self.since >= HOLD && self.samples > 0.0).then(|| {
            let position = self.anchor.position + self.position / self.samples;
            Isometry::new(position, Quat::from_vec4(self.rotation.normalize()))
        })
    }
}
