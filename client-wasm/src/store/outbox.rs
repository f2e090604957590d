//! One's own messages until the server accepts them. Only these ever change in place (34.3).
//!
//! Each chat has two lines, pending and failed, so finding the next to send never steps over a failure.

use bare_protocol::{ChatId, Ciphertext, Content, ErrorCode, Iv, KeyId, MessageId, Reference, limits::CLOCK_SKEW};

use super::{Edit, Reader, Span, Table, Write};
use crate::{
    Result,
    engine::{
        adr017_attempts::{Plan, Setback, next_id, plan},
        adr034_known_ids::Claim,
    },
    model::{Attempt, Body, Entry, Link, Outgoing},
};

pub type Sealed = (KeyId, Iv, Ciphertext);
/// Encrypts a plaintext for the envelope with this id.
pub type Seal<'a> = &'a dyn Fn(MessageId, &str) -> Sealed;

impl Reader {
    /// Pending and failed, in the order typed.
    pub async fn unsent(&self, chat: ChatId) -> Result<Vec<Outgoing>> {
        let mut messages = self.line(chat, false, u32::MAX).await?;
        for failed in self.line(chat, true, u32::MAX).await? {
            messages.insert(messages.partition_point(|message| message.place < failed.place), failed);
        }
        Ok(messages)
    }

    pub async fn next_pending(&self, chat: ChatId) -> Result<Option<Outgoing>> {
        // A second, in case the first is damaged.
        Ok(self.line(chat, false, 2).await?.into_iter().next())
    }

    fn line(&self, chat: ChatId, failed: bool, limit: u32) -> impl Future<Output = Result<Vec<Outgoing>>> {
        self.records(Table::Outbox, Span::under(&line(chat, failed), ""), limit)
    }
}

impl Edit {
    /// Adds a pending message, whose key is an id made at server time `now`.
    pub async fn enqueue(
        &mut self,
        chat: ChatId,
        content: &Content,
        written_at: u64,
        now: u64,
        random: [u8; 10],
    ) -> Result<Outgoing> {
        let record = self.chats.get(chat).await?.record();
        if matches!(chat, ChatId::Room(_)) && !record.is_joined() {
            return Err(ErrorCode::NotMember.into());
        }
        let (key, place) = (next_id(record, now, random), self.next_place(chat));
        self.claim(key, Claim::Key(chat, self.me)).await?;
        let message = Outgoing { place, key, written_at, content: content.to_json(), attempt: None, failure: None };
        self.replace_unsent(chat, None, Some(message.clone())).await?;
        Ok(message)
    }

    /// Chooses the envelope for the oldest pending message, to be committed before it is sent.
    pub async fn attempt(
        &mut self,
        chat: ChatId,
        now: u64,
        random: [u8; 10],
        seal: Seal<'_>,
    ) -> Result<Option<(Outgoing, Attempt)>> {
        self.chats.get(chat).await?;
        let Some(message) = self.reader.next_pending(chat).await? else { return Ok(None) };
        let open = self.chats.loaded(chat);
        let id = match plan(&message, open.record(), now, random) {
            Plan::Repeat(attempt) => return Ok(Some((message.clone(), attempt.clone()))),
            Plan::Seal(id) => id,
        };
        let (key_id, iv, ct) = seal(id, &message.plaintext(id));
        let follows = std::mem::replace(&mut open.change().last_attempt, id.time());
        let attempt = Attempt { id, key_id, iv, ct, refused: false, follows };
        self.claim(id, Claim::Id).await?;
        self.replace_unsent(chat, Some(&message), Some(Outgoing { attempt: Some(attempt.clone()), ..message.clone() }))
            .await?;
        Ok(Some((message, attempt)))
    }

    /// The server accepted `message` under `id`, so it moves to the timeline.
    pub async fn accepted(&mut self, chat: ChatId, message: &Outgoing, id: MessageId, ts: u64) -> Result<()> {
        if let Some(stored) = self.still_pending(chat, message).await? {
            let entry =
                Entry { from: self.me, ts, unread_in: None, body: Body::of(&stored.content(), stored.plaintext(id)) };
            self.replace_unsent(chat, Some(&stored), None).await?;
            self.chats.loaded(chat).insert(id, Some(stored.key), entry).await?;
        }
        Ok(())
    }

