//! One IndexedDB transaction. Keys are strings and values are bytes, but for the account's `CryptoKey`s.

use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{IdbCursorDirection, IdbDatabase, IdbKeyRange, IdbObjectStore, IdbRequest, IdbTransaction};

use super::IndexedDb;
use crate::{
    Code, Error, Result,
    crypto::Secrets,
    js::{bytes, deferred, describe, member, object},
    store::{Access, End, Pending, Span, Table, Transaction, Write},
};

const SECRETS: &str = "secrets";
const WRITES_AT_ONCE: usize = 32;
const BYTES_AT_ONCE: usize = 2 << 20;

// web-sys has these only behind a compiler flag, which `cargo install` would not pass.
#[wasm_bindgen]
extern "C" {
    type Connection;

    #[wasm_bindgen(method, catch)]
    fn transaction(this: &Connection, stores: &JsValue, mode: &str, options: &JsValue) -> Thrown<IdbTransaction>;

    type Committable;

    #[wasm_bindgen(method, catch)]
    fn commit(this: &Committable) -> Thrown<()>;
}

type Thrown<T> = std::result::Result<T, JsValue>;

pub struct IndexedTransaction {
    database: IndexedDb,
    inner: IdbTransaction,
}

impl IndexedTransaction {
    pub fn begin(database: &IndexedDb, connection: &IdbDatabase, access: Access) -> Result<Box<dyn Transaction>> {
        let stores = member(connection, "objectStoreNames");
        let mode = if access == Access::Write { "readwrite" } else { "readonly" };
        // By default a commit may be lost in a power cut, when the server has already dropped its copy.
        let options = object(&[("durability", "strict".into())]);
        match connection.unchecked_ref::<Connection>().transaction(&stores, mode, &options) {
            Ok(inner) => {
                database.running().push(inner.clone());
                Ok(Box::new(Self { database: database.clone(), inner }))
            }
            Err(cause) => Err(fault(database, cause)),
        }
    }

    fn store(&self, table: Table) -> Thrown<IdbObjectStore> {
        store(&self.inner, table)
    }

    fn result<T: 'static>(&self, request: Thrown<IdbRequest>, convert: fn(JsValue) -> T) -> Pending<T> {
        let result = self.settled(request);
        Box::pin(async move { result.await.map(convert) })
    }

    fn settled(&self, request: Thrown<IdbRequest>) -> Pending<JsValue> {
        let (database, request) = (self.database.clone(), request.map(|request| (ending(&request), request)));
        Box::pin(async move {
            let outcome = async {
                let (ended, request) = request?;
                JsFuture::from(ended).await?;
                request.error()?.map_or_else(|| request.result(), |error| Err(error.into()))
            };
            outcome.await.map_err(|cause| fault(&database, cause))
        })
    }
}

impl Drop for IndexedTransaction {
    fn drop(&mut self) {
        self.database.running().retain(|other| *other != self.inner);
    }
}

impl Transaction for IndexedTransaction {
    fn get(&self, table: Table, key: &str) -> Pending<Option<Vec<u8>>> {
        let request = self.store(table).and_then(|store| store.get(&key.into()));
        self.result(request, |value| (!value.is_undefined()).then(|| bytes(value)))
    }

    /// Without the value, because Firefox would also read the next 64.
    fn seek(&self, table: Table, span: Span, end: End) -> Pending<Option<String>> {
        let direction = if end == End::First { IdbCursorDirection::Next } else { IdbCursorDirection::Prev };
        let request = self
            .store(table)
            .and_then(|store| store.open_key_cursor_with_range_and_direction(&range(span)?, direction));
        self.result(request, |cursor| member(&cursor, "key").as_string())
    }

    fn values(&self, table: Table, span: Span, limit: u32) -> Pending<Vec<Vec<u8>>> {
        let request = self.store(table).and_then(|store| store.get_all_with_key_and_limit(&range(span)?, limit));
        self.result(request, |values| values.unchecked_into::<Array>().iter().map(bytes).collect())
    }

    fn keys(&self, table: Table, span: Span) -> Pending<Vec<String>> {
        let request = self.store(table).and_then(|store| store.get_all_keys_with_key(&range(span)?));
        self.result(request, |keys| keys.unchecked_into::<Array>().iter().filter_map(|key| key.as_string()).collect())
    }

