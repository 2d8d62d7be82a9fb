//! Relayed rooms that are too large for everyone's far stream.

use glam::Vec3;
use handfast::ik::Bone;
use handfast::net::{Settings, Topology, limits};
use handfast::sim::Link;
use handfast::{Body, Delivery, Magnet, Peer, PlayerId};

use crate::floor::{Floor, rough};

/// Metres within which everyone moves, and within which they are neighbours.
const SIGHT: f32 = 30.0;
const NEIGHBOURS: f32 = 8.0;

/// Couples on a grid. Only the viewers see it whole, since all screens would not fit in memory.
struct Hall {
    floor: Floor,
    /// A timekeeper in a corner, someone in the middle, and later a newcomer.
    viewers: Vec<PlayerId>,
    settings: Settings,
    middle: Vec3,
    side: f32,
}

impl Hall {
    fn new(couples: u64, spacing: f32, settings: Settings, link: Link) -> Self {
        let row = (couples as f64).sqrt().ceil() as u64;
        let viewers = vec![PlayerId(0), PlayerId(2 * (row / 2) * (row + 1))];
        let mut floor = Floor::new(Topology::Relayed, link);
        floor.rate = 30.0;
        let place =
            |id: u64| Vec3::new((id / 2 % row) as f32, 0.0, (id / 2 / row) as f32) * spacing;
        let (middle, side) = (place(viewers[1].0), row as f32 * spacing);
        let mut hall = Self { floor, viewers, settings, middle, side };
        for id in (0..2 * couples).map(PlayerId) {
            hall.join(id, place(id.0));
            hall.floor.dancer(id).hold_partner(id);
        }
        hall
    }

    fn join(&mut self, id: PlayerId, place: Vec3) {
        let is_viewer = self.viewers.contains(&id);
        self.floor.settings.interaction.magnet = if is_viewer { Magnet::On } else { Magnet::Off };
        let network = &mut self.floor.settings.network;
        network.shows_crowd = is_viewer;
        network.download_budget = if is_viewer { self.settings.download_budget } else { 0 };
        network.acquaintances = match () {
            () if is_viewer => self.settings.acquaintances,
            // The newcomer's neighbours greet them, as anyone would.
            () if place.distance(self.middle) < NEIGHBOURS + 2.0 => {
                self.settings.acquaintances.min(100)
            }
            () => 2,
        };
        self.floor.join(id, place);
    }

    fn screen(&self, viewer: PlayerId) -> &Peer {
        self.floor.room.peer(viewer).unwrap()
    }

    fn joint(&self, id: PlayerId, seconds: f64, bone: Bone) -> Vec3 {
        let dancer = &self.floor.dancers[&id];
        let Body::Pose(pose) = dancer.input(id, seconds).body else { unreachable!() };
        dancer.place + pose[bone].position
    }

    /// Everyone else, and the metres to them.
    fn around(&self, viewer: PlayerId) -> impl Iterator<Item = (PlayerId, f32)> {
        let hips = |id| self.joint(id, self.floor.now, Bone::Hips);
        let (here, others) =
            (hips(viewer), self.floor.dancers.keys().filter(move |&&id| id != viewer));
        others.map(move |&id| (id, hips(id).distance(here)))
    }

    /// Runs for whole seconds, and returns the most bits that a viewer got in any three in a row.
    fn download(&mut self, seconds: usize, mut watch: impl FnMut(&mut Self)) -> f64 {
        let bits = |hall: &Self| {
            let traffic = hall.viewers.iter().map(|&id| hall.screen(id).traffic());
            let overhead = limits::PACKET_OVERHEAD as u64;
            Vec::from_iter(
                traffic.map(|it| 8 * (it.bytes_received + it.packets_received * overhead)),
            )
        };
        let mut totals = vec![bits(self)];
        for _ in 0..seconds {
            for _ in 0..self.floor.rate as u32 {
                self.floor.run(0.0);
                watch(self);
            }
            totals.push(bits(self));
        }
        let spans =
            totals.windows(4).flat_map(|it| it[3].iter().zip(&it[0]).map(|(to, from)| to - from));
        spans.max().unwrap() as f64 / 3.0
    }

