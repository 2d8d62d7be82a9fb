//! `handfast retarget`: a motion on another body.

use std::path::PathBuf;

use anyhow::{Context, Result};
use handfast::avatars::{Avatar, Clip, MotionWriter, Options, Retarget};

use crate::arguments::{CutArgs, Kind, check_kind, keep_apart};
use crate::output;

/// Put a motion on another body, with planted feet
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handfast retarget walk.bvh --avatar me.vrm -o walk.vrma
  handfast retarget library.glb --animation Dance --avatar knight.glb --root origin -o dance.glb")]
pub struct Args {
    /// A BVH or VRMA file, or a glTF file with animations
    clip: PathBuf,
    /// The body to put it on: a VRM, glTF, GLB or BVH file
    #[arg(long, value_name = "FILE")]
    avatar: PathBuf,
    /// Which of a glTF file's animations [default: the first]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// Metres per unit of a BVH clip [default: guessed]
    #[arg(long, value_name = "M")]
    scale: Option<f32>,
    /// Keep the clip's path at full size, to meet a partner or a prop; much shorter legs then slide
    #[arg(long)]
    original_travel: bool,
    /// The file to write: .bvh, .vrma, or .glb with the avatar's model
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Vec<PathBuf>,
    #[command(flatten)]
    cut: CutArgs,
}

pub fn run(args: Args) -> Result<()> {
    let cut = args.cut.cut()?;
    keep_apart([&args.clip, &args.avatar], &args.output)?;
    check_kind(&args.output, Kind::Motion)?;
    let mut options = Options::default().with_scale(args.scale);
    if let Some(name) = args.animation {
        options = options.with_animation(name);
    }
    let source = Clip::open(&args.clip, &options)?;
    let avatar = Avatar::open(&args.avatar, &Options::default())?;
    let start =
        |path| Ok(MotionWriter::create(path, &avatar, source.frame_time())?.all_or_nothing());
    let writers = args.output.iter().map(start).collect::<Result<Vec<_>>>()?;

    let mut retarget = Retarget::new(source.skeleton(), avatar.skeleton());
    if args.original_travel {
        retarget = retarget.with_original_travel();
    }
    let mut clip = retarget.clip(&source);
    clip.plant_feet();
    let clip = clip.cut(cut).with_context(|| args.clip.display().to_string())?;
    for (mut writer, path) in writers.into_iter().zip(&args.output) {
        clip.poses().try_for_each(|pose| writer.push(&pose))?;
        writer.finish()?;
        let (frames, seconds) = (clip.frames(), clip.duration());
        output::print(format!("{}: {frames} frames in {seconds:.1} s", path.display()))?;
    }
    Ok(())
}
