//! A graph, and reading it from a list of links as spreadsheets save one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bevy_handfast::handfast::avatars::files;
use csv::{ReaderBuilder, StringRecord, Trim};

const LARGEST_FILE: u64 = 8 << 20;
const MOST_NODES: usize = 2000;
const MOST_LINKS: usize = 20_000;
/// How many rows of titles may come before the header.
const MOST_TITLES: usize = 20;
const COLUMNS: [[&str; 2]; 2] = [["source", "from"], ["target", "to"]];

/// It has at least one node. Both lists are sorted, so the order of a file's rows does not matter.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    pub names: Vec<String>,
    pub links: Vec<[usize; 2]>,
}

impl Graph {
    pub fn sample() -> Self {
        Self::parse(include_bytes!("crates.csv")).expect("the sample is sound")
    }

    pub fn open(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        let graph = match File::open(path)
            .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        {
            Ok(length) if length as u64 > LARGEST_FILE => Err("it is larger than 8 MiB".to_owned()),
            Ok(_) => Self::parse(&bytes),
            Err(error) => Err(error.to_string()),
        };
        graph.map_err(|cause| format!("{}: {cause}", path.display()))
    }

    /// Other columns, and letter case, are ignored. A row with only one end is a node without a link.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = files::text(bytes);
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err("it is not Unicode text; save it as CSV UTF-8".to_owned());
        }
        let (rows, header, columns) = (b",;\t|".iter().find_map(|&delimiter| {
            let mut rows = rows(&text, delimiter);
            let (header, columns) = rows
                .by_ref()
                .take(MOST_TITLES)
                .find_map(|row| columns(&row).map(|it| (row, it)))?;
            Some((rows, header, columns))
        }))
        .ok_or("no header row names the columns source and target")?;

        let (mut names, mut links) = (BTreeMap::new(), BTreeSet::new());
        for row in rows.filter(|row| *row != header && !row.as_slice().starts_with("```")) {
            let line = row.position().map_or(0, csv::Position::line);
            let ends = columns.map(|column| row.get(column).unwrap_or_default().to_owned());
            if ends.iter().any(|name| name.contains(['\n', '\r'])) {
                return Err(format!(
                    "line {line}: a name runs over several lines; is a quote open?"
                ));
            }
            if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                return Err(format!("line {line} has more cells than the header; quote its names"));
            }
            for name in ends.iter().filter(|name| !name.is_empty()) {
                let spelling = names.entry(name.to_lowercase()).or_insert_with(String::new);
                *spelling = name.clone().max(std::mem::take(spelling));
            }
            if ends.iter().all(|name| !name.is_empty()) {
                links.insert(ends.map(|name| name.to_lowercase()));
            }
            if names.len() > MOST_NODES || links.len() > MOST_LINKS {
                return Err(format!("it has over {MOST_NODES} nodes or {MOST_LINKS} links"));
            }
        }
        let indices: BTreeMap<&String, usize> = names.keys().zip(0..).collect();
        let links = links.iter().map(|ends| ends.each_ref().map(|name| indices[name])).collect();
        match names.is_empty() {
            true => Err("it has no rows below its header".to_owned()),
            false => Ok(Self { names: names.into_values().collect(), links }),
        }
    }

    /// The same on every machine.
    pub fn digest(&self) -> u64 {
        self.to_string()
            .bytes()
            .fold(0, |sum: u64, byte| sum.wrapping_mul(257).wrapping_add(byte.into()))
    }
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    // Text in memory with rows of any length has no way to fail.
    builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok)
}

fn columns(header: &StringRecord) -> Option<[usize; 2]> {
    let [source, target] = COLUMNS.map(|words| {
        header.iter().position(|cell| words.iter().any(|word| cell.eq_ignore_ascii_case(word)))
    });
    Some([source?, target?])
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "nodes: {}", self.names.join(", "))?;
        self.links
            .iter()
            .try_for_each(|&[from, to]| writeln!(f, "{} -> {}", self.names[from], self.names[to]))
    }
}
