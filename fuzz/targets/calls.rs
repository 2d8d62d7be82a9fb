//! Calls of the C interface on one of two peers or overlays, with any values. The packets between
//! two overlays, which carry holds, permissions and objects, are rewritten too.

#![no_main]

use std::mem::MaybeUninit;
use std::ptr::null;

use arbitrary::Arbitrary;
use handfast::ik::glam::{Quat, Vec3};
use handfast_ffi::*;

const IDS: [u64; 2] = [1, 2];

/// Mostly within a few metres, since a call with any other is simply refused.
#[derive(Arbitrary, Clone, Copy, Debug)]
enum Number {
    Small(i8),
    Scaled(i8, i8),
    Any(f32),
}

#[derive(Arbitrary, Clone, Copy, Debug)]
struct Place([Number; 3], [i8; 3]);

#[derive(Arbitrary, Debug)]
enum Call<'a> {
    Step(Number),
    Trackers(Vec<(u8, Place)>),
    Bone(u8, Place, [Number; 4], bool),
    Origin(Place, bool),
    Hand {
        side: u8,
        target: [u8; 3],
        spot: Option<[Number; 3]>,
        clasp: u8,
        grip: bool,
        slide: bool,
    },
    Spawn {
        choices: [u8; 3],
        size: [Number; 3],
        reach: [Number; 2],
        flags: [bool; 3],
        at: Place,
    },
    Move(u8, Place, [[Number; 3]; 2]),
    Remove(u8),
    Settings(u8, [Number; 7]),
    Allow(u8, u8),
    Joints(u8, [Number; 3]),
    Rewrite {
        at: u8,
        removed: u8,
        inserted: &'a [u8],
    },
}

impl Number {
    fn get(self) -> f32 {
        match self {
            Self::Small(steps) => f32::from(steps) / 50.0,
            Self::Scaled(digits, power) => f32::from(digits) * 10_f32.powi((power / 4).into()),
            Self::Any(number) => number,
        }
    }
}

fn vector(numbers: [Number; 3]) -> HfVec3 {
    Vec3::from(numbers.map(Number::get)).into()
}

fn pose(Place(position, turn): Place) -> HfPose {
    let [x, y, z, w] = Quat::from_scaled_axis(Vec3::from(turn.map(f32::from)) / 40.0).to_array();
    HfPose { position: vector(position), rotation: HfQuat { x, y, z, w } }
}

/// What a call wrote, if it succeeded.
fn made<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> HfStatus) -> Option<T> {
    let mut value = MaybeUninit::uninit();
    (call(Some(&mut value)) == HfStatus::Ok).then(|| unsafe { value.assume_init() })
}

struct Room {
    peers: [Box<HfPeer>; 2],
    is_overlay: bool,
    avatar: Box<HfAvatar>,
    bones: [HfPose; HF_JOINT_COUNT],
    movement: HfMovement,
    objects: Vec<u64>,
    last_packet: Vec<u8>,
    now: f64,
}

// SAFETY: every pointer here is to a live array of the length given with it.
impl Room {
    fn new(is_overlay: bool) -> Self {
        let avatar = made(|it| hf_avatar_mannequin(it)).unwrap();
        let mut bones = [HfPose::default(); HF_JOINT_COUNT];
        unsafe { hf_avatar_rest(Some(&avatar), bones.as_mut_ptr(), bones.len()) };
        let peers = [0, 1].map(|index| {
            let mut peer = made(|it| match is_overlay {
                true => hf_overlay_new(IDS[index], it),
                false => unsafe { hf_peer_new(IDS[index], c"".as_ptr(), Some(&avatar), 1, it) },
            });
            hf_peer_connected(peer.as_deref_mut(), IDS[1 - index]);
            hf_peer_allow_anyone(peer.as_deref_mut(), 255, 0);
            unsafe { hf_peer_set_pose(peer.as_deref_mut(), bones.as_ptr(), bones.len()) };
            peer.unwrap()
        });
        let (movement, objects, last_packet, now) = Default::default();
        Self { peers, is_overlay, avatar, bones, movement, objects, last_packet, now }
    }

    fn step(&mut self, seconds: f64) {
        self.now += seconds;
        for index in [0, 1] {
            let [peer, other] = self.peers.get_disjoint_mut([index, 1 - index]).unwrap();
            let (avatar, bones) = (Some(&*self.avatar), self.bones.as_ptr());
            for id in IDS {
                let movement = Some(&self.movement);
                unsafe {
                    hf_overlay_set_body(Some(peer), id, avatar, bones, HF_BONE_COUNT, movement)
                };
            }
            hf_peer_step(Some(peer), self.now);
            for id in IDS {
                let mut shown = [HfPose::default(); HF_JOINT_COUNT];
                unsafe { hf_peer_pose(Some(peer), id, 0, shown.as_mut_ptr(), shown.len()) };
                assert!(shown.iter().all(|it| (it.position.x + it.rotation.w).is_finite()));
            }
            let mut bytes = [0; HF_MAX_PACKET];
            let start = bytes.as_mut_ptr();
            while let Some(HfEnvelope { length, .. }) =
                made(|it| unsafe { hf_peer_next_packet(Some(peer), it, start, HF_MAX_PACKET) })
            {
                unsafe {
                    hf_peer_receive(Some(other), self.now, IDS[index], start, length as usize)
                };
                if index == 0 {
                    self.last_packet = bytes[..length as usize].to_vec();
                }
            }
        }
    }

