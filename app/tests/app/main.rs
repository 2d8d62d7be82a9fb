//! The app as its users meet it: a real process on an X server of its own, drawn by any Vulkan
//! driver and worked with real keys and clicks. Pictures are left in `target/tmp/pictures`.

mod avatars;
mod desktop;
mod failures;
mod graph;
mod headset;
mod layers;
mod meeting;
mod picture;
mod scenes;
mod support;
mod timeline;
mod trackers;
