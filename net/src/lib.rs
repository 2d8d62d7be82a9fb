//! The wire format, playback buffer and protocol of Handfast, without IO.
