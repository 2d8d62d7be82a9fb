//! Reads BVH, which declares no units, no up axis, no rest pose and no bone names.

mod parse;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Side, Skeleton};
use parse::{Channel, Document};

use crate::humanoid::Humanoid;
use crate::mapping::{self, BoneMap, Mapped};
use crate::placement::{BURIED, Samples, floor_warning};
use crate::skin::Skin;
use crate::tpose::{self, Evidence, Rest};
use crate::{Clip, Error, Options, files, limits};

/// Metres per unit: metres, decimetres, the CMU database's 1/0.45 inch, inches, centimetres and
/// millimetres.
const UNITS: [f32; 6] = [1.0, 0.1, 0.056444, 0.0254, 0.01, 0.001];
/// Hip to ankle of an ordinary adult, in metres.
const ORDINARY_LEG: f32 = 0.83;

pub(crate) struct Bvh {
    motion: Motion,
    pub humanoid: Humanoid,
}

/// A document, and how its numbers are to be read.
struct Motion {
    document: Document,
    scale: f32,
    /// From the file's space, in metres, to the room.
    room: Isometry,
    /// By node: whether position channels add to the offset, rather than replace it.
    adds: Vec<bool>,
}

impl Bvh {
    pub fn read(bytes: &[u8], options: &Options) -> Result<Self, Error> {
        options.check()?;
        limits::check(bytes.len(), limits::BVH_BYTES, "bytes")?;
        // A browser has no use for an avatar without a model, and the parser would add 30 kB.
        if cfg!(target_family = "wasm") {
            return Err(Error::malformed("it is not a VRM, GLB or glTF file"));
        }
        let document = Document::parse(&files::text(bytes))?;
        let adds = vec![false; document.joints.len()];
        let mut motion = Motion { document, scale: 1.0, room: Isometry::IDENTITY, adds };
        let mut warnings = Vec::new();

        let at: Vec<Vec3> = motion.zero_pose().iter().map(|node| node.position).collect();
        let overrides = options.mapping.as_ref();
        let mut mapped = mapping::find(&motion.document.tree, &at, None, overrides, &mut warnings)?;
        let joint = |bone| at[mapped.map.node(bone)];
        let leg = joint(Bone::LeftUpperLeg).distance(joint(Bone::LeftLowerLeg))
            + joint(Bone::LeftLowerLeg).distance(joint(Bone::LeftFoot));
        motion.scale = options.scale.unwrap_or_else(|| guess_unit(leg, &mut warnings));
        motion.choose_joint_positions(&mapped.map);

        let mut frames = motion.samples();
        if frames.is_empty() {
            frames.push(motion.zero_pose());
        }
        mapped.correct_sides(&frames, None, &mut warnings);
        mapped.attach_strays(&at, false, &mut warnings)?;
        let Mapped { tree, map, .. } = &mapped;
        let facing = tpose::facing(map, &motion.zero_pose());
        let rests_along_z = facing.is_some_and(|facing| (facing * Vec3::Y).z > 0.5);
        let expected = if rests_along_z { Vec3::Z } else { Vec3::Y };
        motion.room.rotation = Samples { map, frames: &frames }.upright(expected, &mut warnings);

        let samples = motion.samples();
        let (pose, rest) = match (facing, samples.first()) {
            (Some(facing), _) => {
                (motion.zero_pose(), Rest::StickFigure(motion.room.rotation * facing))
            }
            (None, first) => (first.cloned().unwrap_or(motion.zero_pose()), Rest::Arbitrary),
        };
        let evidence = Evidence { tree, map, pose: &pose, rest, samples: &samples };
        let mut humanoid = Humanoid::new(&evidence, |_| Skin::default(), warnings)?;
        motion.find_floor(map, &humanoid.skeleton, &mut humanoid.warnings);
        humanoid.check_motion(&motion.samples());
        Ok(Self { motion, humanoid })
    }

    /// Metres per unit of the file.
    pub fn scale(&self) -> f32 {
        self.motion.scale
    }

    pub fn has_motion(&self) -> bool {
        self.motion.document.frames > 0
    }

