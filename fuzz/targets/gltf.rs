#![no_main]

use handfast::avatars::{Avatar, Clip, Options};
use handfast::ik::Pose;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(avatar) = Avatar::from_bytes("fuzz.glb", file, &Options::default()) {
        assert!(Pose::rest(avatar.skeleton()).is_finite());
    }
    if let Ok(clip) = Clip::from_bytes("fuzz.glb", file, &Options::default()) {
        handfast_fuzz::play(&clip);
    }
});
