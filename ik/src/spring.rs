use std::ops::{Add, Mul, Sub};

/// A value that follows a goal without overshoot and without a jump in speed, at any frame rate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spring<T> {
    /// Where it is now.
    pub value: T,
    /// Its change per second.
    pub velocity: T,
}

impl<T: Copy + Default + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>> Spring<T> {
    /// At rest on `value`.
    #[inline]
    pub fn at(value: T) -> Self {
        Self { value, velocity: T::default() }
    }

    /// Follows `goal` for `elapsed` seconds. A goal that moves steadily is trailed by `lag` seconds.
    #[inline]
    pub fn follow(&mut self, goal: T, lag: f32, elapsed: f32) -> T {
        let rate = 2.0 / lag;
        let x = rate * elapsed;
        // The critically damped solution, with a series for the exponential.
        let decay = 1.0 / (1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x / 24.0))));
        let error = self.value - goal;
        let drift = self.velocity + error * rate;
        self.value = goal + (error + drift * elapsed) * decay;
        self.velocity = (self.velocity - drift * x) * decay;
        self.value
    }
}
