//! The C interface of Handfast. The C# package calls it, and the npm package is its WebAssembly build.
//!
//! `include/handfast.h` is generated from this crate, and begins with the rules that all calls share.
//! Structs hold no pointers, so they have one layout on every target.
//!
//! # Safety
//!
//! Each pointer is null or valid for the call, for as many items as its count says. A text ends in a
//! zero. Whatever a call writes to overlaps nothing else that it is given.

#![allow(unsafe_code, reason = "C hands over raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "one contract, above, holds for every function")]

mod avatar;
mod buffers;
mod joints;
#[cfg(target_family = "wasm")]
mod memory;
mod peer;
mod status;
mod values;

pub use avatar::*;
pub use joints::{HF_BONE_COUNT, HF_JOINT_COUNT, HfJoint};
pub use peer::*;
pub use status::{HfStatus, hf_error_message};
pub use values::{HfClasp, HfPose, HfQuat, HfSide, HfTarget, HfTargetKind, HfVec3};

/// Rises whenever a function or struct changes in a way that its callers must follow.
pub const HF_INTERFACE_VERSION: u32 = 1;

/// The `HF_INTERFACE_VERSION` that the library was built with. Compare it with your header's.
#[unsafe(no_mangle)]
pub extern "C" fn hf_interface_version() -> u32 {
    HF_INTERFACE_VERSION
}
