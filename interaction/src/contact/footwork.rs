//! Keeps a placed body's feet planted, and steps them after it.
//!
//! Each foot has a shift of its own. Only the free foot catches up with the body: the one that its
//! owner is swinging anyway, or else one that takes an added step. No foot is ever more than
//! [`LONGEST_LAG`] from where the body's shift would put it.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Side, Spring, move_foot, smoothstep};

use super::placement::Placement;
use super::turn::Turns;
use crate::Player;
use crate::per_player::PerPlayer;
use crate::poses::PlacedPoses;
use crate::snapshot::Snapshot;

/// Seconds that an added step takes.
const STEP_TIME: f32 = 0.24;
/// Seconds in which a foot is freed or planted.
const HANDOVER_TIME: f32 = 0.05;
/// The time constant with which a free foot catches up, in seconds.
const CATCH_UP_TIME: f32 = 0.06;
/// The most that catching up adds to a foot's speed, in leg lengths a second.
const FASTEST_FOOT: f32 = 4.5;
/// A foot aims for where the body will be this many seconds later.
const LEAD_TIME: f32 = 0.2;
/// How far a foot lags before it takes an added step, in leg lengths: while both feet stand...
const STANDING_LAG: f32 = 0.07;
/// ...and while it bears the weight, which the other foot then takes over.
const BEARING_LAG: f32 = 0.36;
/// Further behind than this, in leg lengths, a foot is dragged.
const LONGEST_LAG: f32 = 0.5;
/// A foot swings if it is this much faster than the other, in leg lengths a second.
const SWING_SPEED: f32 = 0.25;
/// How high a foot that catches up at full speed is lifted, in leg lengths.
const LIFT: f32 = 0.04;
/// The most by which the hips sink for a wide stance, in leg lengths.
const DEEPEST_DIP: f32 = 0.1;
/// How far they trail that, in seconds.
const DIP_LAG: f32 = 0.06;
/// The bend that is left in a leg which the hips sink for, in leg lengths.
const SOFT_KNEE: f32 = 0.02;
/// The most that placement adds to the speed at which a knee bends, in leg lengths a second. A leg
/// that is nearly straight would otherwise snap.
const FASTEST_KNEE: f32 = 2.4;
/// A radian of a foot's turn counts as so many leg lengths of lag.
const TURN_AS_LAG: f32 = 0.15;
/// A foot that lags less than this, in leg lengths, slides the rest of the way back unseen.
const NEARLY_HOME: f32 = 0.01;

#[derive(Debug, Default)]
pub(super) struct Footwork(PerPlayer<Option<Feet>>);

#[derive(Clone, Copy, Debug, Default)]
struct Feet {
    feet: [Foot; 2],
    /// The foot that takes an added step, and the seconds that are left of it.
    step: Option<(Side, f32)>,
    dip: Spring<f32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Foot {
    /// On the floor, from the base pose's foot.
    shift: Vec3,
    /// About the vertical, in radians.
    turn: f32,
    /// The base pose's ankle in the last frame.
    ankle: Option<Vec3>,
    /// From 0, planted, to 1.
    freedom: f32,
    /// From 0 to 1: how firmly it stands although the base pose moves it, while the other steps.
    support: f32,
    lift: Spring<f32>,
    /// How much further the knee is bent than in the base pose, as its distance from the leg's axis.
    bend: f32,
}

/// What placement has done to the body above the feet.
#[derive(Clone, Copy)]
struct Body {
    shift: Spring<Vec3>,
    turn: f32,
}

impl Footwork {
    pub fn step(
        &mut self,
        snapshot: Snapshot,
        placement: &Placement,
        turns: &Turns,
        placed: &mut PlacedPoses,
    ) {
        self.0.align(snapshot);
        for (index, player) in snapshot.players.iter().enumerate() {
            let is_moved = placed.is_moved(index);
            let is_over = |feet: &mut Feet| !is_moved && feet.is_home();
            self.0[index].take_if(|feet| is_over(feet) || player.teleported || !player.visible);
            if !is_moved && self.0[index].is_none() {
                continue;
            }
            let feet = self.0[index].get_or_insert_default();
            let body = Body { shift: placement.shift(index), turn: turns.angle(index) };
            let goals = feet.walk(player, body, snapshot.elapsed);
            let pose = placed.edit(snapshot, index);
            let hips = pose[Bone::Hips];
            let needs = Side::BOTH.map(|side| dip_for(player, side, hips, goals[side].position));
            let dip = feet.dip.follow(needs[0].max(needs[1]), DIP_LAG, snapshot.elapsed);
            pose.translate(Vec3::NEG_Y * dip);
            for side in Side::BOTH {
                let hip = pose[Bone::Hips] * player.skeleton.offset(side.upper_leg());
                let ankle = feet.feet[side].ease_knee(
                    player,
                    side,
                    hip,
                    goals[side].position,
                    snapshot.elapsed,
                );
                move_foot(player.skeleton, side, Isometry::new(ankle, goals[side].rotation), pose);
            }
        }
    }
}

impl Feet {
    fn is_home(&self) -> bool {
        let is_home =
            |foot: &Foot| foot.lag(Vec3::ZERO, 0.0, 1.0).max(foot.lift.value.abs()) < 3e-4;
        self.feet.iter().all(is_home) && self.dip.value < 3e-4
    }

