//! A mapping file and, after a zero byte, the skeleton that it is for.

#![no_main]

use handfast::avatars::{Avatar, Mapping, Options};
use handfast::ik::Pose;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (mapping, skeleton) = input.split_once('\0').unwrap_or(("", input));
    let options = Options::default().with_mapping(Mapping::parse("fuzz.toml", mapping).ok());
    if let Ok(avatar) = Avatar::from_bytes("fuzz.bvh", skeleton.as_bytes(), &options) {
        assert!(Pose::rest(avatar.skeleton()).is_finite());
    }
});
