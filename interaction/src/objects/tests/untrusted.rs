use super::super::replication::message::{Claim, Payload, Report, Spawn, State};
use super::*;

fn report(count: u32, owner: usize, x: f32) -> Report {
    let claim = Claim { count, owner: id(owner) };
    let motion = Motion::at(at(x));
    Report {
        state: State { claim, revision: 9, time: 0.0, held: false, motion, scale: 1.0 },
        spawn: None,
    }
}

fn spawn(spawner: usize, object: Object) -> Report {
    Report { spawn: Some(Box::new(Spawn { spawner: id(spawner), object })), ..report(1, 2, 0.0) }
}

/// Player 2 sends this to player 1.
fn deliver(mesh: &mut Mesh, payload: Payload) -> Result<(), ObjectError> {
    mesh.peers[1].receive(id(2), ObjectMessage(payload))
}

#[test]
fn a_peer_cannot_speak_for_the_owner_or_under_an_old_claim() {
    let mut mesh = Mesh::around(&ball(), 3);
    for player in [2, 0] {
        mesh.peers[player].claim(BALL).unwrap();
        mesh.run(1.0);
    }
    assert_eq!(
        deliver(&mut mesh, Payload::State(BALL, report(2, 0, 7.0))),
        Err(ObjectError::NotOwner(BALL))
    );
    deliver(&mut mesh, Payload::State(BALL, report(1, 2, 7.0))).unwrap();
    assert_eq!(
        mesh.peers[2].set_motion(BALL, Motion::at(at(7.0))),
        Err(ObjectError::NotOwner(BALL))
    );
    mesh.run(1.0);
    assert_eq!((mesh.owners(BALL), mesh.x(1, BALL)), (vec![Some(id(0)); 3], 0.0));
}

#[test]
fn only_the_authority_grants_denies_or_deletes() {
    let granted = Object { ownership: Ownership::Granted, ..ball() };
    let mut mesh = Mesh::around(&granted, 3);
    let spawned = mesh.peers[0].spawn(granted, at(1.0)).unwrap();
    mesh.run(1.0);
    deliver(&mut mesh, Payload::State(BALL, report(1 << 20, 2, 7.0))).unwrap();
    deliver(&mut mesh, Payload::Deleted(vec![spawned])).unwrap();
    assert_eq!(deliver(&mut mesh, Payload::Denied(BALL)), Err(ObjectError::NotOwner(BALL)));
    assert_eq!(mesh.peers[2].delete(spawned), Err(ObjectError::NotOwner(spawned)));
    mesh.hands[1] = vec![hand(2, Side::Left, BALL, at(7.0))];
    mesh.run(1.0);
    assert_eq!((mesh.owners(BALL), mesh.x(1, BALL)), (vec![Some(id(0)); 3], 0.0));
    assert!(mesh.peers[1].get(spawned).is_some());
}

#[test]
fn only_its_spawner_deletes_an_object_until_they_leave() {
    let mut mesh = Mesh::around(&ball(), 3);
    let [kite, litter] = [(); 2].map(|()| mesh.peers[0].spawn(ball(), at(1.0)).unwrap());
    // One deletion comes before the object, and one after.
    deliver(&mut mesh, Payload::Deleted(vec![kite])).unwrap();
    mesh.run(1.0);
    deliver(&mut mesh, Payload::Deleted(vec![kite])).unwrap();
    assert_eq!(mesh.peers[2].delete(kite), Err(ObjectError::NotOwner(kite)));
    mesh.run(1.0);
    assert!(mesh.peers.iter().all(|peer| peer.get(kite).is_some()));

    (1..3).for_each(|other| mesh.disconnect(0, other));
    mesh.peers[2].delete(litter).unwrap();
    mesh.run(1.0);
    assert!(mesh.peers[1].get(litter).is_none());
}

