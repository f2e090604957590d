//! The database in memory, for native tests. Every request completes at once, so transactions never interleave.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use super::{Access, Database, End, Pending, Span, Table, Transaction, Write};
use crate::{Code, Result, crypto::Secrets};

/// Clones share one database, as the tabs of a profile do.
#[derive(Clone, Default)]
pub struct MemoryDatabase(Rc<RefCell<Contents>>);

#[derive(Default)]
struct Contents {
    rows: BTreeMap<(Table, String), Vec<u8>>,
    secrets: Option<Secrets>,
    destroyed: bool,
}

impl Contents {
    fn within(&self, table: Table, span: Span) -> impl DoubleEndedIterator<Item = (&String, &Vec<u8>)> {
        self.rows.range((table, span.start)..(table, span.end)).map(|((_, key), value)| (key, value))
    }
}

fn done<T: 'static>(result: Result<T>) -> Pending<T> {
    Box::pin(std::future::ready(result))
}

impl Database for MemoryDatabase {
    fn open(&self) -> Pending<()> {
        self.0.borrow_mut().destroyed = false;
        done(Ok(()))
    }

    fn begin(&self, _: Access) -> Pending<Box<dyn Transaction>> {
        done(if self.0.borrow().destroyed { Err(Code::Erased.into()) } else { Ok(Box::new(self.clone())) })
    }

    fn destroy(&self) -> Pending<()> {
        self.0.replace(Contents { destroyed: true, ..Contents::default() });
        done(Ok(()))
    }

    fn close(&self) {}
}

impl Transaction for MemoryDatabase {
    fn get(&self, table: Table, key: &str) -> Pending<Option<Vec<u8>>> {
        done(Ok(self.0.borrow().rows.get(&(table, key.to_owned())).cloned()))
    }

    fn seek(&self, table: Table, span: Span, end: End) -> Pending<Option<String>> {
        let contents = self.0.borrow();
        let mut rows = contents.within(table, span);
        let row = if end == End::First { rows.next() } else { rows.next_back() };
        done(Ok(row.map(|(key, _)| key.clone())))
    }

    fn values(&self, table: Table, span: Span, limit: u32) -> Pending<Vec<Vec<u8>>> {
        done(Ok(self.0.borrow().within(table, span).take(limit as usize).map(|(_, value)| value.clone()).collect()))
    }

    fn keys(&self, table: Table, span: Span) -> Pending<Vec<String>> {
        done(Ok(self.0.borrow().within(table, span).map(|(key, _)| key.clone()).collect()))
    }

    fn secrets(&self) -> Pending<Option<Secrets>> {
        done(Ok(self.0.borrow().secrets.clone()))
    }

    fn commit(&self, writes: Vec<Write>) -> Pending<()> {
        let mut contents = self.0.borrow_mut();
        for write in writes {
            match write {
                Write::Put(table, key, value) => drop(contents.rows.insert((table, key), value)),
                Write::Delete(table, key) => drop(contents.rows.remove(&(table, key))),
                Write::Clear(table) => {
                    contents.rows.retain(|(other, _), _| *other != table);
                    contents.secrets.take_if(|_| table == Table::Meta);
                }
                Write::Secrets(secrets) => contents.secrets = Some(secrets),
            }
        }
        done(Ok(()))
    }
}
