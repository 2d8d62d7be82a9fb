//! VRM, glTF and BVH avatars and motion: bone mapping, retargeting and export.
#![allow(dead_code)]

mod avatar;
mod bvh;
mod clip;
mod error;
mod file;
mod humanoid;
pub mod limits;
mod mapping;
mod options;
mod retarget;
mod tpose;
mod tree;

pub use avatar::Avatar;
pub use clip::Clip;
pub use error::{Error, ErrorKind};
pub use mapping::Mapping;
pub use options::Options;
pub use retarget::Retarget;
