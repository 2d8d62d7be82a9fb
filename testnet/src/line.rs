//! A slow line: two TUN devices, and threads that copy packets between them after a delay.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

/// A packet that would wait longer than this for bandwidth is dropped, as in a home modem.
const MODEM_BUFFER: Duration = Duration::from_millis(250);

/// The faults of a line, which are the same in both directions.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// The delay each way.
    pub latency: Duration,
    /// The delay varies evenly by up to this much either way, which reorders packets.
    pub jitter: Duration,
    /// The share of packets that are lost, from 0 to 1.
    pub loss: f64,
    /// The bandwidth each way, counting IP headers.
    pub bits_per_second: f64,
}

impl Line {
    /// An outage: every packet is lost.
    pub const CUT: Self = Self { loss: 1.0, ..Self::with_latency_ms(0) };

    /// A line whose only fault is this delay each way.
    pub const fn with_latency_ms(latency: u64) -> Self {
        let latency = Duration::from_millis(latency);
        Self { latency, jitter: Duration::ZERO, loss: 0.0, bits_per_second: f64::INFINITY }
    }
}

/// Its threads end when the devices are deleted with their namespaces.
pub(crate) struct DelayLine(Arc<Mutex<Line>>);

/// When a packet arrives, and its bytes.
type Packet = (Instant, Vec<u8>);

impl DelayLine {
    /// Creates two devices with these names, which are down and have no address.
    pub fn between(names: &[String; 2], line: Line, seed: u64) -> Self {
        let line = Arc::new(Mutex::new(line));
        let [a, b] = names.each_ref().map(|name| {
            Arc::new(create_tun(name).unwrap_or_else(|error| panic!("no TUN device: {error}")))
        });
        let mut random = fastrand::Rng::with_seed(seed);
        for (from, to) in [(a.clone(), b.clone()), (b, a)] {
            let (line, random, (sender, receiver)) = (line.clone(), random.fork(), mpsc::channel());
            thread::spawn(move || schedule(&from, &line, random, &sender));
            thread::spawn(move || deliver(&receiver, &to));
        }
        Self(line)
    }

    pub fn set(&self, line: Line) {
        *self.0.lock().unwrap() = line;
    }
}

/// Reads packets, and decides whether and when each arrives.
fn schedule(mut from: &File, line: &Mutex<Line>, mut random: fastrand::Rng, to: &Sender<Packet>) {
    let (mut buffer, mut busy_until) = ([0; 2048], Instant::now());
    while let Ok(length) = from.read(&mut buffer) {
        let (now, line) = (Instant::now(), *line.lock().unwrap());
        if random.f64() < line.loss || busy_until > now + MODEM_BUFFER {
            continue;
        }
        let sending = Duration::from_secs_f64(8.0 * length as f64 / line.bits_per_second);
        busy_until = busy_until.max(now) + sending;
        let delay = line.latency + line.jitter.mul_f64(2.0 * random.f64());
        let _ = to.send((busy_until + delay.saturating_sub(line.jitter), buffer[..length].into()));
    }
}

/// Writes each packet when it is due.
fn deliver(packets: &Receiver<Packet>, mut to: &File) {
    let mut in_flight = BTreeMap::<(Instant, u64), Vec<u8>>::new();
    for serial in 0.. {
        let due = in_flight.keys().next().map(|(due, _)| *due);
        let wait = due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
        match packets.recv_timeout(wait) {
            Ok((due, bytes)) => drop(in_flight.insert((due, serial), bytes)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        while let Some(packet) = in_flight.first_entry().filter(|it| it.key().0 <= Instant::now()) {
            // A device that is down loses the packet.
            let _ = to.write(&packet.remove());
        }
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "a TUN device is made by one ioctl")]
fn create_tun(name: &str) -> io::Result<File> {
    use std::os::fd::AsRawFd;

    let device = File::options().read(true).write(true).open("/dev/net/tun")?;
    // An `ifreq`: the name, then the flags.
    let mut request = [0_u8; size_of::<libc::ifreq>()];
    request[..name.len()].copy_from_slice(name.as_bytes());
    let flags = (libc::IFF_TUN | libc::IFF_NO_PI) as u16;
    request[libc::IFNAMSIZ..][..2].copy_from_slice(&flags.to_ne_bytes());
    // SAFETY: the descriptor is open, and the kernel touches only an `ifreq`'s worth of bytes.
    match unsafe { libc::ioctl(device.as_raw_fd(), libc::TUNSETIFF, request.as_mut_ptr()) } {
        0 => Ok(device),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(target_os = "linux"))]
fn create_tun(_name: &str) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}
