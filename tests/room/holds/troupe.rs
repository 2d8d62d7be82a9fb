//! People of any size, whose palms are put anywhere and turned any way.

use glam::Mat3;
use handfast::ik::{Role, Trackers};

use super::*;

/// A palm at `position` that faces along `normal`, with its fingers as near as can be to `fingers`.
pub fn palm(side: Side, position: Vec3, normal: Vec3, fingers: Vec3) -> Isometry {
    let back = -normal.normalize();
    let x = fingers.reject_from_normalized(back).normalize() * side.sign();
    Isometry::new(position, Quat::from_mat3(&Mat3::from_cols(x, back, x.cross(back))))
}

pub struct Member {
    pub skeleton: Skeleton,
    pub place: Isometry,
    /// In world space. A hand without one hangs.
    pub palms: [Option<Isometry>; 2],
    pub hands: [HandInput; 2],
}

impl Member {
    /// Someone who stands at `position`, turned by so many `turns` from facing +Z.
    pub fn new(skeleton: &Skeleton, position: Vec3, turns: f32) -> Self {
        let place = Isometry::new(position, Quat::from_rotation_y(TAU * turns));
        Self { skeleton: skeleton.clone(), place, palms: [None; 2], hands: [HandInput::OPEN; 2] }
    }

    fn input(&self) -> Input {
        let mut trackers = Trackers::on(&Pose::rest(&self.skeleton), 6);
        for side in Side::BOTH {
            let wrist = |palm| self.skeleton.wrist(side, self.place.inverse() * palm);
            trackers[Role::hand(side)] = self.palms[side].map(wrist);
        }
        let mut input = Input::trackers(trackers);
        (input.origin, input.hands) = (self.place, self.hands);
        input
    }
}

/// Members have the ids 0, 1, 2..., and allow all touch.
pub struct Troupe {
    pub room: Room,
    pub members: Vec<Member>,
    pub now: f64,
    /// Each with whose it was, since the last [`run`](Self::run) or [`watch`](Self::watch) began.
    pub events: Vec<(PlayerId, Event)>,
}

impl Troupe {
    /// It has already met.
    pub fn new(latency: f64, members: impl IntoIterator<Item = Member>) -> Self {
        let (mut room, members) = (Room::new(Link::with_latency(latency)), Vec::from_iter(members));
        for (id, member) in (0..).map(PlayerId).zip(&members) {
            let mut peer = Peer::new(id, &member.skeleton, Settings::default());
            peer.set_consent(Consent::all());
            room.join(peer);
        }
        let mut troupe = Self { room, members, now: 0.0, events: Vec::new() };
        troupe.run(1.0 + 3.0 * latency);
        troupe
    }

    /// Runs, and lets `each` look and act after every frame. It is told the share of the time gone.
    pub fn watch(&mut self, seconds: f64, mut each: impl FnMut(&mut Self, f32)) {
        let frames = (seconds * FRAME_RATE).round().max(1.0) as u32;
        self.events.clear();
        for frame in 1..=frames {
            self.now += 1.0 / FRAME_RATE;
            self.room.step(self.now, |peer| self.members[peer.id().0 as usize].input());
            for peer in self.room.peers() {
                self.events.extend(peer.events().iter().map(|event| (peer.id(), event.clone())));
            }
            each(self, frame as f32 / frames as f32);
        }
    }

    pub fn run(&mut self, seconds: f64) {
        self.watch(seconds, |_, _| ());
    }

    /// Moves one palm evenly to `position`, and lets `each` look.
    pub fn carry(
        &mut self,
        (who, side): (PlayerId, Side),
        position: Vec3,
        seconds: f64,
        mut each: impl FnMut(&Self),
    ) {
        let from = self.members[who.0 as usize].palms[side].unwrap();
        self.watch(seconds, |troupe, done| {
            each(troupe);
            troupe.members[who.0 as usize].palms[side] =
                Some(Isometry::new(from.position.lerp(position, done), from.rotation));
        });
    }

    pub fn peer(&self, id: PlayerId) -> &Peer {
        self.room.peer(id).unwrap()
    }

    pub fn viewers(&self) -> impl Iterator<Item = PlayerId> + use<> {
        (0..self.members.len() as u64).map(PlayerId)
    }

    pub fn seen(&self, viewer: PlayerId, player: PlayerId) -> Player<'_> {
        self.peer(viewer).player(player).unwrap()
    }

    pub fn palm(&self, viewer: PlayerId, (player, side): (PlayerId, Side)) -> Vec3 {
        let player = self.seen(viewer, player);
        player.shown.palm(player.skeleton, side).position
    }

    /// The metres by which a palm is drawn away from its base pose.
    pub fn shift(&self, viewer: PlayerId, hand @ (player, side): (PlayerId, Side)) -> f32 {
        let player = self.seen(viewer, player);
        player.base.palm(player.skeleton, side).position.distance(self.palm(viewer, hand))
    }

    /// How many touches began on a screen.
    pub fn touches(&self, viewer: PlayerId) -> usize {
        self.events.iter().filter(|it| it.0 == viewer && matches!(it.1, Event::Touched(_))).count()
    }
}
