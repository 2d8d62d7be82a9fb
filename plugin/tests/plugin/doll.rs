//! A VRM made here, in either version, with all that the shared avatars lack: constraints, springs
//! with colliders, eyes, expressions, and a ball for each feature of MToon.

use bevy::prelude::*;
use bevy_handfast::Wears;
use bevy_handfast::handfast::avatars::{Avatar, Options};
use bevy_handfast::handfast::ik::Skeleton;
use bevy_handfast::prelude::*;
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};

use crate::glb::{Glb, push};

/// The middle of the rack of balls, which the hips carry behind the back.
pub const RACK: Vec3 = Vec3::new(0.0, 0.96, -0.8);
pub const CONSTRAINED: [&str; 6] =
    ["roll", "aim", "aim at aim", "rotation", "half rotation", "roll of roll"];

// The textures.
const TILES: usize = 0;
const CLAMPED_TILES: usize = 1;
const RAMP: usize = 2;
const HOLES: usize = 3;
const BUMPS: usize = 4;
const WEBP: usize = 5;
/// three.js cannot read one image both as colour and as data.
const DATA_RAMP: usize = 6;
/// Black and white, since three-vrm reads a shading shift as sRGB, where the specification is linear.
const STRIPES: usize = 7;
/// The material whose ball changes with a smile.
const MOODY: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Vrm0,
    Vrm1,
}

pub fn wears(version: Version) -> Wears {
    let file = build(version).into_bytes();
    Wears::new(Avatar::from_bytes("doll", &file, &Options::default()).unwrap())
}

pub fn build(version: Version) -> Glb {
    let mut doll = Doll { version, glb: Glb::new() };
    doll.add_textures();
    doll.add_body();
    match version {
        Version::Vrm0 => doll.add_vrm0(),
        Version::Vrm1 => doll.add_vrm1(),
    }
    doll.add_rack();
    doll.glb
}

struct Doll {
    version: Version,
    glb: Glb,
}

impl Doll {
    /// From the axes of a body that faces +Z to the file's.
    fn axes(&self) -> Quat {
        if self.version == Version::Vrm0 {
            Quat::from_xyzw(0.0, 1.0, 0.0, 0.0)
        } else {
            Quat::IDENTITY
        }
    }

    fn mesh(&mut self, mesh: Mesh, material: usize) -> usize {
        self.glb.mesh(&mesh.rotated_by(self.axes()), material)
    }

    fn node(&mut self, name: &str, parent: Option<&str>, offset: Vec3) -> usize {
        self.glb.node(name, parent, self.axes() * offset)
    }

    /// A node with a rod from it to `end`.
    fn rod(
        &mut self,
        name: &str,
        parent: Option<&str>,
        offset: Vec3,
        end: Vec3,
        radius: f32,
    ) -> usize {
        let rod = Capsule3d::new(radius, end.length()).mesh().longitudes(12).latitudes(8).build();
        let rod = rod.rotated_by(Quat::from_rotation_arc(Vec3::Y, end.normalize()));
        let mesh =
            self.mesh(rod.translated_by(0.5 * end), usize::from(Bone::from_name(name).is_none()));
        let node = self.node(name, parent, offset);
        self.glb.json["nodes"][node]["mesh"] = json!(mesh);
        node
    }

