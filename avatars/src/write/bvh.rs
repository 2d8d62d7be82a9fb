use std::f64::consts::{PI, TAU};
use std::io::{self, Write};

use glam::{DVec3, EulerRot, Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose};

use super::armature::Armature;
use super::{Setup, Sink};
use crate::files::Draft;
use crate::{Error, limits};

/// How a file that can be made again starts. BVH has no comments, so the mark is that the root's
/// offset has no decimals.
pub(crate) const EXPORT_START: &str = "HIERARCHY\nROOT hips\n{\n\tOFFSET 0 0 0\n";

/// Appends rows, and only then raises the count of frames, which has room to grow.
pub(super) struct BvhSink {
    draft: Draft,
    armature: Armature,
    /// Text that is not on disk yet.
    pending: Vec<u8>,
    written: usize,
    count_at: usize,
    frames: usize,
    /// Each joint's last angles about Z, X and Y.
    angles: Vec<DVec3>,
}

impl BvhSink {
    pub fn new(draft: Draft, armature: Armature, setup: &Setup) -> Result<Self, Error> {
        let mut pending = b"HIERARCHY\n".to_vec();
        write_joint(&mut pending, &armature, setup, 0, "")?;
        pending.extend(b"MOTION\nFrames: ");
        let count_at = pending.len();
        writeln!(pending, "{:<10}\nFrame Time: {:.10}", 0, setup.frame_time)?;
        let angles = vec![DVec3::ZERO; armature.joints.len() + setup.props.len()];
        Ok(Self { draft, armature, pending, written: 0, count_at, frames: 0, angles })
    }
}

impl Sink for BvhSink {
    fn push(&mut self, pose: &Pose, props: &[Isometry]) -> Result<(), Error> {
        let hips = pose[Bone::Hips];
        let Vec3 { x, y, z } = hips.position;
        write!(self.pending, "{x:.5} {y:.5} {z:.5}")?;
        let mut angles = self.angles.iter_mut();
        for (rotation, angles) in self.armature.rotations(pose).zip(&mut angles) {
            write_rotation(&mut self.pending, rotation, angles)?;
        }
        for (prop, angles) in props.iter().map(|&prop| hips.inverse() * prop).zip(angles) {
            let Vec3 { x, y, z } = prop.position;
            write!(self.pending, " {x:.5} {y:.5} {z:.5}")?;
            write_rotation(&mut self.pending, prop.rotation, angles)?;
        }
        self.pending.push(b'\n');
        self.frames += 1;
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        if let Err(error) = self.draft.write_at(self.written, &self.pending) {
            // Other programs refuse rows beyond the count; the first error is the one to report.
            let _ = self.draft.set_len(self.written as u64);
            return Err(error.into());
        }
        self.written += self.pending.len();
        self.pending.clear();
        self.draft.write_at(self.count_at, self.frames.to_string().as_bytes())?;
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.flush()
    }

    fn is_full(&self) -> bool {
        // End sites count as nodes, and no number takes more than 32 characters.
        let (nodes, row) = (2 * self.angles.len(), 32 * 6 * (self.angles.len() + 1));
        self.frames >= limits::most_frames(nodes)
            || self.written + self.pending.len() + row > limits::BVH_BYTES
    }

    fn draft(&mut self) -> &mut Draft {
        &mut self.draft
    }
}

fn write_joint(
    out: &mut Vec<u8>,
    armature: &Armature,
    setup: &Setup,
    index: usize,
    indent: &str,
) -> io::Result<()> {
    let joint = &armature.joints[index];
    // With a zero root offset, readers that add the channels to it and readers that replace it agree.
    let (keyword, Vec3 { x, y, z }, channels) = match joint.parent {
        None => ("ROOT", Vec3::ZERO, "6 Xposition Yposition Zposition"),
        Some(_) => ("JOINT", joint.offset, "3"),
    };
    let inner = format!("{indent}\t");
    writeln!(out, "{indent}{keyword} {}\n{indent}{{", joint.slot.name())?;
    let decimals = if index == 0 && setup.all_or_nothing { 0 } else { 6 };
    writeln!(out, "{inner}OFFSET {x:.0$} {y:.0$} {z:.0$}", decimals)?;
    writeln!(out, "{inner}CHANNELS {channels} Zrotation Xrotation Yrotation")?;
    armature
        .children(index)
        .try_for_each(|child| write_joint(out, armature, setup, child, &inner))?;
    if armature.children(index).next().is_none() {
        let Vec3 { x, y, z } = armature.tip(joint);
        writeln!(
            out,
            "{inner}End Site\n{inner}{{\n{inner}\tOFFSET {x:.6} {y:.6} {z:.6}\n{inner}}}"
        )?;
    }
    // Many readers take only one root, so props are joints of the hips that move freely.
    for name in setup.props.iter().filter(|_| index == 0) {
        writeln!(out, "\tJOINT {name}\n\t{{\n\t\tOFFSET 0.0 0.0 0.0")?;
        writeln!(out, "\t\tCHANNELS {channels} Zrotation Xrotation Yrotation")?;
        writeln!(out, "\t\tEnd Site\n\t\t{{\n\t\t\tOFFSET 0.0 0.1 0.0\n\t\t}}\n\t}}")?;
    }
    writeln!(out, "{indent}}}")
}

/// `angles` are those of the frame before, and become this frame's.
fn write_rotation(out: &mut Vec<u8>, rotation: Quat, angles: &mut DVec3) -> io::Result<()> {
    *angles = nearest(rotation.as_dquat().normalize().to_euler(EulerRot::ZXY).into(), *angles);
    // Adding zero turns -0 into 0.
    let degrees = angles.to_array().map(|angle| (angle.to_degrees() * 1e3).round() / 1e3 + 0.0);
    degrees.iter().try_for_each(|angle| write!(out, " {angle}"))
}

/// Of all the Euler angles for this rotation, those nearest the `last`. Programs interpolate
/// the angles themselves, so a jump of a whole turn would be seen.
fn nearest(angles: DVec3, last: DVec3) -> DVec3 {
    let flipped = DVec3::new(angles.x + PI, PI - angles.y, angles.z + PI);
    let [a, b] = [angles, flipped].map(|angles| angles + ((last - angles) / TAU).round() * TAU);
    if a.distance(last) <= b.distance(last) { a } else { b }
}
