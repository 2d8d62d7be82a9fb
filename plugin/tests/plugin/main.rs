//! The plugin as an app uses it. There is one binary, since each takes long to link.

mod doll;
mod faces;
mod figures;
mod frame;
mod limits;
mod monado;
mod objects;
mod pictures;
mod rooms;
mod seeking;
mod support;
mod three_vrm;
mod touch;
mod trackers;
