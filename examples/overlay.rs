//! Magnetization laid over a host that has its own avatars and networking, as in a VRChat world.
//! It uses `handfast-interaction` alone. `cargo run --example overlay` shakes hands at 500 ms.

use std::collections::VecDeque;
use std::f32::consts::PI;

use handfast_interaction::ik::glam::{Quat, Vec3};
use handfast_interaction::ik::{Bone, Isometry, Pose, Side, Skeleton};
use handfast_interaction::{
    BasePose, HandInput, HoldState, Interaction, Permissions, Player, PlayerId, RigMatch, Settings,
};

const RATE: f64 = 90.0;
const LATENCY: f64 = 0.5;

/// What each player has the host sync to the others.
type Synced = ([HoldState; 2], Permissions);

/// The overlay on one player's screen.
struct Overlay {
    magnet: Interaction,
    /// The avatars that this world has models of.
    rigs: Vec<Skeleton>,
}

impl Overlay {
    fn synced(&self) -> Synced {
        (self.magnet.own_holds(), self.magnet.permissions().clone())
    }

    fn receive(&mut self, from: PlayerId, (holds, permissions): &Synced) {
        self.magnet.receive_permissions(from, permissions);
        for side in Side::BOTH {
            self.magnet.receive_hold(from, side, holds[side]);
        }
    }

    /// Takes everyone's bones as the host shows them.
    fn frame(&mut self, now: f64, bones: &[(PlayerId, BasePose)], grip: bool) {
        // A player in an avatar that we do not know is left out, and so left alone.
        let known = Vec::from_iter(bones.iter().filter_map(|(id, pose)| {
            let rig = RigMatch::recognise(&self.rigs, |bone| Some(pose[bone].position))?;
            Some((*id, self.rigs[rig.index].scaled(rig.scale).ok()?, pose))
        }));
        let players = known.iter().map(|(id, skeleton, pose)| Player::new(*id, skeleton, pose));
        let right = if grip { HandInput::CLOSED } else { HandInput::OPEN };
        self.magnet.step(now, players, &[HandInput::OPEN, right]);
    }
}

/// Stands in for the host's avatars: two players of different sizes, who shake from 2 s on.
fn host_avatar(PlayerId(player): PlayerId, time: f64) -> (Skeleton, BasePose) {
    let skeleton = Skeleton::mannequin().scaled([1.0, 0.95][player as usize]).expect("a sane size");
    let shake = 0.3 * (2.0 * PI * (time as f32 - 2.0).max(0.0)).sin();
    let mut joints = [Quat::IDENTITY; Bone::COUNT];
    joints[Bone::LeftUpperArm] = Quat::from_rotation_z(-1.4);
    joints[Bone::RightUpperArm] = Quat::from_rotation_x(-0.4) * Quat::from_rotation_z(1.7);
    joints[Bone::RightLowerArm] = Quat::from_rotation_y(1.2 + shake);
    let mut pose = Pose::from_local(&skeleton, skeleton.rest(Bone::Hips), &joints);
    let facing = Quat::from_rotation_y(PI * player as f32);
    pose.transform(Isometry::new(facing * Vec3::new(0.1, 0.0, -0.42), facing));
    (skeleton, BasePose(pose))
}

fn main() {
    let ids = [PlayerId(0), PlayerId(1)];
    let mut screens = ids.map(|id| Overlay {
        magnet: Interaction::new(id, Settings::default()),
        rigs: vec![Skeleton::mannequin()],
    });
    // Nobody can be touched until their own permissions arrive.
    screens[0].magnet.receive_permissions(ids[1], &Permissions::NONE);
    screens[1].magnet.receive_permissions(ids[0], &Permissions::NONE);
    // Stands in for the host's synced variables: the time of arrival, the sender and the value.
    let mut network = VecDeque::<(f64, PlayerId, Synced)>::new();
    let (mut without, mut with) = (0.0_f32, 0.0_f32);

    for now in (0..450).map(|frame| f64::from(frame) / RATE) {
        while let Some((_, from, synced)) = network.pop_front_if(|(due, ..)| *due <= now) {
            screens[1 - from.0 as usize].receive(from, &synced);
        }
        for (screen, me) in screens.iter_mut().zip(ids) {
            let avatars = ids.map(|id| host_avatar(id, if id == me { now } else { now - LATENCY }));
            let bones = [0, 1].map(|at| (ids[at], avatars[at].1.clone()));
            let before = screen.synced();
            screen.frame(now, &bones, now > 1.0);
            if screen.synced() != before {
                network.push_back((now + LATENCY, me, screen.synced()));
            }
            // A real host would now copy each `shown` pose onto its model.
            let shown = ids.map(|id| screen.magnet.shown(id).expect("both rigs are known"));
            let gap = |poses: [&Pose; 2]| {
                let palm = |at: usize| poses[at].palm(&avatars[at].0, Side::Right).position;
                100.0 * palm(0).distance(palm(1))
            };
            if now > 2.0 {
                without = without.max(gap([&bones[0].1, &bones[1].1]));
                with = with.max(gap([shown[0], shown[1]]));
            }
        }
    }
    println!("The widest gap between the palms: {without:.1} cm without, {with:.1} cm with.");
    assert!(with < 1.0, "the hands came apart");
}

#[test]
fn the_hands_stay_together() {
    main();
}
