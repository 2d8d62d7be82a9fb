//! The caller's memory. No other module follows a raw pointer.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::HfStatus;
use crate::status::{Error, Result, invalid};

/// An argument that is only written to.
pub(crate) type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

fn null(name: &str) -> Error {
    HfStatus::NullPointer.because(format_args!("`{name}` is null"))
}

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| null(name))
}

pub(crate) fn check_length(given: usize, needed: usize, name: &str) -> Result {
    match given >= needed {
        true => Ok(()),
        false => Err(HfStatus::ShortBuffer
            .because(format_args!("`{name}` has a length of {given}, and needs {needed}"))),
    }
}

fn check_list<T>(start: *const T, count: usize, name: &str) -> Result {
    if start.is_null() {
        Err(null(name))
    } else if !start.is_aligned() {
        Err(invalid(format_args!("`{name}` is not aligned")))
    } else if count > isize::MAX as usize / size_of::<T>() {
        Err(invalid(format_args!("`{name}` cannot have a length of {count}")))
    } else {
        Ok(())
    }
}

pub(crate) unsafe fn list<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_list(start, count, name)?;
    // SAFETY: the crate's contract, and the checks above.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

/// A text for which null means that none was given.
pub(crate) unsafe fn optional_text<'a>(
    start: *const c_char,
    name: &str,
) -> Result<Option<&'a str>> {
    // SAFETY: by the crate's contract, it ends in a zero.
    let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_str());
    text.transpose().map_err(|_| invalid(format_args!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<&'a str> {
    required(unsafe { optional_text(start, name) }?, name)
}

/// Room for a list or text that a call returns.
pub(crate) struct Buffer<'a, T> {
    items: &'a mut [MaybeUninit<T>],
    name: &'static str,
}

impl<'a, T: Copy> Buffer<'a, T> {
    pub unsafe fn new(start: *mut T, capacity: usize, name: &'static str) -> Result<Self> {
        if capacity == 0 {
            return Ok(Self { items: &mut [], name });
        }
        check_list(start, capacity, name)?;
        // SAFETY: the crate's contract, and the checks above.
        Ok(Self { items: unsafe { std::slice::from_raw_parts_mut(start.cast(), capacity) }, name })
    }

    /// Writes all of `items`, or nothing if they do not fit.
    pub fn write(self, items: &[T]) -> Result {
        check_length(self.items.len(), items.len(), self.name)?;
        self.items[..items.len()].write_copy_of_slice(items);
        Ok(())
    }

    /// Like [`write`](Self::write), and tells their `count` in either case.
    pub fn write_counted(self, items: &[T], count: Out<usize>) -> Result {
        required(count, "count")?.write(items.len());
        self.write(items)
    }
}

impl Buffer<'_, u8> {
    /// Writes `text` and a zero, which its `length` does not count.
    pub fn write_text(self, text: &str, length: Out<usize>) -> Result {
        required(length, "length")?.write(text.len());
        self.write(&[text.as_bytes(), &[0]].concat())
    }
}
