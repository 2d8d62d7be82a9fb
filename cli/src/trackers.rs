//! `trackers`: the take that trackers on a captured body would have recorded.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glam::{Quat, Vec3};
use handfast::avatars::{Clip, Options};
use handfast::ik::{Bone, Isometry, Pose, smoothstep};
use handfast::record::Recorder;
use handfast::sim::FRAME_RATE;
use handfast::tracking::{
    Controls, Flaws, Performer, SimulatedTrackers, TakeHeader, TakeReader, TakeWriter,
};

use crate::arguments::{Kind, check_kind, keep_apart, within};
use crate::draft::write_atomically;
use crate::interrupt::Interrupt;
use crate::output;

/// How long the leading T-pose is held unless told, in seconds.
const USUAL_T_POSE: f32 = 1.5;
/// How long the body takes from the T-pose to the clip's first frame, in seconds.
const BLEND: f64 = 1.0;

/// Write the take that trackers on a clip's body would record, at 90 Hz
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handfast trackers walk.bvh --points 6 -o walk.jsonl
  handfast trackers walk.bvh --points 11 --mounted --noise 1 --dropouts 2 --seed 7 -o raw.jsonl")]
pub struct Args {
    /// A BVH, VRMA or animated glTF file
    clip: PathBuf,
    /// Which of a glTF file's animations [default: the first]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// 3 are the head and hands; 4 add the hips, 6 the feet, 8 the knees, 11 the chest and elbows
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(3..=11))]
    points: u8,
    /// The clip's frame at time 0
    #[arg(long, value_name = "K", default_value_t = 0)]
    start_frame: usize,
    /// Metres per unit of a BVH file [default: guessed]
    #[arg(long, value_name = "M")]
    scale: Option<f32>,
    /// Write unlabelled devices, strapped on at random, after a T-pose to calibrate them by
    #[arg(long)]
    mounted: bool,
    /// Hold a T-pose for this long before time 0 [default: 1.5 if --mounted]
    #[arg(long, value_name = "SECONDS", value_parser = within::<f32>(0.0..=600.0))]
    t_pose: Option<f32>,
    /// Shake every tracker, with this standard deviation
    #[arg(long, value_name = "MM", default_value_t = 0.0, value_parser = within::<f32>(0.0..=100.0))]
    noise: f32,
    /// Lose each tracker but the head's for this share of the time
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = within::<f32>(0.0..=100.0))]
    dropouts: f32,
    /// Freeze each tracker for this share of the time, for up to 0.5 s at once
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = within::<f32>(0.0..=100.0))]
    occlusions: f32,
    /// Throw each tracker by up to 80 cm, this many times a minute
    #[arg(long, value_name = "N", default_value_t = 0.0, value_parser = within::<f32>(0.0..=600.0))]
    reflections: f32,
    /// Chooses the mounts and the flaws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The take to write
    #[arg(short, long, value_name = "TAKE", value_parser = take_file)]
    output: PathBuf,
    /// Replace a take that was recorded
    #[arg(long)]
    force: bool,
}

fn take_file(text: &str) -> Result<PathBuf, &'static str> {
    let advice = "this writes a take, so name it .jsonl; `handfast solve` makes a motion of that";
    (!Recorder::is_motion(text.as_ref())).then(|| text.into()).ok_or(advice)
}

pub fn run(args: Args) -> Result<()> {
    keep_apart([&args.clip], [&args.output])?;
    check_kind([&args.output], Kind::Take)?;
    ensure!(
        args.force || !is_recorded_take(&args.output),
        "{} is a recorded take; choose another name, or give --force",
        args.output.display()
    );
    let options = Options::default().with_optional_animation(args.animation.clone());
    let clip = Clip::open(&args.clip, &options.with_scale(args.scale))?;
    let start =
        start_time(&clip, args.start_frame).with_context(|| args.clip.display().to_string())?;
    let interrupt = Interrupt::watch()?;
    let frames = write_atomically(&args.output, |file| {
        Ok(write_take(file, &clip, start, &args, &interrupt)?)
    })?;
    let seconds = frames as f64 / FRAME_RATE;
    output::print(format_args!(
        "{}: {} trackers for {seconds:.1} s",
        args.output.display(),
        args.points
    ))
}

/// A recorded take cannot be made again.
fn is_recorded_take(path: &Path) -> bool {
    let is_recorded =
        |file| TakeReader::new(BufReader::new(file)).is_ok_and(|take| !take.header().simulated);
    path.is_file() && File::open(path).is_ok_and(is_recorded)
}

/// The time of a clip's `frame`, in seconds.
pub fn start_time(clip: &Clip, frame: usize) -> Result<f64> {
    ensure!(
        frame < clip.frames(),
        "--start-frame {frame} is past the clip's {} frames",
        clip.frames()
    );
    Ok(frame as f64 * clip.frame_time())
}

/// Gives the number of frames after time 0.
fn write_take(
    file: impl Write,
    clip: &Clip,
    start: f64,
    args: &Args,
    interrupt: &Interrupt,
) -> std::io::Result<i64> {
    let skeleton = clip.skeleton();
    let mut flaws = Flaws::default();
    (flaws.noise, flaws.dropouts) = (args.noise / 1000.0, args.dropouts / 100.0);
    (flaws.occlusions, flaws.reflections) = (args.occlusions / 100.0, args.reflections / 60.0);
    let mut worn = SimulatedTrackers::new(skeleton, args.points.into(), flaws, args.seed);
    let mut header = TakeHeader::default();
    header.performer = (!args.mounted).then(|| Performer::of(skeleton));
    header.simulated = true;
    let mut take = TakeWriter::new(file, &header)?;

    let held = args.t_pose.or(args.mounted.then_some(USUAL_T_POSE)).filter(|&held| held > 0.0);
    let lead_in = held.map_or(0.0, |held| f64::from(held) + BLEND);
    let first = clip.pose_at(start);
    let t_pose = t_pose_under(&first, clip);
    let frames = |seconds: f64| (seconds * FRAME_RATE + 1e-3) as i64;
    let last = frames(clip.duration() - start);
    for frame in -frames(lead_in)..=last {
        interrupt.check()?;
        let time = frame as f64 / FRAME_RATE;
        let pose = if frame >= 0 {
            clip.pose_at(start + time)
        } else {
            first.lerp(&t_pose, smoothstep((-time / BLEND) as f32), skeleton)
        };
        let (elapsed, controls) = (FRAME_RATE.recip() as f32, Controls::default());
        if args.mounted {
            take.devices(time, &worn.devices(&pose, elapsed), None, &controls)?;
        } else {
            take.trackers(time, &worn.trackers(&pose, elapsed), &controls)?;
        }
    }
    take.finish().map(|_| last)
}

/// The T-pose, standing where `pose` is and facing the same way.
fn t_pose_under(pose: &Pose, clip: &Clip) -> Pose {
    let hips = pose[Bone::Hips];
    let left = hips.rotation * Vec3::X;
    let mut t_pose = Pose::rest(clip.skeleton());
    t_pose.transform(Isometry::new(
        hips.position.with_y(0.0),
        Quat::from_rotation_y((-left.z).atan2(left.x)),
    ));
    t_pose
}
