//! Foot locking: finds footfalls in a whole clip, and takes the sliding out of them.

use std::ops::Range;

use glam::Vec3;
use handfast_ik::{Side, move_foot};

use super::{Clip, smoothstep, sole};

/// A foot is planted while slower than this, in leg lengths a second,
const PLANTED_SPEED: f32 = 0.25;
/// and this near the floor, in leg lengths,
const PLANTED_HEIGHT: f32 = 0.08;
/// for at least this many seconds.
const SHORTEST_FOOTFALL: f64 = 0.12;
/// Seconds to either side over which speed is measured, so that jitter does not count.
const SPEED_WINDOW: f64 = 0.04;
/// Seconds in which a correction fades in before a footfall, and out after it.
const FADE: f64 = 0.15;
/// The largest correction, in leg lengths. A foot that goes further was slid on purpose.
const LARGEST_CORRECTION: f32 = 0.04;

impl Clip {
    /// Holds each foot still while it is on the floor, by bending the leg, and returns the number
    /// of footfalls. A foot may still roll, and pivot on its heel or ball.
    pub fn plant_feet(&mut self) -> usize {
        let body = self.skeleton().clone();
        let frames = |seconds: f64| {
            ((seconds / self.frame_time()).round() as usize).clamp(1, self.frames() + 1)
        };
        let (shortest, fade) = (frames(SHORTEST_FOOTFALL), frames(FADE));
        let mut count = 0;
        let corrections = Side::BOTH.map(|side| {
            let points = sole(&body, side);
            let path = SolePath {
                points: self.poses().map(|pose| points.map(|at| pose[side.foot()] * at)).collect(),
                window: frames(SPEED_WINDOW),
                frame_time: self.frame_time() as f32,
                leg: body.leg_length(side),
            };
            let footfalls = path.footfalls(shortest);
            count += footfalls.len();
            path.corrections(&footfalls, fade)
        });
        self.edit(|frame, pose| {
            for side in Side::BOTH {
                let mut foot = pose[side.foot()];
                foot.position += corrections[side][frame];
                move_foot(&body, side, foot, pose);
            }
        });
        count
    }
}

/// Where one foot's heel and ball are in each frame.
struct SolePath {
    points: Vec<[Vec3; 2]>,
    window: usize,
    frame_time: f32,
    leg: f32,
}

impl SolePath {
    fn speeds(&self, frame: usize) -> [f32; 2] {
        let from = frame.saturating_sub(self.window);
        let to = (frame + self.window).min(self.points.len() - 1);
        let seconds = (to - from).max(1) as f32 * self.frame_time;
        [0, 1].map(|point| self.points[to][point].distance(self.points[from][point]) / seconds)
    }

    fn footfalls(&self, shortest: usize) -> Vec<Range<usize>> {
        let is_planted = |frame: usize| {
            let mut points = self.points[frame].into_iter().zip(self.speeds(frame));
            points.any(|(at, speed)| {
                at.y < PLANTED_HEIGHT * self.leg && speed < PLANTED_SPEED * self.leg
            })
        };
        let planted: Vec<usize> = (0..self.points.len()).filter(|&f| is_planted(f)).collect();
        let runs =
            planted.chunk_by(|a, b| b - a <= self.window).map(|run| run[0]..run[run.len() - 1] + 1);
        runs.filter(|run| run.len() >= shortest).collect()
    }

    /// How far the point that bears the weight, which is the slower one, slid into this frame.
    fn slip(&self, frame: usize) -> Vec3 {
        let [heel, ball] = [0, 1].map(|at| self.points[frame][at] - self.points[frame - 1][at]);
        let [heel_speed, ball_speed] = self.speeds(frame).map(|speed| speed * speed + 1e-4);
        heel.lerp(ball, heel_speed / (heel_speed + ball_speed)).with_y(0.0)
    }

    /// By frame: the shift that keeps the foot at its mean place during each footfall.
    fn corrections(&self, footfalls: &[Range<usize>], fade: usize) -> Vec<Vec3> {
        let mut shifts = vec![Vec3::ZERO; self.points.len()];
        for (index, footfall) in footfalls.iter().enumerate() {
            let (first, last) = (footfall.start, footfall.end - 1);
            let mut drift = vec![Vec3::ZERO];
            (first + 1..=last).for_each(|f| drift.push(drift[drift.len() - 1] + self.slip(f)));
            let mean = drift.iter().sum::<Vec3>() / drift.len() as f32;
            for (shift, drift) in shifts[first..].iter_mut().zip(drift) {
                *shift = (mean - drift).clamp_length_max(LARGEST_CORRECTION * self.leg);
            }
            let before = first - footfalls[..index].last().map_or(0, |earlier| earlier.end);
            let after = footfalls.get(index + 1).map_or(shifts.len(), |next| next.start) - last - 1;
            for (edge, direction, gap) in [(first, -1, before), (last, 1, after)] {
                let (shift, steps) = (shifts[edge], gap.min(fade));
                for step in 1..=steps {
                    let share = smoothstep(step as f32, [steps as f32 + 1.0, 0.0]);
                    shifts[edge.saturating_add_signed(direction * step as isize)] += shift * share;
                }
            }
        }
        shifts
    }
}
