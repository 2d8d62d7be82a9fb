use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use handfast::avatars::files::Draft;
use handfast::ik::{Pose, Skeleton};
use handfast_transport::{TrackerInput, VmcOutput};

use crate::solve::Soloist;

/// Where the solved pose goes from its first frame on.
pub struct Outputs {
    pub frames: u64,
    trace: Option<BufWriter<Draft>>,
    vmc: Option<VmcOutput>,
    vmc_is_failing: bool,
}

impl Outputs {
    pub fn open(trace: Option<&Path>, vmc: Option<&str>, input: &TrackerInput) -> Result<Self> {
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
        let trace = trace.map(Draft::create).transpose()?.map(BufWriter::new);
        Ok(Self { frames: 0, trace, vmc, vmc_is_failing: false })
    }

    pub fn pose(&mut self, time: f64, skeleton: &Skeleton, pose: &Pose) -> Result<()> {
        self.frames += 1;
        // A receiver that has gone away is no reason to stop recording.
        let failure = self.vmc.as_mut().and_then(|vmc| vmc.send(time, skeleton, pose).err());
        if let Some(error) = failure.as_ref().filter(|_| !self.vmc_is_failing) {
            log::warn!("{error}");
        }
        self.vmc_is_failing = failure.is_some();
        if let Some(file) = &mut self.trace {
            Soloist::trace(&mut *file, time, skeleton, pose)?;
            file.flush()?;
            file.get_mut().publish()?;
        }
        Ok(())
    }
}
