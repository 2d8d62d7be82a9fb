//! The Try page: the simulated link, the magnetization switch and the ghosts.

use bevy::prelude::*;
use bevy_handfast::handfast::Magnet;
use bevy_handfast::handfast::sim::Link;
use bevy_handfast::prelude::*;
use bevy_handfast::{DebugGizmos, Ghost, Room, SimulatedLink};

use crate::base::{Action, InputSource, Notices, Options, Stage, actions};
use crate::ui::{self, Page, Scale, Tab};
use crate::world::quality::FrameRate;

/// To the partner, unless the command line says otherwise, in seconds.
const USUAL_LATENCY: f64 = 0.5;

pub fn plugin(app: &mut App) {
    let asked = &app.world().resource::<Options>().link;
    let links = Links { alone: asked.link(USUAL_LATENCY), in_room: asked.link(0.0) };
    let act = (
        switch_magnet.run_if(actions::on(Action::Magnet)),
        (|mut ghosts: ResMut<Ghosts>| ghosts.0 ^= true).run_if(actions::on(Action::Ghost)),
        (apply_link, sync_ghosts),
    );
    let scene = super::timeline::write_page.run_if(resource_equals(InputSource::Headset));
    app.insert_resource(links).init_resource::<Ghosts>().add_systems(
        Update,
        (act.chain().in_set(Stage::Act), ui::page(Tab::Try, (scene, write_page, write_figures))),
    );
}

/// Two, so that the partner's latency is not carried into a real room.
#[derive(Resource)]
struct Links {
    alone: Link,
    in_room: Link,
}

impl Links {
    fn of(&mut self, room: &Room) -> &mut Link {
        if room.address().is_some() { &mut self.in_room } else { &mut self.alone }
    }
}

/// Whether base poses are shown.
#[derive(Resource, Default)]
struct Ghosts(bool);

fn apply_link(room: Res<Room>, mut links: ResMut<Links>, mut link: ResMut<SimulatedLink>) {
    link.0 = *links.of(&room);
}

fn switch_magnet(mut peer: ResMut<LocalPeer>, mut notices: ResMut<Notices>) {
    let magnet = &mut peer.interaction_settings_mut().magnet;
    *magnet = if *magnet == Magnet::Off { Magnet::On } else { Magnet::Off };
    notices.say(if *magnet == Magnet::On { "Magnetization is on" } else { "Magnetization is off" });
}

fn sync_ghosts(
    wanted: Res<Ghosts>,
    players: Res<Players>,
    ghosts: Query<(Entity, &Ghost)>,
    mut commands: Commands,
) {
    for (entity, _) in ghosts.iter().filter(|(_, Ghost(id))| !wanted.0 || !players.contains_key(id))
    {
        commands.entity(entity).despawn();
    }
    for &id in players.keys().filter(|&&id| wanted.0 && ghosts.iter().all(|(_, it)| it.0 != id)) {
        commands.spawn(Ghost(id));
    }
}

fn write_page(
    mut page: Page,
    room: Res<Room>,
    mut links: ResMut<Links>,
    mut peer: ResMut<LocalPeer>,
    mut ghosts: ResMut<Ghosts>,
    mut gizmos: ResMut<DebugGizmos>,
) {
    page.heading("Magnetization");
    let magnets = [(Magnet::On, "On"), (Magnet::Basic, "Basic"), (Magnet::Off, "Off")];
    page.choice(&mut peer.interaction_settings_mut().magnet, &magnets);
    page.row(|row| {
        row.toggle("Ghost of the base pose", &mut ghosts.0);
        let is_drawn = *gizmos == DebugGizmos::ALL;
        if row.lit_button("Solver lines", is_drawn) {
            *gizmos = if is_drawn { default() } else { DebugGizmos::ALL };
        }
    });
    page.heading(if room.address().is_some() {
        "Added to what you receive"
    } else {
        "The link, each way"
    });
    let Link { latency, jitter, loss, .. } = links.of(&room);
    for (label, value, per_unit, scale) in [
        ("Latency", latency, 1000.0, Scale([0.0, 1000.0], 10.0, "ms")),
        ("Jitter", jitter, 1000.0, Scale([0.0, 200.0], 5.0, "ms")),
        ("Loss", loss, 100.0, Scale([0.0, 50.0], 1.0, "%")),
    ] {
        let mut shown = *value * per_unit;
        page.slider(label, &mut shown, scale);
        *value = shown / per_unit;
    }
}

/// The last count of bytes sent and received, when it was taken, and the rates up to then.
#[derive(Default)]
struct Meter {
    bytes: [u64; 2],
    at: f32,
    per_second: [f32; 2],
}

fn write_figures(
    mut page: Page,
    peer: Res<LocalPeer>,
    rate: Res<FrameRate>,
    time: Res<Time<Real>>,
    mut meter: Local<Meter>,
) {
    let (traffic, now) = (peer.traffic(), time.elapsed_secs());
    if now - meter.at >= 1.0 {
        let bytes = [traffic.bytes_sent, traffic.bytes_received];
        let per_second =
            [0, 1].map(|way| bytes[way].saturating_sub(meter.bytes[way]) as f32 / (now - meter.at));
        *meter = Meter { bytes, at: now, per_second };
    }
    let [up, down] = meter.per_second.map(|bytes| bytes / 1000.0);
    let frames = rate.per_second.map_or("…".to_owned(), |rate| format!("{rate:.0}"));
    page.note(format!("{frames} frames/s · {up:.1} kB/s up · {down:.1} kB/s down"));
}
