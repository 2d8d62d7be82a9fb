//! `handfast relay`: setting up and running the NATS cluster of a large room.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use handfast_transport::{Cluster, Identity, PublicKey, check_nats_version};

use crate::{child::ChildProcess, interrupt::Interrupt, output};

const EXAMPLES: &str = "Example, with three nodes on this machine:
  handfast relay init my-relay
  handfast relay admit my-relay hall $(handfast relay key)
  handfast relay start my-relay";

const NO_NATS: &str = "cannot run nats-server; install version 2.9 or later and put it on the PATH";

/// Set up and run a NATS cluster, for rooms of more than 32 players
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a cluster's configuration and certificates into a new folder
    #[command(after_help = "Examples:
  handfast relay init my-relay
  handfast relay init my-relay --node a.example.org:4222 --node b.example.org:4222")]
    Init {
        /// Where to write them
        folder: PathBuf,
        /// A node, as players reach it; may be repeated. It also uses the port 2000 above
        #[arg(long = "node", value_name = "HOST:PORT")]
        #[arg(default_values = ["127.0.0.1:4222", "127.0.0.1:4223", "127.0.0.1:4224"])]
        nodes: Vec<String>,
    },
    /// Print your public key, which a relay's operator needs in order to admit you
    #[command(after_help = "Examples:
  handfast relay key
  handfast relay key --identity bot.key")]
    Key {
        /// The file of another identity than your usual one; created if missing
        #[arg(long, value_name = "FILE")]
        identity: Option<PathBuf>,
    },
    /// Let players into a room, and print its address
    #[command(after_help = "Example:
  handfast relay admit my-relay hall $(handfast relay key)")]
    Admit(Admission),
    /// Put players out of a room
    #[command(after_help = "Example:
  handfast relay revoke my-relay hall $(handfast relay key)")]
    Revoke(Admission),
    /// Run nodes with nats-server until Ctrl-C, reloading when admissions change
    #[command(after_help = "Examples:
  handfast relay start my-relay
  handfast relay start my-relay --node 2")]
    Start {
        /// The cluster's folder
        folder: PathBuf,
        /// A node to run on this machine, counting from 1; may be repeated [default: all]
        #[arg(long = "node", value_name = "N")]
        nodes: Vec<usize>,
    },
}

#[derive(clap::Args)]
struct Admission {
    /// The cluster's folder
    folder: PathBuf,
    /// The room's name
    room: String,
    /// The players' public keys
    #[arg(required = true)]
    keys: Vec<PublicKey>,
}

pub fn run(args: Args) -> Result<()> {
    match args.action {
        Action::Init { folder, nodes } => {
            let authority = Cluster::create(folder, &nodes)?.authority();
            output::print(format!("Give players {}; keep the rest private.", authority.display()))
        }
        Action::Key { identity } => {
            let path = identity.map_or_else(Identity::default_path, Ok)?;
            output::print(Identity::load_or_create(path)?.public_key())
        }
        Action::Admit(Admission { folder, room, keys }) => {
            let mut cluster = Cluster::open(folder)?;
            cluster.admit(&room, &keys)?;
            output::print(cluster.address(&room)?)
        }
        Action::Revoke(Admission { folder, room, keys }) => {
            Ok(Cluster::open(folder)?.revoke(&room, &keys)?)
        }
        Action::Start { folder, nodes } => start(Cluster::open(folder)?, nodes),
    }
}

fn start(mut cluster: Cluster, mut numbers: Vec<usize>) -> Result<()> {
    let all = 1..=cluster.nodes();
    ensure!(numbers.iter().all(|n| all.contains(n)), "the nodes are numbered 1 to {}", all.end());
    if numbers.is_empty() {
        numbers.extend(all);
    }
    let version = Command::new("nats-server").arg("--version").output().context(NO_NATS)?.stdout;
    check_nats_version(String::from_utf8_lossy(&version).split_whitespace().last().unwrap_or(""))?;
    let interrupt = Interrupt::watch()?;
    let players_file = cluster.players_file();
    let admissions = || std::fs::read(&players_file).ok();
    let mut loaded = admissions();
    let mut nodes =
        numbers.into_iter().map(|n| Node::start(&cluster, n)).collect::<Result<Vec<_>>>()?;

    while !interrupt.has_come() {
        nodes.retain_mut(Node::is_running);
        ensure!(!nodes.is_empty() || interrupt.has_come(), "every node has stopped");
        cluster.expire_guests()?;
        let current = admissions();
        if current != loaded {
            nodes.iter().for_each(Node::reload);
            loaded = current;
        }
        std::thread::sleep(Duration::from_millis(250));
    }
    Ok(())
}

/// A running `nats-server`, which ends when this is dropped.
struct Node {
    number: usize,
    process: ChildProcess,
}

impl Node {
    fn start(cluster: &Cluster, number: usize) -> Result<Self> {
        let mut command = Command::new("nats-server");
        command.args(["--config", &format!("node-{number}.conf")]).current_dir(cluster.folder());
        let process = ChildProcess::spawn(&mut command).context(NO_NATS)?;
        output::note(format_args!("node {number} is process {}", process.id()));
        Ok(Self { number, process })
    }

    fn is_running(&mut self) -> bool {
        let ended = self.process.exit_status();
        ended
            .inspect(|status| {
                output::note(format_args!("node {} has stopped: {status}", self.number))
            })
            .is_none()
    }

    fn reload(&self) {
        let signal = format!("reload={}", self.process.id());
        let status = Command::new("nats-server").args(["--signal", &signal]).status();
        if !status.is_ok_and(|status| status.success()) {
            log::warn!("node {} has not reloaded; restart it to apply the admissions", self.number);
        }
    }
}
