//! Embeds a mapping file's result in a model, so that a peer who receives only the model maps the
//! same bones.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::container;
use super::document::Root;
use crate::Error;
use crate::mapping::{BoneMap, Slot};

/// In the `extras` of the file's `asset`.
const KEY: &str = "handfast";
const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct EmbeddedMap {
    version: u32,
    bones: BTreeMap<String, usize>,
}

/// `glb` with `map` embedded.
pub(super) fn write(glb: &[u8], map: &BoneMap) -> Result<Vec<u8>, Error> {
    let (json, chunk) = container::split(glb)?;
    let mut root: Value = container::parse(&json)?;
    let mut place = &mut root;
    for key in ["asset", "extras", KEY] {
        if !place.is_object() {
            *place = json!({});
        }
        place = &mut place[key];
    }
    // `collect` would sort them first, and each sort adds a kilobyte to the web's download.
    let mut bones = BTreeMap::new();
    bones.extend(map.iter().map(|(slot, node)| (slot.name(), node)));
    *place = json!(EmbeddedMap { version: VERSION, bones });
    container::join(&root, &chunk)
}

/// The map that [`write`] embedded, unless the nodes no longer fit it.
pub(super) fn read(root: &Root) -> Option<BoneMap> {
    let embedded = EmbeddedMap::deserialize(&root.asset["extras"][KEY]).ok()?;
    let mut map = BoneMap::EMPTY;
    for (name, node) in embedded.bones {
        root.nodes.get(node)?;
        map[Slot::from_name(&name)?] = Some(node);
    }
    (embedded.version == VERSION).then_some(map)
}
