//! `handfast bot`: one player of a scene, in a real room and in real time.

mod news;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use handfast::avatars::Avatar;
use handfast::net::{AvatarOffer, limits};
use handfast::record::RoomRecorder;
use handfast::scene::{Actor, Scene};
use handfast::sim::FRAME_RATE;
use handfast::{Peer, PlayerId, Settings, trace};
use handfast_transport::{Address, Client, Error, Event, Identity, Options, Wardrobe};

use crate::arguments::{Kind, check_kind, keep_apart};
use crate::draft::write_atomically;
use crate::interrupt::Interrupt;
use crate::link::LinkArgs;
use crate::metronome::Metronome;
use crate::output;
use news::News;

/// Seconds that a bot stays after the scene, beyond the delay of the others, who play it later.
const LINGER: f64 = 0.5;
/// The longest delay that is waited for, in seconds.
const MOST_DELAY: f64 = 3.0;

/// Play one player of a scene in a real room
#[derive(clap::Args)]
#[command(after_help = "Examples:
  handfast bot ws://127.0.0.1:3536/floor salsa.toml --player a --latency 200 --trace a.jsonl
  handfast bot ws://127.0.0.1:3536/floor salsa.toml --player b --alone --repeat")]
pub struct Args {
    /// The room: ws://HOST:PORT/ROOM, wss:// or nats://
    url: Address,
    /// A scene file (TOML)
    scene: PathBuf,
    /// Whom to play. The scene's other players are known by their names
    #[arg(long, value_name = "NAME")]
    player: String,
    /// Start without waiting for the scene's other players
    #[arg(long)]
    alone: bool,
    /// Play the scene again and again, until Ctrl-C
    #[arg(long)]
    repeat: bool,
    /// Write what this player sees in every frame, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Keep the trace to these players
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "trace")]
    trace_players: Vec<String>,
    /// Record the room into this folder, as a scene for `replay`. Everyone in it is told
    #[arg(long, value_name = "FOLDER")]
    record: Option<PathBuf>,
    /// Keep an identity in this file, in place of a new one for each run
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,
    /// Trust this PEM certificate in place of the public authorities
    #[arg(long, value_name = "FILE")]
    authority: Option<PathBuf>,
    /// The room's player limit, if this bot opens it
    #[arg(long, value_name = "N", default_value_t = limits::MESH_PLAYERS)]
    limit: usize,
    /// Confirm that you may show this player's avatar, whose licence does not say so
    #[arg(long)]
    show_avatar: bool,
    /// Keep other players' avatars in this folder [default: your cache folder]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    link: LinkArgs,
}

pub fn run(args: Args) -> Result<()> {
    let scene = Scene::open(&args.scene)?;
    let inputs = [&args.scene].into_iter().chain(&args.identity).chain(&args.authority);
    keep_apart(inputs.chain(scene.files()), &args.trace)?;
    check_kind(&args.trace, Kind::Trace)?;
    let find = |name: &str| scene.actor(name).with_context(|| args.scene.display().to_string());
    let actor = find(&args.player)?;
    let kept = args.trace_players.iter().map(|name| Ok(find(name)?.name()));
    let kept = kept.collect::<Result<Vec<_>>>()?;
    ensure!(
        scene.duration() > 0.0 || !args.repeat,
        "{}: too short to repeat",
        args.scene.display()
    );

    let perform = |mut trace: Option<&mut dyn Write>| {
        let mut bot = Bot::join(&args, actor)?;
        bot.wait_for(if args.alone { &[] } else { scene.actors() })?;
        if bot.interrupt.has_come() {
            bot.leave();
            // An empty trace must not take the place of an older one.
            ensure!(trace.is_none(), "stopped before the scene began, so no trace was written");
            return Ok(());
        }
        let recorder =
            args.record.as_ref().map(|folder| RoomRecorder::start(folder, &mut bot.peer));
        let mut recorder = recorder.transpose()?;
        bot.play(scene.duration(), args.repeat, |seconds, Bot { peer, outfits, .. }| {
            if let Some(recorder) = &mut recorder {
                recorder.record(seconds, peer)?;
                recorder.keep_avatar(peer, peer.id(), actor.avatar())?;
                for (&player, avatar) in outfits {
                    recorder.keep_avatar(peer, player, avatar)?;
                }
            }
            let Some((out, path)) = trace.as_mut().zip(args.trace.as_ref()) else { return Ok(()) };
            trace::write_screen(out, seconds, peer, |name| kept.is_empty() || kept.contains(&name))
                .with_context(|| format!("cannot write {}", path.display()))
        })?;
        if let Some(recorder) = recorder {
            output::note(format_args!("recorded {}", recorder.finish(&mut bot.peer)?.display()));
        }
        bot.leave();
        Ok(())
    };
    match &args.trace {
        Some(path) => write_atomically(path, |file| perform(Some(file))),
        None => perform(None),
    }
}

