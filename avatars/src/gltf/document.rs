//! The parts of a glTF file that make a body, with every index and range checked on use.
//!
//! The `gltf` crate's own validation refuses files for their textures or compression, and its
//! readers panic on files that were not validated.

use std::borrow::Cow;
use std::cell::Cell;

use glam::{Mat4, Quat, Vec3};
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::validation::{Checked, USize64};
use gltf::json::{self, Index};
use serde::Deserialize;
use serde_json::Value;

use super::container;
use crate::Error;
use crate::transform::Transform;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Root {
    pub nodes: Vec<json::Node>,
    pub meshes: Vec<json::Mesh>,
    pub skins: Vec<json::Skin>,
    /// Left unread until one is played, since extensions change their form.
    pub animations: Vec<Value>,
    pub asset: Value,
    pub extensions: Value,
    accessors: Vec<json::Accessor>,
    buffer_views: Vec<json::buffer::View>,
    buffers: Vec<Source>,
    images: Vec<Source>,
}

#[derive(Deserialize)]
struct Source {
    uri: Option<String>,
}

pub(super) struct Document<'a> {
    pub root: Root,
    bin: Cow<'a, [u8]>,
    /// How many more numbers may be read. Many accessors can share the same bytes.
    allowance: Cell<usize>,
}

/// The item that `index` refers to.
pub(super) fn item<'a, T, I>(items: &'a [T], index: Index<I>, what: &str) -> Result<&'a T, Error> {
    (items.get(index.value()))
        .ok_or_else(|| Error::malformed(format!("refers to {what} {index}, which does not exist")))
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let (json, bin) = container::split(bytes)?;
        let allowance = Cell::new((32 * bin.len()).min(1 << 28) + (1 << 22));
        Ok(Self { root: container::parse(&json)?, bin, allowance })
    }

    pub fn has_uris(&self) -> bool {
        self.root.buffers.iter().chain(&self.root.images).any(|source| source.uri.is_some())
    }

    /// Each node's default transform.
    pub fn locals(&self) -> Result<Vec<Transform>, Error> {
        let local = |(index, node): (usize, &json::Node)| {
            let local = match node.matrix {
                Some(matrix) => Transform::from_matrix(Mat4::from_cols_array(&matrix)),
                None => Transform {
                    translation: node.translation.map_or(Vec3::ZERO, Vec3::from),
                    rotation: node.rotation.map_or(Quat::IDENTITY, |q| Quat::from_array(q.0)),
                    scale: node.scale.map_or(Vec3::ONE, Vec3::from),
                },
            };
            (local.checked())
                .ok_or_else(|| Error::malformed(format!("node {index}'s transform is not finite")))
        };
        self.root.nodes.iter().enumerate().map(local).collect()
    }

    /// The numbers of an accessor with `width` of them to an element; `None` if it is compressed.
    pub fn numbers(
        &self,
        index: Index<json::Accessor>,
        width: usize,
    ) -> Result<Option<Vec<f32>>, Error> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let fault = |what: &str| Error::malformed(format!("accessor {index} {what}"));
        let (Checked::Valid(GenericComponentType(component)), Checked::Valid(shape)) =
            (accessor.component_type, accessor.type_)
        else {
            return Err(fault("has an unknown type"));
        };
        if shape.multiplicity() != width {
            return Err(fault("has the wrong type for its use"));
        }
        let read = |view, offset: Option<USize64>, count: USize64, component, width| {
            let run = Run { offset: size(offset), count: size(Some(count)), component, width };
            self.read(view, run).map_err(|error| fault(&error.to_string()))
        };
        let numbers = match (accessor.buffer_view, &accessor.sparse) {
            (Some(view), _) => read(view, accessor.byte_offset, accessor.count, component, width)?,
            (None, Some(_)) => Some(vec![0.0; self.spend(size(Some(accessor.count)), width)?]),
            (None, None) => None,
        };
        let Some(mut numbers) = numbers else { return Ok(None) };
        if let Some(json::accessor::sparse::Sparse { count, indices, values, .. }) =
            &accessor.sparse
        {
            let Checked::Valid(IndexComponentType(kind)) = indices.component_type else {
                return Err(fault("has an unknown type"));
            };
            let places = read(indices.buffer_view, Some(indices.byte_offset), *count, kind, 1)?;
            let values =
                read(values.buffer_view, Some(values.byte_offset), *count, component, width)?;
            let Some((places, values)) = places.zip(values) else { return Ok(None) };
            for (place, value) in places.into_iter().zip(values.chunks(width)) {
                let element = numbers.chunks_mut(width).nth(place as usize);
                element
                    .ok_or_else(|| fault("has a sparse index past its end"))?
                    .copy_from_slice(value);
            }
        }
        if accessor.normalized && component != ComponentType::F32 {
            let signed = matches!(component, ComponentType::I8 | ComponentType::I16);
            let full = ((1_u64 << (8 * component.size() - usize::from(signed))) - 1) as f32;
            numbers.iter_mut().for_each(|number| *number = (*number / full).max(-1.0));
        }
        Ok(Some(numbers))
    }

    fn read(&self, view: Index<json::buffer::View>, run: Run) -> Result<Option<Vec<f32>>, Error> {
        let view = item(&self.root.buffer_views, view, "buffer view")?;
        item(&self.root.buffers, view.buffer, "buffer")?;
        let compressed = (view.extensions.iter().flat_map(|extensions| extensions.others.keys()))
            .any(|name| name.ends_with("meshopt_compression"));
        if compressed || view.buffer.value() != 0 {
            return Ok(None);
        }
        let element = run.width * run.component.size();
        let stride = view.byte_stride.map_or(element, |stride| stride.0.max(element));
        let span = (run.count.checked_sub(1))
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(element));
        let bytes = (self.bin.get(size(view.byte_offset)..))
            .and_then(|bytes| {
                bytes.get(..size(Some(view.byte_length)))?.get(run.offset..)?.get(..span)
            })
            .ok_or_else(|| Error::malformed("reaches past the end of its buffer"))?;
        let mut numbers = Vec::with_capacity(self.spend(run.count, run.width)?);
        for bytes in bytes.chunks(stride) {
            let components = bytes[..element].chunks(run.component.size());
            numbers.extend(components.map(|b| match run.component {
                ComponentType::I8 => f32::from(b[0] as i8),
                ComponentType::U8 => f32::from(b[0]),
                ComponentType::I16 => f32::from(i16::from_le_bytes([b[0], b[1]])),
                ComponentType::U16 => f32::from(u16::from_le_bytes([b[0], b[1]])),
                ComponentType::U32 => u32::from_le_bytes([b[0], b[1], b[2], b[3]]) as f32,
                ComponentType::F32 => f32::from_le_bytes([b[0], b[1], b[2], b[3]]),
            }));
        }
        Ok(Some(numbers))
    }

    fn spend(&self, count: usize, width: usize) -> Result<usize, Error> {
        let numbers = count.saturating_mul(width);
        let left = self.allowance.get().checked_sub(numbers);
        self.allowance.set(
            left.ok_or_else(|| Error::malformed("asks for far more data than the file holds"))?,
        );
        Ok(numbers)
    }
}

/// Elements within a buffer view.
#[derive(Clone, Copy)]
struct Run {
    offset: usize,
    count: usize,
    component: ComponentType,
    width: usize,
}

fn size(number: Option<USize64>) -> usize {
    number.map_or(0, |number| number.0.try_into().unwrap_or(usize::MAX))
}
