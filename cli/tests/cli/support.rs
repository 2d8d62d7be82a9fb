//! Running the command, and scoring what it writes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// The command, ready for arguments.
pub fn handfast() -> Command {
    Command::new(env!("CARGO_BIN_EXE_handfast"))
}

/// Runs a program that must succeed, and returns its standard output.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    String::from_utf8(exits_with(0, command).stdout).unwrap()
}

/// Runs a program that must fail with this exit code, and returns its standard error.
#[track_caller]
pub fn fails(code: i32, command: &mut Command) -> String {
    String::from_utf8(exits_with(code, command).stderr).unwrap()
}

#[track_caller]
fn exits_with(code: i32, command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert_eq!(
        output.status.code(),
        Some(code),
        "{command:?}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output
}

/// A file of the test data, such as `data/duets/salsa-14.toml`, which lies beside the workspace.
#[track_caller]
pub fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(path);
    path.canonicalize()
        .unwrap_or_else(|error| panic!("this test needs {}: {error}", path.display()))
}

/// Python, about to run `script`.
pub fn python(script: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("python3");
    command.env("OPENBLAS_NUM_THREADS", "1").arg("-B").arg(script);
    command
}

/// The figures that an independent scorer, such as `contact.py`, gives these files.
#[track_caller]
pub fn score(scorer: &str, files: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Value {
    serde_json::from_str(&succeeds(python(shared("score").join(scorer)).args(files))).unwrap()
}

/// Checks that each named figure is a number, and at most its limit.
#[track_caller]
pub fn assert_at_most(figures: &Value, limits: &[(&str, f64)]) {
    let over = limits
        .iter()
        .filter(|(name, limit)| figures[name].as_f64().is_none_or(|value| value > *limit));
    let over: Vec<_> = over.collect();
    assert!(over.is_empty(), "past the limits {over:?}: {figures}");
}
