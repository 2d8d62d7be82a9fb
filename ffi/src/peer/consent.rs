//! Who may touch the local player where.

use handfast::PlayerId;
use handfast::interaction::{Consent, Parts};

use super::{HfPeer, changing};
use crate::HfStatus;
use crate::status::{Result, invalid};

/// Parts of the body, to be joined with `|`.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum HfPart {
    None = 0,
    Hands = 1,
    /// Upper arms and forearms.
    Arms = 2,
    Shoulders = 4,
    /// Above the waist.
    Back = 8,
    Chest = 16,
    Waist = 32,
    /// The head and neck.
    Head = 64,
    /// The hips, legs and feet.
    Legs = 128,
    All = 255,
}

const NAMED: [(HfPart, Parts); 8] = [
    (HfPart::Hands, Parts::HANDS),
    (HfPart::Arms, Parts::ARMS),
    (HfPart::Shoulders, Parts::SHOULDERS),
    (HfPart::Back, Parts::BACK),
    (HfPart::Chest, Parts::CHEST),
    (HfPart::Waist, Parts::WAIST),
    (HfPart::Head, Parts::HEAD),
    (HfPart::Legs, Parts::LEGS),
];

impl HfPart {
    /// The one that a zone of the body lies in.
    pub(super) fn around(zone: Parts) -> Self {
        NAMED.iter().find(|(_, parts)| parts.allows(zone)).map_or(Self::None, |(part, _)| *part)
    }
}

fn rule(hold: u32, touch: u32) -> Result<Parts> {
    if hold.max(touch) > HfPart::All as u32 {
        return Err(invalid(format_args!("{} is no set of parts", hold.max(touch))));
    }
    let parts = |bits: u32| {
        let named = NAMED.into_iter().filter(|&(part, _)| bits & part as u32 != 0);
        named.fold(Parts::NONE, |all, (_, parts)| all | parts)
    };
    Ok(parts(hold) | parts(touch).touch_only())
}

impl HfPeer {
    fn edit_consent(&mut self, edit: impl FnOnce(&mut Consent)) -> Result {
        let mut consent = on_screen!(self, |screen| screen.consent().clone());
        edit(&mut consent);
        on_screen!(mut self, |screen| screen.set_consent(consent));
        Ok(())
    }
}

/// Sets the `HfPart`s that anyone may `hold`, and those that they may also `touch` with an open hand.
/// At first, the hands may be held and nothing else. Holds that this forbids end with the next step.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_allow_anyone(
    peer: Option<&mut HfPeer>,
    hold: u32,
    touch: u32,
) -> HfStatus {
    changing(peer, |handle| {
        let parts = rule(hold, touch)?;
        handle.edit_consent(|consent| consent.set_anyone(parts))
    })
}

/// Gives one player a rule of their own, wider or narrower than anyone's.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_allow_player(
    peer: Option<&mut HfPeer>,
    player: u64,
    hold: u32,
    touch: u32,
) -> HfStatus {
    changing(peer, |handle| {
        let parts = rule(hold, touch)?;
        handle.edit_consent(|consent| consent.set_partner(PlayerId(player), Some(parts)))
    })
}

/// Takes a player's own rule away, so that anyone's holds for them again.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_forget_rule(peer: Option<&mut HfPeer>, player: u64) -> HfStatus {
    changing(peer, |handle| handle.edit_consent(|it| it.set_partner(PlayerId(player), None)))
}

/// A blocked player may touch nothing, is not shown, and gets neither this player's motion nor their
/// avatar. The host of an overlay must stop sending them poses itself.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_set_blocked(
    peer: Option<&mut HfPeer>,
    player: u64,
    blocked: bool,
) -> HfStatus {
    changing(peer, |handle| handle.edit_consent(|it| it.set_blocked(PlayerId(player), blocked)))
}

/// Ends every hold on this player. The holders must open their hands before they can take hold again.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_shake_off(peer: Option<&mut HfPeer>) -> HfStatus {
    changing(peer, |handle| {
        on_screen!(mut handle, |screen| screen.shake_off());
        Ok(())
    })
}
