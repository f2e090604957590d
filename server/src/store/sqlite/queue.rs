//! The queues. An envelope is written once, with the list of queues that await it, and an acknowledgement is appended
//! to a short journal, so both touch only the last page of a table. Tidying folds the journal into the lists.

use std::collections::HashSet;

use bare_protocol::MessageId;
use rusqlite::{Connection, Row, params, params_from_iter};

use super::{
    Sqlite, each_row,
    index::{Index, Waiting},
};
use crate::store::{
    Fault, QueueId, Seq, Span,
    column::Value,
    database::{Depth, PAGE_BYTES, Queued, Snapshot, Transaction},
};

impl Snapshot for Sqlite<'_> {
    fn query(&self, sql: &str, params: Vec<Value>) -> Result<Vec<Vec<Value>>, Fault> {
        let mut rows = Vec::new();
        each_row(self.connection, sql, params, |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    fn page(&self, queue: QueueId, span: Span) -> Result<(Vec<u8>, Option<Span>), Fault> {
        let (mut seqs, mut bytes, mut rest) = (Vec::new(), 0, None);
        let index = self.index.lock();
        for seq in index.after(queue, span.after).take_while(|&seq| seq <= span.last) {
            if bytes >= PAGE_BYTES {
                rest = Some(Span { after: seq - 1, ..span });
                break;
            }
            bytes += index.get(seq).map_or(0, |envelope| envelope.bytes as usize);
            seqs.push(seq);
        }
        drop(index);
        let mut frames = Vec::with_capacity(bytes);
        seqs.into_iter().try_for_each(|seq| self.append_frame(seq, &mut frames))?;
        Ok((frames, rest))
    }

    fn queue_len(&self, queue: QueueId, last: Seq) -> Result<usize, Fault> {
        let index = self.index.lock();
        Ok(index.len(queue) - index.after(queue, last.min(index.last_seq())).count())
    }

    fn depth(&self) -> Result<Depth, Fault> {
        let index = self.index.lock();
        let oldest_accepted_at = index.waiting().map(|envelope| envelope.accepted_at).min();
        Ok(Depth { envelopes: index.waiting().count(), oldest_accepted_at })
    }
}

impl Transaction for Sqlite<'_> {
    fn run(&self, sql: &str, params: Vec<Value>) -> Result<(), Fault> {
        self.execute(sql, params_from_iter(params))
    }

    fn last_seq(&self) -> Seq {
        self.index.lock().last_seq()
    }

    fn holders(&self, id: MessageId) -> Result<Vec<QueueId>, Fault> {
        let index = self.index.lock();
        Ok(index.with_id(id).filter_map(|seq| index.get(seq)).flat_map(|envelope| envelope.queues.clone()).collect())
    }

    fn queued_bytes(&self, sender: i64) -> Result<u64, Fault> {
        Ok(self.index.lock().bytes_from(sender))
    }

    fn enqueue(&self, Queued { id, sender, accepted_at, frame, queues }: Queued) -> Result<Seq, Fault> {
        let seq = self.last_seq() + 1;
        self.execute(
            "INSERT INTO envelopes (seq, id, sender, accepted_at, queues, frame) VALUES (?, ?, ?, ?, ?, ?)",
            params![seq, id.to_bytes(), sender, accepted_at, pack_queues(&queues), &frame[..]],
        )?;
        let (bytes, queues) = (frame.len() as u32, queues[..].into());
        self.index.lock().add(seq, Waiting { id, sender, accepted_at, bytes, queues });
        Ok(seq)
    }

    fn dequeue(&self, queue: QueueId, ids: &[MessageId]) -> Result<(), Fault> {
        let mut index = self.index.lock();
        if index.len(queue) == 0 {
            return Ok(());
        }
        let mut seqs: Vec<Seq> = ids.iter().flat_map(|&id| index.with_id(id)).collect();
        seqs.retain(|&seq| index.leave(queue, seq));
        drop(index);
        if seqs.is_empty() {
            return Ok(());
        }
        self.execute("INSERT INTO acks (queue, seqs) VALUES (?, ?)", (queue.0, pack(seqs)))
    }

    fn copy_queue(&self, from: QueueId, to: QueueId) -> Result<(), Fault> {
        let mut index = self.index.lock();
        for seq in index.after(from, 0).collect::<Vec<_>>() {
            index.join(to, seq);
        }
        drop(index);
        self.tidy(usize::MAX)
    }

    /// Nothing is written, since [`Index::load`] leaves out the queues that no longer exist.
    fn remove_queue(&self, queue: QueueId) -> Result<(), Fault> {
        self.index.lock().clear(queue);
        Ok(())
    }

    fn expire_envelopes(&self, accepted_by: u64) -> Result<bool, Fault> {
        self.index.lock().expire(accepted_by);
        self.tidy(usize::MAX).and(Ok(true))
    }

    /// Brings the envelopes' rows up to date, and deletes those that nobody awaits. The acks go with the last.
    fn tidy(&self, most: usize) -> Result<(), Fault> {
        let outdated = self.index.lock().take_outdated(most);
        if outdated.is_empty() {
            return Ok(());
        }
        let mut delete = self.connection.prepare_cached("DELETE FROM envelopes WHERE seq = ?")?;
        let mut update = self.connection.prepare_cached("UPDATE envelopes SET queues = ? WHERE seq = ?")?;
        for (seq, queues) in outdated {
            if queues.is_empty() { delete.execute([seq]) } else { update.execute((pack_queues(&queues), seq)) }?;
        }
        // Until then the newest row that an ack names is still there, so a restart cannot give out its number again.
        if self.index.lock().outdated_count() == 0 { self.execute("DELETE FROM acks", []) } else { Ok(()) }
    }
}

