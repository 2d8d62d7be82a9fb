//! The files from which `nats-server` runs a relay.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    net::IpAddr,
    path::{Path, PathBuf},
};

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    DEFAULT_PORT,
    login::{login_scope, user_key},
    subject::Subjects,
};
use crate::{Address, Error, Identity, PublicKey, address::room_name, files};

const ROSTER_FILE: &str = "cluster.json";
/// Version 1 differs only in its `players.conf`, whose keys were not blinded.
const ROSTER_VERSION: u32 = 2;
/// Nodes reach each other this far above the port that players use, as is usual for NATS.
const ROUTE_PORT_OFFSET: u16 = 2000;

/// A folder that holds a relay's configuration: its nodes, its certificates, and who is admitted
/// to which room.
///
/// The folder contains the nodes' private key. Players need only its
/// [`authority`](Self::authority) file.
#[derive(Clone, Debug)]
pub struct Cluster {
    folder: PathBuf,
    roster: Roster,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Roster {
    version: u32,
    nodes: Vec<Node>,
    rooms: Admissions,
}

/// The admitted keys, by room.
type Admissions = BTreeMap<String, BTreeSet<PublicKey>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Node {
    host: String,
    port: u16,
}

impl Cluster {
    /// Writes a new cluster that admits nobody. Each of `nodes` is a `HOST:PORT` as players will
    /// reach it; a node also uses the port 2,000 above that.
    pub fn create(folder: impl Into<PathBuf>, nodes: &[impl AsRef<str>]) -> Result<Self, Error> {
        let folder = folder.into();
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::file(&folder, "not empty; a new cluster needs a folder of its own"));
        }
        let nodes: Vec<_> =
            nodes.iter().map(|n| Node::parse(n.as_ref())).collect::<Result<_, _>>()?;
        if nodes.is_empty() || (1..nodes.len()).any(|i| nodes[..i].contains(&nodes[i])) {
            return Err(Error::invalid("nodes", "need at least one, and each only once"));
        }
        let roster = Roster { version: ROSTER_VERSION, nodes, rooms: BTreeMap::new() };
        let cluster = Self { folder, roster };

        let hosts = cluster.roster.nodes.iter().map(|node| node.name().to_owned()).collect();
        for (name, pem) in certificates(hosts).map_err(|error| Error::invalid("nodes", error))? {
            cluster.write(name, &pem)?;
        }

