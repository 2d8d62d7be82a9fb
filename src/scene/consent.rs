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

/// The lists add to `touch`. By default that is all, or beside a list, the hands.
pub(super) fn read(fields: &Fields) -> Result<Consent, SceneError> {
    let choices = [("all", Parts::ALL), ("hands", Parts::HANDS), ("none", Parts::NONE)];
    let has_list = fields.has("may_hold") || fields.has("may_touch");
    let unsaid = if has_list { Parts::HANDS } else { Parts::ALL };
    let named = fields.optional::<String>("touch")?.unwrap_or_default().to_lowercase();
    let is_listed = |names: &[(&str, Parts)]| names.iter().any(|it| it.0 == named.trim());
    if is_listed(&PARTS) && !is_listed(&choices) {
        return Err(fields.invalid(
            "touch",
            format_args!("cannot name that part; write may_touch = [\"{named}\"] or may_hold"),
        ));
    }
    let general = fields.choice("touch", &choices)?.unwrap_or(unsaid);
    Ok(Consent::new(general | list(fields, "may_hold")? | list(fields, "may_touch")?.touch_only()))
}

fn list(fields: &Fields, key: &str) -> Result<Parts, SceneError> {
    let not_a_list = |_| fields.invalid(key, "must be a list of parts, such as [\"head\"]");
    let names = fields.optional::<Vec<String>>(key).map_err(not_a_list)?.unwrap_or_default();
    names.iter().try_fold(Parts::NONE, |parts, name| {
        let index = find_name("part", PARTS.iter().map(|part| part.0), &name.to_lowercase());
        Ok(parts | PARTS[index.map_err(|fault| fields.error(key, fault))?].1)
    })
}
