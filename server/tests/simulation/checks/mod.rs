//! The promises, as checks that panic with their number.
//!
//! | Check | Promise | When | Where |
//! |---|---|---|---|
//! | 1 | An accepted message is shown once on each device that should have it, and on no stranger's. | at the end | `ledger`, `storage` |
//! | 2 | A stored message never changes, repair aside. | at each commit | `storage` |
//! | 3 | No id is acknowledged before its commit. | at each ack | `storage` |
//! | 4 | Unread counts equal a recount, and what is read on one device is read on the others. | at each commit, at the end | `unread` |
//! | 5 | Acks keep their interval and their half of the bucket. Read markers keep theirs, and only text raises a push. | at each request | `pace`, `Device` |
//! | 6 | Queues and outboxes drain, and a device's messages stand in the order typed. | at the end | `World::settle`, `ledger` |
//! | 7 | What a tab shows equals what is stored, and its rooms are the server's. | at the end | `screen`, `ledger` |
//! | 8 | Edits, reactions and quotes read as a plain model says, on every device alike. | at the end | `conversation` |
//! | 9 | Each file can be had as it was sent, and none is kept without its message. | at the end | `files` |
//! | 10 | Only one's own devices are heard asking for history, and a transfer that ends well is whole. | at each commit, at the end | `storage`, `transfer` |
//!
//! Those at each commit and each request are on in every scenario too.

mod conversation;
mod files;
mod ledger;
mod pace;
mod screen;
mod storage;
mod transfer;
mod unread;

pub use self::{
    conversation::check_conversations,
    files::check_files,
    ledger::Ledger,
    pace::{AccountPace, TabPace},
    screen::{check_screen, check_timeline},
    storage::StorageAudit,
    transfer::Approval,
};
