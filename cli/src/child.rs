//! Servers that a command runs, and that must not outlive it.

use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};

/// A child process that ends when this is dropped, or on Unix when this program is killed.
pub struct ChildProcess {
    process: Child,
    /// A shell that ends the process when its input closes. The system closes that if we die.
    watchdog: Option<Child>,
}

impl ChildProcess {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let process = command.stdin(Stdio::null()).spawn()?;
        let mut child = Self { process, watchdog: None };
        if cfg!(unix) {
            let script = format!("trap '' INT HUP; read -r _; kill {} 2>/dev/null", child.id());
            let mut shell = Command::new("/bin/sh");
            child.watchdog = Some(shell.args(["-c", &script]).stdin(Stdio::piped()).spawn()?);
        }
        Ok(child)
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// How it ended, if it has. Drop this then, since its id may be given to another process.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        for process in self.watchdog.iter_mut().chain([&mut self.process]) {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

/// Raises this process's limit on open files as far as the system allows.
pub fn raise_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        // macOS has no hard limit, yet refuses more than this.
        let maximum = getrlimit(Resource::Nofile).maximum;
        let current = maximum.or(Some(10_240));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
