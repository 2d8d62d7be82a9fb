//! Reading and writing the small files that this crate keeps.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

use directories::ProjectDirs;
use tempfile::NamedTempFile;

use crate::Error;

pub(crate) const MAX_TEXT_BYTES: u64 = 8 << 20;

/// The system's usual folders for this user's Handfast files.
pub(crate) fn user_folders() -> Result<ProjectDirs, Error> {
    ProjectDirs::from("", "", "handfast")
        .ok_or_else(|| Error::invalid("home folder", "this user has none; give a path instead"))
}

/// Text without what editors and clipboards put around it.
pub(crate) fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// A text file of bounded size, trimmed.
pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let mut text = String::new();
    match File::open(path).and_then(|file| file.take(MAX_TEXT_BYTES + 1).read_to_string(&mut text))
    {
        Ok(length) if length as u64 > MAX_TEXT_BYTES => Err(Error::file(path, "larger than 8 MB")),
        Ok(_) => Ok(trimmed(&text).to_owned()),
        Err(error) => Err(Error::file(path, error)),
    }
}

/// Writes a whole file or nothing. On Unix only its owner can read it.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let written = draft(path, bytes).and_then(|draft| Ok(draft.persist(path)?));
    written.map(drop).map_err(|error| Error::file(path, error))
}

/// Like [`replace`], but leaves an existing file as it is.
pub(crate) fn create_if_absent(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    match draft(path, bytes).and_then(|draft| Ok(draft.persist_noclobber(path)?)) {
        Err(error) if !path.is_file() => Err(Error::file(path, error)),
        _ => Ok(()),
    }
}

fn draft(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
