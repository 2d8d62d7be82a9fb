//! Each mistake gets its code and a message that names it, and leaves the peers holding hands.

#![allow(unsafe_code, reason = "these are calls as C makes them")]

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use glam::{Quat, Vec3};
use handfast::ik::Isometry;
use handfast_ffi::HfStatus::{BadAvatar, InvalidArgument, NullPointer, ShortBuffer, Unsupported};
use handfast_ffi::*;

type Joints = [HfPose; HF_JOINT_COUNT];

/// What a call that must succeed writes to its last argument.
#[track_caller]
fn output<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> HfStatus) -> T {
    let mut value = MaybeUninit::uninit();
    ok(call(Some(&mut value)));
    unsafe { value.assume_init() }
}

#[track_caller]
fn ok(status: HfStatus) {
    assert_eq!(status, HfStatus::Ok, "{}", message());
}

#[track_caller]
fn fails(status: HfStatus, expected: HfStatus, cause: &str) {
    assert!(status == expected && message().contains(cause), "{status:?}: {}", message());
}

fn message() -> String {
    unsafe { CStr::from_ptr(hf_error_message()) }.to_str().unwrap().into()
}

fn rest(body: &HfAvatar) -> Joints {
    let mut joints = [HfPose::default(); HF_JOINT_COUNT];
    ok(unsafe { hf_avatar_rest(Some(body), joints.as_mut_ptr(), joints.len()) });
    joints
}

struct Couple {
    peers: [Box<HfPeer>; 2],
    body: Box<HfAvatar>,
    now: f64,
}

impl Couple {
    fn new() -> Self {
        let mut couple = Self::before_the_first_step();
        couple.assert_holds_on();
        couple
    }

