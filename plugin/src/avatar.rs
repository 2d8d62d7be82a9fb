//! Which avatar an entity wears, and reading one from a file.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use handfast::avatars::{self, Avatar, Model, Options};
use handfast::net::{AvatarAnswer, AvatarRefusal};

use crate::model::Models;
use crate::{AvatarSharing, HandfastSystems, LocalPeer, LocalPlayer, Player, Problem};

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
/// It is read and decoded in the background. Then it replaces the entity's [`Wears`] and raises
/// [`AvatarWorn`], or else raises a [`Problem`] and the entity keeps what it wore.
#[derive(Component, Clone, Debug)]
#[require(Wears)]
pub struct AvatarFile(pub PathBuf);

impl AvatarFile {
    /// The file at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }
}

/// An entity now wears its [`AvatarFile`].
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AvatarWorn {
    /// Which.
    pub entity: Entity,
}

/// Write this when the user answers [`Problem::AvatarRestricted`] by saying that they may wear
/// that avatar and show it to others. It is remembered for that file.
#[derive(Message, Clone, Copy, Debug, Default)]
pub struct ConfirmWearing;

/// On a figure that is drawn as the mannequin although its avatar has a model.
#[derive(Component, Clone, PartialEq)]
pub(crate) struct NotDrawn {
    /// What the wearer is told.
    pub refusal: AvatarRefusal,
    /// What the viewer is told.
    pub reason: String,
}

/// How far an [`AvatarFile`] has come.
#[derive(Component)]
enum Loading {
    Reading(Task<Result<Avatar, avatars::Error>>),
    AwaitingPermission(Wears),
    Decoding(Wears),
}

pub(crate) fn plugin(app: &mut App) {
    let load = (start_reading, finish_reading, confirm, finish_decoding).chain();
    app.add_message::<AvatarWorn>()
        .add_message::<ConfirmWearing>()
        .add_observer(|removed: On<Remove, AvatarFile>, mut commands: Commands| {
            commands.entity(removed.entity).try_remove::<Loading>();
        })
        .add_systems(PostUpdate, load.before(HandfastSystems::Track))
        .add_systems(PostUpdate, wear.in_set(HandfastSystems::Receive))
        .add_systems(PostUpdate, report_not_drawn.after(HandfastSystems::Pose));
}

fn start_reading(files: Query<(Entity, &AvatarFile), Changed<AvatarFile>>, mut commands: Commands) {
    for (entity, AvatarFile(path)) in &files {
        let path = path.clone();
        let open = async move { Avatar::open(path, &Options::default()) };
        commands.entity(entity).insert(Loading::Reading(AsyncComputeTaskPool::get().spawn(open)));
    }
}

fn finish_reading(
    files: Query<(Entity, &AvatarFile, &mut Loading, Has<LocalPlayer>)>,
    wardrobe: Option<Res<AvatarSharing>>,
    mut commands: Commands,
) {
    for (entity, file, mut loading, is_local) in files {
        let Loading::Reading(task) = &mut *loading else { continue };
        let avatar = match check_ready(task) {
            None => continue,
            Some(Ok(avatar)) => avatar,
            Some(Err(error)) => {
                give_up(&mut commands, entity, error.to_string());
                continue;
            }
        };
        if let Some(Err(error)) = avatar.model().map(Model::check_drawable) {
            give_up(&mut commands, entity, format!("{}: {error}", file.0.display()));
            continue;
        }
        let is_confirmed =
            |model: &Model| wardrobe.as_ref().is_some_and(|it| it.is_confirmed(model.glb()));
        let is_restricted = is_local
            && avatar.licence().anyone_may_wear() == Some(false)
            && !avatar.model().is_none_or(is_confirmed);
        *loading = match avatar.licence().question().filter(|_| is_restricted) {
            Some(question) => {
                commands.write_message(Problem::AvatarRestricted { question });
                Loading::AwaitingPermission(Wears::new(avatar))
            }
            None => Loading::Decoding(Wears::new(avatar)),
        };
    }
}

fn confirm(
    mut confirmations: MessageReader<ConfirmWearing>,
    loading: Option<Single<&mut Loading, With<LocalPlayer>>>,
    wardrobe: Option<Res<AvatarSharing>>,
    mut problems: MessageWriter<Problem>,
) {
    if let (Some(_), Some(mut loading)) = (confirmations.read().last(), loading)
        && let Loading::AwaitingPermission(wears) = &**loading
    {
        let stored = wardrobe.zip(wears.model()).map(|(it, model)| it.confirm(model.glb()));
        problems.write_batch(stored.and_then(Result::err).map(Problem::Network));
        **loading = Loading::Decoding(wears.clone());
    }
}

/// An app that draws nothing has no [`Models`], and nothing to wait for.
fn finish_decoding(
    files: Query<(Entity, &AvatarFile, &Loading, &mut Wears)>,
    mut models: Option<ResMut<Models>>,
    mut commands: Commands,
) {
    for (entity, file, loading, mut wears) in files {
        let Loading::Decoding(new) = loading else { continue };
        match models.as_mut().filter(|_| new.model().is_some()).map(|it| it.request(new)) {
            Some(None) => {}
            Some(Some(Err(reason))) => {
                give_up(&mut commands, entity, format!("{}: {reason}", file.0.display()));
            }
            None | Some(Some(Ok(_))) => {
                *wears = new.clone();
                commands.write_message(AvatarWorn { entity });
                commands.entity(entity).remove::<Loading>();
            }
        }
    }
}

fn give_up(commands: &mut Commands, entity: Entity, reason: String) {
    commands.write_message(Problem::Avatar { entity, reason });
    commands.entity(entity).remove::<Loading>();
}

fn wear(wears: Single<&Wears, (With<LocalPlayer>, Changed<Wears>)>, mut peer: ResMut<LocalPeer>) {
    if peer.skeleton() != wears.skeleton() {
        peer.set_skeleton(wears.skeleton());
    }
}

/// Tells the user why an avatar is not drawn, and its wearer too. The wearer also hears when it is
/// drawn again.
fn report_not_drawn(
    hidden: Query<(Entity, &NotDrawn, Option<&Player>), Changed<NotDrawn>>,
    mut restored: RemovedComponents<NotDrawn>,
    players: Query<(&Player, &Wears)>,
    mut peer: ResMut<LocalPeer>,
    mut problems: MessageWriter<Problem>,
) {
    for (player, wears) in players.iter_many(restored.read()) {
        if wears.model().is_some() {
            peer.answer_avatar(player.id(), AvatarAnswer::Have);
        }
    }
    for (entity, not_drawn, player) in &hidden {
        let NotDrawn { refusal, reason } = not_drawn.clone();
        match player.map(Player::id).filter(|&id| id != peer.id()) {
            Some(player) => {
                peer.answer_avatar(player, AvatarAnswer::Refuse(refusal));
                problems.write(Problem::AvatarHidden { player, reason })
            }
            None => problems.write(Problem::Avatar { entity, reason }),
        };
    }
}
