//! `handfast signal`: the server through which the players of a mesh find each other.

mod turn;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use handfast_transport::{
    Address, Certificate, Listing, Options, RoomRules, ServerOptions, SignalServer,
};

use crate::child::{ChildProcess, raise_file_limit};
use crate::interrupt::Interrupt;
use crate::output;

const EXAMPLES: &str = "Examples:
  handfast signal                                        for this machine only
  handfast signal --listen 0.0.0.0:3536                  for the local network
  handfast signal --public dance.example.org --turn      for the internet
  handfast signal --page web/dist/handfast.html          with the page for browsers
  handfast signal --room hall --room duet:2:swordfish
  handfast signal --list ws://127.0.0.1:3536";

/// Run a signalling server, through which players find each other
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The address and port to listen on [default: 127.0.0.1:3536, or 0.0.0.0 with --public]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// How players reach this server: a name or IP address, or a proxy's wss://HOST
    #[arg(long, value_name = "HOST[:PORT]")]
    public: Option<String>,
    /// Also run STUN and TURN, for players behind routers. Needs coturn
    #[arg(long, requires = "public", conflicts_with = "ice")]
    turn: bool,
    /// The UDP port for --turn
    #[arg(long, value_name = "PORT", default_value_t = 3478, requires = "turn")]
    turn_port: u16,
    /// A fixed room; may be repeated. Without any, players open rooms by joining them
    #[arg(long = "room", value_name = "NAME[:LIMIT[:SECRET]]", value_parser = room)]
    rooms: Vec<RoomRules>,
    /// A STUN or TURN server that you run yourself, such as turn:HOST:3478; may be repeated.
    /// TURN's shared secret is read from HANDFAST_TURN_SECRET
    #[arg(long, value_name = "URL")]
    ice: Vec<String>,
    /// For a TURN server with only fixed accounts: the user. Every player learns the password,
    /// which is read from HANDFAST_TURN_PASSWORD
    #[arg(long, value_name = "NAME", requires = "ice")]
    turn_user: Option<String>,
    /// Serve this page to browsers, which can then join the rooms. `npm run build` in web/ makes it
    #[arg(long, value_name = "FILE")]
    page: Option<PathBuf>,
    /// Speak wss://, with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// Do not serve, but print the public rooms of the server at this address
    #[arg(long, value_name = "URL", conflicts_with_all = ["listen", "public", "rooms", "ice", "cert", "page"])]
    list: Option<Address>,
    /// With --list, trust this PEM certificate in place of the public authorities
    #[arg(long, value_name = "FILE", requires = "list")]
    authority: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(address) = &args.list {
        return list(address, args.authority);
    }
    raise_file_limit();
    let interrupt = Interrupt::watch()?;
    let mut options = ServerOptions::default();
    options.rooms = args.rooms;
    options.page = args.page;
    options.certificate = args.cert.zip(args.key).map(|(chain, key)| Certificate::new(chain, key));
    options.listen = args.listen.unwrap_or(options.listen);
    if let Some(public) = &args.public {
        let (url, port) = public_url(public.trim(), options.listen.port(), &options);
        options.public = Some(url.parse::<Address>()?.with_room("lobby", None)?);
        ensure!(!url.starts_with("nats:"), "--public needs a host, or a ws:// or wss:// address");
        options.listen = args.listen.unwrap_or((Ipv4Addr::UNSPECIFIED, port).into());
    }
    let mut coturn = None;
    if let Some(public) = options.public.as_ref().filter(|_| args.turn) {
        let (process, ice) = turn::start(public.host(), args.turn_port)?;
        (coturn, options.ice) = (Some(process), ice);
    } else {
        options.ice.urls = args.ice;
        options.ice.secret = std::env::var("HANDFAST_TURN_SECRET").ok();
        options.ice.username = args.turn_user.unwrap_or_default();
        options.ice.password = std::env::var("HANDFAST_TURN_PASSWORD").unwrap_or_default();
    }
    let server = SignalServer::start(&options)?;

    let lobby = server.address();
    if options.rooms.is_empty() {
        output::print(format!("Join {lobby}, or any other room name"))?;
    }
    for room in &options.rooms {
        output::print(format!("Join {}", lobby.with_room(&room.name, room.secret.as_deref())?))?;
    }
    if options.page.is_some() {
        let site = lobby.to_string().replacen("ws", "http", 1);
        output::print(format!("In a browser, open {}", site.trim_end_matches(lobby.room())))?;
    }
    if args.turn {
        let (tcp, udp) = (server.local_addr().port(), args.turn_port);
        output::note(format_args!("let in TCP port {tcp}, and UDP ports {udp} and 49152 to 65535"));
    }
    output::note(format_args!("listening on {}; Ctrl-C stops", server.local_addr()));
    while !interrupt.has_come() {
        let ended = coturn.as_mut().and_then(ChildProcess::exit_status);
        if let Some(status) = ended.filter(|_| !interrupt.has_come()) {
            bail!("coturn has stopped: {status}");
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// The address that `--public` means, and the port to listen on unless one is given.
fn public_url(typed: &str, port: u16, options: &ServerOptions) -> (String, u16) {
    let scheme = if options.certificate.is_some() { "wss" } else { "ws" };
    match typed.rsplit_once(':').and_then(|(_, port)| port.parse().ok()) {
        _ if typed.contains("://") => (typed.to_owned(), port),
        Some(typed_port) => (format!("{scheme}://{typed}"), typed_port),
        None => (format!("{scheme}://{typed}:{port}"), port),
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
