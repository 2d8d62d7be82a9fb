//! The command line, run as a user runs it.

mod bots;
mod connections;
mod contact;
mod faulty_players;
mod network;
mod process;
mod relay;
mod replay;
mod rooms;
mod support;
