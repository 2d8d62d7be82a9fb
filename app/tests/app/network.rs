//! A network of the test's own, so that WebRTC never touches the machine's interfaces.

use std::ffi::OsStr;
use std::process::Command;

use crate::support::succeed;

/// Where the app hosts in it.
pub const HOST: &str = "127.0.0.1:3536";
pub const ROOM: &str = "ws://127.0.0.1:3536/lobby";

/// A namespace with a link to nowhere, since WebRTC ignores loopback.
pub struct Network(String);

impl Network {
    pub fn new() -> Self {
        let network = Self(format!("handfast-app-{}", std::process::id()));
        succeed(Command::new("ip").args(["netns", "add", &network.0]));
        for words in [
            "link set lo up",
            "link add v0 type veth peer name v1",
            "addr add 10.77.0.1/24 dev v0",
            "link set v0 up",
            "link set v1 up",
            "route add 224.0.0.0/4 dev v0",
        ] {
            succeed(Command::new("ip").args(["-n", &network.0]).args(words.split(' ')));
        }
        network
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.0]).arg(program);
        command
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        _ = Command::new("ip").args(["netns", "delete", &self.0]).status();
    }
}
