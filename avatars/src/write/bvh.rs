use std::f64::consts::{PI, TAU};
use std::io::{self, Write};

use glam::{DVec3, EulerRot, Vec3};
use handfast_ik::{Bone, Pose};

use super::Sink;
use super::armature::Armature;
use crate::files::Draft;
use crate::{Error, limits};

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
    pub fn new(draft: Draft, armature: Armature, frame_time: f64) -> Result<Self, Error> {
        let mut pending = b"HIERARCHY\n".to_vec();
        write_joint(&mut pending, &armature, 0, "")?;
        pending.extend(b"MOTION\nFrames: ");
        let count_at = pending.len();
        writeln!(pending, "{:<10}\nFrame Time: {frame_time:.10}", 0)?;
        let angles = vec![DVec3::ZERO; armature.joints.len()];
        Ok(Self { draft, armature, pending, written: 0, count_at, frames: 0, angles })
    }
}

impl Sink for BvhSink {
    fn push(&mut self, pose: &Pose) -> Result<(), Error> {
        let Vec3 { x, y, z } = pose[Bone::Hips].position;
        write!(self.pending, "{x:.5} {y:.5} {z:.5}")?;
        for (rotation, angles) in self.armature.rotations(pose).zip(&mut self.angles) {
            *angles =
                nearest(rotation.as_dquat().normalize().to_euler(EulerRot::ZXY).into(), *angles);
            for angle in angles.to_array() {
                // Adding zero turns -0 into 0.
                write!(self.pending, " {}", (angle.to_degrees() * 1e3).round() / 1e3 + 0.0)?;
            }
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
        let (nodes, row) = (2 * self.angles.len(), 32 * 3 * (self.angles.len() + 1));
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
    writeln!(out, "{inner}OFFSET {x:.6} {y:.6} {z:.6}")?;
    writeln!(out, "{inner}CHANNELS {channels} Zrotation Xrotation Yrotation")?;
    armature.children(index).try_for_each(|child| write_joint(out, armature, child, &inner))?;
    if armature.children(index).next().is_none() {
        let Vec3 { x, y, z } = armature.tip(joint);
        writeln!(
            out,
            "{inner}End Site\n{inner}{{\n{inner}\tOFFSET {x:.6} {y:.6} {z:.6}\n{inner}}}"
        )?;
    }
    writeln!(out, "{indent}}}")
}

/// Of all the Euler angles for this rotation, those nearest the `last`. Programs interpolate
/// the angles themselves, so a jump of a whole turn would be seen.
fn nearest(angles: DVec3, last: DVec3) -> DVec3 {
    let flipped = DVec3::new(angles.x + PI, PI - angles.y, angles.z + PI);
    let [a, b] = [angles, flipped].map(|angles| angles + ((last - angles) / TAU).round() * TAU);
    if a.distance(last) <= b.distance(last) { a } else { b }
}
