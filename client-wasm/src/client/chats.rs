//! The changes to a chat that go to nobody else.

use bare_protocol::{
    ChatId, Content, MessageId,
    kinds::{READ, ReadMarker},
};

use super::Client;
use crate::Result;

/// The least wait between two read markers.
const MARKER_INTERVAL: u64 = 10_000;
/// What fits one message.
const MARKERS_PER_NOTE: usize = 300;

impl Client {
    pub async fn mark_read(&self, chat: ChatId) -> Result<()> {
        let mut edit = self.edit().await?;
        edit.mark_read(chat).await?;
        self.commit(edit).await
    }

    /// Tells the account's other devices what has been read here. What is read during the wait goes in the next note.
    pub(super) async fn share_reads(&self) -> Result<()> {
        let markers = self.unshared_markers();
        if markers.is_empty() {
            return Ok(());
        }
        let shared = async {
            self.send_note(Content::of_kind(READ, &markers)).await?;
            let mut edit = self.edit().await?;
            edit.shared(&markers).await?;
            self.commit(edit).await
        };
        let shared = shared.await;
        self.host.sleep(MARKER_INTERVAL).await;
        shared
    }

    /// An unsent message is found by its key, since its id may have changed.
    pub async fn delete_message(&self, chat: ChatId, id: MessageId, key: MessageId) -> Result<()> {
        let mut edit = self.edit().await?;
        // Someone else's message may carry the key of one of ours, but never its id.
        let discarded = if edit.delete_entry(chat, id).await? { None } else { edit.discard(chat, key).await? };
        self.commit(edit).await?;
        if let Some(file) = discarded.and_then(|message| message.attachment()) {
            // Frees the quota now. If it fails, the server does so in a day.
            let path = format!("files/{}", file.id);
            self.spawn(async move |client| _ = client.request("DELETE", &path).done().await);
        }
        Ok(())
    }

    pub async fn draft(&self, chat: ChatId) -> Result<String> {
        self.read().await?.draft(chat).await
    }

    pub async fn save_draft(&self, chat: ChatId, text: &str) -> Result<()> {
        let mut edit = self.edit().await?;
        edit.save_draft(chat, text);
        self.commit(edit).await
    }

    fn unshared_markers(&self) -> Vec<ReadMarker> {
        let chats = self.chats.borrow();
        let markers = chats.values().filter_map(|chat| Some(ReadMarker { chat: chat.id, ts: chat.read_to_share? }));
        markers.take(MARKERS_PER_NOTE).collect()
    }
}