    /// The server refused the attempt `id`, or with `None`, showed that no attempt could succeed.
    pub async fn refused(
        &mut self,
        chat: ChatId,
        message: &Outgoing,
        id: Option<MessageId>,
        setback: Setback,
    ) -> Result<()> {
        let stored = self.still_pending(chat, message).await?;
        let is_current = |stored: &Outgoing| id.is_none() || id == stored.attempt.as_ref().map(|attempt| attempt.id);
        let Some(stored) = stored.filter(is_current) else { return Ok(()) };
        let mut changed = stored.clone();
        if let Some(attempt) = &mut changed.attempt {
            attempt.refused = true;
            if let Setback::Skewed(now) = setback {
                // A wrong clock must not drag later ids after it.
                self.chats.get(chat).await?.change().last_attempt =
                    attempt.follows.min(now.saturating_add(CLOCK_SKEW - 1));
            }
        }
        match setback {
            Setback::Final(reason) => changed.failure = Some(reason),
            // A file is uploaded before a first attempt.
            Setback::Passing(ErrorCode::UnknownFile) => changed.attempt = None,
            _ => {}
        }
        self.replace_unsent(chat, Some(&stored), Some(changed)).await
    }

    /// Puts a failed message at the end of the pending ones. Does nothing for any other key.
    pub async fn retry(&mut self, chat: ChatId, key: MessageId) -> Result<()> {
        self.chats.get(chat).await?;
        let failed = self.reader.line(chat, true, u32::MAX).await?.into_iter().find(|message| message.key == key);
        let Some(failed) = failed else { return Ok(()) };
        let pending = Outgoing { place: self.next_place(chat), failure: None, ..failed.clone() };
        self.replace_unsent(chat, Some(&failed), Some(pending)).await
    }

    /// Its file goes too, and so do its pending amendments, which would give its text away.
    pub async fn discard(&mut self, chat: ChatId, key: MessageId) -> Result<Option<Outgoing>> {
        let (reference, unsent) = (Reference { from: self.me, key }, self.reader.unsent(chat).await?);
        let Some(message) = unsent.iter().find(|message| message.key == key) else { return Ok(None) };
        self.delete_file(chat, reference).await?;
        for other in &unsent {
            if other.key == key || (!other.is_shown() && other.content().refers_to == Some(reference)) {
                self.replace_unsent(chat, Some(other), None).await?;
            }
        }
        Ok(Some(message.clone()))
    }

    pub(super) async fn claim(&mut self, id: MessageId, claim: Claim) -> Result<()> {
        self.ids.pages.load(id).await?;
        self.ids.claim(id, claim);
        Ok(())
    }

    /// Amendments may follow `last_unsent`. Each took a commit, so the revision is past their places.
    fn next_place(&mut self, chat: ChatId) -> u32 {
        let record = self.chats.loaded(chat).record();
        record.last_unsent.as_ref().map_or(0, |last| last.place + 1).max(record.revision as u32)
    }

    /// Another tab may have sent or discarded it meanwhile.
    async fn still_pending(&self, chat: ChatId, message: &Outgoing) -> Result<Option<Outgoing>> {
        let stored: Option<Outgoing> = self.reader.record(Table::Outbox, &row(chat, message)).await?;
        Ok(stored.filter(|stored| stored.key == message.key))
    }

    /// Every change to the outbox goes through here, which keeps the chat's record in step with it.
    async fn replace_unsent(&mut self, chat: ChatId, old: Option<&Outgoing>, new: Option<Outgoing>) -> Result<()> {
        let open = self.chats.get(chat).await?;
        if let Some(link) = old.or(new.as_ref()).and_then(|message| Link::of(message.key, &message.entry(self.me))) {
            open.note_amended(link.about).await?;
        }
        let record = open.change();
        for (message, step) in [(old, -1), (new.as_ref(), 1)] {
            let Some(message) = message else { continue };
            let count = if message.failure.is_some() { &mut record.failed } else { &mut record.pending };
            *count = count.saturating_add_signed(step);
        }
        self.writes.extend(old.map(|old| Write::Delete(Table::Outbox, row(chat, old))));
        self.writes.extend(new.iter().map(|new| Write::record(Table::Outbox, row(chat, new), new)));

        let last_place = record.last_unsent.as_ref().map(|last| last.place);
        match (old, new.filter(Outgoing::is_shown)) {
            (_, Some(new)) if Some(new.place) >= last_place => record.last_unsent = Some(new),
            (Some(old), None) if Some(old.place) == last_place => {
                let others =
                    if record.pending + record.failed > 0 { self.reader.unsent(chat).await? } else { Vec::new() };
                record.last_unsent = others.into_iter().rfind(|other| other.place != old.place && other.is_shown());
            }
            _ => {}
        }
        Ok(())
    }
}

fn line(chat: ChatId, failed: bool) -> String {
    format!("{chat}|{}|", if failed { "failed" } else { "pending" })
}

fn row(chat: ChatId, message: &Outgoing) -> String {
    format!("{}{:010}", line(chat, message.failure.is_some()), message.place)
}
