//! What is late, forbidden or nonsense changes nothing.

use handfast::ik::{Isometry, Pose, Skeleton};
use handfast::interaction::{
    self, BasePose, HoldState, Interaction, Motion, Object, ObjectError, ObjectId, Objects,
    Ownership, Shape,
};
use handfast::net::{Channel, Profile, Publication, Session};
use handfast::sim::Room;
use handfast::{Delivery, HandInput, Input, Recipient};

use super::*;

const BALL: ObjectId = ObjectId(7);
const CLEO: PlayerId = PlayerId(2);

fn ball() -> Object {
    Object::movable(Shape::sphere(0.1).unwrap())
}

fn peer(id: PlayerId) -> Peer {
    let mut peer = Peer::new(id, &Skeleton::mannequin(), Settings::default());
    peer.objects_mut().add(BALL, ball(), Isometry::IDENTITY).unwrap();
    peer
}

fn standing() -> Input {
    Input::pose(Pose::rest(&Skeleton::mannequin()))
}

/// Ada rolls her ball along, while what she tells Cleo is held up for 1.5 s. Gives the ball's owner
/// and place on Cleo's screen just before that arrives, and a second later.
fn with_ada_held_up(ben_takes_it: bool) -> [(Option<PlayerId>, Vec3); 2] {
    let mut peers = [ADA, BEN, CLEO].map(peer);
    for peer in &mut peers {
        [ADA, BEN, CLEO].into_iter().for_each(|other| peer.connected(other));
    }
    peers[0].objects_mut().claim(BALL).unwrap();
    let (mut in_flight, mut seen) = (Vec::new(), Vec::new());
    for frame in 0..=315 {
        let now = f64::from(frame) / 90.0;
        let rolled = Motion::at(Isometry::at(Vec3::X * now.min(2.0) as f32));
        let _once_it_is_bens = peers[0].objects_mut().set_motion(BALL, rolled);
        for peer in &mut peers {
            let mut input = standing();
            if ben_takes_it && peer.id() == BEN && (1.3..1.7).contains(&now) {
                input.hands[Side::Left] = HandInput::holding(Target::Object(BALL));
            }
            peer.step(now, &input);
            let from = peer.id();
            for packet in peer.outgoing() {
                let Recipient::Player(to) = packet.to else { unreachable!("this is a mesh") };
                let is_held_up = (from, to) == (ADA, CLEO) && now >= 1.0;
                in_flight.push((
                    if is_held_up { 2.5 } else { now },
                    from,
                    to,
                    packet.bytes.to_vec(),
                ));
            }
        }
        if frame == 224 || frame == 315 {
            seen.push((thing(&peers[2]).owner(), thing(&peers[2]).pose().position));
        }
        for (_, from, to, bytes) in in_flight.extract_if(.., |packet| packet.0 <= now) {
            peers[to.0 as usize].receive(now, from, &bytes);
        }
    }
    [seen[0], seen[1]]
}

#[test]
fn late_packets_from_an_old_owner_change_nothing() {
    let [before, after] = with_ada_held_up(false);
    assert!(after.1.x > before.1.x + 0.5, "from a present owner, they move the ball");
    let [before, after] = with_ada_held_up(true);
    assert_eq!((before.0, before), (Some(BEN), after));
}

#[test]
fn a_player_cannot_move_what_is_not_theirs_or_spawn_past_the_limit() {
    let mut room = Room::new(Link::with_latency(0.2));
    [ADA, BEN].into_iter().for_each(|id| room.join(peer(id)));
    let ada = room.peer_mut(ADA).unwrap().objects_mut();
    ada.claim(BALL).unwrap();
    let spawns = Vec::from_iter((0..300).map(|_| ada.spawn(ball(), Isometry::at(Vec3::X * 9.0))));
    assert!(spawns[Objects::MAX_PER_PLAYER..].iter().all(|it| *it == Err(ObjectError::TooMany)));
    (0..270).for_each(|frame| room.step(f64::from(frame) / 90.0, |_| standing()));

    let ben = room.peer_mut(BEN).unwrap().objects_mut();
    assert_eq!(ben.iter().count(), 1 + Objects::MAX_PER_PLAYER);
    assert_eq!(ben.set_motion(BALL, Motion::default()), Err(ObjectError::NotOwner(BALL)));
}

#[test]
fn nonsense_about_objects_is_dropped() {
    let mut ada = peer(ADA);
    let mut ben = Session::new(BEN, Profile::new("ben", Skeleton::mannequin()), Default::default());
    ada.connected(BEN);
    ben.connected(ADA);
    let mut random = fastrand::Rng::with_seed(3);
    for now in (0..900).map(|frame| f64::from(frame) / 90.0) {
        let bytes = Vec::from_iter(
            (0..random.usize(..200)).map(|at| random.u8(..if at == 0 { 4 } else { 255 })),
        );
        ben.advance(now);
        ben.send(None, Channel::Objects, Delivery::Reliable, &bytes).unwrap();
        ben.publish(now, &Publication::default());
        ben.outgoing().for_each(|packet| ada.receive(now, BEN, packet.bytes));
        ada.step(now, &standing());
        ada.outgoing().for_each(|packet| ben.receive(now, ADA, packet.bytes));
    }
    assert!(ada.traffic().bytes_received > 50_000);
    assert_eq!((ada.objects().iter().count(), thing(&ada).pose()), (1, Isometry::IDENTITY));
}

#[test]
fn a_hold_on_an_unknown_deleted_or_forbidden_object_or_far_from_it_is_ignored() {
    let skeleton = Skeleton::mannequin();
    let pose = BasePose(Pose::rest(&skeleton));
    let counts = |prepare: fn(&mut Objects) -> ObjectId, offset: f32| {
        let mut screen = Interaction::new(ADA, Default::default());
        let target = Target::Object(prepare(screen.objects_mut()));
        let hold = Hold::Grabbed { target, placement: Isometry::at(Vec3::Y * offset), clasp: None };
        screen.receive_hold(BEN, Side::Left, HoldState { version: 1, time: 0.0, hold });
        for frame in 0..45 {
            let players = [ADA, BEN].map(|id| interaction::Player::new(id, &skeleton, &pose));
            screen.step(f64::from(frame) / 90.0, players, &[HandInput::OPEN; 2]);
        }
        let moved = screen.objects().iter().any(|it| it.pose() != Isometry::IDENTITY);
        moved || screen.hold(BEN, Side::Left) != Hold::Free || **screen.shown(BEN).unwrap() != *pose
    };
    fn spawned(objects: &mut Objects) -> ObjectId {
        objects.spawn(ball(), Isometry::IDENTITY).unwrap()
    }
    fn deleted(objects: &mut Objects) -> ObjectId {
        let id = spawned(objects);
        objects.delete(id).map(|()| id).unwrap()
    }
    fn private(objects: &mut Objects) -> ObjectId {
        let mut ball = ball();
        ball.ownership = Ownership::Local;
        objects.spawn(ball, Isometry::IDENTITY).unwrap()
    }
    assert!(counts(spawned, 0.1));
    assert!(
        ![|_: &mut Objects| BALL, deleted, private].into_iter().any(|prepare| counts(prepare, 0.1))
    );
    assert!(![1.0, 1e30, f32::NAN].into_iter().any(|offset| counts(spawned, offset)));
}
