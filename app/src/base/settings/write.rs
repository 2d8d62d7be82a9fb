//! Saves what has changed into the user's own file, whose comments, order and faulty lines stay.

use toml::{Table, Value};
use toml_edit::{Array, DocumentMut, Item, RawString, TableLike};

use super::statements::{hide_broken, restore_broken};
use super::{Settings, VERSION, read};

/// `text` with the changes from `before` to `after`.
pub fn update(text: &str, before: &Settings, after: &Settings) -> Result<String, String> {
    // A newer version's file is left alone.
    read(text)?;
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("it is not Unicode text; save it as UTF-8".into());
    }
    let mut file: DocumentMut = hide_broken(text)?.0.parse().map_err(|it| format!("{it}"))?;
    if text.is_empty() {
        file["version"] = toml_edit::value(VERSION);
    }
    update_table(file.as_table_mut(), &before.to_table(), &after.to_table());
    // A faulty line that comes back can clash with a new one, or put it in another table.
    let (meant, saved) = (file.to_string(), restore_broken(&file.to_string()));
    let values = |text| read(text).map(|(it, _)| Settings { is_consent_unread: false, ..it });
    match values(&saved) == values(&meant) {
        true => Ok(saved),
        false => Err("a faulty line would undo the change; mend that first".into()),
    }
}

fn update_table(written: &mut dyn TableLike, before: &Table, after: &Table) {
    let spellings = |written: &dyn TableLike, key: &str| -> Vec<String> {
        let keys = written.iter().map(|(spelt, _)| spelt);
        keys.filter(|spelt| spelt.eq_ignore_ascii_case(key)).map(str::to_owned).collect()
    };
    for key in before.keys().filter(|key| !after.contains_key(*key)) {
        spellings(written, key).iter().for_each(|spelt| _ = written.remove(spelt));
    }
    for (key, value) in after.iter().filter(|(key, value)| before.get(*key) != Some(value)) {
        let spelt = spellings(written, key).into_iter().next().unwrap_or(key.clone());
        if !written.contains_key(&spelt) {
            written.insert(&spelt, to_item(value));
        }
        update_item(written.get_mut(&spelt).expect("it is there"), before.get(key), value);
    }
}

fn update_item(written: &mut Item, before: Option<&Value>, after: &Value) {
    if let (Some(written), Value::Table(after)) = (written.as_table_like_mut(), after) {
        return update_table(
            written,
            before.and_then(Value::as_table).unwrap_or(&Table::new()),
            after,
        );
    }
    if let (Some(written), Value::Array(after)) = (written.as_array_mut(), after) {
        return update_list(written, before.and_then(Value::as_array).map_or(&[], |it| it), after);
    }
    let mut item = to_item(after);
    if let (Some(new), Some(old)) = (item.as_value_mut(), written.as_value()) {
        *new.decor_mut() = old.decor().clone();
    }
    *written = item;
}

/// Every list is a set of words. The comment after a word is stored before the next one.
fn update_list(written: &mut Array, before: &[Value], after: &[Value]) {
    let is_same = |word: &toml_edit::Value, value: &Value| {
        word.as_str().zip(value.as_str()).is_some_and(|(a, b)| a.trim().eq_ignore_ascii_case(b))
    };
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or("").to_owned();
    let comment = |raw: Option<&RawString>| Some(text(raw)).filter(|it| it.contains('#'));
    for gone in before.iter().filter(|value| !after.contains(value)) {
        while let Some(index) = { written.iter().position(|word| is_same(word, gone)) } {
            let removed = written.remove(index);
            let space = text(removed.decor().prefix())
                + &comment(removed.decor().suffix()).unwrap_or_default();
            match written.get_mut(index).map(|next| next.decor_mut()) {
                Some(next) => next.set_prefix(space + &comment(next.prefix()).unwrap_or_default()),
                None if space.contains('#') => {
                    written.set_trailing(space + &text(Some(written.trailing())))
                }
                None => {}
            }
        }
    }
    for value in after {
        if !written.iter().any(|word| is_same(word, value)) {
            let mut word = toml_edit::Value::from(value.as_str().unwrap_or_default());
            if let Some(comment) = comment(Some(written.trailing())) {
                word.decor_mut().set_prefix(comment + "    ");
                written.set_trailing("\n");
            }
            written.push_formatted(word);
        }
    }
}

fn to_item(value: &Value) -> Item {
    let Value::Table(entries) = value else {
        return value.to_string().parse().expect("it was written as TOML");
    };
    let mut table = toml_edit::Table::from_iter(entries.iter().map(|(key, it)| (key, to_item(it))));
    table.set_implicit(true);
    table.into()
}
