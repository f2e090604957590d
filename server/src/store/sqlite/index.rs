//! Which envelope waits in which queue. It lives in memory, is rebuilt at start, and can undo what was not committed.

use std::{
    collections::{BTreeSet, HashMap, hash_map::Entry},
    iter, mem,
};

use bare_protocol::MessageId;
use foldhash::HashMap as NumberMap;
use smallvec::SmallVec;

use crate::store::{QueueId, Seq};

pub struct Waiting {
    pub id: MessageId,
    pub sender: i64,
    pub accepted_at: u64,
    pub bytes: u32,
    pub queues: SmallVec<[QueueId; 4]>,
}

#[derive(Default)]
pub struct Index {
    envelopes: NumberMap<Seq, Waiting>,
    /// Senders choose ids, so these get the slower hash that resists chosen keys.
    by_id: HashMap<MessageId, SmallVec<[Seq; 2]>>,
    queues: NumberMap<QueueId, BTreeSet<Seq>>,
    bytes_by_sender: NumberMap<i64, u64>,
    last_seq: Seq,
    /// Rows that list other queues than their envelopes are in. A finished envelope is remembered only here.
    outdated: BTreeSet<Seq>,
    uncommitted: Vec<Change>,
}

enum Change {
    Added(Seq),
    Joined(QueueId, Seq),
    Left(QueueId, Seq),
    Saved(Vec<Seq>),
}

impl Index {
    pub fn last_seq(&self) -> Seq {
        self.last_seq
    }

    pub fn get(&self, seq: Seq) -> Option<&Waiting> {
        self.envelopes.get(&seq)
    }

    pub fn len(&self, queue: QueueId) -> usize {
        self.queues.get(&queue).map_or(0, BTreeSet::len)
    }

    /// What the queue holds after `seq`, oldest first.
    pub fn after(&self, queue: QueueId, seq: Seq) -> impl Iterator<Item = Seq> {
        self.queues.get(&queue).into_iter().flat_map(move |seqs| seqs.range(seq + 1..).copied())
    }

    /// The envelopes with this id: nearly always one or none.
    pub fn with_id(&self, id: MessageId) -> impl Iterator<Item = Seq> {
        self.by_id.get(&id).into_iter().flatten().copied()
    }

    pub fn bytes_from(&self, sender: i64) -> u64 {
        self.bytes_by_sender.get(&sender).copied().unwrap_or(0)
    }

    /// Envelopes that are in at least one queue, in no order.
    pub fn waiting(&self) -> impl Iterator<Item = &Waiting> {
        self.envelopes.values().filter(|envelope| !envelope.queues.is_empty())
    }

    pub fn add(&mut self, seq: Seq, envelope: Waiting) {
        for &queue in &envelope.queues {
            self.queues.entry(queue).or_default().insert(seq);
        }
        if !envelope.queues.is_empty() {
            *self.bytes_by_sender.entry(envelope.sender).or_default() += u64::from(envelope.bytes);
        }
        self.by_id.entry(envelope.id).or_default().push(seq);
        self.envelopes.insert(seq, envelope);
        self.last_seq = seq;
        self.uncommitted.push(Change::Added(seq));
    }

    pub fn join(&mut self, queue: QueueId, seq: Seq) {
        let Some(envelope) = self.envelopes.get_mut(&seq) else { return };
        if self.queues.entry(queue).or_default().insert(seq) {
            if envelope.queues.is_empty() {
                *self.bytes_by_sender.entry(envelope.sender).or_default() += u64::from(envelope.bytes);
            }
            envelope.queues.push(queue);
            self.outdated.insert(seq);
            self.uncommitted.push(Change::Joined(queue, seq));
        }
    }

    /// Whether the queue held it.
    pub fn leave(&mut self, queue: QueueId, seq: Seq) -> bool {
        let Some(seqs) = self.queues.get_mut(&queue) else { return false };
        let Some(envelope) = seqs.take(&seq).and_then(|seq| self.envelopes.get_mut(&seq)) else { return false };
        if seqs.is_empty() {
            self.queues.remove(&queue);
        }
        if let Some(place) = envelope.queues.iter().position(|&holder| holder == queue) {
            envelope.queues.swap_remove(place);
        }
        if envelope.queues.is_empty() {
            *self.bytes_by_sender.entry(envelope.sender).or_default() -= u64::from(envelope.bytes);
        }
        self.outdated.insert(seq);
        self.uncommitted.push(Change::Left(queue, seq));
        true
    }

    pub fn clear(&mut self, queue: QueueId) {
        for seq in self.after(queue, 0).collect::<Vec<_>>() {
            self.leave(queue, seq);
        }
    }

    pub fn expire(&mut self, accepted_by: u64) {
        let expired = self.envelopes.iter().filter(|(_, envelope)| envelope.accepted_at <= accepted_by);
        for seq in expired.map(|(&seq, _)| seq).collect::<Vec<_>>() {
            self.withdraw(seq);
        }
    }

    pub fn outdated_count(&self) -> usize {
        self.outdated.len()
    }

    /// The oldest rows to rewrite, each with the queues that it is in now.
    pub fn take_outdated(&mut self, most: usize) -> Vec<(Seq, Vec<QueueId>)> {
        let outdated: Vec<Seq> = iter::from_fn(|| self.outdated.pop_first()).take(most).collect();
        let queues = |seq| self.get(seq).map(|envelope| envelope.queues.to_vec()).unwrap_or_default();
        let rows = outdated.iter().map(|&seq| (seq, queues(seq))).collect();
        self.uncommitted.push(Change::Saved(outdated));
        rows
    }

    pub fn roll_back(&mut self) {
        for change in mem::take(&mut self.uncommitted).into_iter().rev() {
            match change {
                Change::Added(seq) => {
                    self.withdraw(seq);
                    self.forget_if_finished(seq);
                    self.outdated.remove(&seq);
                }
                Change::Joined(queue, seq) => drop(self.leave(queue, seq)),
                Change::Left(queue, seq) => self.join(queue, seq),
                Change::Saved(seqs) => self.outdated.extend(seqs),
            }
        }
        self.uncommitted.clear();
    }

    pub fn commit(&mut self) {
        for change in mem::take(&mut self.uncommitted) {
            if let Change::Left(_, seq) = change {
                self.forget_if_finished(seq);
            }
        }
    }

    fn withdraw(&mut self, seq: Seq) {
        while let Some(&queue) = self.get(seq).and_then(|envelope| envelope.queues.first()) {
            self.leave(queue, seq);
        }
    }

    fn forget_if_finished(&mut self, seq: Seq) {
        if let Some(id) = self.get(seq).filter(|envelope| envelope.queues.is_empty()).map(|envelope| envelope.id) {
            self.envelopes.remove(&seq);
            if let Entry::Occupied(mut seqs) = self.by_id.entry(id) {
                seqs.get_mut().retain(|other| *other != seq);
                if seqs.get().is_empty() {
                    seqs.remove();
                }
            }
        }
    }
}
