//! `capture`: an avatar driven by live trackers, streamed and recorded.

mod outputs;
mod recording;
mod status;
mod studio;

use std::path::PathBuf;

use anyhow::Result;
use handfast::avatars::Avatar;
use handfast::tracking::Tracking;
use handfast_transport::TrackerInput;

use crate::arguments::{Kind, check_kind, keep_apart, within};
use crate::interrupt::Interrupt;
use crate::output;
use crate::solve::{BodyArgs, read_calibration};
use outputs::Outputs;
use recording::Recording;
use studio::Studio;

/// The ports that SlimeVR and most other senders use.
const USUAL_PORTS: [&str; 2] = ["39539", "9000"];

/// Drive an avatar from live trackers; stream it and record it
///
/// Stand in a T-pose for a second to calibrate; with SlimeVR alone, just stand. Recording starts
/// then. Enter calibrates again, and Ctrl-C stops.
#[derive(clap::Args)]
#[command(
    after_help = "ADDR is a port on this machine, or HOST:PORT. 0.0.0.0:PORT lets other machines send.
Without --vmc-in or --osc-in, it listens on 39539 (VMC) and 9000 (OSC).

Examples:
  handfast capture --calibration me.json -o dance.bvh -o dance.jsonl
  handfast capture --vmc-in 39540 --osc-in 9000 --avatar me.vrm --vmc-out 39539"
)]
pub struct Args {
    /// Listen for VMC: devices, or a whole pose
    #[arg(long, value_name = "ADDR")]
    vmc_in: Option<String>,
    /// Listen for VRChat-style OSC trackers, as SlimeVR sends them
    #[arg(long, value_name = "ADDR")]
    osc_in: Option<String>,
    /// Send the solved pose by VMC
    #[arg(long, value_name = "ADDR")]
    vmc_out: Option<String>,
    /// Tell SlimeVR where the head and wrists are; it listens on 9001
    #[arg(long, value_name = "ADDR")]
    osc_out: Option<String>,
    /// Let SlimeVR find this capture: also opens a UDP port, an HTTP server and mDNS to the network
    #[arg(long)]
    oscquery: bool,
    /// Record this tracker as a prop, and keep it off the body; may be repeated
    #[arg(long, value_name = "SERIAL")]
    prop: Vec<String>,
    /// What to follow when VMC brings both devices and a whole pose
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    follow: Follow,
    /// Use this calibration if the file exists, and save any new one there
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// Calibrate afresh, from the first T-pose after this long
    #[arg(long, value_name = "SECONDS", value_parser = within::<f32>(0.0..=3600.0))]
    countdown: Option<f32>,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "S", value_parser = within::<f32>(0.0..=1e7))]
    seconds: Option<f32>,
    /// Record the motion (.bvh, .vrma, .glb) or the raw take (.jsonl); may be repeated
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Replace recordings that exist
    #[arg(long)]
    force: bool,
    /// Write every frame's bones as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    body: BodyArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Follow {
    /// The devices once they give three roles, and the pose until then
    Auto,
    /// Never the pose
    Devices,
    /// Never the devices
    Pose,
}

pub fn run(args: Args) -> Result<()> {
    keep_apart(&args.body.avatar, args.output.iter().chain(&args.trace).chain(&args.calibration))?;
    check_kind(&args.output, Kind::Recording)?;
    check_kind(&args.trace, Kind::Trace)?;
    let avatar = args.body.open_avatar()?.unwrap_or_else(Avatar::mannequin);
    let mut tracking = Tracking::new(avatar.skeleton(), args.body.tracking());
    let saved = args.calibration.as_deref().filter(|path| path.exists());
    tracking.set_calibration(saved.map(read_calibration).transpose()?);
    if let Some(seconds) = args.countdown {
        tracking.calibrate_in(seconds);
    }
    let recording = Recording::open(&args, &avatar)?;
    let mut input = listen(&args)?;
    input.receiver_mut().set_model(|bone| avatar.rest_rotations(bone));
    let outputs = Outputs::open(args.trace.as_deref(), args.vmc_out.as_deref(), &input)?;
    if args.vmc_out.is_some() && args.body.avatar.is_none() {
        log::warn!(
            "VMC carries bone lengths, and some receivers give them to their model; \
             name that model with --avatar, or it gets the mannequin's"
        );
    }

    let interrupt = Interrupt::watch()?;
    for port in input.ports() {
        output::note(format_args!("listening on {}", port.address));
    }
    let mut studio = Studio::new(&args, avatar.skeleton(), input, tracking, recording, outputs);
    let performed = studio.perform(&interrupt);
    studio.finish(performed)
}

fn listen(args: &Args) -> Result<TrackerInput> {
    let mut named: Vec<&str> = args.vmc_in.iter().chain(&args.osc_in).map(String::as_str).collect();
    // One port serves both protocols.
    named.dedup();
    let mut input = TrackerInput::default();
    for address in if named.is_empty() { &USUAL_PORTS[..] } else { &named } {
        input.listen(address)?;
    }
    if args.oscquery {
        let port = input.announce()?.port();
        output::note(format_args!(
            "OSCQuery opens UDP port {port}, an HTTP server that describes it, and mDNS, on every network of this machine"
        ));
    }
    if let Some(address) = &args.osc_out {
        input.report_to(address)?;
    }
    Ok(input)
}
