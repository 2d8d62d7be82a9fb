//! What optical trackers get wrong: reflections, frozen poses and noise. [`GlitchGuard`] deals with
//! them live, and [`mend`] afterwards.

mod guard;
mod mend;
mod noise;
mod offset;
mod step;
mod stuck;

pub use guard::GlitchGuard;
pub use mend::{Mending, Repairs, mend};
pub(crate) use step::SLOWEST_SENDER;
