//! How well the scripted holds of a scene stay closed on every screen.

use std::collections::BTreeMap;

use glam::Vec3;
use handfast::ik::{Bone, Capsule, Side};
use handfast::interaction::{ObjectView, Surface};
use handfast::scene::{Scene, ScriptedGrip};
use handfast::{Event, Hold, Peer, Player, PlayerId, Target};
use serde::Serialize;

use crate::histogram::Lengths;

/// A hold is judged from this many seconds after its grips can have reached the viewer.
const SETTLE: f64 = 0.5;
/// A release acts on arrival, up to this many seconds ahead of the buffered pose.
const EARLY_RELEASE: f64 = 0.15;
/// A gap of at most this many metres counts as touching.
pub const TOUCHING: f32 = 0.01;
/// Two torsos overlap when their spines are nearer than this, in metres.
const OVERLAPPING: f32 = 0.2;

#[derive(Serialize)]
pub struct GapFigures {
    held_frames: usize,
    pub touching_pct: Option<f64>,
    pub gap_p50_cm: Option<f64>,
    pub gap_p95_cm: Option<f64>,
    pub own_shift_p50_cm: Option<f64>,
    pub own_shift_p95_cm: Option<f64>,
    pub overlap_pct: Option<f64>,
}

pub struct Gaps<'a> {
    scene: &'a Scene,
    gaps: Lengths,
    touching: Share,
    own_shifts: Lengths,
    /// Of the couples, each once for each screen and frame.
    overlapping: Share,
    /// In the latest frame, by viewer.
    widest: BTreeMap<PlayerId, f32>,
    /// By viewer, when each hand last took hold or was taken.
    grabbed: BTreeMap<(PlayerId, Target), f64>,
}

impl<'a> Gaps<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self {
            scene,
            gaps: Lengths::default(),
            touching: Share::default(),
            own_shifts: Lengths::default(),
            overlapping: Share::default(),
            widest: BTreeMap::new(),
            grabbed: BTreeMap::new(),
        }
    }

    /// Measures every hold on these screens, in the frame that has just been played.
    pub fn watch<'p>(&mut self, now: f64, screens: impl Iterator<Item = &'p Peer>) {
        self.widest.clear();
        for screen in screens {
            self.note_grabs(now, screen);
            let round_trip = 2.0 * screen.players().map(|player| player.delay).fold(0.0, f64::max);
            let settled = |grip: &ScriptedGrip, by: &Player| {
                let from = grip.from.max(round_trip) + by.delay + SETTLE;
                (from..grip.to + by.delay - by.delay.min(EARLY_RELEASE)).contains(&now)
            };
            let mut couples = BTreeMap::new();
            for holder in screen.players() {
                for grip in self.grips(holder.id).iter().filter(|grip| settled(grip, &holder)) {
                    let Some(target) = target_of(grip, &holder, screen) else { continue };
                    let answer = self.answer(grip, &holder, target, screen);
                    if answer.is_some_and(|(answer, partner)| !settled(answer, &partner))
                        || self.is_fresh(now, grip, holder.id, target, screen.id())
                    {
                        continue;
                    }
                    let palm = holder.shown.palm(holder.skeleton, grip.side).position;
                    let Some(gap) = gap(palm, &holder, grip.side, target, screen) else { continue };
                    self.gaps.add(gap);
                    self.touching.add(gap <= TOUCHING);
                    self.widest
                        .entry(screen.id())
                        .and_modify(|widest| *widest = widest.max(gap))
                        .or_insert(gap);
                    if holder.id == screen.id() {
                        self.own_shifts.add(
                            palm.distance(holder.base.palm(holder.skeleton, grip.side).position),
                        );
                    }
                    if let Some(held) = target.player().and_then(|id| screen.player(id)) {
                        let couple = (holder.id.min(held.id), holder.id.max(held.id));
                        couples.insert(couple, between_spines(&holder, &held));
                    }
                }
            }
            couples.into_values().for_each(|apart| self.overlapping.add(apart <= OVERLAPPING));
        }
    }

    fn note_grabs(&mut self, now: f64, screen: &Peer) {
        for event in screen.events() {
            if let Event::Grabbed(grip) = event {
                let hands = [Target::hand(grip.player, grip.side), grip.target];
                self.grabbed.extend(hands.map(|hand| ((screen.id(), hand), now)));
            }
        }
    }

    /// Whether a hold whose start the script does not fix, such as a catch, has only just begun.
    fn is_fresh(
        &self,
        now: f64,
        grip: &ScriptedGrip,
        holder: PlayerId,
        target: Target,
        viewer: PlayerId,
    ) -> bool {
        let grabbed = self.grabbed.get(&(viewer, Target::hand(holder, grip.side)));
        (!grip.is_named() || target.player().is_none())
            && grabbed.is_some_and(|at| now < at + SETTLE)
    }

    /// The widest gap on one screen in the latest frame, in metres.
    pub fn widest(&self, viewer: PlayerId) -> Option<f32> {
        self.widest.get(&viewer).copied()
    }

    pub fn figures(self) -> GapFigures {
        let centimetres =
            |lengths: &Lengths, percent| Some(lengths.percentile(percent)? as f64 / 100.0);
        GapFigures {
            held_frames: self.touching.all,
            touching_pct: self.touching.percent(),
            gap_p50_cm: centimetres(&self.gaps, 50),
            gap_p95_cm: centimetres(&self.gaps, 95),
            own_shift_p50_cm: centimetres(&self.own_shifts, 50),
            own_shift_p95_cm: centimetres(&self.own_shifts, 95),
            overlap_pct: self.overlapping.percent(),
        }
    }

    fn grips(&self, player: PlayerId) -> &'a [ScriptedGrip] {
        self.scene.actors()[player.0 as usize].grips()
    }

    /// The grip with which the held hand holds back, at some time during `grip`.
    fn answer<'p>(
        &self,
        grip: &ScriptedGrip,
        holder: &Player,
        target: Target,
        screen: &'p Peer,
    ) -> Option<(&'a ScriptedGrip, Player<'p>)> {
        let Target::Body(partner, bone) = target else { return None };
        let answers = |other: &&ScriptedGrip| {
            other.side.hand() == bone
                && other.from < grip.to
                && grip.from < other.to
                && other.target(screen) == Some(Target::Body(holder.id, grip.side.hand()))
        };
        Some((self.grips(partner).iter().find(answers)?, screen.player(partner)?))
    }
}

