//! Closes fingers on what the hand holds, and keeps them out of what it only touches.
//!
//! Fingers are fitted anew when the hand has moved on its target, less often the further they are
//! from the viewer, and go to each fit at a limited speed.

use glam::{Affine3A, Vec3};
use handfast_ik::{Bone, Capsule, Fingers, Isometry};

use super::attachment::ArmInput;
use super::clasps::Joined;
use crate::clasp::{self, Hand, HandCapsules};
use crate::per_player::PerHand;
use crate::poses::ShownPoses;
use crate::proximity::Proximity;
use crate::snapshot::HandIndex;
use crate::targets::Targets;
use crate::{Clasp, Target};

/// The most that a curl changes in a second, or an angle in radians.
const SPEED: f32 = 7.0;
/// The fingers are fitted again when the hand has moved this much on its target, in metres, or
/// in a part of its quaternion, and at most once in so many seconds.
const REFIT: [f32; 2] = [0.0004, 0.002];
const INTERVAL: f32 = 0.03;
/// Beyond this many metres from the viewer, all three grow with the square of the distance.
const CLOSE_UP: f32 = 1.5;
/// Beyond this many, a finger is about a pixel wide, and a closed hand simply has this curl.
const OUT_OF_SIGHT: f32 = 10.0;
const GRIP: Fingers = Fingers::all(0.45);
/// A closed hand that is on its way, or falls short, has the fingers that it will arrive with:
/// those for at most this many metres from its spot.
const ARRIVING: f32 = 0.005;

#[derive(Debug, Default)]
pub(super) struct Grasps(PerHand<Grasp>);

/// The fingers of one hand on one screen.
#[derive(Clone, Copy, Debug, Default)]
struct Grasp {
    /// `None` while they are simply the player's own.
    shown: Option<Fingers>,
    fit: Option<Fit>,
}

#[derive(Clone, Copy, Debug)]
struct Fit {
    on: Footing,
    fingers: Fingers,
    /// Seconds since it was made.
    age: f32,
}

/// All that a fit depends on.
#[derive(Clone, Copy, Debug)]
struct Footing {
    target: Target,
    clasp: Option<Clasp>,
    /// The hand bone in the target's frame.
    hand: Isometry,
    /// The player's own fingers, if the hand is open.
    open: Option<Fingers>,
    /// The same for a hand that it clasps, or the shown fingers of one that it lies on.
    theirs: Option<Fingers>,
}

impl Footing {
    fn is_near(&self, other: &Self, coarseness: f32) -> bool {
        let alike = |a: Option<Fingers>, b: Option<Fingers>| {
            a.zip(b).is_none_or(|(a, b)| difference(a, b) < 0.02 * coarseness)
        };
        self.hand.position.abs_diff_eq(other.hand.position, REFIT[0] * coarseness)
            && self.hand.rotation.abs_diff_eq(other.hand.rotation, REFIT[1] * coarseness)
            && alike(self.open, other.open)
            && alike(self.theirs, other.theirs)
    }

    fn kind(&self) -> impl PartialEq + use<> {
        (self.target, self.clasp, self.open.is_some(), self.theirs.is_some())
    }
}

impl Grasps {
    pub fn step(&mut self, input: ArmInput, shown: &mut ShownPoses) {
        let snapshot = input.snapshot;
        let eye = snapshot.get(snapshot.viewer).map(|me| me.pose[Bone::Head].position);
        self.0.align(snapshot);
        for hand in snapshot.hands() {
            let wrist = shown.get(hand.player)[hand.side.hand()].position;
            match input.clasps.get(hand) {
                Some(joined) if joined.other < hand => {}
                joined => self.refit(
                    input,
                    shown,
                    hand,
                    joined,
                    eye.map_or(2.0 * CLOSE_UP, |eye| eye.distance(wrist)),
                ),
            }
        }
        for hand @ HandIndex { player, side } in snapshot.hands() {
            let Grasp { shown: last, fit } = &mut self.0[hand];
            if fit.is_some() || last.is_some() {
                let own = snapshot.players[player].pose.fingers[side];
                let (from, goal) = (last.unwrap_or(own), fit.map_or(own, |fit| fit.fingers));
                let share = SPEED * snapshot.elapsed / difference(from, goal);
                let fingers = if share < 1.0 { from.lerp(goal, share) } else { goal };
                *last = (fit.is_some() || fingers != own).then_some(fingers);
                shown.edit(player).fingers[side] = fingers;
            }
        }
    }

    /// Brings the fit of a hand up to date, with that of any hand that it is `joined` to.
    fn refit(
        &mut self,
        input: ArmInput,
        shown: &ShownPoses,
        hand: HandIndex,
        joined: Option<Joined>,
        seen_from: f32,
    ) {
        let targets = Targets { snapshot: input.snapshot, shown, objects: input.objects };
        let partner = joined.map(|it| it.other);
        if seen_from > OUT_OF_SIGHT {
            for hand in [hand].into_iter().chain(partner) {
                let on = |target| Footing {
                    target,
                    clasp: None,
                    hand: Isometry::IDENTITY,
                    open: None,
                    theirs: None,
                };
                let held = input.attachments.get(hand).filter(|it| it.closed);
                self.0[hand].fit =
                    held.map(|it| Fit { on: on(it.target), fingers: GRIP, age: f32::MAX });
            }
            return;
        }
        let Some(on) = self.footing(input, targets, hand, joined) else {
            self.0[hand].fit = None;
            return;
        };
        let coarseness = (seen_from / CLOSE_UP).max(1.0).powi(2);
        if let Some(fit) = self.0[hand].fit.as_mut().filter(|fit| fit.on.kind() == on.kind()) {
            fit.age += input.snapshot.elapsed;
            if fit.age < INTERVAL * coarseness || fit.on.is_near(&on, coarseness) {
                return;
            }
        }
        let fit = |fingers| Some(Fit { on, fingers, age: 0.0 });
        if let Some(Joined { other, drawn, .. }) = joined {
            let (hands, open) = ([hand, other].map(|it| shape(input, it)), [on.open, on.theirs]);
            let thorough = seen_from < 2.0 * CLOSE_UP;
            let [own, theirs] =
                clasp::clasp_fingers(drawn, hands, on.hand.inverse(), open, thorough);
            (self.0[hand].fit, self.0[other].fit) = (fit(own), fit(theirs));
        } else {
            self.0[hand].fit = self.fit_to_surface(input, targets, hand, on).and_then(fit);
        }
    }

