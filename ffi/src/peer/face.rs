//! Faces, which travel with the poses.

use handfast::{Expressions, PlayerId};

use super::{HfPeer, changing, reading};
use crate::HfStatus;
use crate::buffers::{Buffer, list};
use crate::status::EMPTY;
use crate::values::weights;

/// How many `HfExpression`s there are.
pub const HF_EXPRESSION_COUNT: usize = 16;

const _: () = assert!(HF_EXPRESSION_COUNT == Expressions::COUNT);

/// An index into a face's weights: one of VRM's presets, or one of an avatar's own expressions.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum HfExpression {
    Happy,
    Angry,
    Sad,
    Relaxed,
    Surprised,
    Aa,
    Ih,
    Ou,
    Ee,
    Oh,
    BlinkLeft,
    BlinkRight,
    /// The first of the avatar's own, in the order of their names.
    Custom1,
    Custom2,
    Custom3,
    Custom4,
}

/// Sets the face: `HF_EXPRESSION_COUNT` weights from 0 to 1, by `HfExpression`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_set_expressions(
    peer: Option<&mut HfPeer>,
    expressions: *const f32,
    count: usize,
) -> HfStatus {
    changing(peer, |handle| {
        handle.core.peer()?;
        let given = unsafe { list(expressions, count, "expressions") }?;
        handle.input.expressions = Expressions(weights(given, "expressions")?);
        Ok(())
    })
}

/// Writes the `HF_EXPRESSION_COUNT` weights of a player's face, in time with their pose. The result
/// is `HF_STATUS_EMPTY` for one who is not shown, and in an overlay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_expressions(
    peer: Option<&HfPeer>,
    player: u64,
    expressions: *mut f32,
    capacity: usize,
) -> HfStatus {
    reading(peer, |handle| {
        let buffer = unsafe { Buffer::new(expressions, capacity, "expressions") }?;
        let player = handle.core.peer().ok().and_then(|peer| peer.player(PlayerId(player)));
        buffer.write(&player.ok_or(EMPTY)?.expressions.0)
    })
}
