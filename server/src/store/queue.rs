//! The queues of envelopes: one for each device, and one for each account.

use bare_protocol::{MessageId, api::Accepted};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    Account, Db, Fault, Tx,
    database::{Depth, Queued},
};
use crate::notice::{Frame, Notice};

/// An envelope's place in commit order.
pub type Seq = i64;

/// A device's queue, or if negative an account's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct QueueId(pub(super) i64);

/// A stretch of commit order.
#[derive(Clone, Copy)]
pub struct Span {
    pub after: Seq,
    pub last: Seq,
}

impl Db<'_> {
    /// The frames that open the span, joined, and the rest of it, if any.
    pub fn page(self, queue: QueueId, span: Span) -> Result<(Vec<u8>, Option<Span>), Fault> {
        self.0.page(queue, span)
    }

    /// How many envelopes the queue holds, up to `last`.
    pub fn queue_len(self, queue: QueueId, last: Seq) -> Result<usize, Fault> {
        self.0.queue_len(queue, last)
    }

    pub fn depth(self) -> Result<Depth, Fault> {
        self.0.depth()
    }
}

impl Tx<'_> {
    /// The place of the newest envelope.
    pub fn last_seq(&self) -> Seq {
        self.transaction.last_seq()
    }

    /// The queues that hold an envelope with this id: nearly always none.
    pub fn holders(&self, id: MessageId) -> Result<Vec<QueueId>, Fault> {
        self.transaction.holders(id)
    }

    /// The bytes of the sender's envelopes that still wait for anyone.
    pub fn queued_bytes(&self, sender: &Account) -> Result<u64, Fault> {
        self.transaction.queued_bytes(sender.number)
    }

    /// Queues the envelope and announces it.
    pub fn enqueue(
        &mut self,
        sender: &Account,
        stamp: &Accepted,
        frame: Bytes,
        queues: Vec<QueueId>,
    ) -> Result<(), Fault> {
        if !queues.is_empty() {
            let (id, sender, accepted_at) = (stamp.id, sender.number, stamp.ts);
            let seq = self.change().enqueue(Queued {
                id,
                sender,
                accepted_at,
                frame: frame.clone(),
                queues: queues.clone(),
            })?;
            self.announce(Notice::Envelope { seq, queues, frame: Frame(frame) });
        }
        Ok(())
    }

    pub fn dequeue(&mut self, queue: QueueId, ids: &[MessageId]) -> Result<(), Fault> {
        self.change().dequeue(queue, ids)
    }

    /// Whether all have gone.
    pub fn expire_envelopes(&mut self, accepted_by: u64) -> Result<bool, Fault> {
        self.change().expire_envelopes(accepted_by)
    }
}
