//! The `handfast-app` command.

use std::process::ExitCode;

use clap::Parser;
use handfast_app::Options;

/// A room to meet and dance in, on a desktop or in a headset
#[derive(Parser)]
#[command(name = "handfast-app", version)]
struct Command {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    handfast_app::run(&Command::parse().options, handfast_app::playground)
}
