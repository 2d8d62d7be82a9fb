//! A scene's `[[object]]` and `[[change]]` tables.

use glam::{EulerRot, Quat, Vec2};
use handfast_ik::{Isometry, Side};
use handfast_interaction::{
    GripPoint, Motion, Object, ObjectError, ObjectId, ObjectView, Objects, Ownership, Shape,
    Sharing,
};

use super::fields::Fields;
use super::reach::read_palm_rotation;
use super::{SceneError, SceneFault};
use crate::sim;

pub(super) const OBJECT_KEYS: &[&str] = &[
    "name",
    "shape",
    "size",
    "radius",
    "length",
    "position",
    "rotation",
    "movable",
    "climbable",
    "solid",
    "gravity",
    "range",
    "strength",
    "sharing",
    "ownership",
    "two_handed_rotation",
    "two_handed_scale",
    "grip",
];
const GRIP_KEYS: &[&str] = &["position", "palm", "fingers", "hand"];
pub(super) const CHANGE_KEYS: &[&str] =
    &["at", "object", "action", "player", "position", "rotation"];

/// An object of a scene.
#[derive(Clone, Debug)]
pub struct Prop {
    /// The id under which everyone adds it; `None` if a player spawns it.
    pub(super) id: Option<ObjectId>,
    object: Object,
    pose: Isometry,
}

impl Prop {
    /// Its name in the scene, which is its [`label`](Object::label) too.
    pub fn name(&self) -> &str {
        &self.object.label
    }

    /// What it is.
    pub fn object(&self) -> &Object {
        &self.object
    }

    /// Where it starts, in world space.
    pub fn pose(&self) -> Isometry {
        self.pose
    }

    /// It on one screen, if it is there now.
    pub fn find<'a>(&self, objects: &'a Objects) -> Option<ObjectView<'a>> {
        match self.id {
            Some(id) => objects.get(id),
            None => objects.iter().find(|view| view.object().label == self.name()),
        }
    }

    pub(super) fn read(fields: &Fields, name: String, id: ObjectId) -> Result<Self, SceneError> {
        let sharings =
            [("together", Sharing::Together), ("keep", Sharing::Keep), ("take", Sharing::Take)];
        let ownerships = [
            ("grabber", Ownership::Grabber),
            ("granted", Ownership::Granted),
            ("local", Ownership::Local),
        ];
        let mut object = Object::fixed(read_shape(fields)?);
        object.label = name;
        object.movable = fields.optional("movable")?.unwrap_or(false);
        object.climbable = fields.optional("climbable")?.unwrap_or(false);
        object.solid = fields.optional("solid")?.unwrap_or(true);
        object.physics = fields.optional("gravity")?.unwrap_or(true) && object.movable;
        object.range = fields.number("range", 0.001..=10.0)?.map_or(object.range, |it| it as f32);
        object.strength =
            fields.number("strength", 0.0..=100.0)?.map_or(object.strength, |it| it as f32);
        object.sharing = fields.choice("sharing", &sharings)?.unwrap_or_default();
        object.ownership = fields.choice("ownership", &ownerships)?.unwrap_or_default();
        object.two_handed_rotation = fields.optional("two_handed_rotation")?.unwrap_or(true);
        object.two_handed_scale = fields.numbers("two_handed_scale")?;
        object.check().map_err(|error| {
            fields.error("two_handed_scale", SceneFault::Invalid(error.to_string()))
        })?;
        if object.climbable && object.movable {
            return Err(fields.invalid("climbable", "needs an object that is not movable"));
        }
        Ok(Self { id: Some(id), object, pose: read_pose(fields, Isometry::IDENTITY)? })
    }

    /// Puts it into a peer's world, unless it is to be spawned.
    pub(super) fn add_to(&self, objects: &mut Objects) -> Result<(), ObjectError> {
        self.id.map_or(Ok(()), |id| objects.add(id, self.object.clone(), self.pose))
    }

    /// It hangs where the scene has put it until something first moves it.
    pub(super) fn fall(&self, objects: &mut Objects, seconds: f32) {
        let moved = self.find(objects).filter(|view| view.pose().position != self.pose.position);
        if let Some((id, motion)) =
            moved.and_then(|view| Some((view.id(), sim::fall(view, seconds)?)))
        {
            // One that has left the world's bounds stays at their edge.
            let _ = objects.set_motion(id, motion);
        }
    }
}