    /// Moves on by `elapsed` seconds under a placed body, and returns the feet's poses.
    fn walk(&mut self, player: &Player, Body { shift, turn }: Body, elapsed: f32) -> [Isometry; 2] {
        let (leg, body) = (player.skeleton.leg_length(Side::Left), shift.value.with_y(0.0));
        let landing = body + (shift.velocity * LEAD_TIME).with_y(0.0).clamp_length_max(0.4 * leg);
        let posed = Side::BOTH.map(|side| player.pose[side.foot()]);
        let travels = Side::BOTH.map(|side| {
            let ankle = posed[side].position;
            ankle - self.feet[side].ankle.replace(ankle).unwrap_or(ankle)
        });
        let swinging = Side::BOTH.into_iter().find(|&side| {
            travels[side].length() - travels[side.other()].length() > SWING_SPEED * leg * elapsed
        });
        let lags = self.feet.map(|foot| foot.lag(landing, turn, leg));
        let is_back = Foot::default().lag(landing, turn, leg) < NEARLY_HOME;
        let is_urgent = self.feet.map(|foot| foot.shift.distance(body) > BEARING_LAG * leg);
        self.plan_step(swinging, lags, is_urgent, is_back, elapsed);
        let stepping = self.step.map(|(side, _)| side);

        let floor = posed[0].position.y.min(posed[1].position.y);
        Side::BOTH.map(|side| {
            let foot = &mut self.feet[side];
            let approach = |value: f32, is_on| {
                value
                    + (f32::from(is_on) - value)
                        .clamp(-elapsed / HANDOVER_TIME, elapsed / HANDOVER_TIME)
            };
            foot.freedom = approach(
                foot.freedom,
                stepping.or(swinging) == Some(side) || is_back && lags[side] < NEARLY_HOME,
            );
            foot.support = approach(foot.support, stepping == Some(side.other()));
            let (freedom, support) = (smoothstep(foot.freedom), smoothstep(foot.support));

            let rate = (1.0 - (-elapsed / CATCH_UP_TIME).exp()) / elapsed.max(1e-4);
            let velocity =
                ((landing - foot.shift) * rate).clamp_length_max(FASTEST_FOOT * leg) * freedom;
            foot.shift += velocity * elapsed - travels[side].with_y(0.0) * support;
            foot.turn += (turn - foot.turn) * rate * freedom * elapsed;
            foot.shift = body + (foot.shift - body).clamp_length_max(LONGEST_LAG * leg);

            let raised = posed[side].position.y - floor;
            let wanted = LIFT * leg * (3.0 * velocity.length() / (FASTEST_FOOT * leg)).min(1.0);
            let lift =
                foot.lift.follow((wanted - raised).max(0.0) - raised * support, 0.04, elapsed);
            let position = posed[side].position + foot.shift + Vec3::Y * (shift.value.y + lift);
            Isometry::new(position, Quat::from_rotation_y(foot.turn) * posed[side].rotation)
        })
    }

    /// Ends an added step that is over or in the way, and begins one for a foot that lags too far.
    fn plan_step(
        &mut self,
        swinging: Option<Side>,
        lags: [f32; 2],
        is_urgent: [bool; 2],
        is_back: bool,
        elapsed: f32,
    ) {
        self.step = self.step.map(|(side, left)| (side, left - elapsed)).filter(|&(side, left)| {
            left > 0.0 && (swinging != Some(side.other()) || lags[side] > STANDING_LAG)
        });
        let side = if lags[0] > lags[1] { Side::Left } else { Side::Right };
        let is_due = match swinging {
            // Once the body is back, the feet come all the way.
            None => lags[side] > if is_back { NEARLY_HOME } else { STANDING_LAG },
            Some(swinging) => swinging != side && is_urgent[side],
        };
        self.step = self.step.or(is_due.then_some((side, STEP_TIME)));
    }
}

impl Foot {
    /// How far it is from this `shift` and `turn`, in lengths of its `leg`.
    fn lag(&self, shift: Vec3, turn: f32, leg: f32) -> f32 {
        self.shift.distance(shift) / leg + TURN_AS_LAG * (self.turn - turn).abs()
    }

    /// The point on the way from `hip` to `ankle` that the knee can bend or straighten to by now.
    fn ease_knee(
        &mut self,
        player: &Player,
        side: Side,
        hip: Vec3,
        ankle: Vec3,
        elapsed: f32,
    ) -> Vec3 {
        let leg = player.skeleton.leg_length(side);
        // As if thigh and shin were of one length. Half the span and the bend each give the other.
        let other = |one: f32| (0.25 * leg * leg - one * one).max(0.0).sqrt();
        let (posed, wanted) =
            (other(posed_span(player, side) / 2.0), other(hip.distance(ankle) / 2.0));
        let most = FASTEST_KNEE * leg * elapsed;
        self.bend += (wanted - posed - self.bend).clamp(-most, most);
        let error =
            2.0 * (other((posed + self.bend).clamp(0.0, posed.max(wanted))) - other(wanted));
        let (axis, span) = (ankle - hip).normalize_and_length();
        hip + axis * (span.min(leg) + error)
    }
}

/// From hip to ankle in the base pose, in metres.
fn posed_span(player: &Player, side: Side) -> f32 {
    player.pose[side.upper_leg()].position.distance(player.pose[side.foot()].position)
}

/// How far the `hips` must sink for one leg to reach its `ankle`, in metres.
fn dip_for(player: &Player, side: Side, hips: Isometry, ankle: Vec3) -> f32 {
    let leg = player.skeleton.leg_length(side);
    let posed = posed_span(player, side);
    let down = hips * player.skeleton.offset(side.upper_leg()) - ankle;
    let height = (posed.max((1.0 - SOFT_KNEE) * leg).powi(2) - down.with_y(0.0).length_squared())
        .max(0.0)
        .sqrt();
    (down.y - height).clamp(0.0, DEEPEST_DIP * leg)
}
