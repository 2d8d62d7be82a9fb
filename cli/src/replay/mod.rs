//! `demo` and `replay`: a scene in the simulated room, measured and drawn.

mod drawing;
mod export;
mod gaps;
mod run;
mod touches;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use handfast::Magnet;
use handfast::net::limits::MESH_PLAYERS;
use handfast::scene::Scene;
use serde_json::json;

use crate::arguments::{Kind, check_kind, keep_apart};
use crate::draft::write_atomically;
use crate::interrupt::Interrupt;
use crate::link::LinkArgs;
use crate::output;
use crate::report::Report;
use export::ExportArgs;
use run::{Outcome, Run};

/// Play a scene in the simulated room, and measure its holds
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handfast replay salsa.toml --latency 500 --report salsa.html
  handfast replay salsa.toml --latency 200 --jitter 50 --loss 10 --trace salsa.jsonl --json
  handfast replay evening/scene.toml --export duet --export-format glb")]
pub struct Args {
    /// A scene file (TOML)
    scene: PathBuf,
    #[command(flatten)]
    options: Options,
}

/// Play the built-in dance, at 500 ms unless told, and write handfast-report.html
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handfast demo
  handfast demo --latency 1000 --loss 10 --report rough.html")]
pub struct DemoArgs {
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// How hands are drawn to what they hold
    #[arg(long, value_enum, default_value_t = Method::On, ignore_case = true)]
    magnet: Method,
    /// Write a page that plays each player's screen, with magnetization off and on
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write every viewer's poses in every frame, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Keep the trace and the report to these viewers and players
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    trace_players: Vec<String>,
    /// Print the figures as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    link: LinkArgs,
    #[command(flatten)]
    export: ExportArgs,
}