fn target_of(grip: &ScriptedGrip, holder: &Player, screen: &Peer) -> Option<Target> {
    if grip.is_named() { grip.target(screen) } else { holder.holds[grip.side].target() }
}

/// From a hand to the hand that it holds, or from its palm to its spot on anything else.
fn gap(palm: Vec3, holder: &Player, hand: Side, target: Target, screen: &Peer) -> Option<f32> {
    let (partner, bone) = match target {
        Target::Body(partner, bone) => (screen.player(partner)?, bone),
        Target::Object(id) => {
            return object_gap(palm, holder.holds[hand], screen.objects().get(id)?);
        }
    };
    if let Some(side) = bone.side().filter(|side| side.hand() == bone) {
        return Some(hand_gap([(holder, hand), (&partner, side)]));
    }
    Some(match holder.holds[hand] {
        Hold::Grabbed { target: held, placement, .. } if held == target => {
            palm.distance(partner.shown[bone] * placement.position)
        }
        _ => surface_gap(palm, &partner, bone),
    })
}

/// Between the points that two hands' clasp joins. Without one, from either palm to the other's
/// palm or back, whichever is nearest.
fn hand_gap(hands: [(&Player, Side); 2]) -> f32 {
    let shapes = hands.map(|(player, side)| (player.skeleton.hand(side), side));
    let [first, second] = hands.map(|(player, side)| player.shown[side.hand()]);
    let gap = |[own, theirs]: [Vec3; 2]| (first * own).distance(second * theirs);
    let [palms, backs] = [shapes.map(|it| it.0.palm), shapes.map(|it| it.0.back())];
    match hands[0].0.clasps[hands[0].1] {
        Some(clasp) => gap(clasp.pivots(shapes)),
        None => gap(palms).min(gap([palms[0], backs[1]])).min(gap([backs[0], palms[1]])),
    }
}

/// `None` for a hand that has yet to catch the object, or has lost it.
fn object_gap(palm: Vec3, hold: Hold, object: ObjectView) -> Option<f32> {
    let palm = object.pose().local(palm) / object.scale();
    let gap = match hold {
        Hold::Grabbed { placement, .. } => palm.distance(placement.position),
        Hold::Sliding { .. } => object.object().shape.distance(palm).abs(),
        _ => return None,
    };
    Some(gap * object.scale())
}

pub fn surface_gap(palm: Vec3, body: &Player, bone: Bone) -> f32 {
    body.skeleton.capsule(bone).distance(body.shown[bone].local(palm)).abs()
}

/// The least distance between two spines, each a line from the hips to the head.
fn between_spines(a: &Player, b: &Player) -> f32 {
    let [a, b] = [a, b].map(|it| [Bone::Hips, Bone::Head].map(|bone| it.shown[bone].position));
    let spine = Capsule { start: b[0], end: b[1], radius: 0.0 };
    let points = (0..=6).map(|step| a[0].lerp(a[1], step as f32 / 6.0));
    points.map(|point| spine.distance(point)).fold(f32::INFINITY, f32::min)
}

/// How many of the frames that were judged met a condition.
#[derive(Default)]
pub struct Share {
    met: usize,
    all: usize,
}

impl Share {
    pub fn add(&mut self, is_met: bool) {
        self.met += usize::from(is_met);
        self.all += 1;
    }

    pub fn percent(&self) -> Option<f64> {
        (self.all > 0).then(|| percent(self.met as f32 / self.all as f32))
    }
}

/// A hundred times `value`, to two decimals.
pub fn percent(value: f32) -> f64 {
    (f64::from(value) * 1e4).round() / 100.0
}
