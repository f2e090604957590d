//! What `js/` calls. Arguments arrive with the right JavaScript types and are parsed here; results leave as JSON.
//!
//! Every call runs as a task of its own, so a listener may call back into the client.

use std::rc::Rc;

use bare_protocol::{ChatId, Content, Nick, Reference, RoomId, read_json};
use futures_util::{FutureExt, future::LocalBoxFuture, lock::Mutex};
use js_sys::{Function, JSON, Promise, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::Blob;

use crate::{
    Code, Error,
    browser::{Browser, IndexedDb},
    client::{self, Client, Import, typed},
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

    pub fn export_archive(&self, on_progress: Function) -> CoreExport {
        CoreExport { client: self.client.clone(), export: Rc::default(), on_progress }
    }

    pub fn import_archive(&self, file: Blob, on_progress: Function) -> Promise {
        let size = file.size() as u64;
        let read = move |start, end| -> LocalBoxFuture<_> {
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

#[wasm_bindgen]
pub struct CoreChat {
    client: Client,
    id: ChatId,
}

#[wasm_bindgen]
impl CoreChat {
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    /// `data` is JSON.
    pub fn send(
        &self,
        text: String,
        reply_from: Option<String>,
        reply_key: Option<String>,
        data: Option<String>,
    ) -> Promise {
        self.call(async move |client, chat| {
            let reference = |(from, key): (String, String)| -> Outcome<_> {
                Ok(Reference { from: typed::nick(&from)?, key: typed::argument("replyTo.key", &key)? })
            };
            let refers_to = reply_from.zip(reply_key).map(reference).transpose()?;
            let data = data
                .map(|json| read_json(&json).ok_or_else(|| Error::argument("data", "it is not JSON")))
                .transpose()?;
            client.send(chat, Content { text, refers_to, data, ..Content::default() }).await
        })
    }

    pub fn history(&self, before: Option<String>, limit: usize) -> Promise {
        self.call(async move |client, chat| {
            client.history(chat, before.map(|id| typed::argument("before", &id)).transpose()?, limit).await
        })
    }

    pub fn window(&self) -> CoreWindow {
        CoreWindow { client: self.client.clone(), window: Rc::new(self.client.window(self.id)) }
    }

    pub fn mark_read(&self) -> Promise {
        self.call(async |client, chat| client.mark_read(chat).await)
    }

    pub fn retry(&self, key: String) -> Promise {
        self.call(async move |client, chat| client.retry(chat, typed::argument("key", &key)?).await)
    }

    pub fn delete_message(&self, id: String, key: String) -> Promise {
        self.call(async move |client, chat| {
            client
                .delete_message(chat, typed::argument("message.id", &id)?, typed::argument("message.key", &key)?)
                .await
        })
    }

    pub fn draft(&self) -> Promise {
        self.call(async |client, chat| client.draft(chat).await)
    }

    pub fn save_draft(&self, text: String) -> Promise {
        self.call(async move |client, chat| client.save_draft(chat, &text).await)
    }

    pub fn set_muted(&self, muted: bool) -> Promise {
        self.call(async move |client, chat| client.set_muted(chat, muted).await)
    }

    pub fn change_members(&self, add: Vec<String>, remove: Vec<String>) -> Promise {
        self.call(async move |client, chat| client.change_members(room(chat)?, &nicks(&add)?, &nicks(&remove)?).await)
    }

    pub fn rename(&self, name: String) -> Promise {
        self.call(async move |client, chat| client.rename_room(room(chat)?, typed::room_name(&name)?).await)
    }

    pub fn leave(&self) -> Promise {
        self.call(async |client, chat| client.leave_room(room(chat)?).await)
    }

    pub fn delete_room(&self) -> Promise {
        self.call(async |client, chat| client.delete_room(room(chat)?).await)
    }

    fn call<T: Serialize, F: Future<Output = Outcome<T>> + 'static>(
        &self,
        work: impl FnOnce(Client, ChatId) -> F,
    ) -> Promise {
        call(&self.client, |client| work(client, self.id))
    }
}

#[wasm_bindgen]
pub struct CoreWindow {
    client: Client,
    window: Rc<client::Window>,
}

#[wasm_bindgen]
impl CoreWindow {
    pub fn refresh(&self) -> Promise {
        let window = self.window.clone();
        call(&self.client, async move |_| window.refresh().await)
    }

    pub fn load_older(&self) -> Promise {
        let window = self.window.clone();
        call(&self.client, async move |_| window.load_older().await)
    }
}

#[wasm_bindgen]
pub struct CoreExport {
    client: Client,
    export: Rc<Mutex<Option<client::Export>>>,
    on_progress: Function,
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

fn call<T: Serialize, F: Future<Output = Outcome<T>> + 'static>(
    client: &Client,
    work: impl FnOnce(Client) -> F,
) -> Promise {
    promise(client.clone(), Box::pin(work(client.clone()).map(|outcome| outcome.map(|value| to_js(&value)))))
}

fn promise(client: Client, work: LocalBoxFuture<'static, Outcome<JsValue>>) -> Promise {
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

fn room(chat: ChatId) -> Outcome<RoomId> {
    match chat {
        ChatId::Room(id) => Ok(id),
        ChatId::Dm(_) => Err(Error::argument("id", "only a room can do this")),
    }
}
