//! Joined hands, down to their fingers.

use glam::Mat3;
use handfast::Clasp;
use handfast::avatars::Avatar;
use handfast::ik::{Capsule, Role, Trackers};
use handfast::interaction::hand_capsules;

use super::*;

/// The shared avatars that have fingers.
pub const AVATARS: [&str; 5] = [
    "cool-banana.vrm",
    "godette.vrm",
    "mtoon-uv-test.vrm",
    "quaternius-female.glb",
    "AnimationLibrary_Godot_Standard.gltf",
];

/// A palm at `position` that faces along `normal`, with its fingers as near as can be to `fingers`.
pub fn palm(side: Side, position: Vec3, normal: Vec3, fingers: Vec3) -> Isometry {
    let back = -normal.normalize();
    let x = fingers.reject_from_normalized(back).normalize() * side.sign();
    Isometry::new(position, Quat::from_mat3(&Mat3::from_cols(x, back, x.cross(back))))
}

/// Two people who bring a hand each to one place, as they would for a clasp.
pub struct Pair {
    pub room: Room,
    pub skeletons: [Skeleton; 2],
    pub sides: [Side; 2],
    pub places: [Isometry; 2],
    /// In world space.
    pub palms: [Isometry; 2],
    pub hands: [HandInput; 2],
    now: f64,
}

impl Pair {
    pub fn new(skeletons: [&Skeleton; 2], clasp: Clasp) -> Self {
        use Side::*;
        let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
        let arms = skeletons.map(|it| it.arm_length(Left));
        let shoulders = skeletons.map(|it| it.rest(Bone::LeftUpperArm));
        let level = |drop: f32| {
            let [first, second] = [0, 1].map(|it| shoulders[it].y - drop * arms[it]);
            (first * arms[1] + second * arms[0]) / (arms[0] + arms[1])
        };
        let (sides, drop, normal, fingers) = match clasp {
            Clasp::Handshake => ([Right, Right], 0.55, x, [z - 0.3 * y, -z - 0.3 * y]),
            Clasp::SideBySide => ([Right, Left], 0.85, -z, [-y - 0.5 * x, -y + 0.5 * x]),
            Clasp::Hook => ([Left, Right], 0.45, y, [z - 0.5 * x, -z - 0.5 * x]),
            _ => ([Left, Right], 0.05, z, [y, y]),
        };
        let places = [0, 1].map(|it| match clasp {
            Clasp::SideBySide => Isometry::at(
                x * -sides[it].sign() * (shoulders[it].x + 0.35 * arms[it]) - 0.15 * z * arms[it],
            ),
            _ => {
                let turn = Quat::from_rotation_y(std::f32::consts::PI * it as f32);
                Isometry::new(
                    turn * Vec3::new(
                        -0.7 * sides[it].sign() * shoulders[it].x,
                        0.0,
                        -0.75 * arms[it],
                    ),
                    turn,
                )
            }
        });
        let palms = [0, 1].map(|it| {
            let along =
                if clasp == Clasp::Hook { -0.04 * fingers[it].normalize() } else { Vec3::ZERO };
            let normal = normal * (1.0 - 2.0 * it as f32);
            palm(sides[it], y * level(drop) + along - 0.01 * normal, normal, fingers[it])
        });
        let mut room = Room::new(Link::with_latency(0.2));
        for (id, skeleton) in [ADA, BEN].into_iter().zip(skeletons) {
            room.join(Peer::new(id, skeleton, Settings::default()));
        }
        let skeletons = skeletons.map(Skeleton::clone);
        let mut pair =
            Self { room, skeletons, sides, places, palms, hands: [HandInput::OPEN; 2], now: 0.0 };
        pair.run(1.5);
        pair
    }

    /// The same, settled in that clasp, which Ada names.
    pub fn clasped(skeletons: [&Skeleton; 2], clasp: Clasp) -> Self {
        let mut pair = Self::new(skeletons, clasp);
        pair.hands = [
            HandInput::holding(Target::hand(BEN, pair.sides[1])).in_clasp(clasp),
            HandInput::holding(Target::hand(ADA, pair.sides[0])),
        ];
        pair.run(2.0);
        pair
    }

    pub fn run(&mut self, seconds: f64) {
        for _ in 0..(seconds * FRAME_RATE).round().max(1.0) as u32 {
            self.now += 1.0 / FRAME_RATE;
            self.room.step(self.now, |peer| {
                let who = peer.id().0 as usize;
                let (skeleton, side) = (&self.skeletons[who], self.sides[who]);
                let mut trackers = Trackers::on(&Pose::rest(skeleton), 6);
                trackers.set_palm(skeleton, side, self.places[who].inverse() * self.palms[who]);
                trackers[Role::hand(side.other())] = None;
                let mut input = Input::trackers(trackers);
                (input.origin, input.hands[side]) = (self.places[who], self.hands[who]);
                input
            });
        }
    }

