//! This machine's addresses and file descriptors, and first contact with a server.

use std::{
    net::{IpAddr, Ipv4Addr, UdpSocket},
    time::{Duration, Instant},
};

use tokio::{
    net::{TcpStream, lookup_host},
    time::timeout,
};

use crate::{Address, Error, timeouts::CONNECT_TIMEOUT};

/// Enough for the async runtime, a server connection and a link.
const SPARE_DESCRIPTORS: usize = 12;

/// The addresses at which other machines may reach this one.
pub(crate) fn local_addresses() -> Vec<IpAddr> {
    let interfaces = rtc::shared::ifaces::ifaces().unwrap_or_default();
    let is_usable = |ip: &IpAddr| match ip {
        _ if ip.is_loopback() || ip.is_unspecified() => false,
        IpAddr::V4(ip) => !ip.is_link_local(),
        IpAddr::V6(ip) => !ip.is_unicast_link_local(),
    };
    interfaces.iter().filter_map(|interface| Some(interface.addr?.ip())).filter(is_usable).collect()
}

/// This machine's IPv4 address on its main network, if it has one.
pub fn lan_address() -> Option<IpAddr> {
    // Connecting a UDP socket looks a route up, and sends nothing.
    let routed = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).and_then(|socket| {
        socket.connect((Ipv4Addr::new(224, 0, 0, 251), 5353))?;
        socket.local_addr()
    });
    let routed = routed.ok().map(|socket| socket.ip()).filter(|ip| !ip.is_unspecified());
    routed.or_else(|| local_addresses().into_iter().find(IpAddr::is_ipv4))
}

/// Fails if this process can open hardly any more sockets. Libraries report that under many names,
/// or panic, so it is tested directly.
pub(crate) fn check_descriptors() -> Result<(), Error> {
    let pipes: Result<Vec<_>, _> = (0..SPARE_DESCRIPTORS / 2).map(|_| std::io::pipe()).collect();
    pipes.map(drop).map_err(|_| Error::TooManyFiles)
}

/// Connects to `server`, a `HOST:PORT` of `address`, and returns how long TCP's handshake took.
pub(crate) async fn connect(
    address: &Address,
    server: &str,
) -> Result<(TcpStream, Duration), Error> {
    let attempt = async {
        let sockets: Vec<_> = lookup_host(server).await?.collect();
        let start = Instant::now();
        let stream = TcpStream::connect(&sockets[..]).await?;
        stream.set_nodelay(true)?;
        std::io::Result::Ok((stream, start.elapsed()))
    };
    match timeout(CONNECT_TIMEOUT, attempt).await {
        Ok(Ok(connected)) => Ok(connected),
        Ok(Err(error)) => {
            check_descriptors()?;
            let is_offline = !address.is_loopback() && local_addresses().is_empty();
            Err(if is_offline { Error::NoNetwork } else { address.unreachable(error) })
        }
        Err(_) => Err(address.unreachable(format_args!(
            "no answer in {CONNECT_TIMEOUT:?}; it is down, or a firewall drops this port"
        ))),
    }
}
