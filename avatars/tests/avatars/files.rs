//! The atomic writer, and names and paths as people type them.

use std::fs;
use std::io::{ErrorKind, Write};

use handfast_avatars::files::{self, Draft, WriteOptions};
use handfast_avatars::{Avatar, MotionWriter, Options, names};
use handfast_ik::Pose;

#[test]
fn a_draft_changes_nothing_until_it_is_published() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("take");
    files::write(&path, "old").unwrap();
    let mut draft = Draft::create(&path).unwrap();
    draft.write_all(b"new").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"old");
    if cfg!(target_os = "linux") {
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a kill would leave a draft");
    }
    draft.publish().unwrap();
    draft.write_all(b"er").unwrap();
    drop(Draft::create(&path).unwrap());
    assert_eq!(fs::read(&path).unwrap(), b"newer");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_file_that_appears_meanwhile_is_not_replaced_when_forbidden() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("take");
    let mut draft = WriteOptions::new().replace(false).draft(&path).unwrap();
    fs::write(&path, "theirs").unwrap();
    let error = draft.publish().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AlreadyExists);
    assert_eq!(error.to_string(), format!("cannot write {}: it already exists", path.display()));
    drop(draft);
    assert_eq!(fs::read(&path).unwrap(), b"theirs");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn modes_and_links_are_kept_and_a_full_disk_names_the_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("file"), folder.path().join("link"));
    let mode = || fs::metadata(&path).unwrap().permissions().mode() & 0o777;
    symlink("file", &link).unwrap();
    files::write(&link, "one").unwrap();
    fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    files::write(&link, "two").unwrap();
    assert_eq!((mode(), link.is_symlink(), fs::read(&path).unwrap()), (0o640, true, b"two".into()));
    WriteOptions::new().private().write(&path, "three").unwrap();
    assert_eq!(mode(), 0o600);
    let error = files::write("/dev/full", "four").unwrap_err().to_string();
    assert!(error.starts_with("cannot write /dev/full: No space"), "{error}");
}

#[test]
fn motion_can_be_all_or_nothing_and_can_refuse_to_replace() {
    let folder = tempfile::tempdir().unwrap();
    let avatar = Avatar::mannequin();
    let pose = Pose::rest(avatar.skeleton());
    for name in ["a.bvh", "a.vrma"] {
        let path = folder.path().join(name);
        let start = || WriteOptions::new().replace(false).draft(&path);
        let writer = || MotionWriter::new(start().unwrap(), &avatar, 0.5).unwrap();
        let mut abandoned = writer().all_or_nothing();
        (0..9).for_each(|_| abandoned.push(&pose).unwrap());
        drop(abandoned);
        assert!(!path.exists());
        let mut recording = writer();
        (0..9).for_each(|_| recording.push(&pose).unwrap());
        assert!(start().is_err());
        recording.finish().unwrap();
    }
}

#[test]
fn names_and_paths_match_in_either_unicode_form() {
    assert!(names::same("Zoe\u{308}", "zo\u{eb}") && !names::same("zoe", "zo\u{eb}"));
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("e\u{301}")).unwrap();
    fs::write(folder.path().join("e\u{301}/\u{eb}.bvh"), "").unwrap();
    assert!(files::locate(&folder.path().join("\u{e9}/e\u{308}.bvh")).is_file());
}

#[test]
#[cfg(unix)]
fn a_windows_path_gets_a_hint() {
    let error = Avatar::open(r"clips\salsa.bvh", &Options::default()).unwrap_err();
    assert!(error.to_string().contains("Windows path"), "{error}");
}
