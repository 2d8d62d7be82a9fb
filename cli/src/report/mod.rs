//! A self-contained HTML page that plays recorded bodies side by side.

mod object;
mod track;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use handfast::ik::{Bone, Finger, Side, Skeleton};
use serde::Serialize;
use serde_json::{Value, json};

use crate::draft::write_atomically;
pub use object::ObjectTrack;
pub use track::Track;

/// A report keeps one in so many of the 90 Hz frames; the page blends between them.
pub const FRAME_STRIDE: usize = 3;
/// A report shows at most this many seconds, which take 5 MB for each body on each screen.
pub const LONGEST_REPORT: f64 = 600.0;

/// Everything that a page shows.
#[derive(Default)]
pub struct Report {
    pub title: String,
    pub caption: String,
    /// What each panel's `values` are, such as "gap".
    pub measure: &'static str,
    /// The names and builds of the bodies that tracks refer to.
    pub bodies: Vec<(String, Skeleton)>,
    /// Laid out row by row.
    pub panels: Vec<Panel>,
    pub columns: usize,
    /// Rows of cells, headings first.
    pub table: Vec<Vec<String>>,
}

/// One view of the room.
#[derive(Default, Serialize)]
pub struct Panel {
    pub title: String,
    pub tracks: Vec<Track>,
    pub objects: Vec<ObjectTrack>,
    /// For each kept frame, the figure to plot, in centimetres.
    pub values: Vec<Option<f32>>,
}

impl Report {
    pub fn write(&self, path: &Path) -> Result<()> {
        let tracks = self.panels.iter().flat_map(|panel| &panel.tracks);
        let data = json!({
            "title": self.title,
            "caption": self.caption,
            "measure": self.measure,
            "rate": handfast::sim::FRAME_RATE / FRAME_STRIDE as f64,
            "frames": tracks.map(Track::frames).max().unwrap_or(1),
            "bones": Bone::ALL.map(|bone| json!({"name": bone, "parent": bone.parent().map(|p| p as u8)})),
            "bodies": self.bodies.iter().map(|(name, skeleton)| describe(name, skeleton)).collect::<Value>(),
            "panels": self.panels,
            "columns": self.columns.max(1),
            "table": self.table,
        });
        let script = concat!(
            "const report = JSON.parse(document.getElementById(\"data\").textContent);\n",
            include_str!("solids.js"),
            include_str!("bodies.js"),
            include_str!("objects.js"),
            include_str!("player.js"),
        );
        // Without a "<", no name can close the script element that holds the data.
        let data = data.to_string().replace('<', "\\u003c");
        let page = include_str!("page.html")
            .replacen("/*SCRIPT*/", script, 1)
            .replacen("/*DATA*/", &data, 1);
        write_atomically(path, |file| Ok(file.write_all(page.as_bytes())?))
    }
}

fn describe(name: &str, skeleton: &Skeleton) -> Value {
    let hands = Side::BOTH.map(|side| {
        let hand = skeleton.hand(side);
        // Sampling each finger's curl spares the page from knowing how fingers bend.
        let fingers = Finger::ALL.map(|finger| {
            let joints = |step: u8| {
                hand.finger(side, finger, f32::from(step) / 10.0).map(|bone| bone.position)
            };
            (0..=10).map(joints).collect::<Vec<_>>()
        });
        json!({"palm": hand.palm, "fingerRadius": hand.finger_radius, "fingers": fingers})
    });
    json!({
        "name": name,
        "height": skeleton.height(),
        "eye": skeleton.eye(),
        "offsets": Bone::ALL.map(|bone| skeleton.offset(bone)),
        "capsules": Bone::ALL.map(|bone| skeleton.capsule(bone)),
        "hands": hands,
    })
}
