//! Recording: one performer's trackers and motion, or a whole room as a scene.
//!
//! Everything goes to disk as it happens, so memory stays constant, and files that are cut off by
//! a crash or a full disk keep all but their last second.

mod avatars;
mod motion;
mod performer;
mod props;
mod room;
mod script;
mod take;

use std::io;
use std::path::{Path, PathBuf};

pub use performer::{RecordMode, Recorder};
pub use room::RoomRecorder;

/// Why a recording cannot start or go on. It names the file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// The file's name does not tell its format.
    #[error("{}: a recording's name must end in .bvh, .vrma or .glb, or .jsonl for a take", .0.display())]
    UnknownFormat(PathBuf),
    /// The frame rate is not from 1 to 1,000.
    #[error("{0} frames a second is not from 1 to 1,000")]
    FrameRate(f64),
    /// The recording would replace this file.
    #[error("{} exists already; record under another name", .0.display())]
    Exists(PathBuf),
    /// The scene has as many hours, players or holds as one may have.
    #[error("{} is as long as a scene may be; go on in a new folder", .0.display())]
    Full(PathBuf),
    /// Nobody was ever seen in the room, so there is no scene.
    #[error("{} was not written: nobody was in the room", .0.display())]
    Nobody(PathBuf),
    /// A scene or its folder cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A take, or the draft of any file, cannot be written. The error names the file.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// A motion file cannot be written.
    #[error(transparent)]
    Motion(#[from] handfast_avatars::Error),
}

impl RecordError {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
