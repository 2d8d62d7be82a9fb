//! Matching the names that people type: bones, players, keys and files.

use unicode_normalization::UnicodeNormalization;

/// `name` in lower case and composed Unicode (NFC), as a key for looking it up.
pub fn fold(name: &str) -> String {
    // In WebAssembly this only suggests names, for which 60 kB of tables are too much.
    match cfg!(target_family = "wasm") {
        true => name.to_lowercase(),
        false => name.to_lowercase().nfc().collect(),
    }
}

/// The first `count` letters of `name` in their usual forms (NFKC), so that "ＩＫ" reads as "IK".
pub(crate) fn plain_letters(name: &str, count: usize) -> Vec<char> {
    // WebAssembly does without the tables, and knows only full-width Latin letters and digits.
    let narrow = |letter| match letter {
        '！'..='～' => char::from((u32::from(letter) - u32::from('！')) as u8 + b'!'),
        _ => letter,
    };
    match cfg!(target_family = "wasm") {
        true => name.chars().map(narrow).take(count).collect(),
        false => name.nfkc().take(count).collect(),
    }
}

/// Whether two names are the same but for letter case and Unicode form.
pub fn same(a: &str, b: &str) -> bool {
    fold(a) == fold(b)
}

/// The known name that a misspelt `word` most likely meant, if any is close.
///
/// ```
/// # use handfast_avatars::names::suggest;
/// assert_eq!(suggest("left_hnad", ["leftHand", "leftFoot"]), Some("leftHand"));
/// assert_eq!(suggest("tail", ["leftHand", "leftFoot"]), None);
/// ```
pub fn suggest<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    // Comparing takes time in proportion to the product of the lengths.
    let start = |name: &str| fold(&name[..name.floor_char_boundary(100)]);
    let word = start(word);
    let scored = known.into_iter().filter_map(|name| {
        let other = start(name.as_ref());
        // The first measure finds slips of the finger, and the second names that were cut short.
        let edits = strsim::normalized_damerau_levenshtein(&word, &other);
        let prefix = strsim::jaro_winkler(&word, &other);
        (edits >= 0.5 || prefix > 0.8).then_some((edits + prefix, name))
    });
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// `; did you mean "x"?` to end a message with, or nothing if there is no [suggestion](suggest).
pub fn did_you_mean<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> String {
    suggest(word, known)
        .map_or(String::new(), |name| format!("; did you mean {:?}?", name.as_ref()))
}
