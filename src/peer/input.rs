use handfast_ik::{Fingers, Isometry, Pose, Trackers};
use handfast_interaction::HandInput;
use handfast_net::Expressions;
use handfast_tracking::Sample;

/// What the local player does in one frame.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Input {
    /// The body, in the tracking space.
    pub body: Body,
    /// Where the tracking space is in the world. Walking by stick and turning move this.
    pub origin: Isometry,
    /// Set for the frame in which `origin` jumps by a teleport: others see a cut, and holds end.
    /// Leave it unset for a snap turn.
    pub teleport: bool,
    /// The controls of each hand, by [`Side`](handfast_ik::Side).
    pub hands: [HandInput; 2],
    /// The fingers of each hand. Without them a ready pose keeps its own, and others are relaxed.
    pub fingers: Option<[Fingers; 2]>,
    /// The face. It travels with the pose.
    pub expressions: Expressions,
}

/// Where the local player's body comes from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a box would allocate in every frame")]
pub enum Body {
    /// There is none: the player watches, and is not seen.
    #[default]
    Absent,
    /// It is solved from calibrated trackers.
    Trackers(Trackers),
    /// The application has posed it.
    Pose(Pose),
}

impl Input {
    /// A body to be solved from `trackers`, with open hands, in a tracking space at the origin.
    pub fn trackers(trackers: Trackers) -> Self {
        Self { body: Body::Trackers(trackers), ..Self::default() }
    }

    /// A ready `pose`, with open hands, in a tracking space at the origin.
    pub fn pose(pose: Pose) -> Self {
        Self { body: Body::Pose(pose), ..Self::default() }
    }
}

/// Plays a moment of a take.
impl From<Sample> for Input {
    fn from(Sample { trackers, controls, .. }: Sample) -> Self {
        Self {
            origin: controls.origin,
            teleport: controls.teleported,
            hands: controls
                .grips
                .map(|grip| if grip { HandInput::CLOSED } else { HandInput::OPEN }),
            fingers: controls.fingers,
            ..Self::trackers(trackers)
        }
    }
}