#[test]
fn the_world_cannot_be_deleted_nor_its_fixed_parts_moved() {
    let mut mesh = Mesh::around(&Object { movable: false, ..ball() }, 3);
    assert_eq!(
        deliver(&mut mesh, Payload::State(BALL, spawn(2, ball()))),
        Err(ObjectError::NotOwner(BALL))
    );
    deliver(&mut mesh, Payload::Deleted(vec![BALL])).unwrap();
    assert!(!mesh.peers[1].get(BALL).unwrap().object().movable);
}

#[test]
fn no_claim_is_too_high_to_be_outbid() {
    let mut mesh = Mesh::around(&ball(), 3);
    deliver(&mut mesh, Payload::State(BALL, report(u32::MAX, 2, 7.0))).unwrap();
    mesh.peers[0]
        .receive(id(2), ObjectMessage(Payload::State(BALL, report(u32::MAX, 2, 7.0))))
        .unwrap();
    mesh.grab(0, BALL, 1.0);
    mesh.run(1.0);
    assert_eq!(mesh.owners(BALL), [Some(id(0)); 3]);
}

#[test]
fn absurd_numbers_and_strangers_are_refused() {
    let mut mesh = Mesh::around(&ball(), 3);
    let spoilers: [fn(&mut Report); 7] = [
        |it| it.state.motion.pose.position.x = f32::NAN,
        |it| it.state.motion.pose.position.x = 1e20,
        |it| it.state.motion.pose.rotation = Quat::from_array([0.0; 4]),
        |it| it.state.motion.spin.y = f32::INFINITY,
        |it| it.state.scale = 0.0,
        |it| it.state.time = f64::NAN,
        |it| it.spawn.as_mut().unwrap().object.range = 1e9,
    ];
    for spoil in spoilers {
        let mut report = spawn(2, ball());
        spoil(&mut report);
        assert!(matches!(
            deliver(&mut mesh, Payload::State(ObjectId(5), report)),
            Err(ObjectError::Invalid(_))
        ));
    }
    mesh.disconnect(1, 2);
    assert_eq!(
        deliver(&mut mesh, Payload::State(BALL, report(1, 2, 7.0))),
        Err(ObjectError::Absent(id(2)))
    );
    assert_eq!(mesh.peers[1].iter().count(), 1);
}

#[test]
fn spawning_stops_at_the_limits() {
    let mut mesh = Mesh::around(&ball(), 3);
    let own = (0..300).filter(|_| mesh.peers[0].spawn(ball(), at(0.0)).is_ok()).count();
    assert_eq!(own, Objects::MAX_PER_PLAYER);
    for (spawner, limit) in [(2, Objects::MAX_PER_PLAYER), (9, Objects::MAX_SPAWNED)] {
        let flood = (0..10_000)
            .map(|n| Payload::State(ObjectId(spawner as u64 * 10_000 + n), spawn(spawner, ball())));
        assert_eq!(
            flood.map(|payload| deliver(&mut mesh, payload)).last(),
            Some(Err(ObjectError::TooMany))
        );
        assert_eq!(mesh.peers[1].iter().count(), 1 + limit);
    }
    let in_a_full_room = (0..300).filter(|_| mesh.peers[1].spawn(ball(), at(0.0)).is_ok()).count();
    assert_eq!(in_a_full_room, Objects::RESERVED_PER_PLAYER);
}

#[test]
fn the_largest_message_is_as_small_as_documented() {
    let grips = [crate::GripPoint { palm: at(0.1), side: Some(Side::Left) }; Shape::MAX_GRIPS];
    let shape = Shape::cuboid(Vec3::ONE).unwrap().with_grips(grips).unwrap();
    let object = Object { label: "x".repeat(256), ..Object::movable(shape) };
    let last = ObjectId(u64::MAX);
    for payload in [Payload::State(last, spawn(2, object)), Payload::Deleted(vec![last; 128])] {
        assert!(postcard::to_stdvec(&ObjectMessage(payload)).unwrap().len() <= 1500);
    }
}