        for (index, node) in cluster.roster.nodes.iter().enumerate() {
            let config = node.config(index + 1, &cluster.roster.nodes);
            cluster.write(&format!("node-{}.conf", index + 1), &config)?;
        }
        cluster.save()?;
        Ok(cluster)
    }

    /// Reads a folder that [`create`](Self::create) wrote, and updates one of an earlier version.
    pub fn open(folder: impl Into<PathBuf>) -> Result<Self, Error> {
        let mut cluster = Self::read(folder.into())?;
        if cluster.roster.version < ROSTER_VERSION {
            cluster.change(|_| ())?;
        }
        Ok(cluster)
    }

    fn read(folder: PathBuf) -> Result<Self, Error> {
        let path = folder.join(ROSTER_FILE);
        let roster: Roster = serde_json::from_str(&files::read_text(&path)?)
            .map_err(|error| Error::file(&path, error))?;
        if !(1..=ROSTER_VERSION).contains(&roster.version) || roster.nodes.is_empty() {
            return Err(Error::file(&path, "expected version 1 or 2, with at least one node"));
        }
        Ok(Self { folder, roster })
    }

    /// Lets these players into `room`. Running nodes need to reload their configuration.
    pub fn admit(&mut self, room: &str, players: &[PublicKey]) -> Result<(), Error> {
        let room = room_name(room)?;
        self.change(|rooms| rooms.entry(room).or_default().extend(players))
    }

    /// Puts these players out of `room`. Running nodes need to reload their configuration.
    pub fn revoke(&mut self, room: &str, players: &[PublicKey]) -> Result<(), Error> {
        let room = room_name(room)?;
        self.change(|rooms| rooms.entry(room).or_default().retain(|key| !players.contains(key)))
    }

    /// The invitation to `room`, which names every node.
    pub fn address(&self, room: &str) -> Result<Address, Error> {
        let nodes: Vec<_> =
            self.roster.nodes.iter().map(|n| format!("{}:{}", n.host, n.port)).collect();
        let others: Vec<_> = nodes[1..].iter().map(|node| format!("node={node}")).collect();
        let query = if others.is_empty() { "" } else { "?" };
        format!("nats://{}{query}{}", nodes[0], others.join("&"))
            .parse::<Address>()?
            .with_room(room, None)
    }

    /// The certificate that players trust, for [`Options::authority`](crate::Options::authority).
    pub fn authority(&self) -> PathBuf {
        self.folder.join("authority.pem")
    }

    /// The file that changes when players are admitted or put out.
    pub fn players_file(&self) -> PathBuf {
        self.folder.join("players.conf")
    }

    /// The folder, which `nats-server` must run in.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// How many nodes there are. Node N, counting from 1, is configured by `node-N.conf`.
    pub fn nodes(&self) -> usize {
        self.roster.nodes.len()
    }

    fn change(&mut self, change: impl FnOnce(&mut Admissions)) -> Result<(), Error> {
        // Read again under a lock, so that two programs cannot undo each other's changes.
        let path = self.folder.join("cluster.lock");
        let lock = File::create(&path).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(|error| Error::file(&path, error))?;
        *self = Self::read(self.folder.clone())?;
        self.roster.version = ROSTER_VERSION;
        change(&mut self.roster.rooms);
        self.roster.rooms.retain(|_, admitted| !admitted.is_empty());
        self.save()
    }

    fn save(&self) -> Result<(), Error> {
        let roster = serde_json::to_string_pretty(&self.roster).expect("all keys are text");
        if roster.len() as u64 > files::MAX_TEXT_BYTES {
            return Err(Error::file(
                &self.folder.join(ROSTER_FILE),
                "would admit too many players",
            ));
        }
        let permissions = self.roster.permissions(&login_scope(&self.authority())?);
        files::replace(&self.players_file(), permissions.as_bytes())?;
        self.write(ROSTER_FILE, &roster)
    }

    fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        files::replace(&self.folder.join(name), text.as_bytes())
    }
}

impl Roster {
    /// Each player may publish under their own id, and hear the streams and their own inbox.
    fn permissions(&self, scope: &blake3::Hash) -> String {
        let mut users = BTreeMap::<PublicKey, (Vec<String>, Vec<String>)>::new();
        for (room, admitted) in &self.rooms {
            let subjects = Subjects::new(room);
            for key in admitted {
                let (publish, subscribe) = users.entry(*key).or_default();
                publish.push(subjects.all_from(key.id()));
                subscribe.extend(subjects.all_for(key.id()));
            }
        }
        let mut lines = vec![
            format!("# Written from {ROSTER_FILE}; changes made here are lost."),
            "authorization {\n  timeout: 20\n  users: [".to_owned(),
            "    # Nobody has this key. With no user at all, NATS would let everyone in."
                .to_owned(),
            format!("    {{nkey: {}}}", user_key(Identity::generate().public_key(), scope)),
        ];
        lines.extend(users.into_iter().map(|(key, (publish, subscribe))| {
            let permissions = format!("publish: {publish:?}, subscribe: {subscribe:?}");
            format!("    {{nkey: {}, permissions: {{{permissions}}}}}", user_key(key, scope))
        }));
        lines.join("\n") + "\n  ]\n}\n"
    }
}

