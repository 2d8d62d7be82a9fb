//! What this screen knows of each player's holds.

use handfast_ik::Side;

use super::{Event, Grip, Hold, HoldState, Parts, Permissions, Release};
use crate::PlayerId;
use crate::by_id::ById;

/// The longest that a grab waits for its pose, in seconds, whatever time it carries.
const LONGEST_WAIT: f32 = 0.5;

/// One player's hands and permissions. The viewer has one too.
#[derive(Debug, Default)]
pub(super) struct Replica {
    /// `None` until some arrive.
    pub permissions: Option<Permissions>,
    pub hands: [HandReplica; 2],
}

/// A hand's hold on its way from being received, through being claimed, to being accepted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct HandReplica {
    /// The newest state known.
    pub latest: HoldState,
    /// Whether `latest` came from its holder, rather than being the default.
    received: bool,
    /// Seconds for which `latest` has waited for the pose that it belongs to.
    waited: f32,
    /// The newest hold whose time has come.
    pub claimed: Hold,
    /// The version at which the hand closed on the target of `claimed`.
    closed_at: u16,
    /// Why `claimed` is over, before its holder has said so.
    pub ended: Option<Release>,
    /// Whether the refusal of `claimed` has been reported.
    pub refused: bool,
    /// Seconds until a new touch counts.
    pub touch_pause: f32,
    /// The part of a body that `claimed` is on.
    pub part: Option<Parts>,
    /// `claimed`, if it is allowed and possible.
    pub accepted: Hold,
}

impl HandReplica {
    pub fn receive(&mut self, state: HoldState) {
        if !self.received || state.is_newer_than(&self.latest) {
            self.latest = HoldState { hold: state.hold.checked().unwrap_or_default(), ..state };
            (self.received, self.waited) = (true, 0.0);
        }
    }

    /// Claims the latest state once the pose that is shown has reached its time. Letting go does
    /// not wait. Nor does a touch, or a short one would be over before it began.
    pub fn advance(&mut self, pose_time: Option<f64>, elapsed: f32) {
        let hold = self.latest.hold;
        if hold == self.claimed {
            return;
        }
        self.waited += elapsed;
        let early =
            pose_time.is_some_and(|time| time < self.latest.time) && self.waited < LONGEST_WAIT;
        let new_target = hold.held() != self.claimed.held();
        if new_target {
            (self.closed_at, self.ended, self.refused) = (self.latest.version, None, false);
        }
        if !early || matches!(hold, Hold::Free | Hold::Touching { .. } | Hold::Offered(_)) {
            self.claimed = hold;
        } else if new_target && self.claimed.held().is_some() {
            self.claimed = Hold::Free;
        }
    }

    /// Whether the hand has stayed closed on its target since `version`.
    pub fn has_held_since(&self, version: u16) -> bool {
        version.wrapping_sub(self.closed_at) <= self.latest.version.wrapping_sub(self.closed_at)
    }
}

impl ById<Replica> {
    pub(super) fn hands(&self) -> impl Iterator<Item = (PlayerId, Side, &HandReplica)> + Clone {
        self.iter()
            .flat_map(|(id, replica)| Side::BOTH.map(|side| (id, side, &replica.hands[side])))
    }

    /// Every closed hand whose hold is accepted.
    pub(super) fn grips(&self) -> impl Iterator<Item = Grip> + Clone {
        self.hands().filter_map(|(player, side, hand)| {
            Some(Grip { player, side, target: hand.accepted.held()? })
        })
    }
}

impl Replica {
    /// The events that end whatever this player's hands are on.
    pub fn farewells(&self, player: PlayerId) -> impl Iterator<Item = Event> {
        Side::BOTH.into_iter().filter_map(move |side| {
            let (hold, grip) = (self.hands[side].accepted, |target| Grip { player, side, target });
            let released = hold.held().map(|target| Event::Released(grip(target), Release::Gone));
            released.or(hold.touched().map(|target| Event::TouchEnded(grip(target))))
        })
    }
}
