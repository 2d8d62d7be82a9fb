//! Errors and panics, as a code and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call went. Every failure is negative.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfStatus {
    /// It was done.
    Ok = 0,
    /// There is no further packet, message or event, or no pose to draw. Nothing was written.
    Empty = 1,
    /// A pointer was null.
    NullPointer = -1,
    /// A buffer or list is too short. Whatever did not fit can be asked for again.
    ShortBuffer = -2,
    /// A number is not finite or out of range, or a text or address is malformed.
    InvalidArgument = -3,
    /// An avatar cannot be read, or is over its budget.
    BadAvatar = -4,
    /// It cannot be done now, as when the player has left or the object is someone else's.
    Refused = -5,
    /// This kind of peer, or this build of the library, cannot do that.
    Unsupported = -6,
    /// A bug in Handfast. Free the handle that the call was given.
    Panic = -7,
}

pub(crate) struct Error(HfStatus, String);

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// The end of a queue, which `?` passes on like an error.
pub(crate) const EMPTY: Error = Error(HfStatus::Empty, String::new());

impl HfStatus {
    pub(crate) fn because(self, cause: impl Display) -> Error {
        Error(self, cause.to_string())
    }
}

pub(crate) fn invalid(cause: impl Display) -> Error {
    HfStatus::InvalidArgument.because(cause)
}

pub(crate) fn refused(cause: impl Display) -> Error {
    HfStatus::Refused.because(cause)
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> HfStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(HfStatus::Panic.because(format_args!("a bug in Handfast: {text}")))
    });
    let Err(Error(status, message)) = outcome else { return HfStatus::Ok };
    if status != HfStatus::Empty {
        let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
        // A thread that is ending has no storage left, and gets only the code.
        let _ = MESSAGE.try_with(|last| last.replace(message));
    }
    status
}

/// Why the last call on this thread that failed did so. It is valid until another one fails.
#[unsafe(no_mangle)]
pub extern "C" fn hf_error_message() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_its_message() {
        assert_eq!(guard(|| panic!("out of {}", "hands")), HfStatus::Panic);
        assert_eq!(MESSAGE.take().to_str(), Ok("a bug in Handfast: out of hands"));
        assert_eq!(guard(|| Ok(())), HfStatus::Ok);
    }
}
