use std::ops::{Index, IndexMut};

use handfast_ik::{Bone, Finger, Side};

/// Anything that VRM's humanoid has a name for, the jaw aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Body(Bone),
    /// The bones of a finger count from 0 at the hand.
    Finger(Side, Finger, usize),
    Eye(Side),
}

impl Slot {
    const COUNT: usize = Bone::COUNT + 30 + 2;

    /// Parents come first.
    pub fn all() -> impl Iterator<Item = Self> {
        let fingers = Side::BOTH.into_iter().flat_map(|side| {
            Finger::ALL.into_iter().flat_map(move |f| (0..3).map(move |i| Self::Finger(side, f, i)))
        });
        Bone::ALL.into_iter().map(Self::Body).chain(fingers).chain(Side::BOTH.map(Self::Eye))
    }

    /// As in VRM 1.0.
    pub fn name(self) -> String {
        match self {
            Self::Body(bone) => bone.name().to_owned(),
            Self::Eye(side) => format!("{}Eye", side.name()),
            Self::Finger(side, finger, joint) => {
                let joints = match finger {
                    Finger::Thumb => ["Metacarpal", "Proximal", "Distal"],
                    _ => ["Proximal", "Intermediate", "Distal"],
                };
                format!("{}{finger:?}{}", side.name(), joints[joint])
            }
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|slot| slot.name().eq_ignore_ascii_case(name))
    }

    /// The same on the other side.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Body(bone) => {
                let Some(side) = bone.side() else { return self };
                let of = |side| Bone::ALL.into_iter().filter(move |it| it.side() == Some(side));
                let twin = of(side).zip(of(side.other())).find(|pair| pair.0 == bone);
                twin.map_or(self, |pair| Self::Body(pair.1))
            }
            Self::Finger(side, finger, joint) => Self::Finger(side.other(), finger, joint),
            Self::Eye(side) => Self::Eye(side.other()),
        }
    }

    fn parent(self) -> Option<Self> {
        match self {
            Self::Body(bone) => bone.parent().map(Self::Body),
            Self::Finger(side, _, 0) => Some(side.hand().into()),
            Self::Finger(side, finger, joint) => Some(Self::Finger(side, finger, joint - 1)),
            Self::Eye(_) => Some(Bone::Head.into()),
        }
    }

    fn index(self) -> usize {
        match self {
            Self::Body(bone) => bone as usize,
            Self::Finger(side, finger, joint) => {
                Bone::COUNT + 15 * side as usize + 3 * finger as usize + joint
            }
            Self::Eye(side) => Bone::COUNT + 30 + side as usize,
        }
    }
}

impl From<Bone> for Slot {
    fn from(bone: Bone) -> Self {
        Self::Body(bone)
    }
}

/// The node that is mapped to each [`Slot`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BoneMap([Option<usize>; Slot::COUNT]);

impl BoneMap {
    pub const EMPTY: Self = Self([None; Slot::COUNT]);

    pub fn iter(&self) -> impl Iterator<Item = (Slot, usize)> + '_ {
        Slot::all().filter_map(|slot| Some((slot, self[slot]?)))
    }

    pub fn uses(&self, node: usize) -> bool {
        self.0.contains(&Some(node))
    }

    /// The node of a bone; for an absent one, that of the nearest bone above it.
    pub fn node(&self, bone: Bone) -> usize {
        self[bone].unwrap_or_else(|| self.node(bone.parent().expect("a checked map has hips")))
    }

    /// The next bone along the spine or limb that is present.
    pub fn next(&self, bone: Bone) -> Option<Bone> {
        std::iter::successors(bone.child(), |bone| bone.child()).find(|&bone| self[bone].is_some())
    }

    /// The nearest slot towards the hips that is present.
    pub fn above(&self, slot: Slot) -> Option<Slot> {
        std::iter::successors(slot.parent(), |slot| slot.parent()).find(|&it| self[it].is_some())
    }

    /// The nodes of a finger, from the hand outwards.
    pub fn finger(&self, side: Side, finger: Finger) -> [Option<usize>; 3] {
        [0, 1, 2].map(|joint| self[Slot::Finger(side, finger, joint)])
    }

    pub fn missing(&self) -> Vec<Bone> {
        Bone::ALL.into_iter().filter(|&bone| bone.is_required() && self[bone].is_none()).collect()
    }
}

impl<S: Into<Slot>> Index<S> for BoneMap {
    type Output = Option<usize>;

    fn index(&self, slot: S) -> &Option<usize> {
        &self.0[slot.into().index()]
    }
}

impl<S: Into<Slot>> IndexMut<S> for BoneMap {
    fn index_mut(&mut self, slot: S) -> &mut Option<usize> {
        &mut self.0[slot.into().index()]
    }
}
