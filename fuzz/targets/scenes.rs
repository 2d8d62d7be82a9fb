#![no_main]

use handfast::Settings;
use handfast::scene::Scene;
use handfast::sim::{Link, Replay};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // With no separator, a path that the fuzzer makes up stays in a folder that does not exist.
    if text.contains(['/', '\\']) {
        return;
    }
    let Ok(scene) = Scene::parse("nowhere/fuzz.toml", text) else { return };
    let mut replay = Replay::new(&scene, Link::default(), &Settings::default());
    for _ in 0..12 {
        replay.step();
        assert!(
            replay.room().peers().flat_map(|peer| peer.shown()).all(|(_, pose)| pose.is_finite())
        );
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    handfast_fuzz::mutate_text(data, size, max_size, seed)
});
