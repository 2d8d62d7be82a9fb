//! Spends a crowd's frame by apparent size: distant bodies are posed less often, in turns.
//!
//! Players who are in contact form a **party**, and are always posed together, so their hands stay
//! joined. Those who are posed in a frame, after the same number of frames, are a **cohort**, which
//! goes through the contact solve by itself. In between, a party only glides with its roots.
//! A distant player who has no part in any hold is posed, but spared the solve.

use glam::Vec3;
use handfast_ik::{Bone, Side};

use crate::by_id::ById;
use crate::holds::Holds;
use crate::per_player::Seating;
use crate::poses::ShownPoses;
use crate::snapshot::Snapshot;
use crate::{Hold, Magnet, Player, PlayerId, Settings, Target};

/// A room of up to this many players is posed whole in every frame.
const CROWD: usize = 32;
/// The seconds by which a pose may be old, for each metre of distance. A dancer's hand then stays
/// within half a degree of where it belongs.
const STALENESS: f32 = 0.0025;
/// It may be twice as old once hands and feet have kept under half of that hand's speed, in metres a
/// second, for so many seconds.
const CALM_SPEED: f32 = 1.5;
const CALM_TIME: f32 = 1.0;
/// The most frames between two poses.
pub(crate) const LONGEST_PERIOD: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    turns: ById<Turn>,
    pub seating: Seating,
    due: Vec<Due>,
    frame: usize,
    /// The lengths of the last frames in seconds, the newest first.
    elapsed: [f32; LONGEST_PERIOD],
}

/// A player who goes through the contact solve in this frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Due {
    cohort: usize,
    /// Their index in the room.
    pub slot: usize,
    pub seat: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Turn {
    /// The frames that were skipped since the last pose.
    skipped: usize,
    is_resting: bool,
    /// The indices of those whom the hands have to do with, as of the last pose.
    partners: [Option<usize>; 2],
    /// Whether a hold that is drawn is on this player, or by them.
    is_involved: bool,
    seat: Option<usize>,
    /// The index of the first player of the party, as of the last plan.
    party: usize,
    /// For the first of a party: the frames between its poses, and whether the next is due.
    period: usize,
    /// The seconds for which the body has been slower than [`CALM_SPEED`].
    calm: f32,
    hips: Vec3,
    /// For the first of a party: the sum of its members' travel in this frame, and their number.
    travel: (Vec3, f32),
}

impl Schedule {
    /// Begins a frame of the whole `room`. If it has `changed`, parties are not known until the next.
    pub fn begin(&mut self, room: Snapshot, changed: bool) {
        if changed {
            let gone = self.turns.iter().filter(|&(id, _)| room.index_of(id).is_none());
            gone.filter_map(|(_, turn)| turn.seat).for_each(|seat| self.seating.give_up(seat));
            self.turns.keep(room.players, |_| Turn::default());
        }
        self.frame += 1;
        self.elapsed.rotate_right(1);
        self.elapsed[0] = room.elapsed;
        for (index, player) in room.players.iter().enumerate() {
            let turn = &mut self.turns[index];
            (turn.travel, turn.party) =
                ((Vec3::ZERO, 0.0), if changed { index } else { turn.party });
            turn.is_resting &= !player.teleported;
            turn.is_involved = false;
            let hips = player.pose[Bone::Hips].position;
            let (travel, party) = (hips - std::mem::replace(&mut turn.hips, hips), turn.party);
            if turn.is_resting {
                let sum = &mut self.turns[party].travel;
                *sum = (sum.0 + travel, sum.1 + 1.0);
            }
        }
    }

    /// How far a player who is not posed in this frame glides; `None` for one who is.
    pub fn glide(&self, player: usize) -> Option<Vec3> {
        let turn = &self.turns[player];
        let (sum, count) = self.turns[turn.party].travel;
        turn.is_resting.then(|| sum / count)
    }

    /// Whether a player is left out of the frame that has begun, or after it, of the next.
    pub fn is_resting(&self, player: PlayerId) -> bool {
        self.turns.get(player).is_some_and(|turn| turn.is_resting)
    }

    /// A player's place in the memory of the contact solve, if they take part in it.
    pub fn seat(&self, player: PlayerId) -> Option<usize> {
        self.turns.get(player)?.seat
    }

