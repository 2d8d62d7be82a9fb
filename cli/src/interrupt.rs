//! Ending in good order on Ctrl-C.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Catches Ctrl-C, and requests to terminate. A second one ends the program at once.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn watch() -> Result<Self> {
        let has_come = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, 128 + signal, has_come.clone())
                .and_then(|_| flag::register(signal, has_come.clone()))
                .context("cannot catch Ctrl-C")?;
        }
        Ok(Self(has_come))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Fails once it has come, for work whose half-written files should then be thrown away.
    pub fn check(&self) -> io::Result<()> {
        if self.has_come() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    }

    /// Whether `error` comes from [`check`](Self::check), whichever file it was then blamed on.
    pub fn caused(error: &anyhow::Error) -> bool {
        error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::Interrupted)
    }
}
