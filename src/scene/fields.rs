//! Reads TOML tables so that every complaint has a line, and a misspelt key a suggestion.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use handfast_avatars::files;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{SceneError, SceneFault};

/// The text of a scene, and where it came from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl<'a> Source<'a> {
    pub fn parse(self) -> Result<DeTable<'a>, SceneError> {
        let table = DeTable::parse(self.text);
        table.map(Spanned::into_inner).map_err(|error| {
            let at = error.span().map(|span| span.start);
            let before = at.and_then(|at| self.text.get(..at)).unwrap_or_default();
            let hint = files::windows_path_hint(before.rsplit('\n').next().unwrap_or_default());
            self.error(at, SceneFault::Invalid(format!("{}{hint}", error.message())))
        })
    }

    /// An error at this byte of the text.
    fn error(self, at: Option<usize>, fault: SceneFault) -> SceneError {
        let line =
            at.map(|at| 1 + self.text.bytes().take(at).filter(|&byte| byte == b'\n').count());
        SceneError::new(self.path, line, fault)
    }
}

/// One table, whose keys are all known. Keys match in any letter case.
pub(super) struct Fields<'a> {
    source: Source<'a>,
    table: &'a DeTable<'a>,
    start: Option<usize>,
}

impl<'a> Fields<'a> {
    /// The top level of a file.
    pub fn root(
        source: Source<'a>,
        table: &'a DeTable<'a>,
        keys: &[&str],
    ) -> Result<Self, SceneError> {
        Self { source, table, start: None }.with_only(keys)
    }

    fn with_only(self, keys: &[&str]) -> Result<Self, SceneError> {
        let mut seen = vec![false; keys.len()];
        for key in self.table.keys() {
            let name = key.get_ref();
            let fault = match keys.iter().position(|known| known.eq_ignore_ascii_case(name)) {
                None if self.start.is_some() && ["version", "duration"].contains(&&**name) => {
                    SceneFault::Invalid(format!("\"{name}\" belongs above the first table"))
                }
                None => SceneFault::unknown("key", name, keys.iter().copied()),
                Some(index) if std::mem::replace(&mut seen[index], true) => SceneFault::Invalid(
                    format!("\"{}\" is spelt in two ways; keep to one", keys[index]),
                ),
                Some(_) => continue,
            };
            return Err(self.source.error(Some(key.span().start), fault));
        }
        Ok(self)
    }

    fn value(&self, key: &str) -> Option<&'a Spanned<DeValue<'a>>> {
        self.table
            .iter()
            .find(|(name, _)| name.get_ref().eq_ignore_ascii_case(key))
            .map(|(_, value)| value)
    }

    /// An error on the line of `key`, or else of the table.
    pub fn error(&self, key: &str, fault: SceneFault) -> SceneError {
        self.source.error(self.value(key).map(|value| value.span().start).or(self.start), fault)
    }

    pub fn invalid(&self, key: &str, why: impl std::fmt::Display) -> SceneError {
        self.error(key, SceneFault::Invalid(format!("\"{key}\" {why}")))
    }

    pub fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, SceneError> {
        let value = self.value(key).map(|value| T::deserialize(value.clone().into_deserializer()));
        value
            .transpose()
            .map_err(|error| self.invalid(key, format_args!("is wrong: {}", error.message())))
    }

    /// What `read` finds under `key`, which must be there.
    pub fn required<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Self, &str) -> Result<Option<T>, SceneError>,
    ) -> Result<T, SceneError> {
        read(self, key)?.ok_or_else(|| self.invalid(key, "is missing"))
    }

    pub fn number(&self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>, SceneError> {
        match self.optional(key)? {
            Some(number) if !range.contains(&number) => Err(self
                .invalid(key, format_args!("must be from {} to {}", range.start(), range.end()))),
            number => Ok(number),
        }
    }

    /// Exactly two or three numbers. Read as an array, any more would be dropped without a word.
    pub fn numbers<T: DeserializeOwned, const N: usize>(
        &self,
        key: &str,
    ) -> Result<Option<[T; N]>, SceneError> {
        let exactly = |numbers: Vec<T>| {
            let (wanted, found) = (["two", "three"][N - 2], numbers.len());
            let hint = if found > N { "; write decimals with a point, as in 0.5" } else { "" };
            (numbers.try_into()).map_err(|_| {
                self.invalid(key, format_args!("must be {wanted} numbers, not {found}{hint}"))
            })
        };
        self.optional(key)?.map(exactly).transpose()
    }

    /// Three numbers in metres, within 100 km.
    pub fn vector(&self, key: &str) -> Result<Option<glam::Vec3>, SceneError> {
        match self.numbers::<f32, 3>(key)? {
            Some(vector) if !vector.iter().all(|value| value.abs() <= 1e5) => {
                Err(self.invalid(key, "must be finite and within 100 km"))
            }
            vector => Ok(vector.map(Into::into)),
        }
    }

    /// One of some named values.
    pub fn choice<T: Copy>(
        &self,
        key: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, SceneError> {
        let choose = |name: String| {
            let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
            let unknown = || {
                self.error(
                    key,
                    SceneFault::unknown(key, &name, choices.iter().map(|choice| choice.0)),
                )
            };
            found.map(|choice| choice.1).ok_or_else(unknown)
        };
        self.optional(key)?.map(choose).transpose()
    }

    /// A file, relative to the scene's own. Scenes written on Windows may use backslashes.
    pub fn path(&self, key: &str) -> Result<Option<PathBuf>, SceneError> {
        let folder = self.source.path.parent().unwrap_or(Path::new(""));
        let Some(name) = self.optional::<String>(key)? else { return Ok(None) };
        let path = folder.join(&name);
        if path.exists() {
            return Ok(Some(path));
        }
        // TOML reads the start of "\new" or "\take" as an escape.
        if name.contains(char::is_control) {
            let typed = self.value(key).and_then(|value| self.source.text.get(value.span()));
            let hint = files::windows_path_hint(typed.unwrap_or_default());
            return Err(self.invalid(key, format_args!("has a control character in it{hint}")));
        }
        Ok(Some(files::locate(&folder.join(name.replace('\\', "/")))))
    }

    /// The `[[key]]` tables, of which there may be `most`, each with only these `keys`.
    pub fn tables(&self, key: &str, keys: &[&str], most: usize) -> Result<Vec<Self>, SceneError> {
        let not_tables = || self.invalid(key, format_args!("must be written as [[{key}]] tables"));
        let items = match self.value(key).map(Spanned::get_ref) {
            None => return Ok(Vec::new()),
            Some(DeValue::Array(items)) if items.len() <= most => items,
            Some(DeValue::Array(_)) => {
                return Err(self.invalid(key, format_args!("is given over {most} times")));
            }
            Some(_) => return Err(not_tables()),
        };
        let fields = |item: &'a Spanned<DeValue<'a>>| match item.get_ref() {
            DeValue::Table(table) => {
                Self { source: self.source, table, start: Some(item.span().start) }.with_only(keys)
            }
            _ => Err(not_tables()),
        };
        items.iter().map(fields).collect()
    }
}
