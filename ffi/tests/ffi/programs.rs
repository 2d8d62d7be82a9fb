//! Building and running programs against the library.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A path from the top of the workspace.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// Runs a program that must succeed, and returns its standard output.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{command:?}\n{out}{errors}");
    out
}

/// Cargo puts the library beside the tests.
fn library_folder() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().to_owned()
}

fn with_library(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("LD_LIBRARY_PATH", library_folder());
    command
}

/// Compiles a C program into `folder`, and returns the command that runs it.
pub fn c(folder: &TempDir, file: &Path, options: &[&str]) -> Command {
    let (mut compiler, program) = (Command::new("cc"), folder.path().join("program"));
    compiler
        .args(["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"])
        .args(options)
        .arg(file);
    compiler.arg("-I").arg(source("ffi/include")).arg("-L").arg(library_folder());
    succeeds(compiler.args(["-lhandfast_ffi", "-lm", "-o"]).arg(&program));
    with_library(program)
}

/// Compiles the C# package and then a program into `folder`, and returns the command that runs it.
pub fn csharp(folder: &TempDir, file: &Path) -> Command {
    let compiler = || {
        let mut compiler = Command::new("mcs");
        compiler.current_dir(folder).args(["-warn:4", "-warnaserror"]);
        compiler
    };
    let package = format!("-recurse:{}", source("ffi/unity/Runtime/*.cs").display());
    succeeds(compiler().args([
        "-target:library",
        "-doc:Handfast.xml",
        "-out:Handfast.dll",
        &package,
    ]));
    succeeds(compiler().args(["-r:Handfast.dll", "-out:Program.exe"]).arg(file));
    let mut mono = with_library("mono");
    mono.arg(folder.path().join("Program.exe"));
    mono
}

/// Writes the manual's first snippet in `language` to the file `name`.
pub fn documented(language: &str, folder: &TempDir, name: &str) -> PathBuf {
    let page = fs::read_to_string(source("docs/engines.md")).unwrap();
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    let (snippet, _) = rest.split_once("```").unwrap();
    assert!(snippet.lines().count() < 30, "the first use of {language} is too long");
    fs::write(folder.path().join(name), snippet).unwrap();
    folder.path().join(name)
}
