//! From a scene's tables to its actors.

use std::sync::Arc;

use glam::Quat;
use handfast_avatars::{Avatar, Options, Retarget};
use handfast_ik::{Bone, Isometry, Role, Side};
use handfast_interaction::Clasp;

use super::actor::{self, Actor, ScriptedGrip};
use super::assets::{Files, is_take};
use super::dance::Part;
use super::fields::{Fields, Source as Text};
use super::motion::{Motion, Source};
use super::prop::Prop;
use super::script::{self, Script};
use super::target::Named;
use super::timing::InTimeWith;
use super::{Scene, SceneError, SceneFault, consent};

/// The newest layout that this code reads. A file that gives no `version` has the first.
const VERSION: u32 = 1;
pub(crate) const MOST_PLAYERS: usize = 1_000;
pub(crate) const MOST_HOLDS: usize = 100_000;
const LONGEST_NAME: usize = 64;
/// A day, in seconds.
pub(crate) const LONGEST: f64 = 86_400.0;
/// How long a scene lasts in which nobody moves or holds, in seconds.
const IDLE_DURATION: f64 = 5.0;

const SCENE_KEYS: &[&str] =
    &["version", "duration", "player", "hold", "object", "change", "reach", "walk"];
const PLAYER_KEYS: &[&str] = &[
    "name",
    "motion",
    "animation",
    "dance",
    "in_time_with",
    "start_frame",
    "scale",
    "avatar",
    "points",
    "position",
    "facing",
    "touch",
    "may_hold",
    "may_touch",
    "enters",
    "leaves",
];
const HOLD_KEYS: &[&str] =
    &["player", "hand", "target", "from", "to", "within", "slide", "spot", "clasp"];

pub(super) fn read(text: Text) -> Result<Scene, SceneError> {
    let table = text.parse()?;
    let root = Fields::root(text, &table, SCENE_KEYS)?;
    if root.optional::<u32>("version")?.is_some_and(|version| version > VERSION) {
        return Err(root.invalid(
            "version",
            format_args!("is newer than {VERSION}; update Handfast to play this scene"),
        ));
    }
    let players = root.tables("player", PLAYER_KEYS, MOST_PLAYERS)?;
    let holds = root.tables("hold", HOLD_KEYS, MOST_HOLDS)?;
    if players.is_empty() {
        return Err(root.error("player", SceneFault::Invalid("the scene has no [[player]]".into())));
    }

    let mut files = Files::default();
    let mut actors: Vec<Actor> = Vec::new();
    for fields in &players {
        let actor = read_player(fields, &mut files)?;
        if actors.iter().any(|other| other.name == actor.name) {
            return Err(fields.invalid(
                "name",
                format_args!("repeats \"{}\"; each player needs their own", actor.name),
            ));
        }
        actors.push(actor);
    }
    for (index, fields) in players.iter().enumerate() {
        actors[index].timing = read_timing(fields, &actors, index)?;
    }
    let props = script::read_objects(&root, &mut actors)?;
    for fields in &holds {
        let (player, grip) = (read_who(fields, &actors)?, read_hold(fields, &actors, &props)?);
        if matches!(&grip.target, Some(Named::Body(name, _)) if *name == actors[player].name) {
            return Err(fields.invalid("target", "is the holder's own body"));
        }
        actors[player].grips.push(grip);
    }
    script::read_moves(&root, &mut actors, &props)?;

    let shortest_motion =
        actors.iter().filter_map(|actor| actor.motion.duration()).reduce(f64::min);
    let ends = actors
        .iter()
        .flat_map(|actor| actor.grips.iter().map(|grip| grip.to).chain(actor.script.ends()));
    let after_last_act = ends.reduce(f64::max).map(|end| end + 2.0);
    let duration = root.number("duration", 0.0..=LONGEST)?.or(shortest_motion).or(after_last_act);
    Ok(Scene { actors, props, files: files.paths(), duration: duration.unwrap_or(IDLE_DURATION) })
}

pub(super) fn read_name(fields: &Fields) -> Result<String, SceneError> {
    let name: String = fields.required("name", Fields::optional)?;
    if name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
        return Err(fields
            .invalid("name", format_args!("must be 1 to {LONGEST_NAME} bytes of printable text")));
    }
    Ok(name)
}

fn read_player(fields: &Fields, files: &mut Files) -> Result<Actor, SceneError> {
    let name = read_name(fields)?;
    let avatar_path = fields.path("avatar")?;
    // A clip takes the scale for itself, and its avatar's is then guessed.
    let has_clip = fields.path("motion")?.is_some_and(|path| !is_take(&path));
    let scale = read_scale(fields)?.filter(|_| !has_clip);
    if fields.has("animation") && !has_clip {
        return Err(fields.invalid("animation", "needs a glTF file as the \"motion\""));
    }
    let worn = avatar_path.clone().map(|path| files.avatar(path, scale)).transpose();
    let worn = worn.map_err(|fault| fields.error("avatar", fault))?;
    let (source, start, avatar) = read_source(fields, worn, files)?;
    let points = fields.optional::<usize>("points")?;
    if points.is_some_and(|points| !(3..=Role::COUNT).contains(&points)) {
        return Err(fields.invalid("points", format_args!("must be from 3 to {}", Role::COUNT)));
    }
    let facing = fields.number("facing", -360.0..=360.0)?.unwrap_or(0.0).to_radians() as f32;
    let place = Isometry::new(
        fields.vector("position")?.unwrap_or_default(),
        Quat::from_rotation_y(facing),
    );
    let consent = consent::read(fields)?;
    let enters = fields.number("enters", 0.0..=LONGEST)?.unwrap_or(0.0);
    let present = enters..=fields.number("leaves", enters..=LONGEST)?.unwrap_or(f64::INFINITY);
    Ok(Actor {
        name,
        avatar,
        avatar_path,
        consent,
        motion: Motion { source, start, points, place, present },
        timing: None,
        grips: Vec::new(),
        script: Script::default(),
    })
}

