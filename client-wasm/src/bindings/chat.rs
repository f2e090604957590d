//! The calls on one chat. A message is named by two strings, its sender and its key.

use std::rc::Rc;

use bare_protocol::{ChatId, Content, Reference, RoomId, read_json};
use js_sys::{Array, Function, Promise, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::{Outcome, call, cursors::CoreWindow, nicks, promise, thrown};
use crate::{
    Error,
    client::{Client, NewFile, typed},
};

#[wasm_bindgen]
pub struct CoreChat {
    pub(super) client: Client,
    pub(super) id: ChatId,
}

#[wasm_bindgen]
impl CoreChat {
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    /// `data` is JSON.
    pub fn send(&self, text: String, answered: Option<Vec<String>>, data: Option<String>) -> Promise {
        self.call(async move |client, chat| {
            let refers_to = reply_to(answered)?;
            let data = data
                .map(|json| read_json(&json).ok_or_else(|| Error::argument("data", "it is not JSON")))
                .transpose()?;
            client.send(chat, Content { text, refers_to, data, ..Content::default() }).await
        })
    }

    /// Refuses before the file is read.
    pub fn check_file_size(&self, bytes: f64) -> Result<(), JsValue> {
        typed::file_size(bytes as u64).map_err(thrown)
    }

    /// `picture` is JSON.
    pub fn send_file(
        &self,
        bytes: Vec<u8>,
        name: String,
        media_type: String,
        picture: &str,
        caption: String,
        answered: Option<Vec<String>>,
    ) -> Promise {
        let file = NewFile { name, media_type, picture: read_json(picture), bytes };
        self.call(async move |client, chat| client.send_file(chat, file, caption, reply_to(answered)?).await)
    }

    /// Resolves with the bytes and their type, or with nothing. Only with `on_progress` is the server asked.
    pub fn file(&self, message: Vec<String>, on_progress: Option<Function>) -> Promise {
        let (client, chat) = (self.client.clone(), self.id);
        let work = async move {
            let message = reference("message", &message)?;
            let goes_on = on_progress.map(|on_progress| {
                move |fraction: f64| on_progress.call1(&JsValue::NULL, &fraction.into()) == Ok(JsValue::TRUE)
            });
            let file = client.file(chat, message, goes_on.as_ref().map(|goes_on| goes_on as _)).await?;
            Ok(file.map(|(bytes, media_type)| Array::of2(&Uint8Array::from(&bytes[..]), &media_type.into())).into())
        };
        promise(self.client.clone(), Box::pin(work))
    }

    pub fn react(&self, message: Vec<String>, emoji: String) -> Promise {
        self.call(async move |client, chat| client.react(chat, reference("message", &message)?, &emoji).await)
    }

    pub fn edit(&self, message: Vec<String>, text: String) -> Promise {
        self.call(async move |client, chat| client.edit_message(chat, reference("message", &message)?, text).await)
    }

    pub fn history(&self, before: Option<String>, limit: usize) -> Promise {
        self.call(async move |client, chat| {
            client.history(chat, before.map(|id| typed::argument("before", &id)).transpose()?, limit).await
        })
    }

    pub fn window(&self, around: Option<String>) -> Result<CoreWindow, JsValue> {
        let around = around.map(|id| typed::argument("around", &id)).transpose().map_err(thrown)?;
        Ok(CoreWindow { client: self.client.clone(), window: Rc::new(self.client.window(self.id, around)) })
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

    fn call<T: Serialize + 'static, F: Future<Output = Outcome<T>> + 'static>(
        &self,
        work: impl FnOnce(Client, ChatId) -> F,
    ) -> Promise {
        call(&self.client, |client| work(client, self.id))
    }
}

fn reference(name: &str, from_and_key: &[String]) -> Outcome<Reference> {
    let [from, key] = from_and_key else { return Err(Error::argument(name, "it needs `from` and `key`")) };
    Ok(Reference { from: typed::nick(from)?, key: typed::argument(&[name, ".key"].concat(), key)? })
}

fn reply_to(from_and_key: Option<Vec<String>>) -> Outcome<Option<Reference>> {
    from_and_key.map(|from_and_key| reference("replyTo", &from_and_key)).transpose()
}

fn room(chat: ChatId) -> Outcome<RoomId> {
    match chat {
        ChatId::Room(id) => Ok(id),
        ChatId::Dm(_) => Err(Error::argument("id", "only a room can do this")),
    }
}
