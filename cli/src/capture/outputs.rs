use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use handfast::ik::{Pose, Skeleton};
use handfast::record::Recorder;
use handfast_transport::{TrackerInput, VmcOutput};

use crate::solve::Soloist;

/// Everywhere that the solved pose goes.
pub struct Outputs<'a> {
    pub recorder: Recorder,
    pub frames: u64,
    trace: Option<(&'a Path, BufWriter<File>)>,
    vmc: Option<VmcOutput>,
    vmc_is_failing: bool,
}

impl<'a> Outputs<'a> {
    pub fn open(
        recorder: Recorder,
        trace: Option<&'a Path>,
        vmc: Option<&str>,
        input: &TrackerInput,
    ) -> Result<Self> {
        let vmc = vmc.map(VmcOutput::new).transpose()?;
        if let Some(target) = vmc.as_ref().map(VmcOutput::target) {
            let is_target = |own: std::net::SocketAddr| {
                own == target
                    || own.port() == target.port()
                        && own.ip().is_unspecified()
                        && target.ip().is_loopback()
            };
            ensure!(
                !input.ports().iter().any(|port| is_target(port.address)),
                "--vmc-out {target} is where this capture listens; give --vmc-in another port, such as 39540"
            );
        }
        // An older trace is only emptied by the first frame.
        let create = |path| {
            let file = File::options().append(true).create(true).open(path);
            file.map(|file| (path, BufWriter::new(file))).with_context(cannot_write(path))
        };
        Ok(Self {
            recorder,
            frames: 0,
            trace: trace.map(create).transpose()?,
            vmc,
            vmc_is_failing: false,
        })
    }

    pub fn pose(&mut self, time: f64, skeleton: &Skeleton, pose: &Pose) -> Result<()> {
        self.frames += 1;
        // A receiver that has gone away is no reason to stop recording.
        let failure = self.vmc.as_mut().and_then(|vmc| vmc.send(time, skeleton, pose).err());
        if let Some(error) = failure.as_ref().filter(|_| !self.vmc_is_failing) {
            log::warn!("{error}");
        }
        self.vmc_is_failing = failure.is_some();
        if let Some((path, file)) = &mut self.trace {
            if self.frames == 1 && path.is_file() {
                File::create(&path).with_context(cannot_write(path))?;
            }
            let written =
                Soloist::trace(&mut *file, time, skeleton, pose).and_then(|()| file.flush());
            written.with_context(cannot_write(path))?;
        }
        Ok(self.recorder.pose(time, pose)?)
    }
}

fn cannot_write(path: &Path) -> impl FnOnce() -> String {
    move || format!("cannot write {}", path.display())
}
