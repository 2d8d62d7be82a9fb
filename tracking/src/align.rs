//! Finds how a second tracking system's space lies in the headset's, from the head as both see it.

use glam::{Mat3, Quat, Vec3};
use handfast_ik::Isometry;
use nalgebra::{Matrix2, SMatrix, SVector, Vector2};

use crate::heading;

/// Samples fade over this many seconds, so that the fit follows an inertial system's drift.
const MEMORY: f64 = 60.0;
/// A sample that misses by more than this, in metres, is left out.
const OUTLIER: f32 = 0.3;
/// After this many seconds of nothing but misses, a space has been recentred.
const PATIENCE: f32 = 0.3;
/// The weight of the expected heading, in m²·s: a step or two outweighs it.
const HEADING_PRIOR: f64 = 1e-4;
/// The weight of the expected lever, in seconds: a turn of the head outweighs it.
const LEVER_PRIOR: f64 = 5e-3;

/// A running least-squares fit of `turn · foreign + shift = head · lever`.
///
/// Both systems know which way is up, so `turn` is about the vertical. They rarely mean the same
/// point of the head, so the `lever` from one to the other is fitted too. The unknowns are the
/// turn's cosine and sine, the shift and the lever; only their normal equations are kept.
#[derive(Clone, Debug, Default)]
pub(crate) struct Aligner {
    normal: SMatrix<f64, 8, 8>,
    moment: SVector<f64, 8>,
    /// Used until the head has moved enough to tell better.
    expected_heading: f32,
    last: Option<(f64, Vec3)>,
    missing_for: f32,
    /// The foreign head in the frame of ours.
    pub lever: Vec3,
    /// From the foreign space to the headset's.
    pub alignment: Isometry,
    /// How far the head has moved since [`expect`](Self::expect), in metres.
    pub travelled: f32,
    /// How often a space has been recentred.
    pub restarts: u32,
}

impl Aligner {
    /// Starts from `alignment`, for as far as the samples leave it open.
    pub fn expect(&mut self, alignment: Isometry, expected_lever: Vec3) {
        self.expected_heading = heading::of(alignment.rotation * Vec3::Z);
        self.alignment = alignment;
        self.travelled = 0.0;
        self.solve(expected_lever);
    }

    /// The sender has just told its heading. If that is news, what was learned is void.
    pub fn reset_heading(&mut self, heading: f32) {
        self.expected_heading = heading;
        if Quat::from_rotation_y(heading).angle_between(self.alignment.rotation) > 0.2 {
            self.restart();
        }
    }

    /// Takes this heading on trust, and forgets every sample.
    pub fn turn_to(&mut self, heading: f32) {
        (self.expected_heading, self.alignment.rotation) =
            (heading, Quat::from_rotation_y(heading));
        self.restart();
    }

    /// Forgets every sample, if there are any.
    pub fn forget(&mut self) {
        if self.has_samples() {
            self.restart();
        }
    }

    /// Adds one sighting of the head in both spaces, and fits again.
    pub fn observe(&mut self, now: f64, head: Isometry, foreign: Vec3, expected_lever: Vec3) {
        let (then, before) =
            self.last.replace((now, head.position)).unwrap_or((now, head.position));
        let elapsed = ((now - then) as f32).clamp(1e-3, 0.1);
        let step = head.position.distance(before);
        let miss = (self.alignment * foreign).distance(head * self.lever);
        if self.has_samples() && miss > OUTLIER {
            self.missing_for += elapsed;
            if self.missing_for < PATIENCE {
                return;
            }
            self.expected_heading = heading::of(self.alignment.rotation * Vec3::Z);
            self.restart();
        }
        self.missing_for = 0.0;
        // Noise alone should not count as travel.
        self.travelled += (step - 0.2 * elapsed).max(0.0);

        let [p, h] = [foreign, head.position].map(|point| point.as_dvec3());
        let r = -Mat3::from_quat(head.rotation).as_dmat3().transpose();
        let rows = SMatrix::<f64, 8, 3>::from([
            [p.x, p.z, 1.0, 0.0, 0.0, r.x_axis.x, r.x_axis.y, r.x_axis.z],
            [0.0, 0.0, 0.0, 1.0, 0.0, r.y_axis.x, r.y_axis.y, r.y_axis.z],
            [p.z, -p.x, 0.0, 0.0, 1.0, r.z_axis.x, r.z_axis.y, r.z_axis.z],
        ]);
        // The two systems sample at different moments, which matters more the faster the head is.
        let weight = f64::from(elapsed / (1.0 + (step / elapsed).powi(2)));
        let keep = (-f64::from(elapsed) / MEMORY).exp();
        self.normal = self.normal * keep + rows * rows.transpose() * weight;
        self.moment = self.moment * keep + rows * SVector::from([h.x, h.y - p.y, h.z]) * weight;
        self.solve(expected_lever);
    }

    fn has_samples(&self) -> bool {
        self.normal[(2, 2)] > 0.0
    }

    fn restart(&mut self) {
        (self.normal, self.moment) = Default::default();
        self.restarts += 1;
    }

    fn solve(&mut self, expected_lever: Vec3) {
        let (mut normal, mut moment) = (self.normal, self.moment);
        let (sin, cos) = f64::from(self.expected_heading).sin_cos();
        let lever = expected_lever.as_dvec3();
        let priors = [(0, cos), (1, sin), (5, lever.x), (6, lever.y), (7, lever.z)];
        for (unknown, expected) in priors {
            let weight = if unknown < 2 { HEADING_PRIOR } else { LEVER_PRIOR };
            normal[(unknown, unknown)] += weight;
            moment[unknown] += weight * expected;
        }

        // Eliminate the shift and lever, which leaves a quadratic in the cosine and sine.
        let Some(rest) = normal.fixed_view::<6, 6>(2, 2).into_owned().cholesky() else { return };
        let coupling = normal.fixed_view::<6, 2>(2, 0).into_owned();
        let free = rest.solve(&moment.fixed_rows::<6>(2).into_owned());
        let per_turn = rest.solve(&coupling);
        let quadratic = normal.fixed_view::<2, 2>(0, 0) - coupling.transpose() * per_turn;
        let linear = moment.fixed_rows::<2>(0) - coupling.transpose() * free;
        let Some(turn) = least_on_circle(&quadratic, &linear) else { return };

        let rest = (free - per_turn * turn).map(|value| value as f32);
        let rotation = Quat::from_rotation_y(turn.y.atan2(turn.x) as f32);
        self.alignment = Isometry::new(Vec3::new(rest[0], rest[1], rest[2]), rotation);
        self.lever = Vec3::new(rest[3], rest[4], rest[5]);
    }
}

/// The unit vector `u` that minimises `uᵀ·quadratic·u - 2·linearᵀ·u`.
fn least_on_circle(quadratic: &Matrix2<f64>, linear: &Vector2<f64>) -> Option<Vector2<f64>> {
    // On the circle a multiple of the identity changes nothing. Taking off the largest eigenvalue
    // makes the cost concave, so each step below lowers it.
    let spread = (0.5 * (quadratic.m11 - quadratic.m22)).hypot(quadratic.m12);
    let slack = Matrix2::identity() * (0.5 * quadratic.trace() + spread) - quadratic;
    let start = linear.try_normalize(0.0)?;
    (0..16).try_fold(start, |turn, _| (linear + slack * turn).try_normalize(0.0))
}
