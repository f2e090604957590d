//! The queues. An envelope is written once, with the list of queues that await it, and an acknowledgement is appended
//! to a short journal, so both touch only the last page of a table. Upkeep folds the journal into the lists.

use std::collections::HashSet;

use bare_protocol::{MessageId, api::Accepted};
use rusqlite::params;

use super::{
    Account, Db, Fault, QueueId, Seq, Store, Tx,
    column::{pack, unpack},
    index::{Index, Waiting},
};
use crate::refusal::Refusal;

/// How much of a queue a stream takes at a time.
const PAGE_BYTES: usize = 128 * 1024;

/// A stretch of commit order.
#[derive(Clone, Copy)]
pub struct Span {
    pub after: Seq,
    pub last: Seq,
}

impl Tx<'_> {
    /// Queues the envelope for those of `queues` that do not hold its id, and names them.
    pub fn enqueue(
        &mut self,
        sender: &Account,
        envelope: &Accepted,
        frame: &[u8],
        mut queues: Vec<QueueId>,
    ) -> Result<(Seq, Vec<QueueId>), Fault> {
        let mut index = self.memory.index.lock();
        for earlier in index.with_id(envelope.id) {
            queues.retain(|&queue| !index.holds(queue, earlier));
        }
        let seq = index.last_seq() + 1;
        if queues.is_empty() {
            return Ok((seq, queues));
        }
        let (id, sender, accepted_at) = (envelope.id, sender.number, envelope.ts);
        index.add(seq, Waiting { id, sender, accepted_at, bytes: frame.len() as u32, queues: queues.clone() });
        drop(index);
        self.run(
            "INSERT INTO envelopes (seq, id, sender, accepted_at, queues, frame) VALUES (?, ?, ?, ?, ?, ?)",
            params![seq, id.to_bytes(), sender, accepted_at, pack_queues(&queues), frame],
        )?;
        Ok((seq, queues))
    }

    pub fn dequeue(&mut self, queue: QueueId, ids: &[MessageId]) -> Result<(), Fault> {
        let mut index = self.memory.index.lock();
        if index.len(queue) == 0 {
            return Ok(());
        }
        let mut seqs: Vec<Seq> = ids.iter().flat_map(|&id| index.with_id(id)).collect();
        seqs.retain(|&seq| index.leave(queue, seq));
        drop(index);
        if seqs.is_empty() {
            return Ok(());
        }
        self.run("INSERT INTO acks (queue, seqs) VALUES (?, ?)", (queue.0, pack(seqs)))
    }

    /// The bytes of the sender's envelopes that still wait for anyone.
    pub fn queued_bytes(&self, sender: &Account) -> u64 {
        self.memory.index.lock().bytes_from(sender.number)
    }

    /// How many envelopes the queue holds, and where.
    pub fn backlog(&self, queue: QueueId) -> (usize, Span) {
        let index = self.memory.index.lock();
        (index.len(queue), Span { after: 0, last: index.last_seq() })
    }

    pub fn expire_envelopes(&mut self, accepted_by: u64) {
        self.memory.index.lock().expire(accepted_by);
    }

    /// Brings the envelopes' rows up to date, and deletes those that nobody awaits.
    pub fn fold_acks(&mut self) -> Result<(), Fault> {
        let outdated = self.memory.index.lock().take_outdated();
        if outdated.is_empty() {
            return Ok(());
        }
        let mut delete = self.0.prepare_cached("DELETE FROM envelopes WHERE seq = ?")?;
        let mut update = self.0.prepare_cached("UPDATE envelopes SET queues = ? WHERE seq = ?")?;
        for (seq, queues) in outdated {
            if queues.is_empty() { delete.execute([seq]) } else { update.execute((pack_queues(&queues), seq)) }?;
        }
        self.run("DELETE FROM acks", [])
    }

    pub(super) fn copy_queue(&mut self, from: QueueId, to: QueueId) -> Result<(), Fault> {
        let mut index = self.memory.index.lock();
        for seq in index.after(from, 0).collect::<Vec<_>>() {
            index.join(to, seq);
        }
        drop(index);
        self.fold_acks()
    }
}

impl Store {
    /// The frames that open the span, joined, and the rest of it, if any.
    pub async fn page(&self, queue: QueueId, span: Span) -> Result<(Vec<u8>, Option<Span>), Refusal> {
        let (mut seqs, mut bytes, mut rest) = (Vec::new(), 0, None);
        {
            let index = self.index.lock();
            for seq in index.after(queue, span.after).take_while(|&seq| seq <= span.last) {
                if bytes >= PAGE_BYTES {
                    rest = Some(Span { after: seq - 1, ..span });
                    break;
                }
                bytes += index.get(seq).map_or(0, |envelope| envelope.bytes as usize);
                seqs.push(seq);
            }
        }
        let frames = if seqs.is_empty() { Vec::new() } else { self.read(move |db| db.frames(&seqs, bytes)).await? };
        Ok((frames, rest))
    }

    pub fn queue_len(&self, queue: QueueId) -> usize {
        self.index.lock().len(queue)
    }

    pub fn waiting_envelopes(&self) -> usize {
        self.index.lock().waiting()
    }

    pub fn has_acks_to_fold(&self) -> bool {
        self.index.lock().has_outdated()
    }
}

impl Db<'_> {
    fn frames(self, seqs: &[Seq], bytes: usize) -> Result<Vec<u8>, Fault> {
        let mut frames = Vec::with_capacity(bytes);
        let mut select = self.0.prepare_cached("SELECT frame FROM envelopes WHERE seq = ?")?;
        for seq in seqs {
            // It may have been acknowledged and deleted meanwhile.
            if let Some(row) = select.query([seq])?.next()? {
                frames.extend_from_slice(row.get_ref(0)?.as_blob()?);
            }
        }
        Ok(frames)
    }

    pub(super) fn load_index(self) -> Result<Index, Fault> {
        let mut index = Index::default();
        let existing: HashSet<QueueId> = self.all(
            "SELECT queue FROM devices UNION ALL SELECT -number FROM accounts WHERE credential IS NOT NULL",
            [],
            |row| row.get(0).map(QueueId),
        )?;
        let envelopes = "SELECT seq, id, sender, accepted_at, length(frame), queues FROM envelopes ORDER BY seq";
        self.all::<(), ()>(envelopes, [], |row| {
            let (seq, id) = (row.get(0)?, MessageId::from_bytes(row.get(1)?));
            let queues = unpack(row, 5)?.map(QueueId).collect();
            index.add(seq, Waiting { id, sender: row.get(2)?, accepted_at: row.get(3)?, bytes: row.get(4)?, queues });
            for removed in unpack(row, 5)?.map(QueueId).filter(|queue| !existing.contains(queue)) {
                index.leave(removed, seq);
            }
            index.commit();
            Ok(())
        })?;
        self.all::<(), ()>("SELECT queue, seqs FROM acks", [], |row| {
            for seq in unpack(row, 1)? {
                index.leave(QueueId(row.get(0)?), seq);
            }
            index.commit();
            Ok(())
        })?;
        Ok(index)
    }
}

fn pack_queues(queues: &[QueueId]) -> Vec<u8> {
    pack(queues.iter().map(|queue| queue.0))
}
