//! Reading and writing the small files that this crate keeps.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use directories::ProjectDirs;
use handfast::avatars::files::{WriteOptions, text};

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
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > MAX_TEXT_BYTES => Err(Error::file(path, "larger than 8 MB")),
        Ok(_) => Ok(trimmed(&text(&bytes)).to_owned()),
        Err(error) => Err(Error::file(path, error)),
    }
}

/// Writes a whole file or nothing, and its folder if need be. Only its owner can read a new file.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    write(path, bytes, true).map_err(|error| Error::Write(error.to_string()))
}

/// Like [`replace`], but leaves an existing file as it is.
pub(crate) fn create_if_absent(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    match write(path, bytes, false) {
        Err(error) if !path.is_file() => Err(Error::Write(error.to_string())),
        _ => Ok(()),
    }
}

fn write(path: &Path, bytes: &[u8], replace: bool) -> io::Result<()> {
    // If the folder cannot be made, writing fails next, and names the file.
    let _ = path.parent().map(fs::create_dir_all);
    WriteOptions::new().private().replace(replace).write(path, bytes)
}
