//! Programs that run beside a test.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::support::succeeds;

/// How long to wait for something whose speed is not being tested.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A running program, which is killed when this is dropped.
pub struct Process {
    child: Child,
    lines: Receiver<(Instant, String)>,
    /// Standard output and error, as far as they have been looked at.
    pub said: String,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let child =
            command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        // Our copies of the pipe's end would keep it open after the program has gone.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            for line in BufReader::new(reader).lines().map_while(Result::ok) {
                let _ = sender.send((Instant::now(), line));
            }
        });
        Self { child, lines, said: String::new() }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Reads on to the next line that contains `text`, and returns when that was written.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> Instant {
        let deadline = Instant::now() + PATIENCE;
        while let Some((time, line)) = self.next_line(deadline) {
            if line.contains(text) {
                return time;
            }
        }
        panic!("the program ended without saying {text:?}:\n{}", self.said);
    }

    #[track_caller]
    pub fn wait_for_times(&mut self, text: &str, times: usize) {
        for _ in 0..times {
            self.wait_for(text);
        }
    }

    /// Like [`wait_for`](Self::wait_for), but a line that has been read already counts too.
    #[track_caller]
    pub fn wait_for_any(&mut self, text: &str) {
        if !self.said.contains(text) {
            self.wait_for(text);
        }
    }

    /// Passes over the lines that have been written so far.
    pub fn skip_said(&mut self) {
        self.said.extend(self.lines.try_iter().map(|(_, line)| line + "\n"));
    }

    /// Waits for the program to end with this exit code, and returns all that it said.
    #[track_caller]
    pub fn finish(mut self, code: i32) -> String {
        let deadline = Instant::now() + PATIENCE;
        while self.next_line(deadline).is_some() {}
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.said);
        std::mem::take(&mut self.said)
    }

    /// Asks the program to end, as Ctrl-C does, and returns all that it said.
    #[track_caller]
    pub fn interrupt(self) -> String {
        self.interrupt_with(0)
    }

    /// The same for a program that then ends with this exit code.
    #[track_caller]
    pub fn interrupt_with(self, code: i32) -> String {
        kill("INT", self.child.id());
        self.finish(code)
    }

    /// Like [`interrupt`](Self::interrupt), however the program has fared.
    pub fn stop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            kill("INT", self.child.id());
            let _ = self.child.wait();
        }
    }

    #[track_caller]
    fn next_line(&mut self, deadline: Instant) -> Option<(Instant, String)> {
        match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok((time, line)) => {
                self.said += &format!("{line}\n");
                Some((time, line))
            }
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("waited too long, after:\n{}", self.said),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Sends a signal to a process that the test has started.
pub fn kill(signal: &str, process: u32) {
    succeeds(Command::new("sh").args(["-c", &format!("kill -{signal} {process}")]));
}
