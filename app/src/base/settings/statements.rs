//! Sets aside the statements of a file that are not TOML, so that the rest can be read and edited.

use bevy_handfast::handfast::avatars::files;
use toml::de::DeTable;

/// Turns a line into a comment that can be found again. The character is for private use.
const MARK: &str = "#\u{f8f0}";
/// A file with more broken statements is something else than settings.
const MOST_BROKEN: usize = 20;

/// A statement that does not parse.
pub struct Broken {
    /// From 1.
    pub line: usize,
    pub key: String,
    pub cause: String,
}

/// `text` with each broken statement as a comment, on the same lines.
pub fn hide_broken(text: &str) -> Result<(String, Vec<Broken>), String> {
    let (mut statements, mut broken) = (split(text), Vec::new());
    loop {
        let text = statements.concat();
        let Err(error) = DeTable::parse(&text) else { return Ok((text, broken)) };
        let (offset, mut end) = (error.span().map_or(0, |span| span.start), 0);
        // An open bracket or quote is only noticed in a later statement.
        let index = statements.iter().position(|statement| {
            end += statement.len();
            end > offset || DeTable::parse(statement).is_err()
        });
        let Some(index) = index.filter(|_| broken.len() < MOST_BROKEN) else {
            return Err(format!("it is not a file of settings: {}", error.message()));
        };
        let statement = &statements[index];
        let cause = DeTable::parse(statement).err().unwrap_or(error);
        broken.push(Broken {
            line: statements[..index].concat().matches('\n').count() + 1,
            key: key_of(statement).to_lowercase(),
            cause: format!("{}{}", cause.message(), files::windows_path_hint(statement)),
        });
        statements[index] = statement.split_inclusive('\n').flat_map(|it| [MARK, it]).collect();
    }
}

/// Undoes [`hide_broken`].
pub fn restore_broken(text: &str) -> String {
    text.replace(MARK, "")
}

/// A line begins a statement unless it can only continue one, like the rest of a list.
fn split(text: &str) -> Vec<String> {
    let mut statements = vec![String::new()];
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with(|first: char| !"\"']}#".contains(first))
            || line.split('#').next().is_some_and(|code| code.contains('='))
        {
            statements.push(String::new());
        }
        statements.last_mut().expect("there is a first").push_str(line);
    }
    statements
}

fn key_of(statement: &str) -> &str {
    let mut words = statement.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it));
    words.find(|word| !word.is_empty()).unwrap_or_default()
}
