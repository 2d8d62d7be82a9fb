//! Reads BVH, which declares no units, no up axis, no rest pose and no bone names.

mod parse;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Side, Skeleton};
use parse::{Channel, Document};

use crate::humanoid::Humanoid;
use crate::mapping::{self, BoneMap, Mapped, Slot};
use crate::placement::{Samples, floor_warning, turn_up};
use crate::skin::Skin;
use crate::tpose::{self, Evidence, Rest};
use crate::tree::NodeKind;
use crate::write::bvh::EXPORT_START;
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
        motion.replace_stock_end_sites(&mapped.map, &mut warnings);

        let mut frames = motion.samples();
        if frames.is_empty() {
            frames.push(motion.zero_pose());
        }
        mapped.correct_sides(&frames, None, &mut warnings);
        mapped.attach_strays(&at, false, &mut warnings)?;
        let Mapped { tree, map, .. } = &mapped;
        let facing = tpose::facing(map, &motion.zero_pose());
        let rests_along_z = facing.is_some_and(|facing| (facing * Vec3::Y).z > 0.5);
        let rest_up = facing.map(|_| if rests_along_z { Vec3::Z } else { Vec3::Y });
        let (given, is_ours) = (options.placement(), motion.is_written_by_handfast());
        motion.room.rotation = match given.up {
            None if !is_ours => {
                Samples { tree, map, frames: &frames }.upright(rest_up, &mut warnings)
            }
            up => turn_up(up.unwrap_or(Vec3::Y)),
        };

        let samples = motion.samples();
        let (pose, rest) = match (facing, samples.first()) {
            (Some(facing), _) => {
                (motion.zero_pose(), Rest::StickFigure(motion.room.rotation * facing))
            }
            (None, first) => (first.cloned().unwrap_or(motion.zero_pose()), Rest::Arbitrary),
        };
        let evidence = Evidence { tree, map, pose: &pose, rest, samples: &samples };
        let mut humanoid = Humanoid::new(&evidence, |_| Skin::default(), warnings)?;
        let Humanoid { skeleton, warnings, .. } = &mut humanoid;
        if let Some(floor) = given.floor {
            motion.room.position.y -= floor;
        } else if !(is_ours && bytes.starts_with(EXPORT_START.as_bytes())) {
            warnings.extend(motion.unbury(map, skeleton).map(floor_warning));
            let samples = Samples { tree, map, frames: &motion.samples() };
            warnings.extend(samples.floor_doubt(skeleton).filter(|_| !is_ours));
        }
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

    /// Every version writes a root without an offset, and VRM's names down to all ten fingers.
    fn is_written_by_handfast(&self) -> bool {
        let Document { tree, joints, .. } = &self.document;
        let is_always_written = |slot: &Slot| match slot {
            Slot::Body(bone) => bone.is_required(),
            Slot::Finger(..) => true,
            Slot::Eye(_) => false,
        };
        let has = |name: String| tree.nodes.iter().any(|node| node.name == name);
        tree.nodes[0].name == Bone::Hips.name()
            && joints[0].offset == Vec3::ZERO
            && Slot::all().filter(is_always_written).map(Slot::name).all(has)
    }

    /// Some exporters give every End Site one direction, whichever way its bone points. The head
    /// and hands are then taken to carry straight on, and the other ends to be unknown.
    fn replace_stock_end_sites(&mut self, map: &BoneMap, warnings: &mut Vec<String>) {
        let Document { tree, joints, .. } = &mut self.document;
        let is_end = |&node: &usize| {
            tree.nodes[node].kind == NodeKind::EndSite
                && !map.uses(node)
                && joints[node].offset != Vec3::ZERO
        };
        let ends: Vec<usize> = (0..joints.len()).filter(is_end).collect();
        let &[first, _, _, ..] = &ends[..] else { return };
        let way = |node: usize| joints[node].offset.normalize_or_zero();
        let is_along = |node: usize| way(node).dot(way(first)) > 0.95;
        // Where every limb lies along that axis of its joint, the ends rightly do.
        let limbs = Side::BOTH.map(|side| [side.hand(), side.foot()].map(|bone| map.node(bone)));
        if !ends.iter().copied().all(is_along) || limbs.into_iter().flatten().all(is_along) {
            return;
        }
        let tips = [Bone::Head, Bone::LeftHand, Bone::RightHand].map(|bone| map.node(bone));
        for end in ends {
            let tip = tree.nodes[end].parent.filter(|parent| tips.contains(parent));
            let onward = tip.map_or(Vec3::ZERO, |tip| joints[tip].offset.normalize_or_zero());
            joints[end].offset = onward * joints[end].offset.length();
        }
        warnings.push(
            "its End Sites all point one way, so the directions of head, leftHand and rightHand are estimates".to_owned(),
        );
    }

    /// If the legs are buried, the root's channels may be meant to add to its offset. Failing that
    /// the body is moved, and this gives the height at which it stood.
    fn unbury(&mut self, map: &BoneMap, skeleton: &Skeleton) -> Option<f32> {
        let tree = &self.document.tree;
        if !(Samples { tree, map, frames: &self.samples() }).are_legs_buried(skeleton) {
            return None;
        }
        tree.lineage(map.node(Bone::Hips)).for_each(|node| self.adds[node] = true);
        let sole = Samples { tree, map, frames: &self.samples() }.sole_height(skeleton);
        let floor = Some(sole).filter(|it| it.abs() > 0.1 * skeleton.leg_length(Side::Left))?;
        self.room.position.y -= floor;
        Some(floor)
    }
}
