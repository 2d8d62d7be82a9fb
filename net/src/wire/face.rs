//! The weights of a face's expressions: one bit if it is neutral, and three bytes for a smile.

use super::Corrupt;
use super::bits::{Reader, Writer};
use crate::Expressions;

const WEIGHT_BITS: u32 = 5;
/// Zero is told by a flag, so the bits count from one step.
const STEPS: f32 = (1 << WEIGHT_BITS) as f32;

/// Each weight in whole steps, so that a change too small to send does not count as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Face([u8; Expressions::COUNT]);

impl Face {
    pub fn round(expressions: Expressions) -> Self {
        Self(expressions.clamped().0.map(|weight| (weight * STEPS).round() as u8))
    }

    pub fn expressions(self) -> Expressions {
        Expressions(self.0.map(|steps| f32::from(steps) / STEPS))
    }

    pub fn write(self, out: &mut Writer) {
        if !out.flag(self != Self::default()) {
            return;
        }
        for steps in self.0 {
            if out.flag(steps > 0) {
                out.bits(u32::from(steps) - 1, WEIGHT_BITS);
            }
        }
    }

    pub fn read(input: &mut Reader) -> Result<Self, Corrupt> {
        let mut face = Self::default();
        if input.flag()? {
            for steps in &mut face.0 {
                *steps = if input.flag()? { input.bits(WEIGHT_BITS)? as u8 + 1 } else { 0 };
            }
        }
        Ok(face)
    }
}
