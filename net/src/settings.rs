use crate::Topology;

/// What a session is told once.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// How players reach each other. A mesh by default.
    pub topology: Topology,
    /// Bits a second that may be sent, avatars aside, with each packet's
    /// [overhead](crate::limits::PACKET_OVERHEAD). 1,000,000 by default.
    pub upload_budget: u32,
    /// The most bits a second at which our avatar is sent, to all players together. Below that, it
    /// takes what the line has to spare. 100,000,000 by default.
    pub avatar_budget: u32,
    /// Bits a second that a relayed room's subscriptions may add up to. 2,000,000 by default.
    pub download_budget: u32,
    /// How many of the nearest players of a relayed room are greeted, whether or not there is
    /// anything to tell them. The rest are [strangers](crate::Remote::is_stranger). 200 by default.
    pub acquaintances: usize,
    /// Whether all of a relayed room is shown, as it is by default. Without, strangers and their
    /// messages are ignored, and only those whose near or far stream fits the budget have a body.
    pub shows_crowd: bool,
    /// Bytes in the largest avatar that is fetched. 32 MiB by default.
    pub avatar_limit: u32,
    /// Seconds of silence after which a player has left, or seven of their packets if that is
    /// longer. 15 by default.
    pub timeout: f64,
    /// Whether the others' bodies are played back, as they are by default. A program that shows
    /// nobody saves most of its time without, and every [`Remote::pose`](crate::Remote::pose) is `None`.
    pub plays_bodies: bool,
    /// Tells this run of the program from the player's last. Random by default; a simulation gives
    /// a number, and another after each restart, so that its bytes repeat.
    pub run: Option<u16>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            topology: Topology::Mesh,
            upload_budget: 1_000_000,
            avatar_budget: 100_000_000,
            download_budget: 2_000_000,
            acquaintances: 200,
            shows_crowd: true,
            avatar_limit: 32 << 20,
            timeout: 15.0,
            plays_bodies: true,
            run: None,
        }
    }
}