    fn footing(
        &self,
        input: ArmInput,
        targets: Targets,
        hand: HandIndex,
        joined: Option<Joined>,
    ) -> Option<Footing> {
        let players = input.snapshot.players;
        let open = |it: HandIndex| {
            let is_closed = input.attachments.get(it).is_some_and(|it| it.closed);
            (!is_closed).then(|| players[it.player].pose.fingers[it.side])
        };
        let attachment = input.attachments.get(hand);
        let target = (joined.map(|it| Target::hand(players[it.other.player].id, it.other.side)))
            .or(attachment.map(|it| it.target))
            .or_else(|| input.nudges.get(hand)?.surface)?;
        let mut bone =
            targets.frame(target)?.inverse() * targets.shown.get(hand.player)[hand.side.hand()];

        let palm = |it| shape(input, it).shape.palm + input.clasps.pivot(it);
        let held =
            attachment.filter(|it| it.closed).map(|it| it.spot.position * targets.scale(target));
        if let Some(spot) = joined.map(|it| palm(it.other)).or(held) {
            let miss = bone * palm(hand) - spot;
            bone.position += miss.clamp_length_max(ARRIVING) - miss;
        }
        let beneath = attachment.filter(|it| it.on_back).and_then(|it| it.hand);
        let theirs = match joined {
            Some(joined) => open(joined.other),
            None => beneath.map(|it| self.last_shown(input, it)),
        };
        Some(Footing {
            target,
            clasp: joined.map(|it| it.drawn),
            hand: bone,
            open: open(hand),
            theirs,
        })
    }

    fn last_shown(&self, input: ArmInput, hand: HandIndex) -> Fingers {
        self.0[hand].shown.unwrap_or(input.snapshot.players[hand.player].pose.fingers[hand.side])
    }

    fn fit_to_surface(
        &self,
        input: ArmInput,
        targets: Targets,
        hand: HandIndex,
        on: Footing,
    ) -> Option<Fingers> {
        let (own, frame) = (shape(input, hand), targets.frame(on.target)?);
        let to_target = Affine3A::from_rotation_translation(on.hand.rotation, on.hand.position);
        let back = |near: Proximity| Proximity {
            normal: on.hand.rotation.conjugate() * near.normal,
            ..near
        };
        let Target::Body(player, bone) = on.target else {
            let view = targets.object(on.target)?;
            let surface = |point| [back(view.proximity(to_target.transform_point3(point)))];
            return Some(clasp::surface_fingers(own, on.open, surface));
        };
        let (skeleton, pose) = (input.snapshot.get(player)?.skeleton, targets.shown.of(player)?);
        let to_hand = (frame * on.hand).inverse();
        Some(match (targets.hand(on.target), on.theirs) {
            // On the back of a hand, the fingers also meet the hand beyond that.
            (Some(lower), Some(_)) => {
                let beyond = input
                    .clasps
                    .get(lower)
                    .map(|it| it.other)
                    .or(input.attachments.get(lower).and_then(|it| it.hand));
                let capsules =
                    [lower, beyond.filter(|&it| it != hand).unwrap_or(lower)].map(|it| {
                        let place = to_hand * targets.shown.get(it.player)[it.side.hand()];
                        HandCapsules::placed(shape(input, it), &self.last_shown(input, it), place)
                    });
                clasp::surface_fingers(own, on.open, |point| {
                    let [first, second] = capsules.each_ref().map(|it| it.nearest(point));
                    if first[0].distance <= second[0].distance { first } else { second }
                })
            }
            // Two open palms each keep to their own side.
            (Some(other), None) => {
                let level = shape(input, other).shape.palm.y;
                let clearance = (level - (on.hand * own.shape.palm).y).max(0.0);
                let surface = |point| {
                    let distance = level - 0.5 * clearance - to_target.transform_point3(point).y;
                    [back(Proximity { distance, normal: Vec3::NEG_Y })]
                };
                if (on.hand * own.shape.palm).distance(shape(input, other).shape.palm)
                    > own.length()
                {
                    return None;
                }
                clasp::surface_fingers(own, on.open, surface)
            }
            (None, _) => {
                let flesh: [Capsule; 3] = [Some(bone), bone.parent(), bone.child()].map(|it| {
                    let bone = it.filter(|&it| skeleton.capsule(it).radius > 0.0).unwrap_or(bone);
                    skeleton.capsule(bone).placed(to_hand * pose[bone])
                });
                clasp::surface_fingers(own, on.open, |point| {
                    let mut near = flesh.each_ref().map(|it| Proximity::to_capsule(it, point));
                    near.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
                    [near[0], near[1]]
                })
            }
        })
    }
}

fn shape(input: ArmInput<'_>, hand: HandIndex) -> Hand<'_> {
    Hand::of(input.snapshot.players[hand.player].skeleton, hand.side)
}

/// The greatest difference in any curl or angle.
fn difference(a: Fingers, b: Fingers) -> f32 {
    let [a, b] = [a, b].map(|it| [it.curl, it.spread, it.knuckle]);
    a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}
