//! What an account's devices tell each other: how far they have read, and that one of them wants history.
//!
//! These notes take effect as they arrive and are not kept, so they show in no chat.

use bare_protocol::{
    ChatId, MessageId,
    kinds::{HISTORY, READ, ReadMarker},
    limits::CLOCK_SKEW,
};

use super::Edit;
use crate::{
    Result,
    model::{Entry, Stage, Transfer},
};

impl Edit {
    pub async fn mark_read(&mut self, chat: ChatId) -> Result<()> {
        let chat = self.chats.get(chat).await?;
        if chat.record().unread > 0 {
            let record = chat.change();
            record.clear_unread();
            record.read_to_share = Some(record.latest_ts());
        }
        Ok(())
    }

    /// The server has taken these. A chat that has been read further since still has something to share.
    pub async fn shared(&mut self, markers: &[ReadMarker]) -> Result<()> {
        for marker in markers {
            self.chats.get(marker.chat).await?.change().read_to_share.take_if(|ts| *ts == marker.ts);
        }
        Ok(())
    }

    /// For content from oneself to oneself. False if it is no note.
    pub(super) async fn heed_note(&mut self, id: MessageId, entry: &Entry) -> Result<bool> {
        let content = entry.content().unwrap_or_default();
        if let Some(markers) = content.particulars::<Vec<ReadMarker>>(READ) {
            for marker in markers {
                // `ts` is the server's word, and one far ahead would hide every later message. The id is our own.
                let ts = marker.ts.min(entry.ts).min(id.time() + CLOCK_SKEW);
                self.chats.get(marker.chat).await?.read_elsewhere(ts).await?;
            }
        } else if let Some(asked) = content.particulars(HISTORY) {
            match &mut self.account().await?.transfer {
                Some(transfer) if transfer.id == asked => {}
                Some(own) if matches!(own.stage, Stage::Waiting | Stage::Receiving) => own.rival = Some(asked),
                transfer => *transfer = Some(Transfer::heard(asked)),
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}