    fn add_textures(&mut self) {
        let tiles = |x: u32, y: u32| {
            [(x * 4) as u8, (y * 4) as u8, 60 + 190 * ((x / 16 + y / 16) % 2) as u8, 255]
        };
        let wave = |at: u32| (127.5 + 90.0 * (at as f32 * std::f32::consts::PI / 8.0).sin()) as u8;
        let ramp = |x: u32, y: u32| [wave(x / 2), (4 * y) as u8, (4 * x) as u8, 255];
        type Pixel<'a> = &'a dyn Fn(u32, u32) -> [u8; 4];
        let images: [(Pixel, _); 7] = [
            (&tiles, ImageFormat::Png),
            (&ramp, ImageFormat::Png),
            (
                &|x, y| [250, 200, 40, if (x / 8 + y / 16) % 2 == 0 { 255 } else { 60 }],
                ImageFormat::Png,
            ),
            (&|x, y| [wave(x), wave(y), 220, 255], ImageFormat::Png),
            (&|x, y| tiles(y, x), ImageFormat::WebP),
            (&ramp, ImageFormat::Png),
            (&|x, _| [255 * (x / 8 % 2) as u8, 0, 0, 255], ImageFormat::Png),
        ];
        for (pixel, format) in images {
            self.glb.image(&RgbaImage::from_fn(64, 64, |x, y| pixel(x, y).into()), format);
        }
        self.glb.json["samplers"] = json!([{"wrapS": 33071, "wrapT": 33071}]);
        self.glb.json["textures"] = json!([
            {"source": 0}, {"source": 0, "sampler": 0}, {"source": 1}, {"source": 2}, {"source": 3},
            {"extensions": {"EXT_texture_webp": {"source": 4}}}, {"source": 5}, {"source": 6},
        ]);
    }

    /// The bones are the first nodes, in their order.
    fn add_body(&mut self) {
        let body = Skeleton::mannequin();
        for bone in Bone::ALL {
            let end = bone.child().map(|child| body.offset(child)).unwrap_or(match bone.side() {
                None => Vec3::Y * 0.1,
                Some(side) if bone == side.hand() => Vec3::X * side.sign() * 0.1,
                Some(_) => Vec3::Z * 0.05,
            });
            let radius = if bone.side().is_some() { 0.03 } else { 0.08 };
            self.rod(bone.name(), bone.parent().map(Bone::name), body.offset(bone), end, radius);
        }
        for side in Side::BOTH {
            let place = Vec3::new(0.03 * side.sign(), 0.08, 0.06);
            self.rod(&format!("{}Eye", side.name()), Some("head"), place, Vec3::Z * 0.03, 0.012);
        }
        for (chain, root, offset, link) in [
            ("hair", "head", Vec3::new(0.12, 0.1, 0.0), Vec3::new(0.03, -0.1, 0.0)),
            ("skirt", "hips", Vec3::new(0.09, 0.0, 0.1), Vec3::new(0.0, -0.12, 0.01)),
        ] {
            self.rod(&format!("{chain} 0"), Some(root), offset, link, 0.015);
            for joint in 1..4 {
                let parent = format!("{chain} {}", joint - 1);
                self.rod(&format!("{chain} {joint}"), Some(&parent), link, link, 0.015);
            }
        }
    }

    /// Four by four balls, one for each material.
    fn add_rack(&mut self) {
        self.node("rack", Some("hips"), RACK.with_y(0.0));
        for material in 0..self.glb.json["materials"].as_array().unwrap().len() {
            let place =
                0.22 * Vec3::new(1.5 - (material % 4) as f32, 1.5 - (material / 4) as f32, 0.0);
            let ball = Sphere::new(0.08).mesh().uv(24, 16).rotated_by(Quat::from_rotation_x(1.3));
            let (mesh, node) = (
                self.mesh(ball, material),
                self.node(&format!("ball {material}"), Some("rack"), place),
            );
            self.glb.json["nodes"][node]["mesh"] = json!(mesh);
            if material == MOODY {
                self.bind_face(node, mesh);
            }
        }
    }

    /// A smile changes that ball in every way, and a blink stretches the head.
    fn bind_face(&mut self, node: usize, mesh: usize) {
        let (extensions, head) = (&mut self.glb.json["extensions"], Bone::Head as usize);
        match self.version {
            Version::Vrm1 => {
                extensions["VRMC_vrm"]["expressions"]["preset"] = json!({
                    "happy": {
                        "morphTargetBinds": [{"node": node, "index": 0, "weight": 0.8}],
                        "materialColorBinds": [{"material": MOODY, "type": "color", "targetValue": [1, 0.2, 0.2, 1]}],
                        "textureTransformBinds": [{"material": MOODY, "offset": [0.3, 0.1]}],
                    },
                    "blink": {"morphTargetBinds": [{"node": head, "index": 0, "weight": 1}]},
                });
            }
            Version::Vrm0 => {
                let color = json!({"materialName": format!("m{MOODY}"), "propertyName": "_Color", "targetValue": [1, 0.2, 0.2, 1]});
                extensions["VRM"]["blendShapeMaster"]["blendShapeGroups"] = json!([
                    {"presetName": "joy", "binds": [{"mesh": mesh, "index": 0, "weight": 80}], "materialValues": [color]},
                    {"presetName": "blink", "binds": [{"mesh": head, "index": 0, "weight": 100}]},
                ]);
            }
        }
    }

