//! Starting the app, working it, and following its log.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::picture::{Area, Picture};

pub const APP: &str = env!("CARGO_BIN_EXE_handfast-app");
/// Where the app hosts, in a network of the test's own.
pub const HOST: &str = "127.0.0.1:3536";
pub const ROOM: &str = "ws://127.0.0.1:3536/lobby";
/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(300);
/// How long input is given to work before it is tried again.
const RETRY: Duration = Duration::from_secs(12);

/// Software rendering takes every core, so tests take turns.
pub fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_so() {
        assert!(Instant::now() < deadline, "waited too long for {what}");
        std::thread::sleep(POLL);
    }
}

/// A running program, which is killed when this is dropped.
pub struct Process {
    child: Child,
    lines: Receiver<String>,
    /// What it has said that no wait has matched yet.
    unread: Vec<String>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.env("NO_COLOR", "1").stdout(writer.try_clone().unwrap()).stderr(writer);
        let child =
            command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        // Our copies of the pipe's end would keep it open after the program has gone.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { child, lines, unread: Vec::new() }
    }

    /// What follows `text` on the first unread line that has it, if one comes within `limit`.
    pub fn says(&mut self, text: &str, limit: Duration) -> Option<String> {
        let deadline = Instant::now() + limit;
        loop {
            if let Some(index) = self.unread.iter().position(|line| line.contains(text)) {
                return self.unread.remove(index).split_once(text).map(|(_, rest)| rest.to_owned());
            }
            match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) => {
                    println!("{}: {line}", self.child.id());
                    self.unread.push(line);
                }
                Err(RecvTimeoutError::Timeout) => return None,
                Err(RecvTimeoutError::Disconnected) => panic!("it ended without saying {text:?}"),
            }
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.says(text, PATIENCE).unwrap_or_else(|| panic!("it never said {text:?}"))
    }

    /// Makes an `attempt` after which it must say `text`. There is a second, because in a slow
    /// frame a click can outrun the hand.
    #[track_caller]
    pub fn insist(&mut self, text: &str, mut attempt: impl FnMut()) -> String {
        attempt();
        let said = self.says(text, RETRY).or_else(|| {
            attempt();
            self.says(text, RETRY)
        });
        said.unwrap_or_else(|| panic!("it never said {text:?}"))
    }

    /// Waits for it to end with this exit code, and gives what is unread.
    #[track_caller]
    pub fn finish(mut self, code: i32) -> String {
        wait_until("the end", || self.child.try_wait().unwrap().is_some());
        let said: Vec<_> = self.unread.drain(..).chain(self.lines.iter()).collect();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{said:#?}");
        said.join("\n")
    }

    /// Asks it to end, and waits for that.
    fn terminate(&mut self) {
        succeed(Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]));
        wait_until("the end", || self.child.try_wait().unwrap().is_some());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// One user's screen and profile.
pub struct Desk {
    pub display: String,
    pub folder: TempDir,
    /// In pixels. Tests give places as if it were 1280, which the app is laid out for.
    width: u32,
    server: Process,
}

impl Desk {
    pub fn new(settings: &str) -> Self {
        Self::with_width(640, settings)
    }

    /// For two apps at once. Drawn any larger in software, a frame can outlast the two seconds of
    /// silence after which a player is lost.
    pub fn small(settings: &str) -> Self {
        Self::with_width(320, settings)
    }

    fn with_width(width: u32, settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let screen = format!("{}x24", size(width));
        let arguments =
            ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", &screen, "-fbdir"];
        let mut server = Process::start(Command::new("Xvfb").args(arguments).arg(folder.path()));
        let number =
            std::iter::repeat_with(|| server.wait_for("")).find(|line| line.parse::<u32>().is_ok());
        let desk = Self { display: format!(":{}", number.unwrap()), folder, width, server };
        std::fs::write(desk.path("settings.toml"), format!("quality = 'low'\n{settings}")).unwrap();
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Adds this desk's screen and profile to a command that runs the app.
    pub fn start(&self, command: &mut Command) -> Process {
        command
            .args(["--desktop", "--size", &size(self.width), "--profile"])
            .arg(self.folder.path());
        // Compiling shaders for software takes longer than most tests, so they share the results.
        command.env("MESA_SHADER_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"));
        Process::start(
            command.env("DISPLAY", &self.display).env("XDG_CACHE_HOME", self.path("cache")),
        )
    }

    /// Starts the app, and waits until it can be worked.
    pub fn open(&self, command: &mut Command) -> Process {
        let mut app = self.start(command);
        app.wait_for("Ready");
        self.input("search --name Handfast windowfocus");
        app
    }

    /// Sends keys and clicks, in xdotool's words.
    pub fn input(&self, words: &str) {
        succeed(Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.display));
    }

    /// Moves the mouse to a place in a window of 1280 by 720, and gives a hand time to follow.
    pub fn point(&self, place: [u32; 2]) {
        let [x, y] = place.map(|at| at * self.width / 1280);
        self.input(&format!("mousemove {x} {y} sleep 1"));
    }

    pub fn click(&self, place: [u32; 2]) {
        self.point(place);
        self.input("click 1");
    }

    /// Types `text` over what the field at `place` has. A modifier must be down for a whole frame.
    pub fn fill(&self, place: [u32; 2], text: &str) {
        self.click(place);
        self.input("sleep 1 keydown ctrl sleep 1 key a sleep 1 keyup ctrl sleep 1");
        self.input(&format!("type {text}"));
        self.input("key Return");
    }

    pub fn picture(&self) -> Picture {
        Picture::from_xwd(&std::fs::read(self.path("Xvfb_screen0")).unwrap())
    }

    /// Waits until `area` has not changed for two seconds, and keeps the picture under that name.
    pub fn still_picture(&self, name: &str, area: Area) -> Picture {
        wait_until("stillness", || {
            let before = self.picture();
            self.input("sleep 2");
            self.picture().change(&before, area) < 0.001
        });
        let picture = self.picture();
        picture.keep(name);
        picture
    }

    /// Waits until the screen shows something, and keeps the picture under that name.
    #[track_caller]
    pub fn wait_to_see(&self, name: &str, is_seen: impl Fn(&Picture) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        let mut pictures = std::iter::repeat_with(|| {
            std::thread::sleep(POLL);
            self.picture()
        });
        let last = pictures.find(|it| is_seen(it) || Instant::now() > deadline).unwrap();
        last.keep(name);
        assert!(is_seen(&last), "the picture {name:?} is not as it should be");
    }
}

impl Drop for Desk {
    /// A server that is killed leaves its socket behind.
    fn drop(&mut self) {
        self.server.terminate();
    }
}

fn size(width: u32) -> String {
    format!("{width}x{}", width * 9 / 16)
}

pub fn app(arguments: &[&dyn AsRef<OsStr>]) -> Command {
    let mut command = Command::new(APP);
    command.args(arguments);
    command
}

pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(name)
}

/// The numbers of a place in the log, such as `(1.0, 0.0, -2.5)`.
pub fn place(text: &str) -> [f32; 3] {
    let numbers = text.trim_matches([' ', '(', ')']).split(", ").map(|it| it.parse().unwrap());
    numbers.collect::<Vec<_>>().try_into().unwrap()
}
