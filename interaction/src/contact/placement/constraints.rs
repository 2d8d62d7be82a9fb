//! What must hold between two tied bodies. Each function gives the least move on the floor of the
//! first body against the second, and zero if all is well.

use glam::{FloatExt, Vec3};
use handfast_ik::smoothstep;

use super::outline::{ArmOutline, Outline};
use super::tuning::*;

/// An outline, with the shift that is wanted for it so far.
#[derive(Clone, Copy)]
pub struct Shifted<'a> {
    pub outline: &'a Outline,
    pub shift: Vec3,
    /// How far its centre has gone since the last frame, with that shift.
    pub travel: Vec3,
    /// How much of each margin it is given, from 0 to 1. Hands that nearly meet in the base poses
    /// show that the two bodies fit as they are, and margins would only push them about.
    pub caution: f32,
}

impl Shifted<'_> {
    /// One arm, in a hold with `partner`. While either moves, a lean is counted on: it shows which
    /// way they lead. A couple at rest stands upright.
    pub fn arm(self, side: handfast_ik::Side, partner: Self) -> ArmOutline {
        let arm = self.outline.arms[side];
        let lean = self.outline.lean * self.outline.liveliness.max(partner.outline.liveliness);
        let (shoulder, palm) = (arm.shoulder + self.shift, arm.palm + self.shift);
        ArmOutline { shoulder, palm, reach: arm.reach + lean * arm.full_reach, ..arm }
    }
}

/// `point` is within `reach` of `shoulder`, or as near as its height allows.
pub fn within_reach(shoulder: Vec3, reach: f32, point: Vec3) -> Vec3 {
    let to_point = point - shoulder;
    let (direction, distance) = to_point.with_y(0.0).normalize_and_length();
    direction * (distance - radius_at(reach, to_point.y)).max(0.0)
}

/// Where the viewer's palm will be a moment from now, against the partner's. Only the gap between
/// the two is extrapolated, so hands that move together ask for nothing.
pub fn palm_ahead(arm: ArmOutline, viewer: ArmOutline) -> Vec3 {
    viewer.palm + (viewer.palm_velocity - arm.palm_velocity) * PALM_LOOK_AHEAD
}

/// A partner's arm reaches the viewer's palm. If that is too high for it, the two hands meet at a
/// height that it does reach.
pub fn reaches_viewer(arm: ArmOutline, viewer: ArmOutline, caution: f32) -> Vec3 {
    let palm = palm_ahead(arm, viewer);
    let highest = (arm.shoulder.y + HIGHEST_HOLD * arm.full_reach).max(arm.palm.y);
    let lowered = palm.with_y(palm.y.min(highest));
    let help = within_reach(lowered, viewer.reach.max(viewer.full_reach), viewer.shoulder);
    // Neither a lean nor slack helps an arm that has to reach far overhead.
    let strain = smoothstep((palm.y - highest) / arm.full_reach);
    let reach = (arm.reach + REACH_SLACK * (1.0 - caution)).lerp(arm.full_reach, strain);
    within_reach(arm.shoulder, reach, if palm.y > highest { lowered + help } else { palm })
}

/// The viewer's palm is outside the torso of the partner whose `arm` holds it, or no deeper in it
/// than that arm's own palm.
pub fn clear_of_palm(body: Shifted, arm: ArmOutline, viewer: ArmOutline) -> Vec3 {
    let (torso, palm) = (body.outline.torso, palm_ahead(arm, viewer) - body.shift);
    let clearance = torso.distance(arm.palm - body.shift).min(PALM_CLEARANCE)
        - PALM_SLACK * (1.0 - body.caution);
    let outward = palm - torso.nearest_on_axis(palm);
    let depth = torso.radius + clearance - outward.length();
    -outward.with_y(0.0).normalize_or_zero() * depth.max(0.0)
}

