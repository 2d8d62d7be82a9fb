//! The atomic writer: a file takes its name only once it is complete.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// How a file is written. By default it replaces an existing file and keeps that file's mode.
///
/// ```
/// # use handfast_avatars::files::WriteOptions;
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("identity.key");
/// let secret = WriteOptions::new().private().replace(false);
/// secret.write(&path, "first")?;
/// assert_eq!(secret.write(&path, "second").unwrap_err().kind(), std::io::ErrorKind::AlreadyExists);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    private: bool,
    keep_existing: bool,
}

/// A file that is being written, and takes its name at [`publish`](Self::publish).
///
/// Dropping it before then leaves the destination as it was. On Linux it has no name meanwhile, so
/// a killed process leaves nothing; elsewhere that leaves `NAME.*.part` beside the destination.
/// A pipe or a device is written to directly. Every error reads `cannot write PATH: cause`.
#[derive(Debug)]
pub struct Draft {
    file: File,
    /// As the caller gave it, for messages.
    path: PathBuf,
    /// Where `path` leads. A rename would replace a symbolic link, not its target.
    destination: PathBuf,
    options: WriteOptions,
    state: State,
}

#[derive(Debug)]
enum State {
    Unnamed,
    Temporary(TempPath),
    Published,
    Stream,
}

/// The payload of a [`Draft`]'s errors.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub(crate) struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl WriteOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// On Unix, only the owner can read the file, whatever the mode of one that it replaces.
    #[must_use]
    pub fn private(self) -> Self {
        Self { private: true, ..self }
    }

    /// With `false`, an existing file is an [`ErrorKind::AlreadyExists`] error, also if it appears
    /// between starting and publishing.
    #[must_use]
    pub fn replace(self, replace: bool) -> Self {
        Self { keep_existing: !replace, ..self }
    }

    /// Writes a whole file or nothing.
    pub fn write(self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        let mut draft = self.draft(path)?;
        draft.write_all(bytes.as_ref())?;
        draft.publish()
    }

    /// Starts an empty draft of `path`, whose folder must exist.
    pub fn draft(self, path: impl AsRef<Path>) -> io::Result<Draft> {
        let path = path.as_ref();
        let destination = follow_links(path);
        let (file, state) = self.open(path, &destination).map_err(naming(path))?;
        Ok(Draft { file, path: path.to_owned(), destination, options: self, state })
    }

    fn open(self, path: &Path, destination: &Path) -> io::Result<(File, State)> {
        let existing = fs::metadata(path).ok();
        match &existing {
            Some(found) if found.is_dir() => return Err(io::Error::other("it is a folder")),
            Some(found) if !found.is_file() => return Ok((File::create(path)?, State::Stream)),
            Some(_) if self.keep_existing => return Err(already_exists()),
            Some(found) if found.permissions().readonly() => {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
            }
            _ => {}
        }
        // A draft that will take another file's mode is private until it has.
        let mode = if self.private || existing.is_some() { 0o600 } else { 0o666 };
        let (file, state) = match unnamed::create(folder(destination), mode) {
            Ok(file) => (file, State::Unnamed),
            Err(_) => {
                let (file, name) = beside(destination, |name| create_new(name, mode))?;
                (file, State::Temporary(name))
            }
        };
        if let Some(existing) = existing.filter(|_| !self.private) {
            // Some file systems, such as FAT, have no modes to keep.
            _ = file.set_permissions(existing.permissions());
        }
        Ok((file, state))
    }
}

impl Draft {
    /// Starts an empty draft of `path` with the default [`WriteOptions`].
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        WriteOptions::new().draft(path)
    }

    /// The name that the file is to have.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether this is a pipe or a device, which is neither atomic nor seekable.
    pub fn is_stream(&self) -> bool {
        matches!(self.state, State::Stream)
    }

    /// Syncs the file to disk and gives it its name. It can still be written to afterwards, as a
    /// recording is; calling this again then does nothing.
    pub fn publish(&mut self) -> io::Result<()> {
        self.rename().map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => naming(&self.path)(already_exists()),
            _ => naming(&self.path)(error),
        })
    }

    fn rename(&mut self) -> io::Result<()> {
        if matches!(self.state, State::Published | State::Stream) {
            return Ok(());
        }
        self.file.sync_all()?;
        let name = match std::mem::replace(&mut self.state, State::Unnamed) {
            State::Temporary(name) => Some(name),
            // A link cannot replace a file, so replacing takes a temporary name for an instant.
            _ => match unnamed::link(&self.file, &self.destination) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    Some(beside(&self.destination, |name| unnamed::link(&self.file, name))?.1)
                }
                linked => linked.map(|()| None)?,
            },
        };
        let renamed = name.map_or(Ok(()), |name| match self.options.keep_existing {
            true => name.persist_noclobber(&self.destination),
            false => name.persist(&self.destination),
        });
        if let Err(failure) = renamed {
            self.state = State::Temporary(failure.path);
            return Err(failure.error);
        }
        self.state = State::Published;
        Ok(())
    }

    /// Waits until what has been written is on disk.
    pub fn sync(&self) -> io::Result<()> {
        if self.is_stream() { Ok(()) } else { self.file.sync_data().map_err(naming(&self.path)) }
    }

    /// Cuts or extends the file to `length` bytes.
    pub fn set_len(&self, length: u64) -> io::Result<()> {
        self.file.set_len(length).map_err(naming(&self.path))
    }

    pub(crate) fn write_at(&mut self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset as u64))?;
        self.write_all(bytes)
    }

    /// An empty draft to take this one's place, also once this one is published.
    pub(crate) fn successor(&self) -> io::Result<Self> {
        let replace = !self.options.keep_existing || matches!(self.state, State::Published);
        self.options.replace(replace).draft(&self.path)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(naming(&self.path))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Draft {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.file.read(bytes).map_err(naming(&self.path))
    }
}

impl Seek for Draft {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position).map_err(naming(&self.path))
    }
}

fn naming(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), WriteError { path: path.to_owned(), cause })
}

fn already_exists() -> io::Error {
    io::Error::new(ErrorKind::AlreadyExists, "it already exists")
}

/// Where `path` leads, even if nothing is there yet.
fn follow_links(path: &Path) -> PathBuf {
    let target = |link: &PathBuf| Some(folder(link).join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), target).take(40).last().unwrap_or_default()
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Lets `make` create a file under an unused name beside `destination`.
fn beside<T>(
    destination: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let name = destination.file_name().unwrap_or_default().to_string_lossy();
    let prefix = format!("{}.", &name[..name.floor_char_boundary(100)]);
    let mut builder = tempfile::Builder::new();
    Ok(builder.prefix(&prefix).suffix(".part").make_in(folder(destination), make)?.into_parts())
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn create_new(path: &Path, mode: u32) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    options.read(true).write(true).create_new(true).open(path)
}

/// Files without a name (`O_TMPFILE`), which vanish with their process.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    pub fn create(folder: &Path, mode: u32) -> io::Result<File> {
        // Without /proc, the file could never be given a name.
        std::fs::metadata("/proc/self/fd")?;
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::from_raw_mode(mode))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let source = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, source, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path, _: u32) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
