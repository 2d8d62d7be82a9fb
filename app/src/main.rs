//! A room to meet and dance in, on a desktop or in a headset.
fn main() {}