    fn secrets(&self) -> Pending<Option<Secrets>> {
        let request = self.store(Table::Meta).and_then(|store| store.get(&SECRETS.into()));
        self.result(request, |keys| keys.dyn_into().ok().map(Secrets))
    }

    /// Only the `complete` event counts. Each write can report success and the transaction still abort.
    fn commit(&self, writes: Vec<Write>) -> Pending<()> {
        let (database, inner) = (self.database.clone(), self.inner.clone());
        let mut queue = WriteQueue { transaction: inner.clone(), writes: writes.into_iter(), is_whole: false };
        let mut queued = queue.next_group();
        let (ended, end) = deferred();
        inner.set_oncomplete(Some(&end));
        inner.set_onabort(Some(&end));
        Box::pin(async move {
            while let Ok(Some(turn)) = queued {
                _ = JsFuture::from(turn).await;
                queued = queue.next_group();
            }
            drop(queue);
            let event = match queued {
                Ok(_) => JsFuture::from(ended).await,
                Err(cause) => Err(cause),
            };
            if event.as_ref().is_ok_and(|event| member(event, "type") == "complete") {
                return Ok(());
            }
            let cause = Some(member(&inner, "error")).filter(|cause| !cause.is_null()).or(event.err());
            Err(fault(&database, cause.unwrap_or_default()))
        })
    }
}

/// Hands writes to the browser a group at a time, since copying a backlog's all at once would freeze the page.
struct WriteQueue {
    transaction: IdbTransaction,
    writes: std::vec::IntoIter<Write>,
    is_whole: bool,
}

impl WriteQueue {
    /// If more remain, returns a promise of the next moment at which the transaction takes them.
    fn next_group(&mut self) -> Thrown<Option<Promise>> {
        let (mut first, mut bytes) = (None, 0);
        for write in self.writes.by_ref().take(WRITES_AT_ONCE) {
            let request = match write {
                Write::Put(table, key, value) => {
                    bytes += value.len();
                    store(&self.transaction, table)?.put_with_key(&Uint8Array::from(&value[..]), &key.into())
                }
                Write::Delete(table, key) => store(&self.transaction, table)?.delete(&key.into()),
                Write::Clear(table) => store(&self.transaction, table)?.clear(),
                Write::Secrets(keys) => store(&self.transaction, Table::Meta)?.put_with_key(&keys.0, &SECRETS.into()),
            };
            first = first.or(Some(request?));
            if bytes >= BYTES_AT_ONCE {
                break;
            }
        }
        if self.writes.len() > 0 {
            return Ok(first.as_ref().map(ending));
        }
        // Otherwise the browser waits for the page to see each result, which is one more round trip.
        self.transaction.unchecked_ref::<Committable>().commit()?;
        self.is_whole = true;
        Ok(None)
    }
}

impl Drop for WriteQueue {
    /// Left alone, a transaction commits whatever it has been given.
    fn drop(&mut self) {
        if !self.is_whole {
            _ = self.transaction.abort();
        }
    }
}

fn store(transaction: &IdbTransaction, table: Table) -> Thrown<IdbObjectStore> {
    transaction.object_store(table.name())
}

/// Resolves when the request succeeds or fails.
fn ending(request: &IdbRequest) -> Promise {
    let (ended, end) = deferred();
    request.set_onsuccess(Some(&end));
    request.set_onerror(Some(&end));
    ended
}

fn range(span: Span) -> Thrown<JsValue> {
    IdbKeyRange::bound_with_lower_open_and_upper_open(&span.start.into(), &span.end.into(), false, true).map(Into::into)
}

fn fault(database: &IndexedDb, cause: JsValue) -> Error {
    let error = storage_error(cause);
    if error.code == Code::StorageUnavailable {
        database.disconnect();
    }
    error
}

pub fn storage_error(cause: JsValue) -> Error {
    match member(&cause, "name").as_string().as_deref() {
        Some("QuotaExceededError") => Code::StorageFull.into(),
        Some("VersionError") => Code::ReloadRequired.into(),
        _ => Error::new(
            Code::StorageUnavailable,
            format!("IndexedDB failed ({}). Allow this site to store data.", describe(&cause)),
        ),
    }
}
