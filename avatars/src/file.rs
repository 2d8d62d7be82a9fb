use std::borrow::Cow;
use std::fs;
use std::path::Path;

use crate::{Error, Options, limits};

/// Reads a regular file of at most `limit` bytes. A pipe or device might never end.
pub(crate) fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    let checked = || {
        let metadata = fs::metadata(path)?;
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
    let is_bvh = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bvh"));
    let bytes = read(path, if is_bvh { limits::BVH_BYTES } else { limits::GLTF_BYTES })?;
    parse(&bytes, path.parent(), &options.beside(path)?).map_err(|error| error.in_file(path))
}

/// Text as editors save it: UTF-8 or UTF-16, with or without a byte order mark.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = rest.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
        Cow::Owned(String::from_utf16_lossy(&units))
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
    }
}
