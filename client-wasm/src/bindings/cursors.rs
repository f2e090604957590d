//! What is read a part at a time: a window on a chat, a search and an archive.

use std::rc::Rc;

use futures_util::lock::Mutex;
use js_sys::{Function, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::{call, promise, to_js};
use crate::client::{Client, Export, Search, Window};

#[wasm_bindgen]
pub struct CoreWindow {
    pub(super) client: Client,
    pub(super) window: Rc<Window>,
}

#[wasm_bindgen]
impl CoreWindow {
    pub fn refresh(&self, extend: bool) -> Promise {
        let window = self.window.clone();
        call(&self.client, async move |_| window.refresh(extend).await)
    }

    pub fn refresh_at_once(&self) -> JsValue {
        self.window.refresh_at_once().map(|splice| to_js(&splice)).unwrap_or_default()
    }

    pub fn load_older(&self) -> Promise {
        let window = self.window.clone();
        call(&self.client, async move |_| window.load_older().await)
    }
}

#[wasm_bindgen]
pub struct CoreSearch {
    pub(super) client: Client,
    pub(super) search: Rc<Mutex<Search>>,
}

#[wasm_bindgen]
impl CoreSearch {
    pub fn next(&self) -> Promise {
        let search = self.search.clone();
        call(&self.client, async move |_| search.lock().await.next().await)
    }
}

#[wasm_bindgen]
pub struct CoreExport {
    pub(super) client: Client,
    pub(super) export: Rc<Mutex<Option<Export>>>,
    pub(super) on_progress: Function,
}

#[wasm_bindgen]
impl CoreExport {
    /// Resolves with the next bytes, or `undefined` at the end.
    pub fn next(&self) -> Promise {
        let (client, export, on_progress) = (self.client.clone(), self.export.clone(), self.on_progress.clone());
        let work = async move {
            let mut started = export.lock().await;
            let export = match &mut *started {
                Some(export) => export,
                None => started.insert(client.export().await?),
            };
            let bytes = export.next().await?;
            _ = on_progress.call1(&JsValue::NULL, &export.progress().into());
            Ok(bytes.map(|bytes| Uint8Array::from(&bytes[..])).into())
        };
        promise(self.client.clone(), Box::pin(work))
    }
}
