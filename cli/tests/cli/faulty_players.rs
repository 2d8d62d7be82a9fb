//! Two bots dance on while the other players of their room misbehave.

use std::thread::sleep;
use std::time::{Duration, Instant};

use handfast::ik::Skeleton;
use handfast::net::{self, AvatarOffer, AvatarRefusal, AvatarRights, PROTOCOL_VERSION};
use handfast::{Delivery, Input, Outgoing, Peer, PlayerId, Recipient, Settings};
use handfast_testnet::isolated;
use handfast_transport::{
    Address, Client, Connection, Event, Identity, Options, ServerOptions, SignalServer,
};
use tempfile::TempDir;

use crate::bots::{assert_hands_joined, last_sight, long_hold, text};
use crate::process::{PATIENCE, Process};
use crate::support::handfast;

/// Joins, and sends `packet` this many times to each of the two dancers.
fn send_to_all(address: &Address, packet: &[u8], times: usize) -> (PlayerId, Connection) {
    let identity = Identity::generate();
    let mut connection = Connection::join(address, &identity, &Options::default());
    let (deadline, mut met) = (Instant::now() + PATIENCE, 0);
    while met < 2 {
        assert!(Instant::now() < deadline, "met {met} of the two dancers");
        let Some(Event::Connected(player)) = connection.poll() else {
            sleep(Duration::from_millis(1));
            continue;
        };
        let (to, delivery) = (Recipient::Player(player), Delivery::Reliable);
        (0..times).for_each(|_| connection.send(Outgoing { to, delivery, bytes: packet }));
        met += 1;
    }
    (identity.id(), connection)
}

/// Joins in an avatar that is too large, and stays until told so.
fn wear_too_much(address: &Address) -> PlayerId {
    let identity = Identity::generate();
    let mut peer = Peer::new(identity.id(), &Skeleton::mannequin(), Settings::default());
    let limit = peer.network_settings().avatar_limit;
    let file = vec![0; limit as usize + 1];
    peer.set_avatar(
        &Skeleton::mannequin(),
        Some(AvatarOffer::file(file, AvatarRights::Redistributable).unwrap()),
    );
    let mut client = Client::join(address, &identity, &Options::default());
    let (start, mut refusals) = (Instant::now(), 0);
    while refusals < 2 {
        assert!(start.elapsed() < PATIENCE);
        let now = start.elapsed().as_secs_f64();
        client.receive(now, &mut peer).for_each(drop);
        peer.step(now, &Input::default());
        client.send(&mut peer);
        for event in peer.events() {
            if let handfast::Event::Network(net::Event::AvatarRefused { reason, .. }) = event {
                assert_eq!(*reason, AvatarRefusal::TooLarge { limit });
                refusals += 1;
            }
        }
        sleep(Duration::from_millis(10));
    }
    client.leave(&mut peer);
    identity.id()
}

#[test]
#[ignore = "needs root and iproute2"]
fn each_fault_costs_one_log_line_and_the_dance_goes_on() {
    isolated(|| {
        let server = SignalServer::start(&ServerOptions::default()).unwrap();
        let (address, folder) = (server.address(), TempDir::new().unwrap());
        let (scene, trace) = (long_hold(&folder, &[]), folder.path().join("trace"));
        let bot = |options: &[&str]| {
            Process::start(
                handfast().args(["bot", &address.to_string(), text(&scene)]).args(options),
            )
        };
        let mut a = bot(&["--player", "a", "--trace", text(&trace)]);
        let mut b = bot(&["--player", "b"]);
        a.wait_for("holding");
        b.wait_for("holding");

        let greeting = [&b"\xffHF"[..], &(PROTOCOL_VERSION + 1).to_le_bytes()].concat();
        let mut offenders = Vec::new();
        for (packet, times, complaint) in [
            (&[0xa5; 300][..], 200, "corrupt packet"),
            (&greeting, 5, "speaks version"),
            (&[0; 60_000], 5, "oversized packet"),
            (&[0xa5], 3000, "corrupt packet"),
        ] {
            let (offender, connection) = send_to_all(&address, packet, times);
            b.wait_for(complaint);
            connection.leave();
            offenders.push(offender);
        }
        offenders.push(wear_too_much(&address));

        assert_hands_joined(&last_sight(a, &trace));
        let said = b.interrupt();
        for offender in offenders {
            assert_eq!(said.matches(&offender.to_string()).count(), 1, "{offender}:\n{said}");
        }
    });
}