    pub fn seen(&self, viewer: PlayerId) -> [Player<'_>; 2] {
        [ADA, BEN].map(|id| self.room.peer(viewer).unwrap().player(id).unwrap())
    }

    pub fn clasp(&self, viewer: PlayerId) -> Option<Clasp> {
        self.seen(viewer)[0].clasps[self.sides[0]]
    }

    /// Both hands in world space.
    pub fn capsules(&self, viewer: PlayerId) -> [[Capsule; 20]; 2] {
        let players = self.seen(viewer);
        [0, 1].map(|who| {
            let (Player { skeleton, shown, .. }, side) = (players[who], self.sides[who]);
            hand_capsules(skeleton.hand(side), side, &shown.fingers[side])
                .map(|it| it.placed(shown[side.hand()]))
        })
    }

    /// In millimetres, the worst of both hands: how deep a finger sinks into the other hand, and how
    /// far the outer two bones of the thumb or of the third nearest finger stay from it.
    pub fn flaws(&self, viewer: PlayerId) -> [f32; 2] {
        let [first, second] = self.capsules(viewer);
        let [first, second] = [(first, second), (second, first)].map(|(own, other)| {
            let gaps = own.map(|capsule| 1000.0 * gap(capsule, &other));
            if std::env::var("P").is_ok() {
                println!("{gaps:.0?}");
            let [thumb, mut fingers @ ..] = [6, 9, 12, 15, 18].map(|at| gaps[at].min(gaps[at + 1]));
            fingers.sort_by(f32::total_cmp);
            [-gaps[5..].iter().fold(0.0, |least: f32, &it| least.min(it)), thumb.max(fingers[2])]
        });
        [first[0].max(second[0]), first[1].max(second[1])]
    }
}

fn gap(capsule: Capsule, others: &[Capsule]) -> f32 {
    let points = (0..=40u8).map(|step| capsule.start.lerp(capsule.end, f32::from(step) / 40.0));
    let gaps = points.flat_map(|point| others.iter().map(move |other| other.distance(point)));
    gaps.fold(f32::MAX, f32::min) - capsule.radius
}

/// The mannequin and the shared avatars.
pub fn bodies() -> Vec<(&'static str, Skeleton)> {
    let open = |name| {
        Avatar::open(
            format!("{}/../shared/data/avatars/{name}", env!("CARGO_MANIFEST_DIR")),
            &Default::default(),
        )
    };
    let avatars = AVATARS.map(|name| (name, open(name).unwrap().skeleton().clone()));
    [("mannequin", Skeleton::mannequin())].into_iter().chain(avatars).collect()
}

fn assert_every_clasp_fits(pairs: impl IntoIterator<Item = [(String, Skeleton); 2]>) {
    let (mut worst, mut misfits) = ([0.0_f32; 2], Vec::new());
    for [first, second] in pairs {
        for clasp in Clasp::ALL {
            let pair = Pair::clasped([&first.1, &second.1], clasp);
            for viewer in [ADA, BEN] {
                let (drawn, [sink, miss]) = (pair.clasp(viewer), pair.flaws(viewer));
                worst = [worst[0].max(sink), worst[1].max(miss)];
                if drawn != Some(clasp) || sink > 3.0 || miss > 5.0 {
                    misfits.push(format!(
                        "{clasp} of {} and {} on {}: {drawn:?}, sinks {sink:.1}, misses {miss:.1}",
                        first.0, second.0, viewer.0
                    ));
                }
            }
        }
    }
    println!("fingers sink at most {:.1} mm, and miss by at most {:.1} mm", worst[0], worst[1]);
    assert!(misfits.is_empty(), "{} misfits:\n{}", misfits.len(), misfits.join("\n"));
}

#[test]
fn every_clasp_fits_mannequins_of_like_and_unlike_size() {
    let sized = |size: f32| (format!("{size}"), Skeleton::mannequin().scaled(size).unwrap());
    assert_every_clasp_fits(
        [[1.0, 1.0], [1.0, 0.85], [0.7, 1.0], [1.15, 0.9]].map(|sizes| sizes.map(sized)),
    );
}

#[test]
#[ignore = "needs the avatars in ../shared/data"]
fn every_clasp_fits_every_pair_of_avatars() {
    let bodies = Vec::from_iter(bodies().into_iter().map(|(name, body)| (name.to_owned(), body)));
    assert_every_clasp_fits(
        bodies.iter().flat_map(|first| bodies.iter().map(|second| [first.clone(), second.clone()])),
    );
}

#[test]
fn the_clasp_follows_from_how_the_hands_meet() {
    for clasp in Clasp::ALL {
        let mut pair = Pair::new([&Skeleton::mannequin(); 2], clasp);
        pair.hands = [HandInput::CLOSED; 2];
        pair.run(2.0);
        assert_eq!([ADA, BEN].map(|viewer| pair.clasp(viewer)), [Some(clasp); 2]);
    }
}
