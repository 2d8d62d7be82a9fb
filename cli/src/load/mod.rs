//! `handfast load`: many dancers from one process, to measure a room.

mod dance;
mod dancer;
mod figures;

use std::num::NonZero;
use std::path::PathBuf;
use std::thread;

use anyhow::{Result, bail, ensure};
use cpu_time::ProcessTime;
use handfast::net::{Settings, Topology, limits};
use handfast_transport::{Address, Cluster, Identity, Options};

use crate::arguments::within;
use crate::child::raise_file_limit;
use crate::interrupt::Interrupt;
use crate::metronome::Metronome;
use crate::output;
use dancer::{Dancer, Floor};
use figures::Figures;

const FRAME_RATE: f64 = 60.0;
/// Seconds in which everyone must have met.
const MEETING_TIMEOUT: f64 = 120.0;
/// Seconds between the last meeting and the measurement, in which buffers and subscriptions settle.
const SETTLING: f64 = 2.0;
/// The same for a relayed room that is larger than a mesh. Its players take this long to count each other.
const CROWD_SETTLING: f64 = 7.0;

/// Play many dancers from one process, and report pose age, bytes and processor time
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handfast load nats://127.0.0.1:4222/hall --cluster my-relay --bots 200 --seconds 30
  handfast load ws://192.168.1.20:3536/floor --bots 8")]
pub struct Args {
    /// The room: ws://HOST:PORT/ROOM, wss:// or nats://
    url: Address,
    /// How many dancers; they stand as couples on a grid
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = within(2..=limits::RELAYED_PLAYERS))]
    bots: usize,
    /// Metres between couples
    #[arg(long, value_name = "M", default_value_t = 2.5, value_parser = within(0.0..=1000.0))]
    spacing: f64,
    /// Each bot's download budget on a relay. With less, fewer bots behave as a crowd does
    #[arg(long, value_name = "KBIT/S", default_value_t = Settings::default().download_budget / 1000, value_parser = within(0..=1_000_000_u32))]
    download: u32,
    /// How many of the nearest each bot greets on a relay
    #[arg(long, value_name = "N", default_value_t = Settings::default().acquaintances, value_parser = within(0..=limits::RELAYED_PLAYERS))]
    acquaintances: usize,
    /// How long to measure, once all have met
    #[arg(long, value_name = "S", default_value_t = 30.0, value_parser = within(1.0..=86_400.0))]
    seconds: f64,
    /// A relay's folder. The bots are admitted there for the run, and use all of its nodes
    #[arg(long, value_name = "FOLDER")]
    cluster: Option<PathBuf>,
    /// Trust this PEM certificate in place of the public authorities
    #[arg(long, value_name = "FILE", conflicts_with = "cluster")]
    authority: Option<PathBuf>,
    /// Print the figures as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let identities: Vec<_> = (0..args.bots).map(|_| Identity::generate()).collect();
    raise_file_limit();
    let interrupt = Interrupt::watch()?;
    let mut options = Options::default();
    let (address, _guests) = match (args.url.topology(), &args.cluster) {
        (Topology::Relayed, Some(folder)) => {
            let (cluster, room) = (Cluster::open(folder)?, args.url.room());
            let keys: Vec<_> = identities.iter().map(Identity::public_key).collect();
            options.authority = Some(cluster.authority());
            (cluster.address(room)?, Some(cluster.admit_guests(room, &keys)?))
        }
        (Topology::Relayed, None) => {
            bail!("a relay must admit the bots: give its --cluster FOLDER")
        }
        (Topology::Mesh, Some(_)) => bail!("--cluster is for a nats:// address"),
        (Topology::Mesh, None) => {
            let most = limits::MESH_PLAYERS;
            ensure!(identities.len() <= most, "a mesh holds {most} players; use a relayed room");
            options.authority = args.authority;
            (args.url, None)
        }
    };
    let mut settings = Settings::default();
    settings.topology = address.topology();
    (settings.download_budget, settings.acquaintances) = (1000 * args.download, args.acquaintances);
    let floor = Floor::new(address, options, settings, identities, args.spacing as f32);
    let dancers = (0..args.bots).map(|place| Dancer::join(&floor, place)).collect();
    let mut crowd = Crowd { dancers, metronome: Metronome::start(FRAME_RATE), interrupt };

    let figures = crowd.measure(args.seconds);
    crowd.dancers.drain(..).for_each(Dancer::leave);
    // Time for the goodbyes to go out, before the bots lose their admission.
    thread::sleep(std::time::Duration::from_millis(500));
    match figures? {
        figures if args.json => output::print(serde_json::json!(figures)),
        figures => output::print(output::table(&figures.rows())),
    }
}

struct Crowd<'a> {
    dancers: Vec<Dancer<'a>>,
    metronome: Metronome,
    interrupt: Interrupt,
}

impl Crowd<'_> {
    fn measure(&mut self, seconds: f64) -> Result<Figures> {
        let met_after = self.gather()?;
        let is_crowd = self.dancers.len() > limits::MESH_PLAYERS;
        let start =
            self.dance_until(met_after + if is_crowd { CROWD_SETTLING } else { SETTLING })?;
        self.interrupt.check()?;
        self.dancers.iter_mut().for_each(|dancer| dancer.start_tally(start));
        output::note(format_args!("all have met; measuring for {seconds} s"));
        let processor = ProcessTime::try_now()?;
        let end = self.dance_until(start + seconds)?;
        let tallies: Vec<_> = self.dancers.iter_mut().map(|dancer| dancer.end_tally(end)).collect();
        Ok(Figures::new(&tallies, met_after, end - start, processor.try_elapsed()?.as_secs_f64()))
    }

    /// Dances until everyone has met everyone, and returns when that was.
    fn gather(&mut self) -> Result<f64> {
        let meetings = self.dancers.len() * (self.dancers.len() - 1);
        let progress = output::progress("meeting", meetings as u64);
        loop {
            let now = self.dance_until(self.metronome.now() + 0.25)?;
            let missing: usize = self.dancers.iter().map(Dancer::unmet).sum();
            if missing == 0 {
                return Ok(now);
            }
            progress.set_position((meetings - missing) as u64);
            self.interrupt.check()?;
            ensure!(
                now < MEETING_TIMEOUT,
                "after {MEETING_TIMEOUT} s, {missing} of the bots' {meetings} meetings have not happened"
            );
        }
    }

    /// Dances on every core until `end` or Ctrl-C, and returns the time then.
    fn dance_until(&mut self, end: f64) -> Result<f64> {
        let Self { dancers, metronome, interrupt } = self;
        let dance = |group: &mut [Dancer]| {
            while metronome.wait() < end && !interrupt.has_come() {
                group.iter_mut().try_for_each(|dancer| dancer.frame(metronome.now()))?;
            }
            anyhow::Ok(())
        };
        let size = dancers.len().div_ceil(thread::available_parallelism().map_or(1, NonZero::get));
        thread::scope(|scope| {
            let threads: Vec<_> =
                dancers.chunks_mut(size).map(|group| scope.spawn(|| dance(group))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("dancers do not panic"))
        })?;
        Ok(metronome.now())
    }
}
