//! A node-and-link graph that everyone in a room can move, turn and scale with two hands.
//! Taking a node and letting go without moving highlights it, also for those who join later.
//!
//! ```sh
//! cargo run --release -p handfast-app --example shared_graph -- --host 0.0.0.0:3536 links.csv
//! ```
//!
//! The room and its controls are the app's. All that is shared is one [`Grabbable`] and a key of
//! the room's state for each highlighted node.

mod graph;
mod layout;

use std::path::PathBuf;
use std::process::ExitCode;

use bevy::prelude::*;
use bevy_handfast::ObjectState;
use bevy_handfast::handfast::Hold;
use bevy_handfast::handfast::interaction::Surface;
use bevy_handfast::prelude::*;
use clap::Parser;
use handfast_app::{Labels, Notices, Options};

use graph::Graph;

const CENTRE: Vec3 = Vec3::new(0.0, 1.35, 0.42);
/// Of the whole graph and of a node, before any scaling, in metres.
const RADIUS: f32 = 0.28;
const NODE_RADIUS: f32 = 0.018;
/// A hand that moves less than this many metres while it holds a node has only tapped it.
const TAP: f32 = 0.04;
/// With more nodes than this, only those that are highlighted are named.
const MOST_LABELS: usize = 40;

/// A graph that several people handle together
#[derive(Parser)]
struct Command {
    /// A CSV file with the columns source and target; without one, Handfast's own crates
    file: Option<PathBuf>,
    /// Print the links as they were understood, and exit
    #[arg(long)]
    print_links: bool,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let Command { file, print_links, options } = Command::parse();
    let graph = file.map_or_else(|| Ok(Graph::sample()), |path| Graph::open(&path));
    if print_links {
        let printed =
            graph.map(|graph| print!("{graph}")).map_err(|error| eprintln!("error: {error}"));
        return printed.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    handfast_app::run(&options, move |app: &mut App| {
        let graph = graph.clone().unwrap_or_else(|error| {
            app.world_mut().resource_mut::<Notices>().warn(format!("{error}. This is the sample"));
            Graph::sample()
        });
        let places = layout::spread(&graph).into_iter().map(|place| place * RADIUS).collect();
        app.insert_resource(Model {
            name: format!("graph {:016x}", graph.digest()),
            graph,
            nodes: Nodes(places),
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, (highlight_taps, paint).chain())
        .add_systems(PostUpdate, draw_lines.after(HandfastSystems::Show));
    })
}

#[derive(Resource)]
struct Model {
    /// The same wherever the same graph was loaded, so that different ones do not mix.
    name: String,
    graph: Graph,
    nodes: Nodes,
}

impl Model {
    fn key(&self, node: usize) -> String {
        format!("{}/{node}", self.name)
    }
}

/// The centres of the nodes, which are what hands lie on.
#[derive(Clone, Debug)]
struct Nodes(Vec<Vec3>);

impl Nodes {
    fn nearest(&self, point: Vec3) -> usize {
        let distance = |&node: &usize| self.0[node].distance_squared(point);
        (0..self.0.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }
}

impl Surface for Nodes {
    fn distance(&self, point: Vec3) -> f32 {
        self.0[self.nearest(point)].distance(point) - NODE_RADIUS
    }

    fn bounding_radius(&self) -> f32 {
        RADIUS + NODE_RADIUS
    }
}

#[derive(Component)]
struct Whole;

#[derive(Component)]
struct Ball {
    node: usize,
    is_lit: bool,
}

/// Of a plain node, and of a highlighted one.
#[derive(Resource)]
struct Colors([Handle<StandardMaterial>; 2]);

fn spawn(
    model: Res<Model>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) -> Result {
    let mut held = Grabbable::new(&model.name, Shape::custom(model.nodes.clone())?);
    held.object.two_handed_scale = Some([0.3, 8.0]);
    held.object.label = "graph".into();
    let whole = commands.spawn((Whole, held, Transform::from_translation(CENTRE))).id();

    let colors =
        [Color::srgb(0.2, 0.4, 0.9), Color::srgb(1.0, 0.1, 0.6)].map(|it| materials.add(it));
    let look = (
        Mesh3d(meshes.add(Sphere::new(NODE_RADIUS).mesh().uv(16, 10))),
        MeshMaterial3d(colors[0].clone()),
    );
    for (node, &place) in model.nodes.0.iter().enumerate() {
        commands.spawn((
            ChildOf(whole),
            Ball { node, is_lit: false },
            look.clone(),
            Transform::from_translation(place),
        ));
    }
    commands.insert_resource(Colors(colors));
    Ok(())
}

fn highlight_taps(
    whole: Single<&ObjectState, With<Whole>>,
    model: Res<Model>,
    mut peer: ResMut<LocalPeer>,
    mut taps: Local<[Option<(usize, Vec3)>; 2]>,
) -> Result {
    let has_both_hands =
        peer.own_holds().iter().all(|it| it.hold.held() == Some(Target::Object(whole.id)));
    for side in Side::BOTH {
        let Some(palm) = peer.player(peer.id()).map(|me| me.base.palm(me.skeleton, side).position)
        else {
            continue;
        };
        match peer.own_holds()[side].hold {
            Hold::Grabbed { target, placement, .. } if target == Target::Object(whole.id) => {
                let (_, began) =
                    taps[side].get_or_insert((model.nodes.nearest(placement.position), palm));
                // Once it has moved, coming back does not make it a tap again.
                let is_tap = began.distance(palm) < TAP && !has_both_hands;
                *began = if is_tap { *began } else { Vec3::INFINITY };
            }
            _ => {
                if let Some((node, _)) = taps[side].take().filter(|(_, began)| began.is_finite()) {
                    let value = peer.state(&model.key(node)).is_none().then_some(&b"lit"[..]);
                    peer.set_state(&model.key(node), value)?;
                }
            }
        }
    }
    Ok(())
}

fn paint(
    balls: Query<(&mut Ball, &mut Transform, &mut MeshMaterial3d<StandardMaterial>)>,
    model: Res<Model>,
    colors: Res<Colors>,
    peer: Res<LocalPeer>,
) {
    for (mut ball, mut transform, mut material) in balls {
        let is_lit = peer.state(&model.key(ball.node)).is_some();
        if std::mem::replace(&mut ball.is_lit, is_lit) != is_lit {
            material.0 = colors.0[usize::from(is_lit)].clone();
            transform.scale = Vec3::splat(if is_lit { 1.5 } else { 1.0 });
            info!(
                "{} is {}",
                model.graph.names[ball.node],
                if is_lit { "highlighted" } else { "plain" }
            );
        }
    }
}

fn draw_lines(
    whole: Single<&Transform, With<Whole>>,
    balls: Query<&Ball>,
    model: Res<Model>,
    peer: Res<LocalPeer>,
    mut labels: ResMut<Labels>,
    mut gizmos: Gizmos,
) {
    let at = |node: usize| whole.transform_point(model.nodes.0[node]);
    for &[from, to] in &model.graph.links {
        gizmos.line(at(from), at(to), Color::srgb(0.15, 0.17, 0.25));
    }
    let reader = peer.player(peer.id()).map_or(CENTRE + Vec3::Z, |me| me.base[Bone::Head].position);
    let facing = Transform::IDENTITY.looking_to(whole.translation - reader, Vec3::Y).rotation;
    for ball in balls.iter().filter(|ball| ball.is_lit || model.nodes.0.len() <= MOST_LABELS) {
        let above = at(ball.node) + Vec3::Y * 2.2 * NODE_RADIUS * whole.scale.y;
        labels.fixed(&model.graph.names[ball.node], above, facing, 0.022 * whole.scale.y);
    }
}
