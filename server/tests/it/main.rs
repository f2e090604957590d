//! The server from outside. Most tests call it in process on a clock of their own; `rig::process` runs the binary.

mod accounts;
mod admin;
mod crashes;
mod delivery;
mod devices;
mod format;
mod gates;
mod limits;
mod members;
mod nodes;
mod observing;
mod operating;
mod overload;
mod push;
mod retention;
mod rig;
mod rooms;
mod stream;
mod transfers;
mod uploads;
