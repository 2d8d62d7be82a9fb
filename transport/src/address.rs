//! Where a room is.

use std::{fmt, net::IpAddr, str::FromStr, time::Duration};

use handfast_net::Topology;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{Error, Refusal, identity::random, timeouts::is_too_slow};

const MAX_ADDRESS_BYTES: usize = 2048;
const MAX_ROOM_CHARS: usize = 64;

/// The address of a room, which is also the invitation to it.
///
/// | Form | Room |
/// | --- | --- |
/// | `ws://HOST:PORT/ROOM` | A WebRTC mesh, met through a [`SignalServer`](crate::SignalServer) |
/// | `wss://HOST:PORT/ROOM` | The same, with TLS to the server |
/// | `ws://HOST:PORT/ROOM?secret=TEXT` | A mesh that is unlisted, and closed without the secret |
/// | `nats://HOST:PORT/ROOM` | A room relayed by a [`Cluster`](crate::Cluster), always with TLS |
/// | `nats://HOST:PORT/ROOM?node=HOST:PORT` | The same, with further nodes of the cluster |
///
/// Without a room, the room is `lobby`. Room names ignore letter case. `Display` writes the whole
/// invitation, secret included; `Debug` and errors leave the secret out.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    url: Url,
    room: String,
}

impl Address {
    /// The room's name, in lower case.
    pub fn room(&self) -> &str {
        &self.room
    }

    /// How players in this room reach each other. A `Peer` must be set up for the same.
    pub fn topology(&self) -> Topology {
        if self.url.scheme() == "nats" { Topology::Relayed } else { Topology::Mesh }
    }

    /// The address of the room `name` on the same server, with the secret if one is given.
    pub fn with_room(&self, name: &str, secret: Option<&str>) -> Result<Self, Error> {
        let name = room_name(name)?;
        let mut url = self.url.clone();
        url.path_segments_mut().expect("an address has a host").clear().push(&name);
        if self.topology() == Topology::Mesh {
            url.set_query(None);
        }
        if let Some(secret) = secret {
            url.query_pairs_mut().append_pair("secret", secret);
        }
        url.as_str().parse()
    }

    /// A new room on the same signalling server, with a random name and secret. Joining it opens
    /// it, and its text is the invitation. A relay has no such rooms, and keeps its address.
    pub fn private_room(&self) -> Self {
        self.with_secret_room(&hex::encode(random::<4>()))
    }

    /// The same room with a new random secret. A relay has no secrets, and keeps its address.
    pub fn with_random_secret(&self) -> Self {
        self.with_secret_room(&self.room)
    }

    fn with_secret_room(&self, name: &str) -> Self {
        let room = self.with_room(name, Some(&hex::encode(random::<16>())));
        room.unwrap_or_else(|_| self.clone())
    }

    /// Whether only this machine or its local network can reach the server, judging by its name.
    pub fn is_local(&self) -> bool {
        match self.ip() {
            _ if self.is_loopback() => true,
            Some(IpAddr::V4(ip)) => ip.is_private() || ip.is_link_local(),
            Some(IpAddr::V6(ip)) => ip.is_unique_local() || ip.is_unicast_link_local(),
            None => !self.host().contains('.') || self.host().ends_with(".local"),
        }
    }

    /// The server's name or IP address. An IPv6 address is in brackets.
    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    fn ip(&self) -> Option<IpAddr> {
        self.host().trim_matches(['[', ']']).parse().ok()
    }

    pub(crate) fn secret(&self) -> Option<String> {
        self.values("secret").next()
    }

    /// Every `HOST:PORT` at which a relay may be reached.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = String> {
        std::iter::once(self.authority()).chain(self.values("node"))
    }

    /// `HOST:PORT`.
    pub(crate) fn authority(&self) -> String {
        let port = self.url.port_or_known_default().unwrap_or(crate::relay::DEFAULT_PORT);
        format!("{}:{port}", self.host())
    }

    pub(crate) fn is_wss(&self) -> bool {
        self.url.scheme() == "wss"
    }

    pub(crate) fn is_loopback(&self) -> bool {
        self.ip().map_or(self.host() == "localhost", |ip| ip.is_loopback())
    }

    /// The address as servers and logs may see it.
    pub(crate) fn without_secret(&self) -> &str {
        &self.url[..url::Position::AfterPath]
    }

    pub(crate) fn unreachable(&self, cause: impl fmt::Display) -> Error {
        Error::Unreachable { server: self.server(), cause: cause.to_string() }
    }

    /// Fails if this round trip to the server is beyond the limit.
    pub(crate) fn check_round_trip(&self, round_trip: Duration) -> Result<(), Error> {
        match is_too_slow(round_trip) {
            true => Err(Error::TooSlow { server: self.server(), round_trip }),
            false => Ok(()),
        }
    }

    fn server(&self) -> String {
        self.url[..url::Position::BeforePath].to_owned()
    }

    pub(crate) fn refused(&self, reason: Refusal) -> Error {
        Error::Refused { room: self.without_secret().to_owned(), reason }
    }

    fn values(&self, key: &'static str) -> impl Iterator<Item = String> {
        let pairs = self.url.query_pairs();
        pairs.filter(move |(k, _)| k.eq_ignore_ascii_case(key)).map(|(_, value)| value.into_owned())
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = crate::files::trimmed(text);
        check_length(text)?;
        let public = text.split('?').next().unwrap_or_default();
        let invalid = |cause: &str| Error::invalid(format!("address {public:?}"), cause);
        let expected = "expected ws://HOST:PORT/ROOM, wss://HOST/ROOM or nats://HOST:PORT/ROOM";

        let url = Url::parse(text).map_err(|error| invalid(&format!("{error}; {expected}")))?;
        let option = match url.scheme() {
            "ws" | "wss" if url.has_host() => "secret",
            "nats" if url.has_host() => "node",
            _ => return Err(invalid(expected)),
        };
        if url.fragment().is_some() {
            return Err(invalid("write # as %23"));
        }
        if url.query_pairs().any(|(k, value)| !k.eq_ignore_ascii_case(option) || value.is_empty()) {
            return Err(invalid(&format!("the only option of such an address is ?{option}=...")));
        }
        let room = match percent_decode_str(url.path().trim_matches('/')).decode_utf8() {
            Ok(name) if name.is_empty() => "lobby".to_owned(),
            Ok(name) => room_name(&name)?,
            Err(_) => return Err(invalid("the room's name is not UTF-8")),
        };
        let mut url = url;
        url.path_segments_mut().expect("an address has a host").clear().push(&room);
        // Escaping makes it longer, and the invitation that it gives must be readable too.
        check_length(url.as_str())?;
        Ok(Self { url, room })
    }
}

