//! `solve`: a body from a take.

mod comparison;
mod offline;
mod options;
mod results;
mod soloist;

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use handfast::avatars::{Avatar, Clip, Options};
use handfast::ik::{Bone, Skeleton};
use handfast::record::{RecordMode, Recorder};
use handfast::tracking::{Playback, TakeHeader, TakeReader, TrackedProps};

use crate::arguments::{CutArgs, Kind, check_kind, keep_apart};
use crate::draft::write_atomically;
use crate::interrupt::Interrupt;
use crate::output;
use crate::trackers::start_time;
use comparison::Comparison;
pub use options::{BodyArgs, read_calibration};
use results::{Frame, Results};
pub use soloist::Soloist;

/// Solve a body from a take: as it was live, or with --offline as well as hindsight allows
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handfast solve dance.jsonl --avatar me.vrm -o dance.vrma
  handfast solve dance.jsonl --offline --from 4 --to 34 --root origin -o dance.bvh
  handfast solve walk.jsonl --clip walk.bvh --report walk.html")]
pub struct Args {
    /// From `handfast capture`, `handfast trackers` or the app
    take: PathBuf,
    /// Use this saved calibration for a raw take, until the take gives another
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// Look ahead to remove spikes, fill gaps and lock planted feet, and say what was mended
    #[arg(long)]
    offline: bool,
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
    #[command(flatten)]
    cut: CutArgs,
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

fn solve(args: &Args, interrupt: &Interrupt, trace: Option<&mut dyn Write>) -> Result<String> {
    let cut = args.cut.cut()?;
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

    let mut settings = args.body.tracking();
    if args.offline {
        // Mending smooths without the lag of a live filter.
        settings.smoothing = 0.0;
    }
    let mut playback = Playback::new(reader, skeleton, settings);
    if let Some(path) = &args.calibration {
        playback.tracking_mut().set_calibration(Some(read_calibration(path)?));
    }
    let mut props = props_to_write(args);
    let recorder =
        Recorder::with_mode(&args.output, &avatar, args.body.fps.into(), RecordMode::Export)?;
    let comparison = Comparison::new(skeleton, truth, args.report.is_some());
    let mut results =
        Results::new(skeleton, cut, recorder.with_props(props.serials())?, comparison, trace);
    let mut moments = std::iter::from_fn(|| {
        let sample = playback.next()?.with_context(name).and_then(|sample| {
            interrupt.check()?;
            Ok((sample, props.follow(playback.tracking_mut(), sample.controls.origin).to_vec()))
        });
        Some(sample)
    });
    let mut soloist = Soloist::new(skeleton, args.body.solver());
    let mut mended = String::new();
    if args.offline {
        let frames;
        (frames, mended) = offline::solve(moments, soloist, interrupt, &args.take)?;
        frames.into_iter().try_for_each(|frame| results.add(frame))?;
    } else {
        while let Some((sample, props)) =
            moments.next().filter(|_| !results.is_over()).transpose()?
        {
            if let Some(pose) = soloist.play(sample) {
                results.add(Frame { time: sample.time, pose: pose.clone(), props })?;
            }
        }
    }
    let summary = results.finish(&name(), args.report.as_deref())?;
    if playback.removed_time() > 0.0 {
        let minutes = playback.removed_time() / 60.0;
        log::warn!("{}: {minutes:.0} minutes without a line were left out", name());
    }
    Ok(summary + &mended)
}

/// A motion file names its props at its start, so the take is read once just for them. A pipe
/// cannot be read twice.
fn props_to_write(args: &Args) -> TrackedProps {
    let file =
        (!args.output.is_empty() && args.take.is_file()).then(|| File::open(&args.take).ok());
    let take = file.flatten().and_then(|file| TakeReader::new(BufReader::new(file)).ok());
    take.map(TrackedProps::in_take).unwrap_or_default()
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
