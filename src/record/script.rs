//! A scene file that is valid at all times while it grows.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::RecordError;

/// Characters that are kept for a time which is still to grow.
const WIDTH: usize = 10;

/// Tables are only ever appended. The end of something that still lasts is written at once, and
/// then moved on in its place, which takes neither memory nor more of the disk.
pub(super) struct Script {
    path: PathBuf,
    file: File,
    length: u64,
}

/// Where in a [`Script`] an end is.
#[derive(Clone, Copy)]
pub(super) struct End(u64);

/// Where in a [`Script`] a blank line is.
pub(super) struct Blank(u64);

impl Script {
    /// Fails if the file exists.
    pub fn create(path: PathBuf) -> Result<Self, RecordError> {
        match File::create_new(&path) {
            Ok(file) => Ok(Self { path, file, length: 0 }),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(RecordError::Exists(path))
            }
            Err(cause) => Err(RecordError::Io { path, cause }),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Appends all of `text`, or none of it.
    pub fn append(&mut self, text: &str) -> Result<(), RecordError> {
        let written = self.write_at(self.length, text);
        match written {
            Ok(()) => self.length += text.len() as u64,
            // The first error is the one to report.
            Err(_) => drop(self.file.set_len(self.length)),
        }
        written
    }

    /// Appends `text`, and a line that gives `key` a `time` which can be moved on.
    pub fn append_lasting(&mut self, text: &str, key: &str, time: f64) -> Result<End, RecordError> {
        self.append(&format!("{text}{key} = {time:<WIDTH$.3}\n"))?;
        Ok(End(self.length - 1 - WIDTH as u64))
    }

    /// Appends a blank line with room for so many bytes, to [`fill`](Self::fill) later.
    pub fn append_blank(&mut self, bytes: usize) -> Result<Blank, RecordError> {
        self.append(&(" ".repeat(bytes) + "\n"))?;
        Ok(Blank(self.length - 1 - bytes as u64))
    }

    pub fn fill(&mut self, blank: Blank, text: &str) -> Result<(), RecordError> {
        self.write_at(blank.0, text)
    }

    pub fn extend(&mut self, end: End, time: f64) -> Result<(), RecordError> {
        self.write_at(end.0, &format!("{time:<WIDTH$.3}"))
    }

    pub fn finish(self) -> Result<PathBuf, RecordError> {
        self.file.sync_all().map_err(RecordError::at(&self.path))?;
        Ok(self.path)
    }

    fn write_at(&mut self, offset: u64, text: &str) -> Result<(), RecordError> {
        (self.file.seek(SeekFrom::Start(offset)))
            .and_then(|_| self.file.write_all(text.as_bytes()))
            .map_err(RecordError::at(&self.path))
    }
}

/// `text` as a TOML string, whatever is in it.
pub(super) fn quoted(text: &str) -> toml::Value {
    text.into()
}

/// The names that a scene has given to its players, or to its objects.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// Leaves room for a number within the 64 bytes of a scene's names.
    const LONGEST: usize = 56;

    /// A free name like `wanted`, or like `fallback` if that is blank.
    pub fn claim(&mut self, wanted: &str, fallback: &str) -> String {
        // A dot would read as PLAYER.BONE.
        let tidy = wanted.replace(|letter: char| letter.is_control() || letter == '.', " ");
        let tidy = tidy[..tidy.floor_char_boundary(Self::LONGEST)].trim();
        let stem = if tidy.is_empty() { fallback } else { tidy };
        let (mut name, mut number) = (stem.to_owned(), 1);
        while !self.0.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{stem} {number}");
        }
        name
    }
}
