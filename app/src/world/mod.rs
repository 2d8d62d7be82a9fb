//! The place: its architecture, its mirror and the things in it.

mod hall;
mod meshes;
mod mirror;
mod physics;
mod props;
pub mod quality;

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;
use bevy_handfast::ScenePlayback;
use bevy_handfast::handfast::net;
use bevy_handfast::prelude::*;

use crate::base::{Spot, Stage};
use crate::ui::Sheet;
pub use meshes::mesh_of;
pub use mirror::Viewer;
pub use physics::{Solids, Throw};
pub use props::toys;

/// Where the player starts, facing the partner and the mirror.
pub const HOME: Spot = Spot { floor: Vec3::new(0.0, 0.0, 1.0), heading: Some(0.0) };
pub const BEFORE_MIRROR: Spot = Spot { floor: Vec3::new(-1.0, 0.0, -1.3), heading: Some(0.0) };
/// The room's state under this key is the version, the venue, and how often it was reset.
const KEY: &str = "app/venue";
const VERSION: u8 = 1;

pub fn plugin(app: &mut App) {
    let rebuild = (clear, hall::build).chain().in_set(Rebuild);
    app.init_resource::<Layout>()
        .add_plugins((meshes::plugin, mirror::plugin, physics::plugin, props::plugin))
        .add_plugins(quality::plugin)
        .configure_sets(Update, Rebuild.run_if(resource_changed::<Layout>).before(Stage::Read))
        .add_systems(Update, (follow_room.before(Rebuild), rebuild));
}

/// Places for newcomers: opposite [`HOME`], and then in a ring that faces inwards.
pub fn seats() -> impl Iterator<Item = Spot> {
    let middle = HOME.floor / 2.0;
    let ring = |count: u8, radius: f32| {
        (0..count).map(move |n| (TAU * f32::from(n) / f32::from(count), radius))
    };
    [(PI, middle.z)].into_iter().chain(ring(12, 1.8)).chain(ring(20, 2.8)).map(
        move |(heading, radius)| Spot {
            floor: middle + Quat::from_rotation_y(heading) * Vec3::Z * radius,
            heading: Some(heading),
        },
    )
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Venue {
    /// By day, with a ladder and things to throw.
    #[default]
    Studio,
    /// At dusk, with the floor cleared.
    Ballroom,
    /// An open floor, wide enough for any scene.
    Terrace,
}

impl Venue {
    const ALL: [(Self, &str); 3] =
        [(Self::Studio, "Studio"), (Self::Ballroom, "Ballroom"), (Self::Terrace, "Terrace")];
}

/// How the room is furnished, which is the same for everyone in it.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    venue: Venue,
    /// Part of every object's name, so that what became of the last ones does not carry over.
    resets: u8,
}

impl Layout {
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let &[VERSION, venue, resets] = bytes else { return None };
        Some(Self { venue: Venue::ALL.get(usize::from(venue))?.0, resets })
    }

    pub fn write_controls(
        mut self,
        sheet: &mut Sheet,
        peer: &mut LocalPeer,
    ) -> Result<(), net::Error> {
        let before = self.venue;
        sheet.choice(&mut self.venue, &Venue::ALL);
        if sheet.button("Put everything back") || self.venue != before {
            peer.set_state(KEY, Some(&[VERSION, self.venue as u8, self.resets.wrapping_add(1)]))?;
            // Only spawned objects can be deleted, such as the props that players leave behind.
            let ids: Vec<_> = peer.objects().iter().map(|object| object.id()).collect();
            ids.into_iter().for_each(|id| _ = peer.objects_mut().delete(id));
        }
        Ok(())
    }
}

/// The systems that furnish a new [`Layout`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Rebuild;

/// On all that goes when the [`Layout`] changes.
#[derive(Component)]
struct Furnishing;

fn follow_room(
    peer: Res<LocalPeer>,
    scene: Option<Res<ScenePlayback>>,
    mut layout: ResMut<Layout>,
) {
    let usual = Layout { venue: scene.map_or(Venue::Studio, |_| Venue::Terrace), resets: 0 };
    layout.set_if_neq(peer.state(KEY).and_then(Layout::from_bytes).unwrap_or(usual));
}

fn clear(
    furnishings: Query<Entity, With<Furnishing>>,
    layout: Res<Layout>,
    mut commands: Commands,
) {
    furnishings.iter().for_each(|entity| commands.entity(entity).despawn());
    info!("The room is the {:?}", layout.venue);
}
