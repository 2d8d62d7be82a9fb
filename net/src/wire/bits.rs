//! Integers of any width, and codes that are short for small numbers.

use glam::IVec3;

use super::Corrupt;

/// A Golomb quotient of this or more is spelt out, so an outlier costs its logarithm.
const ESCAPE: u32 = 5;

/// Appends bits to a buffer, least significant first.
pub struct Writer<'a> {
    bytes: &'a mut Vec<u8>,
    pending: u64,
    count: u32,
}

impl<'a> Writer<'a> {
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, pending: 0, count: 0 }
    }

    /// `value` must fit `width`, which is at most 32.
    pub fn bits(&mut self, value: u32, width: u32) {
        debug_assert!(u64::from(value) >> width == 0);
        self.pending |= u64::from(value) << self.count;
        self.count += width;
        while self.count >= 8 {
            self.bytes.push(self.pending as u8);
            self.pending >>= 8;
            self.count -= 8;
        }
    }

    /// Returns `set`, to branch on.
    pub fn flag(&mut self, set: bool) -> bool {
        self.bits(set.into(), 1);
        set
    }

    /// A number of any size below 2^31: five bits of length, then all but its leading one.
    pub fn wide(&mut self, value: u32) {
        let width = (value + 1).ilog2();
        self.bits(width, 5);
        self.bits(value + 1 - (1 << width), width);
    }

    /// [`wide`](Self::wide) with a sign.
    pub fn wide_signed(&mut self, value: i32) {
        self.wide(zigzag(value));
    }

    /// A Golomb code: shortest when the mean magnitude of `value` is about 0.7 `divisor`.
    pub fn golomb(&mut self, value: i32, divisor: u32) {
        let value = zigzag(value);
        let quotient = value / divisor;
        if quotient >= ESCAPE {
            self.bits(0, ESCAPE);
            return self.wide(value - ESCAPE * divisor);
        }
        self.bits(1 << quotient, quotient + 1);
        let (width, short) = truncated_binary(divisor);
        match (value % divisor).checked_sub(short) {
            None => self.bits(value % divisor, width),
            Some(excess) => {
                self.bits(short + excess / 2, width);
                self.bits(excess % 2, 1);
            }
        }
    }

    /// Pads with zeros to a whole byte.
    pub fn finish(mut self) {
        self.bits(0, (8 - self.count) % 8);
    }
}

/// Reads what a [`Writer`] wrote.
pub struct Reader<'a> {
    bytes: &'a [u8],
    pending: u64,
    count: u32,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, pending: 0, count: 0 }
    }

    #[inline]
    fn refill(&mut self) {
        while self.count <= 56
            && let Some(&byte) = self.bytes.split_off_first()
        {
            self.pending |= u64::from(byte) << self.count;
            self.count += 8;
        }
    }

    #[inline]
    pub fn bits(&mut self, width: u32) -> Result<u32, Corrupt> {
        if self.count < width {
            self.refill();
        }
        self.count = self.count.checked_sub(width).ok_or(Corrupt)?;
        let value = self.pending & ((1 << width) - 1);
        self.pending >>= width;
        Ok(value as u32)
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool, Corrupt> {
        Ok(self.bits(1)? == 1)
    }

    pub fn wide(&mut self) -> Result<u32, Corrupt> {
        let width = self.bits(5)?;
        Ok((1 << width) + self.bits(width)? - 1)
    }

    pub fn wide_signed(&mut self) -> Result<i32, Corrupt> {
        self.wide().map(unzigzag)
    }

    #[inline]
    pub fn golomb(&mut self, divisor: u32) -> Result<i32, Corrupt> {
        if self.count < ESCAPE {
            self.refill();
        }
        let quotient = self.pending.trailing_zeros();
        if quotient >= ESCAPE {
            self.bits(ESCAPE)?;
            return self.wide()?.checked_add(ESCAPE * divisor).map(unzigzag).ok_or(Corrupt);
        }
        let (width, short) = truncated_binary(divisor);
        let mut remainder = self.bits(quotient + 1 + width)? >> (quotient + 1);
        if remainder >= short {
            remainder = 2 * remainder - short + self.bits(1)?;
        }
        Ok(unzigzag(quotient * divisor + remainder))
    }

    #[inline]
    pub fn golombs(&mut self, [x, y, z]: [u32; 3]) -> Result<IVec3, Corrupt> {
        Ok(IVec3::new(self.golomb(x)?, self.golomb(y)?, self.golomb(z)?))
    }

    /// Fails unless only padding is left.
    pub fn finish(&self) -> Result<(), Corrupt> {
        (self.bytes.is_empty() && self.count < 8 && self.pending == 0).then_some(()).ok_or(Corrupt)
    }
}

/// The width of the shorter remainders, and how many of them there are.
#[inline]
fn truncated_binary(divisor: u32) -> (u32, u32) {
    let width = divisor.ilog2();
    (width, (2 << width) - divisor)
}

fn zigzag(value: i32) -> u32 {
    let value = value.clamp(-(1 << 29), 1 << 29);
    ((value << 1) ^ (value >> 31)).cast_unsigned()
}

#[inline]
fn unzigzag(value: u32) -> i32 {
    (value >> 1).cast_signed() ^ -(value & 1).cast_signed()
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn numbers_come_back(
            numbers in proptest::collection::vec((-1 << 29..1 << 29, 0..30, 1..5000u32), 0..40),
        ) {
            let mut bytes = Vec::new();
            let mut writer = Writer::new(&mut bytes);
            for &(number, shift, divisor) in &numbers {
                writer.golomb(number >> shift, divisor);
                writer.wide_signed(number >> shift);
            }
            writer.finish();
            let mut reader = Reader::new(&bytes);
            for &(number, shift, divisor) in &numbers {
                assert_eq!(reader.golomb(divisor), Ok(number >> shift));
                assert_eq!(reader.wide_signed(), Ok(number >> shift));
            }
            assert_eq!(reader.finish(), Ok(()));
        }
    }
}
