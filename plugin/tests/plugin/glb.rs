//! Writes a GLB file.

use std::io::Cursor;

use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Glb {
    pub json: Value,
    bin: Vec<u8>,
}

/// Adds to a list that may not be there yet, and gives the item's index.
pub fn push(list: &mut Value, item: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    list.as_array_mut().unwrap().push(item);
    list.as_array().unwrap().len() - 1
}

impl Glb {
    /// Its scene is the first node.
    pub fn new() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}]});
        Self { json, bin: Vec::new() }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.json["buffers"] = json!([{"byteLength": self.bin.len()}]);
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header =
            [*b"glTF", word(2), word(28 + text.len() + self.bin.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.bin.len()), b"BIN\0", &self.bin].concat()
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len()});
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        push(&mut self.json["bufferViews"], view)
    }

    pub fn accessor(&mut self, bytes: &[u8], component: u32, shape: &str, count: usize) -> usize {
        let view = self.view(bytes);
        let accessor =
            json!({"bufferView": view, "componentType": component, "type": shape, "count": count});
        push(&mut self.json["accessors"], accessor)
    }

    /// Each must be within a metre of the origin.
    fn vectors(&mut self, vectors: &[[f32; 3]]) -> usize {
        let bytes = Vec::from_iter(vectors.iter().flatten().flat_map(|it| it.to_le_bytes()));
        let index = self.accessor(&bytes, 5126, "VEC3", vectors.len());
        let accessor = &mut self.json["accessors"][index];
        (accessor["min"], accessor["max"]) = (json!([-1, -1, -1]), json!([1, 1, 1]));
        index
    }

    /// Its one morph target makes it taller. Texture coordinates are quantized.
    pub fn mesh(&mut self, mesh: &Mesh, material: usize) -> usize {
        let [positions, normals] = [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_NORMAL]
            .map(|attribute| mesh.attribute(attribute).unwrap().as_float3().unwrap());
        let stretch = Vec::from_iter(positions.iter().map(|it| [0.0, 0.4 * it[1], 0.0]));
        let [positions, stretch, normals] =
            [positions, &stretch, normals].map(|it| self.vectors(it));
        let Some(VertexAttributeValues::Float32x2(uvs)) = mesh.attribute(Mesh::ATTRIBUTE_UV_0)
        else {
            unreachable!()
        };
        let uvs = uvs.iter().flatten().flat_map(|it| ((it * 65535.0) as u16).to_le_bytes());
        let uvs = self.accessor(&Vec::from_iter(uvs), 5123, "VEC2", mesh.count_vertices());
        self.json["accessors"][uvs]["normalized"] = json!(true);
        let corners = mesh.indices().unwrap();
        let bytes = Vec::from_iter(corners.iter().flat_map(|it| (it as u16).to_le_bytes()));
        let primitive = json!({
            "attributes": {"POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs},
            "indices": self.accessor(&bytes, 5123, "SCALAR", corners.len()),
            "targets": [{"POSITION": stretch}],
            "material": material,
        });
        push(&mut self.json["meshes"], json!({"primitives": [primitive]}))
    }

    pub fn image(&mut self, pixels: &RgbaImage, format: ImageFormat) {
        let mut bytes = Cursor::new(Vec::new());
        pixels.write_to(&mut bytes, format).unwrap();
        let view = self.view(bytes.get_ref());
        push(
            &mut self.json["images"],
            json!({"bufferView": view, "mimeType": format.to_mime_type()}),
        );
    }

    pub fn find(&self, name: &str) -> usize {
        self.json["nodes"].as_array().unwrap().iter().position(|it| it["name"] == name).expect(name)
    }

    pub fn node(&mut self, name: &str, parent: Option<&str>, offset: Vec3) -> usize {
        let node =
            push(&mut self.json["nodes"], json!({"name": name, "translation": offset.to_array()}));
        if let Some(parent) = parent.map(|name| self.find(name)) {
            push(&mut self.json["nodes"][parent]["children"], json!(node));
        }
        node
    }
}
