//! What a crowded world costs: 10,000 attractors against 100 at the same density.

use std::hint::black_box;
use std::time::Duration;

use handfast::ik::glam::{Quat, Vec3};
use handfast::ik::{Isometry, Pose, Side, Skeleton};
use handfast::interaction::{BasePose, Interaction, Object, ObjectId, Player, Settings, Shape};
use handfast::{HandInput, Magnet, PlayerId};

use crate::Ratios;
use crate::timing::{fastest, time};

/// Attractors stand on a grid with this many metres between them, so most searches find one.
const SPACING: f32 = 0.5;
const PLACES: usize = 1000;
const ME: PlayerId = PlayerId(0);

pub fn compare() -> Ratios {
    let [mut few, mut many] = [10, 100].map(World::new);
    let [few, many] = fastest(200, [&mut || few.roam(), &mut || many.roam()]);
    for (count, seconds) in [("100", few), ("10,000", many)] {
        println!(
            "  a frame of two searches among {count}: {:.2} µs",
            1e6 * seconds / PLACES as f64
        );
    }
    vec![("search-10000-over-100", many / few)]
}

/// A player who turns up all over a field of attractors, so that no part of it stays in the cache.
struct World {
    screen: Interaction,
    skeleton: Skeleton,
    places: Vec<BasePose>,
    now: f64,
}

impl World {
    fn new(side: u64) -> Self {
        // Without the arm solve, a frame is little but the search.
        let mut settings = Settings::default();
        settings.magnet = Magnet::Off;
        let (mut screen, skeleton) = (Interaction::new(ME, settings), Skeleton::mannequin());
        let rest = Pose::rest(&skeleton);
        let shapes =
            [Shape::sphere(0.08), Shape::capsule(0.03, 0.3), Shape::cuboid(Vec3::splat(0.2))];
        for (id, shape) in (0..side * side).zip(shapes.iter().flatten().cycle()) {
            let position = Vec3::new((id % side) as f32, 0.0, (id / side) as f32) * SPACING;
            let pose = Isometry::at(position.with_y(rest.palm(&skeleton, Side::Left).position.y));
            screen.objects_mut().add(ObjectId(id), Object::fixed(shape.clone()), pose).unwrap();
        }
        let mut random = fastrand::Rng::with_seed(1);
        let mut place = || {
            let mut along = || 1.0 + random.f32() * (SPACING * (side - 1) as f32 - 2.0);
            let (position, mut pose) = (Vec3::new(along(), 0.0, along()), rest.clone());
            pose.transform(Isometry::new(position, Quat::from_rotation_y(6.3 * random.f32())));
            BasePose(pose)
        };
        let places = (0..PLACES).map(|_| place()).collect();
        let mut world = Self { screen, skeleton, places, now: 0.0 };
        world.assert_finds_things();
        world
    }

    fn step(&mut self, place: usize, hands: HandInput) {
        self.now += 1.0 / 90.0;
        self.screen.step(
            self.now,
            [Player::new(ME, &self.skeleton, &self.places[place])],
            &[hands; 2],
        );
    }

    fn roam(&mut self) -> Duration {
        time(|| (0..PLACES).for_each(|place| black_box(&mut *self).step(place, HandInput::OPEN)))
    }

    fn assert_finds_things(&mut self) {
        let finds = (0..PLACES).filter(|&place| {
            self.step(place, HandInput::OPEN);
            self.step(place, HandInput::CLOSED);
            self.screen.hold(ME, Side::Left).held().is_some()
        });
        assert!(finds.count() > PLACES / 2, "most hands should be within range of something");
    }
}
