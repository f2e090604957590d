//! Real clients and the real server, on a virtual clock, network and disk.
//!
//! ```text
//! let world = World::new();
//! let (alice, bob) = (world.join("alice"), world.join("bob"));
//! alice.network.next("POST messages", Fate::ReplyLost);
//! alice.say(dm("bob"), "hello");
//! world.settle();
//! assert_eq!(bob.texts(dm("alice")), ["hello"]);
//! ```

mod conversation;
mod device;
mod disk;
mod lock;
mod network;
mod page;
mod peer;
mod relay;
pub mod runtime;
mod screen;
mod tab;
mod wire;
mod world;

use bare_protocol::{ChatId, Nick};

pub use self::{
    conversation::{bytes_for, written},
    device::Device,
    network::Fate,
    peer::{AUTH_KEY, Peer, blob, direct_key, fresh_id, keys_of, open_own, random},
    relay::{URL, at_once, header, route, server_time},
    screen::Timeline,
    tab::{Room, Tab},
    world::World,
};

pub const SECOND: u64 = 1000;
pub const MINUTE: u64 = 60 * SECOND;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;

pub fn nick(name: &str) -> Nick {
    name.parse().unwrap()
}

fn contains(bytes: &[u8], piece: &[u8]) -> bool {
    bytes.windows(piece.len()).any(|window| window == piece)
}

pub fn dm(name: &str) -> ChatId {
    ChatId::Dm(nick(name))
}
