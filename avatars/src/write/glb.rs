//! Streams an animation into a GLB that is valid at all times.
//!
//! glTF wants each track in one piece, so each has a region of the file with room to grow. Keys
//! are written there first, and counted in the JSON afterwards. When the room runs out, and at
//! the end, the file is copied to one with the right amount.

use std::io::{self, Read, Seek, SeekFrom};

use glam::Vec4;
use handfast_ik::{Isometry, Pose};
use serde_json::{Value, json};

use super::scene::{Driver, Scene};
use super::{Setup, Sink};
use crate::files::Draft;
use crate::gltf::container::{self, take_array};
use crate::{Error, limits};

/// In the animation's `extras`: marks a file that can be made again.
pub(super) const EXPORT_KEY: &str = "handfastExport";
/// Frames that the first file has room for.
const FIRST_CAPACITY: usize = 4096;
/// Bytes of JSON that are kept free for each track's accessor.
const ACCESSOR_BYTES: usize = 128;

pub(super) struct GlbSink {
    draft: Draft,
    layout: Layout,
    base: Base,
    driver: Driver,
    /// The times of the keys, then the scene's tracks.
    tracks: Vec<Track>,
    frame_time: f64,
    frames: usize,
    flushed: usize,
    /// The most frames that keep the file within the reader's limits.
    most_frames: usize,
}

/// The scene without its animation's data.
struct Base {
    root: Value,
    buffers: Vec<Value>,
    views: Vec<Value>,
    accessors: Vec<String>,
    bin: Vec<u8>,
}

struct Track {
    /// Numbers to a key.
    width: usize,
    /// Keys that are not on disk yet.
    pending: Vec<u8>,
    last: Vec4,
}

/// Where things are in the file.
struct Layout {
    capacity: usize,
    /// The end of the JSON, where the tracks' accessors are.
    tail: std::ops::Range<usize>,
    regions: Vec<usize>,
}

impl GlbSink {
    pub fn new(mut draft: Draft, scene: Scene, setup: &Setup) -> Result<Self, Error> {
        let Scene { mut root, accessors, bin, tracks, driver } = scene.with_props(&setup.props);
        let frame_time = setup.frame_time;
        let [buffers, views] = ["buffers", "bufferViews"].map(|key| take_array(&mut root, key));
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for (index, &(node, width)) in tracks.iter().enumerate() {
            let path = if width == 4 { "rotation" } else { "translation" };
            channels.push(json!({"sampler": index, "target": {"node": node, "path": path}}));
            samplers.push(json!({"input": accessors.len(), "output": accessors.len() + 1 + index}));
        }
        root["animations"] =
            json!([{"name": "motion", "channels": channels, "samplers": samplers}]);
        if setup.all_or_nothing {
            root["animations"][0]["extras"] = json!({EXPORT_KEY: true});
        }
        let widths = [1].into_iter().chain(tracks.iter().map(|track| track.1));
        let tracks: Vec<Track> =
            widths.map(|width| Track { width, pending: Vec::new(), last: Vec4::W }).collect();
        let base = Base { root, buffers, views, accessors, bin };
        let most_frames = base.most_frames(&tracks);
        limits::check(1, most_frames, "frames beside so large a model")?;
        let layout = base.write(&mut draft, &tracks, FIRST_CAPACITY.min(most_frames))?;
        Ok(Self {
            draft,
            layout,
            base,
            driver,
            tracks,
            frame_time,
            frames: 0,
            flushed: 0,
            most_frames,
        })
    }

    /// Moves to a file with `capacity` for so many frames.
    fn relocate(&mut self, capacity: usize) -> Result<(), Error> {
        let mut draft = self.draft.successor()?;
        let layout = self.base.write(&mut draft, &self.tracks, capacity)?;
        for (index, track) in self.tracks.iter().enumerate() {
            self.draft.seek(SeekFrom::Start(self.layout.regions[index] as u64))?;
            draft.seek(SeekFrom::Start(layout.regions[index] as u64))?;
            let mut keys = (&mut self.draft).take((4 * track.width * self.flushed) as u64);
            io::copy(&mut keys, &mut draft)?;
        }
        (self.draft, self.layout) = (draft, layout);
        Ok(())
    }

    fn time(&self, frame: usize) -> f32 {
        (frame as f64 * self.frame_time) as f32
    }

