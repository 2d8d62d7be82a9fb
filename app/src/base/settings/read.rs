//! Reads a file of settings. Each value is tried by itself, so that a fault costs only that value.

use bevy_handfast::handfast::avatars::names;
use serde::Deserialize;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml::{Spanned, Table, Value};

use super::statements::hide_broken;
use super::{Settings, VERSION};

const CONSENT: [&str; 5] = ["touch", "touch_only", "blocked", "partners", "exceptions"];
/// Beside those of consent, the keys whose values are read in any letter case.
const WORDS: [&str; 4] = ["presence", "quality", "scaling", "carries"];
/// The keys whose values are text, but may be a bare number.
const PORTS: [&str; 4] = ["vmc_in", "osc_in", "vmc_out", "osc_out"];
const RANGES: [(&str, [f64; 2]); 3] = [
    ("walking_speed", Settings::WALKING_SPEEDS),
    ("snap_turn", Settings::SNAP_TURNS),
    ("floor", Settings::FLOORS),
];
/// Further faults cost their values too, but are not listed.
const MOST_FAULTS: usize = 20;

/// The settings in `text`, and a sentence for each fault. It fails if none of it can be used.
pub fn read(text: &str) -> Result<(Settings, Vec<String>), String> {
    let (text, broken) = hide_broken(text)?;
    let root = DeTable::parse(&text).map_err(|error| error.to_string())?;
    let version = root.get_ref().iter().find(|it| names::same(it.0.get_ref(), "version"));
    if let Some(version) = version.and_then(|it| it.1.get_ref().as_integer())
        && version.as_str() != VERSION.to_string()
    {
        return Err(format!("it is version {version}, and this program reads {VERSION}"));
    }
    let keys = Settings::default().to_table().into_iter().map(|(key, _)| key).collect();
    let mut reader = Reader { text: &text, keys, faults: Vec::new(), is_consent_unread: false };
    for it in broken {
        reader.is_consent_unread |= !reader.is_harmless(&it.key);
        reader.faults.push((it.line, format!("`{}`: {}", it.key, it.cause)));
    }
    let table = reader.table(root.get_ref(), &mut Vec::new());
    let mut settings: Settings = table.try_into().map_err(|error| error.to_string())?;
    settings.is_consent_unread = reader.is_consent_unread;
    reader.faults.sort();
    let faults = reader.faults.iter().map(|(line, cause)| format!("line {line}: {cause}"));
    Ok((settings, faults.collect()))
}

struct Reader<'a> {
    text: &'a str,
    /// Of all settings.
    keys: Vec<String>,
    faults: Vec<(usize, String)>,
    is_consent_unread: bool,
}

/// The way from the top of the file to a value: a key for each table, and `None` for each list.
type Path = Vec<Option<String>>;

impl Reader<'_> {
    /// The entries that are sound.
    fn table(&mut self, entries: &DeTable, path: &mut Path) -> Table {
        let mut sound = Table::new();
        let mut entries: Vec<_> = entries.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        for (key, value) in entries {
            let (key, is_serial) = (key.get_ref(), setting(path) == "carries");
            let key = if is_serial { key.to_string() } else { key.to_lowercase() };
            path.push(Some(key.clone()));
            if sound.contains_key(&key) {
                self.report(path, value, format!("`{key}` is given twice"));
            } else {
                sound.extend(self.value(value, path).map(|value| (key, value)));
            }
            path.pop();
        }
        sound
    }

    /// What is sound of `written`.
    fn value(&mut self, written: &Spanned<DeValue>, path: &mut Path) -> Option<Value> {
        let tried = match written.get_ref() {
            DeValue::Table(_) => Ok(Table::new().into()),
            DeValue::Array(_) => Ok(Value::Array(Vec::new())),
            _ => scalar(written, setting(path)),
        };
        let checked = tried.and_then(|value| self.check(path, value.clone()).map(|()| value));
        let value = checked.map_err(|cause| self.report(path, written, cause)).ok()?;
        Some(match written.get_ref() {
            DeValue::Table(entries) => self.table(entries, path).into(),
            DeValue::Array(items) => {
                path.push(None);
                let sound = items.iter().filter_map(|item| self.value(item, path)).collect();
                path.pop();
                Value::Array(sound)
            }
            _ => value,
        })
    }

    /// Whether a file with this value alone could be read.
    fn check(&self, path: &Path, value: Value) -> Result<(), String> {
        let alone = path.iter().rfold(value, |inner, step| match step {
            Some(key) => Table::from_iter([(key.clone(), inner)]).into(),
            None => vec![inner].into(),
        });
        let Err(error) = alone.try_into::<Settings>() else { return Ok(()) };
        // Serde quotes the word that it does not know, and then those that it does.
        let quoted: Vec<&str> = error.message().split('`').skip(1).step_by(2).collect();
        let (setting, key) = (setting(path), last_key(path));
        Err(match &quoted[..] {
            _ if key != setting && self.keys.iter().any(|it| it == key) => {
                format!("`{key}` is inside [{setting}]; move it above the first [table]")
            }
            [word, known @ ..] if error.message().starts_with("unknown field") => {
                format!("there is no setting `{word}`{}", names::did_you_mean(word, known))
            }
            [word, known @ ..] if error.message().starts_with("unknown variant") => {
                let advice = Some(names::did_you_mean(word, known)).filter(|it| !it.is_empty());
                let advice = advice.unwrap_or_else(|| format!("; use {}", known.join(", ")));
                format!("`{setting}` cannot have {word:?}{advice}")
            }
            _ => format!("`{key}`: {}", error.message().replace("a sequence", "a list in [ ]")),
        })
    }

    fn report(&mut self, path: &Path, written: &Spanned<DeValue>, cause: String) {
        let (key, value) = (last_key(path), written.get_ref());
        let is_tracker_use =
            setting(path) == "carries" && value.is_str() && names::suggest(key, CONSENT).is_none();
        // Only consent has lists, whatever this one is called.
        self.is_consent_unread |= value.is_array() || !(is_tracker_use || self.is_harmless(key));
        if self.faults.len() < MOST_FAULTS {
            let line = self.text[..written.span().start].matches('\n').count() + 1;
            self.faults.push((line, cause));
        }
    }

    /// Whether `key` was surely meant for something else than consent.
    fn is_harmless(&self, key: &str) -> bool {
        names::suggest(key, &self.keys).is_some_and(|meant| !CONSENT.contains(&&**meant))
    }
}

fn scalar(written: &Spanned<DeValue>, setting: &str) -> Result<Value, String> {
    let value = Value::deserialize(ValueDeserializer::from(written.clone()))
        .map_err(|error| format!("`{setting}`: {}", error.message()))?;
    let number = value.as_float().or(value.as_integer().map(|it| it as f64));
    if let Some((number, (_, [least, most]))) = number.zip(RANGES.iter().find(|it| it.0 == setting))
        && !(least..=most).contains(&&number)
    {
        return Err(format!("`{setting}` must be from {least} to {most}"));
    }
    Ok(match value {
        Value::String(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
            return Err(format!("`{setting}` is not Unicode text; save the file as UTF-8"));
        }
        Value::String(word) if WORDS.contains(&setting) || CONSENT.contains(&setting) => {
            word.trim().to_lowercase().into()
        }
        Value::Integer(port) if PORTS.contains(&setting) => port.to_string().into(),
        other => other,
    })
}

fn setting(path: &Path) -> &str {
    path.iter().flatten().next().map_or("", |key| key)
}

fn last_key(path: &Path) -> &str {
    path.iter().flatten().next_back().map_or("", |key| key)
}
