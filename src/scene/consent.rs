//! What a scene's player lets the others do.

use handfast_interaction::{Consent, Parts};

use super::fields::Fields;
use super::{SceneError, find_name};

const PARTS: [(&str, Parts); 10] = [
    ("hands", Parts::HANDS),
    ("arms", Parts::ARMS),
    ("shoulders", Parts::SHOULDERS),
    ("back", Parts::BACK),
    ("chest", Parts::CHEST),
    ("torso", Parts::TORSO),
    ("waist", Parts::WAIST),
    ("head", Parts::HEAD),
    ("legs", Parts::LEGS),
    ("all", Parts::ALL),
];

/// The lists add to `touch`. That allows all only if there is no list, which would else say nothing.
pub(super) fn read(fields: &Fields) -> Result<Consent, SceneError> {
    let choices = [("all", Parts::ALL), ("hands", Parts::HANDS), ("none", Parts::NONE)];
    let has_list = fields.has("may_hold") || fields.has("may_touch");
    let unsaid = if has_list { Parts::NONE } else { Parts::ALL };
    let general = fields.choice("touch", &choices)?.unwrap_or(unsaid);
    Ok(Consent::new(general | list(fields, "may_hold")? | list(fields, "may_touch")?.touch_only()))
}

fn list(fields: &Fields, key: &str) -> Result<Parts, SceneError> {
    let names = fields.optional::<Vec<String>>(key)?.unwrap_or_default();
    names.iter().try_fold(Parts::NONE, |parts, name| {
        let index = find_name("part", PARTS.iter().map(|part| part.0), &name.to_lowercase());
        Ok(parts | PARTS[index.map_err(|fault| fields.error(key, fault))?].1)
    })
}
