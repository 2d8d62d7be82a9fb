//! Writes motion as it comes.

mod armature;
pub(crate) mod bvh;
mod glb;
mod scene;

use std::fmt;
use std::path::{Path, PathBuf};

use armature::Armature;
use bvh::BvhSink;
use glb::GlbSink;
use handfast_ik::{Isometry, Pose};
use scene::Scene;

use crate::files::{Draft, WriteOptions};
use crate::{Avatar, Error, limits};

/// Writes a stream of poses to a BVH, VRMA or animated GLB file, in constant memory.
///
/// Once a second of motion has been pushed the file appears, and from then on it is valid: a
/// crash or a full disk loses the last second at most. Before `dance.vrma` would pass the reader's
/// [`limits`], the motion goes on in `dance.2.vrma`, and so on.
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
    setup: Setup,
    /// Until the first frame, before which the setup may change.
    draft: Option<Draft>,
    /// From the first frame until it has failed or finished.
    sink: Option<Box<dyn Sink>>,
    /// The earlier files of a long motion.
    parts: Vec<Box<dyn Sink>>,
    frames: usize,
}

struct Setup {
    avatar: Avatar,
    frame_time: f64,
    /// In lower case.
    extension: String,
    /// The names of the props' nodes.
    props: Vec<String>,
    all_or_nothing: bool,
}

trait Sink: Send + Sync {
    /// Adds a frame in memory.
    fn push(&mut self, pose: &Pose, props: &[Isometry]) -> Result<(), Error>;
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
    /// `.glb` holds the avatar's model, with the travel on its root bone if it has one, or else a
    /// body of capsules.
    pub fn create(path: impl AsRef<Path>, avatar: &Avatar, frame_time: f64) -> Result<Self, Error> {
        Self::new(Draft::create(path)?, avatar, frame_time)
    }

    /// As [`create`](Self::create), into a draft, whose options can forbid replacing a file.
    pub fn new(draft: Draft, avatar: &Avatar, frame_time: f64) -> Result<Self, Error> {
        let path = draft.path().to_owned();
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let refuse = |cause: &str| Err(Error::malformed(cause).in_file(&path));
        if draft.is_stream() {
            return refuse("not a regular file");
        } else if !Self::FORMATS.contains(&extension.as_str()) {
            return refuse("motion is written as .bvh, .vrma or .glb");
        } else if !(1e-3..=10.0).contains(&frame_time) {
            return refuse(&format!("{frame_time} s is not a frame time from 0.001 to 10"));
        }
        let (avatar, props) = (avatar.clone(), Vec::new());
        let setup = Setup { avatar, frame_time, extension, props, all_or_nothing: false };
        Ok(Self { path, setup, draft: Some(draft), sink: None, parts: Vec::new(), frames: 0 })
    }

    /// Makes the file appear only at [`finish`](Self::finish), for work that can be run again:
    /// after an error or an interruption, an earlier file of that name is untouched. The file is
    /// marked as [an export](Self::is_export).
    #[must_use]
    pub fn all_or_nothing(mut self) -> Self {
        self.setup.all_or_nothing = true;
        self
    }

    /// Whether a file that starts with these bytes (all the JSON of a GLB) was written
    /// [`all_or_nothing`](Self::all_or_nothing), and so is neither a recording nor someone else's.
    pub fn is_export(start: &[u8]) -> bool {
        let key = glb::EXPORT_KEY.as_bytes();
        start.starts_with(bvh::EXPORT_START.as_bytes())
            || start.starts_with(b"glTF") && start.windows(key.len()).any(|bytes| bytes == key)
    }

    /// Whether a GLB that starts with these bytes (all its JSON) is a recording or an export of ours.
    pub fn is_our_glb(start: &[u8]) -> bool {
        let mark = br#""generator":"Handfast""#;
        start.windows(mark.len()).any(|bytes| bytes == mark)
    }

    /// Adds a node called `prop_NAME` for each of up to 256 props. Call it before the first frame.
    pub fn with_props(mut self, names: &[impl AsRef<str>]) -> Result<Self, Error> {
        if self.frames > 0 {
            return Err(Error::malformed("props come before the first frame").in_file(&self.path));
        }
        limits::check(names.len(), 256, "props").map_err(|error| error.in_file(&self.path))?;
        let word = |name: &str| name.replace(|c: char| !(c.is_alphanumeric() || c == '-'), "_");
        self.setup.props =
            names.iter().map(|name| format!("prop_{}", word(name.as_ref()))).collect();
        Ok(self)
    }

    /// Adds the next frame. A pose that is not finite is refused and leaves the writer usable;
    /// after any other error the file keeps what it has, and takes no more.
    pub fn push(&mut self, pose: &Pose) -> Result<(), Error> {
        self.push_with_props(pose, &[])
    }

    /// As [`push`](Self::push), with the pose of each [prop](Self::with_props) in the same space.
    pub fn push_with_props(&mut self, pose: &Pose, props: &[Isometry]) -> Result<(), Error> {
        let refuse = |cause: String| Err(Error::malformed(cause).in_file(&self.path));
        if props.len() != self.setup.props.len() {
            return refuse(format!(
                "expected {} props, not {}",
                self.setup.props.len(),
                props.len()
            ));
        } else if !pose.is_finite() || props.iter().any(|prop| prop.checked().is_none()) {
            return refuse(format!("the pose of frame {} is not finite", self.frames));
        }
        if self.sink.as_ref().is_some_and(|sink| sink.is_full()) {
            self.start_next_part()?;
        }
        if let Some(draft) = self.draft.take() {
            self.sink = Some(self.setup.sink(draft).map_err(|error| error.in_file(&self.path))?);
        }
        self.frames += 1;
        self.attempt(|sink| sink.push(pose, props))?;
        let frames_a_second = (self.setup.frame_time.recip() as usize).max(1);
        if self.frames.is_multiple_of(frames_a_second) { self.flush() } else { Ok(()) }
    }

    /// Puts the frames pushed so far into the file now, rather than with the next full second.
    pub fn flush(&mut self) -> Result<(), Error> {
        if self.frames == 0 {
            return Ok(());
        }
        let publish = !self.setup.all_or_nothing;
        self.attempt(|sink| {
            sink.flush()?;
            if publish { Ok(sink.draft().publish()?) } else { Ok(()) }
        })
    }

    /// Completes the file. Without any frame there is none, and that is an error.
    pub fn finish(mut self) -> Result<(), Error> {
        if self.frames == 0 {
            return Err(Error::malformed("there is no motion to write").in_file(&self.path));
        }
        self.attempt(|sink| sink.finish())?;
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
        let extension = &self.setup.extension;
        let mut names =
            (self.parts.len() + 1..).map(|n| self.path.with_extension(format!("{n}.{extension}")));
        let name = names.find(|name| !name.exists()).unwrap_or_default();
        log::warn!(
            "{} is as large as can be read back; the motion goes on in {}",
            self.path.display(),
            name.display()
        );
        self.draft = Some(WriteOptions::new().replace(false).draft(name)?);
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

impl Setup {
    fn sink(&self, draft: Draft) -> Result<Box<dyn Sink>, Error> {
        let armature = Armature::new(self.avatar.skeleton());
        let scene = match (self.extension.as_str(), self.avatar.model()) {
            ("bvh", _) => return Ok(Box::new(BvhSink::new(draft, armature, self)?)),
            ("vrma", _) => Scene::vrma(armature),
            (_, Some(model)) => Scene::model(model, self.avatar.skeleton())?,
            (_, None) => Scene::capsules(armature),
        };
        Ok(Box::new(GlbSink::new(draft, scene, self)?))
    }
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