    fn tail(&self) -> String {
        let accessor = |(index, track): (usize, &Track)| {
            let (view, count) = (self.base.views.len() + index, self.frames);
            let mut accessor = json!({"bufferView": view, "componentType": 5126, "count": count});
            accessor["type"] = ["SCALAR", "VEC2", "VEC3", "VEC4"][track.width - 1].into();
            if index == 0 {
                (accessor["min"], accessor["max"]) = (json!([0]), json!([self.time(count - 1)]));
            }
            accessor.to_string()
        };
        let accessors: Vec<String> = self.tracks.iter().enumerate().map(accessor).collect();
        let tail = accessors.join(",") + "]}";
        let padding = " ".repeat(self.layout.tail.len() - tail.len());
        tail + &padding
    }
}

impl Base {
    fn most_frames(&self, tracks: &[Track]) -> usize {
        let texts = [&self.root].into_iter().chain(&self.views).chain(&self.buffers);
        let json = texts.map(Value::to_string).chain(self.accessors.iter().cloned());
        // Each track adds an accessor and a buffer view.
        let json =
            json.map(|text| text.len() + 1).sum::<usize>() + 2 * ACCESSOR_BYTES * tracks.len();
        let fixed = json + self.bin.len() + 1024;
        let frame: usize = tracks.iter().map(|track| 4 * track.width).sum();
        let nodes = self.root["nodes"].as_array().map_or(0, Vec::len);
        limits::most_frames(nodes).min(limits::GLTF_BYTES.saturating_sub(fixed) / frame)
    }

    /// Writes everything but the keys and their accessors.
    fn write(&self, draft: &mut Draft, tracks: &[Track], capacity: usize) -> Result<Layout, Error> {
        let (mut views, mut starts, mut length) = (self.views.clone(), Vec::new(), self.bin.len());
        for track in tracks {
            let bytes = 4 * track.width * capacity;
            views.push(json!({"buffer": 0, "byteOffset": length, "byteLength": bytes}));
            starts.push(length);
            length += bytes;
        }
        let others = self.buffers.iter().skip(1).cloned();
        let mut root = self.root.clone();
        root["buffers"] = [json!({"byteLength": length})].into_iter().chain(others).collect();
        root["bufferViews"] = views.into();

        // The accessors come last, and are left open for those of the tracks.
        let mut json = root.to_string();
        json.pop();
        json += ",\"accessors\":[";
        json.extend(self.accessors.iter().map(|accessor| format!("{accessor},")));
        let json_length = (json.len() + ACCESSOR_BYTES * tracks.len()).next_multiple_of(4);
        let [head, middle] = container::headers(json_length, length)?;
        let tail = head.len() + json.len()..head.len() + json_length;
        let bin = tail.end + middle.len();
        draft.set_len((bin + length) as u64)?;
        draft.write_at(0, &[head, json.into_bytes()].concat())?;
        draft.write_at(tail.end, &middle)?;
        draft.write_at(bin, &self.bin)?;
        Ok(Layout {
            capacity,
            tail,
            regions: starts.into_iter().map(|start| bin + start).collect(),
        })
    }
}

impl Track {
    fn push(&mut self, mut value: Vec4) {
        // Not every player takes the shorter way between two rotations.
        if self.width == 4 && value.dot(self.last) < 0.0 {
            value = -value;
        }
        self.last = value;
        self.pending.extend(value.to_array()[..self.width].iter().flat_map(|n| n.to_le_bytes()));
    }
}

impl Sink for GlbSink {
    fn push(&mut self, pose: &Pose, props: &[Isometry]) -> Result<(), Error> {
        let time = self.time(self.frames);
        let mut tracks = self.tracks.iter_mut();
        let mut push = |value| tracks.next().into_iter().for_each(|track| track.push(value));
        push(Vec4::splat(time));
        self.driver.play(pose, &mut push);
        for prop in props {
            push(prop.position.extend(0.0));
            push(prop.rotation.normalize().into());
        }
        self.frames += 1;
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        if self.frames > self.layout.capacity {
            self.relocate(self.most_frames.min(2 * self.frames))?;
        }
        for (track, region) in self.tracks.iter().zip(&self.layout.regions) {
            self.draft.write_at(region + 4 * track.width * self.flushed, &track.pending)?;
        }
        self.tracks.iter_mut().for_each(|track| track.pending.clear());
        self.flushed = self.frames;
        let tail = self.tail();
        self.draft.write_at(self.layout.tail.start, tail.as_bytes())?;
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.flush()?;
        self.relocate(self.frames)?;
        self.flush()
    }

    fn is_full(&self) -> bool {
        self.frames >= self.most_frames
    }

    fn draft(&mut self) -> &mut Draft {
        &mut self.draft
    }
}
