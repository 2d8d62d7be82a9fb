//! Plays a glTF animation.

use glam::{Quat, Vec4};
use gltf::json::animation::{Channel, Interpolation, Property, Sampler};
use gltf::json::validation::Checked::Valid;
use handfast_ik::Isometry;
use serde::Deserialize;

use super::document::{Document, item};
use crate::Error;
use crate::names::{did_you_mean, same};
use crate::transform::{Transform, unit, worlds};
use crate::tree::Tree;

/// Keys further apart than this, in seconds, are sampled in between.
const LONGEST_STEP: f64 = 1.0 / 23.0;
/// The most frames that are made of a few keys.
const RESAMPLED_FRAMES: f64 = 36_000.0;

pub(super) struct Animation {
    tracks: Vec<Track>,
    pub frames: usize,
    pub frame_time: f64,
}

struct Track {
    node: usize,
    property: Property,
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<Vec4>,
}

/// Unnamed animations go by their index.
pub(super) fn names(document: &Document) -> Vec<String> {
    let animations = document.root.animations.iter().enumerate();
    animations
        .map(|(i, a)| a["name"].as_str().map_or_else(|| i.to_string(), str::to_owned))
        .collect()
}

impl Animation {
    /// The animation with this name, or else the first.
    pub fn read(document: &Document, name: Option<&str>) -> Result<Self, Error> {
        let names = names(document);
        let index = name.map_or(Ok(0), |name| {
            names.iter().position(|known| same(known, name)).ok_or_else(|| {
                Error::malformed(format!(
                    "no animation is called {name:?}{}",
                    did_you_mean(name, &names)
                ))
            })
        })?;
        let animation = (document.root.animations.get(index))
            .ok_or_else(|| Error::malformed("the file has no animation"))?;
        let samplers = Vec::<Sampler>::deserialize(&animation["samplers"]).map_err(|error| {
            Error::malformed(format!("animation {index} is not valid: {error}"))
        })?;
        let mut tracks = Vec::new();
        // A channel that names no node is an extension's, and moves no bone.
        let channels = animation["channels"].as_array().into_iter().flatten();
        for channel in channels.filter_map(|channel| Channel::deserialize(channel).ok()) {
            tracks.extend(Track::read(
                document,
                &channel,
                item(&samplers, channel.sampler, "sampler")?,
            )?);
        }

        let ends = tracks.iter().filter_map(|track| track.times.last());
        let duration = f64::from(ends.copied().fold(0.0, f32::max));
        let keys = tracks.iter().map(|track| track.times.len()).max().unwrap_or(1);
        let mut steps = (keys - 1) as f64;
        if duration > steps * LONGEST_STEP {
            steps = (duration * 60.0).ceil().min(RESAMPLED_FRAMES).max(steps);
        }
        let frame_time = if duration > 0.0 { duration / steps } else { 1.0 / 60.0 };
        Ok(Self { tracks, frames: steps as usize + 1, frame_time })
    }

    /// How many tracks each frame takes.
    pub fn width(&self) -> usize {
        self.tracks.len()
    }

    /// Every node in one frame, given those of `tree` as the file has them.
    pub fn pose(&self, frame: usize, tree: &Tree, locals: &[Transform]) -> Vec<Isometry> {
        let mut locals = locals.to_vec();
        for track in &self.tracks {
            let value = track.at((frame as f64 * self.frame_time) as f32);
            let local = &mut locals[track.node];
            match track.property {
                Property::Rotation => local.rotation = unit(Quat::from_vec4(value)),
                Property::Translation => local.translation = value.truncate(),
                _ => local.scale = value.truncate(),
            }
        }
        super::isometries(&worlds(tree, &locals))
    }
}

impl Track {
    /// `None` for a track that moves no node.
    fn read(
        document: &Document,
        channel: &Channel,
        sampler: &Sampler,
    ) -> Result<Option<Self>, Error> {
        let (property, width) = match channel.target.path {
            Valid(Property::Rotation) => (Property::Rotation, 4),
            Valid(property @ (Property::Translation | Property::Scale)) => (property, 3),
            _ => return Ok(None),
        };
        let node = channel.target.node;
        item(&document.root.nodes, node, "node")?;
        let fault = |what: &str| Error::malformed(format!("the animation of node {node} {what}"));
        let Valid(interpolation) = sampler.interpolation else {
            return Err(fault("has an unknown interpolation"));
        };
        let (times, values) = (document.numbers(sampler.input, 1)?)
            .zip(document.numbers(sampler.output, width)?)
            .ok_or_else(|| fault("is compressed in a way that cannot be read"))?;
        let per_key = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        if times.is_empty() || values.len() != times.len() * per_key * width {
            return Err(fault("does not have a value for each key"));
        } else if !(times.iter().chain(&values).all(|number| number.is_finite())
            && times.is_sorted())
        {
            return Err(fault("has numbers that are not finite, or keys out of order"));
        }
        let values =
            values.chunks(width).map(|v| Vec4::new(v[0], v[1], v[2], v[width - 1])).collect();
        Ok(Some(Self { node: node.value(), property, interpolation, times, values }))
    }

    fn at(&self, time: f32) -> Vec4 {
        let after = self.times.partition_point(|&key| key <= time);
        let (from, to) = (after.saturating_sub(1), after.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (time - self.times[from]) / span } else { 0.0 };
        match (self.interpolation, self.property) {
            (Interpolation::Step, _) => self.values[from],
            (Interpolation::CubicSpline, _) => {
                // Each key is a tangent in, a value and a tangent out.
                let (start, end) = (self.values[3 * from + 1], self.values[3 * to + 1]);
                let (leaving, arriving) = (self.values[3 * from + 2], self.values[3 * to]);
                start.lerp(end, t * t * (3.0 - 2.0 * t))
                    + (leaving * (1.0 - t) - arriving * t) * (span * t * (1.0 - t))
            }
            (_, Property::Rotation) => {
                let [from, to] = [from, to].map(|key| unit(Quat::from_vec4(self.values[key])));
                from.slerp(to, t).into()
            }
            _ => self.values[from].lerp(self.values[to], t),
        }
    }
}
