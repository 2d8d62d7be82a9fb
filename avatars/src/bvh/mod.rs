//! Reads BVH, which declares no units, no up axis, no rest pose and no bone names.

mod parse;

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Side};
use parse::{Channel, Document};

use crate::humanoid::Humanoid;
use crate::mapping::{self, BoneMap};
use crate::skin::Skin;
use crate::tpose::{self, Evidence, Rest};
use crate::{Clip, Error, Options, files, limits};

/// Metres per unit: metres, decimetres, the CMU database's 1/0.45 inch, inches, centimetres and
/// millimetres.
const UNITS: [f32; 6] = [1.0, 0.1, 0.056444, 0.0254, 0.01, 0.001];
/// Hip to ankle of an ordinary adult, in metres.
const ORDINARY_LEG: f32 = 0.83;
/// How many frames are consulted about hinges and the floor.
const SAMPLES: usize = 240;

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
        let document = Document::parse(&files::text(bytes))?;
        let adds = vec![false; document.joints.len()];
        let mut motion = Motion { document, scale: 1.0, room: Isometry::IDENTITY, adds };
        let mut warnings = Vec::new();

        let at: Vec<Vec3> = motion.zero_pose().iter().map(|node| node.position).collect();
        let tree = motion.document.tree.clone();
        let map = mapping::find(&tree, &at, None, options.mapping.as_ref(), &mut warnings)?;
        let joint = |bone| at[map.node(bone)];
        let leg = joint(Bone::LeftUpperLeg).distance(joint(Bone::LeftLowerLeg))
            + joint(Bone::LeftLowerLeg).distance(joint(Bone::LeftFoot));
        motion.scale = options.scale.unwrap_or_else(|| guess_unit(leg, &mut warnings));
        motion.choose_joint_positions(&map);

        let zero = motion.zero_pose();
        let facing = tpose::facing(&map, &zero);
        if facing.is_some_and(|facing| (facing * Vec3::Y).z > 0.5) && motion.stands_along_z(&map) {
            motion.room.rotation = Quat::from_rotation_x(-FRAC_PI_2);
        }
        let samples = motion.samples();
        let (pose, rest) = match (facing, samples.first()) {
            (Some(facing), _) => {
                (motion.zero_pose(), Rest::StickFigure(motion.room.rotation * facing))
            }
            (None, first) => (first.cloned().unwrap_or(zero), Rest::Arbitrary),
        };
        let evidence = Evidence { tree: &tree, map: &map, pose: &pose, rest, samples: &samples };
        let humanoid = Humanoid::new(&evidence, |_| Skin::default(), warnings)?;
        let ankle = humanoid.skeleton.rest(Bone::LeftFoot).y;
        motion.find_floor(&map, ankle, humanoid.skeleton.leg_length(Side::Left));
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
        (0..frames).step_by(frames.div_ceil(SAMPLES).max(1)).map(|f| self.frame(f)).collect()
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

    fn stands_along_z(&self, map: &BoneMap) -> bool {
        let trunk = |nodes: &Vec<Isometry>| {
            nodes[map.node(Bone::Head)].position - nodes[map.node(Bone::LeftFoot)].position
        };
        let up: Vec3 = self.samples().iter().map(trunk).sum();
        up.z >= up.y.abs()
    }

    /// Leaves the motion where it is unless that buries the legs. Then the root's channels may
    /// be meant to add to its offset; failing that, the body is lifted.
    fn find_floor(&mut self, map: &BoneMap, ankle: f32, leg: f32) {
        let sole = |motion: &Self| {
            let lower = |nodes: &Vec<Isometry>| {
                let [left, right] = Side::BOTH.map(|side| nodes[map.node(side.foot())].position.y);
                left.min(right) - ankle
            };
            let mut heights: Vec<f32> = motion.samples().iter().map(lower).collect();
            heights.sort_by(f32::total_cmp);
            heights.get(heights.len() / 4).copied().unwrap_or(0.0)
        };
        if sole(self) < -0.5 * leg {
            for node in self.document.tree.lineage(map.node(Bone::Hips)) {
                self.adds[node] = true;
            }
            let height = sole(self);
            if height.abs() > 0.1 * leg {
                self.room.position.y -= height;
            }
        }
    }
}
