use glam::EulerRot;

use super::*;

/// A ring about Y.
#[derive(Debug)]
struct Wheel(f32);

impl Surface for Wheel {
    fn distance(&self, point: Vec3) -> f32 {
        Vec2::new(point.x.hypot(point.z) - self.0, point.y).length() - 0.02
    }

    fn bounding_radius(&self) -> f32 {
        self.0 + 0.02
    }
}

fn every_shape() -> [Shape; 6] {
    [
        Shape::sphere(0.1),
        Shape::capsule(0.02, 1.0),
        Shape::capsule(0.2, 0.3),
        Shape::cuboid(Vec3::new(0.3, 0.02, 0.2)),
        Shape::plane(Vec2::new(1.0, 0.5)),
        Shape::custom(Wheel(0.2)),
    ]
    .map(Result::unwrap)
}

#[test]
fn a_palm_from_anywhere_lies_on_the_surface_and_faces_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut spread = |size: f32| (random.f32() - 0.5) * size;
    for shape in every_shape() {
        for _ in 0..2000 {
            let turn = Quat::from_euler(EulerRot::XYZ, spread(6.3), spread(6.3), spread(6.3));
            let palm = Isometry::new(Vec3::new(spread(1.0), spread(1.0), spread(1.0)), turn);
            let placed = shape.placement(palm, Side::Left);
            assert!(shape.distance(placed.position).abs() < 1e-3, "{shape:?} {palm:?}");
            assert!(shape.admits(placed.position));
            let behind = shape.distance(placed * (Vec3::Y * 0.01));
            assert!((behind - 0.01).abs() < 1e-3, "{shape:?} {palm:?}");
        }
    }
}

#[test]
fn a_probe_at_the_very_centre_still_gets_a_placement() {
    for shape in every_shape() {
        let placed = shape.placement(Isometry::at(Vec3::NEG_Y * PROBE_BEHIND_PALM), Side::Right);
        assert!(placed.position.is_finite() && placed.rotation.is_normalized(), "{shape:?}");
    }
}

#[test]
fn a_rail_comes_to_lie_across_the_palm() {
    let facing_the_rail = Quat::from_rotation_x(1.57);
    for askew in [-0.6, 0.5, 2.7] {
        let palm = Isometry::new(Vec3::Z * 0.1, facing_the_rail * Quat::from_rotation_y(askew));
        let placed = Shape::capsule(0.02, 1.0).unwrap().placement(palm, Side::Left);
        assert!((placed.rotation * Vec3::Z).y.abs() > 0.999);
    }
}

#[test]
fn the_nearest_grip_point_for_that_hand_wins() {
    let grip = |x: f32, side| GripPoint { palm: Isometry::at(Vec3::X * x), side };
    let grips = [grip(0.1, Some(Side::Left)), grip(0.3, None), grip(-0.5, None)];
    let shape = Shape::sphere(0.05).unwrap().with_grips(grips).unwrap();
    assert_eq!(shape.placement(Isometry::IDENTITY, Side::Left), grips[0].palm);
    assert_eq!(shape.placement(Isometry::IDENTITY, Side::Right), grips[1].palm);
    assert!(shape.admits(grips[2].palm.position) && !shape.admits(Vec3::Y * 0.4));
}

#[test]
fn degenerate_shapes_are_refused() {
    for bad in [0.0, -1.0, 1e-5, 1e9, f32::NAN, f32::INFINITY] {
        assert!(Shape::sphere(bad).is_err());
        assert!(Shape::capsule(bad, 1.0).is_err() && Shape::capsule(1.0, bad).is_err());
        assert!(Shape::cuboid(Vec3::new(1.0, bad, 1.0)).is_err());
        assert!(Shape::plane(Vec2::new(1.0, bad)).is_err());
    }
    assert!(Shape::custom(Wheel(f32::NAN)).is_err());
    let with = |palm, count| {
        Shape::sphere(0.1).unwrap().with_grips(vec![GripPoint { palm, side: None }; count]).err()
    };
    assert_eq!(with(Isometry::at(Vec3::NAN), 1), Some(ShapeError::BadGrip(0)));
    assert_eq!(with(Isometry::IDENTITY, 33), Some(ShapeError::TooManyGrips(33)));
    let sent = r#"{"geometry": {"Sphere": {"radius": 0}}, "grips": []}"#;
    assert!(serde_json::from_str::<Shape>(sent).unwrap_err().to_string().contains("radius"));
}

#[test]
fn a_custom_shape_travels_as_its_bounding_sphere() {
    let bytes = postcard::to_stdvec(&Shape::custom(Wheel(0.5)).unwrap()).unwrap();
    let shape: Shape = postcard::from_bytes(&bytes).unwrap();
    assert!(matches!(shape.geometry(), Geometry::Sphere { radius } if *radius == 0.52));
}
