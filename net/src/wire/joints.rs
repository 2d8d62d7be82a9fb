//! How finely each joint is sent, and where it usually is.

use std::sync::LazyLock;

use glam::{IVec3, Vec3};
use handfast_ik::{Bone, Side};

/// Each level of precision has steps this much shorter than the one before.
const FINER: f32 = 0.793_700_5;
/// How many levels there are. The last keeps a giant's wrists within tolerance.
pub const LEVELS: usize = 32;
/// The level that distant players get.
pub const COARSE: usize = 0;
/// The level that nearby players get, unless the wrists need more.
pub const FINE: usize = 5;
/// The level of a trail's poses. No other pose has it.
pub const ROUGH: usize = LEVELS;
/// Its steps, in those of [`FINE`].
const ROUGH_SCALE: f32 = 12.0;

/// A pose is three numbers for each bone's rotation in its parent's frame, then three for the
/// hips' position from the tracking origin.
pub const TRIPLES: usize = Bone::COUNT + 1;
pub const HIPS: usize = Bone::COUNT;

/// Three numbers' steps, and their Golomb code.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The component that is a twist about the bone; see [`super::rotation::split`].
    pub axis: usize,
    /// Whether the numbers are left out when all are zero.
    pub is_optional: bool,
    centre: Vec3,
    /// The numbers' mean distance from the centre.
    pub spread: Vec3,
    pub step: Vec3,
    pub divisors: [u32; 3],
}

impl Grid {
    fn new(centre: Vec3, spread: Vec3, step: Vec3) -> Self {
        let divisors = (spread / step * 1.4).to_array().map(|it| (it.round() as u32).max(1));
        Self { axis: 0, is_optional: false, centre, spread, step, divisors }
    }

    /// The nearest steps to `value`.
    #[inline]
    pub fn steps(&self, value: Vec3) -> IVec3 {
        let steps = (value - self.centre) / self.step;
        (steps + Vec3::splat(0.5).copysign(steps)).as_ivec3()
    }

    #[inline]
    pub fn value(&self, steps: IVec3) -> Vec3 {
        self.centre + steps.as_vec3() * self.step
    }
}

/// The grids of a level of precision, which is under [`LEVELS`] or is [`ROUGH`].
pub fn level(index: usize) -> &'static [Grid; TRIPLES] {
    static TABLE: LazyLock<Vec<[Grid; TRIPLES]>> =
        LazyLock::new(|| (0..=ROUGH).map(build).collect());
    &TABLE[index]
}

fn build(index: usize) -> [Grid; TRIPLES] {
    // Repeated multiplication gives the same bits on every machine, which `powi` does not promise.
    let scale = |level: usize| match index {
        ROUGH => ROUGH_SCALE,
        _ => (0..level).fold(1.0, |s, _| s * FINER) / FINER_AT_FINE,
    };
    let rotation = |&bone: &Bone| {
        let Joint { axis, centre, spread, step, moves_wrist } = joint(bone);
        // Past `FINE`, only the joints between hips and wrists are refined at every level.
        let level = if moves_wrist { index } else { index.min(FINE).max(index.saturating_sub(6)) };
        let mirror = if bone.side() == Some(Side::Right) { -1.0 } else { 1.0 };
        let centre = Vec3::from(centre) * Vec3::new(1.0, mirror, mirror);
        let grid = Grid::new(centre, spread.into(), Vec3::from(step) * 0.001 * scale(level));
        Grid { axis, is_optional: !bone.is_required(), ..grid }
    };
    let (centre, spread) = (Vec3::new(0.0, 0.9, 0.0), Vec3::new(1.0, 0.15, 1.0));
    let position = Grid::new(centre, spread, Vec3::splat(0.0015 * scale(index)));
    std::array::from_fn(|triple| Bone::ALL.get(triple).map_or(position, rotation))
}

const FINER_AT_FINE: f32 = FINER * FINER * FINER * FINER * FINER;

/// A joint of the left side or the middle, by X, Y and Z.
struct Joint {
    axis: usize,
    /// Its usual angles, in radians.
    centre: [f32; 3],
    /// Their mean distance from that. Motion that strays further costs bits, never accuracy.
    spread: [f32; 3],
    /// Milliradians at [`FINE`].
    step: [f32; 3],
    moves_wrist: bool,
}

fn joint(bone: Bone) -> Joint {
    use Bone::*;
    #[rustfmt::skip]
    let (axis, centre, spread, step) = match bone {
        Hips                          => (1, [0.0, 0.0, 0.0],   [0.15, 1.6, 0.15],  [12., 16., 12.]),
        Spine | Chest                 => (1, [0.05, 0.0, 0.0],  [0.1, 0.06, 0.06],  [12., 16., 12.]),
        UpperChest                    => (1, [0.0, 0.0, 0.0],   [0.08, 0.06, 0.05], [10., 10., 8.]),
        Neck                          => (1, [0.0, 0.0, 0.0],   [0.15, 0.1, 0.1],   [20., 24., 20.]),
        Head                          => (1, [0.0, 0.0, 0.0],   [0.15, 0.15, 0.1],  [12., 12., 12.]),
        LeftShoulder | RightShoulder  => (0, [0.0, 0.0, 0.0],   [0.04, 0.08, 0.08], [24., 12., 12.]),
        LeftUpperArm | RightUpperArm  => (0, [0.0, -0.3, -0.9], [0.4, 0.35, 0.35],  [16., 8., 8.]),
        LeftLowerArm | RightLowerArm  => (0, [0.0, -1.1, 0.0],  [0.3, 0.5, 0.03],   [30., 7., 7.]),
        LeftHand | RightHand          => (0, [0.0, 0.0, 0.0],   [0.3, 0.15, 0.25],  [16., 16., 16.]),
        LeftUpperLeg | RightUpperLeg  => (1, [-0.3, 0.0, 0.05], [0.3, 0.15, 0.12],  [10., 24., 10.]),
        LeftLowerLeg | RightLowerLeg  => (1, [0.6, 0.0, 0.0],   [0.35, 0.04, 0.03], [9., 30., 9.]),
        LeftFoot | RightFoot          => (2, [-0.1, 0.0, 0.0],  [0.2, 0.1, 0.1],    [20., 20., 30.]),
        LeftToes | RightToes          => (2, [-0.1, 0.0, 0.0],  [0.15, 0.03, 0.03], [50., 60., 60.]),
    };
    let moves_wrist = matches!(bone, Hips | Spine | Chest | UpperChest)
        || bone
            .side()
            .is_some_and(|s| [s.shoulder(), s.upper_arm(), s.lower_arm()].contains(&bone));
    Joint { axis, centre, spread, step, moves_wrist }
}
