//! The text of a BVH file, read without interpreting it.

use glam::Vec3;

use crate::names::did_you_mean;
use crate::tree::{NodeKind, Tree};
use crate::{Error, limits};

const CHANNELS: [&str; 6] =
    ["Xposition", "Yposition", "Zposition", "Xrotation", "Yrotation", "Zrotation"];
/// Seconds, for a file that has no use for a frame time.
const USUAL_FRAME_TIME: f64 = 1.0 / 30.0;

pub(super) struct Document {
    pub tree: Tree,
    /// By node; end sites are nodes too.
    pub joints: Vec<Joint>,
    pub frame_time: f64,
    pub frames: usize,
    values: Vec<f32>,
}

#[derive(Default)]
pub(super) struct Joint {
    pub offset: Vec3,
    pub channels: Vec<Channel>,
}

/// A column of the motion, and its axis.
#[derive(Clone, Copy)]
pub(super) enum Channel {
    Position { column: usize, axis: usize },
    Rotation { column: usize, axis: usize },
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut reader = Reader { rest: text, words: "", line: 0 };
        reader.document().map_err(|error| error.at_line(reader.line.max(1)))
    }

    pub fn row(&self, frame: usize) -> &[f32] {
        let width = self.values.len() / self.frames;
        &self.values[frame * width..][..width]
    }
}

struct Reader<'a> {
    /// The lines after this one.
    rest: &'a str,
    /// What is left of this line.
    words: &'a str,
    line: usize,
}

impl<'a> Reader<'a> {
    fn document(&mut self) -> Result<Document, Error> {
        if self.rest.trim().is_empty() {
            return Err(Error::malformed("the file is empty"));
        }
        self.keyword(&["HIERARCHY"]).map_err(|_| {
            Error::malformed("not a BVH, glTF or VRM file: BVH starts with HIERARCHY")
        })?;
        let (tree, joints, width) = self.hierarchy()?;
        if self.is_at_end() {
            return Ok(Document {
                tree,
                joints,
                frame_time: USUAL_FRAME_TIME,
                frames: 0,
                values: Vec::new(),
            });
        }
        self.keyword(&["Frames"])?;
        let declared = self.count("the number of frames")?;
        self.keyword(&["Frame"])?;
        self.keyword(&["Time"])?;
        let frame_time = self.word("the frame time").and_then(number)?;
        if !(1e-4..=10.0).contains(&frame_time) && declared > 1 {
            return Err(Error::malformed(format!(
                "a frame time of {frame_time} s is not between 0.0001 and 10"
            )));
        }
        let (values, frames) = self.motion(width, declared)?;
        let frame_time = if frame_time < 1e-4 { USUAL_FRAME_TIME } else { frame_time };
        Ok(Document { tree, joints, frame_time, frames, values })
    }

    /// Reads up to and including `MOTION`, which a bare skeleton lacks.
    /// Also gives the number of channels.
    fn hierarchy(&mut self) -> Result<(Tree, Vec<Joint>, usize), Error> {
        let mut nodes: Vec<(String, NodeKind, Option<usize>)> = Vec::new();
        let mut joints: Vec<Joint> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        let mut width = 0;
        loop {
            let parent = open.last().copied();
            let expected: &[&str] = match parent {
                None if nodes.is_empty() => &["ROOT"],
                None if self.is_at_end() => return Ok((Tree::new(nodes)?, joints, width)),
                None => &["MOTION", "ROOT"],
                Some(_) => &["JOINT", "End", "OFFSET", "CHANNELS", "}"],
            };
            match (self.keyword(expected)?, parent) {
                ("MOTION", _) => return Ok((Tree::new(nodes)?, joints, width)),
                ("}", _) => drop(open.pop()),
                ("OFFSET", Some(joint)) => {
                    for axis in 0..3 {
                        joints[joint].offset[axis] =
                            self.word("an offset").and_then(number)? as f32;
                    }
                }
                ("CHANNELS", Some(joint)) => {
                    for _ in 0..self.count("the number of channels")? {
                        let name = self.keyword(&CHANNELS)?;
                        let (column, axis) = (width, usize::from(name.as_bytes()[0] - b'X'));
                        joints[joint].channels.push(match name.ends_with("position") {
                            true => Channel::Position { column, axis },
                            false => Channel::Rotation { column, axis },
                        });
                        limits::check(joints[joint].channels.len(), 6, "channels of a joint")?;
                        width += 1;
                    }
                }
                (keyword, _) => {
                    let name = self.name()?;
                    open.push(nodes.len());
                    nodes.push(match parent.filter(|_| keyword == "End") {
                        Some(of) => (format!("{} end", nodes[of].0), NodeKind::EndSite, parent),
                        None => (name.chars().take(256).collect(), NodeKind::Joint, parent),
                    });
                    joints.push(Joint::default());
                    limits::check(nodes.len(), limits::NODES, "joints")?;
                    limits::check(open.len(), limits::DEPTH, "levels of nesting")?;
                }
            }
        }
    }

