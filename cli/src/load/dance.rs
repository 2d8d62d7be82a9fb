//! The built-in dance, solved once for all couples.

use handfast::ik::Skeleton;
use handfast::interaction::{BasePose, Hold};
use handfast::scene::Scene;
use handfast::sim::{FRAME_RATE, Link, Replay};
use handfast::{PlayerId, Settings, Target};

/// What the two players of a couple would send.
pub struct Dance {
    pub skeleton: Skeleton,
    frames: Vec<Vec<Step>>,
}

/// One player in one frame.
pub struct Step {
    pub pose: BasePose,
    holds: [Hold; 2],
}

impl Dance {
    pub fn rehearse() -> Self {
        let scene = Scene::demo();
        let mut replay = Replay::new(&scene, Link::default(), &Settings::default());
        let mut frames = Vec::new();
        while replay.step().is_some() {
            let steps = replay.screens().filter_map(|(_, peer)| peer.player(peer.id()));
            frames.push(steps.map(|me| Step { pose: me.base.clone(), holds: me.holds }).collect());
        }
        Self { skeleton: scene.actors()[0].avatar().skeleton().clone(), frames }
    }

    /// The step of `part` 0 or 1 at `seconds`. The dance goes round and round.
    pub fn step(&self, part: usize, seconds: f64) -> &Step {
        &self.frames[(seconds * FRAME_RATE) as usize % self.frames.len()][part]
    }
}

impl Step {
    /// What each hand does, when dancing with `partner`.
    pub fn holds(&self, partner: PlayerId) -> [Hold; 2] {
        self.holds.map(|hold| match hold {
            Hold::Attracted(Target::Body(_, bone)) => Hold::Attracted(Target::Body(partner, bone)),
            Hold::Grabbed { target: Target::Body(_, bone), placement, clasp } => {
                Hold::Grabbed { target: Target::Body(partner, bone), placement, clasp }
            }
            _ => Hold::Free,
        })
    }
}
