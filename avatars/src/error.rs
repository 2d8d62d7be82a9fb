use std::fmt;
use std::path::{Path, PathBuf};

use handfast_ik::{Bone, SkeletonError};

use crate::files::WriteError;
use crate::{OverBudget, Undrawable};

/// Why a file cannot be used. It prints as `file:line: cause`.
#[derive(Debug)]
pub struct Error {
    file: Option<PathBuf>,
    line: Option<usize>,
    kind: ErrorKind,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read or written.
    #[error("{0}")]
    Io(std::io::Error),
    /// The contents break the rules of their format.
    #[error("{0}")]
    Malformed(String),
    /// The file is past one of the [`limits`](crate::limits).
    #[error("too large: the limit is {limit} {unit}")]
    TooLarge {
        /// The most that is accepted.
        limit: usize,
        /// What is counted.
        unit: &'static str,
    },
    /// These required bones were not found.
    #[error(
        "not a humanoid: it lacks {}; a mapping file can name their nodes",
        .0.iter().map(|bone| bone.name()).collect::<Vec<_>>().join(", ")
    )]
    NotHumanoid(Vec<Bone>),
    /// The bones were found, but no body has such measures.
    #[error("{0}")]
    Skeleton(SkeletonError),
    /// A glTF file refers to this URI, which is not a file in its own folder.
    #[error("refers to {0:?}, which is not inside the file's own folder")]
    OutsideFolder(String),
    /// The model costs more than [`Options::with_budget`](crate::Options::with_budget) allows.
    #[error("{0}")]
    OverBudget(OverBudget),
    /// The model was read with a budget, in order to be drawn, and cannot be.
    #[error("{0}")]
    Undrawable(Undrawable),
}

impl Error {
    /// The file at fault, or the name given with its bytes.
    pub fn path(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    pub(crate) fn malformed(cause: impl fmt::Display) -> Self {
        ErrorKind::Malformed(cause.to_string()).into()
    }

    pub(crate) fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Names `file` in the error, unless it already names one.
    pub(crate) fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.file.get_or_insert_with(|| file.as_ref().to_owned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        self.kind.fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { file: None, line: None, kind }
    }
}

impl From<SkeletonError> for Error {
    fn from(error: SkeletonError) -> Self {
        ErrorKind::Skeleton(error).into()
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.downcast() {
            Ok(WriteError { path, cause }) => Self::from(ErrorKind::Io(cause)).in_file(path),
            Err(error) => ErrorKind::Io(error).into(),
        }
    }
}
