//! What `js/` calls. Arguments arrive with the right JavaScript types and are parsed here; results leave as JSON.
//!
//! Every call runs as a task of its own, so a listener may call back into the client.

mod chat;
mod cursors;

use std::rc::Rc;

use bare_protocol::{ChatId, Nick, read_json};
use chat::CoreChat;
use cursors::{CoreExport, CoreSearch};
use js_sys::{Function, JSON, Promise, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::Blob;

use crate::{
    Code, Error,
    browser::{Browser, IndexedDb},
    client::{Client, Import, typed},
    store::Pending,
    to_json,
};

/// Smaller and quicker than the default.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

type Outcome<T> = crate::Result<T>;

#[wasm_bindgen]
pub struct Core {
    client: Client,
    browser: Rc<Browser>,
}

#[wasm_bindgen]
impl Core {
    /// `on_update` is given each `view::Update`.
    #[wasm_bindgen(constructor)]
    pub fn new(server: String, name: &str, on_update: Function) -> Result<Core, JsValue> {
        let (browser, database) = (Rc::new(Browser::new(name).map_err(thrown)?), IndexedDb::new(name));
        let observer = Rc::new(move |update| _ = on_update.call1(&JsValue::NULL, &to_js(&update)));
        let client = Client::new(server, browser.clone(), Box::new(database.clone()), observer);
        let signalled = client.clone();
        browser.listen(database, Rc::new(move |signal| signalled.signal(signal)));
        Ok(Self { client, browser })
    }

    pub fn open(&self) -> Promise {
        call(&self.client, async |client| client.open().await)
    }

    pub fn close(&self) {
        self.client.close();
        self.browser.close();
    }

    pub fn report_messages(&self, wanted: bool) {
        self.client.report_messages(wanted);
    }

    pub fn config(&self) -> Promise {
        call(&self.client, async |client| client.config().await)
    }

    pub fn register(&self, nick: String, password: String, invite: String, erase_other: bool) -> Promise {
        call(&self.client, async move |client| {
            client.register(typed::nick(&nick)?, &password, typed::invite(&invite), erase_other).await
        })
    }

    pub fn sign_in(&self, nick: String, password: String, erase_other: bool) -> Promise {
        call(&self.client, async move |client| client.sign_in(typed::nick(&nick)?, &password, erase_other).await)
    }

    pub fn sign_out(&self, force: bool) -> Promise {
        call(&self.client, async move |client| client.sign_out(force).await)
    }

    pub fn change_password(&self, password: String, new_password: String, sign_out_others: bool) -> Promise {
        call(&self.client, async move |client| client.change_password(&password, &new_password, sign_out_others).await)
    }

    pub fn delete_account(&self, password: String) -> Promise {
        call(&self.client, async move |client| client.delete_account(&password).await)
    }

    pub fn chat(&self, id: &str) -> Result<CoreChat, JsValue> {
        Ok(CoreChat { client: self.client.clone(), id: typed::chat(id).map_err(thrown)? })
    }

    pub fn create_room(&self, name: String, members: Vec<String>) -> Promise {
        call(&self.client, async move |client| {
            client.create_room(typed::room_name(&name)?, &nicks(&members)?).await.map(ChatId::Room)
        })
    }

    pub fn search(&self, query: &str, chat: Option<String>) -> Result<CoreSearch, JsValue> {
        let chat = chat.map(|id| typed::chat(&id)).transpose().map_err(thrown)?;
        Ok(CoreSearch { client: self.client.clone(), search: Rc::new(self.client.search(query, chat).into()) })
    }

    pub fn person(&self, nick: String) -> Promise {
        call(&self.client, async move |client| client.person(typed::nick(&nick)?).await)
    }

    pub fn trust(&self, nick: String, fingerprint: String) -> Promise {
        call(&self.client, async move |client| client.trust(typed::nick(&nick)?, &fingerprint).await)
    }

    pub fn blocked(&self) -> Promise {
        call(&self.client, async |client| client.blocked().await)
    }

    pub fn set_blocked(&self, nick: String, blocked: bool) -> Promise {
        call(&self.client, async move |client| client.set_blocked(typed::nick(&nick)?, blocked).await)
    }

    pub fn devices(&self) -> Promise {
        call(&self.client, async |client| client.devices().await)
    }

    pub fn remove_device(&self, id: String) -> Promise {
        call(&self.client, async move |client| client.remove_device(typed::argument("id", &id)?).await)
    }

    pub fn has_push(&self) -> Promise {
        call(&self.client, async |client| client.has_push())
    }

    /// `subscription` is the JSON of a `PushSubscription`, or of `null`.
    pub fn set_push(&self, subscription: String) -> Promise {
        call(&self.client, async move |client| {
            let subscription = read_json(&subscription);
            client
                .set_push(subscription.ok_or_else(|| Error::argument("registration", "its subscription has no keys"))?)
                .await
        })
    }

    pub fn request_history(&self) -> Promise {
        call(&self.client, async |client| client.request_history().await)
    }

    pub fn approve_history(&self, code: String) -> Promise {
        call(&self.client, async move |client| client.approve_history(&code).await)
    }

    pub fn end_transfer(&self) -> Promise {
        call(&self.client, async |client| client.end_transfer().await)
    }

    pub fn export_archive(&self, on_progress: Function) -> CoreExport {
        CoreExport { client: self.client.clone(), export: Rc::default(), on_progress }
    }

    pub fn import_archive(&self, file: Blob, on_progress: Function) -> Promise {
        let size = file.size() as u64;
        let read = move |start, end| -> Pending<_> {
            let part = file.slice_with_f64_and_f64(start as f64, end as f64);
            Box::pin(async move {
                let buffer = async { JsFuture::from(part?.array_buffer()).await }.await;
                let buffer = buffer.map_err(|_| Error::new(Code::ArchiveDamaged, "The file cannot be read."))?;
                Ok(Uint8Array::new(&buffer).to_vec())
            })
        };
        let on_progress = Box::new(move |fraction: f64| _ = on_progress.call1(&JsValue::NULL, &fraction.into()));
        call(&self.client, async move |client| client.import(Import { size, read: Box::new(read), on_progress }).await)
    }
}

fn call<T: Serialize + 'static, F: Future<Output = Outcome<T>> + 'static>(
    client: &Client,
    work: impl FnOnce(Client) -> F,
) -> Promise {
    promise_of_json(client, Box::pin(work(client.clone())))
}

/// Apart from `call`, so that it is compiled once for each type of result and not for each call.
fn promise_of_json<T: Serialize + 'static>(client: &Client, work: Pending<T>) -> Promise {
    promise(client.clone(), Box::pin(async { work.await.map(|value| to_js(&value)) }))
}

fn promise(client: Client, work: Pending<JsValue>) -> Promise {
    future_to_promise(async move { client.heeding(work.await).await.map_err(thrown) })
}

fn thrown(error: Error) -> JsValue {
    #[derive(Serialize)]
    struct Thrown<'a> {
        code: &'a str,
        message: &'a str,
        nicks: &'a [Nick],
    }
    to_js(&Thrown { code: error.code.as_str(), message: &error.message, nicks: &error.nicks })
}

/// One string crosses the boundary, however many objects it holds.
fn to_js(value: &impl Serialize) -> JsValue {
    JSON::parse(&to_json(value)).unwrap_or_default()
}

fn nicks(texts: &[String]) -> Outcome<Vec<Nick>> {
    texts.iter().map(|text| typed::nick(text)).collect()
}
