//! What each player saw, frame by frame, as JSON Lines.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::Peer;

/// One player on one screen.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TracedPlayer<'a> {
    /// The key of this player in the line.
    pub name: &'a str,
    /// Gives the palms.
    pub skeleton: &'a Skeleton,
    /// The body as if nothing touched.
    pub base: &'a Pose,
    /// The body as it is drawn.
    pub shown: &'a Pose,
}

impl<'a> TracedPlayer<'a> {
    /// The player `name`, with both poses in world space.
    pub fn new(name: &'a str, skeleton: &'a Skeleton, base: &'a Pose, shown: &'a Pose) -> Self {
        Self { name, skeleton, base, shown }
    }
}

/// Writes one line of a trace: all that `viewer` saw at `time`, in seconds.
///
/// Each player has `base` and `shown`, from bone names (with `leftPalm` and `rightPalm`) to
/// poses in world space. Each object has a pose.
pub fn write_line<'a>(
    out: &mut impl Write,
    time: f64,
    viewer: &str,
    players: impl IntoIterator<Item = TracedPlayer<'a>>,
    objects: impl IntoIterator<Item = (&'a str, Isometry)>,
) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct Line<'a> {
        t: f64,
        viewer: &'a str,
        players: Entries<'a, Layers<'a>>,
        objects: Entries<'a, Rounded>,
    }
    let players = players.into_iter().map(|TracedPlayer { name, skeleton, base, shown }| {
        (name, Layers { base: Bones(skeleton, base), shown: Bones(skeleton, shown) })
    });
    let objects = objects.into_iter().map(|(name, pose)| (name, Rounded(pose)));
    let line = Line {
        t: round(time),
        viewer,
        players: Entries(players.collect()),
        objects: Entries(objects.collect()),
    };
    serde_json::to_writer(&mut *out, &line)?;
    out.write_all(b"\n")
}

/// Writes the line for what `peer` shows, with only the players whose names `keeps` accepts.
/// Objects go by their labels. A name or label that is taken, or an empty label, has `#` and an id
/// added.
pub fn write_screen(
    out: &mut impl Write,
    time: f64,
    peer: &Peer,
    keeps: impl Fn(&str) -> bool,
) -> io::Result<()> {
    let mut names = BTreeSet::new();
    let players: Vec<_> = (peer.players().filter(|player| keeps(player.name)))
        .map(|player| match names.insert(player.name) {
            true => (player.name.to_owned(), player),
            false => (format!("{}#{}", player.name, player.id), player),
        })
        .collect();
    let players =
        players.iter().map(|(name, it)| TracedPlayer::new(name, it.skeleton, it.base, it.shown));
    let mut objects = BTreeMap::new();
    for view in peer.objects().iter() {
        let label = &view.object().label;
        let is_unique = !label.is_empty() && !objects.contains_key(label);
        let name = if is_unique { label.clone() } else { format!("{label}#{}", view.id().0) };
        objects.insert(name, view.pose());
    }
    let objects = objects.iter().map(|(name, pose)| (name.as_str(), *pose));
    write_line(out, time, peer.name(), players, objects)
}

struct Entries<'a, T>(Vec<(&'a str, T)>);

impl<T: Serialize> Serialize for Entries<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

#[derive(serde::Serialize)]
struct Layers<'a> {
    base: Bones<'a>,
    shown: Bones<'a>,
}

struct Bones<'a>(&'a Skeleton, &'a Pose);

impl Serialize for Bones<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(skeleton, pose) = *self;
        let mut map = serializer.serialize_map(None)?;
        for bone in Bone::ALL {
            map.serialize_entry(bone.name(), &Rounded(pose[bone]))?;
        }
        for (side, name) in [(Side::Left, "leftPalm"), (Side::Right, "rightPalm")] {
            map.serialize_entry(name, &Rounded(pose.palm(skeleton, side)))?;
        }
        map.end()
    }
}

struct Rounded(Isometry);

impl Serialize for Rounded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        <[f32; 7]>::from(self.0).map(|value| round(value.into())).serialize(serializer)
    }
}

/// Six decimals keep micrometres, and a trace a third smaller.
fn round(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}
