//! The objects that people take, as a scene's tables.

use std::collections::BTreeMap;

use glam::{EulerRot, Vec3};
use handfast_ik::{Isometry, Side};
use handfast_interaction::{Geometry, GripPoint, ObjectId, ObjectView, Shape, Sharing, Surface};

use super::RecordError;
use super::script::{Names, Script, quoted};
use crate::scene::{MOST_CHANGES, MOST_COPIES, MOST_PLAYERS};

/// An object enters the scene when it is first taken; the rest is the host's scenery.
#[derive(Default)]
pub(super) struct Props {
    names: Names,
    known: BTreeMap<ObjectId, String>,
    moves: usize,
}

impl Props {
    /// The object's name in the scene, to which it is added if it is new and there is room.
    pub fn name(
        &mut self,
        view: ObjectView,
        script: &mut Script,
    ) -> Result<Option<String>, RecordError> {
        if !self.known.contains_key(&view.id()) && self.known.len() < MOST_COPIES / MOST_PLAYERS {
            let name = self.names.claim(&view.object().label, "object");
            script.append(&table(&name, view))?;
            self.known.insert(view.id(), name);
        }
        Ok(self.known.get(&view.id()).cloned())
    }

    /// Has `player` put an object where they are picking it up. A replay lacks the host's physics,
    /// so it would otherwise lie somewhere else.
    pub fn place(
        &mut self,
        view: ObjectView,
        player: &str,
        time: f64,
        script: &mut Script,
    ) -> Result<(), RecordError> {
        let name = self.known.get(&view.id());
        let Some(name) = name.filter(|_| view.object().movable && self.moves < MOST_CHANGES) else {
            return Ok(());
        };
        self.moves += 1;
        script.append(&format!(
            "\n[[change]]\nat = {time:.3}\nplayer = {}\nobject = {}\naction = \"move\"\n{}",
            quoted(player),
            quoted(name),
            pose(view.pose())
        ))
    }
}

fn table(name: &str, view: ObjectView) -> String {
    let object = view.object();
    let sharing = match object.sharing {
        Sharing::Keep => "keep",
        Sharing::Take => "take",
        _ => "together",
    };
    let grips: String =
        object.shape.grips().iter().map(|point| grip(point, view.scale())).collect();
    format!(
        "\n[[object]]\nname = {}\n{}{}movable = {}\ngravity = {}\nsharing = \"{sharing}\"\n{grips}",
        quoted(name),
        shape(&object.shape, view.scale()),
        pose(view.pose()),
        object.movable,
        object.physics
    )
}

/// A shape of the application's own becomes the ball around it.
fn shape(shape: &Shape, scale: f32) -> String {
    let sized = |measure: f32| (measure * scale).clamp(Shape::SMALLEST, Shape::LARGEST);
    let (kind, measures) = match *shape.geometry() {
        Geometry::Cuboid { size } => ("box", format!("size = {:?}", size.to_array().map(sized))),
        Geometry::Plane { size } => ("plane", format!("size = {:?}", size.to_array().map(sized))),
        Geometry::Capsule { radius, length } => {
            ("capsule", format!("radius = {:?}\nlength = {:?}", sized(radius), sized(length)))
        }
        _ => ("sphere", format!("radius = {:?}", sized(shape.bounding_radius()))),
    };
    format!("shape = \"{kind}\"\n{measures}\n")
}

fn grip(&GripPoint { palm, side, .. }: &GripPoint, scale: f32) -> String {
    let hand = side.map(|side| format!("hand = \"{}\"\n", side.name())).unwrap_or_default();
    let fingers = Vec3::X * side.unwrap_or(Side::Left).sign();
    format!(
        "[[object.grip]]\n{hand}position = {:.4}\npalm = {:.4}\nfingers = {:.4}\n",
        palm.position * scale,
        palm.rotation * Vec3::NEG_Y,
        palm.rotation * fingers
    )
}

fn pose(Isometry { position, rotation }: Isometry) -> String {
    let degrees = Vec3::from(rotation.to_euler(EulerRot::XYZEx)).map(f32::to_degrees);
    format!("position = {position:.4}\nrotation = {degrees:.2}\n")
}
