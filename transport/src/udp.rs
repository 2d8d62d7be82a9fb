//! The UDP sockets of network trackers and of VMC output. Neither ever blocks.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};

use handfast_ik::{Pose, Skeleton};
use handfast_tracking::{OscCounts, OscReceiver, Tracking, VmcEncoder, encode_headset};

use crate::oscquery::OscQuery;

/// Some senders put a whole body in one datagram.
const LARGEST_DATAGRAM: usize = 1 << 16;
/// A flood cannot keep one poll busy for more datagrams than this on each port.
const MOST_PER_POLL: usize = 1024;

/// Why a UDP port cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UdpError {
    /// The text is not a port or an address.
    #[error("{0:?} is not a port such as 39539, or an address such as 127.0.0.1:39539")]
    Address(String),
    /// Another program listens there.
    #[error(
        "UDP port {0} is in use: close the program that listens there (VRChat takes 9000, and \
         VTuber tools 39539), or have the sender use another port"
    )]
    InUse(SocketAddr),
    /// OSCQuery could not start, for this reason.
    #[error("cannot announce a tracker port by OSCQuery: {0}")]
    OscQuery(String),
    /// The system refused.
    #[error("cannot use UDP address {address}: {cause}")]
    Io {
        /// The address to listen on or send to.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
}

/// Reads `HOST:PORT`, or a bare `PORT`, which is on loopback.
fn resolve(text: &str) -> Result<SocketAddr, UdpError> {
    if let Ok(port) = text.trim().trim_start_matches(':').parse() {
        return Ok(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
    }
    // Where a name has both kinds of address, tracker software uses IPv4.
    let addresses = text.trim().to_socket_addrs().into_iter().flatten();
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| UdpError::Address(text.to_owned()))
}

fn bind(address: SocketAddr) -> Result<(UdpSocket, SocketAddr), UdpError> {
    let bound = UdpSocket::bind(address).and_then(|socket| {
        socket.set_nonblocking(true)?;
        socket.local_addr().map(|address| (socket, address))
    });
    bound.map_err(|cause| match cause.kind() {
        ErrorKind::AddrInUse => UdpError::InUse(address),
        _ => UdpError::Io { address, cause },
    })
}

