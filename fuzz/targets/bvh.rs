//! A BVH file, after its mapping file and a form feed if it has one.

#![no_main]

use handfast::avatars::{Avatar, Clip, Mapping, Options};
use handfast::ik::Pose;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.rsplitn(2, |&byte| byte == b'\x0c');
    let (file, mapping) = (parts.next().unwrap(), parts.next().map(String::from_utf8_lossy));
    let mapping = mapping.and_then(|text| Mapping::parse("fuzz.toml", &text).ok());
    let options = Options::default().with_mapping(mapping);
    if let Ok(avatar) = Avatar::from_bytes("fuzz.bvh", file, &options) {
        assert!(Pose::rest(avatar.skeleton()).is_finite());
    }
    if let Ok(clip) = Clip::from_bytes("fuzz.bvh", file, &options) {
        handfast_fuzz::play(&clip);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    handfast_fuzz::mutate_text(data, size, max_size, seed)
});
