use std::ops::Deref;

use handfast_ik::Pose;

/// A body in world space as if magnetization did not exist. Only this kind of pose is sent.
#[derive(Clone, Debug, PartialEq)]
pub struct BasePose(pub Pose);

/// A body in world space as one screen draws it, with its hands on what they hold.
///
/// It is never sent: contact solved on top of contact would feed back between the players.
#[derive(Clone, Debug, PartialEq)]
pub struct ShownPose(pub(crate) Pose);

impl Deref for BasePose {
    type Target = Pose;

    fn deref(&self) -> &Pose {
        &self.0
    }
}

impl Deref for ShownPose {
    type Target = Pose;

    fn deref(&self) -> &Pose {
        &self.0
    }
}
