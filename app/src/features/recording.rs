//! Recording oneself, or the whole room.

use std::path::{Path, PathBuf};

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::window::ExitSystems;
use bevy_handfast::handfast::ik::{Role, Trackers};
use bevy_handfast::handfast::record::{RecordError, Recorder, RoomRecorder};
use bevy_handfast::handfast::tracking::Controls;
use bevy_handfast::prelude::*;
use bevy_handfast::{BodyTracking, Devices, Wears, to_isometry};

use crate::base::notices::Topic;
use crate::base::players::name_of;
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
    /// Whether the take is of raw devices. Without a calibration they could not be solved again.
    is_raw: bool,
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
        match Recorder::new(FILES.map(|file| folder.join(file)), &self.wears, FRAME_RATE) {
            Ok(recorder) => {
                let is_raw =
                    self.tracking.calibration().is_some() || *self.source == InputSource::Trackers;
                info!("Recording into {}", folder.display());
                self.recordings.own =
                    Some(OwnRecording { recorder, folder, wears: self.wears.clone(), is_raw });
            }
            Err(error) => self.notices.warn(error),
        }
    }

    fn stop_self(&mut self) {
        if let Some(OwnRecording { recorder, folder, .. }) = self.recordings.own.take() {
            self.announce_end(recorder.finish().map(|()| folder));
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
    let (Some(own), (player, origin)) = (&mut control.recordings.own, *player) else { return };
    let mut controls = Controls::default();
    (controls.origin, controls.teleported) = (to_isometry(origin), player.teleport);
    (controls.grips, controls.fingers) = (player.hands.map(|hand| hand.grip), player.fingers);
    let now = time.elapsed_secs_f64();
    let written = match &player.body {
        Body::Trackers(trackers) if !own.is_raw => own.recorder.trackers(now, trackers, &controls),
        Body::Pose(pose) => {
            controls.fingers.get_or_insert(pose.fingers);
            own.recorder.trackers(now, &Trackers::on(pose, Role::COUNT), &controls)
        }
        _ => own.recorder.devices(now, &devices, control.tracking.calibration(), &controls),
    };
    control.check(written, RecordingControl::stop_self);
}

fn record_poses(mut control: RecordingControl, time: Res<Time<Real>>) {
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
    {
        let written = own.recorder.pose(now, me.shown);
        control.check(written, RecordingControl::stop_self);
    }
    if let Some(room) = &mut control.recordings.room {
        let written = room.record(now, &control.peer);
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
    let own = recordings.own.as_ref().map(|_| "● You are recording yourself".to_owned());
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
    page.note("A scene with everyone and their holds. They are told.");
    let mut root = control.root().display().to_string();
    if page.field("Folder", &mut root) {
        control.settings.recordings = Path::new(&root).to_owned();
    }
}