    fn human_bones(&self) -> Vec<(&'static str, usize)> {
        let names = Bone::ALL.map(Bone::name).into_iter().chain(["leftEye", "rightEye"]);
        names.map(|name| (name, self.glb.find(name))).collect()
    }

    fn add_constraints(&mut self) {
        let rules = [
            ("leftLowerArm", "roll", "leftHand", json!({"rollAxis": "X", "weight": 0.5})),
            ("leftShoulder", "aim", "leftLowerArm", json!({"aimAxis": "PositiveX"})),
            ("chest", "aim", "aim", json!({"aimAxis": "NegativeZ", "weight": 0.7})),
            ("rightUpperArm", "rotation", "rightLowerArm", json!({})),
            ("hips", "rotation", "rightUpperLeg", json!({"weight": 0.5})),
            ("head", "roll", "roll", json!({"rollAxis": "Y"})),
        ];
        for (index, (name, (parent, kind, source, mut rule))) in
            CONSTRAINED.into_iter().zip(rules).enumerate()
        {
            rule["source"] = json!(self.glb.find(source));
            let node = self.rod(
                name,
                Some(parent),
                Vec3::new(0.05, 0.03, 0.1),
                Vec3::new(0.1, 0.0, 0.08),
                0.015,
            );
            let node = &mut self.glb.json["nodes"][node];
            node["rotation"] =
                json!(Quat::from_scaled_axis(Vec3::new(0.3, -0.2, 0.2 * index as f32)).to_array());
            node["extensions"]["VRMC_node_constraint"] =
                json!({"specVersion": "1.0", "constraint": {kind: rule}});
        }
    }

