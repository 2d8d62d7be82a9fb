//! Objects, walking and climbing, on every screen and over every kind of link.

mod carrying;
mod hands;
mod ownership;
mod refusals;
mod scripts;
mod walking;

use handfast::ik::Side;
use handfast::ik::glam::Vec3;
use handfast::interaction::ObjectView;
use handfast::scene::Scene;
use handfast::sim::{Link, Replay};
use handfast::{Hold, Peer, PlayerId, Settings, Target};

const ADA: PlayerId = PlayerId(0);
const BEN: PlayerId = PlayerId(1);
/// A grab has blended in after this many seconds.
const BLEND: f64 = 0.35;

/// 0, 200, 500 and 1000 ms, each clean and with 10% loss.
fn links() -> impl Iterator<Item = Link> {
    [0.0, 0.2, 0.5, 1.0].into_iter().flat_map(|latency| {
        [0.0, 0.1].map(|loss| {
            let mut link = Link::with_latency(latency);
            (link.loss, link.seed) = (loss, 1);
            link
        })
    })
}

fn describe(link: Link) -> String {
    format!("{:4} ms, {:2}% loss", link.latency * 1000.0, link.loss * 100.0)
}

fn shipped(name: &str) -> Scene {
    Scene::open(format!("{}/scenes/{name}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn written(text: &str) -> Scene {
    Scene::parse("test.toml", text).unwrap_or_else(|error| panic!("{error}"))
}

/// Plays a scene, and shows `watch` every screen in every frame. No two clocks agree.
fn play(scene: &Scene, link: Link, mut watch: impl FnMut(f64, &Peer)) -> Replay {
    let mut replay = Replay::new(scene, link, &Settings::default());
    for player in 0..scene.actors().len() as u64 {
        replay.room_mut().set_clock(PlayerId(player), 1234.5 * player as f64, 1.0);
    }
    while let Some(now) = replay.step() {
        replay.screens().for_each(|(_, screen)| watch(now, screen));
    }
    replay
}

/// The first object on a screen.
fn thing(screen: &Peer) -> ObjectView<'_> {
    screen.objects().iter().next().unwrap()
}

fn palm(screen: &Peer, player: PlayerId, side: Side) -> Option<Vec3> {
    screen.player(player).map(|player| player.shown.palm(player.skeleton, side).position)
}

/// Where a hand has grabbed an object, in the world.
fn grip(screen: &Peer, player: PlayerId, side: Side) -> Option<Vec3> {
    let Hold::Grabbed { target: Target::Object(id), placement, .. } =
        screen.player(player)?.holds[side]
    else {
        return None;
    };
    screen.objects().get(id).map(|view| view.pose() * (placement.position * view.scale()))
}
