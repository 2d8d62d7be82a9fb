//! The parts of a glTF file that make a body, with every index and range checked on use.
//!
//! The `gltf` crate's own validation refuses files for their textures or compression, and its
//! readers panic on files that were not validated.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

use glam::{Mat4, Quat, Vec3};
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::validation::{Checked, USize64};
use gltf::json::{self, Index};
use meshoptimizer_rs::Workspace;
use meshoptimizer_rs::codec::{Filter, Mode, decode_buffer_view};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::container;
use crate::transform::Transform;
use crate::{Error, limits};

/// The most numbers that are read from one file. Many accessors can share the same bytes.
const NUMBERS: usize = 1 << 28;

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
    pub extensions_required: Vec<String>,
    pub textures: Vec<Value>,
    pub materials: Vec<IgnoredAny>,
    pub accessors: Vec<json::Accessor>,
    buffer_views: Vec<json::buffer::View>,
    buffers: Vec<Source>,
    images: Vec<Source>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    uri: Option<String>,
    buffer_view: Option<Index<json::buffer::View>>,
}

/// A buffer view's `EXT_meshopt_compression`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meshopt {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

impl Meshopt {
    fn of(view: &json::buffer::View) -> Option<Self> {
        Self::deserialize(view.extensions.as_ref()?.others.get("EXT_meshopt_compression")?).ok()
    }

    fn decode(&self, bin: &[u8]) -> Option<Vec<u8>> {
        let source =
            bin.get(self.byte_offset..)?.get(..self.byte_length).filter(|_| self.buffer == 0)?;
        let mode = Mode::parse(&self.mode).ok()?;
        let filter = Filter::parse(self.filter.as_deref().unwrap_or("NONE")).ok()?;
        let workspace = &mut Workspace::default();
        decode_buffer_view(mode, filter, self.count, self.byte_stride, source, workspace).ok()
    }
}

pub(super) struct Document<'a> {
    pub root: Root,
    bin: Cow<'a, [u8]>,
    /// By buffer view: what it decompresses to, once that has been needed.
    decoded: Vec<OnceCell<Option<Vec<u8>>>>,
    /// How many more numbers may be read.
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
        let root: Root = container::parse(&json)?;
        let decoded = vec![OnceCell::new(); root.buffer_views.len()];
        let document = Self { root, bin, decoded, allowance: Cell::new(NUMBERS) };
        let decompressed = document.unpacked_bytes() - document.bin.len();
        limits::check(decompressed, limits::GLTF_BYTES, "bytes once decompressed")?;
        Ok(document)
    }

    /// Lowers the numbers that may be read to what a file of this size could honestly hold.
    pub fn limit_by_size(&self) {
        self.allowance.set((32 * self.unpacked_bytes() + (1 << 22)).min(NUMBERS));
    }

    /// Bytes of the binary chunk, and of all that decompresses from it.
    pub fn unpacked_bytes(&self) -> usize {
        let views = self.root.buffer_views.iter().filter_map(Meshopt::of);
        let lengths = views.map(|view| view.count.saturating_mul(view.byte_stride));
        lengths.fold(self.bin.len(), usize::saturating_add)
    }

    /// The encoded bytes of an image.
    pub fn image(&self, index: usize) -> Result<&[u8], Error> {
        let missing = || Error::malformed(format!("image {index} is missing"));
        let view = self.root.images.get(index).and_then(|image| image.buffer_view);
        self.stored(item(&self.root.buffer_views, view.ok_or_else(missing)?, "buffer view")?)?
            .ok_or_else(missing)
    }

    /// A view's bytes in the binary chunk; `None` if it is in a buffer without data.
    fn stored(&self, view: &json::buffer::View) -> Result<Option<&[u8]>, Error> {
        item(&self.root.buffers, view.buffer, "buffer")?;
        let bytes = || self.bin.get(size(view.byte_offset)..)?.get(..size(Some(view.byte_length)));
        (view.buffer.value() == 0).then(|| bytes().ok_or_else(past_the_end)).transpose()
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

    /// The numbers of an accessor with `width` of them to an element; `None` if it is compressed
    /// in a way that we cannot decode.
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
            (None, None)
                if self.root.extensions_required.iter().any(|name| name.contains("draco")) =>
            {
                None
            }
            (None, _) => Some(vec![0.0; self.spend(size(Some(accessor.count)), width)?]),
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

    fn read(&self, index: Index<json::buffer::View>, run: Run) -> Result<Option<Vec<f32>>, Error> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let bytes = match Meshopt::of(view) {
            Some(meshopt) => (self.decoded[index.value()]
                .get_or_init(|| meshopt.decode(&self.bin)))
            .as_deref()
            .ok_or_else(|| Error::malformed("has damaged meshopt data"))?,
            None => match self.stored(view)? {
                Some(bytes) => bytes,
                None => return Ok(None),
            },
        };
        let element = run.width * run.component.size();
        let stride = view.byte_stride.map_or(element, |stride| stride.0.max(element));
        let span = (run.count.checked_sub(1))
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(element));
        let bytes =
            bytes.get(run.offset..).and_then(|rest| rest.get(..span)).ok_or_else(past_the_end)?;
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

fn past_the_end() -> Error {
    Error::malformed("reaches past the end of its buffer")
}

fn size(number: Option<USize64>) -> usize {
    number.map_or(0, |number| number.0.try_into().unwrap_or(usize::MAX))
}
