//! The GLB container, and packing a glTF file with all that it refers to into one.

use std::borrow::Cow;
use std::path::{Component, Path};

use base64::Engine;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Error, ErrorKind, files, limits};

/// A PNG of one white pixel, which stands in for a texture that is missing.
const BLANK: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR42mP4DwQACfsD/Wj6HMwAAAAASUVORK5CYII=";

pub(crate) fn is_glb(bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF")
}

/// Whether these are the first bytes of a GLB or of JSON.
pub(crate) fn is_gltf(bytes: &[u8]) -> bool {
    is_glb(bytes) || files::text(&bytes[..bytes.len().min(1024)]).trim_start().starts_with('{')
}

/// The JSON and the binary chunk.
pub(crate) fn split(bytes: &[u8]) -> Result<(Cow<'_, str>, Cow<'_, [u8]>), Error> {
    if !is_glb(bytes) {
        return Ok((files::text(bytes), Cow::default()));
    }
    let length = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|&word| u32::from_le_bytes(word));
    let whole =
        length.filter(|&length| length >= 20).and_then(|length| bytes.get(..length as usize));
    let whole =
        whole.ok_or_else(|| Error::malformed("the file is truncated, or its header is wrong"))?;
    let glb = gltf::Glb::from_slice(whole)
        .map_err(|error| Error::malformed(format!("not a glTF 2.0 binary: {error}")))?;
    let json = String::from_utf8_lossy(&glb.json).trim_end_matches('\0').to_owned();
    Ok((json.into(), glb.bin.unwrap_or_default()))
}

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    // Two bytes of JSON can ask for hundreds of bytes of memory.
    let count = |marks: &[u8]| json.bytes().filter(|byte| marks.contains(byte)).count();
    limits::check(count(b"{["), limits::JSON_OBJECTS, "JSON objects and arrays")?;
    limits::check(count(b","), 8 * limits::JSON_OBJECTS, "JSON values")?;
    serde_json::from_str(json).map_err(|error| {
        if json.lines().next().is_some_and(|header| header.contains("\"handfast-take\"")) {
            return Error::malformed(
                "this is a take of trackers, not an avatar or a clip; `handfast solve` makes a clip of it",
            );
        }
        let cause = if error.is_eof() { "the file is truncated" } else { "not valid glTF" };
        Error::malformed(format!("{cause}: {error}"))
    })
}

/// What comes before JSON of this length, and what comes between it and the binary chunk.
pub(crate) fn headers(json: usize, bin: usize) -> Result<[Vec<u8>; 2], Error> {
    limits::check(28 + json + bin, u32::MAX as usize, "bytes")?;
    let word = |number: usize| (number as u32).to_le_bytes();
    Ok([
        [*b"glTF", word(2), word(28 + json + bin), word(json), *b"JSON"].concat(),
        [word(bin), *b"BIN\0"].concat(),
    ])
}

/// Adds `bytes` to a binary chunk, and says where they start.
pub(crate) fn append(bin: &mut Vec<u8>, bytes: &[u8]) -> usize {
    let start = bin.len();
    bin.extend(bytes);
    bin.resize(bin.len().next_multiple_of(4), 0);
    start
}

/// The array at `key` of a JSON object, removed from it.
pub(crate) fn take_array(root: &mut Value, key: &str) -> Vec<Value> {
    match root.as_object_mut().and_then(|root| root.remove(key)) {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    }
}

