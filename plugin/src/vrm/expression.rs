//! Expressions: weights that move morph targets and change materials.

use std::collections::BTreeMap;
use std::ops::Range;

use bevy::math::Affine2;
use bevy::prelude::*;
use serde_json::Value;

use crate::model::ModelMaterial;
use crate::model::json::{Json, item};

/// For each slot, its name in VRM 1.0 and the morph targets that stand for it in a plain glTF file
/// (ARKit's and Oculus's names). The first slots are those of [`Expression`](crate::Expression).
const SLOTS: [(&str, &[&str]); 21] = [
    ("happy", &["mouthSmile", "mouthSmileLeft", "mouthSmileRight"]),
    ("angry", &["browDownLeft", "browDownRight"]),
    ("sad", &["mouthFrownLeft", "mouthFrownRight"]),
    ("relaxed", &[]),
    ("surprised", &["eyeWideLeft", "eyeWideRight", "browInnerUp"]),
    ("aa", &["viseme_aa"]),
    ("ih", &["viseme_I"]),
    ("ou", &["viseme_U"]),
    ("ee", &["viseme_E"]),
    ("oh", &["viseme_O"]),
    ("blinkLeft", &["eyeBlinkLeft"]),
    ("blinkRight", &["eyeBlinkRight"]),
    ("", &[]),
    ("", &[]),
    ("", &[]),
    ("", &[]),
    ("blink", &[]),
    ("lookUp", &[]),
    ("lookDown", &[]),
    ("lookLeft", &[]),
    ("lookRight", &[]),
];
const MOUTH: Range<usize> = 5..10;
const WINKS: Range<usize> = 10..12;
const CUSTOM: Range<usize> = 12..handfast::Expressions::COUNT;
const BLINK: usize = 16;
pub(super) const LOOK: Range<usize> = 17..21;
/// Any more binds of one kind in one expression are ignored.
const MAX_BINDS: usize = 256;

/// From 0 to 1, by slot.
pub(crate) type Weights = [f32; SLOTS.len()];

/// An avatar's expressions, by slot.
pub(crate) struct ExpressionSet([Definition; SLOTS.len()]);

#[derive(Default)]
struct Definition {
    is_binary: bool,
    /// What it does to blinking, to the gaze and to the mouth.
    overrides: [Override; 3],
    /// The node, the morph target and its full weight.
    morphs: Vec<(usize, usize, f32)>,
    materials: Vec<(usize, MaterialChange)>,
}

#[derive(Clone, Copy, Default)]
enum Override {
    #[default]
    None,
    Block,
    Blend,
}

enum MaterialChange {
    /// The colour of this name in VRM 1.0, at full weight.
    Color(String, Vec4),
    Uv(Affine2),
}

/// What drives one morph target.
#[derive(Clone, Default)]
pub(crate) struct Morph {
    rest: f32,
    /// Slots, each with the weight that it adds in full.
    binds: Vec<(usize, f32)>,
}

impl Morph {
    pub fn weight(&self, weights: &Weights) -> f32 {
        self.rest + self.binds.iter().map(|&(slot, full)| weights[slot] * full).sum::<f32>()
    }
}

impl ExpressionSet {
    pub fn read(file: &Value) -> Self {
        let Some(vrm) = file["extensions"].get("VRMC_vrm") else {
            return Self(SLOTS.map(|(_, targets)| Definition::of_named_targets(file, targets)));
        };
        let expressions = &vrm["expressions"];
        let mut set = SLOTS.map(|(name, _)| Definition::read(&expressions["preset"][name]));
        let custom: BTreeMap<_, _> =
            expressions["custom"].as_object().into_iter().flatten().collect();
        for (slot, expression) in CUSTOM.zip(custom.into_values()) {
            set[slot] = Definition::read(expression);
        }
        Self(set)
    }

    /// The weights that are shown, for those that an app has set and the eyelids' own `blink`.
    pub fn resolve(&self, mut weights: Weights, blink: f32) -> Weights {
        let Definition { morphs, materials, .. } = &self.0[BLINK];
        match morphs.is_empty() && materials.is_empty() {
            true => weights[WINKS].iter_mut().for_each(|weight| *weight = weight.max(blink)),
            false => {
                weights[BLINK] = blink * (1.0 - weights[WINKS.start].max(weights[WINKS.end - 1]))
            }
        }
        let mut allowed = [1.0_f32; 3];
        for (weight, definition) in weights.iter_mut().zip(&self.0) {
            *weight = if definition.is_binary { f32::from(*weight > 0.5) } else { weight.min(1.0) };
            for (allowed, rule) in allowed.iter_mut().zip(definition.overrides) {
                *allowed -= match rule {
                    Override::None => 0.0,
                    Override::Block => f32::from(*weight > 0.0),
                    Override::Blend => *weight,
                };
            }
        }
        let [blinking, gaze, mouth] = allowed.map(|allowed| allowed.max(0.0));
        let groups =
            [(WINKS, blinking), (BLINK..BLINK + 1, blinking), (LOOK, gaze), (MOUTH, mouth)];
        for (slots, allowed) in groups {
            for slot in slots {
                weights[slot] *= if self.0[slot].is_binary { allowed.floor() } else { allowed };
            }
        }
        weights
    }

