use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::{Spanned, Value};

use super::Slot;
use crate::names::{did_you_mean, same};
use crate::placement::{Placement, axis_named};
use crate::tree::Tree;
use crate::{Error, files, limits};

/// A mapping file: the node for each bone, and a motion's up and floor, where the automatic choice
/// is wrong.
///
/// ```toml
/// leftHand = "wrist.l"  # by name
/// head = 12             # by index
/// upperChest = false    # there is none
/// up = "+Z"             # the axis that is up in the motion
/// floor = 0.9           # the height of its floor, in metres
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    file: PathBuf,
    entries: Vec<Entry>,
    pub(crate) placement: Placement,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    slot: Slot,
    node: Value,
    line: usize,
}

impl Mapping {
    /// Reads a mapping file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::parse(path, &files::text(&files::read(path, limits::MAPPING_BYTES)?))
    }

    /// Reads the text of a mapping file; `name` is for messages.
    pub fn parse(name: impl AsRef<Path>, text: &str) -> Result<Self, Error> {
        let file = name.as_ref().to_owned();
        let line = |byte: usize| text.bytes().take(byte).filter(|&b| b == b'\n').count() + 1;
        let fault =
            |cause: String, byte| Error::malformed(cause).at_line(line(byte)).in_file(&file);
        let table: BTreeMap<String, Spanned<Value>> = toml::from_str(text).map_err(|error| {
            fault(error.message().to_owned(), error.span().map_or(0, |span| span.start))
        })?;
        let mut entries: Vec<Entry> = Vec::new();
        let mut placement = Placement::default();
        for (bone, node) in table {
            let start = node.span().start;
            if place(&mut placement, &bone, node.get_ref()).map_err(|it| fault(it.into(), start))? {
                continue;
            }
            let slot = Slot::from_name(&bone).ok_or_else(|| {
                let hint = did_you_mean(
                    &bone,
                    Slot::all().map(Slot::name).chain(["up".into(), "floor".into()]),
                );
                fault(format!("{bone:?} is not a humanoid bone{hint}"), start)
            })?;
            if entries.iter().any(|entry| entry.slot == slot) {
                return Err(fault(format!("{} is given twice", slot.name()), start));
            }
            entries.push(Entry { slot, node: node.into_inner(), line: line(start) });
        }
        Ok(Self { file, entries, placement })
    }

    /// Whether it chooses the node of any bone of an arm or leg.
    pub(crate) fn chooses_sides(&self) -> bool {
        let is_sided = |slot| matches!(slot, Slot::Body(bone) if bone.side().is_some());
        self.entries.iter().any(|it| is_sided(it.slot) && it.node != Value::Boolean(false))
    }

    pub(crate) fn resolve(&self, tree: &Tree) -> Result<Vec<(Slot, Option<usize>)>, Error> {
        let names = || tree.nodes.iter().map(|node| node.name.as_str());
        let find = |node: &Value| match node {
            Value::Boolean(false) => Ok(None),
            Value::String(name) => (names().position(|known| known == name))
                .or_else(|| names().position(|known| same(known, name)))
                .map(Some)
                .ok_or_else(|| {
                    format!("no node is called {name:?}{}", did_you_mean(name, names()))
                }),
            &Value::Integer(index) => (usize::try_from(index).ok())
                .filter(|&index| index < tree.nodes.len())
                .map(Some)
                .ok_or_else(|| format!("there is no node {index}")),
            _ => Err("expected a node's name, its index, or false".to_owned()),
        };
        (self.entries.iter())
            .map(|entry| match find(&entry.node) {
                Ok(node) => Ok((entry.slot, node)),
                Err(cause) => Err(Error::malformed(cause).at_line(entry.line).in_file(&self.file)),
            })
            .collect()
    }
}

/// Sets `key` in `placement`, and says whether it is one of its keys.
fn place(placement: &mut Placement, key: &str, value: &Value) -> Result<bool, &'static str> {
    if key.eq_ignore_ascii_case("up") {
        let axis = value.as_str().and_then(axis_named);
        placement.up = Some(axis.ok_or(r#"up must be an axis, such as "+Z" or "-Y""#)?);
    } else if key.eq_ignore_ascii_case("floor") {
        let metres = value.as_float().or(value.as_integer().map(|whole| whole as f64));
        let metres = metres.filter(|metres| metres.abs() <= 1e5);
        placement.floor =
            Some(metres.ok_or("floor must be a height in metres, within 100 km")? as f32);
    } else {
        return Ok(false);
    }
    Ok(true)
}
