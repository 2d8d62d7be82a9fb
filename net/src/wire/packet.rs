//! Packets: a greeting, or a time stamp with any of a pose and some small parts.

use arrayvec::ArrayVec;
use crc::{CRC_8_AUTOSAR, Crc};
use handfast_ik::Side;
use serde::{Deserialize, Serialize};

use super::profile::{WirePermissions, WireProfile};
use super::{Corrupt, append};
use crate::PROTOCOL_VERSION;
use crate::pace::Pace;
use crate::prediction::Order;

/// How a greeting starts in every version, followed by the version in two bytes.
pub const GREETING: &[u8] = b"\xffHF";
const CHECKSUM: Crc<u8> = Crc::<u8>::new(&CRC_8_AUTOSAR);
/// Bytes in a packet besides its parts and pose.
pub const FRAMING: usize = 4;
/// The most parts in one packet.
pub const PARTS: usize = 12;
const HAS_PARTS: u8 = 1 << 5;
const END_OF_PARTS: u8 = 0xff;

/// A time on the sender's clock, modulo 18 s, in units that divide every common frame time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(#[serde(with = "postcard::fixint::le")] pub u16);

impl Stamp {
    pub const PER_SECOND: f64 = 3600.0;

    pub fn of(time: f64) -> Self {
        Self((time * Self::PER_SECOND).round() as i64 as u16)
    }

    /// The units that have passed since `earlier`, the short way round.
    pub fn since(self, earlier: Self) -> i16 {
        self.0.wrapping_sub(earlier.0).cast_signed()
    }

    /// The time with this stamp that is nearest to `expected`.
    pub fn near(self, expected: f64) -> f64 {
        let ahead = self.since(Self::of(expected));
        ((expected * Self::PER_SECOND).round() + f64::from(ahead)) / Self::PER_SECOND
    }
}

/// Counts a sender's poses, modulo 4, so that a listener notices a missing one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number(u8);

impl Number {
    pub fn of(count: u64) -> Self {
        Self(count as u8 % 4)
    }

    pub fn next(self) -> Self {
        Self((self.0 + 1) % 4)
    }
}

/// Names one end of one link, so that nothing from an earlier link is taken for part of this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// Differs each time that a player's program starts.
    #[serde(with = "postcard::fixint::le")]
    pub run: u32,
    /// Counts the links of that run.
    pub link: u32,
}

impl Token {
    /// What packets carry from this end to `other`.
    pub fn tag(self, other: Self) -> [u8; 2] {
        let words = [self.run, self.link, other.run, other.link];
        let mixed = words
            .into_iter()
            .fold(0u32, |sum, word| (sum.rotate_left(15) ^ word).wrapping_mul(0x9e37_79b1));
        ((mixed >> 16) as u16).to_le_bytes()
    }
}

/// Opens a link, with all that is needed to show its sender.
#[derive(Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub token: Token,
    /// The other end's token, if the sender has heard one.
    pub heard: Option<Token>,
    /// The sender's clock.
    pub time: f64,
    pub room: RoomReport,
    pub profile: WireProfile,
    pub permissions: WirePermissions,
    /// In a relayed room, the sender's [trail](super::trail) so far. Otherwise empty.
    pub trail: Vec<u8>,
}

/// What a player believes about the things that the whole room shares.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RoomReport {
    /// The room's clock.
    pub time: f64,
    /// Whether that clock has agreed with anyone else's.
    pub is_shared: bool,
    /// Of the key-value state.
    #[serde(with = "postcard::fixint::le")]
    pub digest: u32,
}

/// The answer to a ping.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pong {
    /// The ping's stamp.
    pub echo: Stamp,
    /// How long the answer waited for a packet, in stamp units.
    pub waited: u16,
    /// The percentage of the asker's packets that were lost lately.
    pub loss: u8,
    pub room: RoomReport,
}