    pub fn clip(&self) -> Result<Clip, Error> {
        let Document { frames, frame_time, .. } = self.motion.document;
        limits::check_motion(frames, self.motion.adds.len())?;
        Clip::from_nodes(
            &self.humanoid,
            frame_time,
            (0..frames).map(|frame| self.motion.frame(frame)),
        )
    }
}

fn guess_unit(leg: f32, warnings: &mut Vec<String>) -> f32 {
    let oddness = |unit: &f32| (leg * unit / ORDINARY_LEG).ln().abs();
    let unit = UNITS.into_iter().min_by(|a, b| oddness(a).total_cmp(&oddness(b))).unwrap_or(1.0);
    if oddness(&unit) > 0.3 {
        let leg = leg * unit;
        warnings
            .push(format!("at the guessed scale of {unit} m per unit, a leg is {leg:.2} m long"));
    }
    unit
}

impl Motion {
    fn zero_pose(&self) -> Vec<Isometry> {
        self.place(None)
    }

    fn frame(&self, frame: usize) -> Vec<Isometry> {
        self.place(Some(self.document.row(frame)))
    }

    /// Frames from all over the motion, starting with the first.
    fn samples(&self) -> Vec<Vec<Isometry>> {
        let frames = self.document.frames;
        tpose::sampled(frames).map(|frame| self.frame(frame)).collect()
    }

    /// Every node in the room.
    fn place(&self, row: Option<&[f32]>) -> Vec<Isometry> {
        let mut world: Vec<Isometry> = Vec::with_capacity(self.adds.len());
        for (node, joint) in self.document.joints.iter().enumerate() {
            let mut local = Isometry::at(joint.offset);
            for (&channel, row) in joint.channels.iter().zip(row.into_iter().cycle()) {
                match channel {
                    Channel::Position { column, axis } if self.adds[node] => {
                        local.position[axis] += row[column];
                    }
                    Channel::Position { column, axis } => local.position[axis] = row[column],
                    Channel::Rotation { column, axis } => {
                        let angle = (row[column] % 360.0).to_radians();
                        local.rotation *= Quat::from_axis_angle(Vec3::AXES[axis], angle);
                    }
                }
            }
            local.position *= self.scale;
            world.push(
                self.document.tree.nodes[node].parent.map_or(self.room, |p| world[p]) * local,
            );
        }
        world
    }

    /// Below the hips, position channels either repeat the offsets or stay near zero.
    fn choose_joint_positions(&mut self, map: &BoneMap) {
        let Document { tree, joints, frames, .. } = &self.document;
        if *frames == 0 {
            return;
        }
        let (row, limbs) = (self.document.row(0), tree.below(map.node(Bone::Hips)));
        let mut nearer_zero = 0.0;
        for joint in limbs.iter().map(|&node| &joints[node]) {
            for &channel in &joint.channels {
                if let Channel::Position { column, axis } = channel {
                    nearer_zero += (row[column] - joint.offset[axis]).abs() - row[column].abs();
                }
            }
        }
        limbs.into_iter().for_each(|node| self.adds[node] = nearer_zero > 0.0);
    }

    /// Leaves the motion where it is unless its floor is plainly elsewhere. If it is buried, the
    /// root's channels may be meant to add to its offset; failing that, the body is moved.
    fn find_floor(&mut self, map: &BoneMap, skeleton: &Skeleton, warnings: &mut Vec<String>) {
        let sole = |motion: &Self| Samples { map, frames: &motion.samples() }.sole_height(skeleton);
        let leg = skeleton.leg_length(Side::Left);
        let floor = if sole(self) < -BURIED * leg {
            for node in self.document.tree.lineage(map.node(Bone::Hips)) {
                self.adds[node] = true;
            }
            Some(sole(self)).filter(|height| height.abs() > 0.1 * leg)
        } else {
            Samples { map, frames: &self.samples() }.misplaced_floor(skeleton)
        };
        self.room.position.y -= floor.unwrap_or(0.0);
        warnings.extend(floor.map(floor_warning));
    }
}
