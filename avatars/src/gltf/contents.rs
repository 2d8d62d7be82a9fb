//! A model's data, for an engine that builds its own meshes and textures.

use std::fmt;

use gltf::json::Index;
use serde_json::Value;

use super::container;
use super::document::Document;
use crate::Error;

/// The JSON, accessors and images of a [`Model`](crate::Model), with every range checked.
pub struct Contents<'a> {
    json: Value,
    document: Document<'a>,
}

impl<'a> Contents<'a> {
    pub(crate) fn parse(glb: &'a [u8]) -> Result<Self, Error> {
        let json = container::parse(&container::split(glb)?.0)?;
        Ok(Self { json, document: Document::parse(glb)? })
    }

    /// The whole glTF JSON.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// An accessor's numbers, `width` to an element: decompressed, dequantized and with sparse
    /// values applied. One without data gives zeros.
    ///
    /// At most 2²⁸ numbers can be read in all, so read an accessor that primitives share only once.
    pub fn numbers(&self, accessor: usize, width: usize) -> Result<Vec<f32>, Error> {
        let index = Index::new(accessor.try_into().unwrap_or(u32::MAX));
        self.document.numbers(index, width)?.ok_or_else(|| {
            Error::malformed(format!("accessor {accessor} is compressed in an unsupported way"))
        })
    }

    /// An image, still encoded.
    pub fn image(&self, image: usize) -> Result<&[u8], Error> {
        self.document.image(image)
    }
}

impl fmt::Debug for Contents<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contents").finish_non_exhaustive()
    }
}
