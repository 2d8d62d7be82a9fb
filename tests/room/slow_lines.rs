//! Lines that are slow, narrow or jittery.

use glam::Vec3;
use handfast::ik::Skeleton;
use handfast::interaction::{Object, Shape};
use handfast::net::{self, AvatarAnswer, AvatarOffer, AvatarRights, Topology, limits};
use handfast::sim::Link;
use handfast::{Delivery, Event, PlayerId};

use crate::floor::{Floor, TOPOLOGIES, rough};

const LEAD: PlayerId = PlayerId(0);
const FOLLOW: PlayerId = PlayerId(1);

/// The lead sends an avatar to `viewers` players, over a line with a queue of a second.
struct Transfer {
    floor: Floor,
    /// The age of the lead's pose on the follow's screen before the transfer, in seconds.
    usual_age: f64,
}

impl Transfer {
    fn start(link: Link, bits_per_second: f64, bytes: usize, viewers: u64) -> Self {
        let mut floor = Floor::new(Topology::Mesh, link);
        (0..=viewers).for_each(|id| floor.join(PlayerId(id), Vec3::X * id as f32 * 0.5));
        floor.room.set_bandwidth(LEAD, bits_per_second, 1.0);
        let offer = AvatarOffer::file(vec![7; bytes], AvatarRights::Redistributable).unwrap();
        floor.peer(LEAD).set_avatar(&Skeleton::mannequin(), Some(offer));
        floor.run(4.0 + 4.0 * link.latency);
        let mut transfer = Self { floor, usual_age: 0.0 };
        transfer.usual_age = transfer.pose_age(|floor| floor.now > 12.0);
        for id in 1..=viewers {
            transfer.floor.peer(PlayerId(id)).answer_avatar(LEAD, AvatarAnswer::Fetch);
        }
        transfer
    }

    /// Runs until `is_done`, and returns the 99th percentile of the age of the pose that is shown.
    fn pose_age(&mut self, is_done: impl Fn(&Floor) -> bool) -> f64 {
        let (floor, mut ages) = (&mut self.floor, Vec::new());
        while !is_done(floor) {
            assert!(floor.now < 300.0, "the avatar does not arrive");
            floor.run(0.0);
            let shown = floor.peer(FOLLOW).remote(LEAD).unwrap().time().unwrap();
            ages.push(floor.now - shown);
        }
        ages.sort_by(f64::total_cmp);
        ages[ages.len() * 99 / 100]
    }

    /// The seconds until everyone has it, and how much older poses were meanwhile.
    fn finish(mut self) -> (f64, f64) {
        let start = self.floor.now;
        let age = self.pose_age(|floor| {
            let mut wearers = floor.room.peers().filter_map(|peer| peer.remote(LEAD));
            wearers.all(|lead| lead.avatar_progress().is_none())
        });
        (self.floor.now - start, age - self.usual_age)
    }
}

#[test]
fn an_avatar_takes_what_the_line_has_and_poses_hardly_wait() {
    let mut failures = 0;
    // Megabits a second, megabytes and viewers; then the most seconds, and of added pose age.
    for (link, megabits, megabytes, viewers, limit) in [
        (Link::with_latency(0.1), 20.0, 15.0, 1, (22.0, 0.01)),
        (Link::with_latency(0.1), 20.0, 15.0, 7, (75.0, 0.05)),
        (Link::with_latency(0.01), 100.0, 15.0, 1, (13.0, 0.01)),
        (Link::with_latency(0.1), 4.0, 15.0, 1, (47.0, 0.04)),
        (Link::with_latency(0.1), 0.4, 1.0, 1, (35.0, 0.06)),
        (Link::with_latency(0.5), 5.0, 15.0, 1, (63.0, 0.09)),
        (Link::with_latency(1.5), 5.0, 5.0, 1, (77.0, 0.01)),
        (rough(0.2, 0.05, 0.0), 5.0, 5.0, 1, (25.0, 0.1)),
        (rough(0.2, 0.01, 0.02), 5.0, 2.0, 1, (38.0, 0.01)),
    ] {
        let (seconds, age) =
            Transfer::start(link, megabits * 1e6, (megabytes * 1e6) as usize, viewers).finish();
        let Link { latency, jitter, loss, .. } = link;
        println!(
            "{megabytes} MB to {viewers} at {megabits} Mbit/s, {latency} ± {jitter} s, loss \
             {loss}: {seconds:.1} s, poses {:.0} ms older",
            age * 1e3
        );
        failures += usize::from(seconds > limit.0 || age > limit.1);
    }
    assert_eq!(failures, 0);
}

