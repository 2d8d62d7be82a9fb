//! The bytes on the wire, which `docs/wire.md` describes.

mod bits;
pub mod face;
pub mod forecast;
pub mod hold;
mod joints;
pub mod message;
pub mod packet;
pub mod pose;
pub mod profile;
mod rotation;
mod skeleton;
mod steps;
#[cfg(test)]
mod tests;
pub mod trail;

use serde::Serialize;

/// Bytes that no session would have written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Corrupt;

impl From<postcard::Error> for Corrupt {
    fn from(_: postcard::Error) -> Self {
        Self
    }
}

/// Appends `value` in postcard's format.
pub fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    postcard::to_io(value, bytes).expect("a vector takes any of our messages");
}