/// One GLB that needs no other file. Files are looked for in `folder` only.
pub(super) fn pack(
    bytes: &[u8],
    folder: Option<&Path>,
    warnings: &mut Vec<String>,
) -> Result<Vec<u8>, Error> {
    let (json, chunk) = split(bytes)?;
    let mut root: Value = parse(&json)?;
    let [buffers, mut views, mut images] =
        ["buffers", "bufferViews", "images"].map(|key| take_array(&mut root, key));
    if !(root.is_object() && views.iter().chain(&images).all(Value::is_object)) {
        return Err(Error::malformed("not valid glTF: expected an object"));
    }
    let mut bin = Vec::new();
    let mut add = |bytes: &[u8]| {
        limits::check(bin.len() + bytes.len(), limits::GLTF_BYTES, "bytes")?;
        Ok::<_, Error>(append(&mut bin, bytes))
    };

    // Buffers without data stand for what a compressed view unpacks to, and stay as they are.
    let mut packed = vec![Value::Null];
    let mut places = Vec::new();
    for (index, buffer) in buffers.into_iter().enumerate() {
        let data = match buffer["uri"].as_str() {
            Some(uri) => Cow::Owned(fetch(uri, folder)?),
            None if index == 0 && !chunk.is_empty() => Cow::Borrowed(&*chunk),
            None => {
                places.push((packed.len(), 0));
                packed.push(buffer);
                continue;
            }
        };
        if buffer["byteLength"].as_u64().is_some_and(|length| length > data.len() as u64) {
            return Err(Error::malformed(format!("buffer {index} is truncated")));
        }
        places.push((0, add(&data)? as u64));
    }
    for view in &mut views {
        for pointer in ["", "/extensions/EXT_meshopt_compression"] {
            let Some(view) = view.pointer_mut(pointer) else { continue };
            if let Some(&(buffer, start)) =
                view["buffer"].as_u64().and_then(|i| places.get(i as usize))
            {
                view["buffer"] = json!(buffer);
                view["byteOffset"] =
                    json!(view["byteOffset"].as_u64().unwrap_or(0).saturating_add(start));
            }
        }
    }
    for image in &mut images {
        let Some(uri) = image.as_object_mut().and_then(|image| image.remove("uri")) else {
            continue;
        };
        let data = match fetch(uri.as_str().unwrap_or_default(), folder) {
            Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => {
                warnings.push(format!("a texture is left blank: {error}"));
                fetch(BLANK, None)?
            }
            data => data?,
        };
        image["bufferView"] = json!(views.len());
        image["mimeType"] = json!(match data[..] {
            [0xff, 0xd8, ..] => "image/jpeg",
            [b'R', b'I', b'F', b'F', ..] => "image/webp",
            [0xab, b'K', b'T', b'X', ..] => "image/ktx2",
            _ => "image/png",
        });
        views.push(json!({"buffer": 0, "byteOffset": add(&data)?, "byteLength": data.len()}));
    }
    add(&[0; 4])?;
    packed[0] = json!({"byteLength": bin.len()});
    for (key, items) in [("buffers", packed), ("bufferViews", views), ("images", images)] {
        if !items.is_empty() {
            root[key] = items.into();
        }
    }
    join(&root, &bin)
}

/// The GLB of this JSON and binary chunk.
pub(super) fn join(root: &Value, bin: &[u8]) -> Result<Vec<u8>, Error> {
    let mut json = root.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let [head, middle] = headers(json.len(), bin.len())?;
    Ok([&head, &json, &middle, bin].concat())
}

fn fetch(uri: &str, folder: Option<&Path>) -> Result<Vec<u8>, Error> {
    if let Some(data) = uri.strip_prefix("data:") {
        return (data.split_once(";base64,"))
            .and_then(|(_, data)| base64::prelude::BASE64_STANDARD.decode(data).ok())
            .ok_or_else(|| Error::malformed("a data URI is not valid base64"));
    }
    let outside = || Error::from(ErrorKind::OutsideFolder(uri.chars().take(200).collect()));
    let relative = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if relative.contains(':') || !Path::new(&relative).components().all(descends) {
        return Err(outside());
    }
    let folder = folder.ok_or_else(outside)?;
    let path = files::locate(&folder.join(relative));
    // A symbolic link inside the folder may lead out of it.
    let real = path.canonicalize().map_err(|error| Error::from(error).in_file(&path))?;
    if !real.starts_with(Path::new(".").join(folder).canonicalize()?) {
        return Err(outside());
    }
    files::read(&real, limits::GLTF_BYTES)
}
