//! Spends a crowd's frame by apparent size: distant bodies are posed less often, in turns.
//!
//! Players who are in contact form a **party**, and are always posed together, so their hands stay
//! joined. Those who are posed in a frame, after the same number of frames, are a **cohort**, which
//! goes through the contact solve by itself. In between, a party only glides with its roots.

use glam::Vec3;
use handfast_ik::Bone;

use crate::holds::Holds;
use crate::per_player::PerPlayer;
use crate::snapshot::Snapshot;
use crate::{Hold, PlayerId, Settings, Target};

/// A room of up to this many players is posed whole in every frame.
const CROWD: usize = 32;
/// The seconds by which a pose may be old, for each metre of distance. A dancer's hand then stays
/// within half a degree of where it belongs.
const STALENESS: f32 = 0.0025;
/// The most frames between two poses.
pub(crate) const LONGEST_PERIOD: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    turns: PerPlayer<Turn>,
    frame: usize,
    /// The lengths of the last frames in seconds, the newest first.
    elapsed: [f32; LONGEST_PERIOD],
}

#[derive(Clone, Copy, Debug, Default)]
struct Turn {
    /// The frames that were skipped since the last pose.
    skipped: usize,
    is_resting: bool,
    /// The index of the first player of the party, as of the last plan.
    party: usize,
    /// For the first of a party: the frames between its poses, and whether the next is due.
    period: usize,
    hips: Vec3,
    /// For the first of a party: the sum of its members' travel in this frame, and their number.
    travel: (Vec3, f32),
}

impl Schedule {
    /// Begins a frame of the whole `room`. If it has `changed`, parties are not known until the next.
    pub fn begin(&mut self, room: Snapshot, changed: bool) {
        self.turns.align(room);
        self.frame += 1;
        self.elapsed.rotate_right(1);
        self.elapsed[0] = room.elapsed;
        for (index, player) in room.players.iter().enumerate() {
            let turn = &mut self.turns[index];
            (turn.travel, turn.party) =
                ((Vec3::ZERO, 0.0), if changed { index } else { turn.party });
            turn.is_resting &= !player.teleported;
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

    /// Lists each cohort's players by how many frames they skipped. The viewer's is the first.
    pub fn list(&self, cohorts: &mut [Vec<usize>; LONGEST_PERIOD]) {
        for cohort in cohorts.iter_mut() {
            cohort.clear();
            cohort.reserve(if self.turns.len() > CROWD { self.turns.len() } else { 0 });
        }
        for index in (0..self.turns.len()).filter(|&index| !self.turns[index].is_resting) {
            cohorts[self.turns[index].skipped].push(index);
        }
    }

    /// The seconds since a cohort was posed.
    pub fn elapsed(&self, cohort: usize) -> f32 {
        self.elapsed[..=cohort].iter().sum()
    }

    /// Ends the frame, and decides who rests in the next.
    pub fn plan(&mut self, room: Snapshot, holds: &Holds, settings: &Settings) {
        let eye = room.eye.filter(|_| room.players.len() > CROWD && room.elapsed > 0.0);
        for (index, player) in room.players.iter().enumerate() {
            let to = |bone| eye.map_or(0.0, |eye| eye.distance_squared(player.pose[bone].position));
            let distance = to(Bone::Head).min(to(Bone::Hips)).sqrt();
            let period = match () {
                () if eye.is_some() && !player.visible => LONGEST_PERIOD,
                () if distance <= settings.full_detail => 1,
                () => 1 + (STALENESS * distance / room.elapsed) as usize,
            };
            let turn = &mut self.turns[index];
            turn.skipped = if turn.is_resting { turn.skipped + 1 } else { 0 };
            (turn.party, turn.period) = (index, period.min(LONGEST_PERIOD));
        }
        if eye.is_some() {
            self.form_parties(room, holds);
        }
        for index in 0..self.turns.len() {
            let first = self.first_of(index);
            let Turn { period, skipped, .. } = self.turns[first];
            // Each party has its own phase, so that no frame has more than its share.
            let is_due = skipped + 1 >= period
                || (self.frame + first.wrapping_mul(2_654_435_761) / 64).is_multiple_of(period);
            let skipped = if period == 1 { 0 } else { skipped };
            self.turns[index] =
                Turn { party: first, is_resting: !is_due, skipped, ..self.turns[index] };
        }
    }

    fn form_parties(&mut self, room: Snapshot, holds: &Holds) {
        for (player, hold) in holds.all() {
            let other = match (hold, hold.target()) {
                (Hold::Offered(other), _) | (_, Some(Target::Body(other, _))) => other,
                // Objects move in every frame, so whoever has a hand on one goes with the viewer.
                _ => room.viewer,
            };
            if let Some((own, other)) = room.index_of(player).zip(room.index_of(other)) {
                let [own, other] = [own, other].map(|it| self.first_of(it));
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
