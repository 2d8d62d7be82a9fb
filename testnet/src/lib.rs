//! Networks for tests, made of Linux network namespaces, so that no test traffic reaches the
//! machine's own interfaces. It needs root and iproute2, and nftables for routers and blocking.
//!
//! A [hub](Host::hub) stands for the internet. Every other machine is joined to it, directly or by
//! a [`Line`] that delays all of its packets. The delay between two machines is the sum of theirs.

mod line;

use std::ffi::OsStr;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use line::DelayLine;
pub use line::Line;

/// How a router translates between the machine behind it and the internet.
#[derive(Clone, Copy, Debug)]
pub enum Nat {
    /// A home router that keeps a socket's port for every destination. STUN is enough for it.
    Ordinary,
    /// A router that picks a new port for each destination. Two of these need TURN.
    Symmetric,
    /// A cloud's router, which passes every port of a public address on to a private one.
    OneToOne,
}

/// A machine: a network namespace, which is deleted when this is dropped.
pub struct Host {
    namespace: String,
    ip: String,
    line: Option<DelayLine>,
    _router: Option<Box<Host>>,
}

impl Host {
    /// A machine with loopback and nothing else.
    pub fn offline() -> Self {
        let namespace = unique_name("handfast-");
        run(Command::new("ip").args(["netns", "add", &namespace]));
        let host = Self { namespace, ip: "127.0.0.1".into(), line: None, _router: None };
        // IPv4 only, so that blocking an address leaves no other path.
        host.sysctl("ipv6/conf/default/disable_ipv6", "1");
        host.sysctl("ipv4/ip_forward", "1");
        // Or the figures would depend on this machine's choice. Every kernel has Reno.
        host.sysctl("ipv4/tcp_congestion_control", "reno");
        host.ip_commands("link set lo up");
        host
    }

    /// A machine at 203.0.113.1 that is also the switch and router for all others.
    pub fn hub() -> Self {
        let mut hub = Self::offline();
        hub.ip = "203.0.113.1".into();
        // A bridge is down while it has no port.
        hub.ip_commands(
            "link add lan up type bridge
             link add port1 master lan up type veth peer name spare
             link set spare up
             addr add 203.0.113.1/24 dev lan
             route add 224.0.0.0/4 dev lan",
        );
        hub
    }

    /// Another machine on this hub's own network, at 203.0.113.`number`.
    pub fn neighbour(&self, number: u8) -> Self {
        let mut host = Self::offline();
        host.ip = format!("203.0.113.{number}");
        let cable = format!("type veth peer name lan netns {}", host.namespace);
        self.ip_commands(&format!("link add port{number} master lan up {cable}"));
        host.configure_lan(&host.ip, &self.ip);
        host
    }

    /// A machine at 198.51.100.`number`, which reaches this hub through `line`.
    pub fn remote(&self, number: u8, line: Line) -> Self {
        let mut host = Self::offline();
        host.ip = format!("198.51.100.{number}");
        let devices = [unique_name("hf"), unique_name("hf")];
        host.line = Some(DelayLine::between(&devices, line, number.into()));
        for (device, (near, far)) in devices.iter().zip([(self, &host), (&host, self)]) {
            run(Command::new("ip").args(["link", "set", device, "netns", &near.namespace]));
            near.ip_commands(&format!(
                "addr add {} peer {} dev {device}
                 link set {device} up multicast on txqueuelen 4096",
                near.ip, far.ip
            ));
        }
        host.ip_commands(&format!("route add default dev {}", devices[1]));
        host
    }

    /// A machine at 192.168.`number`.2, behind a router that is a [`remote`](Self::remote).
    pub fn home(&self, number: u8, line: Line, nat: Nat) -> Self {
        let (mut router, mut host) = (self.remote(number, line), Self::offline());
        let [gateway, private] = [1, 2].map(|last| format!("192.168.{number}.{last}"));
        router.ip_commands(&format!(
            "link add lan up type veth peer name lan netns {}
             addr add {gateway}/24 dev lan",
            host.namespace
        ));
        host.configure_lan(&private, &gateway);
        let (outward, inward) = match nat {
            Nat::Ordinary => ("masquerade", String::new()),
            Nat::Symmetric => ("masquerade fully-random", String::new()),
            Nat::OneToOne => ("masquerade", format!("iifname != lan dnat to {private};")),
        };
        // A router that took unexpected packets for itself would hold their ports.
        router.nft(&format!(
            "table ip router {{
               chain outward {{ type nat hook postrouting priority 100; oifname != lan {outward}; }}
               chain inward {{ type nat hook prerouting priority -100; {inward} }}
               chain input {{ type filter hook input priority 0; policy drop; }}
             }}"
        ));
        host.ip.clone_from(&router.ip);
        host.line = router.line.take();
        host._router = Some(Box::new(router));
        host
    }

    /// The address at which other machines see this one.
    pub fn ip(&self) -> &str {
        &self.ip
    }

    /// Changes this machine's line, for the packets sent from now on.
    pub fn set_line(&self, line: Line) {
        self.line.as_ref().expect("only a remote machine or a home has a line").set(line);
    }

    /// Silently drops all that arrives here from `other`.
    pub fn block(&self, other: &Host) {
        let chain = "chain input { type filter hook input priority 0;";
        self.nft(&format!("table ip blocked {{ {chain} ip saddr {} drop; }}; }}", other.ip));
    }

    /// Undoes every [`block`](Self::block).
    pub fn unblock_all(&self) {
        self.nft("delete table ip blocked");
    }

    /// A command that runs `program` on this machine.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.namespace]).arg(program);
        command
    }

    fn configure_lan(&self, ip: &str, gateway: &str) {
        self.ip_commands(&format!(
            "addr add {ip}/24 dev lan
             link set lan up
             route add default via {gateway}"
        ));
    }

    fn ip_commands(&self, lines: &str) {
        for line in lines.lines() {
            run(Command::new("ip").args(["-n", &self.namespace]).args(line.split_whitespace()));
        }
    }

    fn nft(&self, rules: &str) {
        run(self.command("nft").arg(rules));
    }

    /// Changes a setting of this namespace, if the kernel has it.
    fn sysctl(&self, name: &str, value: &str) {
        let path = format!("/proc/sys/net/{name}");
        run(self.command("sh").args(["-c", &format!("[ ! -e {path} ] || echo {value} > {path}")]));
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = Command::new("ip").args(["netns", "delete", &self.namespace]).status();
    }
}

/// Runs `body` on a hub of its own, by starting the calling `#[ignore]`d test again in there.
pub fn isolated(body: impl FnOnce()) {
    const INSIDE: &str = "HANDFAST_TEST_ISOLATED";
    if std::env::var_os(INSIDE).is_some() {
        return body();
    }
    let test = std::thread::current().name().expect("tests run on named threads").to_owned();
    let hub = Host::hub();
    let mut again = hub.command(std::env::current_exe().expect("the test program has a path"));
    let output = run(again.args(["--ignored", "--exact", &test]).env(INSIDE, "1"));
    assert!(output.contains("1 passed"), "{output}");
}

fn unique_name(prefix: &str) -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!("{prefix}{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{text}");
    text
}