    /// Whether each neighbour is shown, less than `age` seconds late, and has been greeted, and
    /// whether the nearest come at the full rate.
    fn has_neighbours(&self, viewer: PlayerId, age: f64) -> bool {
        let screen = self.screen(viewer);
        let at_full_rate = screen.remotes().filter(|it| it.statistics().pose_rate == 30.0).count();
        let neighbours = || self.around(viewer).filter(|it| it.1 < NEIGHBOURS);
        at_full_rate >= neighbours().count().min(8)
            && neighbours().all(|(id, _)| {
                let is_fresh = |time| self.floor.now - time < age;
                screen.player(id).is_some()
                    && screen
                        .remote(id)
                        .is_some_and(|it| !it.is_stranger() && it.time().is_some_and(is_fresh))
            })
    }

    /// The seconds until the newcomer has their neighbours, and the download meanwhile.
    fn arrival(&mut self, age: f64) -> (f64, f64) {
        let (start, mut met) = (self.floor.now, f64::INFINITY);
        let bits = self.download(4, |hall| {
            if met.is_infinite() && hall.has_neighbours(hall.viewers[2], age) {
                met = hall.floor.now - start;
            }
        });
        (met, bits)
    }
}

#[derive(Default)]
struct Sights {
    /// In degrees as the viewer sees it: how far a hand is from where it was at the time that is played.
    hand_errors: Vec<f32>,
    /// Within sight: the oldest pose, in seconds.
    oldest: f64,
    /// Beyond: the furthest in metres that hips are from where they are now.
    misplaced: f32,
    held: usize,
    seen: usize,
}

impl Sights {
    fn watch(&mut self, hall: &Hall, viewer: PlayerId) {
        let (screen, now) = (hall.screen(viewer), hall.floor.now);
        for (id, distance) in hall.around(viewer) {
            let player =
                screen.player(id).unwrap_or_else(|| panic!("{viewer} lacks {id} at {now}"));
            let played = screen.remote(id).unwrap().time().unwrap();
            let error =
                |bone, time| player.base[bone].position.distance(hall.joint(id, time, bone));
            if distance > SIGHT {
                self.misplaced = self.misplaced.max(error(Bone::Hips, now));
            } else if distance > 2.0 {
                self.oldest = self.oldest.max(now - played);
                self.hand_errors.push((error(Bone::RightHand, played) / distance).to_degrees());
            }
            self.held += usize::from(player.holds.iter().any(|hold| hold.held().is_some()));
            self.seen += 1;
        }
    }

    fn hand_error(&mut self, percent: usize) -> f32 {
        let rank = self.hand_errors.len() * percent / 100;
        *self.hand_errors.select_nth_unstable_by(rank, f32::total_cmp).1
    }
}