impl Options {
    fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.trace.iter().chain(&self.report)
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Method {
    /// Handfast's own
    On,
    /// The article's method as written: player by player, with no rule for mutual holds
    Basic,
    /// Poses as they were sent
    Off,
}

impl Method {
    fn magnet(self) -> (Magnet, &'static str) {
        match self {
            Self::On => (Magnet::On, "on"),
            Self::Basic => (Magnet::Basic, "basic"),
            Self::Off => (Magnet::Off, "off"),
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let scene = Scene::open(&args.scene)?;
    let exports = args.options.export.paths(&scene);
    keep_apart(scene.files().iter().chain([&args.scene]), args.options.outputs().chain(&exports))?;
    let title = args.scene.file_name().unwrap_or_default().to_string_lossy();
    play(&scene, &title, &args.options)
}

pub fn demo(DemoArgs { mut options }: DemoArgs) -> Result<()> {
    options.link.latency.get_or_insert(500.0);
    options.report.get_or_insert_with(|| "handfast-report.html".into());
    keep_apart([], options.outputs())?;
    play(&Scene::demo(), "The built-in dance", &options)
}

fn play(scene: &Scene, title: &str, options: &Options) -> Result<()> {
    check_kind(&options.trace, Kind::Trace)?;
    check_kind(&options.report, Kind::Report)?;
    check_kind(&options.export.paths(scene), Kind::Motion)?;
    let kept = options.trace_players.iter().map(|name| Ok(scene.actor(name)?.name()));
    let kept =
        kept.collect::<Result<Vec<_>>>().with_context(|| format!("{title}: --trace-players"))?;
    let interrupt = Interrupt::watch()?;
    let run = |method: Method| Run {
        scene,
        link: options.link.link(),
        magnet: method.magnet(),
        kept: &kept,
        draws: options.report.is_some(),
        interrupt: &interrupt,
    };
    let mut export = options.export.start(scene)?;
    let chosen = match &options.trace {
        Some(path) => {
            write_atomically(path, |file| run(options.magnet).play(Some(file), export.as_mut()))?
        }
        None => run(options.magnet).play(None, export.as_mut())?,
    };
    if let Some(export) = export {
        output::note(format_args!("motions exported: {}", export.finish()?));
    }
    // A crowd takes too long to play twice only for a column of the table.
    let compares = options.report.is_some() || scene.actors().len() <= MESH_PLAYERS;
    let off =
        (compares && options.magnet != Method::Off).then(|| run(Method::Off).play(None, None));
    let off = off.transpose()?;

    let mut figures = json!(chosen.figures);
    figures["off"] = json!(compares.then(|| &off.as_ref().unwrap_or(&chosen).figures));
    let outcomes: Vec<Outcome> = off.into_iter().chain([chosen]).collect();
    let table = table(&outcomes);
    let players = scene.actors().len();
    let plural = if players == 1 { "" } else { "s" };
    let caption =
        format!("{players} player{plural}, {:.1} s, {}", scene.duration(), options.link.describe());
    let mut summary = format!("{title}: {caption}\n\n{}", output::table(&table));
    if outcomes.iter().all(|run| run.figures.gaps.touching_pct.is_none()) {
        summary +=
            &format!("\n\nNo hold was measured: {}.", why_nothing_was_held(scene, &outcomes));
    }
    if let Some(path) = &options.report {
        write_report(
            path,
            Report { title: title.into(), caption, table, ..Report::default() },
            outcomes,
        )?;
    }
    match &options.report {
        _ if options.json => output::print(figures),
        Some(path) => output::print(format_args!(
            "{summary}\n\nOpen {} in a browser to watch.",
            path.display()
        )),
        None => output::print(summary),
    }
}

fn why_nothing_was_held(scene: &Scene, outcomes: &[Outcome]) -> &'static str {
    let grips = || scene.actors().iter().flat_map(|actor| actor.grips());
    if grips().next().is_none() {
        "the scene has no [[hold]]"
    } else if grips().all(|grip| grip.from >= scene.duration()) {
        "the scene ends before its first hold; see `duration` and the length of each motion"
    } else if outcomes.iter().any(|run| run.figures.touches.refused_holds > 0) {
        "the hands closed on parts that may not be held; see `touch` and `may_hold`"
    } else if grips().all(|grip| grip.is_named()) {
        "each is judged from half a second after it can have reached a screen, and none lasts so long"
    } else {
        "no hand closed near something to hold, or held it for long enough; give each a `target`"
    }
}

fn table(outcomes: &[Outcome]) -> Vec<Vec<String>> {
    let row = |label: &str, cell: &dyn Fn(&Outcome) -> Option<String>| {
        let cells = outcomes.iter().map(|outcome| cell(outcome).unwrap_or_else(|| "-".into()));
        [label.to_owned()].into_iter().chain(cells).collect()
    };
    let touches: [Vec<String>; 3] = [
        row("Frames of a touch on the skin (within 1 cm)", &|run| {
            Some(format!("{:.1}%", run.figures.touches.on_skin_pct?))
        }),
        row("Widest gap at a high five's clap", &|run| {
            Some(format!("{:.1} cm", run.figures.touches.clap_gap_cm?))
        }),
        row("Holds refused for lack of consent", &|run| {
            Some(run.figures.touches.refused_holds).filter(|&it| it > 0).map(|it| it.to_string())
        }),
    ];
    let mut rows = vec![
        row("Magnetization", &|run| Some(run.method.into())),
        row("Gap while holding, median", &|run| {
            Some(format!("{:.1} cm", run.figures.gaps.gap_p50_cm?))
        }),
        row("Gap while holding, 95th percentile", &|run| {
            Some(format!("{:.1} cm", run.figures.gaps.gap_p95_cm?))
        }),
        row("Held frames touching (within 1 cm)", &|run| {
            Some(format!("{:.1}%", run.figures.gaps.touching_pct?))
        }),
        row("Held frames with the torsos overlapping", &|run| {
            Some(format!("{:.1}%", run.figures.gaps.overlap_pct?))
        }),
        row("Own hand off its controller, median", &|run| {
            Some(format!("{:.1} cm", run.figures.gaps.own_shift_p50_cm?))
        }),
        row("Own hand off its controller, 95th percentile", &|run| {
            Some(format!("{:.1} cm", run.figures.gaps.own_shift_p95_cm?))
        }),
        row("Bytes a second to each peer", &|run| {
            Some(format!("{:.0}", run.figures.bytes_per_second))
        }),
    ];
    rows.extend(touches.into_iter().filter(|row| row[1..].iter().any(|cell| cell != "-")));
    rows
}

fn write_report(path: &Path, mut report: Report, outcomes: Vec<Outcome>) -> Result<()> {
    report.measure = "gap";
    for outcome in outcomes {
        report.bodies = outcome.drawing.bodies();
        report.columns = outcome.drawing.panels.len();
        report.panels.extend(outcome.drawing.panels);
    }
    report.write(path)
}