struct Bot {
    actor: Actor,
    peer: Peer,
    client: Client,
    wardrobe: Wardrobe,
    /// What the others wear.
    outfits: BTreeMap<PlayerId, Arc<Avatar>>,
    news: News,
    metronome: Metronome,
    interrupt: Interrupt,
}

impl Bot {
    fn join(args: &Args, actor: &Actor) -> Result<Self> {
        let identity = args.identity.as_ref().map(Identity::load_or_create);
        let identity = identity.transpose()?.unwrap_or_else(Identity::generate);
        let wardrobe = match &args.cache {
            Some(folder) => Wardrobe::new(folder, Wardrobe::USUAL_CAPACITY),
            None => Wardrobe::for_user()?,
        };
        let mut settings = Settings::default();
        settings.network.topology = args.url.topology();
        let mut peer = actor.peer(identity.id(), settings);
        if let Some((path, model)) = actor.avatar_path().zip(actor.avatar().model()) {
            let offer = offer(path, model.glb(), actor, &wardrobe, args.show_avatar);
            let offer = offer.with_context(|| path.display().to_string())?;
            peer.set_avatar(actor.avatar().skeleton(), offer);
        }

        let mut options = Options::default();
        options.limit = args.limit;
        options.authority.clone_from(&args.authority);
        let mut client = Client::join(&args.url, &identity, &options);
        client.degrade(args.link.link());
        Ok(Self {
            actor: actor.clone(),
            peer,
            client,
            wardrobe,
            outfits: BTreeMap::new(),
            news: News::default(),
            metronome: Metronome::start(FRAME_RATE),
            interrupt: Interrupt::watch()?,
        })
    }

    /// Stands in the first pose with open hands, until it is in the room with all of `cast`.
    fn wait_for(&mut self, cast: &[Actor]) -> Result<()> {
        let mut has_said = false;
        while !self.interrupt.has_come() {
            self.frame(self.metronome.wait(), None)?;
            if !self.news.has_joined() {
                continue;
            }
            let is_absent = |name: &&str| {
                *name != self.peer.name() && self.peer.remotes().all(|r| r.profile().name != *name)
            };
            let absent: Vec<_> = cast.iter().map(Actor::name).filter(is_absent).collect();
            if absent.is_empty() {
                break;
            } else if !std::mem::replace(&mut has_said, true) {
                output::note(format_args!("waiting for {}", absent.join(", ")));
            }
        }
        Ok(())
    }

    /// Plays the scene, and shows `watch` each of its frames with the seconds since the first.
    fn play(
        &mut self,
        duration: f64,
        repeat: bool,
        mut watch: impl FnMut(f64, &Self) -> Result<()>,
    ) -> Result<()> {
        let start = self.metronome.wait();
        let mut now = start;
        output::note(format_args!("playing {}", self.actor.name()));
        while !self.interrupt.has_come() && (repeat || now - start <= duration) {
            let seconds = now - start;
            self.frame(now, Some(if repeat { seconds % duration } else { seconds }))?;
            watch(seconds, self)?;
            now = self.metronome.wait();
        }
        let delay = self.peer.players().map(|player| player.delay).fold(0.0, f64::max);
        let end = now + delay.min(MOST_DELAY) + LINGER;
        while !self.interrupt.has_come() && now < end {
            self.frame(now, Some(duration))?;
            now = self.metronome.wait();
        }
        Ok(())
    }

    /// One frame at `seconds` into the scene, or before it.
    fn frame(&mut self, now: f64, seconds: Option<f64>) -> Result<()> {
        for event in self.client.receive(now, &mut self.peer) {
            match event {
                Event::Failed(error) => return Err(error.into()),
                event => self.news.of_transport(&event),
            }
        }
        let mut input = self.actor.input(seconds.unwrap_or(0.0), &mut self.peer);
        if seconds.is_none() {
            input.hands = Default::default();
        }
        self.peer.step(now, &input);
        self.news.of_peer(&self.peer);
        if let Some(outfit) = self.wardrobe.update(&mut self.peer) {
            self.news.of_outfit(&outfit);
            self.outfits.insert(outfit.player, outfit.avatar);
        }
        self.outfits.retain(|&player, _| self.peer.remote(player).is_some());
        self.client.send(&mut self.peer);
        Ok(())
    }

    fn leave(mut self) {
        self.news.report_ages();
        self.client.leave(&mut self.peer);
    }
}

/// The avatar to show others. Without the right to, it is the mannequin.
fn offer(
    path: &Path,
    file: &[u8],
    actor: &Actor,
    wardrobe: &Wardrobe,
    is_confirmed: bool,
) -> Result<Option<AvatarOffer>> {
    if is_confirmed {
        wardrobe.confirm(file)?;
    }
    match wardrobe.offer(file, actor.avatar().licence()) {
        Err(error @ Error::Unconfirmed) => {
            let advice =
                "others see the mannequin; if you may show it, run once with --show-avatar";
            log::warn!("{}: {error}, so {advice}", path.display());
            Ok(None)
        }
        offer => Ok(Some(offer?)),
    }
}
