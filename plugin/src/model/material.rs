//! Reading glTF's materials and `VRMC_materials_mtoon`.

use bevy::math::Affine2;
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use serde_json::Value;

use super::DecodeError;
use super::json::Json;
use super::texture::ColorSpace::{Linear, Srgb};
use super::texture::Textures;
use crate::shading::{MToon, MToonPass, MToonUniform};

/// Bevy sorts blended meshes by distance. One step in VRM's render queue counts as this many
/// metres, which outweighs the distances within a face.
const QUEUE_STEP: f32 = 0.05;
/// How many steps earlier a blended material is drawn if it writes depth.
const DEPTH_WRITING_QUEUE: f32 = -19.0;

const TOON_TEXTURES: [&str; 6] = [
    "shadeMultiplyTexture",
    "shadingShiftTexture",
    "rimMultiplyTexture",
    "outlineWidthMultiplyTexture",
    "uvAnimationMaskTexture",
    "matcapTexture",
];

#[derive(Clone)]
pub(crate) struct ModelMaterial {
    pub base: StandardMaterial,
    pub toon: Option<MToon>,
}

impl ModelMaterial {
    /// What the file leaves out has the specification's default.
    pub(super) fn read(material: &Value, textures: &mut Textures) -> Result<Self, DecodeError> {
        let mut base = standard(material, textures)?;
        let toon = material["extensions"].get("VRMC_materials_mtoon");
        if let Some(toon) = toon {
            // A file gives MToon an unlit fallback, for viewers that lack it.
            base.unlit = false;
            // The others borrow this texture's sampler.
            let mut others = TOON_TEXTURES.iter().map(|&key| &toon[key]);
            if let Some(other) = others.find(|it| it["index"].is_u64()) {
                base.base_color_texture.get_or_insert_with(|| textures.blank_like(other));
            }
            let queue = toon["renderQueueOffsetNumber"].number_or(0.0).clamp(-9.0, 9.0);
            base.depth_bias = QUEUE_STEP
                * match toon["transparentWithZWrite"] == true {
                    true => DEPTH_WRITING_QUEUE + queue.max(0.0),
                    false => queue,
                };
        }
        Ok(Self { base, toon: toon.map(|_| mtoon(material, textures)).transpose()? })
    }

    /// The material of the outline: the inside of a slightly larger copy of the mesh.
    pub fn outline(&self) -> Option<Self> {
        let toon = self.toon.as_ref().filter(|toon| toon.uniform.outline_width > 0.0)?;
        let mut base = self.base.clone();
        (base.cull_mode, base.double_sided) = (Some(Face::Front), false);
        let pass = MToonPass { is_outline: true, ..toon.pass };
        Some(Self { base, toon: Some(MToon { pass, ..toon.clone() }) })
    }
}

