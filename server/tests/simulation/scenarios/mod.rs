//! One known story in each test, by subject. The `adr*` files hold the rules that need a server to be shown.

mod absence;
mod adr017;
mod adr034;
mod adr063;
mod amendments;
mod archive;
mod connection;
mod delivery;
mod files;
mod live;
mod lying_server;
mod read_markers;
mod repair;
mod rooms;
mod sending;
mod storage;
mod tabs;
mod timelines;
mod transfer;

/// `m0`, `m1` and so on.
fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}{number}")).collect()
}
