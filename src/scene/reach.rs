//! A scene's `[[reach]]` tables: hands that move without a motion file.

use std::ops::Range;

use glam::{Mat3, Quat, Vec3};
use handfast_ik::{Fingers, Isometry, Side, smoothstep};

use super::SceneError;
use super::fields::Fields;
use super::target::Named;
use crate::Peer;

pub(super) const REACH_KEYS: &[&str] =
    &["player", "hand", "from", "to", "position", "target", "palm", "fingers", "curl"];

/// A hand that waits at a position goes for its target within this many metres of there...
const ALERT: f32 = 0.5;
/// ...and follows it at this many metres a second.
const CHASE: f32 = 2.5;

/// One movement of a hand, which then stays until the next.
#[derive(Clone, Debug)]
pub(super) struct Reach {
    pub from: f64,
    pub to: f64,
    /// Of the palm, in the tracking space.
    position: Option<Vec3>,
    rotation: Option<Quat>,
    target: Option<Named>,
    curl: Option<f32>,
}

impl Reach {
    pub fn read(
        fields: &Fields,
        hand: Side,
        [from, to]: [f64; 2],
        target: Option<Named>,
    ) -> Result<Self, SceneError> {
        let curl = fields.number("curl", 0.0..=1.0)?.map(|curl| curl as f32);
        let (position, rotation) = (fields.vector("position")?, read_palm_rotation(fields, hand)?);
        Ok(Self { from, to, position, rotation, target, curl })
    }
}

/// A palm's rotation from the way that it faces and the way that its fingers point.
pub(super) fn read_palm_rotation(fields: &Fields, side: Side) -> Result<Option<Quat>, SceneError> {
    if !fields.has("palm") && !fields.has("fingers") {
        return Ok(None);
    }
    let facing = fields.required("palm", Fields::vector)?.try_normalize();
    let back = -facing.ok_or_else(|| fields.invalid("palm", "must be a direction, not zero"))?;
    let unsaid = if back.truncate().length() < 1e-3 { Vec3::Y } else { Vec3::Z };
    let fingers = fields.vector("fingers")?.unwrap_or(unsaid).reject_from_normalized(back);
    if fingers.length() < 1e-3 {
        return Err(fields.invalid("fingers", "must be a direction that differs from \"palm\""));
    }
    let x = fingers.normalize() * side.sign();
    Ok(Some(Quat::from_mat3(&Mat3::from_cols(x, back, x.cross(back)))))
}

/// A palm in the tracking space, and its fingers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hand {
    pub palm: Isometry,
    pub fingers: Fingers,
}

/// One hand's reaches, and how far it has come with them.
#[derive(Clone, Debug, Default)]
pub(super) struct Reaching {
    /// In order of time.
    pub reaches: Vec<Reach>,
    under_way: Option<UnderWay>,
}

#[derive(Clone, Copy, Debug)]
struct UnderWay {
    index: usize,
    start: Hand,
    latest: Hand,
    /// Where the target has drawn the palm.
    goal: Option<Vec3>,
    /// The hand has closed on something, and a goal that it may now carry would run from it.
    caught: bool,
}

/// What a hand goes by in one frame.
#[derive(Clone, Copy)]
pub(super) struct Moment<'a> {
    pub seconds: f64,
    pub elapsed: f32,
    pub peer: &'a Peer,
    /// The tracking space in the world.
    pub origin: Isometry,
}

impl Reaching {
    /// The players whom it reaches for, each until its next reach.
    pub fn cues(&self) -> impl Iterator<Item = (&str, Range<f64>)> {
        let ends = self.reaches.iter().skip(1).map(|next| next.from).chain([f64::INFINITY]);
        self.reaches.iter().zip(ends).filter_map(|(reach, end)| match &reach.target {
            Some(Named::Body(name, _)) => Some((&name[..], reach.from..end)),
            _ => None,
        })
    }

    /// Where the hand is, if it would otherwise be `at_rest`.
    pub fn step(&mut self, moment: Moment, side: Side, at_rest: Hand) -> Hand {
        let begun = self.reaches.partition_point(|reach| reach.from <= moment.seconds);
        let Some(index) = begun.checked_sub(1) else { return at_rest };
        let start = self.under_way.map_or(at_rest, |last| last.latest);
        self.under_way.take_if(|last| last.index != index);
        let way = self.under_way.get_or_insert(UnderWay {
            index,
            start,
            latest: start,
            goal: None,
            caught: false,
        });

        let reach = &self.reaches[index];
        let waiting = reach.position.unwrap_or(at_rest.palm.position);
        let mut goal = Isometry::new(waiting, reach.rotation.unwrap_or(at_rest.palm.rotation));
        goal.position = way.chase(reach, moment, side, goal);
        let fingers = reach.curl.map_or(at_rest.fingers, Fingers::all);
        let done =
            smoothstep(((moment.seconds - reach.from) / (reach.to - reach.from)).min(1.0) as f32);
        way.latest = Hand {
            palm: way.start.palm.lerp(goal, done),
            fingers: way.start.fingers.lerp(fingers, done),
        };
        way.latest
    }
}

impl UnderWay {
    /// Where the palm is headed, from `waiting` towards the target as this player sees it.
    fn chase(&mut self, reach: &Reach, moment: Moment, side: Side, waiting: Isometry) -> Vec3 {
        let Moment { peer, origin, elapsed, .. } = moment;
        let seen = (reach.target.as_ref())
            .and_then(|target| target.spot(peer, origin * waiting, side))
            .map(|spot| origin.local(spot))
            .filter(|spot| reach.position.is_none_or(|position| position.distance(*spot) < ALERT));
        let wanted = seen.unwrap_or(waiting.position);
        let Some(goal) = self.goal.as_mut().filter(|_| reach.target.is_some()) else {
            return *self.goal.insert(wanted);
        };
        self.caught |= peer.own_holds()[side].hold.held().is_some();
        if !self.caught {
            *goal = goal.move_towards(wanted, CHASE * elapsed);
        }
        *goal
    }
}