/// Something small that rides in a packet.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Part<'a> {
    /// Proves that the other parts belong to this link; see [`Token::tag`].
    Tag([u8; 2]),
    /// Stands in for the tag on a relayed stream: the low byte of the sender's run, and of the sum
    /// of its holds' versions, by which a listener notices that it missed a change.
    Beacon {
        run: u8,
        holds: u8,
    },
    LeftHold(&'a [u8]),
    RightHold(&'a [u8]),
    /// The versions of the receiver's holds that the sender has.
    HoldsSeen([u16; 2]),
    /// Asks for a pong, and counts the unreliable packets sent before this one.
    Ping {
        sent: u16,
        /// How the receiver's poses have been coming.
        order: Order,
    },
    Pong(Pong),
    /// Bytes of the reliable stream.
    Segment {
        offset: u64,
        bytes: &'a [u8],
    },
    /// How much of the receiver's reliable stream the sender has.
    Received(u64),
    /// An unreliable message, numbered so that equal ones are not taken for duplicates.
    Datagram {
        channel: u8,
        number: u8,
        bytes: &'a [u8],
    },
    Goodbye,
    /// While the sender fetches an avatar: the milliseconds that packets queue on their way there.
    Queueing(u8),
    /// An encoded [`WirePermissions`].
    Permissions(&'a [u8]),
    /// The version of the receiver's permissions that the sender has.
    PermissionsSeen(u32),
    /// An encoded [`Card`](super::profile::Card). It follows the beacon.
    Card(&'a [u8]),
}

impl<'a> Part<'a> {
    pub fn hold(side: Side, bytes: &'a [u8]) -> Self {
        [Self::LeftHold(bytes), Self::RightHold(bytes)][side]
    }
}

/// What a packet says about its sender's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame<'a> {
    /// The sender has none.
    Absent,
    /// It has not moved since the last pose.
    Still,
    /// At [`Pace::TRAIL`], the bytes are a [trail](super::trail).
    Pose(Encoded<'a>),
}

/// A pose's bits, and what is needed to read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded<'a> {
    pub number: Number,
    /// Whether they are differences from a forecast.
    pub is_predicted: bool,
    pub bytes: &'a [u8],
}

/// Any packet but a greeting.
#[derive(Debug)]
pub struct Update<'a> {
    pub stamp: Stamp,
    /// With the pace at which frames come.
    pub frame: Option<(Frame<'a>, Pace)>,
    pub parts: ArrayVec<Part<'a>, PARTS>,
}

/// A packet whose framing is sound.
#[expect(clippy::large_enum_variant, reason = "the large one is the common one")]
pub enum Packet<'a> {
    Greeting(Box<Greeting>),
    /// A greeting in another version of the protocol.
    Foreign(u16),
    Update(Update<'a>),
}

impl Greeting {
    /// Appends the packet.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.extend(GREETING.iter().chain(&PROTOCOL_VERSION.to_le_bytes()));
        append(bytes, self);
        seal(bytes, start);
    }
}

impl<'a> Update<'a> {
    pub fn new(now: f64, frame: Option<(Frame<'a>, Pace)>) -> Self {
        Self { stamp: Stamp::of(now), frame, parts: ArrayVec::new() }
    }

    /// Appends the packet.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        let (kind, pose): (u8, &[u8]) = match self.frame {
            None => (0, &[]),
            Some((Frame::Absent, _)) => (1, &[]),
            Some((Frame::Still, _)) => (2, &[]),
            Some((Frame::Pose(Encoded { number, is_predicted, bytes }), _)) => {
                (number.0 << 6 | if is_predicted { 2 } else { 3 }, bytes)
            }
        };
        let pace = self.frame.map_or(0, |(_, pace)| pace.code());
        bytes.push(kind | pace << 2 | if self.parts.is_empty() { 0 } else { HAS_PARTS });
        bytes.extend(self.stamp.0.to_le_bytes());
        if !self.parts.is_empty() {
            self.parts.iter().for_each(|part| append(bytes, part));
            bytes.push(END_OF_PARTS);
        }
        bytes.extend(pose);
        seal(bytes, start);
    }
}

/// Ends the packet that begins at `start` with its checksum.
pub fn seal(bytes: &mut Vec<u8>, start: usize) {
    bytes.push(CHECKSUM.checksum(&bytes[start..]));
}

impl<'a> Packet<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Corrupt> {
        if let Some(&[low, high, ..]) = bytes.strip_prefix(GREETING)
            && u16::from_le_bytes([low, high]) != PROTOCOL_VERSION
        {
            return Ok(Self::Foreign(u16::from_le_bytes([low, high])));
        }
        let (&checksum, bytes) = bytes.split_last().ok_or(Corrupt)?;
        if checksum != CHECKSUM.checksum(bytes) {
            return Err(Corrupt);
        }
        match bytes.strip_prefix(GREETING) {
            Some([_, _, greeting @ ..]) => Ok(Self::Greeting(postcard::from_bytes(greeting)?)),
            _ => read_update(bytes).map(Self::Update),
        }
    }
}

fn read_update(bytes: &[u8]) -> Result<Update<'_>, Corrupt> {
    let (&[flags, low, high], mut rest) = bytes.split_first_chunk().ok_or(Corrupt)?;
    let mut parts = ArrayVec::new();
    if flags & HAS_PARTS != 0 {
        while *rest.first().ok_or(Corrupt)? != END_OF_PARTS {
            let part;
            (part, rest) = postcard::take_from_bytes(rest)?;
            parts.try_push(part).map_err(|_| Corrupt)?;
        }
        rest = &rest[1..];
    }
    let pace = Pace::from_code(flags >> 2 & 7).ok_or(Corrupt)?;
    let frame = match (flags & 0b1100_0011, rest) {
        (0, []) => None,
        (1, []) => Some((Frame::Absent, pace)),
        (2, []) => Some((Frame::Still, pace)),
        (kind, bytes @ [_, ..]) if kind & 2 != 0 => {
            let (number, is_predicted) = (Number(kind >> 6), kind & 1 == 0);
            Some((Frame::Pose(Encoded { number, is_predicted, bytes }), pace))
        }
        _ => return Err(Corrupt),
    };
    Ok(Update { stamp: Stamp(u16::from_le_bytes([low, high])), frame, parts })
}

/// The encoded pose in a packet, if it has one.
///
/// It depends on the published base poses alone, which a test can check with this.
pub fn pose_part(packet: &[u8]) -> Option<&[u8]> {
    match Packet::read(packet) {
        Ok(Packet::Update(Update { frame: Some((Frame::Pose(pose), _)), .. })) => Some(pose.bytes),
        _ => None,
    }
}

/// The encoded changes of hold in a packet. Each takes two more bytes for its hand and length.
pub fn hold_parts(packet: &[u8]) -> impl Iterator<Item = &[u8]> {
    let parts = match Packet::read(packet) {
        Ok(Packet::Update(update)) => update.parts,
        _ => ArrayVec::new(),
    };
    parts.into_iter().filter_map(|part| match part {
        Part::LeftHold(hold) | Part::RightHold(hold) => Some(hold),
        _ => None,
    })
}
