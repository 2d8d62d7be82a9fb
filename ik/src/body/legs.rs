//! Both legs, on feet that are tracked, that step by themselves, or that are between the two.

use glam::Vec3A;

use super::BodySettings;
use super::gait::Gait;
use super::ground::Ground;
use super::joint::Swivel;
use super::leg::{self, Footing};
use super::moment::Moment;
use super::sense::Frame;
use super::stance::Stance;
use crate::{Bone, Pose, Role, Side};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Legs {
    gait: Gait,
    ground: [Ground; 2],
    knees: [Swivel; 2],
    /// Between the ankles.
    support: Option<Vec3A>,
    /// How far the left foot is ahead of the right, in leg lengths.
    stride: f32,
}

impl Legs {
    pub fn carry(&mut self, by: Frame) {
        self.gait.carry(by);
        self.ground.iter_mut().for_each(|ground| ground.carry(by));
        self.support = self.support.map(|support| by.place(support));
    }

    /// What the body last stood on.
    pub fn support(&self) -> Option<Vec3A> {
        self.support
    }

    /// How far a hand without a tracker swings forwards, in arm lengths: with the opposite foot.
    pub fn arm_swing(&self, side: Side) -> f32 {
        (-0.35 * self.stride * side.sign()).clamp(-0.3, 0.3)
    }

    /// Poses the legs under the trunk of `pose`.
    pub fn solve(&mut self, now: &Moment, settings: &BodySettings, seated: f32, pose: &mut Pose) {
        let hips = Frame::from(pose[Bone::Hips]);
        let stepping = Side::BOTH.iter().any(|&side| now.senses[Role::foot(side)].weight < 1.0);
        let stance = stepping.then(|| Stance::under(now, pose, seated));
        if let Some(stance) = &stance {
            self.gait.advance(now, stance);
        }
        for side in Side::BOTH {
            let foot = self.footing(now, settings, stance.as_ref(), side, hips);
            leg::solve(now, side, foot, &mut self.knees[side], pose);
        }
        let [left, right] =
            [Bone::LeftFoot, Bone::RightFoot].map(|foot| Vec3A::from(pose[foot].position));
        self.support = Some(left.midpoint(right));
        self.stride = (left - right).dot(hips.rotation * Vec3A::Z) / now.leg;
    }

    fn footing(
        &mut self,
        now: &Moment,
        settings: &BodySettings,
        stance: Option<&Stance>,
        side: Side,
        hips: Frame,
    ) -> Footing {
        let tracker = &now.senses[Role::foot(side)];
        let stepped = stance.filter(|_| tracker.weight < 1.0).map(|stance| {
            let hip = hips.place(now.skeleton.offset(side.upper_leg()));
            self.gait.feet[side].footing(now, stance, side, hip)
        });
        let mut tracked =
            || self.ground[side].correct(now, settings, side, tracker.frame, hips.position);
        match stepped {
            Some(stepped) if tracker.weight == 0.0 => stepped,
            Some(Footing { ankle, slack }) => Footing {
                ankle: ankle.lerp(tracked(), tracker.weight),
                slack: slack * (1.0 - tracker.weight),
            },
            None => {
                let ankle = tracked();
                self.gait.put(side, ankle);
                Footing { ankle, slack: 0.0 }
            }
        }
    }
}
