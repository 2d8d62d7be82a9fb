//! The command line, run as a user runs it.

mod contact;
mod replay;
mod support;
