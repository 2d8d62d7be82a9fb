//! `handfast inspect`: what was found in an avatar, a clip or a take.

mod take;

use std::path::PathBuf;

use anyhow::{Context, Result};
use handfast::avatars::{Avatar, Clip, Cost, Format, Mapping, Model, Options, Wearers};
use handfast::ik::{Bone, Side};
use serde_json::{Value, json};

use crate::output;

/// Describe an avatar, a clip or a take: its size, its bones, its licence and any warnings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  handfast inspect knight.glb")]
pub struct Args {
    /// A VRM, glTF, GLB, BVH or VRMA file, or a take
    file: PathBuf,
    /// Which of a glTF file's animations to check [default: the first]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// Metres per unit of a BVH file [default: guessed]
    #[arg(long, value_name = "M")]
    scale: Option<f32>,
    /// A mapping file to try [default: NAME.bones.toml beside the file, if there is one]
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    // The warnings are part of the description, and are not to be logged as well.
    log::set_max_level(log::LevelFilter::Error);
    let take = take::Summary::read(&args.file).with_context(|| args.file.display().to_string())?;
    if let Some(take) = take {
        return if args.json { output::print(take.as_json()) } else { print_facts(take.facts()) };
    }
    let mapping = args.mapping.as_ref().map(Mapping::open).transpose()?;
    let options = Options::default().with_scale(args.scale).with_mapping(mapping);
    let avatar = Avatar::open(&args.file, &options)?;
    let mut warnings = avatar.warnings().to_vec();
    // An avatar can be worn whatever is wrong with an animation that came with it.
    let is_wanted = args.animation.is_some() || avatar.model().is_none();
    let clip = (args.animation.is_some() || !avatar.animations().is_empty())
        .then(|| Clip::open(&args.file, &options.with_optional_animation(args.animation)));
    let clip = match clip.transpose() {
        Err(error) if !is_wanted => {
            warnings.push(format!("its first animation cannot be played: {}", error.kind()));
            None
        }
        clip => clip?,
    };
    let of_motion = clip.iter().flat_map(Clip::warnings);
    warnings.extend(of_motion.filter(|it| !avatar.warnings().contains(it)).cloned());

    if args.json {
        return output::print(as_json(&avatar, clip.as_ref(), &warnings));
    }
    print_facts(facts(&avatar, clip.as_ref()))?;
    output::print(format!("\n{}", bone_table(&avatar)))?;
    if !warnings.is_empty() {
        output::print("")?;
        for warning in &warnings {
            output::print(format!("Warning: {}", printable(warning)))?;
        }
        let mapping = args.file.with_extension("bones.toml");
        output::print(format!(
            "If a bone is wrong, write a line like  leftHand = \"NODE\"  in {}",
            mapping.display()
        ))?;
    }
    Ok(())
}