#[test]
fn an_avatar_backs_off_when_the_line_narrows() {
    let mut transfer = Transfer::start(Link::with_latency(0.1), 8e6, 15_000_000, 1);
    transfer.floor.run(14.0);
    transfer.floor.room.set_bandwidth(LEAD, 2e6, 1.0);
    transfer.floor.run(10.0);
    let (seconds, age) = transfer.finish();
    assert!(seconds < 55.0 && age < 0.06, "{seconds} s, poses {age} s older");
}

#[test]
fn nothing_times_out_or_is_sent_twice_on_the_slowest_line() {
    for topology in TOPOLOGIES {
        let mut floor = Floor::new(topology, rough(limits::LATENCY, 0.1, 0.0)).with_couples(1, 0.0);
        floor.rate = 30.0;
        let is_trouble = |(_, event): &(_, Event)| {
            use net::Event::{FellSilent, Lost};
            matches!(event, Event::Left(_) | Event::Network(FellSilent(_) | Lost(_)))
        };
        floor.run(12.0);
        assert!(!floor.events.iter().any(is_trouble), "{:?}", floor.events);
        assert!(floor.shows_hold(LEAD, FOLLOW) && floor.shows_hold(FOLLOW, LEAD));
        let [lead, follow] = [LEAD, FOLLOW].map(|id| floor.peer(id).room_time());
        assert!((lead - follow).abs() < 0.1, "{lead} against {follow}");

        let before = floor.peer(LEAD).traffic().bytes_sent;
        floor.run(10.0);
        let idle = floor.peer(LEAD).traffic().bytes_sent - before;
        floor.peer(LEAD).set_state("score", Some(&[1; 16_000])).unwrap();
        floor.peer(LEAD).send(None, Delivery::Reliable, &[2; 16_000]).unwrap();
        floor.run(10.0);
        let extra = floor.peer(LEAD).traffic().bytes_sent - before - 2 * idle;
        assert!(extra < 36_000, "{extra} bytes for 32,000");
        assert!(floor.peer(FOLLOW).state("score").is_some());

        // As long as WebRTC may stall after a loss on such a line.
        floor.room.partition(&[LEAD]);
        floor.run(5.0);
        floor.room.partition(&[]);
        floor.run(2.0);
        assert!(floor.shows_hold(LEAD, FOLLOW) && floor.shows_hold(LEAD, LEAD));
    }
}

#[test]
fn a_leavers_last_messages_and_objects_arrive() {
    for topology in TOPOLOGIES {
        let mut floor = Floor::new(topology, rough(0.2, 0.05, 0.0)).with_couples(1, 0.0);
        floor.run(3.0);
        let lead = floor.peer(LEAD);
        let ball = Object::movable(Shape::sphere(0.1).unwrap());
        let ball = lead.objects_mut().spawn(ball, Default::default()).unwrap();
        lead.send(None, Delivery::Reliable, &[1; 60_000]).unwrap();
        lead.leave();
        floor.run(0.5);
        assert!(floor.happened(FOLLOW, Event::Left(LEAD)));
        assert!(floor.peer(FOLLOW).objects().get(ball).is_some(), "{topology:?}");
        assert_eq!(floor.peer(FOLLOW).messages().count(), 1);
    }
}

#[test]
fn heavy_jitter_is_not_taken_for_a_full_line() {
    let runs = [0, 1, 2, 3, 4, 5].map(|seed| {
        let mut link = rough(0.5, 0.3, 0.0);
        link.seed = seed;
        Transfer::start(link, 5e6, 2_000_000, 1).finish()
    });
    println!("seconds, and added pose age: {runs:.3?}");
    assert!(runs.iter().all(|&(seconds, _)| seconds < 32.0));
    // In any one run, the jitter alone moves the age by 20 ms either way.
    assert!(runs.iter().map(|&(_, age)| age).sum::<f64>() / 6.0 < 0.01);
}
