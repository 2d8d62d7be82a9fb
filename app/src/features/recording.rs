//! Recording oneself, or the whole room.

use std::path::{Path, PathBuf};

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::window::ExitSystems;
use bevy_handfast::handfast::ik::{Role, Trackers};
use bevy_handfast::handfast::record::{RecordError, Recorder, RoomRecorder};
use bevy_handfast::handfast::tracking::{CalibrationState, Controls, TrackedProps, Trouble};
use bevy_handfast::prelude::*;
use bevy_handfast::{BodyTracking, Devices, Players, Wears, to_isometry};

use crate::base::notices::Topic;
use crate::base::players::name_of;
use crate::base::settings::Carries;
use crate::base::{Action, InputSource, Notices, Profile, Settings, Stage, actions};
use crate::ui::{self, Page, Tab};

const FILES: [&str; 4] = ["take.jsonl", "motion.bvh", "motion.vrma", "motion.glb"];
const FRAME_RATE: f64 = 60.0;

pub fn plugin(app: &mut App) {
    let toggle =
        (|mut control: RecordingControl| control.toggle_self()).run_if(actions::on(Action::Record));
    let raw = record_take.after(HandfastSystems::Track).before(HandfastSystems::Receive);
    app.init_resource::<Recordings>()
        .add_systems(
            Update,
            ((toggle, announce).in_set(Stage::Act), ui::page(Tab::Record, write_page)),
        )
        .add_systems(PostUpdate, (raw, record_poses.after(HandfastSystems::Show)))
        .add_systems(Last, finish_all.after(ExitSystems).run_if(on_message::<AppExit>));
}

#[derive(Resource, Default)]
struct Recordings {
    own: Option<OwnRecording>,
    room: Option<RoomRecorder>,
}

struct OwnRecording {
    recorder: Recorder,
    folder: PathBuf,
    wears: Wears,
    props: TrackedProps,
    /// From its first frame on: whether the take is of raw devices. Without a calibration they
    /// could not be solved again.
    is_raw: Option<bool>,
}

#[derive(SystemParam)]
struct RecordingControl<'w, 's> {
    recordings: ResMut<'w, Recordings>,
    peer: ResMut<'w, LocalPeer>,
    notices: ResMut<'w, Notices>,
    settings: ResMut<'w, Settings>,
    profile: Res<'w, Profile>,
    tracking: Res<'w, BodyTracking>,
    source: Res<'w, InputSource>,
    wears: Single<'w, 's, &'static Wears, With<LocalPlayer>>,
}

impl RecordingControl<'_, '_> {
    fn root(&self) -> PathBuf {
        let chosen = &self.settings.recordings;
        if chosen == "" { self.profile.path("recordings") } else { chosen.clone() }
    }

    /// The first of `kind-001`, `kind-002` and so on that is not taken.
    fn fresh_folder(&self, kind: &str) -> PathBuf {
        let root = self.root();
        let mut numbered = (1..).map(|number: u64| root.join(format!("{kind}-{number:03}")));
        numbered.find(|folder| !folder.exists()).expect("the numbers do not run out")
    }

    fn toggle_self(&mut self) {
        if self.recordings.own.is_some() {
            return self.stop_self();
        }
        if self.peer.player(self.peer.id()).is_none() {
            return self.notices.warn("A spectator has no motion to record");
        }
        let folder = self.fresh_folder("me");
        if let Err(error) = std::fs::create_dir_all(&folder) {
            return self.notices.warn(format!("Cannot make {}: {error}", folder.display()));
        }
        let carried = self.settings.carries.iter().filter(|(_, it)| **it == Carries::Prop);
        let props = TrackedProps::new(carried.map(|(serial, _)| &**serial));
        let recorder = Recorder::new(FILES.map(|file| folder.join(file)), &self.wears, FRAME_RATE);
        match recorder.and_then(|recorder| recorder.with_props(props.serials())) {
            Ok(recorder) => {
                info!("Recording into {}", folder.display());
                self.recordings.own = Some(OwnRecording {
                    recorder,
                    folder,
                    wears: self.wears.clone(),
                    props,
                    is_raw: None,
                });
            }
            Err(error) => self.notices.warn(error),
        }
    }

    /// Whether a calibration is under way, without which some tracker is of no use.
    fn is_calibrating(&self) -> bool {
        let is_unplaced = |trouble| trouble == Some(Trouble::NeedsTPose);
        match self.tracking.state() {
            CalibrationState::Countdown(_) => true,
            CalibrationState::Waiting(_) if self.tracking.calibration().is_none() => {
                self.tracking.devices().iter().any(|status| is_unplaced(status.trouble))
            }
            _ => false,
        }
    }

    fn stop_self(&mut self) {
        match self.recordings.own.take() {
            Some(OwnRecording { recorder, folder, is_raw: None, .. }) => {
                drop(recorder);
                // Only an empty folder goes.
                _ = std::fs::remove_dir(folder);
                self.notices.warn("Nothing was recorded: the trackers were never calibrated");
            }
            Some(OwnRecording { recorder, folder, .. }) => {
                self.announce_end(recorder.finish().map(|()| folder))
            }
            None => {}
        }
    }

