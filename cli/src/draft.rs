//! Files that take their places only once they are complete.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

/// A hidden file beside its destination, with the same extension. Dropping it deletes it.
pub struct Draft<'a> {
    path: TempPath,
    destination: &'a Path,
}

impl<'a> Draft<'a> {
    /// An empty draft, and its open file.
    pub fn beside(destination: &'a Path) -> Result<(Self, File)> {
        ensure!(!destination.is_dir(), "{}: it is a folder", cannot_write(destination));
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty());
        // Made with the usual permissions, where a temporary file would be private.
        let (file, path) = tempfile::Builder::new()
            .prefix(".handfast-")
            .suffix(destination.file_name().unwrap_or_default())
            .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path))
            .with_context(|| cannot_write(destination))?
            .into_parts();
        Ok((Self { path, destination }, file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the destination.
    pub fn keep(self) -> Result<()> {
        let Self { path, destination } = self;
        let kept = path.persist(destination).map_err(|failure| failure.error);
        kept.with_context(|| cannot_write(destination))
    }
}

/// Lets `write` fill a file that replaces `path` only once it is complete.
pub fn write_atomically<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<T>,
) -> Result<T> {
    let (draft, file) = Draft::beside(path)?;
    let mut writer = BufWriter::new(file);
    let result = write(&mut writer)?;
    writer.flush().with_context(|| cannot_write(path))?;
    drop(writer);
    draft.keep()?;
    Ok(result)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
