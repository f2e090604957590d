//! The thread that commits this node's changes, and follows the journal of everyone's.

use std::{
    collections::VecDeque,
    iter,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use tokio::sync::mpsc::{Receiver, error::TryRecvError};
use tokio_postgres::Row;

use super::{
    DatabaseUrl,
    link::{Link, Params},
    queue::{self, Turn},
    schema, with_link,
};
use crate::{
    DataError,
    notice::{Notice, Origin},
    store::{
        Fault, Seq,
        database::{JOBS_PER_COMMIT, Job, Transaction},
        writer::{Effect, Writer, spawn},
    },
};

/// A turn starts no more jobs after this long, so that no node keeps the others waiting.
const TIME_PER_TURN: Duration = Duration::from_millis(100);
const RECONNECT_INTERVAL: Duration = Duration::from_millis(250);
/// An entry stays in the journal for once to twice this long.
const PRUNE_INTERVAL: Duration = Duration::from_secs(30);

struct Node {
    link: Link,
    /// Of the last entry that it heard.
    position: i64,
    last_seq: Seq,
    /// Jobs for its next turn.
    taken: VecDeque<Job>,
    /// When it last pruned the journal, and its position then.
    pruned: (Instant, i64),
}

/// Returns once the node has joined. The thread ends when `jobs` is closed.
pub fn start(
    url: DatabaseUrl,
    mut writer: Writer,
    mut jobs: Receiver<Job>,
    is_in_touch: Arc<AtomicBool>,
) -> Result<(), DataError> {
    with_link(&url, |link| schema::begin_and_migrate(link).and_then(|()| Ok(link.script("COMMIT")?)))?;
    let (report, joined) = std::sync::mpsc::channel();
    spawn("writer", move || {
        let first = Node::join(&url);
        is_in_touch.store(first.is_ok(), SeqCst);
        let mut node = match first {
            Ok(node) => report.send(Ok(())).map(|()| node).ok(),
            Err(error) => report.send(Err(error)).ok().and(None),
        };
        while let Some(Err(fault)) = node.map(|node| node.serve(&mut writer, &mut jobs)) {
            log::error!("lost the database, and will answer 503 until it is back: {fault}");
            is_in_touch.store(false, SeqCst);
            writer.hear(&Notice::OutOfTouch, Origin::ThisNode);
            node = Node::rejoin(&url, &mut jobs);
            is_in_touch.store(true, SeqCst);
        }
    })?;
    joined.recv().expect("the thread reports, or ends the process")
}

impl Node {
    fn join(url: &DatabaseUrl) -> Result<Self, DataError> {
        let link = Link::open(url)?;
        link.script(schema::REGISTER_NODE)?;
        link.script("DO $$ BEGIN EXECUTE 'LISTEN bare_' || md5(current_schema()); END $$")?;
        let position = link.value("SELECT max(position) FROM journal", vec![]);
        // After the position is read, so that a migration is either seen here or leaves its gap later.
        schema::require_current(&link)?;
        let position = position?;
        let last_seq = link.value("SELECT last_seq FROM journal WHERE position = ?", vec![Box::new(position)])?;
        Ok(Self { link, position, last_seq, taken: VecDeque::new(), pruned: (Instant::now(), position) })
    }

    /// Drops the jobs that come meanwhile. `None` once there can be no more.
    fn rejoin(url: &DatabaseUrl, jobs: &mut Receiver<Job>) -> Option<Self> {
        let mut last_cause = String::new();
        while iter::repeat_with(|| jobs.try_recv()).find_map(Result::err) == Some(TryRecvError::Empty) {
            match Self::join(url).map_err(|error| error.to_string()) {
                Ok(node) => {
                    log::info!("the database is back");
                    return Some(node);
                }
                Err(cause) if cause != last_cause => {
                    log::warn!("cannot use the database yet: {cause}");
                    last_cause = cause;
                }
                Err(_) => {}
            }
            thread::sleep(RECONNECT_INTERVAL);
        }
        None
    }

    /// Fails once the node can no longer know that it has heard everything. Should a notification be lost, the node
    /// catches up in its next turn, and its heartbeat brings one every few seconds.
    fn serve(mut self, writer: &mut Writer, jobs: &mut Receiver<Job>) -> Result<(), Fault> {
        while !self.taken.is_empty() || self.wait_for_job_or_news(jobs) {
            let done = if self.taken.is_empty() { self.follow(writer) } else { self.take_turn(writer, jobs) };
            if let Err(fault) = done.and_then(|()| self.prune()) {
                self.link.roll_back()?;
                log::error!("a commit failed: {fault}");
                self.taken.clear();
            }
        }
        Ok(())
    }

    /// False once there can be no more jobs.
    fn wait_for_job_or_news(&mut self, jobs: &mut Receiver<Job>) -> bool {
        let Self { link: Link { runtime, announced, .. }, position, taken, .. } = self;
        let news = async { while announced.changed().await.is_ok() && *announced.borrow() <= *position {} };
        runtime.block_on(async {
            tokio::select! {
                biased;
                job = jobs.recv() => job.map(|job| taken.push_back(job)).is_some(),
                () = news => true,
            }
        })
    }

    fn take_turn(&mut self, writer: &mut Writer, waiting: &mut Receiver<Job>) -> Result<(), Fault> {
        self.link.rows_of_each([("BEGIN", vec![]), (schema::TAKE_TURN, vec![])])?;
        // Only now, so that those which came during the wait have their part in this turn.
        self.taken.extend(iter::from_fn(|| waiting.try_recv().ok()).take(JOBS_PER_COMMIT - self.taken.len()));
        let [ids, senders] = queue::look_ahead(self.taken.make_contiguous());
        let [missed, ids, senders] = self.link.rows_of_each([self.entries_missed(), ids, senders])?;
        self.hear(writer, &missed)?;

        let turn = Turn::new(&self.link, self.last_seq, &ids, &senders)?;
        let (started, mut position) = (Instant::now(), self.position);
        let (first, has_room) = (self.taken.pop_front(), || started.elapsed() < TIME_PER_TURN && !turn.is_full());
        let jobs = first.into_iter().chain(iter::from_fn(|| self.taken.pop_front_if(|_| has_room())));
        writer.commit(&turn, jobs, |effects| {
            turn.send_queued()?;
            let notices: Vec<&Notice> = effects.iter().filter_map(Effect::notice).collect();
            if !notices.is_empty() {
                position += 1;
                let notices = serde_json::to_vec(&notices).expect("notices have only string keys");
                let entry: Params = vec![Box::new(position), Box::new(turn.last_seq()), Box::new(notices)];
                self.link.send("INSERT INTO journal (position, last_seq, notices) VALUES (?, ?, ?)", entry)?;
            }
            self.link.rows("COMMIT", vec![]).map(drop)
        })?;
        (self.position, self.last_seq) = (position, turn.last_seq());
        Ok(())
    }

    fn follow(&mut self, writer: &mut Writer) -> Result<(), Fault> {
        let [missed] = self.link.rows_of_each([self.entries_missed()])?;
        self.hear(writer, &missed)
    }

    fn entries_missed(&self) -> (&'static str, Params) {
        let select = "SELECT position, last_seq, notices FROM journal WHERE position > ? ORDER BY position";
        (select, vec![Box::new(self.position)])
    }

    fn hear(&mut self, writer: &mut Writer, entries: &[Row]) -> Result<(), Fault> {
        for entry in entries {
            let (position, last_seq) = (entry.try_get(0)?, entry.try_get(1)?);
            let notices: Option<Vec<Notice>> = serde_json::from_slice(entry.try_get(2)?).ok();
            let Some(notices) = notices.filter(|_| position == self.position + 1) else {
                return Err(self.link.give_up(Fault("this node has fallen behind the others, or their build".into())));
            };
            notices.iter().for_each(|notice| writer.hear(notice, Origin::AnotherNode));
            (self.position, self.last_seq) = (position, last_seq);
        }
        Ok(())
    }

    fn prune(&mut self) -> Result<(), Fault> {
        let (time, position) = self.pruned;
        if time.elapsed() >= PRUNE_INTERVAL {
            self.pruned = (Instant::now(), self.position);
            self.link.rows("DELETE FROM journal WHERE position < ?", vec![Box::new(position)])?;
        }
        Ok(())
    }
}
