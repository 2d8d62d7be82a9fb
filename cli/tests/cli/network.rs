//! Networks of the tests' own, so that real traffic never touches the machine's interfaces.

use std::ffi::OsStr;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::process::Process;

/// A network namespace, which is deleted when this is dropped.
pub struct Host {
    name: String,
    pub ip: String,
}

impl Host {
    /// A machine with loopback and nothing else.
    pub fn offline() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let name = format!("handfast-{}-{number}", std::process::id());
        succeed(Command::new("ip").args(["netns", "add", &name]));
        let host = Self { name, ip: "127.0.0.1".into() };
        host.ip_command("link set lo up");
        host
    }

    /// A machine at 10.77.0.1 that is also the switch of its network.
    pub fn hub() -> Self {
        let mut hub = Self::offline();
        hub.ip_command("link add lan type bridge");
        // A bridge is down while it has no port.
        hub.ip_command("link add port1 master lan up type veth peer name spare");
        hub.ip_command("link set spare up");
        hub.configure_lan(1);
        hub
    }

    /// Another machine on this hub's network, at 10.77.0.`number`.
    pub fn neighbour(&self, number: u8) -> Self {
        let mut host = Self::offline();
        let cable =
            format!("port{number} master lan up type veth peer name lan netns {}", host.name);
        self.ip_command(&format!("link add {cable}"));
        host.configure_lan(number);
        host
    }

    /// Silently drops all that arrives here from `other`.
    pub fn block(&self, other: &Host) {
        let chain = "chain input { type filter hook input priority 0;";
        let rules = format!("table ip test {{ {chain} ip saddr {} drop; }}; }}", other.ip);
        succeed(self.command("nft").arg(rules));
    }

    pub fn unblock_all(&self) {
        succeed(self.command("nft").arg("delete table ip test"));
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.name]).arg(program);
        command
    }

    /// Starts `handfast` on this machine.
    pub fn handfast(&self, args: &[&str]) -> Process {
        Process::start(self.command(env!("CARGO_BIN_EXE_handfast")).args(args))
    }

    fn configure_lan(&mut self, number: u8) {
        self.ip = format!("10.77.0.{number}");
        // IPv4 only, so that blocking an address leaves no other path.
        succeed(self.command("sh").args(["-c", DISABLE_IPV6]));
        self.ip_command(&format!("addr add {}/24 dev lan", self.ip));
        self.ip_command("link set lan up");
        self.ip_command("route add 224.0.0.0/4 dev lan");
    }

    fn ip_command(&self, words: &str) {
        succeed(Command::new("ip").args(["-n", &self.name]).args(words.split(' ')));
    }
}

const DISABLE_IPV6: &str = "[ ! -d /proc/sys/net/ipv6 ] || ip link set lan addrgenmode none";

impl Drop for Host {
    fn drop(&mut self) {
        let _ = Command::new("ip").args(["netns", "delete", &self.name]).status();
    }
}

/// Runs `body` on a hub of its own, by starting the calling test again in there.
pub fn isolated(body: impl FnOnce()) {
    const INSIDE: &str = "HANDFAST_TEST_ISOLATED";
    if std::env::var_os(INSIDE).is_some() {
        return body();
    }
    let test = std::thread::current().name().expect("tests run on named threads").to_owned();
    let hub = Host::hub();
    let mut again = hub.command(std::env::current_exe().unwrap());
    let output = succeed(again.args(["--ignored", "--exact", &test]).env(INSIDE, "1"));
    assert!(output.contains("1 passed"), "{output}");
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{text}");
    text
}
