//! The skeleton, the pose and the solvers, through the public interface.

mod arm;
mod body;
mod kinematics;
mod leg;
mod skeleton;
mod two_bone;
