//! The whole-body solver, on made-up motion. Captured motion is scored in the command's tests.

mod arms;
mod feet;
mod trackers;
mod trunk;

use handfast_ik::glam::{Quat, Vec3};
use handfast_ik::{BodySolver, Bone, Isometry, Pose, Role, Side, Skeleton, Trackers};

const FRAME: f32 = 1.0 / 90.0;

/// A solver that checks every frame for stretched bones and for pops.
struct Performer {
    skeleton: Skeleton,
    solver: BodySolver,
    pose: Pose,
    started: bool,
    /// A pop is defined in centimetres, so not for a giant.
    checks_pops: bool,
}

impl Performer {
    fn new() -> Self {
        Self::of(Skeleton::mannequin())
    }

    fn of(skeleton: Skeleton) -> Self {
        Self {
            pose: Pose::rest(&skeleton),
            skeleton,
            solver: BodySolver::default(),
            started: false,
            checks_pops: true,
        }
    }

    fn step(&mut self, trackers: &Trackers) -> &Pose {
        let before = self.pose.clone();
        self.solver.solve(&self.skeleton, trackers, FRAME, &mut self.pose);
        assert_rigid(&self.skeleton, &self.pose);
        if std::mem::replace(&mut self.started, true) && self.checks_pops {
            assert_no_pops(&before, &self.pose);
        }
        &self.pose
    }

    /// Plays trackers that depend on the share of `seconds` that has passed, and returns each pose.
    fn play(&mut self, seconds: f32, mut trackers: impl FnMut(f32) -> Trackers) -> Vec<Pose> {
        let frames = (seconds / FRAME).round();
        (0..=frames as u32)
            .map(|frame| self.step(&trackers(frame as f32 / frames)).clone())
            .collect()
    }

    fn hold(&mut self, seconds: f32, trackers: &Trackers) -> Pose {
        self.play(seconds, |_| *trackers);
        self.pose.clone()
    }

    /// Eases from one set of trackers to another, and rests there.
    fn go(&mut self, seconds: f32, from: &Trackers, to: &Trackers) -> Pose {
        self.play(seconds, |share| between(from, to, share * share * (3.0 - 2.0 * share)));
        self.hold(1.5, to)
    }
}

/// A body that stands at the origin with soft knees and elbows, and its arms down.
fn at_ease(skeleton: &Skeleton) -> Pose {
    let mut local = [Quat::IDENTITY; Bone::COUNT];
    for side in Side::BOTH {
        local[side.upper_arm()] = Quat::from_rotation_z(-1.35 * side.sign());
        local[side.lower_arm()] = Quat::from_rotation_y(-0.6 * side.sign());
        local[side.upper_leg()] = Quat::from_rotation_x(-0.15);
        local[side.lower_leg()] = Quat::from_rotation_x(0.3);
        local[side.foot()] = Quat::from_rotation_x(-0.15);
    }
    Pose::from_local(skeleton, skeleton.rest(Bone::Hips) * 0.99, &local)
}

/// The first so many trackers on the mannequin at ease.
fn standing(points: usize) -> Trackers {
    Trackers::on(&at_ease(&Skeleton::mannequin()), points)
}

fn each(trackers: &Trackers, mut change: impl FnMut(Role, Isometry) -> Isometry) -> Trackers {
    let mut changed = *trackers;
    trackers.iter().for_each(|(role, at)| changed[role] = Some(change(role, at)));
    changed
}

fn moved(trackers: &Trackers, by: Isometry) -> Trackers {
    each(trackers, |_, at| by * at)
}

fn between(from: &Trackers, to: &Trackers, share: f32) -> Trackers {
    each(from, |role, at| at.lerp(to[role].expect("both have the same roles"), share))
}

fn with(mut trackers: Trackers, role: Role, change: impl FnOnce(&mut Isometry)) -> Trackers {
    change(trackers[role].as_mut().expect("the role is tracked"));
    trackers
}

fn apart(a: &Pose, b: &Pose, bone: Bone) -> f32 {
    a[bone].position.distance(b[bone].position)
}

/// The furthest that any joint of one pose is from the other's.
fn furthest(a: &Pose, b: &Pose) -> f32 {
    Bone::ALL.into_iter().map(|bone| apart(a, b, bone)).fold(0.0, f32::max)
}

/// How far a knee is bent the right way, as a sine: negative when it is inverted.
fn knee_bend(pose: &Pose, side: Side) -> f32 {
    let [hip, knee, ankle] =
        [side.upper_leg(), side.lower_leg(), side.foot()].map(|bone| pose[bone].position);
    let hinge = (knee - hip).normalize().cross((ankle - knee).normalize());
    hinge.dot(pose[Bone::Hips].rotation * Vec3::X)
}

/// Joints are where the rotations alone put them, so no bone stretches and a skin would follow.
fn assert_rigid(skeleton: &Skeleton, pose: &Pose) {
    assert!(pose.is_finite(), "{pose:?}");
    let mut placed = pose.clone();
    placed.place_joints(skeleton);
    for bone in Bone::ALL {
        let off = apart(pose, &placed, bone);
        assert!(off < 3e-4 * skeleton.height(), "{bone} is {off} m off its bone");
        assert!(pose[bone].rotation.is_normalized(), "{bone}: {}", pose[bone].rotation);
    }
}

fn assert_no_pops(before: &Pose, after: &Pose) {
    for side in Side::BOTH {
        for (middle, end) in [(side.lower_arm(), side.hand()), (side.lower_leg(), side.foot())] {
            let jump = apart(before, after, middle);
            assert!(jump < 0.05 || apart(before, after, end) > 0.01, "{middle} pops by {jump} m");
        }
    }
}
