//! The options that degrade a network.

use std::ops::RangeInclusive;

use handfast::sim::Link;

use crate::arguments::within;

/// In milliseconds.
const DELAYS: RangeInclusive<f64> = 0.0..=10_000.0;
/// In percent.
const SHARES: RangeInclusive<f64> = 0.0..=100.0;

#[derive(clap::Args)]
#[command(next_help_heading = "Link")]
pub struct LinkArgs {
    /// One-way delay, in milliseconds
    #[arg(long, value_name = "MS", value_parser = within(DELAYS), allow_negative_numbers = true)]
    pub latency: Option<f64>,
    /// The delay varies evenly by up to this much either way
    #[arg(long, value_name = "MS", default_value_t = 0.0, value_parser = within(DELAYS), allow_negative_numbers = true)]
    jitter: f64,
    /// The share of packets that are lost
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = within(SHARES), allow_negative_numbers = true)]
    loss: f64,
    /// The share of packets that arrive twice
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = within(SHARES), allow_negative_numbers = true)]
    duplicate: f64,
    /// The same seed gives the same faults
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl LinkArgs {
    pub fn link(&self) -> Link {
        let mut link = Link::with_latency(self.latency.unwrap_or(0.0) / 1000.0);
        link.jitter = self.jitter / 1000.0;
        link.loss = self.loss / 100.0;
        link.duplication = self.duplicate / 100.0;
        link.seed = self.seed;
        link
    }

    /// The faults in words, such as "500 ms each way, 10% loss".
    pub fn describe(&self) -> String {
        let mut words = format!("{} ms each way", self.latency.unwrap_or(0.0));
        for (amount, fault) in
            [(self.jitter, " ms jitter"), (self.loss, "% loss"), (self.duplicate, "% duplicates")]
        {
            if amount > 0.0 {
                words += &format!(", {amount}{fault}");
            }
        }
        words
    }
}
