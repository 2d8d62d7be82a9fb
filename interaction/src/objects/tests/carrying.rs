use super::*;

/// Player 1 holds the ball at 1, and then player 2 grabs it at 2.
fn contest(sharing: Sharing, ownership: Ownership) -> Mesh {
    let mut mesh = Mesh::around(&Object { sharing, ownership, ..ball() }, 3);
    for player in [1, 2] {
        mesh.grab(player, BALL, player as f32);
        mesh.run(1.0);
    }
    mesh
}

#[test]
fn sharing_decides_a_second_grab() {
    for ownership in [Ownership::Grabber, Ownership::Granted] {
        let mut taken = contest(Sharing::Take, ownership);
        assert_eq!(taken.owners(BALL), [Some(id(2)); 3]);
        assert!(taken.peers[1].events().any(|event| event == ObjectEvent::Lost(BALL)));
        for sharing in [Sharing::Keep, Sharing::Together] {
            let mut mesh = contest(sharing, ownership);
            assert_eq!(mesh.owners(BALL), [Some(id(1)); 3]);
            mesh.hands[1].clear();
            mesh.run(1.0);
            assert_eq!((mesh.owners(BALL), mesh.x(2, BALL)), (vec![Some(id(2)); 3], 2.0));
        }
    }
}

#[test]
fn a_refused_grab_responds_at_once_and_then_goes_back() {
    let mut mesh = Mesh::around(&Object { ownership: Ownership::Granted, ..ball() }, 2);
    mesh.peers[0].set_enabled(BALL, false).unwrap();
    mesh.grab(1, BALL, 1.0);
    mesh.step();
    assert!(mesh.x(1, BALL) > 0.0);
    mesh.run(1.0);
    assert!(mesh.hands[1].is_empty());
    assert_eq!((mesh.owners(BALL), mesh.x(1, BALL)), (vec![Some(id(0)); 2], 0.0));
}

/// The ball after two hands, gripping it 20 cm apart along X, have gone to these places.
fn in_two_hands(object: &Object, palms: [Vec3; 2]) -> Mesh {
    let mut mesh = Mesh::around(object, 2);
    let holder = |side: Side| Holder {
        grip: at(0.1 * side.sign()),
        ..hand(0, side, BALL, Isometry::at(palms[side]))
    };
    mesh.hands[0] = Side::BOTH.map(holder).into();
    mesh.run(1.0);
    mesh.hands[0].clear();
    mesh.run(1.0);
    mesh
}

#[test]
fn two_hands_turn_and_stretch_an_object_only_if_it_allows() {
    let palms = [Vec3::Y * 1.2, Vec3::Y * 0.8];
    for (rotation, limits, axis, scale) in [
        (true, None, Vec3::Y, 1.0),
        (true, Some([0.5, 3.0]), Vec3::Y, 2.0),
        (false, Some([0.5, 1.5]), Vec3::X, 1.5),
    ] {
        let object = Object { two_handed_rotation: rotation, two_handed_scale: limits, ..ball() };
        for peer in in_two_hands(&object, palms).peers {
            let ball = peer.get(BALL).unwrap();
            assert!(ball.pose().position.distance(Vec3::Y) < 1e-4);
            assert!((ball.pose().rotation * Vec3::X).distance(axis) < 0.02);
            assert!((ball.scale() - scale).abs() < 1e-4);
        }
    }
}

/// The speed of release, after the hand has moved at these speeds for a 90th of a second each.
fn throw(speeds: impl Iterator<Item = f32>) -> f32 {
    let mut objects = Objects::new(id(0));
    objects.add(BALL, ball(), at(0.0)).unwrap();
    let (mut now, mut x) = (0.0, 0.0);
    for speed in std::iter::repeat_n(0.0, 40).chain(speeds) {
        (now, x) = (now + 1.0 / 90.0, x + speed / 90.0);
        objects.step(now, &mut [hand(0, Side::Left, BALL, at(x))], |_| None);
    }
    objects.step(now + 1.0 / 90.0, &mut [], |_| None);
    objects.get(BALL).unwrap().simulated().unwrap().velocity.x
}

#[test]
fn a_throw_keeps_the_speed_of_the_swing() {
    let swing = || (0..30).map(|frame| (frame as f32 * 0.25).min(5.0));
    assert!((throw(swing()) - 5.0).abs() < 0.05);
    assert!(throw(swing().chain([4.0, 2.5, 1.0])) > 4.0, "let go in the follow-through");
    assert!(throw(swing().chain([0.0; 30])).abs() < 0.01, "put down");
    assert!(throw([0.0, 40.0, 0.0].into_iter()).abs() < 0.01, "a snap turn");
}
