//! Arguments and checks that several commands share.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clap::error::ErrorKind;
use handfast::avatars::{Cut, MotionWriter, Root, files};
use handfast::tracking::TakeReader;

/// Which part of a motion to keep, and where to put it.
#[derive(clap::Args)]
#[command(next_help_heading = "Cutting")]
pub struct CutArgs {
    /// Start at this time
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0..=1e6))]
    from: Option<f64>,
    /// End at this time
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0..=1e6))]
    to: Option<f64>,
    /// Where to put the motion
    #[arg(long, value_enum, default_value = "keep")]
    root: RootArg,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RootArg {
    /// Where it was recorded
    Keep,
    /// Start with the hips above the origin, facing +Z
    Origin,
    /// As origin, and keep the hips above it
    InPlace,
}

impl CutArgs {
    pub fn cut(&self) -> Result<Cut> {
        let root = match self.root {
            RootArg::Keep => Root::Keep,
            RootArg::Origin => Root::Origin,
            RootArg::InPlace => Root::InPlace,
        };
        let misuse =
            |_| clap::Error::raw(ErrorKind::ValueValidation, "--to must be later than --from\n");
        Ok(Cut::new(self.from, self.to, root).map_err(misuse)?)
    }
}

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

/// Refuses to write over an input or an input's mapping file, or twice to one file.
pub fn keep_apart<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    // A hard link needs no check: the output gets a new file, and the input keeps the old one.
    let identity = |path: &Path| {
        let in_real_folder = || {
            let absolute = std::path::absolute(path).ok()?;
            Some(absolute.parent()?.canonicalize().ok()?.join(path.file_name()?))
        };
        path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.to_owned())
    };
    let inputs = inputs.into_iter().map(|input| files::locate(input));
    let read = inputs.flat_map(|input| [input.with_extension("bones.toml"), input]);
    let mut taken: Vec<PathBuf> = read.map(|path| identity(&path)).collect();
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

/// What a command writes.
#[derive(Clone, Copy)]
pub enum Kind {
    Trace,
    Motion,
    Report,
    Take,
    /// A take or a motion, also one that cannot be made again.
    Recording,
}

/// Refuses to replace files unless they are earlier outputs of this kind.
pub fn check_kind<'a>(paths: impl IntoIterator<Item = &'a PathBuf>, kind: Kind) -> Result<()> {
    paths.into_iter().try_for_each(|path| check_one(path, kind))
}

fn check_one(path: &Path, kind: Kind) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(8 << 20).read_to_end(&mut start));
    read.with_context(|| format!("cannot check what {} is", path.display()))?;
    let text = files::text(&start[..start.len().min(1 << 14)]).replace(' ', "");
    let first_line = text.lines().next().unwrap_or_default();
    let is_take = || TakeReader::new(&start[..]).is_ok();
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let (is_ours, what) = match kind {
        Kind::Take => (is_take(), "a take"),
        // Avatars and calibrations share these two endings with recordings.
        Kind::Recording if ending == "glb" => (MotionWriter::is_our_glb(&start), "a recording"),
        Kind::Recording => (ending != "json" || is_take(), "a recording"),
        Kind::Trace => (first_line.contains(r#","viewer":"#), "a trace"),
        Kind::Motion => (MotionWriter::is_export(&start), "an exported motion"),
        Kind::Report => (text.contains("<title>Handfast"), "a report"),
    };
    ensure!(
        is_ours || start.is_empty(),
        "{} exists and is not {what} of ours, so it is left alone; choose another name",
        path.display()
    );
    Ok(())
}
