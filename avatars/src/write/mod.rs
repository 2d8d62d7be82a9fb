//! Writes motion as it comes.

mod armature;
mod bvh;
mod glb;
mod scene;

use std::fmt;
use std::path::{Path, PathBuf};

use armature::Armature;
use bvh::BvhSink;
use glb::GlbSink;
use handfast_ik::Pose;
use scene::Scene;

use crate::files::{Draft, WriteOptions};
use crate::{Avatar, Error};

/// Writes a stream of poses to a BVH, VRMA or animated GLB file, in constant memory.
///
/// Once a second of motion has been pushed the file appears, and from then on it is valid: a
/// crash or a full disk loses the last second at most. Before `dance.vrma` would pass the reader's
/// [`limits`](crate::limits), the motion goes on in `dance.2.vrma`, and so on.
///
/// ```
/// # use handfast_avatars::{Avatar, MotionWriter};
/// # use handfast_ik::Pose;
/// # let folder = tempfile::tempdir()?;
/// let avatar = Avatar::mannequin();
/// let mut writer = MotionWriter::create(folder.path().join("wave.vrma"), &avatar, 1.0 / 90.0)?;
/// writer.push(&Pose::rest(avatar.skeleton()))?;
/// writer.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct MotionWriter {
    path: PathBuf,
    /// `None` once it has failed or finished.
    sink: Option<Box<dyn Sink>>,
    avatar: Avatar,
    frame_time: f64,
    /// The earlier files of a long motion.
    parts: Vec<Box<dyn Sink>>,
    frames: usize,
    frames_a_second: usize,
    /// Whether the file appears only at `finish`.
    all_or_nothing: bool,
}

trait Sink: Send + Sync {
    /// Adds a frame in memory.
    fn push(&mut self, pose: &Pose) -> Result<(), Error>;
    /// Leaves a valid file of all the frames, of which there is at least one.
    fn flush(&mut self) -> Result<(), Error>;
    /// Flushes for the last time.
    fn finish(&mut self) -> Result<(), Error>;
    /// Whether another frame would make the file too large to read back.
    fn is_full(&self) -> bool;
    fn draft(&mut self) -> &mut Draft;
}

impl MotionWriter {
    /// The extensions of the files that it writes.
    pub const FORMATS: [&str; 3] = ["bvh", "vrma", "glb"];

    /// Starts a file of poses of `avatar` that are `frame_time` seconds apart.
    ///
    /// The extension chooses the format. `.bvh` (in metres) and `.vrma` have VRM's bone names.
    /// `.glb` holds the avatar's model, or else a body of capsules.
    pub fn create(path: impl AsRef<Path>, avatar: &Avatar, frame_time: f64) -> Result<Self, Error> {
        Self::new(Draft::create(path)?, avatar, frame_time)
    }

    /// As [`create`](Self::create), into a draft, whose options can forbid replacing a file.
    pub fn new(draft: Draft, avatar: &Avatar, frame_time: f64) -> Result<Self, Error> {
        let path = draft.path().to_owned();
        let sink = sink(draft, avatar, frame_time).map_err(|error| error.in_file(&path))?;
        let frames_a_second = (frame_time.recip() as usize).max(1);
        Ok(Self {
            path,
            sink: Some(sink),
            avatar: avatar.clone(),
            frame_time,
            parts: Vec::new(),
            frames: 0,
            frames_a_second,
            all_or_nothing: false,
        })
    }

    /// Makes the file appear only at [`finish`](Self::finish), for work that can be run again:
    /// after an error or an interruption, an earlier file of that name is untouched.
    #[must_use]
    pub fn all_or_nothing(mut self) -> Self {
        self.all_or_nothing = true;
        self
    }