fn read_shape(fields: &Fields) -> Result<Shape, SceneError> {
    let kinds = ["box", "sphere", "capsule", "plane"].map(|kind| (kind, kind));
    let kind = fields.required("shape", |fields, _| fields.choice("shape", &kinds))?;
    let measure = |key| fields.required::<f32>(key, Fields::optional);
    let (shape, keys): (_, &[_]) = match kind {
        "box" => (Shape::cuboid(fields.required("size", Fields::vector)?), &["size"]),
        "plane" => (Shape::plane(fields.required::<Vec2>("size", Fields::optional)?), &["size"]),
        "sphere" => (Shape::sphere(measure("radius")?), &["radius"]),
        _ => (Shape::capsule(measure("radius")?, measure("length")?), &["radius", "length"]),
    };
    if let Some(key) =
        ["size", "radius", "length"].into_iter().find(|key| fields.has(key) && !keys.contains(key))
    {
        return Err(fields.invalid(
            key,
            format_args!("is no measure of a {kind}, which has {}", keys.join(" and ")),
        ));
    }
    let grips = fields.tables("grip", GRIP_KEYS, Shape::MAX_GRIPS)?;
    let grips: Vec<_> = grips.iter().map(read_grip).collect::<Result<_, _>>()?;
    let refused =
        |key, error: &dyn ToString| fields.error(key, SceneFault::Invalid(error.to_string()));
    let shape = shape.map_err(|error| refused(keys[0], &error))?;
    shape.with_grips(grips.into_iter().flatten()).map_err(|error| refused("grip", &error))
}

/// One grip point for each hand that may take it, since their fingers point opposite ways.
fn read_grip(fields: &Fields) -> Result<Vec<GripPoint>, SceneError> {
    let position = fields.required("position", Fields::vector)?;
    let hand = fields.choice("hand", &Side::BOTH.map(|side| (side.name(), side)))?;
    let sides = Side::BOTH.into_iter().filter(|&side| hand.is_none_or(|only| only == side));
    let grip = |side| {
        let rotation = fields.required("palm", |fields, _| read_palm_rotation(fields, side))?;
        Ok(GripPoint::new(Isometry::new(position, rotation), Some(side)))
    };
    sides.map(grip).collect()
}

/// `position` and `rotation`, each as in `otherwise` if it is missing.
fn read_pose(fields: &Fields, otherwise: Isometry) -> Result<Isometry, SceneError> {
    let rotation = fields.vector("rotation")?.map(|degrees| {
        let [x, y, z] = degrees.to_array().map(f32::to_radians);
        Quat::from_euler(EulerRot::XYZEx, x, y, z)
    });
    let position = fields.vector("position")?;
    Ok(Isometry::new(
        position.unwrap_or(otherwise.position),
        rotation.unwrap_or(otherwise.rotation),
    ))
}

/// Something that a player's application does to an object.
#[derive(Clone, Debug)]
pub(super) struct Change {
    /// Seconds on that player's clock.
    pub at: f64,
    /// Its place among the scene's objects.
    pub prop: usize,
    action: Action,
    pose: Isometry,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Spawn,
    Delete,
    Enable,
    Disable,
    Move,
}

impl Change {
    /// An object that is spawned is not there from the start, so this takes away its id.
    pub fn read(fields: &Fields, at: f64, props: &mut [Prop]) -> Result<Self, SceneError> {
        use Action::*;
        let actions = [
            ("spawn", Spawn),
            ("delete", Delete),
            ("enable", Enable),
            ("disable", Disable),
            ("move", Move),
        ];
        let action = fields.required("action", |fields, _| fields.choice("action", &actions))?;
        let name: String = fields.required("object", Fields::optional)?;
        let prop = find(props, &name).map_err(|fault| fields.error("object", fault))?;
        if action == Spawn {
            fields.required::<String>("player", Fields::optional)?;
            props[prop].id = None;
        }
        let placing = ["position", "rotation"].into_iter().find(|key| fields.has(key));
        if let Some(key) = placing.filter(|_| action != Move) {
            return Err(fields.invalid(key, "goes only with the action \"move\""));
        }
        Ok(Self { at, prop, action, pose: read_pose(fields, props[prop].pose)? })
    }

    /// Does nothing to an object that is not there, nor spawns one that is.
    pub fn apply(&self, prop: &Prop, objects: &mut Objects) -> Result<(), ObjectError> {
        match (self.action, prop.find(objects).map(|view| view.id())) {
            (Action::Spawn, None) => objects.spawn(prop.object.clone(), prop.pose).map(drop),
            (Action::Spawn, _) | (_, None) => Ok(()),
            (Action::Delete, Some(id)) if prop.id.is_some() => objects.remove(id),
            (Action::Delete, Some(id)) => objects.delete(id),
            (Action::Enable, Some(id)) => objects.set_enabled(id, true),
            (Action::Disable, Some(id)) => objects.set_enabled(id, false),
            (Action::Move, Some(id)) => {
                objects.claim(id).and_then(|()| objects.set_motion(id, Motion::at(self.pose)))
            }
        }
    }
}

/// The index of the object with this name.
pub(super) fn find(props: &[Prop], name: &str) -> Result<usize, SceneFault> {
    super::find_name("object", props.iter().map(Prop::name), name)
}
