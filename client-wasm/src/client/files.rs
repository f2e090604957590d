//! Files: each is sealed whole under a key of its own, uploaded before its message, and kept here once fetched.

use std::{cell::Cell, pin::pin, rc::Rc};

use bare_protocol::{
    Bytes, ChatId, Ciphertext, Content, ErrorCode, FileId, Iv, Reference,
    kinds::{Attachment, FILE, Picture},
    limits::MAX_UPLOAD_BYTES,
};
use futures_util::future::{Either, select};

use super::{Client, api::number_in, changes::TabMessage, typed, view};
use crate::{
    Code, Error, Result,
    crypto::{open_bulk, seal_bulk},
    location::without_location,
    model::Outgoing,
};

/// A file's key seals nothing else, so one nonce serves all.
const NONCE: Iv = Bytes([0; 12]);
const AAD: &[u8] = b"bare-file-v1";
/// How often an upload shows its progress, and looks whether it has been cancelled.
const UPLOAD_TICK: u64 = 100;

pub struct NewFile {
    pub name: String,
    pub media_type: String,
    pub picture: Option<Picture>,
    pub bytes: Vec<u8>,
}

impl Client {
    /// Stores the file with a pending message. The leading tab uploads it when that message's turn comes.
    pub async fn send_file(
        &self,
        chat: ChatId,
        file: NewFile,
        caption: String,
        refers_to: Option<Reference>,
    ) -> Result<view::Message> {
        typed::file_size(file.bytes.len() as u64)?;
        let (bytes, name) = (without_location(file.bytes), typed::file_name(&file.name));
        // A reader that knows no files then shows the name.
        let text = if caption.trim().is_empty() { name.clone() } else { caption };
        let attachment = Attachment {
            id: FileId::new(self.random()),
            key: Bytes(self.random()),
            name,
            media_type: file.media_type,
            size: bytes.len() as u32,
            picture: file.picture,
        };
        let content = Content { text, refers_to, ..Content::of_kind(FILE, &attachment) };
        typed::content(&content)?;
        self.enqueue(self.edit().await?, chat, &content, Some(&bytes)).await
    }

    /// The file of `message`, and a media type that is safe to show it as. If this device has no copy, the server is asked
    /// only with `on_progress`, which cancels by returning false.
    pub async fn file(
        &self,
        chat: ChatId,
        message: Reference,
        on_progress: Option<&dyn Fn(f64) -> bool>,
    ) -> Result<Option<(Vec<u8>, &'static str)>> {
        let file = self.reading(chat).await?.unamended(message).await?.and_then(|message| message.file);
        let file = file.ok_or_else(|| Error::argument("message", "this chat has no such message with a file"))?;
        let bytes = match (self.read().await?.file(chat, message).await?, on_progress) {
            (Some(bytes), _) => bytes,
            (None, None) => return Ok(None),
            (None, Some(on_progress)) => {
                let bytes = self.download(&file, on_progress).await?;
                // With a full disk the person can still have the file.
                _ = self.keep_file(chat, message, &bytes).await;
                bytes
            }
        };
        Ok(Some((bytes, file.media_type)))
    }

    async fn download(&self, file: &view::Attachment, on_progress: &dyn Fn(f64) -> bool) -> Result<Vec<u8>> {
        let reply = self.request("GET", &format!("files/{}", file.id)).uncached().send().await;
        let reply =
            reply.map_err(|error| if error.is(ErrorCode::NotFound) { Code::FileExpired.into() } else { error })?;
        let expected = (file.size as usize).saturating_add(Ciphertext::TAG_BYTES).min(MAX_UPLOAD_BYTES);
        let check = |length| match length > expected {
            true => Some(Code::FileDamaged),
            false => (!on_progress(length as f64 / expected as f64)).then_some(Code::Cancelled),
        };
        // The message's size is only its sender's word.
        let length = number_in(&*reply, "content-length").unwrap_or(0).min(expected as u64);
        let sealed = self.watched_body(reply, Vec::with_capacity(length as usize), &check).await?;
        open_bulk(&file.key.0, &NONCE, AAD, sealed).await.ok_or(Code::FileDamaged.into())
    }

    async fn keep_file(&self, chat: ChatId, message: Reference, bytes: &[u8]) -> Result<()> {
        let mut edit = self.edit().await?;
        edit.keep_file(chat, message, bytes).await?;
        self.commit(edit).await
    }

    /// False if the message was discarded meanwhile, in any tab.
    pub(super) async fn upload(&self, chat: ChatId, message: &Outgoing, file: Attachment) -> Result<bool> {
        let reference = Reference { from: self.session()?.account.nick, key: message.key };
        let bytes = self.read().await?.file(chat, reference).await?.ok_or(ErrorCode::NotFound)?;
        let sealed = seal_bulk(&file.key.0, &NONCE, AAD, bytes).await?;
        // Chromium seals on the page's thread, which the host's copy would then hold up for longer.
        self.host.sleep(0).await;
        let (total, sent) = (sealed.len(), Rc::new(Cell::new(0)));
        let put = self.request("PUT", &format!("files/{}", file.id)).uploading(sealed, sent.clone()).done();
        let discarded = async {
            while self.read().await?.next_pending(chat).await?.is_some_and(|next| next.key == message.key) {
                self.show_upload(view::Upload { id: file.id, sent: sent.get() as u32, total: total as u32 });
                self.host.sleep(UPLOAD_TICK).await;
            }
            Ok(false)
        };
        let uploaded = match select(put, pin!(discarded)).await {
            Either::Left((put, _)) => put.map(|()| true),
            Either::Right((discarded, _)) => discarded,
        };
        self.show_upload(view::Upload { id: file.id, sent: 0, total: 0 });
        uploaded
    }

    fn show_upload(&self, upload: view::Upload) {
        self.tell(&TabMessage::Upload(upload));
        self.show(view::Update::Upload(upload));
    }
}
