//! The pelvis and the spine.

mod heading;
mod lean;
mod pelvis;
mod sitting;
mod spine;

pub(super) use pelvis::PelvisEstimate;
pub(super) use sitting::SittingEstimate;
pub(super) use spine::solve as solve_spine;
