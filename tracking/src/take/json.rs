//! Reads the values of a line as people and other programs write them.

use handfast_ik::Isometry;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::device::plausible;

pub(super) type Object = Map<String, Value>;

/// Parses one line. JSON has no `NaN` or `Infinity`, but Python and others write them.
pub(super) fn parse(line: &[u8]) -> serde_json::Result<Object> {
    serde_json::from_slice(line)
        .or_else(|error| serde_json::from_slice(&without_non_finite(line)).map_err(|_| error))
}

/// The line with `null` for every number that is not finite.
fn without_non_finite(mut line: &[u8]) -> Vec<u8> {
    let mut clean = Vec::with_capacity(line.len());
    let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    while let Some(&first) = line.first() {
        let length = if first == b'"' {
            let mut escaped = true;
            let ends = |&byte: &u8| {
                let was_escaped = std::mem::take(&mut escaped);
                escaped = !was_escaped && byte == b'\\';
                !was_escaped && byte == b'"'
            };
            line.iter().position(ends).map_or(line.len(), |end| end + 1)
        } else {
            line.iter().take_while(|byte| is_bare(byte)).count().max(1)
        };
        let (token, rest) = line.split_at(length);
        let number = str::from_utf8(token).ok().and_then(|token| token.parse::<f64>().ok());
        clean.extend(if number.is_some_and(|number| !number.is_finite()) {
            b"null"
        } else {
            token
        });
        line = rest;
    }
    clean
}

/// The value of `key`, in any letter case, unless it is `null`.
pub(super) fn field<'a>(object: &'a Object, key: &str) -> Option<&'a Value> {
    let found = object.iter().find(|(name, _)| name.trim().eq_ignore_ascii_case(key));
    found.map(|(_, value)| value).filter(|value| !value.is_null())
}

/// The value of `key` as a `T`.
pub(super) fn typed<T: DeserializeOwned>(object: &Object, key: &str) -> Result<Option<T>, String> {
    let typed = field(object, key).map(T::deserialize).transpose();
    typed.map_err(|error| format!("{key:?} is not usable: {error}"))
}

/// The names and poses under `key`, with `None` for a pose that is lost.
pub(super) fn poses<'a>(
    object: &'a Object,
    key: &str,
) -> Result<Vec<(&'a str, Option<Isometry>)>, String> {
    let Some(value) = field(object, key) else { return Ok(Vec::new()) };
    let entries = value.as_object().ok_or(format!("{key:?} must map names to poses"))?;
    entries.iter().map(|(name, value)| Ok((name.as_str(), pose(name, value)?))).collect()
}

/// A pose, or `None` if it is `null` or its numbers cannot be one.
pub(super) fn pose(name: &str, value: &Value) -> Result<Option<Isometry>, String> {
    let malformed = || format!("{name:?} must be seven numbers: [x, y, z, qx, qy, qz, qw]");
    let items: &[Value; 7] = match value {
        Value::Null => return Ok(None),
        Value::Array(items) => items.as_slice().try_into().map_err(|_| malformed())?,
        _ => return Err(malformed()),
    };
    if !items.iter().all(|item| item.is_number() || item.is_null()) {
        return Err(malformed());
    }
    let numbers = items.each_ref().map(|item| item.as_f64().map_or(f32::NAN, |n| n as f32));
    Ok(plausible(numbers.into()))
}
