//! The command line, run as a user runs it.

mod body;
mod bots;
mod capture;
mod connections;
mod contact;
mod faulty_players;
mod finishing;
mod inspect;
mod page;
mod process;
mod relay;
mod released;
mod replay;
mod rooms;
mod senders;
mod slow_lines;
mod solve;
mod support;
