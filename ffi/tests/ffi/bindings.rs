//! The header is generated, and the C# and TypeScript packages are written to match it.

use std::fs;
use std::process::Command;

use crate::programs::{source, succeeds};

fn read(path: &str) -> String {
    fs::read_to_string(source(path)).unwrap()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The names between `start` and `end`, without comments, numbers, underscores or letter case.
#[track_caller]
fn names(text: &str, start: &str, end: &str) -> Vec<String> {
    let list = text.split_once(start).expect(start).1.split_once(end).unwrap().0;
    let code = list.lines().filter(|line| !line.trim().starts_with("//")).flat_map(words);
    let names = code.filter(|word| word.parse::<u32>().is_err());
    names.map(|name| name.replace('_', "").to_lowercase()).collect()
}

#[test]
#[ignore = "needs cbindgen 0.29"]
fn the_header_is_up_to_date() {
    let generated = succeeds(Command::new("cbindgen").current_dir(source("ffi")));
    let advice = "run `cbindgen --output include/handfast.h` in ffi/";
    assert!(generated == read("ffi/include/handfast.h"), "{advice}");
}

#[test]
fn each_package_has_the_headers_enums() {
    let header = read("ffi/include/handfast.h");
    let (csharp, typescript) = (read("ffi/unity/Runtime/Enums.cs"), read("web/src/names.ts"));
    for (name, list) in [
        ("Clasp", "CLASPS"),
        ("EventKind", "EVENT_KINDS"),
        ("Expression", "EXPRESSIONS"),
        ("HoldKind", "HOLD_KINDS"),
        ("Layer", "LAYERS"),
        ("Magnet", "MAGNETS"),
        ("Ownership", "OWNERSHIPS"),
        ("Part", "PARTS"),
        ("Release", "RELEASES"),
        ("Role", "ROLES"),
        ("Shape", "SHAPES"),
        ("Sharing", "SHARINGS"),
        ("Side", "SIDES"),
    ] {
        let prefix = format!("hf{}", name.to_lowercase());
        let members = names(&header, &format!("enum Hf{name}\n"), "};");
        let members = Vec::from_iter(members.iter().filter_map(|it| it.strip_prefix(&prefix)));
        assert_eq!(names(&csharp, &format!("enum {name}\n"), "}"), members);
        // There, no parts are an empty list.
        let members = &members[usize::from(name == "Part")..];
        assert_eq!(names(&typescript, &format!("const {list} ="), "as const"), members);
    }
}

#[test]
fn each_package_has_the_headers_functions() {
    let header = read("ffi/include/handfast.h");
    for (package, unused) in [
        ("ffi/unity/Runtime/Native.cs", ["hf_peer_node_poses"].as_slice()),
        ("web/src/exports.ts", &["hf_peer_id", "hf_peer_join"]),
    ] {
        let text = read(package);
        let functions = words(&header).filter(|it| it.starts_with("hf_") && !unused.contains(it));
        let missing = Vec::from_iter(functions.filter(|it| !text.contains(&format!("{it}("))));
        assert!(missing.is_empty(), "{package} lacks {missing:?}");
    }
}
