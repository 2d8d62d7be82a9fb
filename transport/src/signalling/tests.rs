//! The server and its clients over loopback, without WebRTC.

use std::{fs, time::Duration};

use serde_json::json;
use tokio::net::{TcpListener, TcpStream};

use super::{
    client::ServerSocket,
    protocol::{Reply, Request, VERSION},
    *,
};
use crate::{Address, Certificate, Error, Identity, Options, Refusal};

fn start(change: impl FnOnce(&mut ServerOptions)) -> SignalServer {
    let mut options = ServerOptions::default();
    options.listen.set_port(0);
    change(&mut options);
    SignalServer::start(&options).unwrap()
}

fn room(server: &SignalServer, name: &str, secret: Option<&str>) -> Address {
    server.address().with_room(name, secret).unwrap()
}

async fn join(address: &Address) -> Result<ServerSocket, Error> {
    Ok(ServerSocket::join(address, &Identity::generate(), &Options::default()).await?.0)
}

fn refusal<T>(outcome: Result<T, Error>) -> Refusal {
    match outcome.err() {
        Some(Error::Refused { reason, .. }) => reason,
        other => panic!("not refused: {other:?}"),
    }
}

async fn list(server: &SignalServer) -> Vec<(String, usize, usize)> {
    let mut listing = Listing::request(&server.address(), &Options::default());
    loop {
        match listing.poll() {
            Some(rooms) => {
                return rooms.unwrap().into_iter().map(|r| (r.name, r.players, r.limit)).collect();
            }
            None => tokio::time::sleep(Duration::from_millis(5)).await,
        }
    }
}

#[tokio::test]
async fn players_meet_signal_and_part_within_their_room() {
    let ice = IceServers { urls: vec!["stun:127.0.0.1:3478".into()], ..Default::default() };
    let server = start(|options| options.ice = ice.clone());
    let (address, options) = (room(&server, "Café 50%", None), Options::default());
    let [a, b] = [(); 2].map(|()| Identity::generate());
    let (mut first, _) = ServerSocket::join(&address, &a, &options).await.unwrap();
    let mut outsider = join(&room(&server, "elsewhere", None)).await.unwrap();
    outsider.send(&Request::Signal { to: a.id(), signal: "lost".into() }).await.unwrap();

    let (mut second, welcome) = ServerSocket::join(&address, &b, &options).await.unwrap();
    let Reply::Welcome { others, limit: 32, ice: told, .. } = welcome else {
        panic!("{welcome:?}")
    };
    assert!(others.iter().map(|other| other.id).eq([a.id()]) && told == ice);
    assert!(matches!(first.reply().await, Ok(Reply::Arrived(other)) if other.id == b.id()));
    second.send(&Request::Signal { to: a.id(), signal: "hello".into() }).await.unwrap();
    assert_eq!(first.reply().await, Ok(Reply::Signal { from: b.id(), signal: "hello".into() }));
    drop(second);
    assert_eq!(first.reply().await, Ok(Reply::Left(b.id())));
}

#[tokio::test]
async fn the_first_player_sets_the_limit_and_secret_and_only_public_rooms_are_listed() {
    let server = start(|_| ());
    let duet = room(&server, "duet", None);
    let options = Options { limit: 2, ..Options::default() };
    let _first = ServerSocket::join(&duet, &Identity::generate(), &options).await.unwrap();
    let _second = join(&duet).await.unwrap();
    assert_eq!(refusal(join(&duet).await), Refusal::Full { limit: 2 });

    let _host = join(&room(&server, "private", Some("tango"))).await.unwrap();
    let _guest = join(&room(&server, "PRIVATE", Some("tango"))).await.unwrap();
    for secret in [None, Some("Tango")] {
        assert_eq!(refusal(join(&room(&server, "private", secret)).await), Refusal::WrongSecret);
    }
    assert_eq!(list(&server).await, [("duet".into(), 2, 2)]);
}

#[tokio::test]
async fn a_server_with_fixed_rooms_opens_no_others() {
    let closed = RoomRules { secret: Some("s".into()), ..RoomRules::new("closed") };
    let server = start(|options| options.rooms = vec![RoomRules::new("Hall"), closed]);
    assert_eq!(list(&server).await, [("hall".into(), 0, 32)]);
    assert_eq!(refusal(join(&room(&server, "other", None)).await), Refusal::NoSuchRoom);
    assert_eq!(refusal(join(&room(&server, "closed", None)).await), Refusal::WrongSecret);
    join(&room(&server, "closed", Some("s"))).await.unwrap();
}

#[tokio::test]
async fn a_returning_player_gets_their_place_back_in_a_full_room() {
    let server = start(|_| ());
    let (address, identity) = (server.address(), Identity::generate());
    let options = Options { limit: 1, ..Options::default() };
    let (mut before, _) = ServerSocket::join(&address, &identity, &options).await.unwrap();
    let _after = ServerSocket::join(&address, &identity, &options).await.unwrap();
    assert_eq!(refusal(before.reply().await), Refusal::Replaced);
    drop(before);
    assert_eq!(list(&server).await, [("lobby".into(), 1, 1)]);
}

#[tokio::test]
async fn a_proof_from_another_connection_is_refused() {
    let server = start(|_| ());
    let (_, earlier_challenge) = ServerSocket::open(&server.address(), None).await.unwrap();
    let (mut client, _) = ServerSocket::open(&server.address(), None).await.unwrap();
    let request = client.join_request(&Identity::generate(), &earlier_challenge, 2);
    client.send(&request).await.unwrap();
    assert_eq!(refusal(client.reply().await), Refusal::NotAdmitted);
}