    /// The morph targets of a node's mesh that ever have a weight, by their index.
    pub fn morphs(&self, node: usize, rest_weights: &Value) -> BTreeMap<usize, Morph> {
        let rests = rest_weights.items().iter().map(|weight| weight.number_or(0.0)).enumerate();
        let mut morphs: BTreeMap<usize, Morph> = (rests.take(MAX_BINDS))
            .filter(|&(_, rest)| rest != 0.0)
            .map(|(target, rest)| (target, Morph { rest, ..default() }))
            .collect();
        for (slot, definition) in self.0.iter().enumerate() {
            for &(_, target, full) in definition.morphs.iter().filter(|bind| bind.0 == node) {
                morphs.entry(target).or_default().binds.push((slot, full));
            }
        }
        morphs
    }

    /// The file's `index`th material under these weights; `None` if no expression changes it.
    pub fn material(
        &self,
        index: usize,
        rest: &ModelMaterial,
        weights: &Weights,
    ) -> Option<ModelMaterial> {
        let mut changed = None;
        for (definition, &weight) in self.0.iter().zip(weights) {
            for (_, change) in definition.materials.iter().filter(|bind| bind.0 == index) {
                change.add(changed.get_or_insert_with(|| rest.clone()), rest, weight);
            }
        }
        changed
    }
}

impl Definition {
    fn read(expression: &Value) -> Self {
        let binds = |key: &str| expression[key].items().iter().take(MAX_BINDS);
        let morphs = binds("morphTargetBinds").filter_map(|bind| {
            let weight = bind["weight"].number_or(1.0).clamp(0.0, 1.0);
            Some((bind["node"].as_index()?, bind["index"].as_index()?, weight))
        });
        let colors = binds("materialColorBinds").filter_map(|bind| {
            let color = bind["targetValue"].numbers_or([1.0; 4]).into();
            let change = MaterialChange::Color(bind["type"].as_str()?.to_owned(), color);
            Some((bind["material"].as_index()?, change))
        });
        let uvs = binds("textureTransformBinds").filter_map(|bind| {
            let scale = Affine2::from_scale(bind["scale"].numbers_or([1.0; 2]).into());
            let offset = Affine2::from_translation(bind["offset"].numbers_or([0.0; 2]).into());
            Some((bind["material"].as_index()?, MaterialChange::Uv(offset * scale)))
        });
        Self {
            is_binary: expression["isBinary"] == true,
            overrides: ["overrideBlink", "overrideLookAt", "overrideMouth"].map(|key| {
                match expression[key].as_str() {
                    Some("block") => Override::Block,
                    Some("blend") => Override::Blend,
                    _ => Override::None,
                }
            }),
            morphs: morphs.collect(),
            materials: colors.chain(uvs).collect(),
        }
    }

    fn of_named_targets(file: &Value, wanted: &[&str]) -> Self {
        let morphs = file["nodes"].items().iter().enumerate().flat_map(|(node, fields)| {
            let names = item(&file["meshes"], &fields["mesh"])["extras"]["targetNames"].items();
            (names.iter().take(MAX_BINDS).enumerate())
                .filter(|(_, name)| wanted.iter().any(|wanted| *name == wanted))
                .map(move |(target, _)| (node, target, 1.0))
        });
        Self { morphs: morphs.take(MAX_BINDS).collect(), ..default() }
    }
}

impl MaterialChange {
    /// Adds this share of the way from `rest` to the change's target.
    fn add(&self, material: &mut ModelMaterial, rest: &ModelMaterial, weight: f32) {
        let (base, toon) = (&mut material.base, material.toon.as_mut().zip(rest.toon.as_ref()));
        let toon = toon.map(|(toon, rest)| (&mut toon.uniform, &rest.uniform));
        match self {
            Self::Color(name, target) => {
                let rgb = |rest: Vec3| (target.xyz() - rest) * weight;
                let rgba = |rest: LinearRgba| (LinearRgba::from_vec4(*target) - rest) * weight;
                match (name.as_str(), toon) {
                    ("color", _) => {
                        let change = rgba(rest.base.base_color.into());
                        base.base_color = (base.base_color.to_linear() + change).into();
                    }
                    ("emissionColor", _) => base.emissive += rgba(rest.base.emissive),
                    ("shadeColor", Some((it, rest))) => it.shade_color += rgb(rest.shade_color),
                    ("matcapColor", Some((it, rest))) => it.matcap_color += rgb(rest.matcap_color),
                    ("rimColor", Some((it, rest))) => it.rim_color += rgb(rest.rim_color),
                    ("outlineColor", Some((it, rest))) => {
                        it.outline_color += rgb(rest.outline_color)
                    }
                    _ => {}
                }
            }
            Self::Uv(target) => {
                let change = |rest: Mat3| (Mat3::from(*target) - rest) * weight;
                let moved = Mat3::from(base.uv_transform) + change(rest.base.uv_transform.into());
                base.uv_transform = Affine2::from_mat3(moved);
                if let Some((toon, rest)) = toon {
                    // The last is the matcap's, which does not lie on the mesh.
                    let [on_mesh @ .., _] = &mut toon.uv_transforms;
                    on_mesh
                        .iter_mut()
                        .zip(rest.uv_transforms)
                        .for_each(|(it, rest)| *it += change(rest));
                }
            }
        }
    }
}