    fn motion(&mut self, width: usize, declared: usize) -> Result<(Vec<f32>, usize), Error> {
        let (mut values, mut frames) = (Vec::new(), 0);
        while self.next_line() {
            let mut row = self.words.split_whitespace().take(width + 1);
            let read = row.try_for_each(|word| number(word).map(|value| values.push(value as f32)));
            let found = values.len() - frames * width;
            if found == 0 && read.is_ok() {
                continue;
            }
            // A recording that was cut off may have part of a row after those that it counts.
            if frames >= declared && found < width && self.rest.trim().is_empty() {
                values.truncate(frames * width);
                break;
            }
            read?;
            if found != width {
                let found = self.words.split_whitespace().count();
                let hint = if found < width { "; is the file truncated?" } else { "" };
                return Err(Error::malformed(format!(
                    "frame {frames} has {found} values, but the skeleton has {width} channels{hint}"
                )));
            }
            frames += 1;
            limits::check(frames, limits::FRAMES, "frames")?;
        }
        if frames < declared {
            return Err(Error::malformed(format!(
                "the file is truncated: it ends after {frames} of its {declared} frames"
            )));
        }
        Ok((values, frames))
    }

    fn is_at_end(&self) -> bool {
        self.words.trim_start().is_empty() && self.rest.trim_start().is_empty()
    }

    fn next_line(&mut self) -> bool {
        if self.rest.is_empty() {
            return false;
        }
        let (line, rest) =
            self.rest.split_at(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        self.rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or("");
        self.words = line;
        self.line += 1;
        true
    }

    fn word(&mut self, wanted: &str) -> Result<&'a str, Error> {
        let is_gap = |letter: char| letter.is_whitespace() || letter == ':';
        loop {
            let words = self.words.trim_start_matches(is_gap);
            if !words.is_empty() {
                let word;
                (word, self.words) = words.split_at(words.find(is_gap).unwrap_or(words.len()));
                return Ok(word);
            } else if !self.next_line() {
                return Err(Error::malformed(format!("the file is truncated: expected {wanted}")));
            }
        }
    }

    /// The rest of the line, since names may have spaces, and the brace after it.
    fn name(&mut self) -> Result<&'a str, Error> {
        let name;
        (name, self.words) = self.words.split_at(self.words.find('{').unwrap_or(self.words.len()));
        self.keyword(&["{"])?;
        Ok(name.trim())
    }

    fn keyword(&mut self, expected: &[&'static str]) -> Result<&'static str, Error> {
        let wanted = expected.join(" or ");
        let word = self.word(&wanted)?;
        expected.iter().copied().find(|known| known.eq_ignore_ascii_case(word)).ok_or_else(|| {
            let hint = did_you_mean(word, expected);
            Error::malformed(format!("expected {wanted}, found {:?}{hint}", brief(word)))
        })
    }

    fn count(&mut self, wanted: &str) -> Result<usize, Error> {
        let word = self.word(wanted)?;
        (word.parse())
            .map_err(|_| Error::malformed(format!("expected {wanted}, found {:?}", brief(word))))
    }
}

fn number(word: &str) -> Result<f64, Error> {
    match word.parse::<f64>() {
        Ok(value) if value.abs() < 1e12 => Ok(value),
        Ok(_) => Err(Error::malformed(format!("{:?} is not a finite measure", brief(word)))),
        Err(_) => Err(Error::malformed(format!("{:?} is not a number", brief(word)))),
    }
}

fn brief(word: &str) -> String {
    word.chars().take(40).collect()
}
