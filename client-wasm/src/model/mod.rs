//! Plain records. Those that derive serde are part of the stored format: see `docs/storage.md` before changing one.

mod account;
mod chat;
mod link;
mod message;
mod peer;
mod room;
mod transfer;

pub use account::Account;
pub use chat::{Chat, KeptKeys};
pub use link::{Bearing, Link};
pub use message::{Arrival, Attempt, Body, Entry, Outgoing, Unreadable};
pub use peer::Peer;
pub use room::{Notice, RoomKey, RoomState};
pub use transfer::{Cursor, Stage, Transfer};
