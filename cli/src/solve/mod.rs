//! `solve`: a body from a take.

mod comparison;
mod options;
mod soloist;

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use handfast::Input;
use handfast::avatars::{Avatar, Clip, Options};
use handfast::ik::{Bone, Skeleton};
use handfast::record::{RecordMode, Recorder};
use handfast::tracking::{Playback, TakeHeader, TakeReader};

use crate::arguments::{Kind, check_kind, keep_apart};
use crate::draft::write_atomically;
use crate::interrupt::Interrupt;
use crate::output;
use crate::trackers::start_time;
use comparison::Comparison;
pub use options::{BodyArgs, read_calibration};
pub use soloist::Soloist;

/// Solve a body from a take, frame by frame, without looking ahead
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handfast solve dance.jsonl --avatar me.vrm -o dance.vrma
  handfast solve walk.jsonl --clip walk.bvh --report walk.html")]
pub struct Args {
    /// From `handfast capture`, `handfast trackers` or the app
    take: PathBuf,
    /// Use this saved calibration for a raw take, until the take gives another
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// Write the motion as .bvh, .vrma or .glb; may be repeated
    #[arg(short, long, value_name = "FILE", value_parser = motion_file)]
    output: Vec<PathBuf>,
    /// Write every frame's bones as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write an HTML page that plays the result, or its first ten minutes
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The capture that the take was made from, to compare with; also the default avatar
    #[arg(long, value_name = "FILE")]
    clip: Option<PathBuf>,
    /// Which of that file's animations [default: the first]
    #[arg(long, value_name = "NAME", requires = "clip")]
    animation: Option<String>,
    /// The frame of --clip at time 0
    #[arg(long, value_name = "K", default_value_t = 0, requires = "clip")]
    start_frame: usize,
    #[command(flatten)]
    body: BodyArgs,
}

fn motion_file(text: &str) -> Result<PathBuf, &'static str> {
    let is_motion = Recorder::is_motion(text.as_ref());
    is_motion.then(|| text.into()).ok_or("its name must end in .bvh, .vrma or .glb")
}

pub fn run(args: Args) -> Result<()> {
    let inputs = [&args.body.avatar, &args.clip, &args.calibration].into_iter().flatten();
    keep_apart(
        inputs.chain([&args.take]),
        args.output.iter().chain(&args.trace).chain(&args.report),
    )?;
    check_kind(&args.output, Kind::Motion)?;
    check_kind(&args.trace, Kind::Trace)?;
    check_kind(&args.report, Kind::Report)?;
    let interrupt = Interrupt::watch()?;
    let summary = match &args.trace {
        Some(path) => write_atomically(path, |file| solve(&args, &interrupt, Some(file)))?,
        None => solve(&args, &interrupt, None)?,
    };
    output::print(summary)
}

fn solve(args: &Args, interrupt: &Interrupt, mut trace: Option<&mut dyn Write>) -> Result<String> {
    let name = || args.take.display().to_string();
    let file = File::open(&args.take).with_context(name)?;
    let progress = output::progress("solving", file.metadata().with_context(name)?.len());
    let reader = TakeReader::new(BufReader::new(progress.wrap_read(file))).with_context(name)?;

    let options = Options::default().with_scale(args.body.scale);
    let truth = args.clip.as_ref().map(|path| -> Result<_> {
        let clip = Clip::open(path, &options.with_optional_animation(args.animation.clone()))?;
        let start =
            start_time(&clip, args.start_frame).with_context(|| path.display().to_string())?;
        Ok((clip, start))
    });
    let truth = truth.transpose()?;
    let avatar = match (args.body.open_avatar()?, &truth) {
        (Some(avatar), _) => avatar,
        (None, Some((clip, _))) => clip.skeleton().clone().into(),
        (None, None) => mannequin_for(reader.header()),
    };
    let skeleton = avatar.skeleton();

    let mut playback = Playback::new(reader, skeleton, args.body.tracking());
    if let Some(path) = &args.calibration {
        playback.tracking_mut().set_calibration(Some(read_calibration(path)?));
    }
    let mut recorder =
        Recorder::with_mode(&args.output, &avatar, args.body.fps.into(), RecordMode::Export)?;
    let mut comparison = Comparison::new(skeleton, truth, args.report.is_some());
    let mut soloist = Soloist::new(skeleton, args.body.solver());
    let (mut frames, mut times) = (0, None);
    for sample in playback.by_ref() {
        interrupt.check()?;
        let sample = sample.with_context(name)?;
        let time = sample.time;
        let Some(pose) = soloist.step(time, &Input::from(sample)).filter(|_| time >= 0.0) else {
            continue;
        };
        frames += 1;
        times.get_or_insert((time, time)).1 = time;
        recorder.pose(time, pose)?;
        comparison.add(time, pose);
        if let Some(file) = &mut trace {
            Soloist::trace(file, time, skeleton, pose)?;
        }
    }
    let (first, last) =
        times.with_context(|| format!("{}: no tracker is there from time 0 on", name()))?;
    recorder.finish()?;
    if playback.removed_time() > 0.0 {
        let minutes = playback.removed_time() / 60.0;
        log::warn!("{}: {minutes:.0} minutes without a line were left out", name());
    }

    let summary =
        format!("{}: {frames} frames in {:.1} s{}", name(), last - first, comparison.verdict());
    if let Some(path) = &args.report {
        comparison.into_report(name()).write(path)?;
    }
    Ok(summary)
}

/// The built-in body at the performer's size, so that the motion keeps its own.
fn mannequin_for(header: &TakeHeader) -> Avatar {
    let body = Skeleton::mannequin();
    let size = header
        .performer
        .as_ref()
        .map(|performer| performer.head_height() / body.rest(Bone::Head).y);
    size.and_then(|size| body.scaled(size).ok()).map_or_else(Avatar::mannequin, Avatar::from)
}
