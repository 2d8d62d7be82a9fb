/// The longest pause that a take keeps, in seconds.
const LONGEST_PAUSE: f64 = 3600.0;
/// What is left of a longer one, in seconds.
const SHORTENED_PAUSE: f64 = 1.0;

/// Time with every pause of over an hour cut to a second. A computer that slept through a
/// recording would otherwise fill its motion files with hours of nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct TakeClock {
    last: Option<f64>,
    removed: f64,
}

impl TakeClock {
    /// `now`, in seconds, less what has been cut so far.
    pub fn time(&mut self, now: f64) -> f64 {
        let pause = now - self.last.replace(now).unwrap_or(now);
        if pause > LONGEST_PAUSE {
            self.removed += pause - SHORTENED_PAUSE;
        }
        now - self.removed
    }

    /// How many seconds have been cut.
    pub fn removed(&self) -> f64 {
        self.removed
    }
}