/// In a closed hold, the partner stays on that side of the `holder` where both their hands are.
pub fn keeps_frame(holder: Shifted, partner: Shifted) -> Vec3 {
    let Outline { centre, arms: [left, right], .. } = holder.outline;
    let (front, hands) =
        (left.palm.midpoint(right.palm) - centre).with_y(0.0).normalize_and_length();
    let ahead = (partner.outline.centre + partner.shift - centre - holder.shift).dot(front);
    let least = holder.outline.torso.radius + partner.outline.torso.radius;
    // Hands that are near the body, or on opposite sides of it, show no side.
    -front * (least.min(hands) - ahead).max(0.0) * smoothstep(2.0 * hands / least - 1.0)
}

/// Trunks and heads will not overlap a moment from now, with more air the faster they move.
pub fn stays_apart(first: Shifted, second: Shifted) -> Vec3 {
    let speed = first.outline.velocity.distance(second.outline.velocity);
    let (normal, depth) = overlap(
        first,
        second,
        LOOK_AHEAD,
        CLEARANCE + CLEARANCE_TIME * speed * first.caution.max(second.caution),
    );
    with_friction(normal, depth, first.travel - second.travel)
}

/// Trunks and heads do not overlap now.
pub fn is_apart(first: Shifted, second: Shifted) -> Vec3 {
    let (normal, depth) =
        overlap(first, second, 0.0, CLEARANCE + CUSHION * first.caution.max(second.caution));
    normal * depth
}

/// The way from the second body to the first in `time` seconds, and how far the first must go that
/// way to leave `air` metres between them.
fn overlap(first: Shifted, second: Shifted, time: f32, air: f32) -> (Vec3, f32) {
    let ([a, b], shift) = ([first.outline, second.outline], first.shift - second.shift);
    let between = a.centre - b.centre + (a.velocity - b.velocity) * time + shift;
    let (normal, distance) = between.with_y(0.0).normalize_and_length();
    let mut depth = 0.0f32;
    for a in a.slices.iter().filter(|_| distance < a.extent + b.extent + air) {
        for b in &b.slices {
            let width = a.half_width.dot(normal).abs() + b.half_width.dot(normal).abs();
            let between = a.centre - b.centre + (a.velocity - b.velocity) * time + shift;
            let along = between.dot(normal);
            let aside = between.length_squared() - along * along;
            let room = (a.radius + b.radius + width + air).powi(2) - aside;
            if room > 0.0 {
                depth = depth.max(room.sqrt() - along);
            }
        }
    }
    (normal, depth)
}

/// Two palms on one rigid object are about as far apart as their grips, `span` metres, or
/// further by what an arm has to spare.
pub fn keeps_span(arms: [ArmOutline; 2], span: f32, travel: Vec3) -> Vec3 {
    let between = arms[0].palm - arms[1].palm;
    let spare = arms.map(|ArmOutline { shoulder, palm, reach, .. }| {
        radius_at(reach, palm.y - shoulder.y) - (palm - shoulder).with_y(0.0).length()
    });
    let (normal, distance) = between.with_y(0.0).normalize_and_length();
    let level = |span: f32| (span.max(0.0).powi(2) - between.y.powi(2)).max(0.0).sqrt();
    let (least, most) = (level(span - CARRYING_SLACK), level(span) + spare[0].max(spare[1]));
    with_friction(normal, (least - distance).max(0.0), travel) - normal * (distance - most).max(0.0)
}

/// A push of `depth` metres along `normal`, which also holds back a sideways `travel`.
fn with_friction(normal: Vec3, depth: f32, travel: Vec3) -> Vec3 {
    let sliding = travel.with_y(0.0).reject_from_normalized(normal);
    normal * depth - sliding.clamp_length_max(FRICTION * depth)
}

/// The radius of a ball of reach at `height` above its centre. It stays above zero, so that a hold
/// which is too high or low is still followed smoothly.
fn radius_at(reach: f32, height: f32) -> f32 {
    (reach * reach - height * height).max((NARROWEST_REACH * reach).powi(2)).sqrt()
}