    /// Notes who has to do with whom. Only the holds of those who are posed can have changed, unless
    /// the room has.
    pub fn note_partners(&mut self, room: Snapshot, changed: bool, holds: &Holds, magnet: Magnet) {
        for (index, player) in room.players.iter().enumerate() {
            if self.turns[index].is_resting && !changed {
                continue;
            }
            for side in Side::BOTH {
                let hold = holds.of(player.id, side);
                let (partner, is_object) = match (hold, hold.target()) {
                    (&Hold::Offered(other), _) | (_, Some(Target::Body(other, _))) => {
                        (room.index_of(other), false)
                    }
                    // Objects move in every frame, so whoever has a hand on one goes with the viewer.
                    (_, Some(Target::Object(_))) => (room.index_of(room.viewer), true),
                    (_, None) => (None, false),
                };
                self.turns[index].partners[side] = partner;
                if is_object || partner.is_some() && player.visible && magnet != Magnet::Off {
                    self.turns[index].is_involved = true;
                    self.turns[partner.unwrap_or(index)].is_involved = true;
                }
            }
        }
    }

    /// Seats those who are near, in a hold or on their way back from one, and unseats the others.
    pub fn seat_players(&mut self, room: Snapshot, shown: &ShownPoses, settings: &Settings) {
        self.due.clear();
        self.due.reserve(self.seating.len());
        for (index, (turn, player)) in self.turns.values_mut().zip(room.players).enumerate() {
            if turn.is_resting {
                continue;
            }
            let is_near = || {
                room.players.len() <= CROWD
                    || player.id == room.viewer
                    || player.visible && distance(room.eye, player) <= settings.full_detail
            };
            if turn.is_involved || shown.is_changed(index) || is_near() {
                let seat = *turn.seat.get_or_insert_with(|| self.seating.take());
                self.due.push(Due { cohort: turn.skipped, slot: index, seat });
            } else if let Some(seat) = turn.seat.take() {
                self.seating.give_up(seat);
            }
        }
    }

    /// The seated players who are posed after they have `skipped` so many frames. The viewer skips none.
    pub fn cohort(&self, skipped: usize) -> impl Iterator<Item = Due> {
        self.due.iter().copied().filter(move |due| due.cohort == skipped)
    }

    /// The seconds since a cohort was posed.
    pub fn elapsed(&self, cohort: usize) -> f32 {
        self.elapsed[..=cohort].iter().sum()
    }

    /// Ends the frame, and decides who rests in the next.
    pub fn plan(&mut self, room: Snapshot, shown: &ShownPoses, settings: &Settings) {
        let eye = room.eye.filter(|_| room.players.len() > CROWD && room.elapsed > 0.0);
        for (index, player) in room.players.iter().enumerate() {
            let Turn { is_resting, skipped, mut calm, .. } = self.turns[index];
            if eye.is_some() && !is_resting {
                let elapsed = self.elapsed(skipped);
                calm = if shown.longest_move(index) < CALM_SPEED * elapsed {
                    calm + elapsed
                } else {
                    0.0
                };
            }
            let (distance, staleness) =
                (distance(eye, player), if calm > CALM_TIME { 2.0 * STALENESS } else { STALENESS });
            let period = match () {
                () if eye.is_some() && !player.visible => LONGEST_PERIOD,
                () if distance <= settings.full_detail => 1,
                () => 1 + (staleness * distance / room.elapsed) as usize,
            };
            let turn = &mut self.turns[index];
            (turn.calm, turn.skipped) = (calm, if is_resting { skipped + 1 } else { 0 });
            (turn.party, turn.period) = (index, period.min(LONGEST_PERIOD));
        }
        if eye.is_some() {
            self.form_parties();
        }
        for index in 0..self.turns.len() {
            let first = self.first_of(index);
            let Turn { period, skipped, .. } = self.turns[first];
            // Each party has its own phase, so that no frame has more than its share.
            let is_due = skipped + 1 >= period
                || (self.frame + first.wrapping_mul(2_654_435_761) / 64).is_multiple_of(period);
            let skipped = if period == 1 { 0 } else { skipped };
            let turn = &mut self.turns[index];
            (turn.party, turn.is_resting, turn.skipped) = (first, !is_due, skipped);
        }
    }

    fn form_parties(&mut self) {
        for index in 0..self.turns.len() {
            for partner in self.turns[index].partners.into_iter().flatten() {
                let [own, other] = [index, partner].map(|it| self.first_of(it));
                let (first, second) = (own.min(other), own.max(other));
                self.turns[first].period = self.turns[first].period.min(self.turns[second].period);
                self.turns[second].party = first;
            }
        }
    }

    fn first_of(&self, mut player: usize) -> usize {
        while self.turns[player].party != player {
            player = self.turns[player].party;
        }
        player
    }
}

/// From the viewer's `eye` to a player's head or hips, in metres. To a spectator all are near.
fn distance(eye: Option<Vec3>, player: &Player) -> f32 {
    let to = |bone| eye.map_or(0.0, |eye| eye.distance_squared(player.pose[bone].position));
    to(Bone::Head).min(to(Bone::Hips)).sqrt()
}
