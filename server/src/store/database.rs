//! What the store needs of a database. Most SQL is common to both and is written once, on top of this. Each database
//! keeps the queues in its own way, and decides how changes take turns.

use std::fmt;

use bare_protocol::{MessageId, Nick};
use bytes::Bytes;
use futures_util::future::BoxFuture;

use super::{QueueId, Seq, Span, Tx, column::Value};
use crate::refusal::Refusal;

/// More changes than this waiting for their turn is overload.
pub const WAITING_JOBS: usize = 2048;
pub const JOBS_PER_COMMIT: usize = 512;
/// How much of a queue a stream takes at a time.
pub const PAGE_BYTES: usize = 128 * 1024;

/// Neither `write` nor `read` waits. What they cannot carry out, they drop.
pub trait Database: Send + Sync {
    /// Runs the job alone, among all nodes, and then its effects once it is on disk.
    fn write(&self, job: Job) -> Result<(), Refusal>;

    /// Runs the query on one committed state.
    fn read(&self, query: Query);

    /// Whether other nodes may be using it.
    fn is_shared(&self) -> bool;

    /// How many rows [`Transaction::tidy`] has to change.
    fn untidy_rows(&self) -> usize {
        0
    }

    /// Empties the write-ahead log into the database, which is what finally removes deleted rows from the files.
    fn erase_deleted(&self) -> BoxFuture<'_, Result<(), Refusal>> {
        Box::pin(async { Ok(()) })
    }
}

pub struct Job {
    /// The sender and id of an envelope that the job may queue. A database across a network looks up those of all
    /// waiting jobs at once.
    #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
    pub envelope: Option<(Nick, MessageId)>,
    pub run: Step,
}

/// Fails only if the whole transaction is lost.
pub type Step = Box<dyn FnOnce(&mut Tx) -> Result<(), Fault> + Send>;
pub type Query = Box<dyn FnOnce(&dyn Snapshot) + Send>;

/// One state of the database. In SQL, a parameter is `?`, or `?1` and so on.
pub trait Snapshot {
    fn query(&self, sql: &str, params: Vec<Value>) -> Result<Vec<Vec<Value>>, Fault>;

    /// The frames that open the span, joined, and the rest of it, if any.
    fn page(&self, queue: QueueId, span: Span) -> Result<(Vec<u8>, Option<Span>), Fault>;

    /// How many envelopes the queue holds, up to `last`.
    fn queue_len(&self, queue: QueueId, last: Seq) -> Result<usize, Fault>;

    fn depth(&self) -> Result<Depth, Fault>;
}

/// A state that is being changed. A failure may show only in a later call, or in the commit.
pub trait Transaction: Snapshot {
    fn run(&self, sql: &str, params: Vec<Value>) -> Result<(), Fault>;

    /// The place of the newest envelope.
    fn last_seq(&self) -> Seq;

    /// The queues that hold an envelope with this id.
    fn holders(&self, id: MessageId) -> Result<Vec<QueueId>, Fault>;

    /// The bytes of the sender's envelopes that still wait for anyone.
    fn queued_bytes(&self, sender: i64) -> Result<u64, Fault>;

    fn enqueue(&self, envelope: Queued) -> Result<Seq, Fault>;

    fn dequeue(&self, queue: QueueId, ids: &[MessageId]) -> Result<(), Fault>;

    fn copy_queue(&self, from: QueueId, to: QueueId) -> Result<(), Fault>;

    /// For a queue whose device or account goes in the same step.
    fn remove_queue(&self, queue: QueueId) -> Result<(), Fault>;

    /// Whether all have gone. If there are many, some may be left for another step.
    fn expire_envelopes(&self, accepted_by: u64) -> Result<bool, Fault>;

    /// Does what was put off to keep sends and acks cheap, for at most this many rows.
    fn tidy(&self, _most: usize) -> Result<(), Fault> {
        Ok(())
    }
}

/// An envelope, and the one or more queues that await it.
pub struct Queued {
    pub id: MessageId,
    /// The account's number.
    pub sender: i64,
    pub accepted_at: u64,
    /// As it goes on the stream.
    pub frame: Bytes,
    pub queues: Vec<QueueId>,
}

/// What waits in all queues together.
pub struct Depth {
    pub envelopes: usize,
    pub oldest_accepted_at: Option<u64>,
}

/// The database failed. The text holds no stored value.
#[derive(Clone, Debug)]
pub struct Fault(pub String);

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
