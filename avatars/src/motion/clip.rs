use std::path::Path;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Fingers, Isometry, Pose, Side, Skeleton};

use super::Cut;
use crate::bvh::Bvh;
use crate::humanoid::Humanoid;
use crate::{Error, Options, files, gltf};

/// A recorded motion on the skeleton that it was made for, at a fixed frame rate.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    skeleton: Skeleton,
    frame_time: f64,
    frames: Vec<Frame>,
    warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
struct Frame {
    hips: Vec3,
    local: [Quat; Bone::COUNT],
    fingers: [Fingers; 2],
}

impl Frame {
    fn of(pose: &Pose) -> Self {
        let local = Bone::ALL.map(|bone| pose.local(bone).normalize());
        Self { hips: pose[Bone::Hips].position, local, fingers: pose.fingers }
    }

    fn pose(&self, skeleton: &Skeleton) -> Pose {
        let mut pose = Pose::from_local(skeleton, self.hips, &self.local);
        pose.fingers = self.fingers;
        pose
    }
}

impl Clip {
    /// Reads a BVH or VRMA file, or an animation of a glTF file. Its
    /// [`warnings`](Self::warnings) are logged.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let clip = files::open(path.as_ref(), options, Self::read)?;
        files::warn(path.as_ref(), &clip.warnings);
        Ok(clip)
    }

    /// Reads the contents of such a file, and no other file. `name` is for messages.
    pub fn from_bytes(
        name: impl AsRef<Path>,
        bytes: &[u8],
        options: &Options,
    ) -> Result<Self, Error> {
        Self::read(bytes, None, options).map_err(|error| error.in_file(name))
    }

    fn read(bytes: &[u8], folder: Option<&Path>, options: &Options) -> Result<Self, Error> {
        match gltf::container::is_gltf(bytes) {
            true => gltf::clip(bytes, folder, options),
            false if options.animation.as_ref().is_some_and(|name| name != "motion") => Err(
                Error::malformed("a BVH file has one motion, so there is no animation to choose"),
            ),
            false => Bvh::read(bytes, options)?.clip(),
        }
    }

    /// A clip of `poses` of this skeleton that are `frame_time` seconds apart.
    ///
    /// Fails without any pose, on one that is not finite, or unless `frame_time` is positive.
    pub fn from_poses(
        skeleton: Skeleton,
        frame_time: f64,
        poses: impl IntoIterator<Item = Pose>,
    ) -> Result<Self, Error> {
        if !(frame_time.is_finite() && frame_time > 0.0) {
            return Err(Error::malformed(format!("{frame_time} s is not a frame time")));
        }
        let mut frames = Vec::new();
        for pose in poses {
            if !pose.is_finite() {
                return Err(Error::malformed(format!("frame {} is not finite", frames.len())));
            }
            frames.push(Frame::of(&pose));
        }
        if frames.is_empty() {
            return Err(Error::malformed("the motion has no frames"));
        }
        Ok(Self { skeleton, frame_time, frames, warnings: Vec::new() })
    }

    /// A clip of a file's nodes, given their places in each frame.
    pub(crate) fn from_nodes(
        humanoid: &Humanoid,
        frame_time: f64,
        frames: impl Iterator<Item = Vec<Isometry>>,
    ) -> Result<Self, Error> {
        let poses = frames.map(|nodes| humanoid.pose(&nodes));
        let clip = Self::from_poses(humanoid.skeleton.clone(), frame_time, poses)?;
        Ok(Self { warnings: humanoid.warnings.clone(), ..clip })
    }

    /// What was corrected or may be misread in the file.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The body that the poses are of.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Seconds from one frame to the next.
    pub fn frame_time(&self) -> f64 {
        self.frame_time
    }

    /// How many frames there are: at least one.
    pub fn frames(&self) -> usize {
        self.frames.len()
    }

    /// Seconds from the first frame to the last.
    pub fn duration(&self) -> f64 {
        (self.frames.len() - 1) as f64 * self.frame_time
    }

    /// The pose in the room, `seconds` after the first frame. Outside the clip its ends are held.
    pub fn pose_at(&self, seconds: f64) -> Pose {
        let last = self.frames.len() - 1;
        let place = if seconds > 0.0 { (seconds / self.frame_time).min(last as f64) } else { 0.0 };
        let (from, to) = (&self.frames[place as usize], &self.frames[last.min(place as usize + 1)]);
        let amount = place.fract() as f32;
        let local =
            Bone::ALL.map(|bone| from.local[bone].slerp(to.local[bone], amount).normalize());
        let fingers = Side::BOTH.map(|side| from.fingers[side].lerp(to.fingers[side], amount));
        Frame { hips: from.hips.lerp(to.hips, amount), local, fingers }.pose(&self.skeleton)
    }

    /// The pose of each frame.
    pub fn poses(&self) -> impl ExactSizeIterator<Item = Pose> {
        self.frames.iter().map(|frame| frame.pose(&self.skeleton))
    }

    /// The frames that `cut` keeps, where it puts them. Fails if it keeps none.
    pub fn cut(&self, mut cut: Cut) -> Result<Self, Error> {
        let timed = self.poses().enumerate().map(|(i, pose)| (i as f64 * self.frame_time, pose));
        let kept = timed.filter_map(|(time, pose)| cut.apply(time, &pose));
        let frames: Vec<Frame> = kept.map(|pose| Frame::of(&pose)).collect();
        if frames.is_empty() {
            let (start, length) = (cut.start(), self.duration());
            let cause =
                format!("no frame is left from {start} s on: the motion lasts {length:.2} s");
            return Err(Error::malformed(cause));
        }
        let (skeleton, warnings) = (self.skeleton.clone(), self.warnings.clone());
        Ok(Self { skeleton, frame_time: self.frame_time, frames, warnings })
    }

    /// Lets `change` alter the pose of each frame, given with its index.
    pub(super) fn edit(&mut self, mut change: impl FnMut(usize, &mut Pose)) {
        for (index, frame) in self.frames.iter_mut().enumerate() {
            let mut pose = frame.pose(&self.skeleton);
            change(index, &mut pose);
            *frame = Frame::of(&pose);
        }
    }

    /// The same rotations on another skeleton.
    pub(super) fn on(self, skeleton: &Skeleton) -> Self {
        Self { skeleton: skeleton.clone(), ..self }
    }
}
