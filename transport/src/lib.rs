//! Sockets for Handfast: WebRTC rooms, signalling, a relay and UDP trackers.