    /// Adds the next frame. A pose that is not finite is refused and leaves the writer usable;
    /// after any other error the file keeps what it has, and takes no more.
    pub fn push(&mut self, pose: &Pose) -> Result<(), Error> {
        if !pose.is_finite() {
            let cause = format!("the pose of frame {} is not finite", self.frames);
            return Err(Error::malformed(cause).in_file(&self.path));
        }
        if self.sink.as_ref().is_some_and(|sink| sink.is_full()) {
            self.start_next_part()?;
        }
        self.frames += 1;
        self.attempt(|sink| sink.push(pose))?;
        if self.frames.is_multiple_of(self.frames_a_second) { self.flush() } else { Ok(()) }
    }

    /// Puts the frames pushed so far into the file now, rather than with the next full second.
    pub fn flush(&mut self) -> Result<(), Error> {
        if self.frames == 0 {
            return Ok(());
        }
        let publish = !self.all_or_nothing;
        self.attempt(|sink| {
            sink.flush()?;
            if publish { Ok(sink.draft().publish()?) } else { Ok(()) }
        })
    }

    /// Completes the file. Without any frame there is none, and that is an error.
    pub fn finish(mut self) -> Result<(), Error> {
        let empty = self.frames == 0;
        self.attempt(|sink| match empty {
            true => Err(Error::malformed("there is no motion to write")),
            false => sink.finish(),
        })?;
        self.parts.extend(self.sink.take());
        for draft in self.parts.iter_mut().map(|part| part.draft()) {
            draft.sync()?;
            draft.publish()?;
        }
        Ok(())
    }

    fn start_next_part(&mut self) -> Result<(), Error> {
        self.attempt(|sink| sink.finish())?;
        self.flush()?;
        self.parts.extend(self.sink.take());
        let extension = self.path.extension().unwrap_or_default().display();
        let mut names =
            (self.parts.len() + 1..).map(|n| self.path.with_extension(format!("{n}.{extension}")));
        let name = names.find(|name| !name.exists()).unwrap_or_default();
        log::warn!(
            "{} is as large as can be read back; the motion goes on in {}",
            self.path.display(),
            name.display()
        );
        let draft = WriteOptions::new().replace(false).draft(name)?;
        self.sink = Some(sink(draft, &self.avatar, self.frame_time)?);
        Ok(())
    }

    fn attempt(
        &mut self,
        work: impl FnOnce(&mut dyn Sink) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let result = match &mut self.sink {
            Some(sink) => work(sink.as_mut()),
            None => Err(Error::malformed("writing stopped at an earlier error")),
        };
        if result.is_err() {
            self.sink = None;
        }
        result.map_err(|error| error.in_file(&self.path))
    }
}

fn sink(draft: Draft, avatar: &Avatar, frame_time: f64) -> Result<Box<dyn Sink>, Error> {
    if draft.is_stream() {
        return Err(Error::malformed("not a regular file"));
    } else if !(1e-3..=10.0).contains(&frame_time) {
        return Err(Error::malformed(format!(
            "{frame_time} s is not a frame time from 0.001 to 10"
        )));
    }
    let armature = Armature::new(avatar.skeleton());
    let extension = draft.path().extension().unwrap_or_default().to_ascii_lowercase();
    let scene = match (extension.to_str(), avatar.model()) {
        (Some("bvh"), _) => {
            return Ok(Box::new(BvhSink::new(draft, armature, frame_time)?));
        }
        (Some("vrma"), _) => Scene::vrma(armature),
        (Some("glb"), Some(model)) => Scene::model(model, avatar.skeleton())?,
        (Some("glb"), None) => Scene::capsules(armature),
        _ => return Err(Error::malformed("motion is written as .bvh, .vrma or .glb")),
    };
    Ok(Box::new(GlbSink::new(draft, scene, frame_time)?))
}

/// Keeps the frames pushed so far. Only [`finish`](Self::finish) can report a failure to.
impl Drop for MotionWriter {
    fn drop(&mut self) {
        _ = self.flush();
    }
}

impl fmt::Debug for MotionWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MotionWriter").field("path", &self.path).finish_non_exhaustive()
    }
}