#[tokio::test]
async fn a_proof_that_another_server_passes_on_is_refused_unless_that_is_our_own_proxy() {
    for is_ours in [false, true] {
        let front = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address: Address = format!("ws://{}", front.local_addr().unwrap()).parse().unwrap();
        let server = start(|options| options.public = is_ours.then(|| address.clone()));
        let mut back = TcpStream::connect(server.local_addr()).await.unwrap();
        tokio::spawn(async move {
            tokio::io::copy_bidirectional(&mut front.accept().await?.0, &mut back).await
        });
        let expected = (!is_ours).then(|| address.refused(Refusal::WrongServer));
        assert_eq!(join(&address).await.err(), expected);
    }
}

#[tokio::test]
async fn a_join_that_was_given_up_does_not_replace_the_next_one() {
    let (server, identity) = (start(|_| ()), Identity::generate());
    let (mut stale, challenge) = ServerSocket::open(&server.address(), None).await.unwrap();
    let (mut fresh, _) =
        ServerSocket::join(&server.address(), &identity, &Options::default()).await.unwrap();
    stale.send(&stale.join_request(&identity, &challenge, 2)).await.unwrap();
    assert_eq!(refusal(stale.reply().await), Refusal::Replaced);
    fresh.send(&Request::Ping).await.unwrap();
    assert_eq!(fresh.reply().await, Ok(Reply::Pong));
}

#[tokio::test]
async fn another_version_is_told_so() {
    let server = start(|_| ());
    let (mut client, _) = ServerSocket::open(&server.address(), None).await.unwrap();
    client.send(&json!({"version": 99, "request": {"Novelty": []}})).await.unwrap();
    assert_eq!(refusal(client.reply().await), Refusal::Version { server: VERSION, client: 99 });
}

#[tokio::test]
async fn garbage_an_oversized_message_or_a_flood_drops_only_its_sender() {
    let server = start(|_| ());
    let signal = |bytes| json!({"Signal": {"to": "01", "signal": "x".repeat(bytes)}});
    for (message, times) in [(json!([1, 2]), 1), (signal(20_000), 1), (signal(15_000), 400)] {
        let mut bystander = join(&server.address()).await.unwrap();
        let mut offender = join(&server.address()).await.unwrap();
        let Ok(Reply::Arrived(it)) = bystander.reply().await else { panic!("nobody arrived") };
        for _ in 0..times {
            if offender.send(&message).await.is_err() {
                break;
            }
        }
        // Replies are awaited for less time than an idle player may stay.
        while bystander.reply().await.unwrap() != Reply::Left(it.id) {}
        bystander.send(&Request::Ping).await.unwrap();
        assert_eq!(bystander.reply().await, Ok(Reply::Pong));
        drop(bystander);
        while !list(&server).await.is_empty() {}
    }
}

#[tokio::test]
async fn wss_needs_a_trusted_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let (chain, key) = (folder.path().join("chain.pem"), folder.path().join("key.pem"));
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(&chain, format!("\u{feff}{}", made.cert.pem().replace('\n', "\r\n"))).unwrap();
    fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    let server =
        start(|options| options.certificate = Some(Certificate { chain: chain.clone(), key }));
    assert!(server.address().to_string().starts_with("wss://"));

    let error = join(&server.address()).await.err().unwrap();
    assert!(error.to_string().contains("certificate"), "{error}");
    let options = Options { authority: Some(chain), ..Options::default() };
    ServerSocket::join(&server.address(), &Identity::generate(), &options).await.unwrap();
}

#[test]
fn bad_settings_stop_the_server_from_starting() {
    let running = start(|_| ());
    let taken = ServerOptions { listen: running.local_addr(), ..Default::default() };
    assert!(matches!(SignalServer::start(&taken), Err(Error::Listen { .. })));

    for url in ["http://127.0.0.1", "turn:127.0.0.1"] {
        let ice = IceServers { urls: vec![url.into()], ..Default::default() };
        let error = SignalServer::start(&ServerOptions { ice, ..taken.clone() }).unwrap_err();
        assert!(error.to_string().contains(url), "{error}");
    }
    drop(running);
    SignalServer::start(&taken).unwrap();
}

/// What the server answers to the first line of an HTTP request.
fn ask(server: &SignalServer, request: &str) -> String {
    let mut stream = std::net::TcpStream::connect(server.local_addr()).unwrap();
    std::io::Write::write_all(&mut stream, format!("{request} HTTP/1.1\r\n\r\n").as_bytes())
        .unwrap();
    std::io::read_to_string(stream).unwrap_or_default()
}

#[tokio::test]
async fn a_browser_gets_the_page_and_no_other_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "\u{feff}<!DOCTYPE html>é").unwrap();
    let server = start(|options| options.page = Some(file.path().into()));
    let page = ask(&server, "GET /?from=chat");
    assert!(
        page.starts_with("HTTP/1.1 200") && page.ends_with("\r\n\r\n<!DOCTYPE html>é"),
        "{page}"
    );
    assert_eq!(ask(&server, "HEAD /") + "<!DOCTYPE html>é", page);
    assert!(page.contains("Content-Length: 17\r\n"));
    for request in [&format!("GET {}", file.path().display()), "POST /"] {
        assert!(ask(&server, request).starts_with("HTTP/1.1 404"), "{request}");
    }
    assert_eq!(ask(&server, "not http at all"), "");
    assert!(join(&server.address()).await.is_ok());
    assert!(ask(&start(|_| {}), "GET /").contains("--page"));

    fs::write(&file, "handfast-identity 1").unwrap();
    let options = ServerOptions { page: Some(file.path().into()), ..ServerOptions::default() };
    assert!(SignalServer::start(&options).unwrap_err().to_string().contains("not a web page"));
}
