//! Rewrites the JSON of a VRM 0.x file as VRM 1.0, with the conversions that three-vrm makes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::spring::MAX_JOINTS;
use crate::model::json::Json;
use crate::model::nodes::subtrees;

/// Any more expressions, or binds in one, are ignored.
const MAX_ITEMS: usize = 256;

/// Any other file is returned as it is.
pub(crate) fn upgraded(file: &Value) -> Cow<'_, Value> {
    let old = &file["extensions"]["VRM"];
    if !old.is_object() || file["extensions"].get("VRMC_vrm").is_some() {
        return Cow::Borrowed(file);
    }
    let mut new = file.clone();
    let properties = old["materialProperties"].items();
    let queues: BTreeSet<_> = properties.iter().filter_map(render_queue).collect();
    let materials = new["materials"].as_array_mut().into_iter().flatten();
    for (material, properties) in materials.zip(properties) {
        let shader = properties["shader"].as_str().unwrap_or_default();
        if shader == "VRM/MToon" || shader.starts_with("VRM/Unlit") {
            *material = mtoon(properties, material, &queues);
        }
    }
    let bones: BTreeMap<&str, &Value> = (old["humanoid"]["humanBones"].items().iter())
        .filter_map(|bone| Some((bone["bone"].as_str()?, bone)))
        .collect();
    new["extensions"] = json!({
        "VRMC_springBone": springs(file, &old["secondaryAnimation"]),
        "VRMC_vrm": {
            "humanoid": {"humanBones": bones},
            "lookAt": look_at(&old["firstPerson"]),
            "expressions": expressions(file, &old["blendShapeMaster"]["blendShapeGroups"]),
        },
    });
    Cow::Owned(new)
}

/// For a blended material: whether it writes depth, and its place in Unity's render queue.
fn render_queue(properties: &Value) -> Option<(bool, i64)> {
    let shader = properties["shader"].as_str()?;
    let is_blended =
        properties["keywordMap"]["_ALPHABLEND_ON"] == true || shader.contains("Transparent");
    let writes_depth =
        properties["floatProperties"]["_ZWrite"] == 1.0 || shader.ends_with("ZWrite");
    is_blended.then_some((writes_depth, properties["renderQueue"].as_i64().unwrap_or(0)))
}

