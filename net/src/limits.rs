//! The sizes, counts and rates past which a session refuses.

/// Bytes in an unreliable packet, which must fit one datagram.
pub const UNRELIABLE_PACKET: usize = 1100;
/// Bytes in a reliable packet.
pub const RELIABLE_PACKET: usize = 17 * 1024;
/// Bytes that the layers below add to each packet, as counted against the upload budget.
pub const PACKET_OVERHEAD: usize = 140;
/// Players in a mesh, oneself included.
pub const MESH_PLAYERS: usize = 32;
/// Players in a relayed room, oneself included.
pub const RELAYED_PLAYERS: usize = 1024;
