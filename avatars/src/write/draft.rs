use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// A file that takes its name only once it is valid, so that it never replaces a good one with
/// half of itself. It can still be written to afterwards.
pub(super) struct Draft {
    pub file: File,
    path: PathBuf,
    /// Where it is until then.
    unpublished: Option<PathBuf>,
}

impl Draft {
    pub fn create(path: &Path) -> io::Result<Self> {
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("not a regular file"));
        }
        // A rename would replace a link, and not the file that it leads to.
        let linked = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
        let path = linked.as_deref().unwrap_or(path);
        let draft = path.with_added_extension(format!("{}.part", std::process::id()));
        let file = File::options().read(true).write(true).create_new(true).open(&draft)?;
        Ok(Self { file, path: path.to_owned(), unpublished: Some(draft) })
    }

    /// Another draft of the same file.
    pub fn successor(&self) -> io::Result<Self> {
        Self::create(&self.path)
    }

    pub fn write_at(&mut self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset as u64))?;
        self.file.write_all(bytes)
    }

    pub fn publish(&mut self) -> io::Result<()> {
        if let Some(draft) = &self.unpublished {
            self.file.sync_data()?;
            fs::rename(draft, &self.path)?;
            self.unpublished = None;
        }
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(draft) = &self.unpublished {
            // There is no one left to tell, and the file is only litter.
            let _ = fs::remove_file(draft);
        }
    }
}
