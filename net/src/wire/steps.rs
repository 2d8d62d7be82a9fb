//! A body's joints as whole steps, and their bits.

use glam::{IVec3, Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Skeleton};

use super::bits::{Reader, Writer};
use super::forecast::{Expected, Forecast};
use super::joints::{self, Grid, HIPS, TRIPLES};
use super::{Corrupt, rotation};

/// Where the hips are and how each bone turns, on the grids of one level of precision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Steps {
    level: usize,
    /// `None` for an optional bone that does not turn.
    triples: [Option<IVec3>; TRIPLES],
}

impl Steps {
    /// Also returns how far the worse wrist will be from where it belongs.
    ///
    /// Each bone is rounded relative to its parent as the receiver will have it, and each limb aims
    /// from there at the true next joint, so errors are corrected down the chain and do not add up.
    pub fn round(pose: &Pose, skeleton: &Skeleton, origin: Vec3, level: usize) -> (Self, f32) {
        let (grids, mut triples) = (joints::level(level), [None; TRIPLES]);
        let mut round = |triple: usize, value: Vec3| {
            grids[triple].value(*triples[triple].insert(grids[triple].steps(value)))
        };
        let root = pose[Bone::Hips].position;
        // Positions are kept relative to the true hips, where floats are exact enough.
        let mut seen = [Isometry::at(round(HIPS, root - origin) + origin - root); Bone::COUNT];
        for bone in Bone::ALL {
            if let Some(parent) = bone.parent() {
                seen[bone] = seen[parent] * Isometry::at(skeleton.offset(bone));
            }
            let Grid { axis, step, .. } = grids[bone as usize];
            if !bone.is_required() && pose.local(bone).xyz().length() <= 0.05 * step.min_element() {
                continue;
            }
            let mut wanted = pose[bone].rotation;
            if let Some(child) = bone.child().filter(|_| is_long(bone)) {
                let along = (wanted * skeleton.offset(child)).normalize();
                let towards =
                    (pose[child].position - root - seen[bone].position).normalize_or(along);
                let correction = along.cross(towards).clamp_length_max(2.0 * step.max_element());
                wanted = Quat::from_vec4(correction.extend(2.0)).normalize() * wanted;
            }
            let angles = rotation::split(seen[bone].rotation.conjugate() * wanted, axis);
            seen[bone].rotation *= rotation::join(round(bone as usize, angles), axis);
        }
        let error = |hand: Bone| seen[hand].position.distance(pose[hand].position - root);
        (Self { level, triples }, error(Bone::LeftHand).max(error(Bone::RightHand)))
    }

    /// Each bone's angles, then the hips' position.
    pub fn values(&self) -> [Vec3; TRIPLES] {
        let grids = joints::level(self.level);
        std::array::from_fn(|at| self.triples[at].map_or(Vec3::ZERO, |it| grids[at].value(it)))
    }

    /// From the tracking origin.
    pub fn hips(&self) -> Vec3 {
        joints::level(self.level)[HIPS].value(self.triples[HIPS].unwrap_or_default())
    }

    /// In world space.
    pub fn rotations(&self) -> [Quat; Bone::COUNT] {
        let (grids, mut rotations) = (joints::level(self.level), [Quat::IDENTITY; Bone::COUNT]);
        for bone in Bone::ALL {
            rotations[bone] = bone.parent().map_or(Quat::IDENTITY, |parent| rotations[parent]);
            if let Some(steps) = self.triples[bone as usize] {
                let grid = &grids[bone as usize];
                let angles = grid.value(steps).clamp(Vec3::splat(-5.0), Vec3::splat(5.0));
                rotations[bone] *= rotation::join(angles, grid.axis);
            }
        }
        rotations
    }

    pub fn write(&self, out: &mut Writer, forecast: Option<Forecast>) {
        out.golomb(self.level as i32 - joints::FINE as i32, 2);
        self.write_triples(out, forecast);
    }

    /// For a reader who knows the level.
    pub fn write_triples(&self, out: &mut Writer, forecast: Option<Forecast>) {
        for (triple, grid) in joints::level(self.level).iter().enumerate() {
            if grid.is_optional {
                out.flag(self.triples[triple].is_some());
            }
            if let Some(steps) = self.triples[triple] {
                let expected = Expected::new(forecast, triple, grid);
                let surprise = steps.saturating_sub(expected.steps);
                (0..3).for_each(|axis| out.golomb(surprise[axis], expected.divisors[axis]));
            }
        }
    }

    pub fn read(input: &mut Reader, forecast: Option<Forecast>) -> Result<Self, Corrupt> {
        let level = usize::try_from(input.golomb(2)?.saturating_add(joints::FINE as i32));
        let level = level.ok().filter(|&level| level < joints::LEVELS).ok_or(Corrupt)?;
        Self::read_triples(input, level, forecast)
    }

    pub fn read_triples(
        input: &mut Reader,
        level: usize,
        forecast: Option<Forecast>,
    ) -> Result<Self, Corrupt> {
        let mut triples = [None; TRIPLES];
        for (triple, grid) in joints::level(level).iter().enumerate() {
            if !grid.is_optional || input.flag()? {
                let expected = Expected::new(forecast, triple, grid);
                let surprise = input.golombs(expected.divisors)?;
                triples[triple] = Some(expected.steps.saturating_add(surprise));
            }
        }
        Ok(Self { level, triples })
    }
}

fn is_long(bone: Bone) -> bool {
    bone.side().is_some_and(|side| {
        [side.upper_arm(), side.lower_arm(), side.upper_leg(), side.lower_leg()].contains(&bone)
    })
}
