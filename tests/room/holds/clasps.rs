//! Joined hands, down to their fingers.

use handfast::Clasp;
use handfast::avatars::Avatar;
use handfast::ik::Capsule;
use handfast::interaction::hand_capsules;

use super::troupe::{Member, Troupe, palm};
use super::*;

/// The shared avatars that have fingers.
pub const AVATARS: [&str; 5] = [
    "cool-banana.vrm",
    "godette.vrm",
    "mtoon-uv-test.vrm",
    "quaternius-female.glb",
    "AnimationLibrary_Godot_Standard.gltf",
];

/// Two people who bring a hand each to one place, as they would for a clasp.
pub struct Pair {
    pub troupe: Troupe,
    pub sides: [Side; 2],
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
        let members = [0, 1].map(|it| {
            let (out, way) = (sides[it].sign(), 1.0 - 2.0 * it as f32);
            let mut member = match clasp {
                Clasp::SideBySide => {
                    let position =
                        -out * (shoulders[it].x + 0.35 * arms[it]) * x - 0.15 * arms[it] * z;
                    Member::new(skeletons[it], position, 0.0)
                }
                _ => {
                    let position = -way * (0.7 * out * shoulders[it].x * x + 0.75 * arms[it] * z);
                    Member::new(skeletons[it], position, 0.5 * it as f32)
                }
            };
            let short = if clasp == Clasp::Hook { 0.04 } else { 0.0 };
            let position = y * level(drop) - short * fingers[it].normalize() - 0.01 * way * normal;
            member.palms[sides[it]] = Some(palm(sides[it], position, way * normal, fingers[it]));
            member
        });
        Self { troupe: Troupe::new(0.2, members), sides }
    }

    fn close(&mut self, hands: [HandInput; 2]) {
        for (who, hand) in hands.into_iter().enumerate() {
            self.troupe.members[who].hands[self.sides[who]] = hand;
        }
        self.troupe.run(2.0);
    }

    /// The same, settled in that clasp, which Ada names.
    pub fn clasped(skeletons: [&Skeleton; 2], clasp: Clasp) -> Self {
        let mut pair = Self::new(skeletons, clasp);
        pair.close([
            HandInput::holding(Target::hand(BEN, pair.sides[1])).in_clasp(clasp),
            HandInput::holding(Target::hand(ADA, pair.sides[0])),
        ]);
        pair
    }

    pub fn seen(&self, viewer: PlayerId) -> [Player<'_>; 2] {
        [ADA, BEN].map(|id| self.troupe.seen(viewer, id))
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
        pair.close([HandInput::CLOSED; 2]);
        assert_eq!([ADA, BEN].map(|viewer| pair.clasp(viewer)), [Some(clasp); 2]);
    }
}

#[test]
fn a_hook_swivels_in_a_turn_and_stays_closed() {
    let mut pair = Pair::new([&Skeleton::mannequin(); 2], Clasp::SideBySide);
    pair.close([HandInput::CLOSED; 2]);
    let ben = pair.troupe.members[1].place;
    let above = Vec3::new(-0.1, 1.8, 0.0);
    let raised = [
        palm(Side::Right, above, Vec3::NEG_Y, Vec3::NEG_X),
        palm(Side::Left, above, Vec3::Y, Vec3::X),
    ];
    let low = [0, 1].map(|who| pair.troupe.members[who].palms[pair.sides[who]].unwrap());
    pair.troupe.watch(2.0, |troupe, done| {
        for (who, side) in pair.sides.into_iter().enumerate() {
            troupe.members[who].palms[side] =
                Some(low[who].lerp(raised[who], (2.0 * done).min(1.0)));
        }
    });
    assert_eq!([ADA, BEN].map(|viewer| pair.clasp(viewer)), [Some(Clasp::Hook); 2]);

    // He walks once round their hands.
    let mut flaws = Vec::new();
    for step in 1..=360u16 {
        let turn = Isometry::at(above)
            * Isometry::new(Vec3::ZERO, Quat::from_rotation_y(f32::from(step).to_radians()))
            * Isometry::at(-above);
        let member = &mut pair.troupe.members[1];
        (member.place, member.palms[Side::Left]) = (turn * ben, Some(turn * raised[1]));
        pair.troupe.run(0.0);
        let [ada, ben] = pair.seen(ADA);
        let pivots = Clasp::Hook.pivots([
            (ada.skeleton.hand(Side::Right), Side::Right),
            (ben.skeleton.hand(Side::Left), Side::Left),
        ]);
        let gap = (ada.shown[Bone::RightHand] * pivots[0])
            .distance(ben.shown[Bone::LeftHand] * pivots[1]);
        assert!(gap < 0.005, "{gap} m apart after {step}°");
        flaws.push(pair.flaws(ADA)[0]);
    }
    flaws.sort_by(f32::total_cmp);
    println!(
        "in a turn, fingers sink {:.1} mm at the median, and {:.1} at p90",
        flaws[180], flaws[324]
    );
    assert!(flaws[180] < 3.0);
}

#[test]
fn one_clasp_flows_into_another() {
    let mut pair = Pair::clasped([&Skeleton::mannequin(); 2], Clasp::Interlaced);
    for clasp in [Clasp::Hook, Clasp::SideBySide, Clasp::Interlaced] {
        pair.troupe.members[0].hands[Side::Left].clasp = Some(clasp);
        for _ in 0..135 {
            let before = pair.capsules(BEN);
            pair.troupe.run(0.0);
            assert!(pair.troupe.events.iter().all(|it| !matches!(it.1, Event::Released(..))));
            for (before, now) in before.as_flattened().iter().zip(pair.capsules(BEN).as_flattened())
            {
                assert!(
                    before.end.distance(now.end) < 0.03,
                    "a finger leapt on the way to {clasp}"
                );
            }
        }
        let [sink, miss] = pair.flaws(BEN);
        assert!(
            pair.clasp(BEN) == Some(clasp) && sink <= 3.0 && miss <= 5.0,
            "{clasp}: {sink} {miss}"
        );
    }
}
