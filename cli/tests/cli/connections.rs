//! `Connection` over real sockets, with several players in one process.

use std::net::TcpListener;
use std::process::Command;
use std::time::{Duration, Instant};

use handfast::net::{
    Delivery, Outgoing, PlayerId, Recipient, Region, Stream, Subscription, limits,
};
use handfast_testnet::isolated;
use handfast_transport::{
    Address, Cluster, Connection, Error, Event, Identity, Options, Refusal, ServerOptions,
    SignalServer,
};

use crate::process::{PATIENCE, Process};

struct Player {
    id: PlayerId,
    connection: Connection,
}

impl Player {
    fn join(address: &Address, identity: &Identity, options: &Options) -> Self {
        Self { id: identity.id(), connection: Connection::join(address, identity, options) }
    }

    fn new(address: &Address) -> Self {
        Self::join(address, &Identity::generate(), &Options::default())
    }

    /// Skips events until `pick` takes one.
    #[track_caller]
    fn wait<T>(&mut self, mut pick: impl FnMut(&Event) -> Option<T>) -> T {
        let (deadline, mut skipped) = (Instant::now() + PATIENCE, Vec::new());
        while Instant::now() < deadline {
            match self.connection.poll() {
                Some(event) => match pick(&event) {
                    Some(picked) => return picked,
                    None if matches!(event, Event::Packet(_)) => {}
                    None => skipped.push(event),
                },
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        }
        panic!("waited too long, after {skipped:?}");
    }

    #[track_caller]
    fn expect(&mut self, wanted: Event) {
        self.wait(|event| (*event == wanted).then_some(()));
    }

    #[track_caller]
    fn failure(&mut self) -> Error {
        self.wait(|event| if let Event::Failed(error) = event { Some(error.clone()) } else { None })
    }

    #[track_caller]
    fn packet(&mut self) -> (PlayerId, Vec<u8>) {
        self.wait(
            |e| if let Event::Packet(p) = e { Some((p.from, p.bytes.to_vec())) } else { None },
        )
    }

    fn send(&mut self, to: Recipient, delivery: Delivery, bytes: &[u8]) {
        self.connection.send(Outgoing { to, delivery, bytes });
    }

    #[track_caller]
    fn reach(&mut self, other: &mut Player, bytes: &[u8]) {
        self.send(Recipient::Player(other.id), Delivery::Reliable, bytes);
        assert_eq!(other.packet(), (self.id, bytes.to_vec()));
    }
}

fn meet(a: &mut Player, b: &mut Player) {
    a.expect(Event::Connected(b.id));
    b.expect(Event::Connected(a.id));
}

fn serve() -> SignalServer {
    SignalServer::start(&ServerOptions::default()).unwrap()
}

fn is_refusal(error: Error, wanted: Refusal) -> bool {
    matches!(error, Error::Refused { reason, .. } if reason == wanted)
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_room_outlives_its_host_and_takes_newcomers_when_a_server_is_back() {
    isolated(|| {
        let server = serve();
        let address = server.address().with_room("duet", Some("tango")).unwrap();
        let (mut a, mut b) = (Player::new(&address), Player::new(&address));
        meet(&mut a, &mut b);
        a.reach(&mut b, &[7; limits::RELIABLE_PACKET]);

        drop(server);
        a.wait(|event| matches!(event, Event::Interrupted(_)).then_some(()));
        // Longer than a link may be silent, so this also shows that an idle one is kept alive.
        std::thread::sleep(Duration::from_secs(4));
        b.reach(&mut a, b"still here");

        let (_server, restarted) = (serve(), Instant::now());
        let mut c = Player::new(&address);
        for old in [&mut a, &mut b] {
            old.wait(|event| match event {
                Event::Connected(id) if *id == c.id => Some(()),
                Event::Connected(_) | Event::Disconnected(_) => panic!("a sound link was touched"),
                _ => None,
            });
        }
        assert!(restarted.elapsed() < Duration::from_secs(5));
        a.reach(&mut c, b"welcome");

        let leaver = b.id;
        b.send(Recipient::Player(a.id), Delivery::Reliable, b"goodbye");
        b.connection.leave();
        assert_eq!(a.packet(), (leaver, b"goodbye".to_vec()));
        a.expect(Event::Disconnected(leaver));
    });
}

#[test]
#[ignore = "needs root and iproute2"]
fn an_identity_that_joins_again_is_the_same_player() {
    isolated(|| {
        let server = serve();
        let (address, identity) = (server.address(), Identity::generate());
        let mut friend = Player::new(&address);
        let mut before = Player::join(&address, &identity, &Options::default());
        meet(&mut friend, &mut before);

        let mut after = Player::join(&address, &identity, &Options::default());
        assert!(is_refusal(before.failure(), Refusal::Replaced));
        meet(&mut friend, &mut after);
        after.reach(&mut friend, b"me again");
    });
}

#[test]
#[ignore = "needs root and iproute2"]
fn an_oversized_packet_cuts_off_its_sender_and_nobody_else() {
    isolated(|| {
        let server = serve();
        let (mut a, mut b) = (Player::new(&server.address()), Player::new(&server.address()));
        meet(&mut a, &mut b);
        let mut offender = Player::new(&server.address());
        meet(&mut a, &mut offender);

        offender.send(Recipient::Player(a.id), Delivery::Reliable, &[0; 60_000]);
        a.wait(|event| match event {
            Event::Packet(_) => panic!("it was delivered"),
            event => (*event == Event::Disconnected(offender.id)).then_some(()),
        });
        b.reach(&mut a, b"dancing on");
    });
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_server_that_never_answers_is_reported() {
    isolated(|| {
        let mute = TcpListener::bind("127.0.0.1:0").unwrap();
        for scheme in ["ws", "nats"] {
            let address = format!("{scheme}://{}", mute.local_addr().unwrap()).parse().unwrap();
            let start = Instant::now();
            assert!(matches!(Player::new(&address).failure(), Error::Unreachable { .. }));
            assert!(start.elapsed() < Duration::from_secs(10));
        }
    });
}

/// A relay of one node, which admits `players` to the room `hall`.
fn relay(players: &[&Identity]) -> (tempfile::TempDir, Cluster, Options, Process) {
    let folder = tempfile::tempdir().unwrap();
    let mut cluster = Cluster::create(folder.path(), &["127.0.0.1:4222"]).unwrap();
    cluster.admit("hall", &players.iter().map(|p| p.public_key()).collect::<Vec<_>>()).unwrap();
    let mut options = Options::default();
    options.authority = Some(cluster.authority());
    let mut command = Command::new("nats-server");
    let mut node = Process::start(command.args(["-c", "node-1.conf"]).current_dir(folder.path()));
    node.wait_for("Server is ready");
    (folder, cluster, options, node)
}

#[test]
#[ignore = "needs root, iproute2 and nats-server"]
fn a_relay_gives_everyone_the_far_stream_and_subscribers_the_near_one() {
    isolated(|| {
        let identities = [(); 3].map(|()| Identity::generate());
        let (_folder, cluster, options, _node) = relay(&identities.each_ref());
        let [mut dancer, mut near, mut far] = identities.map(|identity| {
            let mut player = Player::join(&cluster.address("hall").unwrap(), &identity, &options);
            player.expect(Event::Joined);
            player
        });
        let [here, there] = [-1, 1].map(|x| Recipient::Region(Region { x, z: 0 }));
        let all = [Recipient::Near, Recipient::Far, here, there];
        for to in all {
            let stream: Stream = to.stream(dancer.id).unwrap();
            for change in [Subscription::Start(stream), Subscription::Stop(stream)] {
                near.connection.subscribe(change);
                // Once this has arrived, the node has seen the change.
                near.reach(&mut dancer, b"changed");
                all.iter()
                    .for_each(|&it| dancer.send(it, Delivery::Reliable, &[u8::from(it == to)]));
                if change == Subscription::Start(stream) {
                    assert_eq!(near.packet(), (dancer.id, vec![1]));
                }
                dancer.send(Recipient::Room, Delivery::Reliable, b"all");
                for listener in [&mut near, &mut far] {
                    assert_eq!(listener.packet(), (dancer.id, b"all".to_vec()));
                }
            }
        }
    });
}

#[test]
#[ignore = "needs root, iproute2 and nats-server"]
fn a_relay_lets_in_only_those_admitted_and_is_believed_only_with_its_certificate() {
    isolated(|| {
        let (member, stranger) = (Identity::generate(), Identity::generate());
        for admitted in [&[][..], &[&member]] {
            let (_folder, cluster, options, _node) = relay(admitted);
            let [hall, vault] = ["hall", "vault"].map(|room| cluster.address(room).unwrap());
            for (address, identity) in [(&hall, &stranger), (&vault, &member)] {
                let error = Player::join(address, identity, &options).failure();
                assert!(is_refusal(error.clone(), Refusal::NotAdmitted), "{error}");
            }
            let error = Player::join(&hall, &member, &Options::default()).failure();
            assert!(error.to_string().contains("certificate"), "{error}");
        }
    });
}
