//! This device's copies of files, each in numbered pieces under the message that carries it.

use bare_protocol::{ChatId, Reference};

use super::{Edit, End, Pending, Reader, Span, Table, Write, record};
use crate::Result;

/// The page stands still while the browser copies one value. A file ends with its first shorter piece.
const PIECE_BYTES: usize = 2 << 20;

impl Reader {
    pub fn file(&self, chat: ChatId, message: Reference) -> impl Future<Output = Result<Option<Vec<u8>>>> {
        self.file_named(name(chat, message))
    }

    /// `None` also for a damaged one.
    pub(super) async fn file_named(&self, name: String) -> Result<Option<Vec<u8>>> {
        let mut file = Vec::new();
        // One at a time, or their copies would come in a row and add up to one long pause.
        while let Some(framed) = self.transaction.get(Table::Files, &piece_key(&name, file.len() / PIECE_BYTES)).await?
        {
            let Some(piece) = record::content(&framed) else {
                self.report_damage();
                return Ok(None);
            };
            file.extend_from_slice(piece);
            if piece.len() < PIECE_BYTES {
                return Ok(Some(file));
            }
        }
        if !file.is_empty() {
            self.report_damage();
        }
        Ok(None)
    }

    pub(super) async fn file_count(&self) -> Result<usize> {
        Ok(self.piece_keys("").await?.iter().filter(|key| key.ends_with("|0")).count())
    }

    /// The first name of a file that is at least `from`.
    pub(super) async fn file_name_from(&self, from: &str) -> Result<Option<String>> {
        let key = self.transaction.seek(Table::Files, Span::under("", from), End::First).await?;
        Ok(key.and_then(|key| Some(key.rsplit_once('|')?.0.into())))
    }

    fn piece_keys(&self, name: &str) -> Pending<Vec<String>> {
        self.transaction.keys(Table::Files, Span::under(name, ""))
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
        for n in 0..=bytes.len() / PIECE_BYTES {
            let piece = &bytes[n * PIECE_BYTES..bytes.len().min((n + 1) * PIECE_BYTES)];
            let mut framed = record::start(piece.len() + 5);
            framed.extend_from_slice(piece);
            self.writes.push(Write::Put(Table::Files, piece_key(&name(chat, message), n), record::finish(framed)));
        }
    }

    pub(super) async fn delete_file(&mut self, chat: ChatId, message: Reference) -> Result<()> {
        for key in self.reader.piece_keys(&name(chat, message)).await? {
            self.writes.push(Write::Delete(Table::Files, key));
        }
        Ok(())
    }
}

fn name(chat: ChatId, message: Reference) -> String {
    format!("{chat}|{}|{}", message.from, message.key)
}

fn piece_key(name: &str, n: usize) -> String {
    format!("{name}|{n}")
}

pub(super) fn parse_name(name: &str) -> Option<(ChatId, Reference)> {
    let mut parts = name.split('|');
    Some((
        parts.next()?.parse().ok()?,
        Reference { from: parts.next()?.parse().ok()?, key: parts.next()?.parse().ok()? },
    ))
}
