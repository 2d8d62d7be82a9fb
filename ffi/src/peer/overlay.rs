//! Contact laid over a host that has its own avatars and replicates their poses itself.

use std::collections::{BTreeMap, VecDeque};
use std::mem::MaybeUninit;

use glam::Vec3;
use handfast::ik::{Side, Skeleton};
use handfast::interaction::{
    BasePose, HoldState, Interaction, ObjectMessage, Permissions, Player, Settings,
};
use handfast::net::limits;
use handfast::{Event, Input, PlayerId};
use serde::{Deserialize, Serialize};

use super::{Core, Events, HfPeer, changing};
use crate::avatar::skeleton_of;
use crate::buffers::{list, required};
use crate::status::guard;
use crate::values::within;
use crate::{HfAvatar, HfPose, HfStatus, HfVec3, joints};

/// What the host knows of a body besides its pose. All zeros will do.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct HfMovement {
    /// Of their tracking origin, in metres a second: movement by stick, not by walking in the room.
    pub velocity: HfVec3,
    /// How old the pose is, in seconds: latency and buffering together.
    pub delay: f32,
    /// Whether the pose is the first after a teleport.
    pub teleported: bool,
}

pub(super) struct Overlay {
    id: PlayerId,
    pub interaction: Interaction,
    pub members: BTreeMap<PlayerId, Member>,
    pub outbox: VecDeque<(PlayerId, Vec<u8>)>,
    /// What the others were last told.
    state: ([HoldState; 2], Permissions),
}

/// A player whom the host has named, this one included.
#[derive(Default)]
pub(super) struct Member {
    pub body: Option<Box<HostBody>>,
    is_connected: bool,
    has_state: bool,
    is_hidden: bool,
}

pub(super) struct HostBody {
    pub skeleton: Skeleton,
    pub pose: BasePose,
    pub delay: f32,
    velocity: Vec3,
    teleported: bool,
}

/// An overlay sends only when something changes, so all of these travel reliably.
#[derive(Serialize, Deserialize)]
enum Packet {
    State([HoldState; 2], Permissions),
    Object(ObjectMessage),
}

impl Packet {
    /// The first byte is the protocol's version, since the rest changes with it.
    const VERSION: u8 = handfast::net::PROTOCOL_VERSION as u8;

    fn encode(&self) -> Vec<u8> {
        postcard::to_extend(self, vec![Self::VERSION]).expect("a vector takes any length")
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let body = bytes.strip_prefix(&[Self::VERSION])?;
        (bytes.len() <= limits::RELIABLE_PACKET).then(|| postcard::from_bytes(body).ok())?
    }
}

impl Overlay {
    fn new(id: PlayerId) -> Self {
        let interaction = Interaction::new(id, Settings::default());
        let state = (interaction.own_holds(), Permissions::NONE);
        Self { id, interaction, members: BTreeMap::new(), outbox: VecDeque::new(), state }
    }

    pub fn connected(&mut self, player: PlayerId) {
        if player != self.id {
            let member = self.members.entry(player).or_default();
            (member.is_connected, member.has_state) = (true, false);
            self.interaction.share_objects_with(player);
        }
    }

    pub fn disconnected(&mut self, player: PlayerId) {
        self.members.remove(&player);
        self.outbox.retain(|(to, _)| *to != player);
        self.interaction.remove(player);
    }

    pub fn set_visible(&mut self, player: PlayerId, visible: bool) {
        if let Some(member) = self.members.get_mut(&player) {
            member.is_hidden = !visible;
        }
    }

    pub fn receive(&mut self, from: PlayerId, bytes: &[u8]) {
        let is_connected = self.members.get(&from).is_some_and(|member| member.is_connected);
        match Packet::decode(bytes).filter(|_| is_connected) {
            Some(Packet::State(holds, permissions)) => {
                self.interaction.receive_permissions(from, &permissions);
                for side in Side::BOTH {
                    self.interaction.receive_hold(from, side, holds[side]);
                }
            }
            // Honest players earn refusals too when they race.
            Some(Packet::Object(message)) => drop(self.interaction.receive_object(from, message)),
            None => {}
        }
    }