    fn toggle_room(&mut self) {
        if self.recordings.room.is_some() {
            return self.stop_room();
        }
        let started = RoomRecorder::start(self.fresh_folder("room"), &mut self.peer);
        self.recordings.room = started.map_err(|error| self.notices.warn(error)).ok();
    }

    fn stop_room(&mut self) {
        if let Some(recorder) = self.recordings.room.take() {
            let finished = recorder.finish(&mut self.peer);
            self.announce_end(finished);
        }
    }

    fn announce_end(&mut self, finished: Result<PathBuf, RecordError>) {
        match finished {
            Ok(path) => self.notices.say(format!("Saved {}", path.display())),
            Err(error) => self.notices.warn(error),
        }
    }

    /// After a failure, what was written is kept and the recording ends.
    fn check(&mut self, written: Result<(), RecordError>, stop: fn(&mut Self)) {
        if let Err(error) = written {
            self.notices.warn(error);
            stop(self);
        }
    }
}

fn record_take(
    mut control: RecordingControl,
    player: Single<(&LocalPlayer, &Transform)>,
    devices: Res<Devices>,
    time: Res<Time<Real>>,
) {
    let (player, origin) = *player;
    let is_ready = matches!(player.body, Body::Pose(_)) || !control.is_calibrating();
    let is_raw =
        control.tracking.calibration().is_some() || *control.source == InputSource::Trackers;
    let Some(own) = &mut control.recordings.own else { return };
    own.is_raw = own.is_raw.or(is_ready.then_some(is_raw));
    let Some(is_raw) = own.is_raw else { return };
    own.props.follow(&control.tracking, to_isometry(origin));
    let mut controls = Controls::default();
    (controls.origin, controls.teleported) = (to_isometry(origin), player.teleport);
    (controls.grips, controls.fingers) = (player.hands.map(|hand| hand.grip), player.fingers);
    let now = time.elapsed_secs_f64();
    let written = match &player.body {
        Body::Trackers(trackers) if !is_raw => own.recorder.trackers(now, trackers, &controls),
        Body::Pose(pose) => {
            controls.fingers.get_or_insert(pose.fingers);
            own.recorder.trackers(now, &Trackers::on(pose, Role::COUNT), &controls)
        }
        _ => own.recorder.devices(now, &devices, control.tracking.calibration(), &controls),
    };
    control.check(written, RecordingControl::stop_self);
}

fn record_poses(
    mut control: RecordingControl,
    players: Res<Players>,
    figures: Query<&Wears>,
    time: Res<Time<Real>>,
) {
    let now = time.elapsed_secs_f64();
    // Its files have room for one skeleton.
    if control.recordings.own.as_ref().is_some_and(|own| own.wears != **control.wears) {
        control.stop_self();
    }
    // In another room, nobody has been told.
    if control.peer.recorders().all(|(id, _)| id != control.peer.id()) {
        control.stop_room();
    }
    if let (Some(own), Some(me)) =
        (&mut control.recordings.own, control.peer.player(control.peer.id()))
        && own.is_raw.is_some()
    {
        let written = own.recorder.pose_with_props(now, me.shown, own.props.poses());
        control.check(written, RecordingControl::stop_self);
    }
    if let Some(room) = &mut control.recordings.room {
        let mut worn = players.iter().filter_map(|(&id, &it)| Some((id, figures.get(it).ok()?)));
        let written = room.record(now, &control.peer).and_then(|()| {
            worn.try_for_each(|(id, wears)| room.keep_avatar(&control.peer, id, wears))
        });
        control.check(written, RecordingControl::stop_room);
    }
}

fn finish_all(mut control: RecordingControl) {
    control.stop_self();
    control.stop_room();
}

fn announce(recordings: Res<Recordings>, peer: Res<LocalPeer>, mut notices: ResMut<Notices>) {
    let names: Vec<_> = peer.recorders().map(|(id, _)| name_of(&peer, id)).collect();
    let room = (!names.is_empty())
        .then(|| format!("● The room is being recorded by {}", names.join(", ")));
    let own = recordings.own.as_ref().map(|own| match own.is_raw {
        Some(_) => "● You are recording yourself".to_owned(),
        None => "Recording starts once you are calibrated".to_owned(),
    });
    let lines: Vec<_> = room.into_iter().chain(own).collect();
    if !lines.is_empty() {
        notices.show(Topic::Recording, lines.join("\n"));
    }
}

fn write_page(mut page: Page, mut control: RecordingControl) {
    if page.lit_button("Record myself", control.recordings.own.is_some()) {
        control.toggle_self();
    }
    page.note("A take to solve again, and the motion as BVH, VRMA and GLB");
    if page.lit_button("Record the room", control.recordings.room.is_some()) {
        control.toggle_room();
    }
    page.note(
        "A scene with everyone, their holds, and the avatars that may be kept. They are told.",
    );
    let mut root = control.root().display().to_string();
    if page.field("Folder", &mut root) {
        control.settings.recordings = Path::new(&root).to_owned();
    }
}
