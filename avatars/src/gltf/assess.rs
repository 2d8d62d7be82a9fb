//! Finds what a model costs and whether it can be drawn, from its JSON and image headers alone.

use std::collections::{BTreeSet, HashMap};

use gltf::json::mesh::{Mode, Primitive};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};

use super::document::{Document, item};
use crate::{Cost, Error, Undrawable};

/// The starts of the names of extensions that a file may require and still be drawn.
const DRAWABLE: [&str; 7] = [
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "VRM",
];
/// A position and a normal of 32-bit floats.
const MORPH_VERTEX_BYTES: u64 = 24;

/// The cost of the model, and the first reason why it cannot be drawn, if there is one.
pub(super) fn assess(document: &Document) -> Result<(Cost, Option<Undrawable>), Error> {
    let root = &document.root;
    let mut undrawable = (root.extensions_required.iter())
        .find(|name| !DRAWABLE.iter().any(|start| name.starts_with(start)))
        .map(|name| Undrawable::Extension(name.chars().take(64).collect()));
    let mut cost = Cost {
        materials: root.materials.len() as u64,
        bones: root.skins.iter().map(|skin| skin.joints.len() as u64).max().unwrap_or(0),
        nodes: root.nodes.len() as u64,
        buffer_bytes: document.unpacked_bytes() as u64,
        ..Cost::default()
    };

    let sources = root.textures.iter().flat_map(|texture| {
        [&texture["source"], &texture["extensions"]["EXT_texture_webp"]["source"]]
    });
    // `collect` would sort them first, and each sort adds a kilobyte to the web's download.
    let mut images = BTreeSet::new();
    images.extend(sources.filter_map(|source| source.as_u64()));
    for image in images.into_iter().map(|image| image as usize) {
        match document.image(image).ok().and_then(texture_cost) {
            Some(texture) => cost = cost + texture,
            None => _ = undrawable.get_or_insert(Undrawable::Image(image)),
        }
    }

    let meshes = root.meshes.iter().map(|mesh| mesh_cost(document, mesh));
    let meshes = meshes.collect::<Result<Vec<Cost>, Error>>()?;
    for node in &root.nodes {
        if let Some(mesh) = node.mesh {
            cost = cost + repeated(*item(&meshes, mesh, "mesh")?, instances(document, node));
        }
    }
    Ok((cost, undrawable))
}

/// `None` unless this is a PNG, JPEG or WebP image.
fn texture_cost(image: &[u8]) -> Option<Cost> {
    use imagesize::ImageType::{Jpeg, Png, Webp};
    imagesize::image_type(image).ok().filter(|kind| matches!(kind, Png | Jpeg | Webp))?;
    let size = imagesize::blob_size(image).ok()?;
    let (width, height) = (size.width as u64, size.height as u64);
    // Four bytes a pixel, and a third as much again for mipmaps.
    let texture_bytes = width.saturating_mul(height).saturating_mul(16) / 3;
    (texture_bytes > 0).then(|| Cost {
        texture_bytes,
        texture_side: width.max(height),
        ..Cost::default()
    })
}

fn mesh_cost(document: &Document, mesh: &json::Mesh) -> Result<Cost, Error> {
    let mut cost = Cost::default();
    // VRoid's primitives all share one vertex buffer, of which each uses a small part.
    let mut buffers = HashMap::new();
    for primitive in &mesh.primitives {
        let stored = stored_vertices(document, primitive)?;
        let corners = primitive.indices.map_or(Ok(stored), |indices| count(document, indices))?;
        buffers.insert(Vec::from_iter(primitive.attributes.values()), stored);
        cost = cost
            + Cost {
                triangles: match primitive.mode {
                    Valid(Mode::Triangles) => corners / 3,
                    _ => corners,
                },
                vertices: stored.min(corners),
                morph_targets: primitive.targets.as_ref().map_or(0, Vec::len) as u64,
                primitives: 1,
                ..Cost::default()
            };
    }
    let vertices = cost.vertices.max(buffers.into_values().fold(0, u64::saturating_add));
    let morph_bytes = vertices.saturating_mul(cost.morph_targets * MORPH_VERTEX_BYTES);
    Ok(Cost { vertices, morph_bytes, ..cost })
}

/// The length of a primitive's longest attribute. In a valid file they are all equal.
fn stored_vertices(document: &Document, primitive: &Primitive) -> Result<u64, Error> {
    let targets = primitive.targets.iter().flatten();
    let morphs = targets.flat_map(|target| [target.positions, target.normals, target.tangents]);
    let mut accessors = primitive.attributes.values().copied().chain(morphs.flatten());
    accessors.try_fold(0, |longest, accessor| Ok(count(document, accessor)?.max(longest)))
}

/// How many copies of its mesh a node draws.
fn instances(document: &Document, node: &json::Node) -> u64 {
    let copies = || {
        let instancing = node.extensions.as_ref()?.others.get("EXT_mesh_gpu_instancing")?;
        let accessors = instancing["attributes"].as_object()?.values();
        let length = |accessor| count(document, Index::new(u32::try_from(accessor).ok()?)).ok();
        accessors.filter_map(|accessor| length(accessor.as_u64()?)).max()
    };
    copies().unwrap_or(1).max(1)
}

fn repeated(mesh: Cost, copies: u64) -> Cost {
    let [triangles, vertices] = [mesh.triangles, mesh.vertices].map(|n| n.saturating_mul(copies));
    Cost { triangles, vertices, ..mesh }
}

fn count(document: &Document, accessor: Index<json::Accessor>) -> Result<u64, Error> {
    Ok(item(&document.root.accessors, accessor, "accessor")?.count.0)
}
