//! The C interface, called from Rust, and then from each language that it is for.

mod bad_input;
mod bindings;
mod languages;
mod programs;
mod replay;
