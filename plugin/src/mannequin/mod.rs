//! The built-in body, made to measure for any skeleton.

mod body;
mod loft;

use bevy::ecs::system::SystemParam;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use handfast::ik::Skeleton;

use crate::to_transform;
pub(crate) use body::{JOINT_COUNT, joints};

/// How many builds are kept for the next player who has the same.
const KEPT: usize = 16;

/// The head is a mesh of its own, so that its wearer can do without it.
#[derive(Clone)]
pub(crate) struct Skin {
    pub head: Handle<Mesh>,
    pub rest: Handle<Mesh>,
    pub inverse_bindposes: Handle<SkinnedMeshInverseBindposes>,
}

/// The latest skins, each with its skeleton and whether it is only a head and hands.
#[derive(Resource, Default)]
pub(crate) struct Mannequins(Vec<(Skeleton, bool, Skin)>);

#[derive(SystemParam)]
pub(crate) struct Workshop<'w> {
    made: ResMut<'w, Mannequins>,
    meshes: ResMut<'w, Assets<Mesh>>,
    bindposes: ResMut<'w, Assets<SkinnedMeshInverseBindposes>>,
}

impl Workshop<'_> {
    pub fn skin(&mut self, skeleton: &Skeleton, head_and_hands: bool) -> Skin {
        let made = &mut self.made.0;
        if let Some((.., skin)) = made.iter().find(|it| it.0 == *skeleton && it.1 == head_and_hands)
        {
            return skin.clone();
        }
        let inverses =
            body::bind_pose(skeleton).map(|joint| to_transform(joint.inverse()).to_matrix());
        let skin = Skin {
            head: self.meshes.add(body::head(skeleton, !head_and_hands)),
            rest: self.meshes.add(body::rest(skeleton, head_and_hands)),
            inverse_bindposes: self.bindposes.add(inverses.to_vec()),
        };
        made.truncate(KEPT - 1);
        made.insert(0, (skeleton.clone(), head_and_hands, skin.clone()));
        skin
    }
}

pub(crate) fn material(color: Color) -> StandardMaterial {
    StandardMaterial { perceptual_roughness: 0.5, ..color.into() }
}
