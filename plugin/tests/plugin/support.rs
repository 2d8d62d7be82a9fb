//! Apps that are stepped by hand.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use bevy::app::{PluginGroupBuilder, TerminalCtrlCHandlerPlugin};
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::settings::WgpuSettings;
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_handfast::handfast::ik::{Isometry, Pose, Skeleton};
use bevy_handfast::handfast::{Input, Peer, Settings};
use bevy_handfast::prelude::*;
use bevy_handfast::{DebugPlugin, FigureBones, FigurePlugin, Partner};

pub const FRAME: Duration = Duration::from_micros(11_111);
pub const PARTNER: PlayerId = PlayerId(7);
/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn avatar_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/avatars").join(name)
}

/// Handfast without what draws.
pub fn undrawn() -> PluginGroupBuilder {
    HandfastPlugins.build().disable::<FigurePlugin>().disable::<DebugPlugin>()
}

/// A server's worth of Bevy.
pub fn bare(handfast: PluginGroupBuilder) -> App {
    start((MinimalPlugins, TransformPlugin, handfast))
}

/// All of Bevy, but for a window.
pub fn windowless() -> PluginGroupBuilder {
    let window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    (DefaultPlugins.set(window).disable::<WinitPlugin>())
        .disable::<TerminalCtrlCHandlerPlugin>()
        .disable::<PipelinedRenderingPlugin>()
}

/// Figures are spawned, posed and culled, but never reach a graphics driver.
pub fn without_graphics() -> App {
    let render_creation = WgpuSettings { backends: None, ..default() }.into();
    let bevy =
        windowless().disable::<LogPlugin>().set(RenderPlugin { render_creation, ..default() });
    start((bevy, HandfastPlugins))
}

/// An app with a local player, whose every update is one [`FRAME`] until told otherwise.
pub fn start<M>(plugins: impl bevy::app::Plugins<M>) -> App {
    let mut app = App::new();
    app.add_plugins(plugins).insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    keep::<Problem>(&mut app);
    app.world_mut().spawn(LocalPlayer::default());
    while app.plugins_state() == bevy::app::PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
    // On a busy machine, handing each system to another thread takes far longer than running it.
    for app in app.sub_apps_mut().iter_mut() {
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }
    app
}

#[derive(Resource)]
struct Kept<M>(Vec<M>);

/// Keeps these messages for [`Testing::take`].
pub fn keep<M: Message + Clone>(app: &mut App) {
    app.insert_resource(Kept::<M>(Vec::new())).add_systems(
        Last,
        |mut messages: MessageReader<M>, mut kept: ResMut<Kept<M>>| {
            kept.0.extend(messages.read().cloned())
        },
    );
}

pub trait Testing {
    /// Makes each update last this many frames, where a test need not see them all.
    fn stride(&mut self, frames: u32);
    fn play(&mut self, seconds: f32);
    /// Updates until something that happens in the background has.
    fn wait(&mut self, what: &str, is_done: impl FnMut(&mut App) -> bool);
    fn take<M: Message>(&mut self) -> Vec<M>;
    fn peer(&self) -> &Peer;
    fn local(&mut self) -> EntityWorldMut<'_>;
    fn controls(&mut self) -> Mut<'_, LocalPlayer>;
    fn figure(&self, player: PlayerId) -> Option<EntityRef<'_>>;
    /// Whether the player is drawn as a file's meshes.
    fn is_dressed(&self, player: PlayerId) -> bool;
    fn drawn(&self, player: PlayerId, bone: Bone) -> Option<GlobalTransform>;
    fn palm(&self, player: PlayerId, side: Side) -> Isometry;
}

impl Testing for App {
    fn stride(&mut self, frames: u32) {
        self.insert_resource(TimeUpdateStrategy::ManualDuration(frames * FRAME));
    }

