//! Which trackers there are, how fast they come, and what the performer should do.

use std::fmt;
use std::io::IsTerminal;
use std::net::SocketAddr;

use handfast::ik::Role;
use handfast::tracking::{CalibrationState, Tracking, Trouble};
use handfast_transport::TrackerInput;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::{Value, json};

use crate::output;

/// A port is called silent after this many seconds without a pose.
const SILENT: f64 = 3.0;
/// The status is looked at this often, in seconds.
const REFRESH: f64 = 0.25;

/// What drives the body.
#[derive(Clone, Copy, PartialEq)]
pub enum Following {
    Nothing,
    /// With whether each role has one.
    Trackers([bool; Role::COUNT]),
    Pose,
}

#[derive(Serialize)]
struct Tracker {
    serial: String,
    role: Option<Role>,
    lost: bool,
    /// 0 until a second pose has come, and while it is lost.
    hertz: u32,
    /// What to do, if it cannot be used.
    trouble: Option<String>,
}

#[derive(Serialize)]
struct Port {
    address: SocketAddr,
    used: u64,
    ignored: u64,
    dropped: u64,
    #[serde(skip)]
    is_silent: bool,
}

pub struct Status {
    state: CalibrationState,
    following: Following,
    pose_hertz: f32,
    has_foreign_axes: bool,
    trackers: Vec<Tracker>,
    ports: Vec<Port>,
}

impl Status {
    pub fn new(now: f64, input: &TrackerInput, tracking: &Tracking, following: Following) -> Self {
        let trackers = tracking.devices().iter().map(|status| Tracker {
            serial: status.device.serial.to_string(),
            role: status.role,
            lost: status.pose.is_none(),
            hertz: input.received().rate(now, &status.device.serial).round() as u32,
            trouble: status.trouble.map(|trouble| trouble.to_string()),
        });
        let mut trackers: Vec<_> = trackers.collect();
        trackers.sort_by_key(|tracker| (tracker.role.is_none(), tracker.role));
        let ports = input.ports().iter().map(|port| Port {
            address: port.address,
            used: port.counts.used,
            ignored: port.counts.ignored,
            dropped: port.counts.dropped,
            is_silent: now - port.last_pose.unwrap_or_default() >= SILENT,
        });
        let pose_hertz = input.received().pose_rate(now);
        let has_foreign_axes =
            following == Following::Pose && input.received().pose_has_foreign_axes();
        let (state, ports) = (tracking.state(), ports.collect());
        Self { state, following, pose_hertz, has_foreign_axes, trackers, ports }
    }

    /// All that the user should put right.
    fn warnings(&self) -> Vec<String> {
        let ports = self.ports.iter().filter(|port| port.is_silent).map(Port::explain);
        let needs_t_pose = Some(Trouble::NeedsTPose.to_string());
        // The headline asks for the T-pose, and a silent port explains its own trackers.
        let is_explained =
            self.following == Following::Pose || self.trackers.iter().all(|it| it.lost);
        let trackers =
            self.trackers.iter().filter(|it| !is_explained && it.trouble != needs_t_pose);
        let trackers =
            trackers.filter_map(|it| Some(format!("{} {}", it.serial, it.trouble.as_ref()?)));
        let axes = "the sender's bones are not normalised: turn that on in the sender, or give its model as --avatar";
        ports.chain(trackers).chain(self.has_foreign_axes.then(|| axes.into())).collect()
    }

    pub fn has_devices(&self) -> bool {
        !self.trackers.is_empty()
    }

    /// Why each port has given nothing.
    pub fn silence(&self) -> Vec<String> {
        self.ports.iter().map(Port::explain).collect()
    }

    pub fn summary(&self, frames: u64) -> Value {
        json!({
            "frames": frames,
            "calibrated": self.state == CalibrationState::Calibrated,
            "whole_pose": self.following == Following::Pose,
            "estimated": self.estimated(),
            "devices": self.trackers,
            "ports": self.ports,
        })
    }