/// Leaves out those that have nothing to say.
fn print_facts(facts: impl IntoIterator<Item = (&'static str, String)>) -> Result<()> {
    let mut facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
    facts.try_for_each(|(label, fact)| output::print(format!("{label:<12}{}", printable(&fact))))
}

fn as_json(avatar: &Avatar, clip: Option<&Clip>, warnings: &[String]) -> Value {
    let (body, licence) = (avatar.skeleton(), avatar.licence());
    let bones = avatar.bones().iter().map(|bone| {
        (&bone.name, json!({"node": bone.node_name, "index": bone.node, "rest": bone.rest}))
    });
    let palms =
        Side::BOTH.map(|side| (side.name(), json!(body.rest(side.hand()) + body.hand(side).palm)));
    let capsules = Bone::ALL.map(|bone| (bone.name(), json!(body.capsule(bone))));
    json!({
        "format": avatar.format().map(|format| format.to_string()),
        "height": body.height(),
        "scale": avatar.scale(),
        "bones": Value::from_iter(bones),
        "eye": body.rest(Bone::Head) + body.eye(),
        "palms": Value::from_iter(palms),
        "capsules": Value::from_iter(capsules),
        "animations": avatar.animations(),
        "motion": clip.map(|clip| json!({"frames": clip.frames(), "frame_time": clip.frame_time()})),
        "licence": {
            "title": licence.title(),
            "authors": licence.authors(),
            "terms": licence.terms(),
            "may_redistribute": licence.may_redistribute(),
            "anyone_may_wear": licence.anyone_may_wear(),
            "wearers": licence.wearers(),
            "needs_credit": licence.needs_credit(),
            "restrictions": licence.restrictions(),
        },
        "cost": avatar.model().map(|model| model.cost()),
        "unwearable": avatar.model().and_then(Model::unwearable),
        "doubts": warnings,
    })
}

/// Labelled lines.
fn facts(avatar: &Avatar, clip: Option<&Clip>) -> impl Iterator<Item = (&'static str, String)> {
    let (body, licence) = (avatar.skeleton(), avatar.licence());
    let size = format!(
        "{:.2} m tall, eyes at {:.2} m, arms {:.2} m, legs {:.2} m",
        body.height(),
        body.rest(Bone::Head).y + body.eye().y,
        body.arm_length(Side::Left),
        body.leg_length(Side::Left),
    );
    let motion = clip.map(|clip| {
        let rate = clip.frame_time().recip();
        format!("{} frames at {rate:.0} Hz, {:.1} s", clip.frames(), clip.duration())
    });
    let others = avatar.bones().iter().filter(|bone| Bone::from_name(&bone.name).is_none());
    let (eyes, fingers): (Vec<_>, Vec<_>) = others.partition(|bone| bone.name.ends_with("Eye"));
    let found = Bone::ALL.into_iter().filter(|&bone| body.has(bone)).count();
    let bones =
        format!("{found} of the body, {} of fingers, {} of eyes", fingers.len(), eyes.len());
    let is_bvh = avatar.format() == Some(Format::Bvh);
    let answer = |allowed: bool| if allowed { "allowed" } else { "not allowed" }.to_owned();
    let wearers = licence.wearers().map(|wearers| match wearers {
        Wearers::Everyone => "anyone",
        Wearers::Licensed => "only people with a separate licence",
        Wearers::Author => "only its author",
    });
    let cost = avatar.model().map(|model| {
        let Cost { triangles, materials, morph_targets, texture_bytes, .. } = model.cost();
        format!(
            "{triangles} triangles, {materials} materials, {morph_targets} morph targets, {} MiB of textures",
            texture_bytes.div_ceil(1 << 20)
        )
    });
    [
        ("Format", avatar.format().map(|format| format.to_string())),
        ("Title", licence.title().map(str::to_owned)),
        ("Authors", Some(licence.authors().join(", "))),
        ("Licence", licence.terms().map(str::to_owned)),
        ("Passing on", licence.may_redistribute().map(answer)),
        ("Wearers", wearers.map(str::to_owned)),
        ("Credit", licence.needs_credit().then(|| "required".to_owned())),
        ("Forbids", Some(licence.restrictions().join(", "))),
        ("Units", is_bvh.then(|| format!("{} m", avatar.scale()))),
        ("Size", Some(size)),
        ("Bones", Some(bones)),
        ("Cost", cost),
        ("Unwearable", avatar.model().and_then(Model::unwearable)),
        ("Motion", motion),
        ("Animations", (!is_bvh).then(|| avatar.animations().join(", "))),
    ]
    .into_iter()
    .filter_map(|(label, fact)| Some((label, fact?)))
}

fn bone_table(avatar: &Avatar) -> String {
    let row = |bone: Bone| {
        let mut row = vec![bone.to_string()];
        match avatar.bones().iter().find(|mapped| mapped.name == bone.name()) {
            Some(mapped) => {
                row.push(printable(&mapped.node_name));
                let measures = mapped.rest.position.extend(avatar.skeleton().capsule(bone).radius);
                row.extend(measures.to_array().map(|metres| format!("{metres:.3}")));
            }
            None => row.push("(none)".to_owned()),
        }
        row
    };
    let heading = ["Bone", "Node", "x", "y", "z", "Radius"].map(str::to_owned).to_vec();
    output::table(&Vec::from_iter([heading].into_iter().chain(Bone::ALL.map(row))))
}

/// A file's own text must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
