//! The app's folders form no import cycle.

use std::fs;

/// Each may use only those before it.
const FOLDERS: [&str; 6] = ["base", "ui", "world", "movement", "controls", "features"];

#[test]
fn a_folder_uses_only_those_beneath_it() {
    let mut files: Vec<_> = (FOLDERS.iter().enumerate())
        .map(|(rank, name)| (rank, format!("{}/src/{name}", env!("CARGO_MANIFEST_DIR")).into()))
        .collect();
    while let Some((rank, path)) = files.pop() {
        if let Ok(entries) = fs::read_dir::<&std::path::PathBuf>(&path) {
            files.extend(entries.map(|entry| (rank, entry.unwrap().path())));
            continue;
        }
        for used in fs::read_to_string(&path).unwrap().split("crate::").skip(1) {
            let is_allowed = FOLDERS[..=rank].iter().any(|folder| used.starts_with(folder));
            assert!(is_allowed, "{path:?} uses {:?}", used.lines().next());
        }
    }
}
