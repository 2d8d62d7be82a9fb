//! What a load run counts, and what it reports.

use handfast::net::limits::PACKET_OVERHEAD;
use serde::Serialize;

use crate::histogram::Ages;

/// What one dancer has counted.
#[derive(Default)]
pub struct Tally {
    pub sent: Flow,
    pub received: Flow,
    pub nearby: Ages,
    pub distant: Ages,
    pub beyond_sight: Ages,
    /// At the end: near streams, far streams and regions, and the bots that it had not greeted.
    pub streams: [usize; 3],
    pub strangers: usize,
    pub frames: usize,
    pub was_interrupted: bool,
    pub knows_everyone: bool,
    longest_silence: f64,
}

impl Tally {
    /// Notes that nothing came from one of the others for this many seconds.
    pub fn silence(&mut self, seconds: f64) {
        self.longest_silence = self.longest_silence.max(seconds);
    }
}

#[derive(Default)]
pub struct Flow {
    packets: usize,
    bytes: usize,
}

impl Flow {
    pub fn add(&mut self, bytes: usize) {
        self.packets += 1;
        self.bytes += bytes;
    }

    fn megabits(&self) -> f64 {
        (self.bytes + self.packets * PACKET_OVERHEAD) as f64 * 8e-6
    }
}

/// Rates are of one bot: the mean, unless they are a maximum.
#[derive(Serialize)]
pub struct Figures {
    bots: usize,
    seconds: f64,
    met_after_s: f64,
    nearby_age_p50_ms: Option<usize>,
    nearby_age_p99_ms: Option<usize>,
    distant_age_p50_ms: Option<usize>,
    distant_age_p99_ms: Option<usize>,
    beyond_sight_age_p50_ms: Option<usize>,
    beyond_sight_age_p99_ms: Option<usize>,
    near_streams: usize,
    far_streams: usize,
    regions: usize,
    strangers: usize,
    longest_silence_s: f64,
    bots_interrupted: usize,
    bots_seeing_everyone: usize,
    packets_sent_per_second: f64,
    bytes_sent_per_second: f64,
    packets_received_per_second: f64,
    bytes_received_per_second: f64,
    upload_max_mbit: f64,
    download_max_mbit: f64,
    frames_per_second: f64,
    /// Of the whole process.
    processor_cores: f64,
}

impl Figures {
    pub fn new(tallies: &[Tally], met_after: f64, seconds: f64, processor_seconds: f64) -> Self {
        let hundredths = |value: f64| (value * 100.0).round() / 100.0;
        let rate = |count: fn(&Tally) -> usize| {
            (tallies.iter().map(count).sum::<usize>() as f64 / tallies.len() as f64 / seconds)
                .round()
        };
        let most = |value: fn(&Tally) -> f64| tallies.iter().map(value).fold(0.0, f64::max);
        let nearby = Ages::pooled(tallies.iter().map(|tally| &tally.nearby));
        let distant = Ages::pooled(tallies.iter().map(|tally| &tally.distant));
        let beyond_sight = Ages::pooled(tallies.iter().map(|tally| &tally.beyond_sight));
        let mean =
            |count: fn(&Tally) -> usize| tallies.iter().map(count).sum::<usize>() / tallies.len();
        Self {
            bots: tallies.len(),
            seconds: hundredths(seconds),
            met_after_s: hundredths(met_after),
            nearby_age_p50_ms: nearby.percentile(50),
            nearby_age_p99_ms: nearby.percentile(99),
            distant_age_p50_ms: distant.percentile(50),
            distant_age_p99_ms: distant.percentile(99),
            beyond_sight_age_p50_ms: beyond_sight.percentile(50),
            beyond_sight_age_p99_ms: beyond_sight.percentile(99),
            near_streams: mean(|tally| tally.streams[0]),
            far_streams: mean(|tally| tally.streams[1]),
            regions: mean(|tally| tally.streams[2]),
            strangers: mean(|tally| tally.strangers),
            longest_silence_s: hundredths(most(|tally| tally.longest_silence)),
            bots_interrupted: tallies.iter().filter(|tally| tally.was_interrupted).count(),
            bots_seeing_everyone: tallies.iter().filter(|tally| tally.knows_everyone).count(),
            packets_sent_per_second: rate(|tally| tally.sent.packets),
            bytes_sent_per_second: rate(|tally| tally.sent.bytes),
            packets_received_per_second: rate(|tally| tally.received.packets),
            bytes_received_per_second: rate(|tally| tally.received.bytes),
            upload_max_mbit: hundredths(most(|tally| tally.sent.megabits()) / seconds),
            download_max_mbit: hundredths(most(|tally| tally.received.megabits()) / seconds),
            frames_per_second: rate(|tally| tally.frames),
            processor_cores: hundredths(processor_seconds / seconds),
        }
    }

    pub fn rows(&self) -> Vec<Vec<String>> {
        let ages = |median: Option<usize>, tail| match median.zip(tail) {
            Some((median, tail)) => format!("{median} ms, {tail} ms"),
            None => "-".to_owned(),
        };
        let flow = |packets, bytes| format!("{packets} packets, {bytes} bytes");
        [
            ("Bots, and time measured", format!("{}, {} s", self.bots, self.seconds)),
            ("All had met after", format!("{} s", self.met_after_s)),
            (
                "Pose age within 4 m: median, 99th percentile",
                ages(self.nearby_age_p50_ms, self.nearby_age_p99_ms),
            ),
            ("Pose age within 30 m", ages(self.distant_age_p50_ms, self.distant_age_p99_ms)),
            (
                "Pose age further off",
                ages(self.beyond_sight_age_p50_ms, self.beyond_sight_age_p99_ms),
            ),
            (
                "Each listens to",
                format!(
                    "{} near streams, {} far, {} regions",
                    self.near_streams, self.far_streams, self.regions
                ),
            ),
            ("Bots that each has not greeted", self.strangers.to_string()),
            ("Longest silence between any two bots", format!("{} s", self.longest_silence_s)),
            ("Bots that lost their server", self.bots_interrupted.to_string()),
            ("Bots that see all others at the end", self.bots_seeing_everyone.to_string()),
            (
                "Each sends, a second",
                flow(self.packets_sent_per_second, self.bytes_sent_per_second),
            ),
            (
                "Each receives, a second",
                flow(self.packets_received_per_second, self.bytes_received_per_second),
            ),
            ("Most upload, with overhead", format!("{} Mbit/s", self.upload_max_mbit)),
            ("Most download, with overhead", format!("{} Mbit/s", self.download_max_mbit)),
            ("Frames a second", format!("{} of {}", self.frames_per_second, super::FRAME_RATE)),
            ("Processor time of all bots", format!("{} cores", self.processor_cores)),
        ]
        .map(|(label, value)| vec![label.to_owned(), value])
        .into()
    }
}
