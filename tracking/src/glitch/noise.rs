//! Measures how much a tracker shakes, and filters it that much: a clean one not at all.

use glam::Vec3;

/// Less noise than this, in metres along each axis, is left alone. No more than the second is believed.
pub(super) const NOISE_RANGE: [f32; 2] = [0.0008, 0.006];
/// The estimate is a mean over about this many samples.
const WINDOW: f32 = 60.0;
/// The mean of what [`NoiseMeter`] sums, for white noise of variance 1.
const WHITE_NOISE: f32 = 21.0;

/// Noise makes the third difference of a path flip sign with every sample, and motion does not.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NoiseMeter {
    /// The last step, and its first and second differences.
    differences: [Vec3; 3],
    /// How strongly the last of those flipped, in the two samples before.
    flips: [f32; 2],
    /// Steps since the last gap.
    run: u32,
    mean: f32,
    samples: f32,
}

impl NoiseMeter {
    pub fn add(&mut self, step: Vec3) {
        let [last_step, last_change, last_jerk] = self.differences;
        let jerk = step - last_step - last_change;
        let flip = -jerk.dot(last_jerk);
        // An impact flips it once or twice.
        let lasting = flip.min(self.flips[0]).min(self.flips[1]).max(0.0);
        (self.differences, self.flips) = ([step, step - last_step, jerk], [flip, self.flips[0]]);
        self.run = self.run.saturating_add(1);
        if self.run > 5 {
            self.samples = (self.samples + 1.0).min(WINDOW);
            let most = 8.0 * WHITE_NOISE * NOISE_RANGE[1] * NOISE_RANGE[1];
            self.mean += (lasting.min(most) - self.mean) / self.samples;
        }
    }

    /// The next step does not follow on the last.
    pub fn interrupt(&mut self) {
        self.run = 0;
    }

    /// The standard deviation along each axis, in metres.
    pub fn noise(&self) -> f32 {
        (self.mean / WHITE_NOISE).sqrt().min(NOISE_RANGE[1])
    }
}

/// An alpha-beta filter, which has no lag at a steady speed. It follows a sample entirely once that
/// is further from the forecast than noise explains.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Denoiser {
    position: Vec3,
    velocity: Vec3,
}

impl Denoiser {
    /// The gain for a sample that is only noise.
    const LEAST_GAIN: f32 = 0.3;

    pub fn at(position: Vec3) -> Self {
        Self { position, velocity: Vec3::ZERO }
    }

    pub fn follow(&mut self, sample: Vec3, noise: f32, seconds: f32) -> Vec3 {
        let surprise = sample - (self.position + self.velocity * seconds);
        let explained = 9.0 * (noise - NOISE_RANGE[0]).max(0.0);
        let share = (surprise.length_squared() / (explained * explained + 1e-20)).min(1.0);
        let gain = if explained > 0.0 { share.max(Self::LEAST_GAIN) } else { 1.0 };
        self.velocity += surprise * (gain * gain / (2.0 - gain) / seconds.max(1e-3));
        self.position = sample - surprise * (1.0 - gain);
        self.position
    }
}
