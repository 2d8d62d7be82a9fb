//! Objects follow the hands that carry them, so that each grip lies in its palm.

use handfast_ik::{Isometry, Side};

use super::blend::Blends;
use crate::holds::Holds;
use crate::objects::{Climb, Holder, Objects};
use crate::poses::{PlacedPoses, ShownPoses};
use crate::snapshot::{HandIndex, Snapshot};
use crate::{Grip, Hold, Target};

#[derive(Debug, Default)]
pub(super) struct Carrying {
    /// The closed hands on objects.
    holders: Vec<Holder>,
    pub climb: Climb,
}

impl Carrying {
    /// Moves each object to the placed hands that carry it, or to where its owner has it.
    pub fn move_objects(
        &mut self,
        snapshot: Snapshot,
        holds: &Holds,
        placed: &PlacedPoses,
        objects: &mut Objects,
    ) {
        self.holders.clear();
        self.holders.extend(holds.grips().filter_map(|Grip { player, side, target }| {
            let Target::Object(object) = target else { return None };
            objects.get(object).filter(|view| view.is_enabled())?;
            let (grip, sliding) = match *holds.of(player, side) {
                Hold::Grabbed { placement, .. } => (placement, false),
                _ => (Isometry::IDENTITY, true),
            };
            let palm = placed.get(snapshot, snapshot.index_of(player)?).palm(side);
            Some(Holder { object, player, side, grip, palm, sliding })
        }));
        objects.step(snapshot.now, &mut self.holders, |player| snapshot.in_room(player)?.time);

        let own =
            |side| self.holders.iter().find(|it| (it.player, it.side) == (snapshot.viewer, side));
        let teleported = snapshot.get(snapshot.viewer).is_some_and(|me| me.teleported);
        self.climb.step(objects, Side::BOTH.map(own), teleported);
    }

    /// Brings what one hand carries the last few millimetres to its shown palm, which falls short
    /// when its player leans away.
    pub fn seat_objects(
        &self,
        snapshot: Snapshot,
        blends: &Blends,
        shown: &ShownPoses,
        objects: &mut Objects,
    ) {
        for holder @ &Holder { player, side, .. } in &self.holders {
            let Some(player) = snapshot.index_of(player) else { continue };
            if !blends.is_running(HandIndex { player, side }) {
                let palm = shown.get(player).palm(snapshot.players[player].skeleton, side);
                objects.seat(holder, palm.position);
            }
        }
    }
}
