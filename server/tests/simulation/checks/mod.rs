//! The promises, as checks that panic with their number.
//!
//! | Check | Promise | When | Where |
//! |---|---|---|---|
//! | 1 | An accepted message is shown once on each device that should have it, and on no stranger's. | at the end | `ledger`, `storage` |
//! | 2 | A stored message never changes, repair aside. | at each commit | `storage` |
//! | 3 | No id is acknowledged before its commit. | at each ack | `storage` |
//! | 4 | Unread counts equal a recount. | at each commit | `storage` |
//! | 5 | Acks keep their interval and their half of the bucket. | at each ack | `pace` |
//! | 6 | Queues and outboxes drain, and a device's messages stand in the order typed. | at the end | `World::settle`, `ledger` |
//! | 7 | What a tab shows equals what is stored, and its rooms are the server's. | at the end | `screen`, `ledger` |
//!
//! Those at each commit and each ack are on in every scenario too.

mod ledger;
mod pace;
mod screen;
mod storage;

pub use self::{
    ledger::Ledger,
    pace::{AccountPace, TabPace},
    screen::{check_screen, check_timeline},
    storage::StorageAudit,
};