    /// The parts of the body that no tracker tells about.
    fn estimated(&self) -> Vec<&'static str> {
        use Role::*;
        let Following::Trackers(tracked) = self.following else { return Vec::new() };
        let parts = [
            ("head", [Head; 2]),
            ("hips", [Hips; 2]),
            ("legs", [LeftFoot, RightFoot]),
            ("arms", [LeftHand, RightHand]),
        ];
        let untracked = parts
            .into_iter()
            .filter(|(_, roles)| roles.iter().all(|&role| !tracked[role as usize]));
        untracked.map(|(part, _)| part).collect()
    }

    /// What matters most, and changes only when something has happened.
    fn headline(&self) -> String {
        let state = match self.state {
            _ if self.following == Following::Pose => "following a whole pose".into(),
            CalibrationState::Calibrated => "calibrated".into(),
            CalibrationState::Countdown(left) => format!("calibrating in {}", left.ceil()),
            CalibrationState::Waiting(advice) => format!("not calibrated: {advice}"),
            _ if self.has_devices() => "not calibrated".into(),
            _ => "waiting for trackers".into(),
        };
        match &self.estimated()[..] {
            [] => state,
            ["head"] => format!("{state}; the head is estimated"),
            [part] => format!("{state}; the {part} are estimated"),
            [parts @ .., last] => {
                format!("{state}; the {} and {last} are estimated", parts.join(", "))
            }
        }
    }

    /// Trackers that share a rate are listed together.
    fn rates(&self) -> Vec<String> {
        if self.following == Following::Pose {
            return vec![format!("{:.0} Hz", self.pose_hertz)];
        }
        let alike = |a: &Tracker, b: &Tracker| {
            a.lost == b.lost && a.hertz.abs_diff(b.hertz) <= a.hertz / 10
        };
        let group = |group: &[Tracker]| {
            let names: Vec<&str> = group
                .iter()
                .map(|each| each.role.map_or(&*each.serial, |role| role.name()))
                .collect();
            match group[0].hertz {
                _ if group[0].lost => format!("{} lost", names.join(" ")),
                0 => names.join(" "),
                hertz => format!("{} {hertz} Hz", names.join(" ")),
            }
        };
        self.trackers.chunk_by(alike).map(group).collect()
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.rates().iter().try_for_each(|rates| write!(f, " | {rates}"))?;
        match self.ports.iter().map(|port| port.dropped).sum() {
            0u64 => Ok(()),
            dropped => write!(f, " | {dropped} bad messages dropped"),
        }
    }
}

impl Port {
    fn explain(&self) -> String {
        let Self { address, used, ignored, dropped, .. } = *self;
        if used > 0 {
            format!("the sender to {address} has stopped, or sends no body")
        } else if ignored + dropped > 0 {
            format!(
                "{address} gets messages, but no VMC or OSC trackers ({ignored} about other things, \
                 {dropped} unreadable): turn on tracker output in the sender"
            )
        } else {
            let port = address.port();
            let reach = if address.ip().is_loopback() {
                format!("if it runs on another machine, listen on 0.0.0.0:{port}")
            } else {
                "check that the firewall lets UDP in".into()
            };
            format!(
                "nothing has arrived on {address}: have the sender use UDP port {port}, and {reach}"
            )
        }
    }
}

/// One line that is redrawn on a terminal. Elsewhere a line is printed for each change.
pub struct StatusLine {
    live: Option<ProgressBar>,
    shown_at: f64,
    headline: String,
    warnings: Vec<String>,
}

impl StatusLine {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{elapsed_precise} {msg}").expect("the template is sound");
        let live =
            || ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        let live = std::io::stderr().is_terminal().then(live);
        Self { live, shown_at: f64::NEG_INFINITY, headline: String::new(), warnings: Vec::new() }
    }

    pub fn show(&mut self, now: f64, status: impl FnOnce() -> Status) {
        if now - self.shown_at < REFRESH {
            return;
        }
        self.shown_at = now;
        let status = status();
        // The counts in brackets grow, and are no news.
        let gist = |warning: &str| warning.split('(').next().unwrap_or_default().to_owned();
        let warnings = status.warnings();
        for warning in warnings.iter().filter(|it| !self.warnings.contains(&gist(it))) {
            let warn = || log::warn!("{warning}");
            self.live.as_ref().map_or_else(warn, |live| live.suspend(warn));
        }
        self.warnings = warnings.iter().map(|it| gist(it)).collect();

        let headline = status.headline();
        match &self.live {
            Some(live) => live.set_message(status.to_string()),
            None if headline != self.headline => output::note(&status),
            None => {}
        }
        self.headline = headline;
    }
}
