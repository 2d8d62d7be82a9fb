/// The longest pause that a take keeps, in seconds.
const LONGEST_PAUSE: f64 = 3600.0;
/// What is left of a longer one, in seconds.
const SHORTENED_PAUSE: f64 = 1.0;

/// Time with every pause of over an hour cut to a second. A computer that slept through a
/// recording would otherwise fill its motion files with hours of nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct TakeClock {
    last: Option<f64>,
    /// The end of the latest cut, as given and on this clock. Their difference alone would round
    /// away all that came before a huge pause.
    resumed: [f64; 2],
}

impl TakeClock {
    /// `now`, in seconds, less what has been cut so far.
    pub fn time(&mut self, now: f64) -> f64 {
        let last = self.last.replace(now).unwrap_or(now);
        if now - last > LONGEST_PAUSE {
            self.resumed = [now, self.shortened(last) + SHORTENED_PAUSE];
        }
        self.shortened(now)
    }

    fn shortened(&self, time: f64) -> f64 {
        time - self.resumed[0] + self.resumed[1]
    }

    /// How many seconds have been cut.
    pub fn removed(&self) -> f64 {
        self.resumed[0] - self.resumed[1]
    }
}