/// Returns the share of the budget that was taken at first, as all joined in one frame.
fn dance(couples: u64, spacing: f32, settings: Settings, link: Link) -> f64 {
    let (budget, latency) = (f64::from(settings.download_budget), link.latency);
    let mut hall = Hall::new(couples, spacing, settings, link);
    // Someone far off whose first two roll calls are lost is heard 12 s late, and then counts as a
    // newcomer, who stays hidden for 9 s.
    let stragglers = if link.loss > 0.0 { 12 + 9 } else { 0 };
    let opening = hall.download(7 + stragglers, |_| ());
    let (mut sights, mut frame) = (Sights::default(), 0);
    let dancing = hall.download(6, |hall| {
        frame += 1;
        hall.viewers
            .iter()
            .filter(|_| frame % 7 == 0)
            .for_each(|&viewer| sights.watch(hall, viewer));
    });
    let errors = [50, 99].map(|percent| sights.hand_error(percent));
    let middle = hall.screen(hall.viewers[1]);
    let strangers = middle.remotes().filter(|remote| remote.is_stranger()).count();
    let fine = middle
        .remotes()
        .filter(|remote| remote.delay() < latency + 1.0 && !remote.is_stranger())
        .count();
    println!(
        "{} players at {latency} s: {dancing:.0} bit/s down ({opening:.0} as all join at once), {strangers} strangers, \
         {fine} on near or far streams; within {SIGHT} m hands are off by {errors:.2?}° at p50 and p99, \
         and {:.1} s old at most; beyond, hips are off by {:.2} m at most",
        2 * couples,
        sights.oldest,
        sights.misplaced
    );

    let newcomer = PlayerId(2 * couples);
    hall.viewers.push(newcomer);
    hall.join(newcomer, hall.middle + Vec3::X * spacing / 2.0);
    let joining = hall.arrival(latency + 2.5);
    let settling = hall.download(3 + stragglers, |_| ());
    let known = hall.screen(newcomer).players().count() as u64;
    hall.floor.dancer(newcomer).place += Vec3::new(0.35, 0.0, -0.35) * hall.side;
    hall.floor.dancer(newcomer).teleports = true;
    let teleporting = hall.arrival(latency + 2.5);
    println!(
        "neighbours after, and bit/s: {joining:.1?} on joining ({settling:.0} later), {teleporting:.1?} on teleporting"
    );

    let (start, mut unaware) = (hall.floor.now, Vec::from_iter((0..2 * couples).map(PlayerId)));
    hall.floor.peer(newcomer).send(None, Delivery::Reliable, b"hello").unwrap();
    while !unaware.is_empty() {
        assert!(hall.floor.now < start + 15.0, "{} have not had the message", unaware.len());
        hall.floor.run(0.5);
        unaware.retain(|&id| !hall.floor.peer(id).messages().eq([(newcomer, &b"hello"[..])]));
    }
    println!("a first reliable message reaches everyone in {:.1} s", hall.floor.now - start);

    assert!([dancing, joining.1, settling, teleporting.1].iter().all(|&it| it <= budget));
    assert!(strangers > couples as usize);
    assert_eq!((sights.held, known), (sights.seen, 2 * couples + 1));
    assert!(errors[1] < 1.0 && sights.oldest < latency + 2.5 && sights.misplaced < 1.5);
    assert!(joining.0.max(teleporting.0) <= 3.0);
    opening / budget
}

/// A crowd of a hundred is too large for these.
fn frugal() -> Settings {
    let mut settings = Settings::default();
    (settings.download_budget, settings.acquaintances) = (650_000, 16);
    settings
}

#[test]
fn a_crowd_is_seen_within_the_budget_and_a_newcomer_soon_has_neighbours() {
    assert!(dance(50, 6.0, frugal(), Link::with_latency(0.2)) <= 1.0);
}

#[test]
fn a_crowd_is_seen_over_a_slow_and_lossy_line_too() {
    let mut link = rough(0.5, 0.05, 0.02);
    // A relay delivers nothing twice.
    link.duplication = 0.0;
    // On this line, the first rush of greetings passes the budget by under a hundredth.
    assert!(dance(50, 6.0, frugal(), link) <= 1.01);
}

#[test]
#[ignore = "slow"]
fn a_thousand_dancers_are_seen_within_two_megabits() {
    assert!(dance(500, 2.5, Settings::default(), Link::with_latency(0.2)) <= 1.0);
}

#[test]
fn walking_through_a_crowd_makes_nobody_jump_or_vanish() {
    for link in [Link::with_latency(0.2), rough(0.5, 0.05, 0.0)] {
        let mut hall = Hall::new(50, 6.0, frugal(), link);
        hall.floor.run(8.0);
        let walker = hall.viewers[1];
        let hips = |hall: &Hall| {
            Vec::from_iter(hall.screen(walker).players().map(|it| it.base[Bone::Hips].position))
        };
        let (mut before, mut fastest) = (hips(&hall), 0.0_f32);
        let bits = hall.download(14, |hall| {
            hall.floor.dancer(walker).place -= Vec3::new(1.0, 0.0, 1.0) / 30.0;
            let now = hips(hall);
            assert_eq!(now.len(), 100);
            let steps = now.iter().zip(&before).map(|(to, from)| 30.0 * to.distance(*from));
            (fastest, before) = (steps.skip(1).fold(fastest, f32::max), now.clone());
            let is_alarm = |(viewer, event): &(_, _)| {
                *viewer == walker && format!("{event:?}").contains("Silent")
            };
            assert!(!hall.floor.events.iter().any(is_alarm));
        });
        println!("hips move at {fastest:.1} m/s at most; {bits:.0} bit/s");
        assert!(fastest < 2.0 && bits <= f64::from(frugal().download_budget));
    }
}

