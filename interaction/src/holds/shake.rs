//! Recognises a hand that is being shaken free.

use glam::Vec3;

/// A stroke counts from this speed, in metres a second against the chest.
const STROKE_SPEED: f32 = 1.2;
/// A shake is this many strokes, each against the last and within `PAUSE` seconds of it: faster
/// than a handshake, a wave or a dance.
const STROKES: u8 = 5;
const PAUSE: f32 = 0.16;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ShakeDetector {
    last: Option<Vec3>,
    stroke: Vec3,
    strokes: u8,
    since_stroke: f32,
}

impl ShakeDetector {
    /// Whether the `palm`, given in the chest's frame, has just completed a shake.
    pub fn update(&mut self, palm: Vec3, elapsed: f32) -> bool {
        let Some(last) = self.last.replace(palm).filter(|_| elapsed > 0.0) else { return false };
        let velocity = (palm - last) / elapsed;
        self.since_stroke += elapsed;
        if self.since_stroke > PAUSE {
            self.strokes = 0;
        }
        let reversed = self.strokes == 0 || velocity.dot(self.stroke) < -STROKE_SPEED;
        if !(reversed && velocity.length() > STROKE_SPEED) {
            return false;
        }
        (self.stroke, self.since_stroke) = (velocity.normalize(), 0.0);
        self.strokes = (self.strokes + 1) % STROKES;
        self.strokes == 0
    }
}
