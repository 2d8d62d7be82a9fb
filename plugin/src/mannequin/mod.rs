//! The built-in body, made to measure for any skeleton.

mod body;
mod loft;

use bevy::ecs::system::SystemParam;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use handfast::ik::Skeleton;

use crate::shading::{Fading, FadingMaterial};
use crate::to_transform;
pub(crate) use body::{JOINT_COUNT, joints};

/// How many skins are kept for the next player with the same skeleton.
const CACHE_SIZE: usize = 16;

/// The head is a mesh of its own, so that its wearer can do without it.
#[derive(Clone)]
pub(crate) struct Skin {
    pub head: Handle<Mesh>,
    pub rest: Handle<Mesh>,
    pub inverse_bindposes: Handle<SkinnedMeshInverseBindposes>,
}

/// The latest skins, each with its skeleton and whether it is only a head and hands.
#[derive(Resource, Default)]
pub(crate) struct MannequinCache(Vec<(Skeleton, bool, Skin)>);

#[derive(SystemParam)]
pub(crate) struct MannequinBuilder<'w> {
    cache: ResMut<'w, MannequinCache>,
    meshes: ResMut<'w, Assets<Mesh>>,
    bindposes: ResMut<'w, Assets<SkinnedMeshInverseBindposes>>,
}

impl MannequinBuilder<'_> {
    pub fn skin(&mut self, skeleton: &Skeleton, head_and_hands: bool) -> Skin {
        let cache = &mut self.cache.0;
        if let Some((.., skin)) =
            cache.iter().find(|it| it.0 == *skeleton && it.1 == head_and_hands)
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
        cache.truncate(CACHE_SIZE - 1);
        cache.insert(0, (skeleton.clone(), head_and_hands, skin.clone()));
        skin
    }
}

pub(crate) fn material(color: Color) -> FadingMaterial {
    FadingMaterial {
        base: StandardMaterial { perceptual_roughness: 0.5, ..color.into() },
        extension: Fading { is_ghost: !color.is_fully_opaque() },
    }
}
