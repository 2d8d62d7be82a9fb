//! Showing the local player's avatar to the room, and seeing the others'.

use bevy::prelude::*;
use handfast_transport::{Error, Wardrobe};

use super::{Door, Room};
use crate::players::RollCall;
use crate::{HandfastSystems, LocalPeer, LocalPlayer, Players, Problem, Wears};

/// Where other players' avatars are kept between meetings. By default, the user's cache folder.
#[derive(Resource, Debug, Deref, DerefMut)]
pub struct AvatarSharing(pub Wardrobe);

/// Write this when the user answers [`Problem::AvatarUnconfirmed`] by saying that they may show
/// their avatar to others. It is remembered for that file.
#[derive(Message, Clone, Copy, Debug, Default)]
pub struct ConfirmAvatar;

pub(super) fn plugin(app: &mut App) {
    if !app.world().contains_resource::<AvatarSharing>() {
        match Wardrobe::for_user() {
            Ok(wardrobe) => _ = app.insert_resource(AvatarSharing(wardrobe)),
            Err(error) => warn!("Avatars are not shared: {error}"),
        }
    }
    let systems = (
        offer.in_set(HandfastSystems::Receive).after(Door),
        collect.in_set(HandfastSystems::Show).after(RollCall),
    );
    app.add_message::<ConfirmAvatar>()
        .add_systems(PostUpdate, systems.run_if(resource_exists::<AvatarSharing>));
}

fn offer(
    wears: Single<Ref<Wears>, With<LocalPlayer>>,
    mut confirmations: MessageReader<ConfirmAvatar>,
    wardrobe: Res<AvatarSharing>,
    room: Res<Room>,
    mut peer: ResMut<LocalPeer>,
    mut problems: MessageWriter<Problem>,
    mut restarts: Local<u32>,
) {
    let confirmed = confirmations.read().last().and(wears.model());
    if let Some(Err(error)) = confirmed.map(|model| wardrobe.confirm(model.glb())) {
        problems.write(Problem::Network(error));
    }
    let restarted = std::mem::replace(&mut *restarts, peer.restarts) != peer.restarts;
    if room.address().is_none() || !(restarted || confirmed.is_some() || wears.is_changed()) {
        return;
    }
    let offer = wears.model().map(|model| wardrobe.offer(model.glb(), wears.licence())).transpose();
    peer.set_avatar(
        wears.skeleton(),
        offer.unwrap_or_else(|error| {
            problems.write(match error {
                Error::Unconfirmed => Problem::AvatarUnconfirmed,
                other => Problem::Network(other),
            });
            None
        }),
    );
}

fn collect(
    mut wardrobe: ResMut<AvatarSharing>,
    mut peer: ResMut<LocalPeer>,
    players: Res<Players>,
    mut figures: Query<&mut Wears>,
) {
    if let Some(outfit) = wardrobe.update(&mut peer)
        && let Some(mut wears) =
            players.get(&outfit.player).and_then(|&it| figures.get_mut(it).ok())
    {
        *wears = Wears(outfit.avatar);
    }
}
