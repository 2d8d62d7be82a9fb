//! Scripted players: who moves how, and when their hands close on what.

mod actor;
mod assets;
mod consent;
mod dance;
mod error;
mod fields;
mod file;
mod motion;
mod prop;
mod reach;
mod script;
mod target;
mod timing;
mod walk;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use actor::{Actor, ScriptedGrip};
pub use error::{SceneError, SceneFault};
pub(crate) use file::{LONGEST, MOST_HOLDS, MOST_PLAYERS};
use handfast_avatars::names::same;
pub use prop::Prop;
pub(crate) use script::{MOST_CHANGES, MOST_COPIES};

/// The size of the largest scene file that is read.
const MOST_BYTES: u64 = 16 << 20;

/// Players with their motion and holds, and objects, read from TOML.
#[derive(Clone, Debug)]
pub struct Scene {
    actors: Vec<Actor>,
    props: Arc<[Prop]>,
    files: Vec<PathBuf>,
    duration: f64,
}

impl Scene {
    /// Reads a scene file, and the motions and avatars that it names.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        let path = path.as_ref();
        let error = |fault| SceneError::new(path, None, fault);
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| error(SceneFault::Unreadable(cause)))?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(error(SceneFault::Invalid(format!(
                "a scene may be {} MiB at most",
                MOST_BYTES >> 20
            ))));
        }
        let text = String::from_utf8(bytes).map_err(|_| {
            error(SceneFault::Invalid("it is not UTF-8 text; save it as UTF-8".into()))
        })?;
        Self::parse(path, &text)
    }

    /// Reads the text of a scene. `path` is for messages, and files are looked for beside it.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Self, SceneError> {
        file::read(fields::Source {
            path: path.as_ref(),
            text: text.trim_start_matches('\u{feff}'),
        })
    }

    /// The built-in dance of a `lead` and a `follow`, which needs no files.
    pub fn demo() -> Self {
        Self::parse("demo.toml", include_str!("demo.toml")).expect("the built-in scene is sound")
    }

    /// The players, in the file's order.
    pub fn actors(&self) -> &[Actor] {
        &self.actors
    }

    /// The player of this name, in any letter case. The fault suggests what a wrong name meant.
    pub fn actor(&self, name: &str) -> Result<&Actor, SceneFault> {
        actor::find(&self.actors, name).map(|index| &self.actors[index])
    }

    /// The objects, in the file's order.
    pub fn props(&self) -> &[Prop] {
        &self.props
    }

    /// The motions and avatars that were read for it, each once.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// How long it lasts, in seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }
}

/// The index of `name` among `names`, in any letter case or Unicode form if need be. They are
/// names of `kind`.
fn find_name<'a>(
    kind: &'static str,
    names: impl Iterator<Item = &'a str> + Clone,
    name: &str,
) -> Result<usize, SceneFault> {
    (names.clone().position(|known| known == name))
        .or_else(|| names.clone().position(|known| same(known, name.trim())))
        .ok_or_else(|| SceneFault::unknown(kind, name, names))
}
