//! Which avatar an entity wears, and reading one from a file.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use handfast::avatars::{self, Avatar, Options};

use crate::{HandfastSystems, LocalPeer, LocalPlayer, Problem};

/// The avatar of a [`LocalPlayer`], [`Partner`](crate::Partner), [`Player`](crate::Player) or
/// [`Figure`](crate::Figure). By default, the mannequin.
#[derive(Component, Clone, Debug, Deref)]
pub struct Wears(pub Arc<Avatar>);

impl Wears {
    /// Wears this avatar, or the mannequin in the proportions of this skeleton.
    pub fn new(avatar: impl Into<Avatar>) -> Self {
        Self(Arc::new(avatar.into()))
    }
}

impl Default for Wears {
    fn default() -> Self {
        static MANNEQUIN: LazyLock<Wears> = LazyLock::new(|| Wears::new(Avatar::mannequin()));
        MANNEQUIN.clone()
    }
}

/// Equal only to its own clones.
impl PartialEq for Wears {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A VRM, glTF or GLB file to wear: any path, not only an asset's.
///
/// It is read in the background, and then replaces the entity's [`Wears`] or raises a [`Problem`].
#[derive(Component, Clone, Debug)]
#[require(Wears)]
pub struct AvatarFile(pub PathBuf);

impl AvatarFile {
    /// The file at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }
}

#[derive(Component)]
struct Reading(Task<Result<Avatar, avatars::Error>>);

pub(crate) fn plugin(app: &mut App) {
    let read = (start_reading, finish_reading).chain().before(HandfastSystems::Track);
    app.add_systems(PostUpdate, (read, wear.in_set(HandfastSystems::Receive)));
}

fn start_reading(files: Query<(Entity, &AvatarFile), Changed<AvatarFile>>, mut commands: Commands) {
    for (entity, AvatarFile(path)) in &files {
        let path = path.clone();
        let open = async move { Avatar::open(path, &Options::default()) };
        commands.entity(entity).insert(Reading(AsyncComputeTaskPool::get().spawn(open)));
    }
}

fn finish_reading(readers: Query<(Entity, &mut Reading, &mut Wears)>, mut commands: Commands) {
    for (entity, mut reading, mut wears) in readers {
        match check_ready(&mut reading.0) {
            None => continue,
            Some(Ok(avatar)) => *wears = Wears::new(avatar),
            Some(Err(error)) => {
                commands.write_message(Problem::Avatar { entity, reason: error.to_string() });
            }
        }
        commands.entity(entity).remove::<Reading>();
    }
}

fn wear(wears: Single<&Wears, (With<LocalPlayer>, Changed<Wears>)>, mut peer: ResMut<LocalPeer>) {
    if peer.skeleton() != wears.skeleton() {
        peer.set_skeleton(wears.skeleton());
    }
}