fn standard(material: &Value, textures: &mut Textures) -> Result<StandardMaterial, DecodeError> {
    let (pbr, extensions) = (&material["pbrMetallicRoughness"], &material["extensions"]);
    let (color, rough) = (&pbr["baseColorTexture"], &pbr["metallicRoughnessTexture"]);
    let [emissive, normal, occlusion] =
        ["emissiveTexture", "normalTexture", "occlusionTexture"].map(|key| &material[key]);
    let channel = |it: &Value| if it["texCoord"] == 1 { UvChannel::Uv1 } else { UvChannel::Uv0 };
    let strength = extensions["KHR_materials_emissive_strength"]["emissiveStrength"].number_or(1.0);
    let double_sided = material["doubleSided"] == true;
    Ok(StandardMaterial {
        base_color: LinearRgba::from_f32_array(pbr["baseColorFactor"].numbers_or([1.0; 4])).into(),
        base_color_texture: textures.get(color, Srgb)?,
        base_color_channel: channel(color),
        metallic: pbr["metallicFactor"].number_or(1.0),
        perceptual_roughness: pbr["roughnessFactor"].number_or(1.0),
        metallic_roughness_texture: textures.get(rough, Linear)?,
        metallic_roughness_channel: channel(rough),
        emissive: LinearRgba::from_vec3(material["emissiveFactor"].vec3_or(Vec3::ZERO) * strength),
        emissive_texture: textures.get(emissive, Srgb)?,
        emissive_channel: channel(emissive),
        normal_map_texture: textures.get(normal, Linear)?,
        normal_map_channel: channel(normal),
        occlusion_texture: textures.get(occlusion, Linear)?,
        occlusion_channel: channel(occlusion),
        // Bevy has one transform for all of a material's textures.
        uv_transform: uv_transform(
            [color, normal, emissive].into_iter().find(|it| it["index"].is_u64()).unwrap_or(color),
        ),
        double_sided,
        cull_mode: (!double_sided).then_some(Face::Back),
        unlit: extensions.get("KHR_materials_unlit").is_some(),
        alpha_mode: match material["alphaMode"].as_str() {
            Some("MASK") => AlphaMode::Mask(material["alphaCutoff"].number_or(0.5)),
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        ..default()
    })
}

fn mtoon(material: &Value, textures: &mut Textures) -> Result<MToon, DecodeError> {
    let toon = &material["extensions"]["VRMC_materials_mtoon"];
    let number = |key: &str, default| toon[key].number_or(default);
    let color = |key: &str| toon[key].vec3_or(Vec3::ZERO);
    let [shade, shift, rim, outline, animation, matcap] = TOON_TEXTURES.map(|key| &toon[key]);
    let references = [shade, shift, rim, outline, animation, &material["emissiveTexture"], matcap];
    let (shift_texture, matcap_texture) =
        (textures.get(shift, Linear)?, textures.get(matcap, Srgb)?);
    let outline_mode = toon["outlineWidthMode"].as_str().unwrap_or("none");
    // Bevy binds white for an absent texture, so those that are added need a factor of zero.
    let if_present = |texture: &Option<_>| f32::from(texture.is_some());
    let uniform = MToonUniform {
        uv_transforms: references.map(|reference| uv_transform(reference).into()),
        normal_scale: material["normalTexture"]["scale"].number_or(1.0),
        shade_color: color("shadeColorFactor"),
        shading_shift: number("shadingShiftFactor", 0.0),
        shading_shift_scale: shift["scale"].number_or(1.0) * if_present(&shift_texture),
        shading_toony: number("shadingToonyFactor", 0.9),
        matcap_color: toon["matcapFactor"].vec3_or(Vec3::ONE) * if_present(&matcap_texture),
        rim_color: color("parametricRimColorFactor"),
        rim_power: number("parametricRimFresnelPowerFactor", 5.0),
        rim_lift: number("parametricRimLiftFactor", 0.0),
        rim_lighting_mix: number("rimLightingMixFactor", 1.0),
        outline_color: color("outlineColorFactor"),
        outline_width: number("outlineWidthFactor", 0.0) * f32::from(outline_mode != "none"),
        outline_is_in_screen_space: u32::from(outline_mode == "screenCoordinates"),
        outline_lighting_mix: number("outlineLightingMixFactor", 1.0),
        uv_speeds: Vec3::new(
            number("uvAnimationScrollXSpeedFactor", 0.0),
            number("uvAnimationScrollYSpeedFactor", 0.0),
            number("uvAnimationRotationSpeedFactor", 0.0),
        ),
    };
    Ok(MToon {
        uniform,
        shade_texture: textures.get(shade, Srgb)?,
        shift_texture,
        rim_texture: textures.get(rim, Srgb)?,
        outline_texture: textures.get(outline, Linear)?,
        animation_texture: textures.get(animation, Linear)?,
        matcap_texture,
        pass: MToonPass { is_outline: false, writes_depth: toon["transparentWithZWrite"] == true },
    })
}

fn uv_transform(texture: &Value) -> Affine2 {
    let transform = &texture["extensions"]["KHR_texture_transform"];
    Affine2::from_scale_angle_translation(
        transform["scale"].numbers_or([1.0; 2]).into(),
        -transform["rotation"].number_or(0.0),
        transform["offset"].numbers_or([0.0; 2]).into(),
    )
}
