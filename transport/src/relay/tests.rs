//! The shipped configuration and the client, against a real `nats-server` on loopback.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use handfast_net::Outgoing;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;
use crate::Connection;

const PATIENCE: Duration = Duration::from_secs(10);

/// A cluster of one.
struct Node {
    server: Child,
    cluster: Cluster,
    port: u16,
    _folder: TempDir,
}

impl Node {
    /// Admits `players` to the room "hall".
    fn start(players: &[&Identity]) -> Self {
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        let mut cluster = Cluster::create(folder.path(), &[format!("127.0.0.1:{port}")]).unwrap();
        let keys: Vec<_> = players.iter().map(|player| player.public_key()).collect();
        cluster.admit("hall", &keys).unwrap();
        Self::run(cluster, port, folder)
    }

    fn run(cluster: Cluster, port: u16, folder: TempDir) -> Self {
        let mut server = Command::new("nats-server");
        server.args(["-c", "node-1.conf"]).current_dir(&folder).stderr(Stdio::piped());
        let mut node = Self { server: server.spawn().unwrap(), cluster, port, _folder: folder };
        let mut log = BufReader::new(node.server.stderr.as_mut().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("Server is ready")));
        node
    }

    fn options(&self) -> Options {
        Options { authority: Some(self.cluster.authority()), ..Options::default() }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn free_port() -> u16 {
    let ports = std::iter::repeat_with(|| TcpListener::bind("127.0.0.1:0").unwrap().local_addr());
    let route_is_free = |port: &u16| {
        port.checked_add(2000).is_some_and(|route| TcpListener::bind(("127.0.0.1", route)).is_ok())
    };
    ports.map(|socket| socket.unwrap().port()).find(route_is_free).unwrap()
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_player_can_neither_speak_for_another_nor_read_their_inbox() {
    let (player, other) = (Identity::generate(), Identity::generate());
    let node = Node::start(&[&player, &other]);
    let (events, mut reported) = mpsc::channel(16);
    let (address, me) = (node.cluster.address("hall").unwrap(), player.id());
    let login = login::connect(&address, player, &node.options(), events).await.unwrap();
    let (client, subjects) = (&login.client, Subjects::new("hall"));

    let mut far = client.subscribe(subjects.room()[0].clone()).await.unwrap();
    let _inbox = client.subscribe(subjects.inbox(other.id())).await.unwrap();
    for from in [other.id(), me] {
        let subject = subjects.of_packet(from, Recipient::Room, Delivery::Unreliable);
        client.publish(subject, "pose".into()).await.unwrap();
    }
    let first = timeout(PATIENCE, far.next()).await.unwrap().unwrap();
    assert_eq!(subject::parse(&first.subject), Some((me, Delivery::Unreliable)));

    let mut refusals = 0;
    while refusals < 2 {
        let event = timeout(PATIENCE, reported.recv()).await.unwrap().unwrap();
        refusals += u32::from(is_refusal(&event));
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_folder_that_version_0_1_wrote_still_admits_its_player() {
    let (folder, port) = (TempDir::new().unwrap(), free_port());
    // Certificates are made as they were then, and a private key does not belong in the repository.
    Cluster::create(folder.path(), &["127.0.0.1"]).unwrap();
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/released/relay");
    for file in fs::read_dir(released).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path()).unwrap();
        let text = text.replace("6222", "ROUTE").replace("4222", &port.to_string());
        let text = text.replace("ROUTE", &(port + 2000).to_string());
        fs::write(folder.path().join(file.file_name()), text).unwrap();
    }
    let player = Identity::load_or_create(folder.path().join("identity")).unwrap();
    let node = Node::run(Cluster::open(folder.path()).unwrap(), port, folder);
    let address = node.cluster.address("hall").unwrap();
    login::connect(&address, player, &node.options(), mpsc::channel(16).0).await.unwrap();
}

/// Passes connections on to `port`, and brings back at most 4 kB a second of each.
async fn slow_line(port: u16) -> Address {
    let line = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("nats://{}/hall", line.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((player, _)) = line.accept().await {
            let node = tokio::net::TcpStream::connect(("127.0.0.1", port)).await.unwrap();
            let (mut from_player, mut to_player) = player.into_split();
            let (mut from_node, mut to_node) = node.into_split();
            tokio::spawn(async move { tokio::io::copy(&mut from_player, &mut to_node).await });
            tokio::spawn(async move {
                let mut sip = [0; 200];
                while let Ok(count @ 1..) = from_node.read(&mut sip).await
                    && to_player.write_all(&sip[..count]).await.is_ok()
                {
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
            });
        }
    });
    address.parse().unwrap()
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_player_whose_line_falls_behind_starts_afresh() {
    let player = Identity::generate();
    let node = Node::start(&[&player]);
    let mut connection = Connection::join(&slow_line(node.port).await, &player, &node.options());
    let mut events = Vec::new();
    let play = async {
        while events.len() < 3 {
            // What one sends to the room comes back: here at five times what the line carries.
            let (to, delivery) = (Recipient::Room, Delivery::Unreliable);
            connection.send(Outgoing { to, delivery, bytes: &[0; 400] });
            events.extend(connection.poll());
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    _ = timeout(Duration::from_secs(30), play).await;
    let is_afresh = matches!(events[..], [Event::Joined, Event::Interrupted(_), Event::Joined]);
    assert!(is_afresh, "{events:?}");
}