    fn object(&self, choice: u8) -> u64 {
        self.objects.get(usize::from(choice % 4)).copied().unwrap_or_default()
    }

    fn call(&mut self, index: usize, call: Call) {
        match call {
            Call::Step(seconds) if (0.0..1e9).contains(&seconds.get()) => {
                self.step(f64::from(seconds.get()) / 10.0);
            }
            Call::Step(now) => _ = hf_peer_step(Some(&mut self.peers[index]), now.get().into()),
            Call::Trackers(given) => {
                let tracker =
                    |(role, at): (u8, _)| HfTracker { role: (role % 17).into(), pose: pose(at) };
                let all = Vec::from_iter(given.into_iter().map(tracker));
                unsafe {
                    hf_peer_set_trackers(Some(&mut self.peers[index]), all.as_ptr(), all.len())
                };
            }
            Call::Bone(bone, at, [x, y, z, delay], teleported) => {
                self.bones[usize::from(bone) % HF_BONE_COUNT] = pose(at);
                self.movement =
                    HfMovement { velocity: vector([x, y, z]), delay: delay.get(), teleported };
                let peer = Some(&mut *self.peers[index]);
                unsafe { hf_peer_set_pose(peer, self.bones.as_ptr(), HF_BONE_COUNT) };
            }
            Call::Origin(at, teleport) => {
                hf_peer_set_origin(Some(&mut self.peers[index]), Some(&pose(at)), teleport);
            }
            Call::Hand { side, target: [kind, id, bone], spot, clasp, grip, slide } => {
                let id = if kind % 4 == 2 { self.object(id) } else { (id % 4).into() };
                let hand = HfHand {
                    target: HfTarget { id, kind: (kind % 4).into(), bone: (bone % 24).into() },
                    spot: spot.map(vector).unwrap_or_default(),
                    clasp: (clasp % 6).into(),
                    has_spot: spot.is_some(),
                    grip,
                    slide,
                };
                hf_peer_set_hand(Some(&mut self.peers[index]), (side % 3).into(), Some(&hand));
            }
            Call::Spawn { choices, size, reach, flags: [movable, climbable, physics], at } => {
                let [shape, sharing, ownership] = choices.map(|choice| (choice % 5).into());
                let ([range, strength], size) = (reach.map(Number::get), vector(size));
                let object = HfObject {
                    shape,
                    size,
                    range,
                    strength,
                    sharing,
                    ownership,
                    movable,
                    climbable,
                    physics,
                };
                let peer = Some(&mut *self.peers[index]);
                self.objects.extend(made(|id| unsafe {
                    hf_peer_spawn_object(peer, Some(&object), null(), Some(&pose(at)), id)
                }));
            }
            Call::Move(object, at, speeds) => {
                let ([velocity, spin], id) = (speeds.map(vector), self.object(object));
                let motion = HfMotion { pose: pose(at), velocity, spin };
                hf_peer_claim_object(Some(&mut self.peers[index]), id);
                hf_peer_move_object(Some(&mut self.peers[index]), id, Some(&motion));
            }
            Call::Remove(object) => {
                let id = self.object(object);
                hf_peer_remove_object(Some(&mut self.peers[index]), id);
            }
            Call::Settings(magnet, numbers) => {
                let mut it = made(|it| hf_peer_settings(Some(&self.peers[index]), it)).unwrap();
                it.magnet = (magnet % 4).into();
                [
                    it.release_distance,
                    it.release_after,
                    it.longest_prediction,
                    it.longest_placement,
                    it.pull_speed,
                    it.threshold,
                    it.floor,
                ] = numbers.map(Number::get);
                hf_peer_set_settings(Some(&mut self.peers[index]), Some(&it));
            }
            Call::Allow(hold, touch) => {
                hf_peer_allow_anyone(Some(&mut self.peers[index]), hold.into(), touch.into());
            }
            Call::Joints(moved, to) => {
                let joint = |bone: usize| HfRestJoint {
                    bone: bone as u32,
                    position: self.bones[bone].position,
                };
                let mut joints = Vec::from_iter((0..HF_BONE_COUNT).map(joint));
                joints[usize::from(moved) % HF_BONE_COUNT].position = vector(to);
                let avatar =
                    made(|it| unsafe { hf_avatar_from_joints(joints.as_ptr(), joints.len(), it) });
                if let Some(avatar) = avatar {
                    hf_peer_set_avatar(Some(&mut self.peers[index]), Some(&avatar));
                    self.avatar = avatar;
                }
            }
            // A peer's packets have a checksum, and a target of their own.
            Call::Rewrite { at, removed, inserted } if self.is_overlay => {
                let mut bytes = self.last_packet.clone();
                let start = usize::from(at).min(bytes.len());
                let end = bytes.len().min(start + usize::from(removed));
                bytes.splice(start..end, inserted.iter().copied());
                let peer = Some(&mut *self.peers[1]);
                unsafe { hf_peer_receive(peer, self.now, IDS[0], bytes.as_ptr(), bytes.len()) };
            }
            Call::Rewrite { .. } => {}
        }
    }
}

// libFuzzer stops at a panic before the interface can turn it into a status.
libfuzzer_sys::fuzz_target!(|case: (bool, Vec<(bool, Call)>)| {
    let (is_overlay, calls) = case;
    let mut room = Room::new(is_overlay);
    (0..4).for_each(|_| room.step(0.05));
    for (is_second, call) in calls.into_iter().take(24) {
        room.call(usize::from(is_second), call);
        room.step(0.05);
    }
});
