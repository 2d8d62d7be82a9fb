//! Files, tables, progress and log lines.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Lets `write` fill a file that replaces `path` only once it is complete.
pub fn write_atomically<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<T>,
) -> Result<T> {
    let cannot_write = || format!("cannot write {}", path.display());
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made with the usual permissions, where a temporary file would be private.
    let draft = tempfile::Builder::new()
        .prefix(".handfast-")
        .make_in(folder, |draft| File::create_new(draft))
        .with_context(cannot_write)?;
    let mut writer = BufWriter::new(draft.as_file());
    let result = write(&mut writer)?;
    writer.flush().with_context(cannot_write)?;
    drop(writer);
    draft.persist(path).map_err(|failure| failure.error).with_context(cannot_write)?;
    Ok(result)
}

/// Rows of cells as aligned text: labels on the left, figures on the right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            match (column, width(column).unwrap_or(0)) {
                (0, width) => format!("{cell:<width$}"),
                (_, width) => format!("{cell:>width$}"),
            }
        });
        cells.collect::<Vec<_>>().join("   ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Prints a line, without the panic that `println!` has for a closed pipe.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// A progress bar of `steps` on standard error. It shows only on a terminal, and clears itself.
pub fn progress(doing: &'static str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:30} {percent}%, {eta} left")
        .expect("the template is sound");
    ProgressBar::new(steps)
        .with_style(style)
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear)
}

/// Shows Handfast's own warnings. `HANDFAST_LOG=debug` or the like shows more, from every library.
pub fn log_to_stderr() {
    struct Stderr {
        everyone: bool,
    }
    impl log::Log for Stderr {
        fn enabled(&self, metadata: &log::Metadata) -> bool {
            self.everyone || metadata.target().starts_with("handfast")
        }

        fn log(&self, record: &log::Record) {
            if self.enabled(record.metadata()) {
                eprintln!("{}: {}", record.level().as_str().to_lowercase(), record.args());
            }
        }

        fn flush(&self) {}
    }
    let asked = std::env::var("HANDFAST_LOG").ok().and_then(|level| level.parse().ok());
    if log::set_logger(if asked.is_some() {
        &Stderr { everyone: true }
    } else {
        &Stderr { everyone: false }
    })
    .is_ok()
    {
        log::set_max_level(asked.unwrap_or(log::LevelFilter::Warn));
    }
}
