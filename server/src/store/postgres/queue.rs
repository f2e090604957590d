//! The queues: each envelope once, and a thin row for each queue that awaits it. A turn's sends and acks are gathered
//! into a few statements, so that it takes the same three round trips however many it holds.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
};

use bare_protocol::MessageId;
use tokio_postgres::Row;

use super::link::{Link, Params, params, values};
use crate::store::{
    Db, Fault, QueueId, Seq, Span,
    column::{Value, decode},
    database::{Depth, Job, PAGE_BYTES, Queued, Snapshot, Transaction},
};

/// About a page of short messages.
const PAGE_ROWS: i64 = 400;
/// About a tenth of a second's work.
const DELIVERIES_PER_TURN: usize = 10_000;
const EXPIRIES_PER_TURN: usize = 1000;

impl Snapshot for Link {
    fn query(&self, sql: &str, given: Vec<Value>) -> Result<Vec<Vec<Value>>, Fault> {
        self.rows(sql, params(given))?.iter().map(values).collect()
    }

    fn page(&self, queue: QueueId, span: Span) -> Result<(Vec<u8>, Option<Span>), Fault> {
        let select = "SELECT seq, frame FROM (
                          SELECT seq, frame, sum(length(frame)) OVER (ORDER BY seq) - length(frame) AS before
                          FROM envelopes WHERE seq = ANY (ARRAY(
                              SELECT seq FROM deliveries WHERE queue = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT ?
                          ))
                      ) page WHERE before < ? ORDER BY seq";
        let bounds = [queue.0, span.after, span.last, PAGE_ROWS, PAGE_BYTES as i64];
        let (rows, mut frames, mut after) =
            (self.rows(select, params(bounds.map(Value::Integer).into()))?, Vec::new(), 0);
        for row in &rows {
            after = row.try_get(0)?;
            frames.extend_from_slice(row.try_get(1)?);
        }
        let is_full = rows.len() as i64 == PAGE_ROWS || frames.len() >= PAGE_BYTES;
        Ok((frames, is_full.then_some(Span { after, ..span })))
    }

    fn queue_len(&self, queue: QueueId, last: Seq) -> Result<usize, Fault> {
        let count = "SELECT count(*) FROM deliveries WHERE queue = ? AND seq <= ?";
        Ok(self.value::<i64>(count, vec![Box::new(queue.0), Box::new(last)])? as usize)
    }

    fn depth(&self) -> Result<Depth, Fault> {
        let select =
            "SELECT coalesce(sum(envelopes), 0)::BIGINT, (SELECT min(accepted_at) FROM envelopes) FROM senders";
        let (envelopes, oldest_accepted_at) = decode(self.query(select, vec![])?.concat())?;
        Ok(Depth { envelopes, oldest_accepted_at })
    }
}

/// The transaction of a node that has the turn.
pub struct Turn<'a> {
    link: &'a Link,
    last_seq: Cell<Seq>,
    /// Ids that are known to be in no queue.
    unused_ids: RefCell<HashSet<MessageId>>,
    /// What some senders have waiting. Acks in this turn are not taken off.
    bytes_by_sender: RefCell<HashMap<i64, u64>>,
    /// How many it has added or acknowledged.
    deliveries: Cell<usize>,
    unsent_envelopes: RefCell<Vec<(Seq, Queued)>>,
    unsent_acks: RefCell<Vec<(i64, Vec<u8>)>>,
}