impl Sqlite<'_> {
    fn append_frame(self, seq: Seq, frames: &mut Vec<u8>) -> rusqlite::Result<()> {
        // It may have been acknowledged and deleted meanwhile.
        if let Some(row) =
            self.connection.prepare_cached("SELECT frame FROM envelopes WHERE seq = ?")?.query([seq])?.next()?
        {
            frames.extend_from_slice(row.get_ref(0)?.as_blob()?);
        }
        Ok(())
    }
}

impl Index {
    pub fn load(connection: &Connection) -> rusqlite::Result<Self> {
        let mut index = Self::default();
        let queues = "SELECT queue FROM devices UNION ALL SELECT -number FROM accounts WHERE credential IS NOT NULL";
        let existing: HashSet<QueueId> =
            connection.prepare(queues)?.query_map([], |row| row.get(0).map(QueueId))?.collect::<Result<_, _>>()?;

        let envelopes = "SELECT seq, id, sender, accepted_at, length(frame), queues FROM envelopes ORDER BY seq";
        let add = |row: &Row| {
            let (seq, id) = (row.get(0)?, MessageId::from_bytes(row.get(1)?));
            let queues = unpack(row.get_ref(5)?.as_blob()?).map(QueueId).collect();
            index.add(seq, Waiting { id, sender: row.get(2)?, accepted_at: row.get(3)?, bytes: row.get(4)?, queues });
            for removed in unpack(row.get_ref(5)?.as_blob()?).map(QueueId).filter(|queue| !existing.contains(queue)) {
                index.leave(removed, seq);
            }
            index.commit();
            Ok(())
        };
        connection.prepare(envelopes)?.query_map([], add)?.collect::<Result<(), _>>()?;

        let acknowledge = |row: &Row| {
            for seq in unpack(row.get_ref(1)?.as_blob()?) {
                index.leave(QueueId(row.get(0)?), seq);
            }
            index.commit();
            Ok(())
        };
        connection.prepare("SELECT queue, seqs FROM acks")?.query_map([], acknowledge)?.collect::<Result<(), _>>()?;
        Ok(index)
    }
}

fn pack_queues(queues: &[QueueId]) -> Vec<u8> {
    pack(queues.iter().map(|queue| queue.0))
}

pub fn pack(numbers: impl IntoIterator<Item = i64>) -> Vec<u8> {
    numbers.into_iter().flat_map(i64::to_le_bytes).collect()
}

pub fn unpack(list: &[u8]) -> impl Iterator<Item = i64> {
    list.as_chunks().0.iter().map(|&bytes| i64::from_le_bytes(bytes))
}

#[cfg(test)]
mod tests {
    use super::{super::schema, *};

    #[test]
    fn a_restart_in_the_middle_of_tidying_gives_out_no_number_that_an_ack_names() {
        let mut connection = Connection::open_in_memory().unwrap();
        schema::migrate(&mut connection).unwrap();
        let sqlite = Sqlite { connection: &connection, index: &Default::default() };
        let (queue, ids) = (QueueId(1), [1, 2, 3, 4].map(|time| MessageId::new(time, [0; 10])));
        for id in ids {
            sqlite.enqueue(Queued { id, sender: 1, accepted_at: 0, frame: "x".into(), queues: vec![queue] }).unwrap();
        }
        sqlite.dequeue(queue, &ids).unwrap();

        let count = |table| connection.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0));
        let mut after_each = [(0, 0, 0); 2];
        for state in &mut after_each {
            sqlite.tidy(2).unwrap();
            *state =
                (count("envelopes").unwrap(), count("acks").unwrap(), Index::load(&connection).unwrap().last_seq());
        }
        assert_eq!(after_each, [(2, 1, 4), (0, 0, 0)]);
    }
}
