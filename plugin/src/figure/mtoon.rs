//! MToon: `bevy_vrm` draws it, but reads it from VRM 0.x only. This reads it from VRM 1.0.

use std::collections::BTreeSet;

use bevy::asset::LoadContext;
use bevy::gltf::extensions::{ErasedGltfExtensionHandler, GltfExtensionHandler};
use bevy::gltf::{GltfLoaderSettings, GltfMaterial};
use bevy::prelude::*;
use bevy_vrm::mtoon::{MtoonMaterial, MtoonSun, OutlineSync, VrmOutlineMode};
use gltf::json::Value;

use super::model::is_avatar;

/// MToon is lit by one marked light, and is flat without it.
pub(super) fn choose_sun(
    lights: Query<Entity, With<DirectionalLight>>,
    suns: Query<(), With<MtoonSun>>,
    mut commands: Commands,
) {
    if let Some(light) = lights.iter().next().filter(|_| suns.is_empty()) {
        commands.entity(light).insert(MtoonSun);
    }
}

#[derive(Clone, Default)]
pub(super) struct Vrm1Materials {
    is_vrm1: bool,
    textures: Vec<Handle<Image>>,
    /// The labels of the materials that have been read.
    read: BTreeSet<String>,
}

impl GltfExtensionHandler for Vrm1Materials {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(self.clone())
    }

    fn on_root(&mut self, context: &mut LoadContext, file: &gltf::Gltf, _: &GltfLoaderSettings) {
        self.is_vrm1 = is_avatar(context) && file.extension_value("VRM").is_none();
    }

    fn on_texture(&mut self, _: &gltf::Texture, texture: Handle<Image>) {
        self.textures.push(texture);
    }

    fn on_material(
        &mut self,
        context: &mut LoadContext,
        material: &gltf::Material,
        _: Handle<GltfMaterial>,
        base: &GltfMaterial,
        label: &str,
    ) {
        // The shader cannot blend, so such a material keeps its unlit fallback.
        let is_drawable = self.is_vrm1 && base.alpha_mode != AlphaMode::Blend;
        if let Some(toon) = material.extension_value("VRMC_materials_mtoon").filter(|_| is_drawable)
        {
            context.add_labeled_asset(format!("{label}/toon"), self.material(base, toon));
            self.read.insert(label.to_owned());
        }
    }

    fn on_spawn_mesh_and_material(
        &mut self,
        context: &mut LoadContext,
        primitive: &gltf::Primitive,
        _: &gltf::Mesh,
        _: &gltf::Material,
        entity: &mut EntityWorldMut,
        label: &str,
    ) {
        if self.read.contains(label) && primitive.get(&gltf::Semantic::TexCoords(0)).is_some() {
            let toon = context.get_label_handle::<MtoonMaterial>(format!("{label}/toon"));
            entity
                .remove::<MeshMaterial3d<StandardMaterial>>()
                .insert((MeshMaterial3d(toon), OutlineSync));
        }
    }
}

impl Vrm1Materials {
    /// What the file leaves out has the specification's default.
    fn material(&self, base: &GltfMaterial, toon: &Value) -> MtoonMaterial {
        let number = |value: &Value, default| value.as_f64().map_or(default, |it| it as f32);
        let rgb =
            |key: &str, default| Vec3::from([0, 1, 2].map(|i| number(&toon[key][i], default)));
        let color = |key| LinearRgba::from_vec3(rgb(key, 0.0)).into();
        let texture = |key: &str| self.textures.get(toon[key]["index"].as_u64()? as usize).cloned();
        MtoonMaterial {
            alpha_mode: base.alpha_mode,
            double_sided: base.double_sided,
            base_color: base.base_color,
            base_color_texture: base.base_color_texture.clone(),
            emissive_factor: base.emissive.into(),
            emissive_texture: base.emissive_texture.clone(),
            normal_map_texture: base.normal_map_texture.clone(),
            shade_factor: color("shadeColorFactor"),
            shade_multiply_texture: texture("shadeMultiplyTexture"),
            shading_shift_factor: number(&toon["shadingShiftFactor"], 0.0),
            shading_toony_factor: number(&toon["shadingToonyFactor"], 0.9),
            gi_equalization_factor: number(&toon["giEqualizationFactor"], 0.9),
            matcap_factor: rgb("matcapFactor", 1.0),
            matcap_texture: texture("matcapTexture"),
            parametric_rim_color: color("parametricRimColorFactor"),
            parametric_rim_fresnel_power: number(&toon["parametricRimFresnelPowerFactor"], 5.0),
            parametric_rim_lift_factor: number(&toon["parametricRimLiftFactor"], 0.0),
            rim_lighting_mix_factor: number(&toon["rimLightingMixFactor"], 1.0),
            rim_multiply_texture: texture("rimMultiplyTexture"),
            outline_color: color("outlineColorFactor"),
            outline_width: number(&toon["outlineWidthFactor"], 0.0),
            outline_mode: match toon["outlineWidthMode"].as_str() {
                Some("worldCoordinates") => VrmOutlineMode::World,
                Some("screenCoordinates") => VrmOutlineMode::Screen,
                _ => VrmOutlineMode::None,
            },
            ..default()
        }
    }
}