impl Node {
    fn parse(text: &str) -> Result<Self, Error> {
        let invalid = |cause| Error::invalid(format!("node {text:?}"), cause);
        let url = Url::parse(&format!("nats://{}", files::trimmed(text))).ok();
        let url = url.filter(|url| url[url::Position::BeforePath..].is_empty());
        let plain = |host: &&str| host.chars().all(|c| c.is_alphanumeric() || ".-:[]".contains(c));
        let host = url.as_ref().and_then(Url::host_str).filter(plain);
        let host = host.ok_or_else(|| invalid("expected HOST:PORT"))?.to_lowercase();
        match url.and_then(|url| url.port()).unwrap_or(DEFAULT_PORT) {
            port if (1..=u16::MAX - ROUTE_PORT_OFFSET).contains(&port) => Ok(Self { host, port }),
            _ => Err(invalid("the port must be 1 to 63535")),
        }
    }

    /// The host as a certificate names it.
    fn name(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }

    fn config(&self, number: usize, all: &[Node]) -> String {
        let is_local =
            self.name().parse().map_or(self.host == "localhost", |ip: IpAddr| ip.is_loopback());
        let listen = if is_local { &self.host } else { "0.0.0.0" };
        let route = |node: &Node| format!("nats://{}:{}", node.host, node.port + ROUTE_PORT_OFFSET);
        let routes: Vec<_> = all.iter().filter(|node| *node != self).map(route).collect();
        include_str!("node.conf")
            .replace("$NUMBER", &number.to_string())
            .replace("$PLAYER_SOCKET", &format!("{listen}:{}", self.port))
            .replace("$ROUTE_SOCKET", &format!("{listen}:{}", self.port + ROUTE_PORT_OFFSET))
            .replace("$ROUTES", &format!("{routes:?}"))
    }
}

/// An authority and one certificate from it for all `hosts`, by file name. The authority's key is
/// not kept, so nothing else can ever be signed with it.
fn certificates(hosts: Vec<String>) -> Result<[(&'static str, String); 3], rcgen::Error> {
    let (authority_key, node_key) = (KeyPair::generate()?, KeyPair::generate()?);
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "Handfast relay authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    let mut node = CertificateParams::new(hosts)?;
    node.distinguished_name.push(DnType::CommonName, "Handfast relay");
    node.extended_key_usages =
        vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    let authority_pem = authority.self_signed(&authority_key)?.pem();
    let node_pem = node.signed_by(&node_key, &Issuer::new(authority, authority_key))?.pem();
    Ok([
        ("authority.pem", authority_pem),
        ("node.pem", node_pem),
        ("node.key", node_key.serialize_pem()),
    ])
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn admissions_from_two_programs_add_up_and_can_be_taken_back() {
        let folder = tempfile::tempdir().unwrap();
        let mut first = Cluster::create(folder.path(), &["127.0.0.1:4301", "[::1]"]).unwrap();
        let mut second = Cluster::open(folder.path()).unwrap();
        let [a, b] = [(); 2].map(|()| Identity::generate().public_key());
        let admitted = |cluster: &Cluster| {
            let text = fs::read_to_string(cluster.players_file()).unwrap();
            [a, b].map(|key| text.contains(&Subjects::new("hall").all_from(key.id())))
        };
        first.admit("Hall", &[a]).unwrap();
        second.admit("hall", &[b]).unwrap();
        assert_eq!(admitted(&first), [true, true]);
        first.revoke("HALL", &[a]).unwrap();
        assert_eq!(admitted(&first), [false, true]);
        assert!(first.address("hall").unwrap().nodes().eq(["127.0.0.1:4301", "[::1]:4222"]));
    }

    #[test]
    fn a_cluster_overwrites_nothing_and_takes_only_hosts_as_nodes() {
        let folder = tempfile::tempdir().unwrap();
        for node in ["", "a\"b:1", "localhost:65000", "localhost:1/room", "a b"] {
            assert!(matches!(Cluster::create(folder.path(), &[node]), Err(Error::Invalid { .. })));
        }
        fs::write(folder.path().join("node.key"), "precious").unwrap();
        assert!(matches!(Cluster::create(folder.path(), &["localhost"]), Err(Error::File { .. })));
    }
}
