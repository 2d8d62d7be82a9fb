use std::fmt;
use std::path::{Path, PathBuf};

/// Why a scene cannot be played. It prints as one message, with the file and line.
#[derive(Debug)]
pub struct SceneError {
    path: PathBuf,
    line: Option<usize>,
    fault: Box<SceneFault>,
}

/// What is wrong with a scene.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SceneFault {
    /// The scene file cannot be read.
    #[error("{0}")]
    Unreadable(std::io::Error),
    /// It is not TOML, or a value has the wrong type or is out of range.
    #[error("{0}")]
    Invalid(String),
    /// It names a key, player, bone or object that does not exist.
    #[error("unknown {kind} \"{name}\"{}", hint(suggestion.as_deref(), known))]
    #[non_exhaustive]
    Unknown {
        /// What the name should be of, such as "bone".
        kind: &'static str,
        /// As the file spells it.
        name: String,
        /// The name that was probably meant.
        suggestion: Option<String>,
        /// The names that would do.
        known: Vec<String>,
    },
    /// A motion or avatar that it refers to cannot be used.
    #[error("{0}")]
    Asset(Box<dyn std::error::Error + Send + Sync>),
}

impl SceneError {
    pub(super) fn new(path: &Path, line: Option<usize>, fault: SceneFault) -> Self {
        Self { path: path.to_owned(), line, fault: Box::new(fault) }
    }

    /// The scene file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The line of the fault, counted from 1, if it has one.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What is wrong.
    pub fn fault(&self) -> &SceneFault {
        &self.fault
    }
}

impl SceneFault {
    pub(super) fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let known: Vec<String> = known.into_iter().map(str::to_owned).collect();
        let suggestion = handfast_avatars::names::suggest(name, &known).cloned();
        Self::Unknown { kind, name: name.to_owned(), suggestion, known }
    }
}

fn hint(suggestion: Option<&str>, known: &[String]) -> String {
    match suggestion {
        Some(suggestion) => format!("; did you mean \"{suggestion}\"?"),
        None if known.is_empty() || known.len() > 24 => String::new(),
        None => format!("; expected one of {}", known.join(", ")),
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path.display(), self.fault),
            None => write!(f, "{}: {}", self.path.display(), self.fault),
        }
    }
}

impl std::error::Error for SceneError {}
