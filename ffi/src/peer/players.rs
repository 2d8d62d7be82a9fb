//! Who is there, what to draw, and what the own hands feel.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use handfast::ik::{Bone, Pose, Side, Skeleton};
use handfast::net::Profile;
use handfast::{Clasp, Hold, PlayerId, Target};

use super::{Core, HfPeer, changing, reading};
use crate::buffers::{Buffer, required};
use crate::joints::joints;
use crate::status::{EMPTY, Result, refused};
use crate::values::{CLASPS, choose};
use crate::{HfAvatar, HfClasp, HfNodePose, HfPose, HfStatus, HfTarget, HfVec3};

/// What a hand is doing.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfHoldKind {
    /// Nothing.
    Free,
    /// The open hand is drawn to its target.
    Attracted,
    /// The closed hand stays on its target.
    Grabbed,
    /// The closed hand moves over its target.
    Sliding,
    /// The open hand lies on its target.
    Touching,
    /// The open palm is held up for a high five, to the player whose head is the target.
    Offered,
}

/// What a hand does to what, on this screen.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct HfHold {
    pub target: HfTarget,
    pub kind: HfHoldKind,
    /// How it is drawn, if it is joined to another hand.
    pub clasp: HfClasp,
}

/// Someone in the room.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HfPlayer {
    /// Who it is.
    pub id: u64,
    /// By `HfSide`.
    pub holds: [HfHold; 2],
    /// How old their pose is, in seconds. Delay their voice to this.
    pub delay: f32,
    /// Whether there is a pose to draw. A spectator or a blocked player has none.
    pub shown: bool,
    /// Whether this player has blocked them.
    pub blocked: bool,
    /// Whether they say that they are recording the room. Tell your user.
    pub recording: bool,
    /// Whether they still wear what `hf_peer_take_avatar` last gave for them.
    pub wears_taken_avatar: bool,
}

/// Which of a player's poses is meant.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfLayer {
    /// What to draw, with the hands on what they hold.
    Shown,
    /// As tracked or played back, as if nothing touched.
    Base,
}

/// What the last step asks of the player's controllers and tracking origin.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HfFeedback {
    /// By `HfSide`, how hard the controller should vibrate, from 0 to 1.
    pub haptics: [f32; 2],
    /// By `HfSide`, how strongly the hand is drawn to something, from 0 to 1.
    pub magnetization: [f32; 2],
    /// What to add to the origin before the next step: for climbing, or else for being led.
    pub origin_shift: HfVec3,
    /// Whether the player hangs from a climbable hold, so that gravity should wait.
    pub climbing: bool,
}

impl HfHold {
    fn new(hold: Hold, clasp: Option<Clasp>) -> Self {
        let (kind, target) = match hold {
            Hold::Attracted(target) => (HfHoldKind::Attracted, Some(target)),
            Hold::Grabbed { target, .. } => (HfHoldKind::Grabbed, Some(target)),
            Hold::Sliding { target, .. } => (HfHoldKind::Sliding, Some(target)),
            Hold::Touching { target, .. } => (HfHoldKind::Touching, Some(target)),
            Hold::Offered(player) => (HfHoldKind::Offered, Some(Target::Body(player, Bone::Head))),
            _ => (HfHoldKind::Free, None),
        };
        let clasp = CLASPS.iter().find(|it| it.1 == clasp).map_or(HfClasp::None, |it| it.0);
        Self { target: target.map(HfTarget::from).unwrap_or_default(), kind, clasp }
    }
}

impl HfPeer {
    fn players(&self) -> Vec<HfPlayer> {
        let row = |id: PlayerId, holds: Option<[HfHold; 2]>, delay: f32| HfPlayer {
            id: id.0,
            holds: holds.unwrap_or([HfHold::new(Hold::Free, None); 2]),
            delay,
            shown: holds.is_some(),
            blocked: on_screen!(self, |screen| screen.consent().is_blocked(id)),
            recording: false,
            wears_taken_avatar: false,
        };
        match &self.core {
            Core::Peer(peer) => {
                let holds = |id| {
                    let player = peer.player(id)?;
                    Some(
                        Side::BOTH.map(|side| HfHold::new(player.holds[side], player.clasps[side])),
                    )
                };
                let others = peer.remotes().map(|remote| HfPlayer {
                    recording: remote.profile().recording,
                    wears_taken_avatar: self.taken.is_worn_by(remote),
                    ..row(remote.id(), holds(remote.id()), remote.delay() as f32)
                });
                let recording = peer.recorders().any(|(id, _)| id == self.id);
                let own = HfPlayer { recording, ..row(self.id, holds(self.id), 0.0) };
                [own].into_iter().chain(others).collect()
            }
            Core::Overlay(overlay) => {
                let screen = &overlay.interaction;
                let hold = |id, side| HfHold::new(screen.hold(id, side), screen.clasp(id, side));
                let holds = |id| screen.shown(id).map(|_| Side::BOTH.map(|side| hold(id, side)));
                let others = overlay.members.iter().filter(|(id, _)| **id != self.id);
                let others = others.map(|(&id, member)| {
                    row(id, holds(id), member.body.as_ref().map_or(0.0, |body| body.delay))
                });
                [row(self.id, holds(self.id), 0.0)].into_iter().chain(others).collect()
            }
        }
    }