/// The queries whose rows spare these jobs their own.
pub fn look_ahead(jobs: &[Job]) -> [(&'static str, Params); 2] {
    let envelopes = jobs.iter().filter_map(|job| job.envelope);
    let (nicks, ids): (Vec<_>, Vec<_>) = envelopes.map(|(nick, id)| (nick.to_string(), id.to_bytes().to_vec())).unzip();
    let unused_ids = "SELECT wanted FROM unnest(?::BYTEA[]) wanted WHERE (SELECT 1 FROM envelopes WHERE id = wanted LIMIT 1) IS NULL";
    let senders = "SELECT number, coalesce((SELECT bytes FROM senders WHERE sender = number), 0) FROM accounts
                   WHERE nick = ANY (?::TEXT[])";
    [(unused_ids, vec![Box::new(ids)]), (senders, vec![Box::new(nicks)])]
}

impl<'a> Turn<'a> {
    /// The rows are those of [`look_ahead`].
    pub fn new(link: &'a Link, last_seq: Seq, unused_ids: &[Row], senders: &[Row]) -> Result<Self, Fault> {
        Ok(Self {
            link,
            last_seq: last_seq.into(),
            unused_ids: RefCell::new(unused_ids.iter().map(|row| decode(values(row)?)).collect::<Result<_, _>>()?),
            bytes_by_sender: RefCell::new(senders.iter().map(|row| decode(values(row)?)).collect::<Result<_, _>>()?),
            deliveries: Cell::new(0),
            unsent_envelopes: RefCell::default(),
            unsent_acks: RefCell::default(),
        })
    }

    pub fn is_full(&self) -> bool {
        self.deliveries.get() >= DELIVERIES_PER_TURN
    }

    /// Sends what has been gathered, and returns the link on which the queues are then up to date. Acks go first: none
    /// can be for an envelope of this turn, which no device has seen.
    pub fn send_queued(&self) -> Result<&Link, Fault> {
        let (queues, ids): (Vec<_>, Vec<_>) = self.unsent_acks.take().into_iter().unzip();
        if !ids.is_empty() {
            let acknowledged = "ctid = ANY (ARRAY(
                SELECT (SELECT ctid FROM deliveries WHERE queue = ack.queue AND seq = envelope.seq)
                FROM unnest(?::BIGINT[], ?::BYTEA[]) ack (queue, id),
                    LATERAL (SELECT seq FROM envelopes WHERE id = ack.id OFFSET 0) envelope
            ))";
            remove_deliveries(self.link, acknowledged, vec![Box::new(queues), Box::new(ids)])?;
        }
        let envelopes = self.unsent_envelopes.take();
        if !envelopes.is_empty() {
            insert_envelopes(self.link, &envelopes)?;
        }
        Ok(self.link)
    }
}

impl Snapshot for Turn<'_> {
    fn query(&self, sql: &str, params: Vec<Value>) -> Result<Vec<Vec<Value>>, Fault> {
        self.link.query(sql, params)
    }

    fn page(&self, queue: QueueId, span: Span) -> Result<(Vec<u8>, Option<Span>), Fault> {
        self.send_queued()?.page(queue, span)
    }

    fn queue_len(&self, queue: QueueId, last: Seq) -> Result<usize, Fault> {
        self.send_queued()?.queue_len(queue, last)
    }

    fn depth(&self) -> Result<Depth, Fault> {
        self.send_queued()?.depth()
    }
}

