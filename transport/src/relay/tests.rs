//! The shipped permissions, against a real `nats-server` on loopback.

use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use super::*;

struct Node(Child);

impl Drop for Node {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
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
    let folder = tempfile::tempdir().unwrap();
    let node = format!("127.0.0.1:{}", free_port());
    let mut cluster = Cluster::create(folder.path(), &[node]).unwrap();
    let (player, other) = (Identity::generate(), Identity::generate());
    cluster.admit("hall", &[player.public_key(), other.public_key()]).unwrap();
    let mut server = Command::new("nats-server");
    server.args(["-c", "node-1.conf"]).current_dir(&folder).stderr(Stdio::piped());
    let mut node = Node(server.spawn().unwrap());
    let mut log = BufReader::new(node.0.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("Server is ready")));

    let options = Options { authority: Some(cluster.authority()), ..Options::default() };
    let (incidents, mut reported) = mpsc::channel(16);
    let (address, me) = (cluster.address("hall").unwrap(), player.id());
    let login = login::connect(&address, player, &options, incidents).await.unwrap();
    let (client, subjects) = (&login.client, Subjects::new("hall"));

    let mut far = client.subscribe(subjects.far()).await.unwrap();
    let _inbox = client.subscribe(subjects.inbox(other.id())).await.unwrap();
    for from in [other.id(), me] {
        let subject = subjects.of_packet(from, Recipient::Far, Delivery::Unreliable);
        client.publish(subject, "pose".into()).await.unwrap();
    }
    let first = timeout(JOIN_TIMEOUT, far.next()).await.unwrap().unwrap();
    assert_eq!(subject::parse(&first.subject), Some((me, Delivery::Unreliable)));

    let mut refusals = 0;
    while refusals < 2 {
        let incident = timeout(JOIN_TIMEOUT, reported.recv()).await.unwrap().unwrap();
        refusals += u32::from(is_refusal(&incident));
    }
}
