//! `handfast signal`: the server through which the players of a mesh find each other.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use handfast_transport::{
    Address, Certificate, Listing, Options, RoomRules, ServerOptions, SignalServer,
};

use crate::output;

const EXAMPLES: &str = "Examples:
  handfast signal                            for this machine only
  handfast signal --listen 0.0.0.0:3536      for the local network
  handfast signal --room hall --room duet:2:swordfish
  handfast signal --list ws://127.0.0.1:3536";

/// Run a signalling server, through which players find each other
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDR", default_value_t = ServerOptions::default().listen)]
    listen: SocketAddr,
    /// A fixed room; may be repeated. Without any, players open rooms by joining them
    #[arg(long = "room", value_name = "NAME[:LIMIT[:SECRET]]", value_parser = room)]
    rooms: Vec<RoomRules>,
    /// A STUN or TURN server for players to use, such as turn:HOST:3478; may be repeated
    #[arg(long, value_name = "URL")]
    ice: Vec<String>,
    /// The user for the TURN servers. The password is read from HANDFAST_TURN_PASSWORD
    #[arg(long, value_name = "NAME", requires = "ice")]
    turn_user: Option<String>,
    /// Speak wss://, with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// Do not serve, but print the public rooms of the server at this address
    #[arg(long, value_name = "URL", conflicts_with_all = ["listen", "rooms", "ice", "cert"])]
    list: Option<Address>,
    /// With --list, trust this PEM certificate in place of the public authorities
    #[arg(long, value_name = "FILE", requires = "list")]
    authority: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(address) = &args.list {
        return list(address, args.authority);
    }
    let mut options = ServerOptions::default();
    options.listen = args.listen;
    options.rooms = args.rooms;
    options.certificate = args.cert.zip(args.key).map(|(chain, key)| Certificate::new(chain, key));
    options.ice.urls = args.ice;
    options.ice.username = args.turn_user.unwrap_or_default();
    options.ice.password = std::env::var("HANDFAST_TURN_PASSWORD").unwrap_or_default();
    let server = SignalServer::start(&options)?;

    let lobby = server.address();
    if options.rooms.is_empty() {
        output::print(format!("Join {lobby}, or any other room name"))?;
    }
    for room in &options.rooms {
        output::print(format!("Join {}", lobby.with_room(&room.name, room.secret.as_deref())?))?;
    }
    output::note(format_args!("listening on {}; Ctrl-C stops", server.local_addr()));
    loop {
        std::thread::park();
    }
}

fn list(address: &Address, authority: Option<PathBuf>) -> Result<()> {
    let mut options = Options::default();
    options.authority = authority;
    let mut listing = Listing::request(address, &options);
    let rooms = loop {
        match listing.poll() {
            Some(rooms) => break rooms?,
            None => std::thread::sleep(Duration::from_millis(10)),
        }
    };
    if rooms.is_empty() {
        output::note("no public room is open");
        return Ok(());
    }
    let rows = rooms.into_iter().map(|r| vec![r.name, format!("{} of {}", r.players, r.limit)]);
    output::print(output::table(&rows.collect::<Vec<_>>()))
}

fn room(text: &str) -> Result<RoomRules, &'static str> {
    let mut parts = text.splitn(3, ':');
    let mut room = RoomRules::new(parts.next().unwrap_or_default());
    if let Some(limit) = parts.next().filter(|limit| !limit.is_empty()) {
        room.limit = limit.parse().map_err(|_| "the limit after the name must be a number")?;
    }
    room.secret = parts.next().map(str::to_owned);
    Ok(room)
}
