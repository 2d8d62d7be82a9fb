//! Output files that appear only once they are complete.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use handfast::avatars::files::Draft;

/// Lets `write` fill a file that replaces `path` only if it succeeds. Write errors name the file.
pub fn write_atomically<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<Draft>) -> Result<T>,
) -> Result<T> {
    let mut writer = BufWriter::new(Draft::create(path)?);
    let result = write(&mut writer)?;
    writer.flush()?;
    writer.get_mut().publish()?;
    Ok(result)
}