/// `queues` has the [`render_queue`] of every material.
fn mtoon(properties: &Value, fallback: &Value, queues: &BTreeSet<(bool, i64)>) -> Value {
    let number = |key: &str, default| properties["floatProperties"][key].number_or(default);
    let color =
        |key: &str, default| linear(properties["vectorProperties"][key].numbers_or(default));
    let [x, y, width, height] =
        properties["vectorProperties"]["_MainTex"].numbers_or([0.0, 0.0, 1.0, 1.0]);
    let extensions = json!({"KHR_texture_transform": uv_transform([width, height, x, y])});
    let index = |key: &str| properties["textureProperties"][key].as_index();
    let texture = |key| json!({"index": index(key), "extensions": extensions});
    let (white, black) = ([1.0; 4], [0.0, 0.0, 0.0, 1.0]);

    let queue = render_queue(properties);
    let offset = match queue {
        Some((true, place)) => queues.range((true, i64::MIN)..(true, place)).take(9).count() as i32,
        Some(it) => 1 - queues.range(it..(true, i64::MIN)).take(10).count() as i32,
        None => 0,
    };
    let is_cutout = properties["keywordMap"]["_ALPHATEST_ON"] == true
        || properties["shader"] == "VRM/UnlitCutout";
    let is_unlit = properties["shader"] != "VRM/MToon";
    let shift = number("_ShadeShift", 0.0);
    let toony = number("_ShadeToony", 0.9);
    let toony = toony + (1.0 - toony) * (0.5 + 0.5 * shift);
    let outline_modes = ["none", "worldCoordinates", "screenCoordinates"];
    let toon = json!({
        "transparentWithZWrite": queue.is_some_and(|(writes_depth, _)| writes_depth),
        "renderQueueOffsetNumber": offset,
        "shadeColorFactor": match is_unlit {
            true => color("_Color", white),
            false => color("_ShadeColor", [0.97, 0.81, 0.86, 1.0]),
        },
        "shadeMultiplyTexture": texture(if is_unlit { "_MainTex" } else { "_ShadeTexture" }),
        "shadingShiftFactor": toony - 1.0 - shift,
        "shadingToonyFactor": toony,
        "matcapTexture": {"index": index("_SphereAdd")},
        "rimMultiplyTexture": texture("_RimTexture"),
        "rimLightingMixFactor": number("_RimLightingMix", 0.0),
        "parametricRimColorFactor": color("_RimColor", black),
        "parametricRimFresnelPowerFactor": number("_RimFresnelPower", 1.0),
        "parametricRimLiftFactor": number("_RimLift", 0.0),
        "outlineWidthMode": outline_modes.get(number("_OutlineWidthMode", 0.0) as usize),
        "outlineWidthFactor": 0.01 * number("_OutlineWidth", 0.0),
        "outlineWidthMultiplyTexture": texture("_OutlineWidthTexture"),
        "outlineColorFactor": color("_OutlineColor", black),
        "outlineLightingMixFactor":
            number("_OutlineColorMode", 0.0) * number("_OutlineLightingMix", 1.0),
        "uvAnimationMaskTexture": texture("_UvAnimMaskTexture"),
        "uvAnimationScrollXSpeedFactor": number("_UvAnimScrollX", 0.0),
        "uvAnimationScrollYSpeedFactor": -number("_UvAnimScrollY", 0.0),
        "uvAnimationRotationSpeedFactor": number("_UvAnimRotation", 0.0),
    });
    json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": color("_Color", white),
            "baseColorTexture": texture("_MainTex"),
        },
        "normalTexture":
            {"index": index("_BumpMap"), "scale": number("_BumpScale", 1.0), "extensions": extensions},
        "emissiveFactor": color("_EmissionColor", black),
        "emissiveTexture": texture("_EmissionMap"),
        "alphaMode": if queue.is_some() { "BLEND" } else if is_cutout { "MASK" } else { "OPAQUE" },
        "alphaCutoff": number("_Cutoff", 0.5),
        "doubleSided":
            if is_unlit { fallback["doubleSided"] == true } else { number("_CullMode", 2.0) == 0.0 },
        "extensions": {"VRMC_materials_mtoon": toon},
    })
}

