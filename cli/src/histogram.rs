//! Percentiles of a run of any length, in memory that does not grow with it.

/// How often each value came, rounded to a whole number of steps. `PER_UNIT` steps make a second or
/// a metre, and anything over `MOST` steps, or not a number, counts as that.
#[derive(Default)]
pub struct Histogram<const PER_UNIT: u16, const MOST: usize>(Vec<u64>);

/// Of seconds, counted in milliseconds up to 20 s.
pub type Ages = Histogram<1_000, 20_000>;
/// Of metres, counted in hundredths of a centimetre up to 100 m.
pub type Lengths = Histogram<10_000, 1_000_000>;

impl<const PER_UNIT: u16, const MOST: usize> Histogram<PER_UNIT, MOST> {
    pub fn add(&mut self, value: impl Into<f64>) {
        self.count((value.into() * f64::from(PER_UNIT)).round().min(MOST as f64) as usize, 1);
    }

    fn count(&mut self, steps: usize, times: u64) {
        self.0.resize(self.0.len().max(steps + 1), 0);
        self.0[steps] += times;
    }

    pub fn pooled<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for (steps, &times) in parts.flat_map(|part| part.0.iter().enumerate()) {
            all.count(steps, times);
        }
        all
    }

    /// In steps. `None` if nothing was added.
    pub fn percentile(&self, percent: u64) -> Option<usize> {
        let (total, mut so_far) = (self.0.iter().sum::<u64>(), 0);
        self.0.iter().position(|times| {
            so_far += times;
            100 * so_far >= percent * total
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_of_all_parts_together() {
        let (mut quick, mut slow) = (Ages::default(), Ages::default());
        assert_eq!(quick.percentile(50), None);
        (0..97).for_each(|_| quick.add(0.0804));
        slow.add(0.5);
        slow.add(f64::NAN);
        slow.add(1e9);
        let all = Ages::pooled([&quick, &slow].into_iter());
        assert_eq!([50, 98, 99].map(|p| all.percentile(p)), [80, 500, 20_000].map(Some));
    }

    #[test]
    fn more_values_take_no_more_room() {
        let mut gaps = Lengths::default();
        (0..100_000).for_each(|step| gaps.add(f64::from(step % 100) * 1e-4));
        assert_eq!((gaps.0.len(), gaps.percentile(95)), (100, Some(94)));
    }
}
