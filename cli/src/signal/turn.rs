//! Running coturn beside the signalling server.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use handfast_transport::{IceServers, lan_address};

use crate::child::ChildProcess;

const START_TIMEOUT: Duration = Duration::from_secs(20);
/// A STUN binding request with no attributes: type, length, magic number and any 12 bytes.
const STUN_REQUEST: &[u8; 20] = b"\x00\x01\x00\x00\x21\x12\xa4\x42handfast-up?";

/// Starts coturn on `port` for players who reach this machine as `host`, and returns what to tell
/// them.
pub fn start(host: &str, port: u16) -> Result<(ChildProcess, IceServers)> {
    let (public, local) = addresses(host)?;
    // coturn would share a port with another coturn, and half of all logins would fail.
    UdpSocket::bind((local, port)).with_context(|| {
        format!("cannot use UDP port {port} for TURN; stop the coturn service, or give --turn-port")
    })?;
    let ice = IceServers::with_new_secret(&format!("{host}:{port}"));
    let secret = ice.secret.as_deref().unwrap_or_default();
    let mut config = include_str!("turnserver.conf").to_owned();
    config += &format!("listening-port={port}\nlistening-ip={local}\nrelay-ip={local}\n");
    config += &format!("static-auth-secret={secret}\n");
    if public != local {
        config += &format!("external-ip={public}/{local}\n");
    }

    // coturn reads the file only as it starts, so the secret does not stay on disk.
    let folder = tempfile::tempdir()?;
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    std::io::Write::write_all(&mut file, config.as_bytes())?;
    let log = if log::log_enabled!(log::Level::Debug) { Stdio::inherit() } else { Stdio::null() };
    let mut command = Command::new("turnserver");
    command.arg("-c").arg(file.path()).current_dir(&folder).stdout(log);
    let mut coturn = ChildProcess::spawn(&mut command)
        .context("cannot run turnserver; install coturn and put it on the PATH")?;
    wait_until_ready(&mut coturn, (local, port).into())?;
    Ok((coturn, ice))
}

/// The IPv4 address that players see, and the one on this machine. They differ behind a 1:1 NAT.
fn addresses(host: &str) -> Result<(IpAddr, IpAddr)> {
    let mut sockets =
        format!("{host}:0").to_socket_addrs().with_context(|| format!("cannot look up {host}"))?;
    let public = sockets.find(SocketAddr::is_ipv4);
    let public = public.with_context(|| format!("TURN needs an IPv4 address; {host} has none"))?;
    let is_own = UdpSocket::bind(public).is_ok();
    ensure!(
        !public.ip().is_loopback(),
        "here {host} means loopback, which players cannot reach; give --public the public IP address"
    );
    let local = if is_own { Some(public.ip()) } else { lan_address() };
    Ok((public.ip(), local.context("this machine has no network")?))
}

fn wait_until_ready(coturn: &mut ChildProcess, server: SocketAddr) -> Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    socket.set_read_timeout(Some(Duration::from_millis(100)))?;
    let start = Instant::now();
    while start.elapsed() < START_TIMEOUT && coturn.exit_status().is_none() {
        socket.send_to(STUN_REQUEST, server)?;
        if socket.recv_from(&mut [0; 512]).is_ok() {
            return Ok(());
        }
    }
    bail!("coturn has not started; HANDFAST_LOG=debug shows its log")
}
