//! Changes a text as a slip of the hand or a faulty exporter would. Unlike random bytes, most of
//! these changes leave JSON, TOML and BVH well formed, and so reach what lies behind their syntax.

use std::ops::Range;

use fastrand::Rng;

const ODD_VALUES: &str = "0 1 2 3 7 21 255 256 65536 4294967295 18446744073709551615 -1 0.0 0.5 \
    -0.5 90.0 180.0 1e-7 1e-30 1e-45 1e4 1e10 1e20 3e38 -3e38 1e39 1e308 nan inf \
    true false null [] {} \"\" \"İß\"";

/// The random numbers for each round of a test: so many, or with `FUZZ_FROM` set, from that round
/// on without end. Bevy takes too long to build for libFuzzer, so its parsers are fuzzed by tests.
pub fn rounds(count: u64) -> impl Iterator<Item = Rng> {
    let first = std::env::var("FUZZ_FROM").ok().map(|it| it.parse().expect("a round's number"));
    let rounds = first.map_or(0..count, |first| first..u64::MAX);
    rounds.inspect(|round| println!("round {round}")).map(Rng::with_seed)
}

/// Replaces a word or number in `text`, or removes, adds or replaces a line.
pub fn mutate(text: &mut Vec<u8>, rng: &mut Rng) {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte);
    let words = runs(text, is_word);
    let lines = runs(text, |byte| byte != b'\n');
    let (numbers, names): (Vec<_>, Vec<_>) =
        words.into_iter().partition(|word| !text[word.start].is_ascii_alphabetic());
    let action = rng.u8(..10);
    let candidates = match action {
        0..5 => numbers,
        5..8 => names,
        _ => lines,
    };
    let (Some(old), Some(other)) = (rng.choice(&candidates), rng.choice(&candidates)) else {
        return;
    };
    let new = match action {
        0..4 => rng.choice(Vec::from_iter(ODD_VALUES.split(' '))).unwrap_or_default().into(),
        8 if rng.bool() => Vec::new(),
        8 => [&text[old.clone()], b"\n", &text[other.clone()]].concat(),
        _ => text[other.clone()].to_vec(),
    };
    text.splice(old.clone(), new);
}

/// The longest stretches of bytes that `belong`, up to the first zero byte.
fn runs(text: &[u8], belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, &byte) in text.iter().enumerate().take_while(|(_, byte)| **byte != 0) {
        match runs.last_mut() {
            _ if !belongs(byte) => {}
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}
