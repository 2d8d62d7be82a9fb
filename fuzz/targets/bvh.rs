#![no_main]

use handfast::avatars::{Clip, Options};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(clip) = Clip::from_bytes("fuzz.bvh", file, &Options::default()) {
        handfast_fuzz::play(&clip);
    }
});
