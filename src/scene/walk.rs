//! A scene's `[[walk]]` tables, and all else that moves a player's tracking space.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry};

use super::SceneError;
use super::fields::Fields;
use super::reach::Moment;
use crate::sim::GRAVITY;

pub(super) const WALK_KEYS: &[&str] = &["player", "from", "to", "velocity", "turn", "follow"];

/// The time constant with which a thumb moves the stick, in seconds.
const THUMB: f32 = 0.15;
/// The share of the way to their place that a follower makes up in a second...
const CATCHING_UP: f32 = 2.0;
/// ...at no more than this many metres a second.
const FASTEST_FOLLOWER: f32 = 2.5;

/// A time for which the stick is pushed.
#[derive(Clone, Debug)]
pub(super) struct Walk {
    from: f64,
    pub to: f64,
    stick: Stick,
    /// The name of the player who is followed instead.
    leader: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Stick {
    /// Along the tracking space's own axes, in metres a second.
    velocity: Vec3,
    /// To the left, in radians a second.
    turn: f32,
}

impl Walk {
    pub fn read(
        fields: &Fields,
        [from, to]: [f64; 2],
        leader: Option<String>,
    ) -> Result<Self, SceneError> {
        let steering = ["velocity", "turn"].into_iter().find(|key| fields.has(key));
        match (steering, &leader) {
            (Some(key), Some(_)) => {
                return Err(fields.invalid(key, "cannot be given together with \"follow\""));
            }
            (None, None) => {
                return Err(
                    fields.invalid("velocity", "is missing; or give \"turn\" or \"follow\"")
                );
            }
            _ => {}
        }
        let velocity = fields.vector("velocity")?.unwrap_or_default();
        if velocity.length() > 100.0 {
            return Err(fields.invalid("velocity", "must be at most 100 m/s"));
        }
        let turn = fields.number("turn", -720.0..=720.0)?.unwrap_or(0.0).to_radians() as f32;
        Ok(Self { from, to, stick: Stick { velocity, turn }, leader })
    }

    /// Whom it follows, and when.
    pub fn cue(&self) -> Option<(&str, Range<f64>)> {
        Some((self.leader.as_deref()?, self.from..self.to))
    }
}

/// One player's walks, and how far walking and climbing have taken them.
#[derive(Clone, Debug, Default)]
pub(super) struct Walking {
    pub walks: Vec<Walk>,
    stick: Stick,
    shift: Vec3,
    heading: f32,
    following: Option<Following>,
    /// How far they have climbed above the floor, and how fast they are falling back.
    height: f32,
    falling: f32,
}

#[derive(Clone, Copy, Debug)]
struct Following {
    walk: usize,
    /// The follower's tracking space as seen from the leader, when the walk began.
    place: Isometry,
    /// Where that was in the last frame.
    last: Vec3,
}

impl Walking {
    /// The tracking space, which would otherwise be the moment's.
    pub fn step(&mut self, moment: Moment) -> Isometry {
        let Moment { seconds, elapsed, .. } = moment;
        let origin = self.moved(moment.origin);
        let walk = self.walks.iter().rposition(|walk| (walk.from..walk.to).contains(&seconds));
        let wanted = walk.and_then(|walk| match self.walks[walk].leader {
            Some(_) => self.follow(walk, Moment { origin, ..moment }),
            None => Some(self.walks[walk].stick),
        });
        let (wanted, share) = (wanted.unwrap_or_default(), 1.0 - (-elapsed / THUMB).exp());
        // The least step lets the stick come fully to rest.
        let step = share * self.stick.velocity.distance(wanted.velocity) + 0.1 * elapsed;
        self.stick.velocity = self.stick.velocity.move_towards(wanted.velocity, step);
        self.stick.turn += (wanted.turn - self.stick.turn) * share;
        self.shift += origin.rotation * self.stick.velocity * elapsed;
        self.heading += self.stick.turn * elapsed;
        self.climb_or_fall(moment.peer.climb(), elapsed);
        self.moved(moment.origin)
    }

    fn moved(&self, origin: Isometry) -> Isometry {
        let position = origin.position + self.shift + Vec3::Y * self.height;
        Isometry::new(position, Quat::from_rotation_y(self.heading) * origin.rotation)
    }

    /// Steers to keep a place beside the leader, by nothing but what the screen shows.
    fn follow(
        &mut self,
        walk: usize,
        Moment { peer, origin, elapsed, .. }: Moment,
    ) -> Option<Stick> {
        let name = self.walks[walk].leader.as_deref()?;
        let hips = peer.players().find(|player| player.name == name)?.shown[Bone::Hips];
        let leader =
            Isometry::new(hips.position.with_y(0.0), Quat::from_rotation_y(heading(hips.rotation)));
        self.following.take_if(|following| following.walk != walk);
        let place = leader.inverse() * origin;
        let following =
            self.following.get_or_insert(Following { walk, place, last: origin.position });

        let goal = leader * following.place;
        let pace = (goal.position - std::mem::replace(&mut following.last, goal.position))
            / elapsed.max(1e-3);
        let velocity = (pace + CATCHING_UP * (goal.position - origin.position)).with_y(0.0);
        let askew = (heading(goal.rotation) - heading(origin.rotation) + PI).rem_euclid(TAU) - PI;
        let velocity = origin.rotation.conjugate() * velocity.clamp_length_max(FASTEST_FOLLOWER);
        Some(Stick { velocity, turn: CATCHING_UP * askew })
    }

    fn climb_or_fall(&mut self, climb: Option<Vec3>, elapsed: f32) {
        let airborne = climb.is_none() && self.height > 0.0;
        self.falling = if airborne { self.falling + GRAVITY * elapsed } else { 0.0 };
        let shift = climb.unwrap_or(Vec3::NEG_Y * self.falling * elapsed);
        self.shift += shift.with_y(0.0);
        self.height = (self.height + shift.y).max(0.0);
    }
}

fn heading(rotation: Quat) -> f32 {
    let forwards = rotation * Vec3::Z;
    forwards.x.atan2(forwards.z)
}
