//! A face, as it travels with a pose.

use std::ops::{Index, IndexMut};

/// One of VRM's preset expressions, or one of an avatar's own. An avatar that lacks one ignores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "they are VRM's presets, under the same names")]
pub enum Expression {
    Happy,
    Angry,
    Sad,
    Relaxed,
    Surprised,
    Aa,
    Ih,
    Ou,
    Ee,
    Oh,
    BlinkLeft,
    BlinkRight,
    /// The first of the avatar's own expressions, in the order of their names.
    Custom1,
    Custom2,
    Custom3,
    Custom4,
}

/// The weight of each [`Expression`], from 0 to 1. The default is a neutral face.
///
/// ```
/// # use handfast_net::{Expression, Expressions};
/// let mut face = Expressions::default();
/// face[Expression::Happy] = 0.8;
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Expressions(pub [f32; Expressions::COUNT]);

impl Expressions {
    /// How many there are.
    pub const COUNT: usize = 16;

    /// With each weight from 0 to 1, and zero for NaN.
    #[must_use]
    pub fn clamped(self) -> Self {
        Self(self.0.map(|weight| if weight > 0.0 { weight.min(1.0) } else { 0.0 }))
    }
}

impl Index<Expression> for Expressions {
    type Output = f32;

    fn index(&self, expression: Expression) -> &f32 {
        &self.0[expression as usize]
    }
}

impl IndexMut<Expression> for Expressions {
    fn index_mut(&mut self, expression: Expression) -> &mut f32 {
        &mut self.0[expression as usize]
    }
}