fn socket_towards(target: SocketAddr) -> Result<UdpSocket, UdpError> {
    let from: IpAddr = match target.ip() {
        ip if ip.is_loopback() => ip,
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    Ok(bind(SocketAddr::new(from, 0))?.0)
}

/// One port of a [`TrackerInput`], and what has come in on it.
#[derive(Debug)]
#[non_exhaustive]
pub struct TrackerPort {
    /// Where it listens.
    pub address: SocketAddr,
    /// What became of the messages.
    pub counts: OscCounts,
    /// When a pose last came, on the clock of [`TrackerInput::poll`].
    pub last_pose: Option<f64>,
    socket: UdpSocket,
}

/// Listens for VMC and OSC trackers.
///
/// ```no_run
/// # use handfast_tracking::Tracking;
/// # fn frame(now: f64, tracking: &mut Tracking) -> Result<(), handfast_transport::UdpError> {
/// let mut input = handfast_transport::TrackerInput::default();
/// input.listen("9000")?;
/// // On every frame:
/// input.poll(now);
/// let devices: Vec<_> = input.received().devices(now).collect();
/// let trackers = tracking.update(now, &devices);
/// # Ok(()) }
/// ```
#[derive(Debug, Default)]
pub struct TrackerInput {
    ports: Vec<TrackerPort>,
    receiver: OscReceiver,
    buffer: Vec<u8>,
    /// Where the head and wrists go, and the socket that they leave by.
    listener: Option<(SocketAddr, UdpSocket)>,
    /// With the index of its port.
    query: Option<(OscQuery, usize)>,
}

impl TrackerInput {
    /// Also listens on `address`, for either protocol. A bare port is on loopback, and
    /// `0.0.0.0:PORT` lets in other machines.
    pub fn listen(&mut self, address: &str) -> Result<SocketAddr, UdpError> {
        let (socket, address) = bind(resolve(address)?)?;
        self.ports.push(TrackerPort {
            address,
            counts: OscCounts::default(),
            last_pose: None,
            socket,
        });
        self.buffer.resize(LARGEST_DATAGRAM, 0);
        Ok(address)
    }

    /// Closes every port, and stops sending and announcing.
    pub fn close(&mut self) {
        (self.ports, self.listener, self.query) = Default::default();
    }

    /// Has [`send_headset`](Self::send_headset) send to `address`. SlimeVR listens on 9001.
    pub fn report_to(&mut self, address: &str) -> Result<(), UdpError> {
        let target = resolve(address)?;
        self.listener = Some((target, socket_towards(target)?));
        Ok(())
    }

    /// Opens one more port, to the whole local network, and announces it by OSCQuery. SlimeVR then
    /// sends its trackers there, and every SlimeVR that announces itself gets the head and wrists.
    pub fn announce(&mut self) -> Result<SocketAddr, UdpError> {
        let address = self.listen("0.0.0.0:0")?;
        let query = OscQuery::start(address.port()).inspect_err(|_| _ = self.ports.pop());
        let query = query.map_err(|error| UdpError::OscQuery(error.to_string()))?;
        self.query = Some((query, self.ports.len() - 1));
        Ok(address)
    }

    /// Tells SlimeVR where the head and wrists are, after [`report_to`](Self::report_to) or
    /// [`announce`](Self::announce). Call it on every frame.
    pub fn send_headset(&mut self, tracking: &Tracking) {
        let is_wanted = self.listener.is_some() || self.query.is_some();
        let Some(datagram) = is_wanted.then(|| encode_headset(tracking.headset())).flatten() else {
            return;
        };
        let named = self.listener.as_ref().map(|(target, socket)| (*target, socket));
        let found = self.query.iter_mut().flat_map(|(query, port)| {
            let socket = &self.ports[*port].socket;
            query.servers().map(move |server| (server, socket))
        });
        // SlimeVR may not be running yet, and the next frame brings a newer pose anyway.
        named.into_iter().chain(found).for_each(|(to, socket)| _ = socket.send_to(&datagram, to));
    }

    /// For telling the receiver [the sender's model](OscReceiver::set_model).
    pub fn receiver_mut(&mut self) -> &mut OscReceiver {
        &mut self.receiver
    }

    /// Takes in what has arrived by `now`, in seconds on any steady clock.
    pub fn poll(&mut self, now: f64) {
        for port in &mut self.ports {
            let used = port.counts.used;
            for _ in 0..MOST_PER_POLL {
                let Ok(length) = port.socket.recv(&mut self.buffer) else { break };
                self.receiver.receive(now, &self.buffer[..length], &mut port.counts);
            }
            port.last_pose = (port.counts.used > used).then_some(now).or(port.last_pose);
        }
    }

    /// The devices and the whole pose that are being sent.
    pub fn received(&self) -> &OscReceiver {
        &self.receiver
    }

    /// The ports, in the order in which they were opened.
    pub fn ports(&self) -> &[TrackerPort] {
        &self.ports
    }
}

/// Sends poses by VMC, to a VTuber or animation tool.
#[derive(Debug)]
pub struct VmcOutput {
    socket: UdpSocket,
    target: SocketAddr,
    encoder: VmcEncoder,
}

impl VmcOutput {
    /// Sends to `address`. A bare port is on loopback; such tools usually listen on 39539.
    pub fn new(address: &str) -> Result<Self, UdpError> {
        let target = resolve(address)?;
        Ok(Self { socket: socket_towards(target)?, target, encoder: VmcEncoder::default() })
    }

    /// Where poses go.
    pub fn target(&self) -> SocketAddr {
        self.target
    }

    /// Sends one frame. After an error, the next frame may still get through.
    pub fn send(&mut self, time: f64, skeleton: &Skeleton, pose: &Pose) -> Result<(), UdpError> {
        let mut result = Ok(());
        self.encoder.encode(time, skeleton, pose, |datagram| {
            match self.socket.send_to(datagram, self.target) {
                Err(cause) if cause.kind() != ErrorKind::WouldBlock => {
                    result = Err(UdpError::Io { address: self.target, cause });
                }
                _ => {}
            }
        });
        result
    }
}

#[cfg(test)]
mod tests {
    use handfast_ik::Bone;

    use super::*;

    #[test]
    fn a_bare_port_is_on_loopback_and_a_taken_one_is_explained() {
        let mut input = TrackerInput::default();
        let address = input.listen("0").unwrap();
        assert!(address.ip().is_loopback());
        assert!(matches!(input.listen(&address.to_string()), Err(UdpError::InUse(_))));
        assert!(matches!(input.listen("70000"), Err(UdpError::Address(_))));
    }

    #[test]
    fn a_pose_crosses_loopback() {
        let (mut input, body) = (TrackerInput::default(), Skeleton::mannequin());
        let mut output = VmcOutput::new(&input.listen("0").unwrap().to_string()).unwrap();
        let received = (0..1000).find_map(|_| {
            output.send(0.0, &body, &Pose::rest(&body)).unwrap();
            input.poll(0.0);
            input.received().pose(0.0, &body)
        });
        assert!(received.unwrap()[Bone::Head].position.abs_diff_eq(body.rest(Bone::Head), 1e-5));
        assert_eq!(input.ports()[0].last_pose, Some(0.0));
    }
}
