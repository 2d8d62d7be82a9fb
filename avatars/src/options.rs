use std::path::Path;

use crate::placement::Placement;
use crate::{Cost, Error, Mapping};

/// How to read a file. The default guesses everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub(crate) scale: Option<f32>,
    pub(crate) mapping: Option<Mapping>,
    pub(crate) animation: Option<String>,
    pub(crate) budget: Option<Cost>,
}

impl Options {
    /// Metres per unit of a BVH file; guessed from the length of its legs when `None`.
    /// Other formats are in metres, and ignore it.
    #[must_use]
    pub fn with_scale(self, scale: impl Into<Option<f32>>) -> Self {
        Self { scale: scale.into(), ..self }
    }

    /// Overrides the choice of bones. Without one, opening `knight.glb` looks for
    /// `knight.bones.toml` beside it.
    #[must_use]
    pub fn with_mapping(self, mapping: impl Into<Option<Mapping>>) -> Self {
        Self { mapping: mapping.into(), ..self }
    }

    /// Which of a glTF file's animations a [`Clip`](crate::Clip) plays, in place of the first.
    #[must_use]
    pub fn with_animation(self, name: impl Into<String>) -> Self {
        self.with_optional_animation(Some(name.into()))
    }

    /// The same, with `None` for the first.
    #[must_use]
    pub fn with_optional_animation(self, animation: Option<String>) -> Self {
        Self { animation, ..self }
    }

    /// Refuses a model that costs more than `budget` or cannot be drawn, before any mesh or texture
    /// is decoded. Use [`Cost::AVATAR_BUDGET`] for a peer's file.
    #[must_use]
    pub fn with_budget(self, budget: Cost) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// These options, with the mapping file that lies beside `path` if they have none.
    pub(crate) fn beside(&self, path: &Path) -> Result<Self, Error> {
        let sidecar = path.with_extension("bones.toml");
        match self.mapping {
            None if sidecar.is_file() => Ok(self.clone().with_mapping(Mapping::open(sidecar)?)),
            _ => Ok(self.clone()),
        }
    }

    pub(crate) fn placement(&self) -> Placement {
        self.mapping.as_ref().map(|mapping| mapping.placement).unwrap_or_default()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.scale.filter(|scale| !(scale.is_finite() && *scale > 0.0)) {
            Some(scale) => Err(Error::malformed(format!("the scale must be above 0, not {scale}"))),
            None => Ok(()),
        }
    }
}
