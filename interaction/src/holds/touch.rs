//! Decides when one of the viewer's open hands touches, and how seldom the room is told of it.

use glam::Vec3;

use super::Hold;
use super::own_hand::HandContext;
use super::search::Candidate;
use crate::Target;
use crate::targets::MAX_FREE_SHIFT;

/// A hand that is drawn to a target comes to rest on it from this many metres away...
const ARRIVING: f32 = 0.03;
/// ...and stays until the two have drifted this far apart,
const DRIFTED: f32 = 0.07;
/// or until it is lifted: this far, at this many metres a second.
const LIFTED: f32 = 0.015;
const LIFTING_SPEED: f32 = 0.25;
/// A touch stays with its bone while that is within this many metres of the skin under the hand.
const SEAM: f32 = 0.01;
/// A new spot is sent when the hand has moved on by so many metres, but no sooner than after so
/// many seconds. This bounds the cost of stroking.
const STRIDE: f32 = 0.025;
const INTERVAL: f32 = 0.25;
/// The briefest touch is claimed for this many seconds, so that more than one packet can tell of it.
const SHORTEST: f32 = 0.1;

/// Where something solid stopped one of the viewer's hands in the last frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Press {
    pub target: Target,
    /// In the target's frame.
    pub spot: Vec3,
    /// From the base hand to where it was stopped, in world space.
    pub offset: Vec3,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Touch {
    /// The exact spot of a hand that has come to rest, which then stays on the skin.
    pub resting: Option<(Target, Vec3)>,
    /// Seconds since the claim last changed.
    age: f32,
    last_palm: Vec3,
}

impl Touch {
    /// The hand's claim, if it touches. `drawn_to` is what attracts it.
    pub fn update(&mut self, context: HandContext, drawn_to: Option<Candidate>) -> Option<Hold> {
        let (claimed, elapsed) = (context.replica.claimed, context.rules.targets.snapshot.elapsed);
        let palm = context.me.palm(context.side).position;
        let velocity = (palm - std::mem::replace(&mut self.last_palm, palm)) / elapsed.max(1e-4);
        self.age += elapsed;

        let resting = drawn_to.filter(|it| self.rests_on(context, it, velocity));
        let pressed = pressed(context);
        let contact = match (resting, pressed) {
            (Some(it), _) if it.is_embraced || it.meeting.is_some() => {
                Some((it.target, it.spot.position))
            }
            // It is on its way to a hand or a handle, and only brushes what is beside that.
            _ if drawn_to.is_some_and(|it| is_handle(context, &it)) => None,
            _ => pressed.or(resting.map(|it| (it.target, it.spot.position))),
        };
        self.resting = contact.filter(|_| drawn_to.is_some() || self.resting.is_some());

        let resting = self.resting.is_some();
        let Hold::Touching { target: known, spot: known_spot, resting: rested } = claimed else {
            self.age = 0.0;
            return contact.map(|(target, spot)| Hold::Touching { target, spot, resting });
        };
        let Some((target, spot)) = contact else { return (self.age < SHORTEST).then_some(claimed) };
        let has_moved = target != known || spot.distance(known_spot) >= STRIDE;
        if resting == rested && !(has_moved && self.age >= INTERVAL) {
            return Some(claimed);
        }
        self.age = 0.0;
        Some(Hold::Touching { target, spot, resting })
    }

    fn rests_on(&self, context: HandContext, found: &Candidate, velocity: Vec3) -> bool {
        let targets = context.rules.targets;
        if found.is_embraced {
            return found.gap < MAX_FREE_SHIFT;
        }
        if has_grips(context, found.target) {
            return false;
        }
        let Some(spot) = targets.locate(found.target, found.spot) else { return false };
        let is_lifted = found.gap > LIFTED && velocity.dot(spot.rotation * Vec3::Y) > LIFTING_SPEED;
        !is_lifted && found.gap < if self.resting.is_some() { DRIFTED } else { ARRIVING }
    }
}

/// Where the hand presses on something that it may touch.
fn pressed(context: HandContext) -> Option<(Target, Vec3)> {
    let HandContext { rules, me, replica, press, input, .. } = context;
    let (Press { target, spot, .. }, targets) = (press?, rules.targets);
    let kept = replica.claimed.touched().filter(|&it| it != target).and_then(|known| {
        let point = targets.frame(known)?.local(targets.frame(target)? * spot);
        let near = targets.proximity(known, point)?;
        (known.player().is_some() && near.distance.abs() < SEAM).then(|| (known, near.foot(point)))
    });
    kept.into_iter().chain([(target, spot)]).find(|&(target, spot)| {
        rules.allows(me.id, target, spot, false) && input.target.is_none_or(|named| named == target)
    })
}

fn is_handle(context: HandContext, found: &Candidate) -> bool {
    found.magnetization > 0.5 && found.meeting.is_some() || has_grips(context, found.target)
}

fn has_grips(context: HandContext, target: Target) -> bool {
    context.rules.targets.object(target).is_some_and(|it| !it.object().shape.grips().is_empty())
}