    fn before_the_first_step() -> Self {
        let body = output(|it| hf_avatar_mannequin(it));
        let turned = Isometry::new(Vec3::new(0.7, 0.0, 0.5), Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
        let peers = [(1, Isometry::IDENTITY), (2, turned)].map(|(id, origin)| unsafe {
            let mut peer = output(|it| hf_peer_new(id, c"Ada".as_ptr(), Some(&body), 1, it));
            let (kind, bone) = (HfTargetKind::Body as u32, HfJoint::LeftHand as u32);
            let hand = HfHand {
                target: HfTarget { id: 3 - id, kind, bone },
                grip: true,
                ..HfHand::default()
            };
            ok(hf_peer_connected(Some(&mut peer), 3 - id));
            ok(hf_peer_set_pose(Some(&mut peer), rest(&body).as_ptr(), HF_BONE_COUNT));
            ok(hf_peer_set_origin(Some(&mut peer), Some(&origin.into()), false));
            ok(hf_peer_set_hand(Some(&mut peer), HfSide::Left as u32, Some(&hand)));
            peer
        });
        Self { peers, body, now: 0.0 }
    }

    fn peer(&mut self) -> Option<&mut HfPeer> {
        Some(&mut self.peers[0])
    }

    fn shown(&self, screen: usize, player: u64) -> [Isometry; HF_JOINT_COUNT] {
        let (screen, mut joints) = (&self.peers[screen], [HfPose::default(); HF_JOINT_COUNT]);
        ok(unsafe { hf_peer_pose(Some(screen), player, 0, joints.as_mut_ptr(), joints.len()) });
        joints.map(|HfPose { position: p, rotation: q }| {
            Isometry::new(Vec3::new(p.x, p.y, p.z), Quat::from_xyzw(q.x, q.y, q.z, q.w))
        })
    }

    /// Plays two seconds. Each packet first meets a buffer that is too short, and is asked for again.
    fn play(&mut self) {
        let (mut envelope, mut bytes) = (MaybeUninit::uninit(), [0; HF_MAX_PACKET]);
        for me in [0, 1].repeat(180) {
            self.now += 1.0 / 180.0;
            let [from, to] = self.peers.get_disjoint_mut([me, 1 - me]).unwrap();
            ok(hf_peer_step(Some(from), self.now));
            unsafe {
                let start = bytes.as_mut_ptr();
                while hf_peer_next_packet(Some(from), Some(&mut envelope), start, 1) == ShortBuffer
                {
                    let length = envelope.assume_init().length as usize;
                    output(|it| hf_peer_next_packet(Some(from), it, start, length));
                    ok(hf_peer_receive(Some(to), self.now, me as u64 + 1, start, length));
                }
            }
        }
    }

    fn assert_holds_on(&mut self) {
        self.play();
        for screen in [0, 1] {
            let [a, b] =
                [1, 2].map(|it| self.shown(screen, it)[HfJoint::LeftPalm as usize].position);
            assert!(a.distance(b) < 0.01, "{a} {b}");
        }
    }

    /// The second player nods, and the first sees it.
    #[track_caller]
    fn assert_is_live(&mut self) {
        for angle in [0.4, 0.0] {
            let (mut joints, nod) = (rest(&self.body), Quat::from_rotation_x(angle));
            joints[HfJoint::Head as usize].rotation =
                HfPose::from(Isometry::new(Vec3::ZERO, nod)).rotation;
            ok(unsafe { hf_peer_set_pose(Some(&mut self.peers[1]), joints.as_ptr(), 22) });
            self.play();
            self.play();
            let [seen, own] = [0, 1].map(|it| self.shown(it, 2)[HfJoint::Head as usize].rotation);
            assert!(seen.angle_between(own) < 0.1, "{seen} {own}");
        }
    }
}

#[test]
fn null_pointers() {
    let (mut couple, mut peer) = (Couple::new(), MaybeUninit::uninit());
    unsafe {
        fails(hf_avatar_mannequin(None), NullPointer, "`avatar`");
        fails(hf_avatar_read(c"a".as_ptr(), null(), 9, None), NullPointer, "`bytes`");
        fails(
            hf_peer_new(1, null(), Some(&couple.body), 0, Some(&mut peer)),
            NullPointer,
            "`name`",
        );
        fails(hf_peer_new(1, c"".as_ptr(), None, 0, Some(&mut peer)), NullPointer, "`avatar`");
        fails(hf_peer_step(None, 0.0), NullPointer, "`peer`");
        fails(hf_peer_set_pose(couple.peer(), null(), 22), NullPointer, "`bones`");
        fails(hf_peer_set_origin(couple.peer(), None, true), NullPointer, "`origin`");
        fails(hf_peer_set_hand(couple.peer(), 0, None), NullPointer, "`hand`");
        fails(hf_peer_receive(couple.peer(), 0.0, 2, null(), 4), NullPointer, "`bytes`");
        fails(hf_peer_next_event(couple.peer(), None), NullPointer, "`event`");
        fails(hf_peer_pose(Some(&couple.peers[0]), 1, 0, null_mut(), 54), NullPointer, "`poses`");
        fails(hf_peer_players(Some(&couple.peers[0]), null_mut(), 0, None), NullPointer, "`count`");
    }
    hf_peer_free(None);
    hf_avatar_free(None);
    couple.assert_holds_on();
}

#[test]
fn short_buffers_are_left_untouched_and_tell_the_length() {
    let mut couple = Couple::new();
    let (mut joints, mut name) = ([HfPose::default(); HF_JOINT_COUNT], [1; 4]);
    let (peer, mut count) = (Some(&*couple.peers[0]), MaybeUninit::uninit());
    unsafe {
        fails(hf_peer_pose(peer, 1, 0, joints.as_mut_ptr(), 53), ShortBuffer, "needs 54");
        fails(hf_peer_players(peer, null_mut(), 0, Some(&mut count)), ShortBuffer, "needs 2");
        assert_eq!(count.assume_init(), 2);
        let status = hf_peer_player_name(peer, 2, name.as_mut_ptr(), 3, Some(&mut count));
        fails(status, ShortBuffer, "needs 4");
        assert_eq!((count.assume_init(), name, joints[0]), (3, [1; 4], HfPose::default()));
        output(|it| hf_peer_player_name(peer, 2, name.as_mut_ptr(), 4, it));
        assert_eq!(CStr::from_ptr(name.as_ptr()), c"Ada");
        fails(hf_peer_set_pose(couple.peer(), joints.as_ptr(), 21), ShortBuffer, "needs 22");
        let status = hf_peer_set_pose(couple.peer(), joints.as_ptr(), usize::MAX);
        fails(status, InvalidArgument, "cannot have a length");
    }
    couple.assert_holds_on();
}

#[test]
fn numbers_that_are_not_finite_or_out_of_range() {
    let mut couple = Couple::new();
    for bad in [f32::NAN, f32::INFINITY, -1e30] {
        let mut joints = rest(&couple.body);
        joints[HfJoint::LeftHand as usize].position.y = bad;
        let mut turned = joints[0];
        turned.rotation.w = bad;
        let mut settings = output(|it| hf_peer_settings(Some(&couple.peers[0]), it));
        (settings.magnet, settings.threshold) = (HfMagnet::Off as u32, bad);
        let (tracker, mut object) =
            (HfTracker { role: 0, pose: turned }, output(|it| hf_object_defaults(it)));
        object.range = bad;
        unsafe {
            fails(
                hf_peer_set_pose(couple.peer(), joints.as_ptr(), 22),
                InvalidArgument,
                "leftHand",
            );
            fails(hf_peer_set_trackers(couple.peer(), &tracker, 1), InvalidArgument, "quaternion");
            fails(
                hf_peer_set_origin(couple.peer(), Some(&turned), true),
                InvalidArgument,
                "origin",
            );
            fails(
                hf_peer_set_fingers(couple.peer(), 0, [bad; 5].as_ptr(), 5),
                InvalidArgument,
                "curls",
            );
            let status = hf_peer_set_expressions(couple.peer(), [bad; 16].as_ptr(), 16);
            fails(status, InvalidArgument, "expressions");
            fails(
                hf_peer_set_settings(couple.peer(), Some(&settings)),
                InvalidArgument,
                "threshold",
            );
            fails(hf_peer_step(couple.peer(), bad.into()), InvalidArgument, "`now`");
            fails(
                hf_peer_receive(couple.peer(), bad.into(), 2, null(), 0),
                InvalidArgument,
                "`now`",
            );
            let status =
                hf_peer_add_object(couple.peer(), 1, Some(&object), null(), Some(&joints[0]));
            fails(status, InvalidArgument, "range");
        }
    }
    let tracker = HfTracker { role: 16, pose: Isometry::IDENTITY.into() };
    fails(unsafe { hf_peer_set_trackers(couple.peer(), &tracker, 1) }, InvalidArgument, "`role`");
    fails(hf_peer_set_hand(couple.peer(), 2, Some(&HfHand::default())), InvalidArgument, "`side`");
    fails(unsafe { hf_peer_set_name(couple.peer(), c"\xff".as_ptr()) }, InvalidArgument, "UTF-8");
    fails(hf_peer_allow_anyone(couple.peer(), 0, 256), InvalidArgument, "no set of parts");
    fails(hf_peer_step(couple.peer(), 0.0), InvalidArgument, "went back");
    couple.assert_holds_on();
}

const UNIX_TIME: f64 = 1.8e9;

#[test]
fn a_wrong_time_does_not_freeze_the_partner() {
    let receive =
        |couple: &mut Couple, now| unsafe { hf_peer_receive(couple.peer(), now, 2, null(), 0) };
    let mut couple = Couple::before_the_first_step();
    ok(receive(&mut couple, UNIX_TIME));
    couple.assert_is_live();
    for wrong in [1000.0 * couple.now, UNIX_TIME] {
        fails(receive(&mut couple, wrong), InvalidArgument, "the last step was at");
        assert_eq!(hf_peer_step(couple.peer(), wrong), HfStatus::Empty);
        couple.assert_is_live();
    }
    let too_near_to_refuse = couple.now + 300.0;
    ok(receive(&mut couple, too_near_to_refuse));
    couple.assert_is_live();
    couple.assert_holds_on();
}

#[test]
fn a_long_pause_costs_one_step() {
    let mut couple = Couple::new();
    couple.now += 8.0 * 3600.0;
    for peer in &mut couple.peers {
        assert_eq!(hf_peer_step(Some(peer), couple.now), HfStatus::Empty);
    }
    couple.assert_is_live();
}

#[test]
fn a_body_with_every_joint_in_one_place() {
    for magnet in [HfMagnet::On, HfMagnet::Basic, HfMagnet::Off] {
        let mut couple = Couple::new();
        let mut settings = output(|it| hf_peer_settings(Some(&couple.peers[0]), it));
        settings.magnet = magnet as u32;
        ok(hf_peer_set_settings(couple.peer(), Some(&settings)));
        let heap = [HfPose::from(Isometry::at(Vec3::Y)); HF_BONE_COUNT];
        ok(unsafe { hf_peer_set_pose(couple.peer(), heap.as_ptr(), heap.len()) });
        couple.play();
        for (screen, player) in [(0, 1), (0, 2), (1, 1), (1, 2)] {
            let is_finite = |it: &Isometry| it.position.is_finite() && it.rotation.is_finite();
            assert!(couple.shown(screen, player).iter().all(is_finite), "{magnet:?}");
        }
    }
}

#[test]
fn a_broken_avatar_or_packet() {
    let (mut couple, mut avatar) = (Couple::new(), MaybeUninit::uninit());
    let now = couple.now;
    for file in [&b""[..], b"glTF\x02\0\0\0\xff\xff\xff\xff", b"{\"nodes\": 3}", b"HIERARCHY\nROOT"]
    {
        unsafe {
            let status =
                hf_avatar_read(c"me.vrm".as_ptr(), file.as_ptr(), file.len(), Some(&mut avatar));
            fails(status, BadAvatar, "me.vrm");
            ok(hf_peer_receive(couple.peer(), now, 2, file.as_ptr(), file.len()));
        }
    }
    fails(unsafe { hf_avatar_from_joints(null(), 0, Some(&mut avatar)) }, BadAvatar, "has no hips");
    fails(
        hf_peer_share_avatar(Some(&mut couple.peers[0]), Some(&couple.body), true),
        BadAvatar,
        "no model",
    );
    couple.assert_holds_on();
}

#[test]
fn a_call_for_the_other_kind_of_peer() {
    let (mut couple, mut overlay) = (Couple::new(), output(|it| hf_overlay_new(1, it)));
    let joints = rest(&couple.body);
    unsafe {
        fails(hf_peer_set_pose(Some(&mut overlay), joints.as_ptr(), 22), Unsupported, "an overlay");
        let (peer, body) = (Some(&mut *couple.peers[0]), Some(&*couple.body));
        fails(
            hf_overlay_set_body(peer, 1, body, joints.as_ptr(), 22, None),
            Unsupported,
            "no overlay",
        );
    }
    couple.assert_holds_on();
}
