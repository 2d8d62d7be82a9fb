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

use crate::actions::{self, Action};
use crate::controls::Driver;
use crate::notices::Topic;
use crate::people::name_of;
use crate::profile::Profile;
use crate::settings::Settings;
use crate::ui::{self, Page, Tab};
use crate::{Notices, Stage};

const FILES: [&str; 4] = ["take.jsonl", "motion.bvh", "motion.vrma", "motion.glb"];
const FRAME_RATE: f64 = 60.0;

pub fn plugin(app: &mut App) {
    let toggle = (|mut studio: Studio| studio.toggle_self()).run_if(actions::on(Action::Record));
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
    own: Option<Performance>,
    room: Option<RoomRecorder>,
}

struct Performance {
    recorder: Recorder,
    folder: PathBuf,
    wears: Wears,
    /// Whether the take is of raw devices. Without a calibration they could not be solved again.
    is_raw: bool,
}

#[derive(SystemParam)]
struct Studio<'w, 's> {
    recordings: ResMut<'w, Recordings>,
    peer: ResMut<'w, LocalPeer>,
    notices: ResMut<'w, Notices>,
    settings: ResMut<'w, Settings>,
    profile: Res<'w, Profile>,
    tracking: Res<'w, BodyTracking>,
    driver: Res<'w, Driver>,
    wears: Single<'w, 's, &'static Wears, With<LocalPlayer>>,
}

impl Studio<'_, '_> {
    fn shelf(&self) -> PathBuf {
        let chosen = &self.settings.recordings;
        if chosen == "" { self.profile.path("recordings") } else { chosen.clone() }
    }

    /// The first of `kind-001`, `kind-002` and so on that is not taken.
    fn fresh_folder(&self, kind: &str) -> PathBuf {
        let shelf = self.shelf();
        let mut numbered = (1..).map(|number: u64| shelf.join(format!("{kind}-{number:03}")));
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
                    self.tracking.calibration().is_some() || *self.driver == Driver::Trackers;
                info!("Recording into {}", folder.display());
                self.recordings.own =
                    Some(Performance { recorder, folder, wears: self.wears.clone(), is_raw });
            }
            Err(error) => self.notices.warn(error),
        }
    }

    fn stop_self(&mut self) {
        if let Some(Performance { recorder, folder, .. }) = self.recordings.own.take() {
            self.tell_end(recorder.finish().map(|()| folder));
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
            self.tell_end(finished);
        }
    }

    fn tell_end(&mut self, finished: Result<PathBuf, RecordError>) {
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
    mut studio: Studio,
    player: Single<(&LocalPlayer, &Transform)>,
    devices: Res<Devices>,
    time: Res<Time<Real>>,
) {
    let (Some(own), (player, origin)) = (&mut studio.recordings.own, *player) else { return };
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
        _ => own.recorder.devices(now, &devices, studio.tracking.calibration(), &controls),
    };
    studio.check(written, Studio::stop_self);
}

fn record_poses(mut studio: Studio, time: Res<Time<Real>>) {
    let now = time.elapsed_secs_f64();
    // Its files have room for one skeleton.
    if studio.recordings.own.as_ref().is_some_and(|own| own.wears != **studio.wears) {
        studio.stop_self();
    }
    // In another room, nobody has been told.
    if studio.peer.recorders().all(|(id, _)| id != studio.peer.id()) {
        studio.stop_room();
    }
    if let (Some(own), Some(me)) =
        (&mut studio.recordings.own, studio.peer.player(studio.peer.id()))
    {
        let written = own.recorder.pose(now, me.shown);
        studio.check(written, Studio::stop_self);
    }
    if let Some(room) = &mut studio.recordings.room {
        let written = room.record(now, &studio.peer);
        studio.check(written, Studio::stop_room);
    }
}

fn finish_all(mut studio: Studio) {
    studio.stop_self();
    studio.stop_room();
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

fn write_page(mut page: Page, mut studio: Studio) {
    if page.lit_button("Record myself", studio.recordings.own.is_some()) {
        studio.toggle_self();
    }
    page.note("A take to solve again, and the motion as BVH, VRMA and GLB");
    if page.lit_button("Record the room", studio.recordings.room.is_some()) {
        studio.toggle_room();
    }
    page.note("A scene with everyone and their holds. They are told.");
    let mut shelf = studio.shelf().display().to_string();
    if page.field("Folder", &mut shelf) {
        studio.settings.recordings = Path::new(&shelf).to_owned();
    }
}