    fn add_vrm1(&mut self) {
        self.add_constraints();
        let bones = Value::from_iter(
            self.human_bones().into_iter().map(|(name, node)| (name, json!({"node": node}))),
        );
        let joints = |chain: &str, gravity: f32| {
            let joint = |n| json!({"node": self.glb.find(&format!("{chain} {n}")), "hitRadius": 0.02, "stiffness": 0.8, "dragForce": 0.4, "gravityPower": gravity});
            Vec::from_iter((0..4).map(joint))
        };
        let springs = json!({
            "specVersion": "1.0",
            "colliders": [
                {"node": Bone::LeftShoulder as usize, "shape": {"sphere": {"offset": [0.1, 0, 0], "radius": 0.07}}},
                {"node": Bone::LeftUpperLeg as usize, "shape": {"capsule": {"offset": [0, 0, 0], "tail": [0, -0.4, 0], "radius": 0.07}}},
            ],
            "colliderGroups": [{"colliders": [0]}, {"colliders": [1]}],
            "springs": [
                {"joints": joints("hair", 0.3), "colliderGroups": [0]},
                {"joints": joints("skirt", 0.0), "colliderGroups": [1], "center": 0},
            ],
        });
        self.glb.json["extensions"] = json!({
            "VRMC_springBone": springs,
            "VRMC_vrm": {
                "specVersion": "1.0",
                "meta": {"name": "Doll", "authors": ["Handfast"], "licenseUrl": "https://vrm.dev/licenses/1.0/"},
                "humanoid": {"humanBones": bones},
            },
        });
        self.glb.json["extensionsUsed"] = json!([
            "VRMC_vrm",
            "VRMC_springBone",
            "VRMC_node_constraint",
            "VRMC_materials_mtoon",
            "KHR_texture_transform",
            "KHR_materials_unlit",
            "EXT_texture_webp",
        ]);

        let plain = |index: usize| json!({"index": index});
        let moved = |index: usize, rotation: f32| {
            // three.js turns before it scales, against glTF's order, so only an even scale is turned.
            let scale = [2, if rotation == 0.0 { 3 } else { 2 }];
            let transform = json!({"offset": [0.2, -0.3], "scale": scale, "rotation": rotation});
            json!({"index": index, "extensions": {"KHR_texture_transform": transform}})
        };
        let base = |texture: Value| json!({"pbrMetallicRoughness": {"baseColorTexture": texture}});
        let alpha = |mode: &str| json!({"pbrMetallicRoughness": {"baseColorTexture": plain(HOLES)}, "alphaMode": mode, "doubleSided": mode == "MASK"});
        let outline = |mode: &str, width: f32| json!({"outlineWidthMode": mode, "outlineWidthFactor": width, "outlineColorFactor": [0.9, 0.1, 0.1], "outlineLightingMixFactor": 0.5, "outlineWidthMultiplyTexture": plain(DATA_RAMP)});
        let toon = [
            (json!({}), json!({})),
            (
                json!({"pbrMetallicRoughness": {"baseColorFactor": [0.1, 0.6, 0.2, 1]}}),
                json!({"shadingToonyFactor": 0.2}),
            ),
            (base(plain(TILES)), json!({"shadeMultiplyTexture": plain(TILES)})),
            (base(moved(TILES, 0.5)), json!({"shadeMultiplyTexture": moved(RAMP, 0.0)})),
            (base(moved(CLAMPED_TILES, 0.0)), json!({})),
            (
                json!({}),
                json!({"shadeMultiplyTexture": moved(TILES, 0.0), "shadingShiftFactor": -0.8}),
            ),
            (
                json!({}),
                json!({"shadingShiftTexture": {"index": STRIPES, "scale": -1.0}, "shadingToonyFactor": 0.6}),
            ),
            (
                json!({"pbrMetallicRoughness": {"baseColorFactor": [0.1, 0.1, 0.1, 1]}}),
                json!({"matcapTexture": plain(TILES), "matcapFactor": [0.5, 0.5, 0.2], "parametricRimColorFactor": [0.1, 0.3, 0.9], "parametricRimFresnelPowerFactor": 2, "rimLightingMixFactor": 0.6, "rimMultiplyTexture": plain(RAMP)}),
            ),
            (json!({}), outline("worldCoordinates", 0.02)),
            (json!({}), outline("screenCoordinates", 0.04)),
            (alpha("MASK"), json!({})),
            (alpha("BLEND"), json!({"transparentWithZWrite": true})),
            (
                json!({"pbrMetallicRoughness": {"baseColorFactor": [0.2, 0.2, 0.2, 1], "baseColorTexture": plain(RAMP)}, "emissiveFactor": [0.6, 0.6, 0.6], "emissiveTexture": moved(TILES, 0.0)}),
                json!({}),
            ),
            (
                json!({"normalTexture": {"index": BUMPS, "scale": 0.4}}),
                json!({"shadingToonyFactor": 0.0}),
            ),
            (
                base(plain(TILES)),
                json!({"uvAnimationScrollXSpeedFactor": 0.02, "uvAnimationRotationSpeedFactor": 0.03}),
            ),
        ];
        for (mut material, mut toon) in toon {
            (toon["specVersion"], toon["shadeColorFactor"]) =
                (json!("1.0"), json!([0.4, 0.3, 0.5]));
            material["extensions"]["VRMC_materials_mtoon"] = toon;
            push(&mut self.glb.json["materials"], material);
        }
        let mut unlit = base(plain(WEBP));
        unlit["extensions"]["KHR_materials_unlit"] = json!({});
        push(&mut self.glb.json["materials"], unlit);
    }

