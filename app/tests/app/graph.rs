//! The `shared_graph` example.

#[expect(dead_code, reason = "the example uses the rest")]
#[path = "../../examples/shared_graph/graph.rs"]
mod example;

use std::path::{Path, PathBuf};

use example::Graph;

use handfast_testnet::Host;

use crate::support::*;

fn program() -> PathBuf {
    let program = Path::new(APP).with_file_name("examples").join("shared_graph");
    assert!(program.exists(), "build it first: cargo build -p handfast-app --examples");
    program
}

#[test]
fn files_as_spreadsheets_save_them_read_alike() {
    let clean = Graph::parse("source,target\nZoë,\"b, c\"\nd,\n".as_bytes()).unwrap();
    assert_eq!(clean.to_string(), "nodes: b, c, d, Zoë\nZoë -> b, c\n");
    let utf16: Vec<u8> =
        "\u{feff}source\ttarget\nZoë\tb, c\nd".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let titled = "My links\r\n\r\nWeight; To ;From\r\n1;;d\r\n2;b, c;Zoë\r\n;;\r\n3;;D";
    assert_eq!(Graph::parse(&utf16).as_ref(), Ok(&clean));
    assert_eq!(Graph::parse(titled.as_bytes()), Ok(clean));
    assert!(Graph::parse(b"source,target\nZo\xeb,b").unwrap_err().contains("UTF-8"));
}

#[test]
fn a_broken_file_is_explained() {
    let huge: String = (0..3000).map(|node| format!("{node},0\n")).collect();
    for (rows, cause) in [
        ("", "no rows"),
        ("a,b\n\"c,d\ne,f", "line 3"),
        ("a,b,c", "more cells"),
        (&huge, "2000 nodes"),
    ] {
        let error = Graph::parse(format!("source,target\n{rows}").as_bytes()).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert!(Graph::parse(b"a,b").unwrap_err().contains("header"));
}

#[test]
#[ignore = "needs root, Xvfb, xdotool and a Vulkan driver"]
fn a_late_joiner_sees_the_highlight_even_if_their_file_is_broken() {
    let (_turn, network) = (turn(), Host::hub());
    let [early, late] = ["", ""].map(Desk::small);
    let mut first = early.open(network.command(program()).args(["--host", HOST]));
    first.wait_for("You are in");
    first.insist("right hand took \"graph\"", || early.click([640, 480]));
    early.input("click 1");
    first.wait_for(" is highlighted");

    let file = late.path("links.csv");
    std::fs::write(&file, "no header").unwrap();
    let mut second = late.open(network.command(program()).args(["--join", ROOM]).arg(file));
    second.wait_for("links.csv: no header row");
    second.wait_for(" is highlighted");
    late.point([1100, 50]);
    let is_magenta = |[r, g, b]: [i32; 3]| r > g + 100 && b > g + 40;
    late.wait_to_see("graph", |it| it.share([300, 200, 900, 700], is_magenta) > 0.0005);
}
