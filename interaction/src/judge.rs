//! Decides which claimed holds count on this screen. Every peer applies the same rules.

use crate::body::{Body, Hand, HandIndex};
use crate::scene::Scene;
use crate::{Event, Grip, Hold, Interaction, Release, Target};

/// The longest that a grab waits for its pose, in seconds, whatever time it carries.
const LONGEST_WAIT: f32 = 0.5;

impl Hand {
    /// Lets the newest state take effect if its time has come. Letting go waits for nothing.
    pub(crate) fn catch_up(&mut self, pose_time: Option<f64>, elapsed: f32) {
        let hold = self.state.hold;
        if hold == self.claimed {
            return;
        }
        self.waited += elapsed;
        let early =
            pose_time.is_some_and(|time| time < self.state.time) && self.waited < LONGEST_WAIT;
        let moved_on = hold.held() != self.claimed.held();
        if moved_on {
            (self.closed_at, self.ended, self.refused) = (self.state.version, None, false);
        }
        if !early || hold == Hold::Free {
            self.claimed = hold;
        } else if moved_on && self.claimed.held().is_some() {
            self.claimed = Hold::Free;
        }
    }
}

/// Why a hold is over for good, if it is.
pub(crate) fn ending(scene: Scene, at: HandIndex) -> Option<Release> {
    let (holder, hand) = (&scene.bodies.all[at.body], &scene.bodies[at]);
    let target = hand.claimed.held()?;
    let held = target.player().and_then(|player| scene.bodies.get(player));
    let shaken = held.is_some_and(|held| {
        held.consent.shaken.iter().any(|shaken| {
            (shaken.player, shaken.side) == (holder.id, at.side)
                && shaken.version.wrapping_sub(hand.closed_at)
                    <= hand.state.version.wrapping_sub(hand.closed_at)
        })
    });
    if shaken {
        Some(Release::ShakenOff)
    } else {
        scene.parted(holder, target).then_some(Release::Teleported)
    }
}

/// The hold as it is shown, or why it is not.
fn verdict(scene: Scene, holder: &Body, hand: &Hand) -> Result<Hold, Release> {
    let Some(target) = hand.claimed.target() else { return Ok(Hold::Free) };
    if !holder.present || !scene.contains(target) {
        return Err(Release::Gone);
    }
    if !scene.allows(holder.id, target) {
        return Err(Release::Forbidden);
    }
    match hand.claimed {
        Hold::Grabbed { placement, .. } => (scene.admit(target, placement))
            .map(|placement| Hold::Grabbed { target, placement })
            .ok_or(Release::Gone),
        hold => Ok(hold),
    }
}

impl Interaction {
    /// Settles one hand's hold for this frame, and reports what changed. `reason` is why its holder
    /// let go, in case they did.
    pub(crate) fn judge(&mut self, at: HandIndex, reason: Release) {
        let (holder, hand) = (&self.bodies.all[at.body], &self.bodies[at]);
        if hand.claimed == Hold::Free && hand.hold == Hold::Free {
            return;
        }
        let (scene, player) = (self.scene(), holder.id);
        let ended = hand.ended.or_else(|| ending(scene, at));
        let verdict = ended.map_or_else(|| verdict(scene, holder, hand), Err);
        let grip = |target: Target| Grip { player, side: at.side, target };
        let hold = verdict.unwrap_or_default();
        let (before, refused) = (hand.hold.held(), hand.refused);
        let refusal = hand.claimed.held().filter(|_| verdict == Err(Release::Forbidden));

        if before != hold.held() {
            let reason = verdict.err().filter(|_| hand.claimed.held() == before).unwrap_or(reason);
            self.events.extend(before.map(|target| Event::Released(grip(target), reason)));
            self.events.extend(hold.held().map(|target| Event::Grabbed(grip(target))));
        }
        if let Some(target) = refusal.filter(|&target| !refused && before != Some(target)) {
            let mine = target.player() == Some(self.me) && !self.consent().is_blocked(player);
            if player == self.me || mine {
                self.events.push(Event::Refused(grip(target)));
            }
        }
        let hand = &mut self.bodies[at];
        (hand.hold, hand.ended, hand.refused) = (hold, ended, refusal.is_some());
    }
}
