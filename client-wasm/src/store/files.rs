//! This device's copies of files, each under the message that carries it.

use bare_protocol::{ChatId, Reference};

use super::{Edit, End, Reader, Span, Table, Write, record};
use crate::Result;

impl Reader {
    pub async fn file(&self, chat: ChatId, message: Reference) -> Result<Option<Vec<u8>>> {
        Ok(self.transaction.get(Table::Files, &row(chat, message)).await?.and_then(|bytes| self.unframe(bytes)))
    }

    /// The first file whose row is at least `from`. A damaged one has no bytes.
    pub(super) async fn file_from(&self, from: &str) -> Result<Option<(String, Option<Vec<u8>>)>> {
        let found = self.row_at(Table::Files, Span::under("", from), End::First).await?;
        Ok(found.map(|(row, bytes)| (row, self.unframe(bytes))))
    }

    /// In place, since it may be megabytes.
    fn unframe(&self, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let Some(length) = record::content(&bytes).map(<[u8]>::len) else {
            self.report_damage();
            return None;
        };
        bytes.remove(0);
        bytes.truncate(length);
        Some(bytes)
    }
}

impl Edit {
    /// For a message in the timeline. Does nothing if it has been deleted meanwhile.
    pub async fn keep_file(&mut self, chat: ChatId, message: Reference, bytes: &[u8]) -> Result<()> {
        if self.chats.get(chat).await?.timeline.find(message).await?.is_some() {
            self.put_file(chat, message, bytes);
        }
        Ok(())
    }

    pub fn put_file(&mut self, chat: ChatId, message: Reference, bytes: &[u8]) {
        let mut framed = record::start(bytes.len() + 5);
        framed.extend_from_slice(bytes);
        self.writes.push(Write::Put(Table::Files, row(chat, message), record::finish(framed)));
    }

    pub(super) fn delete_file(&mut self, chat: ChatId, message: Reference) {
        self.writes.push(Write::Delete(Table::Files, row(chat, message)));
    }
}

fn row(chat: ChatId, message: Reference) -> String {
    format!("{chat}|{}|{}", message.from, message.key)
}

pub(super) fn parse_row(row: &str) -> Option<(ChatId, Reference)> {
    let mut parts = row.split('|');
    Some((
        parts.next()?.parse().ok()?,
        Reference { from: parts.next()?.parse().ok()?, key: parts.next()?.parse().ok()? },
    ))
}
