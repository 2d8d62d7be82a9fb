//! Turns the controls of one of my hands into its hold.

use handfast_ik::{Isometry, Reach};

use crate::body::HandIndex;
use crate::judge::ending;
use crate::scene::Scene;
use crate::search::{self, Candidate, Linger};
use crate::{HandInput, Hold, Release, Settings, Target};

/// A hand that closes just before it arrives still takes hold, for this many seconds.
const GRACE: f32 = 0.2;
/// For this long it still answers a hand that takes it, whose grab may have been on its way.
const PATIENCE: f32 = 2.0;
/// A hand that has let go of a player is not drawn to any for this many seconds.
const PARTING: f32 = 1.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OwnHand {
    /// From 0 to 1; see [`Interaction::magnetization`](crate::Interaction::magnetization).
    pub magnetization: f32,
    /// Why the hand last let go.
    pub release: Option<Release>,
    /// The target that the controls last named.
    named: Option<Target>,
    /// Seconds since the grip closed, and for which the target has been out of reach.
    closed: f32,
    strained: f32,
    /// Whether this closing of the grip has had its hold.
    spent: bool,
    /// The seconds left of [`PARTING`].
    parting: f32,
    linger: Linger,
}

/// What one hand decides on in one frame.
#[derive(Clone, Copy)]
pub(crate) struct Moment<'a> {
    pub scene: Scene<'a>,
    pub at: HandIndex,
    pub input: HandInput,
    pub settings: &'a Settings,
    pub elapsed: f32,
}

impl OwnHand {
    /// The hand's hold for this frame.
    pub fn decide(&mut self, moment: Moment) -> Hold {
        let Moment { scene, at, input, elapsed, .. } = moment;
        let hold = scene.bodies[at].claimed;
        let renamed =
            input.target.is_some() && input.target != self.named && input.target != hold.held();
        self.named = input.target;
        self.release = None;
        let on_player = hold.held().is_some_and(|target| target.player().is_some());
        self.parting = if on_player { PARTING } else { (self.parting - elapsed).max(0.0) };
        self.closed = if input.grip { self.closed + elapsed } else { 0.0 };
        self.spent &= input.grip && !renamed;
        if let Some(target) = hold.held().filter(|_| self.spent) {
            self.release = self.must_let_go(moment, target);
            if self.release.is_none() {
                self.magnetization =
                    if scene.allows(scene.bodies.all[at.body].id, target) { 1.0 } else { 0.0 };
                return slide(moment, hold).unwrap_or(hold);
            }
        }
        self.strained = 0.0;
        self.magnetization = 0.0;
        let late = input.target.is_none() && self.closed > PATIENCE;
        if self.spent || late { Hold::Free } else { self.seek(moment, hold) }
    }

    fn seek(&mut self, moment: Moment, hold: Hold) -> Hold {
        let Moment { scene, at, input, elapsed, .. } = moment;
        let me = &scene.bodies.all[at.body];
        let found = match input.target {
            Some(target) => Candidate::new(scene, me, at.side, target),
            None if self.closed > GRACE + elapsed => search::answer(scene, me, at.side),
            None => search::best(scene, me, at.side, hold.target()),
        };
        let Some(found) = found.filter(|found| found.target.player() != Some(me.id)) else {
            self.linger = Linger::default();
            return Hold::Free;
        };
        let lingered = self.linger.watch(&found, elapsed) || hold.target() == Some(found.target);
        let parting = self.parting > 0.0 && found.target.player().is_some();
        if input.grip {
            self.spent = true;
            self.magnetization = if found.allowed { 1.0 } else { 0.0 };
            Hold::Grabbed { target: found.target, placement: found.placement }
        } else if found.allowed && found.magnetization > 0.0 && lingered && !parting {
            self.magnetization = found.magnetization.min(1.0);
            Hold::Attracted(found.target)
        } else {
            Hold::Free
        }
    }

    fn must_let_go(&mut self, moment: Moment, target: Target) -> Option<Release> {
        let Moment { scene, at, input, settings, elapsed } = moment;
        if !scene.contains(target) {
            return Some(Release::Gone);
        }
        if matches!(target, Target::Object(id) if scene.objects.is_lost(id)) {
            return Some(Release::Taken);
        }
        let far = input.target.is_none()
            && beyond_reach(moment, target) > Some(settings.release_distance);
        self.strained = if far { self.strained + elapsed } else { 0.0 };
        ending(scene, at).or((self.strained > settings.release_after).then_some(Release::TooFar))
    }
}

/// How many metres my arm is too short for its hold, if the target is drawn.
fn beyond_reach(moment: Moment, target: Target) -> Option<f32> {
    let Moment { scene, at, .. } = moment;
    let me = &scene.bodies.all[at.body];
    let spot = scene.locate(target, placement(moment, scene.bodies[at].claimed)?)?.position;
    let excess = Reach::towards(&me.skeleton, &me.base, at.side, spot).excess(spot);
    Some(scene.owner_falls_short(target, me.id).map_or(excess, |theirs| theirs.max(excess)))
}

/// Where a closed hand is on its target.
fn placement(Moment { scene, at, .. }: Moment, hold: Hold) -> Option<Isometry> {
    match hold {
        Hold::Grabbed { placement, .. } => Some(placement),
        Hold::Sliding { target, anchor } => {
            let palm = anchor.inverse() * scene.bodies.all[at.body].base_palm(at.side);
            Some(scene.place(target, palm, at.side)?.palm)
        }
        Hold::Free | Hold::Attracted(_) => None,
    }
}

/// The hold that starts or ends a slide, if the button has changed.
fn slide(moment: Moment, hold: Hold) -> Option<Hold> {
    let Moment { scene, at, input, .. } = moment;
    match hold {
        Hold::Grabbed { target, placement } if input.slide => {
            let rotation = scene.frame(target)?.rotation;
            let palm = scene.bodies.all[at.body].base_palm(at.side).position;
            let anchor =
                Isometry::new(palm - rotation * placement.position * scene.scale(target), rotation);
            Some(Hold::Sliding { target, anchor })
        }
        Hold::Sliding { target, .. } if !input.slide => {
            Some(Hold::Grabbed { target, placement: placement(moment, hold)? })
        }
        _ => None,
    }
}
