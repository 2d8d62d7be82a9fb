//! Drawing bodies: skinned avatars and the mannequin.

mod budget;
mod face;
mod first_person;
mod pose;
mod render_errors;
mod spawn;
mod visibility;

use bevy::mesh::MeshTag;
use bevy::prelude::*;
use handfast::Expressions;
use handfast::ik::{Bone, Pose};

use crate::mannequin::MannequinCache;
use crate::{HandfastSystems, Wears, model, shading};
pub use budget::AvatarBudget;
pub use first_person::{FIRST_PERSON_LAYER, FirstPerson, THIRD_PERSON_LAYER};

/// Draws every [`Figure`]. It needs Bevy's rendering and PBR plugins.
pub struct FigurePlugin;

impl Plugin for FigurePlugin {
    fn build(&self, app: &mut App) {
        let frame = (
            (budget::allot, spawn::respawn_changed, update_fading).chain(),
            (visibility::mark_seen, face::animate, pose::solve).chain(),
            (pose::write, face::write_morphs, face::write_materials),
        );
        app.init_resource::<MannequinCache>()
            .init_resource::<AvatarBudget>()
            .add_plugins((model::plugin, shading::plugin))
            .add_systems(PostUpdate, frame.chain().in_set(HandfastSystems::Pose))
            .add_systems(PostUpdate, visibility::tell_peer.in_set(HandfastSystems::Receive))
            .add_systems(Update, first_person::assign_layers);
    }

    fn cleanup(&self, app: &mut App) {
        render_errors::install(app);
    }
}

/// A body that is drawn in its [`FigurePose`], as whatever it [`Wears`]. The mannequin stands in
/// while an avatar loads, and for one that has no mesh or cannot be drawn.
///
/// Each [`Player`](crate::Player) has one. Spawn your own to show any pose.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[require(Transform, Visibility, Wears, FigurePose, FigureExpressions, PersonalSpace)]
#[non_exhaustive]
pub struct Figure {
    /// Of the mannequin. If it is see-through, it shows only where it is clear of other bodies.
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

/// The face of a [`Figure`]. Blinking and gaze are added to it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Deref, DerefMut)]
pub struct FigureExpressions(pub Expressions);

/// Keeps a [`Figure`] out of the viewer's body: it fades away within this many metres of the
/// vertical line below the camera. At zero, the default, it fades only near the camera itself.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct PersonalSpace(pub f32);

/// The entities of a [`Figure`]'s bones. They are replaced whenever its look changes.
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

/// On each mesh of this figure.
#[derive(Component, Clone, Copy)]
#[require(MeshTag)]
struct PartOf(Entity);

fn update_fading(parts: Query<(&PartOf, &mut MeshTag)>, figures: Query<(&Figure, &PersonalSpace)>) {
    for (&PartOf(owner), mut tag) in parts {
        if let Ok((figure, space)) = figures.get(owner) {
            tag.set_if_neq(shading::fade_tag((!figure.worn).then_some(space.0)));
        }
    }
}
