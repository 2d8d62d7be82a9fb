//! Tables, lines and progress for the terminal.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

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

/// Prints a line. A reader who has seen enough, as with `| head`, is no error.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// Says something on standard error. The work goes on if nobody listens.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{text}");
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
