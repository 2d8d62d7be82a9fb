//! Closes fingers on what the hand holds, and keeps them out of what it only touches.
//!
//! Fingers are fitted anew when the hand has moved on its target, less often the further they are
//! from the viewer, and go to each fit at a limited speed. A fit costs as much as a hundred arms, so
//! the hands take turns, and only those at rest get a thorough one.

use glam::{Affine3A, Quat, Vec3, Vec4};
use handfast_ik::{Capsule, Fingers, Isometry};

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
/// The most fits in a second, over all hands.
const FITS: f32 = 90.0;
/// Beyond this many metres from the viewer, all three grow with the square of the distance.
const CLOSE_UP: f32 = 1.5;
/// Beyond this many, a finger is about a pixel wide, and a closed hand simply has this curl.
const OUT_OF_SIGHT: f32 = 8.0;
const GRIP: Fingers = Fingers::all(0.45);
/// A closed hand that is on its way, or falls short, has the fingers that it will arrive with:
/// those for at most this many metres from its spot.
const ARRIVING: f32 = 0.005;

#[derive(Debug, Default)]
pub(super) struct Grasps {
    hands: PerHand<Grasp>,
    /// The fits that are wanted in this frame.
    queue: Vec<Request>,
}

#[derive(Clone, Copy, Debug)]
struct Request {
    hand: HandIndex,
    on: Footing,
    is_thorough: bool,
    /// How many of its intervals it has waited.
    urgency: f32,
}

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
    is_thorough: bool,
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

impl Fit {
    /// A closed hand that is too far off to be looked at.
    fn plain(target: Target) -> Self {
        let on =
            Footing { target, clasp: None, hand: Isometry::IDENTITY, open: None, theirs: None };
        Self { on, fingers: GRIP, age: f32::MAX, is_thorough: false }
    }
}

impl Footing {
    /// On a grid as fine as [`REFIT`]. A finger can settle elsewhere for a change in the last bit,
    /// in which the poses of two platforms differ.
    fn rounded(self) -> Self {
        let position = (self.hand.position / REFIT[0]).round() * REFIT[0];
        let rotation = Quat::from_vec4((Vec4::from(self.hand.rotation) / REFIT[1]).round());
        Self { hand: Isometry::new(position, rotation.normalize()), ..self }
    }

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
        let eye = snapshot.eye;
        self.hands.align(snapshot);
        self.queue.clear();
        self.queue.reserve(2 * snapshot.players.len());
        let targets = Targets { snapshot, shown, objects: input.objects };
        for hand in snapshot
            .hands()
            .filter(|&it| input.clasps.get(it).is_none_or(|joined| it < joined.other))
        {
            let wrist = shown.get(hand.player)[hand.side.hand()].position;
            self.review(input, targets, hand, eye.map_or(CLOSE_UP, |eye| eye.distance(wrist)));
        }
        for _ in 0..(FITS * snapshot.elapsed).round().max(1.0) as usize {
            let Some(request) = self.take_most_urgent() else { break };
            self.fit(input, targets, request);
        }
        for hand @ HandIndex { player, side } in snapshot.hands() {
            let Grasp { shown: last, fit } = &mut self.hands[hand];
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

    fn take_most_urgent(&mut self) -> Option<Request> {
        let requests = self.queue.iter().enumerate();
        let (index, _) = requests.min_by(|(_, a), (_, b)| b.urgency.total_cmp(&a.urgency))?;
        Some(self.queue.remove(index))
    }

    /// Asks for a new fit if that of a hand is out of date. It stands for any hand that it clasps, too.
    fn review(&mut self, input: ArmInput, targets: Targets, hand: HandIndex, seen_from: f32) {
        let joined = input.clasps.get(hand);
        if seen_from > OUT_OF_SIGHT {
            for hand in [hand].into_iter().chain(joined.map(|it| it.other)) {
                let held = input.attachments.get(hand).filter(|it| it.closed);
                self.hands[hand].fit = held.map(|it| Fit::plain(it.target));
            }
            return;
        }
        let coarseness = (seen_from / CLOSE_UP).max(1.0).powi(2);
        let interval = INTERVAL * coarseness;
        if let Some(fit) = &mut self.hands[hand].fit {
            fit.age += input.snapshot.elapsed;
        }
        let Some(on) = self.footing(input, targets, hand, joined) else {
            self.hands[hand].fit = None;
            return;
        };
        let request = |is_thorough, urgency| Request { hand, on, is_thorough, urgency };
        self.queue.extend(
            match self.hands[hand].fit.as_ref().filter(|fit| fit.on.kind() == on.kind()) {
                None => Some(request(false, FITS / coarseness)),
                Some(fit) if fit.age < interval => None,
                Some(fit) if !fit.on.is_near(&on, coarseness) => {
                    Some(request(false, fit.age / interval))
                }
                Some(fit) => (!fit.is_thorough && seen_from < 2.0 * CLOSE_UP)
                    .then(|| request(true, fit.age / interval)),
            },
        );
    }

    fn fit(
        &mut self,
        input: ArmInput,
        targets: Targets,
        Request { hand, on, is_thorough, .. }: Request,
    ) {
        let rounded = on.rounded();
        if let Some(Joined { other, drawn, .. }) = input.clasps.get(hand) {
            let (hands, open) = ([hand, other].map(|it| shape(input, it)), [on.open, on.theirs]);
            let fingers =
                clasp::clasp_fingers(drawn, hands, rounded.hand.inverse(), open, is_thorough);
            for (hand, fingers) in [hand, other].into_iter().zip(fingers) {
                self.hands[hand].fit = Some(Fit { on, fingers, age: 0.0, is_thorough });
            }
        } else {
            let own = input.snapshot.players[hand.player].pose.fingers[hand.side];
            let fingers = self.fit_to_surface(input, targets, hand, rounded).unwrap_or(own);
            self.hands[hand].fit = Some(Fit { on, fingers, age: 0.0, is_thorough: true });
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
        self.hands[hand]
            .shown
            .unwrap_or(input.snapshot.players[hand.player].pose.fingers[hand.side])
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
                    nearest_two(flesh.each_ref().map(|it| Proximity::to_capsule(it, point)))
                })
            }
        })
    }
}

fn shape(input: ArmInput<'_>, hand: HandIndex) -> Hand<'_> {
    Hand::of(input.snapshot.players[hand.player].skeleton, hand.side)
}

/// The nearest first.
fn nearest_two([a, b, c]: [Proximity; 3]) -> [Proximity; 2] {
    let ordered =
        |a: Proximity, b: Proximity| if b.distance < a.distance { [b, a] } else { [a, b] };
    let [a, b] = ordered(a, b);
    ordered(a, ordered(b, c)[0])
}

/// The greatest difference in any curl or angle.
fn difference(a: Fingers, b: Fingers) -> f32 {
    let [a, b] = [a, b].map(|it| [it.curl, it.spread, it.knuckle]);
    a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}
