//! `replay --export`: everyone's motion as one screen shows it, with the contact solved.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use handfast::PlayerId;
use handfast::avatars::MotionWriter;
use handfast::ik::{Isometry, Pose};
use handfast::scene::{Prop, Scene};
use handfast::sim::{FRAME_RATE, Room};

/// As many as a motion file takes.
const MOST_PROPS: usize = 256;

#[derive(clap::Args)]
#[command(next_help_heading = "Export")]
pub struct ExportArgs {
    /// Write each player's motion into this folder, as one screen shows it
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// A .glb holds the player's avatar too
    #[arg(long, value_name = "FORMAT", default_value = "bvh", requires = "export", ignore_case = true, value_parser = MotionWriter::FORMATS)]
    export_format: String,
    /// Whose screen; their file also gets the objects that can move [default: the first player's]
    #[arg(long, value_name = "NAME", requires = "export")]
    export_viewer: Option<String>,
}

impl ExportArgs {
    /// A file for each player of `scene`, or none without `--export`.
    pub fn paths(&self, scene: &Scene) -> Vec<PathBuf> {
        let Some(folder) = &self.export else { return Vec::new() };
        let mut taken = HashSet::new();
        let path = |name: &str| {
            // A name is anyone's text, so only its letters and digits go into a path.
            let stem = name.replace(|it: char| !(it.is_alphanumeric() || " -".contains(it)), "_");
            let numbered = (2..).map(|number| format!("{stem}-{number}"));
            let mut stems = [stem.clone()].into_iter().chain(numbered);
            let stem = stems.find(|stem| taken.insert(stem.to_lowercase())).unwrap_or_default();
            folder.join(format!("{stem}.{}", self.export_format.to_lowercase()))
        };
        scene.actors().iter().map(|actor| actor.name()).map(path).collect()
    }

    pub fn start<'a>(&self, scene: &'a Scene) -> Result<Option<Export<'a>>> {
        let Some(folder) = &self.export else { return Ok(None) };
        let name = self.export_viewer.as_ref().map(|name| scene.actor(name)).transpose();
        let name = name.context("--export-viewer")?.map(|actor| actor.name());
        let viewer = scene.actors().iter().position(|actor| Some(actor.name()) == name);
        Export::new(scene, folder, &self.paths(scene), viewer.unwrap_or(0)).map(Some)
    }
}

/// All its files have the same frames, so that they play together.
pub struct Export<'a> {
    viewer: usize,
    /// By player.
    tracks: Vec<Track>,
    props: Vec<&'a Prop>,
    prop_poses: Vec<Isometry>,
}

/// A player stands in their first pose until they appear, and in their last once they have gone.
struct Track {
    writer: MotionWriter,
    last: Option<Pose>,
    /// Frames that wait for the first pose.
    owed: usize,
}

impl<'a> Export<'a> {
    fn new(scene: &'a Scene, folder: &Path, paths: &[PathBuf], viewer: usize) -> Result<Self> {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
        let mut props: Vec<_> = scene.props().iter().filter(|it| it.object().movable).collect();
        if props.len() > MOST_PROPS {
            log::warn!("only the first {MOST_PROPS} of {} objects are exported", props.len());
            props.truncate(MOST_PROPS);
        }
        let names: Vec<&str> = props.iter().map(|prop| prop.name()).collect();
        let mut tracks = Vec::new();
        for (index, (actor, path)) in scene.actors().iter().zip(paths).enumerate() {
            let writer = MotionWriter::create(path, actor.avatar(), FRAME_RATE.recip())?;
            let writer = writer.with_props(if index == viewer { &names } else { &[] })?;
            tracks.push(Track { writer: writer.all_or_nothing(), last: None, owed: 0 });
        }
        Ok(Self { viewer, tracks, prop_poses: props.iter().map(|it| it.pose()).collect(), props })
    }

    /// Whose screen it is.
    pub fn viewer(&self) -> PlayerId {
        PlayerId(self.viewer as u64)
    }

    pub fn add_frame(&mut self, room: &Room) -> Result<()> {
        let screen = room.peer(self.viewer());
        // A visitor is not in the room throughout, but the first player is.
        let screen = screen.or(room.peers().next()).expect("the first player stays");
        for (prop, pose) in self.props.iter().zip(&mut self.prop_poses) {
            *pose = prop.find(screen.objects()).map_or(*pose, |view| view.pose());
        }
        for (index, track) in self.tracks.iter_mut().enumerate() {
            if let Some(player) = screen.player(PlayerId(index as u64)) {
                track.last = Some((**player.shown).clone());
            }
            track.owed += 1;
            let Some(pose) = &track.last else { continue };
            let props = if index == self.viewer { &self.prop_poses[..] } else { &[] };
            for _ in 0..std::mem::take(&mut track.owed) {
                track.writer.push_with_props(pose, props)?;
            }
        }
        Ok(())
    }

    /// Gives the number of files. A player who was never seen has none.
    pub fn finish(self) -> Result<usize> {
        let seen: Vec<_> = self.tracks.into_iter().filter(|track| track.last.is_some()).collect();
        let count = seen.len();
        seen.into_iter().try_for_each(|track| track.writer.finish())?;
        Ok(count)
    }
}
