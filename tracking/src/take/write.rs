use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use handfast_ik::{Isometry, Trackers};
use serde::{Deserialize, Serialize};

use super::{Controls, FORMAT, MOST_DESCRIBED, TakeHeader, VERSION};
use crate::device::plausible;
use crate::{Calibration, Device, DeviceKind, MAX_DEVICES, Source};

/// The output is flushed whenever the take has advanced by this many seconds.
const FLUSH_EVERY: f64 = 0.5;
/// A calibration that is still being refined is written at most this often, in seconds.
const CALIBRATION_EVERY: f64 = 0.25;

/// What a take says about a device whose serial does not tell it all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Description {
    pub kind: DeviceKind,
    pub source: Source,
}

/// Appends to a take as it is recorded, in constant memory.
///
/// Every line goes out in one write, and the output is flushed twice for each second of the
/// take. So whatever stops the recording, the file up to that moment is a take.
#[derive(Debug)]
pub struct TakeWriter<W> {
    output: W,
    line: Vec<u8>,
    described: BTreeMap<Arc<str>, Description>,
    calibration: Option<Calibration>,
    calibrated_at: f64,
    flushed_at: f64,
}

impl<W: Write> TakeWriter<W> {
    /// Writes the header.
    pub fn new(output: W, header: &TakeHeader) -> io::Result<Self> {
        let mut writer = Self {
            output,
            line: Vec::new(),
            described: BTreeMap::new(),
            calibration: header.calibration.clone(),
            calibrated_at: f64::NEG_INFINITY,
            flushed_at: f64::NEG_INFINITY,
        };
        write!(writer.line, r#"{{"format": "{FORMAT}", "version": {VERSION}"#)?;
        put(&mut writer.line, "tPose", header.performer.as_ref())?;
        put(&mut writer.line, "calibration", header.calibration.as_ref())?;
        put(&mut writer.line, "simulated", header.simulated.then_some(true))?;
        writer.end_line(f64::NEG_INFINITY)?;
        writer.output.flush()?;
        Ok(writer)
    }

    /// Appends calibrated `trackers`, given in the tracking space, at `time` in seconds.
    pub fn trackers(
        &mut self,
        time: f64,
        trackers: &Trackers,
        controls: &Controls,
    ) -> io::Result<()> {
        self.begin_line(time, controls)?;
        let poses = trackers.iter().map(|(role, pose)| (role.name(), controls.origin * pose));
        put_poses(&mut self.line, "trackers", poses)?;
        self.end_line(time)
    }

    /// Appends raw `devices`. Pass the `calibration` in use every time: it is written when it
    /// changes.
    pub fn devices(
        &mut self,
        time: f64,
        devices: &[Device],
        calibration: Option<&Calibration>,
        controls: &Controls,
    ) -> io::Result<()> {
        let devices = &devices[..devices.len().min(MAX_DEVICES)];
        self.begin_line(time, controls)?;
        let mut news = BTreeMap::new();
        for Device { serial, kind, source, .. } in devices {
            let implied =
                Description { kind: DeviceKind::implied_by(serial), source: Source::Local };
            let description = Description { kind: *kind, source: *source };
            if description != *self.described.get(serial).unwrap_or(&implied) {
                news.insert(serial.clone(), description);
            }
        }
        put(&mut self.line, "about", Some(&news).filter(|news| !news.is_empty()))?;
        self.described.append(&mut news);
        if self.described.len() > MOST_DESCRIBED {
            self.described.clear();
        }

        let is_due = time - self.calibrated_at >= CALIBRATION_EVERY;
        if is_due && calibration.is_some() && calibration != self.calibration.as_ref() {
            put(&mut self.line, "calibration", calibration)?;
            (self.calibration, self.calibrated_at) = (calibration.cloned(), time);
        }
        put_poses(
            &mut self.line,
            "devices",
            devices.iter().map(|device| (&*device.serial, device.pose)),
        )?;
        self.end_line(time)
    }

    /// The output. Writing to it would damage the take.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.output
    }

    /// Flushes the output and gives it back.
    pub fn finish(mut self) -> io::Result<W> {
        self.output.flush()?;
        Ok(self.output)
    }

    fn begin_line(&mut self, time: f64, controls: &Controls) -> io::Result<()> {
        let Controls { origin, teleported, grips, fingers } = *controls;
        let line = &mut self.line;
        line.clear();
        write!(line, r#"{{"t": {:?}"#, (time * 1e6).round() / 1e6 + 0.0)?;
        put(line, "origin", Some(origin).filter(|&origin| origin != Isometry::IDENTITY))?;
        put(line, "teleported", teleported.then_some(true))?;
        put(line, "grips", grips.contains(&true).then_some(grips))?;
        put(line, "fingers", fingers)
    }

    fn end_line(&mut self, time: f64) -> io::Result<()> {
        self.line.extend(b"}\n");
        self.output.write_all(&self.line)?;
        if time - self.flushed_at >= FLUSH_EVERY {
            self.flushed_at = time;
            self.output.flush()?;
        }
        Ok(())
    }
}

fn put(line: &mut Vec<u8>, key: &str, value: Option<impl Serialize>) -> io::Result<()> {
    let Some(value) = value else { return Ok(()) };
    write!(line, r#", "{key}": "#)?;
    Ok(serde_json::to_writer(line, &value)?)
}

/// Writes poses to a micrometre, and leaves out lost ones.
fn put_poses<'a>(
    line: &mut Vec<u8>,
    key: &str,
    poses: impl Iterator<Item = (&'a str, Isometry)>,
) -> io::Result<()> {
    write!(line, r#", "{key}": {{"#)?;
    let poses = poses.filter_map(|(name, pose)| Some((name, plausible(pose)?)));
    for (index, (name, pose)) in poses.enumerate() {
        line.extend(if index == 0 { "" } else { ", " }.as_bytes());
        serde_json::to_writer(&mut *line, name)?;
        line.extend(b": ");
        let numbers = <[f32; 7]>::from(pose).map(|n| (f64::from(n) * 1e6).round() / 1e6 + 0.0);
        serde_json::to_writer(&mut *line, &numbers)?;
    }
    line.push(b'}');
    Ok(())
}