fn check_length(address: &str) -> Result<(), Error> {
    match address.len() <= MAX_ADDRESS_BYTES {
        true => Ok(()),
        false => Err(Error::invalid("address", format!("over {MAX_ADDRESS_BYTES} bytes long"))),
    }
}

/// The form in which room names are compared.
pub(crate) fn room_name(typed: &str) -> Result<String, Error> {
    let name = typed.trim().to_lowercase();
    let fits = (1..=MAX_ROOM_CHARS).contains(&name.chars().count());
    // URLs give a meaning to paths of dots alone.
    if !fits || name.contains(|c: char| c.is_control() || c == '/') || name == "." || name == ".." {
        let cause = format!("needs 1 to {MAX_ROOM_CHARS} printable characters, and no slash");
        let shown: String = typed.chars().take(MAX_ROOM_CHARS).collect();
        return Err(Error::invalid(format!("room name {shown:?}"), cause));
    }
    Ok(name)
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.url.as_str())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.without_secret())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn a_pasted_address_reads_like_the_clean_one() {
        let clean = parse("ws://localhost:3536/café au lait");
        assert_eq!(clean.room(), "café au lait");
        assert_eq!(parse("\u{feff} WS://LocalHost:3536/CAF%C3%89%20au%20Lait/\r\n"), clean);
        assert_eq!(parse(&clean.to_string()), clean);
    }

    #[test]
    fn the_scheme_chooses_the_topology() {
        assert_eq!(parse("wss://localhost").topology(), Topology::Mesh);
        let relayed = parse("nats://127.0.0.1/hall?node=127.0.0.1:4223");
        assert_eq!(relayed.topology(), Topology::Relayed);
        assert!(relayed.nodes().eq(["127.0.0.1:4222", "127.0.0.1:4223"]));
    }

    #[test]
    fn any_secret_survives_an_invitation_and_stays_out_of_messages() {
        let secret = "a&b=c #100%+ü";
        let invitation = parse("ws://[::1]:9").with_room("50% off?", Some(secret)).unwrap();
        let address = parse(&invitation.to_string());
        assert_eq!((address.room(), address.secret().as_deref()), ("50% off?", Some(secret)));
        assert!(!format!("{address:?} {}", address.refused(Refusal::WrongSecret)).contains('&'));
        assert!(!address.without_secret().contains("secret"));
    }

    #[test]
    fn a_private_room_is_new_each_time_and_on_the_same_server() {
        let server = parse("wss://dance.example.org/hall?secret=old");
        let [a, b] = [(); 2].map(|()| parse(&server.private_room().to_string()));
        assert!(a.room() != b.room() && a.secret() != b.secret());
        assert_eq!(a.secret().unwrap().len(), 32);
        assert_eq!(a.authority(), "dance.example.org:443");
        assert_eq!(server.with_random_secret().room(), "hall");
    }

    #[test]
    fn an_invitation_knows_whether_it_works_from_anywhere() {
        let is_local = |host| parse(&format!("ws://{host}:3536")).is_local();
        assert!(
            ["localhost", "192.168.1.2", "[fd00::1]", "studio.local"].into_iter().all(is_local)
        );
        assert!(!["203.0.113.1", "[2001:db8::1]", "example.org"].into_iter().any(is_local));
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("localhost:3536/room", "expected ws://"),
            ("http://localhost/room", "expected ws://"),
            ("ws://localhost:99999/room", "invalid port"),
            ("ws://localhost/a/b", "no slash"),
            ("ws://localhost/a%0Ab", "printable"),
            ("ws://localhost/a?secert=x", "?secret="),
            ("ws://localhost/a?secret=x#y", "%23"),
            ("nats://localhost/a?secret=x", "?node="),
            (&format!("ws://localhost/a?secret={}", "ü".repeat(500)), "over 2048 bytes"),
        ] {
            let error = text.parse::<Address>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