    fn play(&mut self, seconds: f32) {
        let now = |app: &App| app.world().resource::<Time<Real>>().elapsed_secs();
        let end = now(self) + seconds;
        while now(self) < end {
            self.update();
        }
    }

    fn wait(&mut self, what: &str, mut is_done: impl FnMut(&mut App) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < PATIENCE, "no {what}; {:?}", self.take::<Problem>());
            std::thread::sleep(FRAME);
            self.update();
        }
    }

    fn take<M: Message>(&mut self) -> Vec<M> {
        std::mem::take(&mut self.world_mut().resource_mut::<Kept<M>>().0)
    }

    fn peer(&self) -> &Peer {
        self.world().resource::<LocalPeer>()
    }

    fn local(&mut self) -> EntityWorldMut<'_> {
        let world = self.world_mut();
        let entity = world.query_filtered::<Entity, With<LocalPlayer>>().single(world).unwrap();
        world.entity_mut(entity)
    }

    fn controls(&mut self) -> Mut<'_, LocalPlayer> {
        self.local().into_mut().unwrap()
    }

    fn figure(&self, player: PlayerId) -> Option<EntityRef<'_>> {
        Some(self.world().entity(*self.world().resource::<Players>().get(&player)?))
    }

    fn is_dressed(&self, player: PlayerId) -> bool {
        self.figure(player)
            .and_then(|it| it.get::<FigureBones>())
            .is_some_and(|it| !it.is_mannequin())
    }

    fn drawn(&self, player: PlayerId, bone: Bone) -> Option<GlobalTransform> {
        self.world().get(self.figure(player)?.get::<FigureBones>()?.get(bone)?).copied()
    }

    fn palm(&self, player: PlayerId, side: Side) -> Isometry {
        let player = self.peer().player(player).unwrap();
        player.shown.palm(player.skeleton, side)
    }
}

pub fn t_pose() -> Pose {
    Pose::rest(&Skeleton::mannequin())
}

/// Both stand in a T-pose, the partner to the local player's left with the hands 20 cm apart.
pub fn add_partner(app: &mut App) -> Entity {
    app.controls().body = Body::Pose(t_pose());
    let mut partner = Partner::new(Peer::new(PARTNER, &Skeleton::mannequin(), Settings::default()));
    partner.input = Input::pose(t_pose());
    partner.input.origin = Isometry::new(Vec3::new(1.3, 0.0, 0.2), Quat::IDENTITY);
    app.world_mut().spawn(partner).id()
}

/// Every entity below `root` that has a name.
pub fn named_nodes(app: &App, root: Entity) -> BTreeMap<String, Entity> {
    let children = app.world().get::<Children>(root).into_iter().flatten();
    let own = app.world().get::<Name>(root).map(|name| (name.to_string(), root));
    children.flat_map(|&child| named_nodes(app, child)).chain(own).collect()
}

/// Runs the calling test again in a network namespace of its own, which has a link to nowhere
/// since WebRTC ignores loopback. `enter` is a shell's words before the program, which is `$0`.
/// Returns whether this is that second run.
pub fn is_isolated(enter: &str, program: impl FnOnce() -> PathBuf) -> bool {
    const MARK: &str = "HANDFAST_ISOLATED";
    const NETWORK: &str = "ip link set lo up && ip link add v0 type veth peer name v1 \
        && ip addr add 10.77.0.1/24 dev v0 && ip link set v0 up && ip link set v1 up \
        && ip route add 224.0.0.0/4 dev v0";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let output = Command::new("unshare")
        .args(["--net", "sh", "-c", &format!("{NETWORK} && exec {enter} \"$0\" \"$@\"")])
        .arg(program())
        .args([std::thread::current().name().unwrap(), "--exact", "--ignored", "--nocapture"])
        .env(MARK, "1")
        .output()
        .expect("unshare runs");
    let [said, logged] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    println!("{said}\n{logged}");
    assert!(output.status.success() && said.contains("1 passed"));
    false
}
