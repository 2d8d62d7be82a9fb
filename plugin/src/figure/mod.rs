//! Drawing bodies: skinned avatars and the mannequin.

mod fade;
mod first_person;
mod model;
mod mtoon;
mod pose;
mod seen;

use bevy::camera::visibility::{DynamicSkinnedMeshBounds, RenderLayers};
use bevy::light::NotShadowCaster;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use handfast::ik::{Bone, Pose};

use crate::mannequin::{self, Mannequins};
use crate::{HandfastSystems, Wears};
pub use first_person::{FIRST_PERSON_LAYER, FirstPerson, THIRD_PERSON_LAYER};
use pose::{Joint, Poser};

/// Draws every [`Figure`]. It needs Bevy's rendering and glTF plugins, and adds those of `bevy_vrm`.
pub struct FigurePlugin;

impl Plugin for FigurePlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<bevy_vrm::VrmPlugin>() {
            app.add_plugins(bevy_vrm::VrmPlugins);
        }
        let frame =
            (dress, model::spawn_loaded, seen::notice, pose::solve, pose::write, fade::all());
        app.init_resource::<Mannequins>()
            .add_plugins((fade::plugin, model::plugin))
            .add_systems(PostUpdate, frame.chain().in_set(HandfastSystems::Pose))
            .add_systems(PostUpdate, seen::tell_peer.in_set(HandfastSystems::Receive))
            .add_systems(Update, (first_person::assign_layers, mtoon::choose_sun));
    }
}

/// A body that is drawn in its [`FigurePose`], as whatever it [`Wears`]. The mannequin stands in
/// while an avatar loads, and for one that has no mesh.
///
/// Each [`Player`](crate::Player) has one. Spawn your own to show any pose.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[require(Transform, Visibility, Wears, FigurePose)]
#[non_exhaustive]
pub struct Figure {
    /// Of the mannequin. It may be see-through.
    pub color: Color,
    /// Whether only the mannequin's head and hands are drawn.
    pub head_and_hands: bool,
    /// Whether the user is inside it. Its head is then hidden from [`FirstPerson`] cameras; every
    /// other figure fades within 30 cm of a camera.
    pub worn: bool,
}

impl Default for Figure {
    fn default() -> Self {
        Self { color: Color::srgb(0.8, 0.76, 0.7), head_and_hands: false, worn: false }
    }
}

/// The pose of a [`Figure`], in the space of its `Transform`. Without one, nothing is drawn.
#[derive(Component, Clone, Debug, Default)]
pub struct FigurePose(pub Option<Pose>);

/// The entities of a [`Figure`]'s bones. They are replaced whenever it is dressed anew.
#[derive(Component, Debug)]
pub struct FigureBones {
    /// The child of the figure that all that is drawn hangs from.
    root: Entity,
    bones: [Option<Entity>; Bone::COUNT],
    is_mannequin: bool,
}

impl FigureBones {
    /// The entity at a bone's joint, if the avatar has that bone. Its axes are those of the file.
    pub fn get(&self, bone: Bone) -> Option<Entity> {
        self.bones[bone as usize]
    }

    /// Whether these are the bones of the mannequin, not of a file.
    pub fn is_mannequin(&self) -> bool {
        self.is_mannequin
    }
}

/// What a figure was last dressed as.
#[derive(Component, PartialEq)]
struct Dressed(Figure, Wears);

/// On each mesh of this figure.
#[derive(Component, Clone)]
struct PartOf(Entity);

type Redressed = Or<(Changed<Figure>, Changed<Wears>)>;
type Outfit<'a> = (Option<&'a Dressed>, Option<&'a FigureBones>, Option<&'a model::Awaited>);

fn dress(
    figures: Query<(Entity, &Figure, &Wears, Outfit), Redressed>,
    mut mannequins: mannequin::Workshop,
    mut models: model::Loader,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    for (entity, &figure, wears, (dressed, bones, awaited)) in &figures {
        let wanted = Dressed(figure, wears.clone());
        if dressed == Some(&wanted) {
            continue;
        }
        let old = [bones.map(|bones| bones.root), awaited.and_then(|awaited| awaited.root)];
        old.into_iter().flatten().for_each(|root| commands.entity(root).despawn());

        let skin = mannequins.skin(wears.skeleton(), figure.head_and_hands);
        let material = materials.add(mannequin::material(figure.color));
        let bones = spawn_mannequin(&mut commands, entity, figure, skin, material);
        let mut entity = commands.entity(entity);
        entity.insert((wanted, bones, Poser::mannequin())).remove::<model::Awaited>();
        if let Some(awaited) = wears.model().filter(|_| !figure.head_and_hands) {
            entity.insert(models.load(wears, awaited));
        }
    }
}

fn spawn_mannequin(
    commands: &mut Commands,
    owner: Entity,
    figure: Figure,
    skin: mannequin::Skin,
    material: Handle<StandardMaterial>,
) -> FigureBones {
    let root = commands.spawn((ChildOf(owner), Transform::IDENTITY, Visibility::Hidden)).id();
    let joints: Vec<Entity> = (0..mannequin::JOINT_COUNT)
        .map(|index| commands.spawn((ChildOf(root), Joint { figure: owner, index })).id())
        .collect();
    let bones = Bone::ALL.map(|bone| Some(joints[bone as usize]));
    let skinned = SkinnedMesh { inverse_bindposes: skin.inverse_bindposes, joints };
    for (mesh, is_head) in [(skin.head, true), (skin.rest, false)] {
        let drawn = (Mesh3d(mesh), MeshMaterial3d(material.clone()), DynamicSkinnedMeshBounds);
        commands
            .spawn((ChildOf(root), PartOf(owner), skinned.clone(), drawn))
            .insert_if(fade::Fades, || !figure.worn)
            .insert_if(RenderLayers::layer(THIRD_PERSON_LAYER), || figure.worn && is_head)
            .insert_if(NotShadowCaster, || !figure.color.is_fully_opaque());
    }
    FigureBones { root, bones, is_mannequin: true }
}
