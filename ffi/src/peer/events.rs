//! What happened in a step, flattened into one struct.
//!
//! To pass a new event on, add its kind at the end of [`HfEventKind`] and an arm to a match below,
//! then to `EventKind` in the C# package and `EVENT_KINDS` in the npm package.

use std::collections::VecDeque;
use std::ffi::c_char;
use std::mem::MaybeUninit;

use handfast::ik::Side;
use handfast::interaction::{self, Grip, ObjectEvent, ObjectId, Release};
use handfast::{Event, PlayerId, Target, net};

use super::{HfPart, HfPeer, changing, reading};
use crate::buffers::{Buffer, required};
use crate::status::EMPTY;
use crate::{HfSide, HfStatus, HfTarget, HfVec3};

/// What an `HfEvent` tells. Later versions add kinds; pass over those that you do not know.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfEventKind {
    /// `player` came into the room.
    Joined,
    /// `player` went.
    Left,
    /// `player` has another name, body or avatar, or began or stopped recording.
    ProfileChanged,
    /// `player` has been silent for so long that they hold nothing.
    Lost,
    /// A silent or lost `player` is heard again.
    Returned,
    /// `player` speaks another version of the protocol. It has a text.
    Incompatible,
    /// The hand on `side` of `player` closed on `target`.
    Grabbed,
    /// That hold ended, for a `reason`.
    Released,
    /// That hand closed on a part that its owner does not let it hold. Only those two are told.
    Refused,
    /// That hand, open, came to lie on `target`, or met a palm in a high five.
    Touched,
    /// That touch ended, or moved on to another part.
    TouchEnded,
    /// The own hand on `side` is drawn to `target` strongly enough to highlight it.
    Magnetized,
    /// It no longer is.
    Demagnetized,
    /// The object `target` was spawned.
    ObjectSpawned,
    /// The object `target` was deleted.
    ObjectDeleted,
    /// `player` owns the object `target` now.
    ObjectOwned,
    /// The last hand let go of `target`, an object of ours. Your physics takes over, at `velocity`
    /// and `spin`.
    ObjectReleased,
    /// Someone took the object `target` from our hands, or won it.
    ObjectLost,
    /// `player` offers an avatar's file, for `hf_peer_answer_avatar`.
    AvatarOffered,
    /// It has arrived, for `hf_peer_take_avatar`.
    AvatarArrived,
    /// `player` has our avatar.
    AvatarShown,
    /// `player` sees the mannequin in place of our avatar. The text says why.
    AvatarRefused,
    /// The server has let this player in, for the first time or again.
    RoomJoined,
    /// The server was lost, and is being tried again. It has a text.
    RoomInterrupted,
    /// Joining failed, or this player was put out, for good. It has a text.
    RoomFailed,
    /// `player` is in the room, but no link to them opens. It has a text.
    Unreachable,
}

/// Why a hold ended.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfRelease {
    /// The holder let go.
    LetGo,
    /// The own hand was out of reach for too long.
    TooFar,
    /// The holder or the target left, or the target was deleted.
    Gone,
    /// The holder or the target teleported.
    Teleported,
    /// The player who was held shook it off.
    ShakenOff,
    /// The player who was held no longer allows it.
    Forbidden,
    /// The object went to someone else.
    Taken,
}

/// Something that happened. Its `kind` says which fields count; the others are zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct HfEvent {
    pub player: u64,
    pub target: HfTarget,
    pub kind: HfEventKind,
    pub side: HfSide,
    pub reason: HfRelease,
    /// The part of a body that was grabbed, refused or touched, as consent names it.
    pub part: HfPart,
    /// In metres a second.
    pub velocity: HfVec3,
    /// The axis of rotation, times radians a second.
    pub spin: HfVec3,
}

/// The events of the last step that have not been read, with their texts.
#[derive(Default)]
pub(super) struct Events {
    unread: VecDeque<(HfEvent, String)>,
    /// Of the one that was read last.
    text: String,
}

impl HfEventKind {
    pub(super) fn plain(self) -> HfEvent {
        let (player, target, velocity, spin) = Default::default();
        let (side, reason) = (HfSide::Left, HfRelease::LetGo);
        HfEvent { player, target, kind: self, side, reason, part: HfPart::None, velocity, spin }
    }

    pub(super) fn of_player(self, PlayerId(player): PlayerId) -> HfEvent {
        HfEvent { player, ..self.plain() }
    }

    fn of_grip(self, Grip { player, side, target }: Grip) -> HfEvent {
        HfEvent { side: side.into(), target: target.into(), ..self.of_player(player) }
    }

    fn of_object(self, object: ObjectId) -> HfEvent {
        HfEvent { target: Target::Object(object).into(), ..self.plain() }
    }
}

impl Events {
    pub fn clear(&mut self) {
        self.unread.clear();
    }

    pub fn push(&mut self, event: HfEvent, text: impl Into<String>) {
        self.unread.push_back((event, text.into()));
    }

