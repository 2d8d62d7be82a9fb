//! The `handfast` command.

mod arguments;
mod bot;
mod capture;
mod child;
mod draft;
mod histogram;
mod inspect;
mod interrupt;
mod link;
mod load;
mod logger;
mod metronome;
mod output;
mod relay;
mod replay;
mod report;
mod retarget;
mod signal;
mod solve;
mod trackers;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Hold hands, dance and carry things together in social VR, through a second of latency.
#[derive(Parser)]
#[command(name = "handfast", version, after_help = "Start with: handfast demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(replay::DemoArgs),
    Replay(replay::Args),
    Trackers(trackers::Args),
    Solve(solve::Args),
    Retarget(retarget::Args),
    Capture(capture::Args),
    Signal(signal::Args),
    Bot(bot::Args),
    Relay(relay::Args),
    Load(load::Args),
    Inspect(inspect::Args),
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  handfast completions bash > ~/.local/share/bash-completion/completions/handfast"
    )]
    Completions {
        /// The shell to print them for
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    logger::install();
    let result = match cli.command {
        Command::Demo(args) => replay::demo(args),
        Command::Replay(args) => replay::run(args),
        Command::Trackers(args) => trackers::run(args),
        Command::Solve(args) => solve::run(args),
        Command::Retarget(args) => retarget::run(args),
        Command::Capture(args) => capture::run(args),
        Command::Signal(args) => signal::run(args),
        Command::Bot(args) => bot::run(args),
        Command::Relay(args) => relay::run(args),
        Command::Load(args) => load::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "handfast", &mut script);
            output::print(String::from_utf8_lossy(&script))
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if interrupt::Interrupt::caused(&error) => {
            output::note("interrupted");
            ExitCode::FAILURE
        }
        Err(error) => {
            // Wrong usage that shows only once the arguments are put together.
            if let Some(misuse) = error.downcast_ref::<clap::Error>() {
                misuse.exit();
            }
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
