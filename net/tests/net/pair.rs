//! A sender and a viewer on a faulty path.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Pose, Skeleton};
use handfast_interaction::BasePose;
use handfast_net::{Delivery, PlayerId, Profile, Publication, Remote, Session, Settings};

pub const SENDER: PlayerId = PlayerId(1);
pub const VIEWER: PlayerId = PlayerId(2);
pub const FRAME: f64 = 1.0 / 90.0;

/// The same in both directions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Path {
    pub latency: f64,
    pub jitter: f64,
    /// Of unreliable packets.
    pub loss: f64,
}

impl Path {
    pub const CLEAN: Self = Self { latency: 0.2, jitter: 0.0, loss: 0.0 };
    pub const ROUGH: Self = Self { latency: 0.5, jitter: 0.05, loss: 0.1 };
    pub const JITTERY: Self = Self { latency: 0.5, jitter: 0.3, loss: 0.0 };
}

pub struct Pair {
    pub sender: Session,
    pub viewer: Session,
    pub path: Path,
    /// The viewer's clock, at the last frame.
    pub now: f64,
    /// Seconds between frames.
    pub frame: f64,
    /// How fast the sender's clock runs.
    pub drift: f64,
    /// What the sender sent in the last frame.
    pub sent: Vec<Vec<u8>>,
    in_flight: Vec<(f64, PlayerId, Vec<u8>)>,
    random: fastrand::Rng,
}

impl Pair {
    pub fn new(skeleton: &Skeleton, path: Path, seed: u64) -> Self {
        Self::with(Settings::default(), skeleton, path, seed)
    }

    pub fn with(mut settings: Settings, skeleton: &Skeleton, path: Path, seed: u64) -> Self {
        settings.run = Some(0);
        let [sender, viewer] = [[SENDER, VIEWER], [VIEWER, SENDER]].map(|[id, other]| {
            let mut session =
                Session::new(id, Profile::new("", skeleton.clone()), settings.clone());
            session.connected(other);
            session
        });
        Self {
            sender,
            viewer,
            path,
            now: 0.0,
            frame: FRAME,
            drift: 1.0,
            sent: Vec::new(),
            in_flight: Vec::new(),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// The time of the coming frame.
    pub fn next(&self) -> f64 {
        self.now + self.frame
    }

    pub fn show(&mut self, pose: Pose) {
        self.step(&Publication::new(&BasePose(pose)));
    }

    pub fn step(&mut self, publication: &Publication) {
        self.now = self.next();
        self.in_flight.sort_by(|a, b| a.0.total_cmp(&b.0));
        let due = self.in_flight.partition_point(|packet| packet.0 <= self.now + 1e-6);
        for (_, from, bytes) in self.in_flight.drain(..due) {
            match from {
                SENDER => self.viewer.receive(self.now, from, &bytes),
                _ => self.sender.receive(self.now * self.drift, from, &bytes),
            }
        }
        self.sender.advance(self.now * self.drift);
        self.sender.publish(self.now * self.drift, publication);
        self.viewer.advance(self.now);
        self.viewer.publish(self.now, &Publication::default());
        self.sent.clear();
        for session in [&mut self.sender, &mut self.viewer] {
            let from = session.id();
            for packet in session.outgoing() {
                self.sent.extend((from == SENDER).then(|| packet.bytes.to_vec()));
                if packet.delivery == Delivery::Reliable || self.random.f64() >= self.path.loss {
                    let jitter = self.path.jitter * (2.0 * self.random.f64() - 1.0);
                    let arrival = self.now + self.path.latency + jitter;
                    self.in_flight.push((arrival, from, packet.bytes.to_vec()));
                }
            }
        }
    }

    /// The sender as the viewer has them.
    pub fn remote(&self) -> Remote<'_> {
        self.viewer.remote(SENDER).expect("they have met")
    }

    pub fn seen(&self) -> Option<&Pose> {
        Some(&self.viewer.remote(SENDER)?.pose()?.0)
    }
}

/// Every joint swings at its own rate, and the wrists reach about 3 m/s.
pub fn sway(skeleton: &Skeleton, seconds: f64) -> Pose {
    let wave = |rate: f64, phase: f64| (seconds * rate + phase).sin() as f32;
    let local = Bone::ALL.map(|bone| {
        let index = f64::from(bone as u8);
        let size = if bone.side().is_some() { 0.35 } else { 0.08 };
        let angles = [2.3, 3.1, 4.3].map(|rate| wave(rate + index / 10.0, index * rate));
        Quat::from_scaled_axis(Vec3::from(angles) * size)
    });
    let hips = Vec3::new(0.5 * wave(1.7, 0.0), 0.9 + 0.03 * wave(6.0, 0.0), 0.4 * wave(1.1, 1.0));
    Pose::from_local(skeleton, hips, &local)
}

/// How far apart the worse of two poses' wrists are, in metres.
pub fn wrist_error(a: &Pose, b: &Pose) -> f32 {
    let error = |hand: Bone| a[hand].position.distance(b[hand].position);
    error(Bone::LeftHand).max(error(Bone::RightHand))
}
