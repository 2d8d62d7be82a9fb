//! Reading and writing files: the atomic writer, text decoding, and paths as people type them.

mod draft;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) use draft::WriteError;
pub use draft::{Draft, WriteOptions};
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Options, limits};

/// Reads a regular file of at most `limit` bytes. A pipe or device might never end.
pub(crate) fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    let checked = || {
        let metadata = fs::metadata(path).map_err(|error| {
            let hint = if cfg!(windows) { "" } else { windows_path_hint(&path.to_string_lossy()) };
            io::Error::new(error.kind(), format!("{error}{hint}"))
        })?;
        if !metadata.is_file() {
            return Err(Error::malformed("not a regular file"));
        }
        limits::check(metadata.len().try_into().unwrap_or(usize::MAX), limit, "bytes")?;
        Ok(fs::read(path)?)
    };
    checked().map_err(|error| error.in_file(path))
}

/// Opens an avatar or a clip within the limit of its format, with the mapping file beside it.
/// `parse` is given the contents, and the folder that they may refer to.
pub(crate) fn open<T>(
    path: &Path,
    options: &Options,
    parse: impl FnOnce(&[u8], Option<&Path>, &Options) -> Result<T, Error>,
) -> Result<T, Error> {
    let path = &locate(path);
    let is_bvh = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bvh"));
    let bytes = read(path, if is_bvh { limits::BVH_BYTES } else { limits::GLTF_BYTES })?;
    parse(&bytes, path.parent(), &options.beside(path)?).map_err(|error| error.in_file(path))
}

pub(crate) fn warn(path: &Path, warnings: &[String]) {
    warnings.iter().for_each(|warning| log::warn!("{}: {warning}", path.display()));
}

/// Text as editors save it: UTF-8, or whatever its byte order mark says. WebAssembly reads only
/// UTF-8, since the decoder brings 150 kB of tables for other encodings with it.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    match cfg!(target_family = "wasm") {
        true => String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)),
        false => encoding_rs::UTF_8.decode(bytes).0,
    }
}

/// Writes a whole file or nothing, with the default [`WriteOptions`].
pub fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    WriteOptions::new().write(path, bytes)
}

/// `path`, or if nothing is there, the existing path that differs only in Unicode form. macOS
/// stores "é" as two code points, and keyboards type it as one.
pub fn locate(path: &Path) -> PathBuf {
    let other_form = || {
        let (folder, name) = (locate(path.parent()?), path.file_name()?.to_str()?);
        let entries = fs::read_dir(Path::new(".").join(&folder)).ok()?;
        let mut names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        Some(folder.join(names.find(|other| other.nfc().eq(name.nfc()))?))
    };
    let has_files = !cfg!(target_family = "wasm");
    (has_files && !path.exists()).then(other_form).flatten().unwrap_or_else(|| path.to_owned())
}

/// Advice to end a message with, if `typed` is or holds a Windows path; otherwise nothing.
/// `typed` may be a path that was not found, or a line of TOML that did not parse.
pub fn windows_path_hint(typed: &str) -> &'static str {
    match typed.contains('\\') {
        true => "; this looks like a Windows path: write / in place of each backslash",
        false => "",
    }
}
