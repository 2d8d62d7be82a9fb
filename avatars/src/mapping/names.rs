//! What a node's name says about it, in the dialects of the common rigging tools.

use handfast_ik::{Finger, Side};

/// `Shoulder`, `Arm`, `Hip` and `Leg` mean different bones in different dialects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Root,
    Hip,
    Spine,
    Neck,
    Head,
    Eye,
    Clavicle,
    Shoulder,
    Arm,
    UpperArm,
    LowerArm,
    Hand,
    Finger(Finger),
    Leg,
    UpperLeg,
    LowerLeg,
    Foot,
    Toes,
    /// Shares the roll of a limb.
    Twist,
    /// Joins two bones, or marks the end of one.
    Connector,
    /// A handle for animators.
    Control,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NameParts {
    pub part: Part,
    pub side: Option<Side>,
}

const NOISE: &[&str] = &[
    "armature",
    "b",
    "base",
    "bind",
    "bip",
    "biped",
    "bn",
    "bone",
    "c",
    "cc",
    "character",
    "d",
    "def",
    "ex",
    "f",
    "j",
    "jnt",
    "joint",
    "m",
    "mixamorig",
    "org",
    "rig",
    "skel",
    "skeleton",
    "valve",
];
const CONTROLS: &[&str] = &[
    "ik", "pole", "target", "control", "ctrl", "ctl", "mch", "tweak", "socket", "slot", "dummy",
    "shadow",
];
const CONNECTORS: &[&str] = &["to", "end", "leaf", "nub", "tip", "site", "top"];

pub(super) fn read(name: &str) -> NameParts {
    let mut words = words(name.rsplit([':', '|']).next().unwrap_or(name));
    let mut side = None;
    words.retain(|word| {
        match word.as_str() {
            "l" | "left" | "左" => side = Some(Side::Left),
            "r" | "right" | "右" => side = Some(Side::Right),
            word => return !NOISE.contains(&word),
        }
        false
    });
    let has = |set: &[&str]| words.iter().any(|word| set.contains(&word.as_str()));
    if has(CONTROLS) {
        return NameParts { part: Part::Control, side };
    } else if has(&["twist", "roll", "捩"]) {
        return NameParts { part: Part::Twist, side };
    } else if has(CONNECTORS) {
        return NameParts { part: Part::Connector, side };
    }
    let joined = words.concat();
    let glued = |prefix, side| Some(NameParts { part: part(joined.strip_prefix(prefix)?)?, side });
    (glued("", side))
        .or_else(|| ["left", "l"].into_iter().find_map(|prefix| glued(prefix, Some(Side::Left))))
        .or_else(|| ["right", "r"].into_iter().find_map(|prefix| glued(prefix, Some(Side::Right))))
        .unwrap_or(NameParts { part: Part::Unknown, side })
}

fn part(word: &str) -> Option<Part> {
    Some(match word {
        "root" | "rootmotion" | "reference" | "global" | "全ての親" => Part::Root,
        "hips" | "hip" | "pelvis" | "lowerbody" | "下半身" => Part::Hip,
        "spine" | "chest" | "upperchest" => Part::Spine,
        "neck" | "lowerneck" | "upperneck" | "necklower" | "neckupper" | "首" => Part::Neck,
        "head" | "頭" => Part::Head,
        "eye" | "faceeye" | "adjfaceeye" | "目" => Part::Eye,
        "clavicle" | "collar" | "collarbone" | "肩" => Part::Clavicle,
        "shoulder" => Part::Shoulder,
        "arm" | "腕" => Part::Arm,
        "upperarm" | "uparm" | "armupper" | "shldr" | "shldrbend" | "humerus" => Part::UpperArm,
        "lowerarm" | "lowarm" | "armlower" | "forearm" | "forearmbend" | "elbow" | "radius"
        | "ひじ" | "肘" => Part::LowerArm,
        "hand" | "wrist" | "手首" => Part::Hand,
        "leg" | "足" => Part::Leg,
        "upperleg" | "upleg" | "legupper" | "thigh" | "thighbend" | "femur" => Part::UpperLeg,
        "lowerleg" | "lowleg" | "leglower" | "shin" | "calf" | "knee" | "tibia" | "ひざ" | "膝" => {
            Part::LowerLeg
        }
        "foot" | "ankle" | "足首" => Part::Foot,
        "toe" | "toes" | "toebase" | "ball" | "つま先" | "足先" => Part::Toes,
        _ => return finger(word).map(Part::Finger),
    })
}

fn finger(word: &str) -> Option<Finger> {
    let word = word.strip_prefix("hand").unwrap_or(word);
    let word = word.strip_prefix("finger").unwrap_or(word);
    let stems: [&[&str]; 5] = [
        &["thumb", "親指"],
        &["index", "人指", "人差"],
        &["mid", "中指"],
        &["ring", "薬指"],
        &["little", "pinky", "小指"],
    ];
    Finger::ALL.into_iter().find(|&f| stems[f as usize].iter().any(|stem| word.starts_with(stem)))
}

/// The digit after "Finger", in dialects that number the fingers from the thumb on.
pub(super) fn finger_number(name: &str) -> Option<u32> {
    name.to_lowercase().split_once("finger")?.1.chars().next()?.to_digit(10)
}

/// Splits at punctuation, digits and changes of case: `LHipJoint.001` gives `l hip joint`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = crate::names::plain_letters(name, 128);
    let mut spaced = String::new();
    for (i, &letter) in letters.iter().enumerate() {
        let before = i.checked_sub(1).map_or(' ', |i| letters[i]);
        let after = letters.get(i + 1).copied().unwrap_or(' ');
        let alone = |letter| "左右捩".contains(letter);
        if letter.is_uppercase() && (!before.is_uppercase() || after.is_lowercase())
            || alone(letter)
            || alone(before)
        {
            spaced.push(' ');
        }
        spaced.extend(if letter.is_alphabetic() { letter } else { ' ' }.to_lowercase());
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_common_dialects() {
        let (left, right) = (Some(Side::Left), Some(Side::Right));
        for (name, part, side) in [
            ("mixamorig:LeftUpLeg", Part::UpperLeg, left),
            ("DEF-upper_arm.R", Part::UpperArm, right),
            ("J_Bip_L_LowerArm", Part::LowerArm, left),
            ("Bip001 R Calf", Part::LowerLeg, right),
            ("CC_Base_L_Upperarm", Part::UpperArm, left),
            ("lShldr", Part::UpperArm, left),
            ("rhumerus", Part::UpperArm, right),
            ("LEFTFOOT", Part::Foot, left),
            ("radius_l", Part::LowerArm, left),
            ("左ひじ", Part::LowerArm, left),
            ("右足首Ｄ", Part::Foot, right),
            ("足先EX.L", Part::Toes, left),
            ("左ひ\u{3055}\u{3099}", Part::LowerLeg, left),
            ("左足ＩＫ", Part::Control, left),
            ("mCollarLeft", Part::Clavicle, left),
            ("RightHandPinky2", Part::Finger(Finger::Little), right),
            ("lowerarm_twist_01_l", Part::Twist, left),
            ("handIK.l", Part::Control, left),
            ("HeadTop_End", Part::Connector, None),
            ("lowerback", Part::Unknown, None),
        ] {
            assert_eq!(read(name), NameParts { part, side }, "{name}");
        }
    }
}
