//! The plugin as an app uses it. There is one binary, since each takes long to link.

mod figures;
mod frame;
mod limits;
mod monado;
mod objects;
mod pictures;
mod rooms;
mod support;
mod trackers;
