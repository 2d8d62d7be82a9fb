//! The plugin as an app uses it. There is one binary, since each takes long to link.

mod crowds;
mod doll;
mod faces;
mod figures;
mod frame;
mod glb;
mod limits;
mod monado;
mod mutants;
#[path = "../../../fuzz/src/mutate.rs"]
mod mutate;
mod objects;
mod pictures;
mod rooms;
mod seeking;
mod support;
mod three_vrm;
mod touch;
mod trackers;
