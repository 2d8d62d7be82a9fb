//! Checks that several commands make of their arguments.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, ensure};

/// A parser for a number in `range`.
pub fn within<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: FromStr + PartialOrd + Display + Clone,
{
    move |text| {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}

/// Refuses to write over an input, or twice to one file.
pub fn keep_apart<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let identity = |path: &PathBuf| {
        path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.clone())
    };
    let mut taken: Vec<PathBuf> = inputs.into_iter().map(identity).collect();
    for output in outputs {
        let file = identity(output);
        ensure!(
            !taken.contains(&file),
            "{} is named twice, and would be overwritten",
            output.display()
        );
        taken.push(file);
    }
    Ok(())
}
