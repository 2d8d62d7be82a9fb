//! Tells a body that stands from one that sits, crouches or leans, which would spoil a calibration.

use handfast_ik::Role;

use super::Calibration;
use crate::heading::level;

/// The lowest head that counts as standing when nothing else tells, in metres.
pub(crate) const LOWEST_HEAD: f32 = 1.25;
/// The lowest outstretched hands, in spans. They are at about 0.9 standing, and 0.63 on a chair.
const LOWEST_HANDS: f32 = 0.72;
/// A head under this many spans over the tracked floor shows that floor to be wrong.
const FLOOR_OFF: f32 = 0.35;
/// Legs over the trunk, from feet to hips to head: with straps anywhere, and for a sender's joints.
const SHORTEST_LEGS: [f32; 2] = [0.95, 1.2];
/// In head heights: how far the hips and feet may be from under the head, a knee from its leg's
/// line, and one foot above the other.
const OFF_PLUMB: f32 = 0.17;
const KNEE_BEND: f32 = 0.13;
const FOOT_LIFT: f32 = 0.1;

impl Calibration {
    pub(crate) fn is_standing(&self) -> bool {
        use Role::*;
        let at = |role| self.worn_as(role).map(|worn| worn.pose.position);
        let (hips, feet) = (at(Hips), at(LeftFoot).zip(at(RightFoot)));
        let under = feet.map(|(left, right)| left.midpoint(right));
        let Some(top) = at(Head).or(at(Chest)).or(hips) else { return true };
        let height = at(Head).map_or(1.6, |head| head.y);
        let is_plumb = |point| level(top - point).length() < OFF_PLUMB * height;
        let is_straight = |(knee, foot)| {
            let leg = at(knee).zip(at(foot)).zip(hips);
            leg.is_none_or(|((knee, foot), hips)| {
                (knee - foot.midpoint(hips)).z < KNEE_BEND * height
            })
        };

        let span = self.outstretched_hands().map(|[left, right]| (left.distance(right), left.y));
        let legs = at(Head).zip(hips).zip(under).map(|((head, hips), feet)| {
            (hips.y - feet.y) / (head.y - hips.y) >= SHORTEST_LEGS[usize::from(span.is_none())]
        });
        let is_tall = match span {
            Some((span, hands)) => {
                // Without feet, a floor that had to be guessed is more likely a chair.
                let floor = self.stance.position.y;
                let is_guessed = feet.is_none() && floor < 0.0 && height + floor > FLOOR_OFF * span;
                hands >= LOWEST_HANDS * span && !is_guessed
            }
            None => legs.is_some() || height >= LOWEST_HEAD,
        };
        is_tall
            && legs != Some(false)
            && hips.into_iter().chain(under).all(is_plumb)
            && feet.is_none_or(|(left, right)| (left.y - right.y).abs() < FOOT_LIFT * height)
            && [(LeftKnee, LeftFoot), (RightKnee, RightFoot)].into_iter().all(is_straight)
    }
}
