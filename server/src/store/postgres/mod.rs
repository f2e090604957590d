//! PostgreSQL, for any number of nodes.
//!
//! Nodes take turns, under one lock in the database, to commit all the changes that wait at each. A turn ends by adding
//! its notices to a journal, and begins by hearing those that the node has missed. So every node sees one order, which
//! is also the order of envelopes, and what it remembers of accounts, rooms and tokens is right whenever a step runs.

mod chunks;
mod copy;
mod link;
mod node;
mod pool;
mod queue;
mod schema;
mod url;

use std::{
    panic,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
};

use tokio::sync::mpsc;

pub use self::{
    chunks::ChunkTable,
    copy::{back_up, move_to_postgres},
    url::DatabaseUrl,
};
use self::{link::Link, pool::Pool};
use super::{
    Db, Fault,
    database::{Database, Job, Query, WAITING_JOBS},
    writer::Writer,
};
use crate::{DataError, refusal::Refusal};

const READERS: usize = 4;
const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

pub struct Postgres {
    jobs: mpsc::Sender<Job>,
    readers: Pool,
    /// While this is false, requests are refused at once.
    is_in_touch: Arc<AtomicBool>,
}

impl Postgres {
    pub fn open(url: &DatabaseUrl, writer: Writer) -> Result<Self, DataError> {
        let ((jobs, waiting), is_in_touch) = (mpsc::channel(WAITING_JOBS), Arc::<AtomicBool>::default());
        node::start(url.clone(), writer, waiting, is_in_touch.clone())?;
        Ok(Self { jobs, readers: Pool::start(url, READERS, BEGIN_SNAPSHOT)?, is_in_touch })
    }
}

impl Database for Postgres {
    fn write(&self, job: Job) -> Result<(), Refusal> {
        if self.is_in_touch.load(SeqCst) && self.jobs.try_send(job).is_ok() {
            Ok(())
        } else {
            Err(Refusal::overloaded())
        }
    }

    fn read(&self, query: Query) {
        if self.is_in_touch.load(SeqCst) {
            self.readers.submit(Box::new(|link| query(link)));
        }
    }

    fn is_shared(&self) -> bool {
        true
    }
}

/// Reads the database without becoming a node.
pub fn inspect<T: Send>(url: &DatabaseUrl, query: impl FnOnce(Db) -> Result<T, Fault> + Send) -> Result<T, DataError> {
    with_link(url, |link| {
        schema::require_current(link)?;
        Ok(query(Db(link))?)
    })
}

/// For an operator's command, which may take long. It gets a thread, since a link cannot work inside a runtime.
fn with_link<T: Send>(
    url: &DatabaseUrl,
    work: impl FnOnce(&Link) -> Result<T, DataError> + Send,
) -> Result<T, DataError> {
    let work = || work(&Link::open(url)?.without_time_limits()?);
    thread::scope(|threads| threads.spawn(work).join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
}
