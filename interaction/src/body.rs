//! What is kept about each player from frame to frame.

use std::ops::{Index, IndexMut};

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Lean, Pose, Side, Skeleton, Spring};

use crate::contact::Memory;
use crate::finger::Grasp;
use crate::link::Link;
use crate::{Consent, Hold, HoldState, Player, PlayerId, Release, ShownPose};

/// Everyone that has been heard of, in order of id, so that no result depends on the order in
/// which a host lists its players.
#[derive(Debug, Default)]
pub(crate) struct Bodies {
    ids: Vec<PlayerId>,
    pub all: Vec<Body>,
}

/// One hand among the [`Bodies`], within one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HandIndex {
    pub body: usize,
    pub side: Side,
}

#[derive(Debug)]
pub(crate) struct Body {
    pub id: PlayerId,
    pub consent: Consent,
    /// Whether the host listed this player in this frame. If not, the rest is stale.
    pub present: bool,
    /// Present, drawn by the host and not blocked.
    pub visible: bool,
    pub teleported: bool,
    pub time: Option<f64>,
    /// How far the tracking origin has probably moved since the base pose was taken.
    pub travel: Vec3,
    /// How much of that is shown.
    pub lead: Spring<Vec3>,
    pub lean: Lean,
    pub skeleton: Skeleton,
    /// The base pose, which the frame's stages move by `lead` and bend by `lean`.
    pub base: Pose,
    pub shown: ShownPose,
    /// Whether `shown` differs from the base pose. If so, it is kept until the next solve.
    pub solved: bool,
    pub hands: [Hand; 2],
}

#[derive(Debug, Default)]
pub(crate) struct Hand {
    /// The newest state known.
    pub state: HoldState,
    /// Whether `state` came from its holder, rather than being the default.
    pub heard: bool,
    /// Seconds for which `state` has waited for the pose that it belongs to.
    pub waited: f32,
    /// The newest hold whose time has come.
    pub claimed: Hold,
    /// The version at which the hand closed on the target of `claimed`.
    pub closed_at: u16,
    /// Why `claimed` is over, before its holder has said so.
    pub ended: Option<Release>,
    /// Whether the refusal of `claimed` has been reported.
    pub refused: bool,
    /// `claimed`, if it is allowed and possible.
    pub hold: Hold,
    pub link: Option<Link>,
    pub memory: Memory,
    /// How the baseline turns the hand from the base pose.
    pub basic_turn: Quat,
    pub grasp: Grasp,
}

impl Bodies {
    pub fn position(&self, id: PlayerId) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    pub fn get(&self, id: PlayerId) -> Option<&Body> {
        self.position(id).map(|index| &self.all[index])
    }

    pub fn present(&self, id: PlayerId) -> Option<&Body> {
        self.get(id).filter(|body| body.present)
    }

    /// The body with this id, made if it is new.
    pub fn entry(&mut self, id: PlayerId) -> &mut Body {
        let index = self.ids.binary_search(&id).unwrap_or_else(|index| {
            self.ids.insert(index, id);
            self.all.insert(index, Body::new(id));
            index
        });
        &mut self.all[index]
    }

    pub fn remove(&mut self, id: PlayerId) -> Option<Body> {
        let index = self.position(id)?;
        self.ids.remove(index);
        Some(self.all.remove(index))
    }

    /// Every hand. The iterator borrows nothing, so the hands can be changed on the way.
    pub fn hands(&self) -> impl Iterator<Item = HandIndex> + use<> {
        (0..self.all.len()).flat_map(|body| Side::BOTH.map(|side| HandIndex { body, side }))
    }
}

impl Index<HandIndex> for Bodies {
    type Output = Hand;

    fn index(&self, at: HandIndex) -> &Hand {
        &self.all[at.body].hands[at.side]
    }
}

impl IndexMut<HandIndex> for Bodies {
    fn index_mut(&mut self, at: HandIndex) -> &mut Hand {
        &mut self.all[at.body].hands[at.side]
    }
}

impl Body {
    fn new(id: PlayerId) -> Self {
        let skeleton = Skeleton::mannequin();
        let base = Pose::rest(&skeleton);
        Self {
            id,
            consent: Consent::default(),
            present: false,
            visible: false,
            teleported: false,
            time: None,
            travel: Vec3::ZERO,
            lead: Spring::default(),
            lean: Lean::default(),
            shown: ShownPose(base.clone()),
            skeleton,
            base,
            solved: false,
            hands: Default::default(),
        }
    }

    /// Takes in this frame's view of the player.
    pub fn update(&mut self, player: &Player, blocked: bool) {
        self.present = true;
        self.visible = player.visible && !blocked;
        self.teleported = player.teleported;
        self.time = player.time;
        self.travel =
            Some(player.velocity * player.delay).filter(|it| it.is_finite()).unwrap_or_default();
        self.skeleton.clone_from(player.skeleton);
        self.base.clone_from(player.pose);
        if !self.solved || self.teleported {
            self.shown.0.clone_from(player.pose);
        }
    }

    pub fn base_palm(&self, side: Side) -> Isometry {
        self.base.palm(&self.skeleton, side)
    }
}