    fn add_vrm0(&mut self) {
        let xyz = |x: f32, y: f32, z: f32| json!({"x": x, "y": y, "z": z});
        let group = |chain: &str, gravity: f32, colliders: usize| {
            json!({
                "bones": [self.glb.find(&format!("{chain} 0"))], "center": -1, "colliderGroups": [colliders], "hitRadius": 0.02,
                "stiffiness": 0.8, "dragForce": 0.4, "gravityPower": gravity, "gravityDir": xyz(0.0, -1.0, 0.0),
            })
        };
        let sphere = |bone: Bone, offset| json!({"node": bone as usize, "colliders": [{"offset": offset, "radius": 0.07}]});
        let springs = json!({
            "boneGroups": [group("hair", 0.3, 0), group("skirt", 0.0, 1)],
            "colliderGroups": [sphere(Bone::LeftShoulder, xyz(-0.1, 0.0, 0.0)), sphere(Bone::LeftUpperLeg, xyz(0.0, -0.2, 0.03))],
        });
        let keyword = |name: &str| json!({"keywordMap": {name: true}, "textureProperties": {"_MainTex": HOLES}});
        let tiled = json!({"_MainTex": TILES, "_ShadeTexture": TILES});
        let materials = [
            json!({"vectorProperties": {"_Color": [0.9, 0.6, 0.5, 1], "_ShadeColor": [0.6, 0.3, 0.4, 1]}}),
            json!({"vectorProperties": {"_Color": [0.2, 0.5, 0.8, 1]}, "floatProperties": {"_ShadeShift": 0.3, "_ShadeToony": 0.3}}),
            json!({"textureProperties": tiled}),
            json!({"textureProperties": tiled, "vectorProperties": {"_MainTex": [0.2, 0.1, 2, 3]}}),
            json!({"textureProperties": {"_MainTex": HOLES}, "floatProperties": {"_Cutoff": 0.5}}),
            keyword("_ALPHATEST_ON"),
            keyword("_ALPHABLEND_ON"),
            json!({"keywordMap": {"_ALPHATEST_ON": true}, "textureProperties": {"_MainTex": HOLES}, "floatProperties": {"_CullMode": 0}}),
            json!({"vectorProperties": {"_Color": [0.2, 0.2, 0.2, 1], "_RimColor": [0.9, 0.5, 0.1, 1]}, "textureProperties": {"_SphereAdd": RAMP}, "floatProperties": {"_RimFresnelPower": 3}}),
            json!({"vectorProperties": {"_Color": [0.3, 0.3, 0.3, 1], "_EmissionColor": [0.7, 0.7, 0.2, 1]}, "textureProperties": {"_EmissionMap": TILES}}),
            json!({"floatProperties": {"_OutlineWidthMode": 1, "_OutlineWidth": 1.5}, "vectorProperties": {"_OutlineColor": [0.8, 0.2, 0.6, 1]}}),
            json!({"floatProperties": {"_OutlineWidthMode": 2, "_OutlineWidth": 2, "_OutlineColorMode": 1}, "vectorProperties": {"_OutlineColor": [0.3, 0.9, 0.6, 1]}}),
            json!({"textureProperties": {"_BumpMap": BUMPS}, "floatProperties": {"_BumpScale": 0.4, "_ShadeToony": 0}, "vectorProperties": {"_ShadeColor": [0.3, 0.3, 0.3, 1]}}),
            json!({"shader": "VRM/UnlitTexture", "textureProperties": {"_MainTex": TILES}}),
            json!({"shader": "VRM/UnlitTransparent", "textureProperties": {"_MainTex": HOLES}}),
            json!({"shader": "VRM_USE_GLTFSHADER"}),
        ];
        let mut properties = json!([]);
        for (index, mut material) in materials.into_iter().enumerate() {
            material.as_object_mut().unwrap().entry("shader").or_insert(json!("VRM/MToon"));
            material["name"] = json!(format!("m{index}"));
            let fallback = json!({"baseColorFactor": [0.7, 0.2, 0.1, 1], "metallicFactor": 0, "roughnessFactor": 0.7});
            push(
                &mut self.glb.json["materials"],
                json!({"name": material["name"], "pbrMetallicRoughness": fallback}),
            );
            push(&mut properties, material);
        }
        let bones = Vec::from_iter(
            self.human_bones().into_iter().map(|(name, node)| json!({"bone": name, "node": node})),
        );
        self.glb.json["extensionsUsed"] = json!(["VRM", "EXT_texture_webp"]);
        self.glb.json["extensions"]["VRM"] = json!({
            "meta": {"title": "Doll"},
            "humanoid": {"humanBones": bones},
            "secondaryAnimation": springs,
            "materialProperties": properties,
        });
    }
}
