//! Recognises one of the viewer's palms that is held up to someone.

use glam::Vec3;
use handfast_ik::{Bone, Finger, Reach};

use super::Hold;
use super::own_hand::HandContext;
use crate::Player;

/// A palm is offered once it has been up, and slower than so many metres a second, for so many seconds.
const SLOW: f32 = 0.8;
const STEADY: f32 = 0.12;
/// The lowest that it is below the shoulder, in arm lengths.
const LOWEST: f32 = 0.4;
/// The other's chest is at most this many metres beyond the reach of both arms.
const APPROACH: f32 = 0.8;
/// The most that its middle finger is curled.
const OPEN: f32 = 0.55;
/// To begin an offer and to keep it: the least that the fingers point up, and that the palm faces
/// the other, as cosines.
const UPRIGHT: [f32; 2] = [0.4, 0.0];
const FACING: [f32; 2] = [0.6, 0.1];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Offer {
    steady_for: f32,
    /// In the chest's frame.
    last_palm: Vec3,
}

impl Offer {
    /// The hand's claim, if it is offered.
    pub fn update(&mut self, context: HandContext) -> Option<Hold> {
        let HandContext { rules, me, side, replica, .. } = context;
        let (snapshot, palm) = (rules.targets.snapshot, me.palm(side));
        let local = me.pose[Bone::UpperChest].local(palm.position);
        let moved = local.distance(std::mem::replace(&mut self.last_palm, local));
        let is_kept = matches!(replica.claimed, Hold::Offered(_));
        let strictness = usize::from(is_kept);

        let shoulder = me.pose[side.upper_arm()].position;
        let is_up = palm.position.y > shoulder.y - LOWEST * me.skeleton.arm_length(side)
            && (palm.rotation * Vec3::X).y * side.sign() > UPRIGHT[strictness]
            && me.pose.fingers[side].curl[Finger::Middle as usize] < OPEN;
        let is_steady = is_up && moved <= SLOW * snapshot.elapsed;
        self.steady_for = if is_steady { self.steady_for + snapshot.elapsed } else { 0.0 };
        if !is_up || !is_kept && self.steady_for < STEADY {
            return None;
        }

        let facing = |other: &Player| {
            let way = (other.pose[Bone::UpperChest].position - shoulder).with_y(0.0);
            let reach = Reach::radius(me.skeleton, side) + Reach::radius(other.skeleton, side);
            let cosine = way.normalize_or_zero().dot(palm.rotation * Vec3::NEG_Y);
            let is_faced = way.length() < reach + APPROACH && cosine > FACING[strictness];
            let loyalty = f32::from(replica.claimed == Hold::Offered(other.id));
            (is_faced && other.visible && rules.allows_offer(me.id, other.id))
                .then(|| (other.id, cosine + 0.2 * (loyalty - way.length())))
        };
        let best = snapshot.players.iter().filter_map(facing).max_by(|a, b| a.1.total_cmp(&b.1));
        best.map(|(other, _)| Hold::Offered(other))
    }
}
