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
/// Bytes in a player's name.
pub const NAME: usize = 128;
/// Bytes in the payload that is timed with a pose.
pub const PAYLOAD: usize = 64;
/// Bytes in an unreliable message.
pub const UNRELIABLE_MESSAGE: usize = 900;
/// Bytes in a reliable message.
pub const RELIABLE_MESSAGE: usize = 64 * 1024;
/// Bytes of reliable messages that may wait for one player.
pub const BACKLOG: usize = 4 << 20;
/// Bytes of received messages that may wait to be read, on each channel.
pub const INBOX: usize = 8 << 20;
/// Bytes in a key of the room's state.
pub const STATE_KEY: usize = 256;
/// Bytes in a value of the room's state.
pub const STATE_VALUE: usize = 16 * 1024;
/// Keys in the room's state, not counting those of the other player who has written the most.
pub const STATE_KEYS: usize = 4096;
/// Bytes in the room's state, keys and values together, counted in the same way.
pub const STATE: usize = 1 << 20;
/// Packets a second that are read from one player. Two seconds' worth may come at once.
pub const PACKET_RATE: f64 = 1000.0;
/// Bytes a second that are read from one player. Two seconds' worth may come at once.
pub const BYTE_RATE: f64 = 3e6;
/// Metres from the world's origin to a player, along each axis.
pub const WORLD: f32 = 100_000.0;
/// Metres a second at which a tracking origin is believed to move.
pub const SPEED: f32 = 100.0;
/// Bytes in the name of an avatar that applications resolve themselves.
pub const AVATAR_REFERENCE: usize = 512;
/// Events that may wait to be read.
pub const EVENTS: usize = 1 << 16;
/// Seconds each way on the slowest line that is supported. Every timeout follows the measured
/// round trip up to twice this.
pub const LATENCY: f64 = 1.5;