    pub fn step(&mut self, now: f64, input: &Input, events: &mut Events) {
        let own = self.members.get_mut(&self.id).and_then(|member| member.body.as_mut());
        if let Some((own, fingers)) = own.zip(input.fingers) {
            own.pose.0.fingers = fingers;
        }
        let players = self.members.iter().filter_map(|(&id, member)| {
            let body = member.body.as_ref()?;
            let mut player = Player::new(id, &body.skeleton, &body.pose);
            (player.velocity, player.delay) = (body.velocity, body.delay);
            (player.teleported, player.visible) = (body.teleported, !member.is_hidden);
            Some(player)
        });
        self.interaction.step(now, players, &input.hands);
        for body in self.members.values_mut().filter_map(|member| member.body.as_mut()) {
            body.teleported = false;
        }
        self.interaction.events().iter().for_each(|&event| events.add(&event.into()));
        self.interaction.object_events().for_each(|event| events.add(&Event::Object(event)));
        self.send_state();
        self.send_objects();
    }

    fn send_state(&mut self) {
        let (holds, permissions) = (self.interaction.own_holds(), self.interaction.permissions());
        if (holds, permissions) != (self.state.0, &self.state.1) {
            self.state = (holds, permissions.clone());
            self.members.values_mut().for_each(|member| member.has_state = false);
        }
        for (&player, member) in &mut self.members {
            if member.is_connected && !std::mem::replace(&mut member.has_state, true) {
                self.outbox.push_back((player, Packet::State(holds, permissions.clone()).encode()));
            }
        }
    }

    fn send_objects(&mut self) {
        for post in self.interaction.object_posts() {
            let bytes = Packet::Object(post.message).encode();
            for (&player, member) in &self.members {
                if member.is_connected && post.to.is_none_or(|to| to == player) {
                    self.outbox.push_back((player, bytes.clone()));
                }
            }
        }
    }
}

/// A peer for a host that replicates poses itself. Its packets carry only holds, consent and objects,
/// when they change, and are for other overlays. It has no trackers, origin, names, avatar files or
/// messages.
#[unsafe(no_mangle)]
pub extern "C" fn hf_overlay_new(id: u64, peer: Option<&mut MaybeUninit<Box<HfPeer>>>) -> HfStatus {
    guard(|| {
        let core = Core::Overlay(Overlay::new(PlayerId(id)).into());
        required(peer, "peer")?.write(HfPeer::new(PlayerId(id), core, None));
        Ok(())
    })
}

/// Sets the body of a player, this one or another, as the host shows it before contact:
/// `HF_BONE_COUNT` poses in world space. `movement` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_overlay_set_body(
    peer: Option<&mut HfPeer>,
    player: u64,
    avatar: Option<&HfAvatar>,
    bones: *const HfPose,
    count: usize,
    movement: Option<&HfMovement>,
) -> HfStatus {
    changing(peer, |handle| {
        let Core::Overlay(overlay) = &mut handle.core else {
            return Err(HfStatus::Unsupported.because("this peer is no overlay"));
        };
        let (skeleton, movement) = (skeleton_of(avatar)?, movement.copied().unwrap_or_default());
        let body = HostBody {
            pose: BasePose(joints::body(unsafe { list(bones, count, "bones") }?, skeleton)?),
            skeleton: skeleton.clone(),
            delay: within(movement.delay, [0.0, 60.0], "delay")?,
            velocity: movement.velocity.checked("velocity")?,
            teleported: movement.teleported,
        };
        let player = PlayerId(player);
        let member = overlay.members.entry(player).or_default();
        if member.body.replace(body.into()).is_none() && player != overlay.id {
            // Nobody can be touched until their own permissions arrive.
            overlay.interaction.receive_permissions(player, &Permissions::NONE);
        }
        Ok(())
    })
}
