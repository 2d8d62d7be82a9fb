use std::path::Path;

use handfast_ik::Skeleton;

use crate::bvh::Bvh;
use crate::{Error, Options, file, limits};

/// A body read from a file, or the built-in one.
#[derive(Clone, Debug)]
pub struct Avatar {
    skeleton: Skeleton,
    doubts: Vec<String>,
    scale: f32,
}

impl Avatar {
    /// The built-in body.
    pub fn mannequin() -> Self {
        Self { skeleton: Skeleton::mannequin(), doubts: Vec::new(), scale: 1.0 }
    }

    /// Reads an avatar. A BVH file serves by its skeleton.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_bytes(path, &file::read(path, limits::BVH_BYTES)?, &options.beside(path)?)
    }

    /// Reads the contents of such a file, and no other file. `name` is for messages.
    pub fn from_bytes(
        name: impl AsRef<Path>,
        bytes: &[u8],
        options: &Options,
    ) -> Result<Self, Error> {
        let bvh = options.check().and_then(|()| Bvh::read(bytes, options));
        let bvh = bvh.map_err(|error| error.in_file(name))?;
        Ok(Self {
            scale: bvh.scale(),
            skeleton: bvh.humanoid.skeleton,
            doubts: bvh.humanoid.doubts,
        })
    }

    /// Joints, hands, eyes and touchable shapes, in the T-pose.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Guesses that may be wrong, as sentences for the avatar's owner.
    pub fn doubts(&self) -> &[String] {
        &self.doubts
    }

    /// Metres per unit of the file.
    pub fn scale(&self) -> f32 {
        self.scale
    }
}
