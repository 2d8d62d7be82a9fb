//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;

use bevy::prelude::*;
use bevy_handfast::handfast::sim::Link;

/// How the app starts. Flatten it into a command of your own.
#[derive(clap::Args, Resource, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// Watch a scene file, or with "demo" the built-in dance
    #[arg(long, value_name = "SCENE", conflicts_with_all = ["join", "open", "host"])]
    pub(crate) scene: Option<PathBuf>,
    /// Join a room by its address or invitation, such as ws://127.0.0.1:3536/lobby
    #[arg(long, value_name = "URL", conflicts_with_all = ["open", "host"])]
    pub(crate) join: Option<String>,
    /// Open a private room on this server, and copy its invitation
    #[arg(long, value_name = "URL", conflicts_with = "host")]
    pub(crate) open: Option<String>,
    /// Host a room on this address and port, such as 0.0.0.0:3536 for the local network
    #[arg(long, value_name = "ADDR")]
    pub(crate) host: Option<SocketAddr>,
    /// Wear this VRM, glTF or GLB file for this run
    #[arg(long, value_name = "FILE")]
    pub(crate) avatar: Option<PathBuf>,
    /// Use the desktop even if there is a headset
    #[arg(long)]
    pub(crate) desktop: bool,
    /// The size of the window
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub(crate) size: UVec2,
    /// Keep settings, identity, calibration and recordings in this folder
    #[arg(long, value_name = "DIR")]
    pub(crate) profile: Option<PathBuf>,
    /// Print the settings as they were understood, and exit
    #[arg(long)]
    pub(crate) print_settings: bool,
    /// Save a picture of the window, and exit
    #[arg(long, value_name = "F.png")]
    pub(crate) screenshot: Option<PathBuf>,
    /// When to take the screenshot
    #[arg(long, value_name = "SECONDS", default_value_t = 2.0, requires = "screenshot")]
    #[arg(value_parser = up_to::<86_400>, allow_negative_numbers = true)]
    pub(crate) at: f64,
    #[command(flatten)]
    pub(crate) link: LinkOptions,
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Link")]
pub(crate) struct LinkOptions {
    /// One-way delay: 500 to the partner or in a scene, and 0 added in a real room, unless told
    #[arg(long, value_name = "MS", value_parser = up_to::<10_000>, allow_negative_numbers = true)]
    latency: Option<f64>,
    /// The delay varies evenly by up to this much either way
    #[arg(long, value_name = "MS", value_parser = up_to::<10_000>, allow_negative_numbers = true)]
    jitter: Option<f64>,
    /// The share of packets that are lost
    #[arg(long, value_name = "PERCENT", value_parser = up_to::<100>, allow_negative_numbers = true)]
    loss: Option<f64>,
    /// The same seed gives the same faults
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl LinkOptions {
    /// The link that was asked for, with `usual_latency` seconds if none was.
    pub(crate) fn link(&self, usual_latency: f64) -> Link {
        let mut link = Link::with_latency(self.latency.map_or(usual_latency, |ms| ms / 1000.0));
        link.jitter = self.jitter.unwrap_or(0.0) / 1000.0;
        link.loss = self.loss.unwrap_or(0.0) / 100.0;
        link.seed = self.seed;
        link
    }
}

fn up_to<const MOST: u32>(text: &str) -> Result<f64, String> {
    match text.parse() {
        Ok(number) if (0.0..=f64::from(MOST)).contains(&number) => Ok(number),
        _ => Err(format!("expected a number from 0 to {MOST}")),
    }
}

fn size(text: &str) -> Result<UVec2, &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (160..=8192).contains(side));
    let sides = text.split_once(['x', 'X']).and_then(|(w, h)| side(w).zip(side(h)));
    sides.map(UVec2::from).ok_or("expected a size such as 1280x720, each side from 160 to 8192")
}
