//! Files that take their places only once they are complete.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

/// A hidden file beside its destination, with the same extension. Dropping it deletes it.
pub struct Draft {
    path: TempPath,
    destination: PathBuf,
}

impl Draft {
    /// An empty draft of the file `name`, or of the one that it links to, and its open file.
    pub fn beside(name: &Path) -> Result<(Self, File)> {
        ensure!(!name.is_dir(), "{}: it is a folder", cannot_write(name));
        ensure!(!is_stream(name), "{}: it is not a regular file", cannot_write(name));
        let linked = name.is_symlink().then(|| name.canonicalize().ok()).flatten();
        let destination = linked.unwrap_or_else(|| name.to_owned());
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty());
        // Made with the usual permissions, where a temporary file would be private.
        let (file, path) = tempfile::Builder::new()
            .prefix(".handfast-")
            .suffix(name.file_name().unwrap_or_default())
            .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path))
            .with_context(|| cannot_write(name))?
            .into_parts();
        Ok((Self { path, destination }, file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the destination.
    pub fn keep(self) -> Result<()> {
        let kept = self.path.persist(&self.destination).map_err(|failure| failure.error);
        kept.with_context(|| cannot_write(&self.destination))
    }
}

/// Lets `write` fill a file that replaces `path` only once it is complete. A pipe or a device is
/// written to directly.
pub fn write_atomically<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<T>,
) -> Result<T> {
    let fill = |file| -> Result<T> {
        let mut writer = BufWriter::new(file);
        let result = write(&mut writer)?;
        writer.flush().with_context(|| cannot_write(path))?;
        if !is_stream(path) {
            writer.get_ref().sync_all().with_context(|| cannot_write(path))?;
        }
        Ok(result)
    };
    if is_stream(path) {
        return fill(File::create(path).with_context(|| cannot_write(path))?);
    }
    let (draft, file) = Draft::beside(path)?;
    let result = fill(file)?;
    draft.keep()?;
    Ok(result)
}

/// Whether `path` is a pipe, a device or the like, which a rename would destroy.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
