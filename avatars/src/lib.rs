//! VRM, glTF and BVH avatars and motion: bone mapping, retargeting and export.
//!
//! Whatever a file's names, units and rest pose, it becomes a [`Skeleton`](handfast_ik::Skeleton)
//! in the normalised T-pose, so that any motion can play on any body.
//!
//! ```no_run
//! use handfast_avatars::{Avatar, Clip, MotionWriter, Options, Retarget};
//!
//! let clip = Clip::open("salsa.bvh", &Options::default())?;
//! let knight = Avatar::open("knight.glb", &Options::default())?;
//! let retarget = Retarget::new(clip.skeleton(), knight.skeleton());
//!
//! let mut writer = MotionWriter::create("dancing-knight.glb", &knight, clip.frame_time())?;
//! for pose in retarget.clip(&clip).poses() {
//!     writer.push(&pose)?;
//! }
//! writer.finish()?;
//! # Ok::<(), handfast_avatars::Error>(())
//! ```
//!
//! An engine draws an avatar from its [`Model`], and poses it with a [`Rig`].

mod avatar;
mod bvh;
mod cost;
mod error;
pub mod files;
mod gltf;
mod humanoid;
mod licence;
pub mod limits;
mod mapping;
mod model;
mod motion;
pub mod names;
mod options;
mod placement;
mod ranges;
mod rig;
mod skin;
mod tpose;
mod transform;
mod tree;
mod write;

pub use avatar::{Avatar, Format, MappedBone};
pub use cost::{Cost, OverBudget};
pub use error::{Error, ErrorKind};
pub use gltf::Contents;
pub use licence::{Licence, Wearers};
pub use mapping::Mapping;
pub use model::{FirstPerson, Model, Undrawable};
pub use motion::{Clip, Cut, Retarget, Root};
pub use options::Options;
pub use rig::{NodePose, Rig};
pub use write::MotionWriter;

#[cfg(doctest)]
#[doc = include_str!("../../docs/avatars.md")]
struct Manual;
