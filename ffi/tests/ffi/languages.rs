//! The examples, the manual's snippets and one dance, in C, C# and WebAssembly.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::programs::{c, csharp, documented, source, succeeds};
use crate::replay;

const SANITIZERS: &[&str] = &["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];
/// What each of the manual's snippets prints.
const JOINED: &str = "0.0 cm\n";

/// Has `program` play 15 s of the demo through 500 ms, with every joint within 1 mm of Rust's.
fn dance_like_rust(folder: &TempDir, mut program: Command) {
    let [input, output] = ["script", "output"].map(|name| folder.path().join(name));
    let script = replay::script(2, 15 * 90, 45);
    replay::write(&input, &script);
    succeeds(program.args([&input, &output]));
    let (ours, theirs) = (replay::play(&script), replay::read(&output));
    replay::assert_hands_joined(&theirs);
    let [bodies, fingers] = replay::differences(&ours, &theirs).map(|it| replay::greatest(&it));
    println!("{:?}: bodies {bodies:.4} mm, fingers {fingers:.4} mm", program.get_program());
    assert!(bodies <= 1.0 && fingers <= 1.0);
}

#[test]
#[ignore = "needs GCC with AddressSanitizer"]
fn c_joins_hands() {
    let folder = TempDir::new().unwrap();
    for options in [&["-O2", "-Wconversion"], SANITIZERS] {
        print!("{}", succeeds(&mut c(&folder, &source("ffi/examples/hold_hands.c"), options)));
    }
    assert_eq!(succeeds(&mut c(&folder, &documented("c", &folder, "first.c"), SANITIZERS)), JOINED);
    let as_cpp = ["-x", "c++", "-fsyntax-only", "-Wall", "-Werror"];
    succeeds(Command::new("c++").args(as_cpp).arg(source("ffi/include/handfast.h")));
}

#[test]
#[ignore = "needs GCC with AddressSanitizer"]
fn c_shows_what_rust_shows() {
    let folder = TempDir::new().unwrap();
    let program = c(&folder, &source("ffi/tests/programs/replay.c"), SANITIZERS);
    dance_like_rust(&folder, program);
}

#[test]
#[cfg(feature = "transport")]
#[ignore = "needs root, iproute2, and GCC with AddressSanitizer"]
fn c_joins_a_real_room() {
    use handfast_transport::{ServerOptions, SignalServer};

    handfast_testnet::isolated(|| {
        let server = SignalServer::start(&ServerOptions::default()).unwrap();
        let folder = TempDir::new().unwrap();
        let mut program = c(&folder, &source("ffi/tests/programs/room.c"), SANITIZERS);
        succeeds(program.current_dir(&folder).arg(server.address().private_room().to_string()));
    });
}

#[test]
#[ignore = "needs Mono and the shared data"]
fn csharp_joins_hands_in_unitys_axes() {
    let folder = TempDir::new().unwrap();
    print!(
        "{}",
        succeeds(&mut csharp(&folder, &source("ffi/unity/Samples~/HoldHands/HoldHands.cs")))
    );
    assert_eq!(succeeds(&mut csharp(&folder, &documented("csharp", &folder, "First.cs"))), JOINED);
    let avatar = source("../shared/data/avatars/human-male.vrm");
    succeeds(csharp(&folder, &source("ffi/tests/programs/Checks.cs")).arg(avatar));
}

#[test]
#[ignore = "needs Mono"]
fn csharp_shows_what_rust_shows() {
    let folder = TempDir::new().unwrap();
    let program = csharp(&folder, &source("ffi/tests/programs/Replay.cs"));
    dance_like_rust(&folder, program);
}

#[test]
#[ignore = "needs Node, and `npm run build` in web/"]
fn webassembly_shows_what_rust_shows() {
    let mut node = Command::new("node");
    node.arg(source("web/test/replay.js"));
    dance_like_rust(&TempDir::new().unwrap(), node);
}

#[test]
#[ignore = "needs npm's registry, and `npm run build` in web/"]
fn the_npm_tarball_works_in_an_empty_project() {
    let project = TempDir::new().unwrap();
    let run = |program: &str, args: &[&str]| {
        succeeds(Command::new(program).current_dir(&project).args(args))
    };
    let web = source("web");
    let tarball = run("npm", &["pack", "--silent", "--ignore-scripts", web.to_str().unwrap()]);
    fs::write(project.path().join("package.json"), r#"{"type": "module"}"#).unwrap();
    run("npm", &["install", "--no-audit", "--no-fund", &format!("./{}", tarball.trim())]);

    // The snippet is JavaScript too, so Node runs it as it is.
    documented("ts", &project, "first.js");
    assert_eq!(run("node", &["first.js"]), JOINED);
    documented("ts", &project, "first.ts");
    let checker = web.join("node_modules/.bin/tsc");
    run(checker.to_str().unwrap(), &["--strict", "--noEmit", "--module", "nodenext", "first.ts"]);

    run("gzip", &["-9", "node_modules/handfast/dist/handfast.wasm"]);
    let module = project.path().join("node_modules/handfast/dist/handfast.wasm.gz");
    let bytes = fs::metadata(module).unwrap().len();
    println!("the module has {bytes} bytes with gzip");
    assert!(bytes <= 500_000, "{bytes} bytes");
}