/// Unity's colours have a gamma of 2.2.
fn linear([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    [red.powf(2.2), green.powf(2.2), blue.powf(2.2), alpha]
}

/// Unity's V runs upwards, and glTF's downwards.
fn uv_transform([width, height, x, y]: [f32; 4]) -> Value {
    json!({"scale": [width, height], "offset": [x, 1.0 - height - y]})
}

/// Every node below a group's roots swings, with its first child as its tail.
fn springs(file: &Value, old: &Value) -> Value {
    let xyz = |it: &Value| ["x", "y", "z"].map(|axis| it[axis].number_or(0.0));
    let (mut colliders, mut groups) = (Vec::new(), Vec::new());
    for group in old["colliderGroups"].items() {
        let first = colliders.len();
        colliders.extend(group["colliders"].items().iter().map(|sphere| {
            // Offsets were left in Unity's axes.
            let [x, y, z] = xyz(&sphere["offset"]);
            let shape = json!({"offset": [x, y, -z], "radius": sphere["radius"].number_or(0.0)});
            json!({"node": group["node"].as_index(), "shape": {"sphere": shape}})
        }));
        groups.push(json!({"colliders": Vec::from_iter(first..colliders.len())}));
    }
    let springs = old["boneGroups"].items().iter().take(MAX_JOINTS).flat_map(|group| {
        subtrees(file, group["bones"].indices()).into_iter().map(move |node| {
            let joint = json!({
                "node": node,
                "hitRadius": group["hitRadius"].as_f64(),
                // The specification has this misspelling.
                "stiffness": group["stiffiness"].as_f64(),
                "gravityPower": group["gravityPower"].as_f64(),
                "gravityDir": group.get("gravityDir").map(xyz),
                "dragForce": group["dragForce"].as_f64(),
            });
            json!({
                "joints": [joint, {"node": file["nodes"][node]["children"][0]}],
                "center": group["center"].as_index(),
                "colliderGroups": Vec::from_iter(group["colliderGroups"].indices().take(MAX_ITEMS)),
            })
        })
    });
    let springs: Vec<Value> = springs.take(MAX_JOINTS).collect();
    json!({"colliders": colliders, "colliderGroups": groups, "springs": springs})
}

fn look_at(old: &Value) -> Value {
    let is_expression = old["lookAtTypeName"] == "BlendShape";
    let mut new = json!({"type": if is_expression { "expression" } else { "bone" }});
    for way in ["HorizontalInner", "HorizontalOuter", "VerticalUp", "VerticalDown"] {
        let range = &old[format!("lookAt{way}")];
        new[format!("rangeMap{way}")] =
            json!({"inputMaxValue": range["xRange"], "outputScale": range["yRange"]});
    }
    new
}

fn expressions(file: &Value, groups: &Value) -> Value {
    let mut nodes_of_mesh = BTreeMap::<Option<usize>, Vec<usize>>::new();
    for (index, node) in file["nodes"].items().iter().enumerate() {
        nodes_of_mesh.entry(node["mesh"].as_index()).or_default().push(index);
    }
    nodes_of_mesh.remove(&None);
    let materials: BTreeMap<&str, usize> = (file["materials"].items().iter().enumerate())
        .filter_map(|(index, material)| Some((material["name"].as_str()?, index)))
        .collect();

    let mut new = json!({});
    for group in groups.items().iter().take(MAX_ITEMS) {
        let morphs = group["binds"].items().iter().flat_map(|bind| {
            let (index, weight) =
                (bind["index"].as_index(), 0.01 * bind["weight"].number_or(100.0));
            let nodes = nodes_of_mesh.get(&bind["mesh"].as_index()).into_iter().flatten();
            nodes.map(move |node| json!({"node": node, "index": index, "weight": weight}))
        });
        let (mut colors, mut uvs) = (Vec::new(), Vec::new());
        for change in group["materialValues"].items() {
            let target = change["targetValue"].numbers_or([1.0; 4]);
            let color = |name| json!({"type": name, "targetValue": target});
            let (binds, mut bind) = match change["propertyName"].as_str() {
                Some("_MainTex_ST") => (&mut uvs, uv_transform(target)),
                Some("_Color") => (&mut colors, color("color")),
                Some("_EmissionColor") => (&mut colors, color("emissionColor")),
                Some("_ShadeColor") => (&mut colors, color("shadeColor")),
                Some("_RimColor") => (&mut colors, color("rimColor")),
                Some("_OutlineColor") => (&mut colors, color("outlineColor")),
                _ => continue,
            };
            bind["material"] = json!(change["materialName"].as_str().map(|it| materials.get(it)));
            binds.push(bind);
        }
        let name = group["name"].as_str().unwrap_or_default();
        // VRoid Studio's "Surprised" became a preset only in VRM 1.0.
        let preset = group["presetName"].as_str().and_then(preset).or_else(|| preset(name));
        let (kind, name) = preset.map_or(("custom", name), |preset| ("preset", preset));
        new[kind][name] = json!({
            "isBinary": group["isBinary"],
            "morphTargetBinds": Vec::from_iter(morphs.take(MAX_ITEMS)),
            "materialColorBinds": colors,
            "textureTransformBinds": uvs,
        });
    }
    new
}

fn preset(old_name: &str) -> Option<&'static str> {
    Some(match old_name.to_ascii_lowercase().as_str() {
        "neutral" => "neutral",
        "joy" => "happy",
        "angry" => "angry",
        "sorrow" => "sad",
        "fun" => "relaxed",
        "surprised" => "surprised",
        "a" => "aa",
        "i" => "ih",
        "u" => "ou",
        "e" => "ee",
        "o" => "oh",
        "blink" => "blink",
        "blink_l" => "blinkLeft",
        "blink_r" => "blinkRight",
        "lookup" => "lookUp",
        "lookdown" => "lookDown",
        "lookleft" => "lookLeft",
        "lookright" => "lookRight",
        _ => return None,
    })
}
