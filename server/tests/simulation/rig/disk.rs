//! The database in memory, made to behave as IndexedDB does: transactions take time, take turns, and may abort.

use std::{
    cell::{Cell, RefCell},
    future::pending,
    rc::Rc,
    sync::Arc,
};

use bare_client::{
    Code,
    crypto::Secrets,
    host::Signal,
    store::{Access, Database, End, MemoryDatabase, Pending, Reader, Span, Store, Table, Transaction, Write},
};
use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};

use super::{
    contains,
    page::Page,
    relay::at_once,
    runtime::{after_poll, between, chance, note, sleep, spawn},
};
use crate::checks::{Ledger, StorageAudit};

#[derive(Default)]
pub struct Disk {
    /// The most milliseconds by which a step takes longer than one.
    pub slowness: Cell<u64>,
    /// The percentage of commits that abort, as on a full disk.
    pub aborts: Cell<u64>,
    /// The percentage of transactions that cannot begin.
    pub refusals: Cell<u64>,
    /// The next commit succeeds, and sets `refusals` to 100.
    pub is_about_to_fail: Cell<bool>,
    pub commits: Cell<u32>,
    pub audit: StorageAudit,
    memory: MemoryDatabase,
    /// First come, first served.
    turn: Arc<Mutex<()>>,
}

impl Disk {
    /// What is committed. `None` once the database has been deleted.
    pub fn inspect(&self) -> Option<Reader> {
        at_once(self.store().read()).ok()
    }

    /// What is written through this takes no time, and no tab hears of it.
    pub fn store(&self) -> Store {
        Store::new(Box::new(self.memory.clone()), Rc::new(|| panic!("stored data is damaged")))
    }

    pub fn rows(&self) -> Option<Box<dyn Transaction>> {
        at_once(self.memory.begin(Access::Read)).ok()
    }

    /// Whether any row has these bytes in it.
    pub fn holds(&self, piece: &[u8]) -> bool {
        let rows = |table| at_once(self.rows().unwrap().values(table, Span::under("", ""), u32::MAX)).unwrap();
        Table::ALL.into_iter().flat_map(rows).any(|row| contains(&row, piece))
    }

    pub fn erase(&self) {
        at_once(self.memory.destroy()).unwrap();
        self.audit.forget();
    }

    async fn step(&self) {
        sleep(1 + between(0..=self.slowness.get())).await;
    }

    fn apply(&self, writes: Vec<Write>, ledger: &Ledger) {
        let touched = self.audit.touched_by(&writes);
        at_once(self.rows().expect("a transaction's database is there").commit(writes)).unwrap();
        self.commits.set(self.commits.get() + 1);
        if self.is_about_to_fail.take() {
            self.refusals.set(100);
        }
        self.audit.review(&self.inspect().unwrap(), &*self.rows().unwrap(), ledger, touched);
    }
}

/// One page's connection.
pub struct Connection(pub Rc<Page>);

impl Database for Connection {
    fn open(&self) -> Pending<()> {
        self.0.device.disk.memory.open()
    }

    fn begin(&self, access: Access) -> Pending<Box<dyn Transaction>> {
        let page = self.0.clone();
        Box::pin(async move {
            let disk = &page.device.disk;
            if chance(disk.refusals.get()) {
                note(format_args!("{} cannot begin a transaction", page.name));
                return Err(Code::StorageUnavailable.into());
            }
            let turn = Rc::new(RefCell::new(Some(disk.turn.clone().lock_owned().await)));
            disk.step().await;
            let rows = disk.memory.begin(access).await?;
            let expiring = turn.clone();
            after_poll(move || drop(expiring.take()));
            Ok(Box::new(Turn { page, rows, access, turn }) as Box<dyn Transaction>)
        })
    }

    fn destroy(&self) -> Pending<()> {
        let page = self.0.clone();
        Box::pin(async move {
            page.tell_others(&Signal::DatabaseGone);
            let _turn = page.device.disk.turn.lock().await;
            page.device.disk.erase();
            Ok(())
        })
    }

    fn close(&self) {}
}

struct Turn {
    page: Rc<Page>,
    rows: Box<dyn Transaction>,
    access: Access,
    /// Gone once its owner has awaited anything else.
    turn: Rc<RefCell<Option<OwnedMutexGuard<()>>>>,
}

impl Turn {
    fn rows(&self) -> &dyn Transaction {
        assert!(self.turn.borrow().is_some(), "a transaction is used after it has ended");
        &*self.rows
    }
}

impl Transaction for Turn {
    fn get(&self, table: Table, key: &str) -> Pending<Option<Vec<u8>>> {
        self.rows().get(table, key)
    }

    fn seek(&self, table: Table, span: Span, end: End) -> Pending<Option<String>> {
        self.rows().seek(table, span, end)
    }

    fn values(&self, table: Table, span: Span, limit: u32) -> Pending<Vec<Vec<u8>>> {
        self.rows().values(table, span, limit)
    }

    fn keys(&self, table: Table, span: Span) -> Pending<Vec<String>> {
        self.rows().keys(table, span)
    }

    fn secrets(&self) -> Pending<Option<Secrets>> {
        self.rows().secrets()
    }

    fn commit(&self, writes: Vec<Write>) -> Pending<()> {
        assert_eq!(self.access, Access::Write);
        let turn = self.turn.take().expect("a transaction commits after it has ended");
        if !self.page.survives_effect() {
            return Box::pin(pending());
        }
        let ((outcome, ended), page) = (oneshot::channel(), self.page.clone());
        spawn(async move {
            let disk = &page.device.disk;
            disk.step().await;
            let aborts = chance(disk.aborts.get()) || (page.process.is_dead() && chance(50));
            note(format_args!("{} {} {} rows", page.name, if aborts { "aborts" } else { "commits" }, writes.len()));
            if !aborts {
                disk.apply(writes, &page.device.relay.ledger);
            }
            drop(turn);
            if page.survives_effect() {
                _ = outcome.send(aborts);
            }
        });
        Box::pin(async move { if ended.await == Ok(false) { Ok(()) } else { Err(Code::StorageFull.into()) } })
    }
}
