//! How well open hands meet what they touch, and which holds were refused.

use handfast::ik::Side;
use handfast::{Event, Hold, Peer, Target};
use serde::Serialize;

use super::gaps::{Share, TOUCHING, percent, surface_gap};

#[derive(Serialize)]
pub struct TouchFigures {
    /// Frames of a hand that rests on a body, in which it is on the skin.
    pub on_skin_pct: Option<f64>,
    /// The widest between two palms at the clap of a high five.
    pub clap_gap_cm: Option<f64>,
    pub refused_holds: usize,
}

#[derive(Default)]
pub struct Touches {
    on_skin: Share,
    clap_gap: Option<f32>,
    refused: usize,
}

impl Touches {
    /// Measures one screen, in the frame that has just been played.
    pub fn watch(&mut self, screen: &Peer) {
        let palm = |id, side| screen.player(id).map(|it| it.shown.palm(it.skeleton, side).position);
        for (toucher, side) in screen.players().flat_map(|it| Side::BOTH.map(|side| (it, side))) {
            if let Hold::Touching { target: Target::Body(id, bone), resting: true, .. } =
                toucher.holds[side]
                && let Some((touched, palm)) = screen.player(id).zip(palm(toucher.id, side))
            {
                self.on_skin.add(surface_gap(palm, &touched, bone) <= TOUCHING);
            }
        }
        for event in screen.events() {
            match *event {
                Event::Refused(grip) => self.refused += usize::from(grip.player == screen.id()),
                Event::Touched(grip) => {
                    let hold = screen.player(grip.player).map(|it| it.holds[grip.side]);
                    if let (Some(Hold::Offered(_)), Target::Body(other, bone)) = (hold, grip.target)
                    {
                        let palms = palm(grip.player, grip.side)
                            .zip(bone.side().and_then(|it| palm(other, it)));
                        self.clap_gap = palms
                            .map(|(a, b)| a.distance(b))
                            .into_iter()
                            .chain(self.clap_gap)
                            .reduce(f32::max);
                    }
                }
                _ => {}
            }
        }
    }

    pub fn figures(self) -> TouchFigures {
        TouchFigures {
            on_skin_pct: self.on_skin.percent(),
            clap_gap_cm: self.clap_gap.map(percent),
            refused_holds: self.refused,
        }
    }
}