    fn pose(&self, id: PlayerId, layer: HfLayer) -> Option<(&Pose, &Skeleton)> {
        let (shown, base, skeleton) = match &self.core {
            Core::Peer(peer) => peer.player(id).map(|it| (it.shown, it.base, it.skeleton))?,
            Core::Overlay(overlay) => {
                let body = overlay.members.get(&id)?.body.as_ref()?;
                (overlay.interaction.shown(id)?, &body.pose, &body.skeleton)
            }
        };
        Some((if layer == HfLayer::Shown { shown } else { base }, skeleton))
    }

    pub(super) fn profile(&self, player: u64) -> Result<&Profile> {
        let remote = self.core.peer()?.remote(PlayerId(player));
        let absent = || refused(handfast::net::Error::Absent(PlayerId(player)));
        remote.map(|remote| remote.profile()).ok_or_else(absent)
    }
}

/// Lists everyone in the room: this player first, then the others in order of id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_players(
    peer: Option<&HfPeer>,
    players: *mut HfPlayer,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> HfStatus {
    reading(peer, |handle| {
        unsafe { Buffer::new(players, capacity, "players") }?
            .write_counted(&handle.players(), count)
    })
}

/// What a player calls themselves. It proves nothing, and must be shown as plain text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_player_name(
    peer: Option<&HfPeer>,
    player: u64,
    text: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> HfStatus {
    reading(peer, |handle| {
        let name = match player == handle.id.0 {
            true => handle.core.peer()?.name(),
            false => &handle.profile(player)?.name,
        };
        unsafe { Buffer::new(text.cast(), capacity, "text") }?.write_text(name, length)
    })
}

/// Writes `HF_JOINT_COUNT` poses of one `HfLayer` of a player, in world space. The result is
/// `HF_STATUS_EMPTY` for one who is not shown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_pose(
    peer: Option<&HfPeer>,
    player: u64,
    layer: u32,
    poses: *mut HfPose,
    capacity: usize,
) -> HfStatus {
    reading(peer, |handle| {
        let layer = choose(&[HfLayer::Shown, HfLayer::Base], layer, "layer")?;
        let poses = unsafe { Buffer::new(poses, capacity, "poses") }?;
        let (pose, skeleton) = handle.pose(PlayerId(player), layer).ok_or(EMPTY)?;
        poses.write(&joints(pose, skeleton))
    })
}

/// A player's shown pose as the local transforms of the nodes of `avatar`, which they wear and whose
/// scene is at the world's origin. It always lists the same nodes, twist bones and fingers among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_node_poses(
    peer: Option<&HfPeer>,
    player: u64,
    avatar: Option<&mut HfAvatar>,
    nodes: *mut HfNodePose,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> HfStatus {
    reading(peer, |handle| {
        let avatar = required(avatar, "avatar")?;
        let nodes = unsafe { Buffer::new(nodes, capacity, "nodes") }?;
        let (pose, _) = handle.pose(PlayerId(player), HfLayer::Shown).ok_or(EMPTY)?;
        nodes.write_counted(&avatar.solve_nodes(pose)?, count)
    })
}

/// Tells whether you draw a player. Contact is not solved for those whom you do not.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_set_visible(
    peer: Option<&mut HfPeer>,
    player: u64,
    visible: bool,
) -> HfStatus {
    changing(peer, |handle| {
        match &mut handle.core {
            Core::Peer(peer) => peer.set_visible(PlayerId(player), visible),
            Core::Overlay(overlay) => overlay.set_visible(PlayerId(player), visible),
        }
        Ok(())
    })
}

/// What the player's hands feel, and how they move the player.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_feedback(
    peer: Option<&HfPeer>,
    feedback: Option<&mut MaybeUninit<HfFeedback>>,
) -> HfStatus {
    reading(peer, |handle| {
        required(feedback, "feedback")?.write(on_screen!(handle, |screen| HfFeedback {
            haptics: Side::BOTH.map(|side| screen.haptics(side)),
            magnetization: Side::BOTH.map(|side| screen.magnetization(side)),
            origin_shift: screen.climb().or(screen.pull()).unwrap_or_default().into(),
            climbing: screen.climb().is_some(),
        }));
        Ok(())
    })
}