#[test]
fn someone_who_crosses_the_regions_is_followed_all_the_way() {
    let mut hall = Hall::new(50, 6.0, frugal(), Link::with_latency(0.2));
    let (viewer, walker) = (hall.viewers[1], PlayerId(100));
    let place =
        |hall: &Hall, time: f64| hall.middle + Vec3::new(2.0 * time as f32 - 50.0, 0.0, 3.0);
    hall.join(walker, place(&hall, 0.0));
    let (mut worst, mut rates, mut skipped_at) = (0.0_f32, Vec::new(), 0.0);
    hall.download(38, |hall| {
        let (now, screen) = (hall.floor.now, hall.screen(viewer));
        if let Some(remote) = screen.remote(walker).filter(|_| now > 14.0) {
            let (played, rate) = (remote.time().unwrap(), remote.statistics().pose_rate);
            if rates.last() != Some(&rate) {
                rates.push(rate);
                skipped_at = if rate == 30.0 { now } else { skipped_at };
            }
            // On a near stream they skip ahead, and take a moment to get there.
            if now - skipped_at > 1.0 {
                worst = worst.max(remote.origin().position.distance(place(hall, played)));
            }
        }
        hall.floor.dancer(walker).place = place(hall, now + 1.0 / 30.0);
    });
    println!("off by {worst:.2} m at most, at {rates:?} poses a second");
    assert!(worst < 0.5 && rates == [3.0, 30.0, 3.0]);
}

#[test]
fn a_crowd_is_not_set_talking_by_one_player() {
    let mut hall = Hall::new(50, 6.0, frugal(), Link::with_latency(0.2));
    let (thrower, budget) = (hall.viewers[1], f64::from(frugal().download_budget));
    hall.floor.run(0.5);
    hall.floor.peer(thrower).send(None, Delivery::Reliable, b"early").unwrap();
    let latecomer = PlayerId(100);
    hall.join(latecomer, Vec3::X * 100.0);
    hall.floor.run(7.0);
    assert_eq!(
        hall.floor.peer(latecomer).messages().count(),
        1,
        "a newcomer's room includes the unheard"
    );

    // All have greeted the thrower now, and most hear of a release only with the next trail.
    hall.floor.dancer(thrower).hands = Default::default();
    let bits = hall.download(4, |hall| {
        hall.floor.peer(thrower).send(None, Delivery::Unreliable, b"in flight").unwrap();
    });
    assert!(bits <= budget, "{bits}");
}

#[test]
fn nobody_in_sight_is_left_out_as_the_last_far_stream_just_fits() {
    for budget in (14_000..26_000).step_by(200) {
        let mut floor = Floor::new(Topology::Relayed, Link::default());
        (floor.rate, floor.settings.network.download_budget) = (10.0, budget);
        floor.settings.network.plays_bodies = false;
        for id in 0..4 {
            floor.join(PlayerId(id), Vec3::X * if id == 0 { 0.0 } else { 11.0 + 4.0 * id as f32 });
            floor.run(if id == 2 { 8.0 } else { 0.0 });
        }
        for _ in 0..8 {
            floor.run(1.0);
            let mut intervals = floor.peer(PlayerId(0)).remotes().map(|it| it.packet_interval());
            assert!(intervals.all(|seconds| seconds < 3.0), "at {budget} bit/s");
        }
    }
}
