//! Log lines on standard error.

use crate::output;

/// Shows Handfast's own warnings. `HANDFAST_LOG=debug` or the like shows more, from every library.
pub fn install() {
    let asked = std::env::var("HANDFAST_LOG").ok().and_then(|level| level.parse().ok());
    let logger = if asked.is_some() { &Logger::Everyone } else { &Logger::Handfast };
    if log::set_logger(logger).is_ok() {
        log::set_max_level(asked.unwrap_or(log::LevelFilter::Warn));
    }
}

/// Whose lines are shown.
enum Logger {
    Handfast,
    Everyone,
}

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        matches!(self, Self::Everyone) || metadata.target().starts_with("handfast")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            output::note(format_args!(
                "{}: {}",
                record.level().as_str().to_lowercase(),
                record.args()
            ));
        }
    }

    fn flush(&self) {}
}