impl Transaction for Turn<'_> {
    fn run(&self, sql: &str, given: Vec<Value>) -> Result<(), Fault> {
        self.link.send(sql, params(given))
    }

    fn last_seq(&self) -> Seq {
        self.last_seq.get()
    }

    fn holders(&self, id: MessageId) -> Result<Vec<QueueId>, Fault> {
        if self.unused_ids.borrow().contains(&id) {
            return Ok(Vec::new());
        }
        let select = "SELECT queue FROM deliveries WHERE seq = ANY (ARRAY(SELECT seq FROM envelopes WHERE id = ?))";
        Db(self.send_queued()?).all(select, &[&id])
    }

    fn queued_bytes(&self, sender: i64) -> Result<u64, Fault> {
        if let Some(&bytes) = self.bytes_by_sender.borrow().get(&sender) {
            return Ok(bytes);
        }
        Ok(Db(self.send_queued()?).first("SELECT bytes FROM senders WHERE sender = ?", &[&sender])?.unwrap_or(0))
    }

    fn enqueue(&self, envelope: Queued) -> Result<Seq, Fault> {
        self.last_seq.update(|seq| seq + 1);
        self.deliveries.update(|count| count + envelope.queues.len());
        self.unused_ids.borrow_mut().remove(&envelope.id);
        self.bytes_by_sender
            .borrow_mut()
            .entry(envelope.sender)
            .and_modify(|bytes| *bytes += envelope.frame.len() as u64);
        self.unsent_envelopes.borrow_mut().push((self.last_seq(), envelope));
        Ok(self.last_seq())
    }

    fn dequeue(&self, queue: QueueId, ids: &[MessageId]) -> Result<(), Fault> {
        self.deliveries.update(|count| count + ids.len());
        self.unsent_acks.borrow_mut().extend(ids.iter().map(|id| (queue.0, id.to_bytes().to_vec())));
        Ok(())
    }

    fn copy_queue(&self, from: QueueId, to: QueueId) -> Result<(), Fault> {
        let copy = "INSERT INTO deliveries (queue, seq) SELECT ?, seq FROM deliveries WHERE queue = ?";
        self.send_queued()?.send(copy, vec![Box::new(to.0), Box::new(from.0)])
    }

    fn remove_queue(&self, queue: QueueId) -> Result<(), Fault> {
        remove_deliveries(self.send_queued()?, "queue = ?", vec![Box::new(queue.0)])
    }

    fn expire_envelopes(&self, accepted_by: u64) -> Result<bool, Fault> {
        let select = "SELECT seq FROM envelopes WHERE accepted_at <= ? ORDER BY accepted_at LIMIT ?";
        let expired: Vec<Seq> = Db(self.send_queued()?).all(select, &[&accepted_by, &EXPIRIES_PER_TURN])?;
        let are_all = expired.len() < EXPIRIES_PER_TURN;
        remove_deliveries(self.link, "seq = ANY (?)", vec![Box::new(expired)]).and(Ok(are_all))
    }
}

pub fn insert_envelopes(link: &Link, envelopes: &[(Seq, Queued)]) -> Result<(), Fault> {
    let numbers = |column: fn(&(Seq, Queued)) -> i64| Box::new(Vec::from_iter(envelopes.iter().map(column)));
    let bytes = |column: fn(&(Seq, Queued)) -> Vec<u8>| Box::new(Vec::from_iter(envelopes.iter().map(column)));
    link.send(
        "WITH added AS (
             INSERT INTO envelopes (seq, id, sender, accepted_at, frame)
             SELECT * FROM unnest(?::BIGINT[], ?::BYTEA[], ?::BIGINT[], ?::BIGINT[], ?::BYTEA[])
             RETURNING sender, length(frame) AS bytes
         )
         INSERT INTO senders (sender, envelopes, bytes) SELECT sender, count(*), sum(bytes) FROM added GROUP BY sender
         ON CONFLICT (sender) DO UPDATE
         SET envelopes = senders.envelopes + excluded.envelopes, bytes = senders.bytes + excluded.bytes",
        vec![
            numbers(|(seq, _)| *seq),
            bytes(|(_, envelope)| envelope.id.to_bytes().into()),
            numbers(|(_, envelope)| envelope.sender),
            numbers(|(_, envelope)| envelope.accepted_at as i64),
            bytes(|(_, envelope)| envelope.frame.to_vec()),
        ],
    )?;
    let deliveries = envelopes.iter().flat_map(|(seq, envelope)| envelope.queues.iter().map(|queue| (queue.0, *seq)));
    let (queues, seqs): (Vec<_>, Vec<_>) = deliveries.unzip();
    let insert = "INSERT INTO deliveries (queue, seq) SELECT * FROM unnest(?::BIGINT[], ?::BIGINT[])";
    link.send(insert, vec![Box::new(queues), Box::new(seqs)])
}

/// An envelope goes with its last delivery.
fn remove_deliveries(link: &Link, condition: &'static str, params: Params) -> Result<(), Fault> {
    let delete = format!("DELETE FROM deliveries WHERE {condition} RETURNING seq");
    link.send(&format!("WITH gone AS ({delete}) SELECT release_envelopes(array_agg(DISTINCT seq)) FROM gone"), params)
}
