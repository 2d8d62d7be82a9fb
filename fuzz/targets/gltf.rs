//! A glTF, VRM or VRMA file. JSON, a zero byte and binary data are first joined as a GLB, whose
//! lengths would not survive a mutation.

#![no_main]

use handfast::avatars::{Avatar, Clip, Cost, Options, Retarget};
use handfast::ik::{Pose, Skeleton};

fn joined(input: &[u8]) -> Option<Vec<u8>> {
    let end = input.iter().position(|&byte| byte == 0).filter(|_| input[0] == b'{')?;
    let (mut json, mut bin) = (input[..end].to_vec(), input[end + 1..].to_vec());
    json.resize(json.len().next_multiple_of(4), b' ');
    bin.resize(bin.len().next_multiple_of(4), 0);
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + bin.len()), word(json.len()), *b"JSON"];
    Some([header.as_flattened(), &json, &word(bin.len()), b"BIN\0", &bin].concat())
}

fn wear(avatar: &Avatar) {
    let mannequin = Skeleton::mannequin();
    let pose = Retarget::new(&mannequin, avatar.skeleton()).apply(&Pose::rest(&mannequin));
    assert!(pose.is_finite());
    _ = (avatar.licence().credit(), avatar.licence().question());
    let Some(model) = avatar.model() else { return };
    for node in model.rig().solve(&pose) {
        assert!(node.rotation.is_finite() && node.translation.is_finite());
    }
    let as_a_peer = Options::default().with_budget(Cost::AVATAR_BUDGET);
    if model.unwearable().is_none() {
        Avatar::from_bytes("sent.glb", model.glb(), &as_a_peer).expect("a wearable model is worn");
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = &joined(input).unwrap_or(input.to_vec());
    if let Ok(avatar) = Avatar::from_bytes("fuzz.glb", file, &Options::default()) {
        wear(&avatar);
    }
    if let Ok(clip) = Clip::from_bytes("fuzz.glb", file, &Options::default()) {
        handfast_fuzz::play(&clip);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    handfast_fuzz::mutate_text(data, size, max_size, seed)
});