fn read_timing(
    fields: &Fields,
    actors: &[Actor],
    player: usize,
) -> Result<Option<InTimeWith>, SceneError> {
    const KEY: &str = "in_time_with";
    let Some(name) = fields.optional::<String>(KEY)? else { return Ok(None) };
    match actor::find(actors, &name).map_err(|fault| fields.error(KEY, fault))? {
        partner if partner == player => Err(fields.invalid(KEY, "is the player's own name")),
        partner => Ok(Some(InTimeWith::new(actors[partner].name.clone()))),
    }
}

fn read_scale(fields: &Fields) -> Result<Option<f32>, SceneError> {
    Ok(fields.number("scale", 1e-6..=1e3)?.map(|scale| scale as f32))
}

/// What moves a player, the second of it at which they start, and the body that they end up in.
fn read_source(
    fields: &Fields,
    worn: Option<Arc<Avatar>>,
    files: &mut Files,
) -> Result<(Source, f64, Arc<Avatar>), SceneError> {
    let or_mannequin = |worn: Option<_>| worn.unwrap_or_else(|| Arc::new(Avatar::mannequin()));
    let dance = fields.choice("dance", &[("lead", Part::Lead), ("follow", Part::Follow)])?;
    let start_frame = fields.optional::<usize>("start_frame")?.unwrap_or(0);
    let past_the_end = |frames: usize| {
        fields.invalid("start_frame", format_args!("is past the motion's {frames} frames"))
    };
    let Some(path) = fields.path("motion")? else {
        return Ok((dance.map_or(Source::Standing, Source::Dance), 0.0, or_mannequin(worn)));
    };
    if fields.has("dance") {
        return Err(fields.invalid("dance", "cannot be given together with \"motion\""));
    }

    if is_take(&path) {
        let avatar = or_mannequin(worn);
        let take =
            files.take(path, avatar.skeleton()).map_err(|fault| fields.error("motion", fault))?;
        let start =
            take.samples().get(start_frame).ok_or_else(|| past_the_end(take.samples().len()))?.time;
        return Ok((Source::Take(take), start, avatar));
    }

    let options = Options::default().with_optional_animation(fields.optional("animation")?);
    let clip = files
        .clip(path, &options.with_scale(read_scale(fields)?))
        .map_err(|fault| fields.error("motion", fault))?;
    if start_frame >= clip.frames() {
        return Err(past_the_end(clip.frames()));
    }
    let start = start_frame as f64 * clip.frame_time();
    let retarget = worn.as_ref().map(|avatar| {
        Arc::new(Retarget::new(clip.skeleton(), avatar.skeleton()).with_original_travel())
    });
    let avatar = worn.unwrap_or_else(|| Arc::new(Avatar::from(clip.skeleton().clone())));
    Ok((Source::Clip(clip, retarget), start, avatar))
}

fn read_hold(
    fields: &Fields,
    actors: &[Actor],
    props: &[Prop],
) -> Result<ScriptedGrip, SceneError> {
    let (side, [from, to]) = (read_hand(fields)?, read_span(fields)?);
    let target = Named::read(fields, actors, props)?;
    let within = fields.number("within", 0.001..=1000.0)?.map(|metres| metres as f32);
    if within.is_some() && target.is_none() {
        return Err(fields.invalid("within", "needs a \"target\""));
    }
    let spot = fields.vector("spot")?;
    if spot.is_some() && target.is_none() {
        return Err(fields.invalid("spot", "needs a \"target\""));
    }
    let clasp = fields.choice("clasp", &Clasp::ALL.map(|clasp| (clasp.name(), clasp)))?;
    let is_hand = |it: &Named| matches!(it, Named::Body(_, Bone::LeftHand | Bone::RightHand));
    if clasp.is_some() && !target.as_ref().is_none_or(is_hand) {
        return Err(fields.invalid("clasp", "needs a hand as its \"target\", or no target"));
    }
    let [start, end] = fields.numbers("slide")?.unwrap_or([from; 2]);
    if !(from <= start && start <= end && end <= to) {
        return Err(
            fields.invalid("slide", format_args!("must be two rising times from {from} to {to}"))
        );
    }
    Ok(ScriptedGrip { side, from, to, target, spot, clasp, within, slide: start..end })
}

/// The index of the table's `player`.
pub(super) fn read_who(fields: &Fields, actors: &[Actor]) -> Result<usize, SceneError> {
    let player: String = fields.required("player", Fields::optional)?;
    actor::find(actors, &player).map_err(|fault| fields.error("player", fault))
}

pub(super) fn read_hand(fields: &Fields) -> Result<Side, SceneError> {
    let sides = Side::BOTH.map(|side| (side.name(), side));
    fields.required("hand", |fields, _| fields.choice("hand", &sides))
}

/// `from` and `to`.
pub(super) fn read_span(fields: &Fields) -> Result<[f64; 2], SceneError> {
    let from = fields.required("from", |fields, key| fields.number(key, 0.0..=LONGEST))?;
    Ok([from, fields.required("to", |fields, key| fields.number(key, from..=LONGEST))?])
}
