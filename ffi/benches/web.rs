//! One peer's frame in a mesh of 20 dancers, in WebAssembly under Node and in Rust, in turns.
//!
//! After `npm run build` in `web/`: `cargo bench -p handfast-ffi`.

#[path = "../tests/ffi/replay.rs"]
mod replay;

use std::process::Command;

const PLAYERS: usize = 20;
const FRAMES: usize = 540;
/// The frames before these let the players meet, and Node compile.
const TIMED: usize = 270;
const ROUNDS: usize = 3;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["script", "output"].map(|name| folder.path().join(name));
    let script = replay::script(PLAYERS, FRAMES, 9);
    replay::write(&input, &script);

    // Other processes only ever add time, so each frame counts with its best.
    let (mut best, mut apart) = ([[f32::INFINITY; TIMED]; 2], 0.0);
    for _ in 0..ROUNDS {
        let mut node = Command::new("node");
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../web/test/replay.js"));
        assert!(node.args([&input, &output]).status().expect("this needs Node").success());
        let outputs = [replay::play(&script), replay::read(&output)];
        apart = replay::greatest(&replay::differences(&outputs[0], &outputs[1])[0]);
        for (best, output) in best.iter_mut().zip(&outputs) {
            replay::assert_hands_joined(output);
            let times = output.chunks(replay::FRAME).skip(FRAMES - TIMED).map(|frame| frame[0]);
            best.iter_mut().zip(times).for_each(|(best, time)| *best = best.min(time));
        }
    }
    let [native, web] = best.map(|times| 1e6 * times.iter().sum::<f32>() / TIMED as f32);
    println!("{PLAYERS} players: {native:.0} µs a frame in Rust, {web:.0} µs in WebAssembly");
    println!("their bodies differ by {apart:.4} mm at most");
    println!("ratio web-over-native {:.2}", web / native);
}
