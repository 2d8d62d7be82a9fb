//! Holds change in an instant; arms do not.
//!
//! At each change the solve jumps straight to its new answer, and the arm is faded to it joint by
//! joint from the course it was on. So it swings there in arcs, and never folds through its own
//! shoulder as it would with the hand on a straight path.

use std::array::from_fn;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton};

use crate::link::ease;

/// How long a grab, a release or a change of target takes, in seconds.
pub(crate) const BLEND: f32 = 0.33;
/// Within how many seconds the old course comes to rest against the base pose.
const COAST: f32 = 0.1;
/// In radians a second. More is a jump in the pose, not a speed.
const TOP_SPEED: f32 = 20.0;

/// The clavicle, upper arm, forearm and hand, each against its parent.
type Joints<T> = [T; 4];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fade {
    /// How the shown arm was turned from the base arm in the last two frames, newest first.
    history: [Joints<Quat>; 2],
    /// The seconds between those two.
    step: f32,
    running: Option<Running>,
}

#[derive(Clone, Copy, Debug)]
struct Running {
    /// Seconds since the change.
    age: f32,
    /// How the shown arm was turned from the base arm at the change, and how fast it was turning.
    from: Joints<Quat>,
    spin: Joints<Vec3>,
    /// The last turn from the old course to the answer, so that it keeps going the same way round.
    way: Joints<Quat>,
}

impl Fade {
    /// Call before [`advance`](Self::advance) in the frame in which the answer jumps.
    pub fn restart(&mut self) {
        let [from, before] = self.history;
        let spin = from_fn(|joint| {
            let turn = aligned(from[joint] * before[joint].conjugate(), Quat::IDENTITY);
            (turn.to_scaled_axis() / self.step.max(1e-4)).clamp_length_max(TOP_SPEED)
        });
        self.running = Some(Running { age: 0.0, from, spin, way: Joints::default() });
    }

    pub fn advance(&mut self, elapsed: f32) {
        self.running = (self.running.filter(|running| running.age < BLEND))
            .map(|running| Running { age: running.age + elapsed, ..running });
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Turns a freshly solved arm in `shown` into the arm to draw.
    pub fn apply(&mut self, skeleton: &Skeleton, base: &Pose, shown: &mut Pose, side: Side) {
        let Some(Running { age, from, spin, way }) = &mut self.running else { return };
        let coasted = age.min(COAST) * (1.0 - 0.5 * age.min(COAST) / COAST);
        let left = ease(1.0 - *age / BLEND);
        let solved = bones(side).map(|bone| shown.local(bone));
        let mut parent = shown[Bone::UpperChest];
        for (joint, bone) in bones(side).into_iter().enumerate() {
            let course =
                Quat::from_scaled_axis(spin[joint] * coasted) * from[joint] * base.local(bone);
            way[joint] = aligned(course * solved[joint].conjugate(), way[joint]);
            let local = Quat::from_scaled_axis(way[joint].to_scaled_axis() * left) * solved[joint];
            shown[bone] = parent * Isometry::new(skeleton.offset(bone), local.normalize());
            parent = shown[bone];
        }
    }

    /// Notes the arm as it is drawn in this frame.
    pub fn record(&mut self, base: &Pose, shown: &Pose, side: Side, elapsed: f32) {
        let turned = bones(side).map(|bone| shown.local(bone) * base.local(bone).conjugate());
        (self.history, self.step) = ([turned, self.history[0]], elapsed);
    }
}

fn bones(side: Side) -> Joints<Bone> {
    [side.shoulder(), side.upper_arm(), side.lower_arm(), side.hand()]
}

/// The same rotation, going the same way round as `near`.
fn aligned(rotation: Quat, near: Quat) -> Quat {
    if rotation.dot(near) < 0.0 { -rotation } else { rotation }
}