    /// Adds an event of the core, unless the C interface has no kind for it.
    pub fn add(&mut self, event: &Event) {
        use HfEventKind as Kind;
        let event = match *event {
            Event::Joined(player) => Kind::Joined.of_player(player),
            Event::Left(player) => Kind::Left.of_player(player),
            Event::Grabbed(grip) => Kind::Grabbed.of_grip(grip),
            Event::Released(grip, why) => {
                HfEvent { reason: why.into(), ..Kind::Released.of_grip(grip) }
            }
            Event::Refused(grip) => Kind::Refused.of_grip(grip),
            Event::Touched(grip) => Kind::Touched.of_grip(grip),
            Event::TouchEnded(grip) => Kind::TouchEnded.of_grip(grip),
            Event::Interaction(event) => return self.add_of_hands(event),
            Event::Object(event) => return self.add_of_object(event),
            Event::Network(ref event) => return self.add_of_network(event),
            _ => return,
        };
        self.push(event, "");
    }

    fn add_of_hands(&mut self, event: interaction::Event) {
        use {HfEventKind as Kind, interaction::Event};
        let (kind, side, target) = match event {
            Event::Magnetized(side, target) => (Kind::Magnetized, side, target),
            Event::Demagnetized(side, target) => (Kind::Demagnetized, side, target),
            _ => return,
        };
        self.push(HfEvent { side: side.into(), target: target.into(), ..kind.plain() }, "");
    }

    fn add_of_object(&mut self, event: ObjectEvent) {
        use HfEventKind as Kind;
        let event = match event {
            ObjectEvent::Spawned(object) => Kind::ObjectSpawned.of_object(object),
            ObjectEvent::Deleted(object) => Kind::ObjectDeleted.of_object(object),
            ObjectEvent::Owned(object, PlayerId(player)) => {
                HfEvent { player, ..Kind::ObjectOwned.of_object(object) }
            }
            ObjectEvent::Released(object, motion) => HfEvent {
                velocity: motion.velocity.into(),
                spin: motion.spin.into(),
                ..Kind::ObjectReleased.of_object(object)
            },
            ObjectEvent::Lost(object) => Kind::ObjectLost.of_object(object),
            _ => return,
        };
        self.push(event, "");
    }

    fn add_of_network(&mut self, event: &net::Event) {
        use {HfEventKind as Kind, net::Event};
        let none = String::new();
        let (kind, player, text) = match *event {
            Event::ProfileChanged(player) => (Kind::ProfileChanged, player, none),
            Event::Lost(player) => (Kind::Lost, player, none),
            Event::Returned(player) => (Kind::Returned, player, none),
            Event::Incompatible { player, version } => {
                let ours = net::PROTOCOL_VERSION;
                let text = format!("they speak version {version} and this program {ours}");
                (Kind::Incompatible, player, text)
            }
            Event::AvatarOffered { player, ref offer } if offer.size().is_some() => {
                (Kind::AvatarOffered, player, none)
            }
            Event::AvatarArrived { player, .. } => (Kind::AvatarArrived, player, none),
            Event::AvatarShown(player) => (Kind::AvatarShown, player, none),
            Event::AvatarRefused { player, reason } => {
                (Kind::AvatarRefused, player, reason.to_string())
            }
            _ => return,
        };
        self.push(kind.of_player(player), text);
    }
}

impl From<Release> for HfRelease {
    fn from(release: Release) -> Self {
        match release {
            Release::TooFar => Self::TooFar,
            Release::Gone => Self::Gone,
            Release::Teleported => Self::Teleported,
            Release::ShakenOff => Self::ShakenOff,
            Release::Forbidden => Self::Forbidden,
            Release::Taken => Self::Taken,
            _ => Self::LetGo,
        }
    }
}

/// Takes the next event of the last step, until the result is `HF_STATUS_EMPTY`.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_next_event(
    peer: Option<&mut HfPeer>,
    event: Option<&mut MaybeUninit<HfEvent>>,
) -> HfStatus {
    changing(peer, |handle| {
        use HfEventKind::{Grabbed, Refused, Touched};
        let event = required(event, "event")?;
        let (mut next, text) = handle.events.unread.pop_front().ok_or(EMPTY)?;
        if matches!(next.kind, Grabbed | Refused | Touched) {
            let (player, side) = (PlayerId(next.player), Side::BOTH[next.side as usize]);
            let zone = on_screen!(handle, |screen| screen.part_under(player, side));
            next.part = zone.map_or(HfPart::None, HfPart::around);
        }
        event.write(next);
        handle.events.text = text;
        Ok(())
    })
}

/// The text of the event that was taken last, for the user. Most have an empty one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_event_text(
    peer: Option<&HfPeer>,
    text: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> HfStatus {
    reading(peer, |HfPeer { events, .. }| {
        unsafe { Buffer::new(text.cast(), capacity, "text") }?.write_text(&events.text, length)
    })
}
