//! From `send` to the server's 202. `engine::adr017_attempts` makes the decisions.

use bare_protocol::{
    Bytes, ChatId, Content, ErrorCode, Header, KeyId, MessageId, Nick, Reference, RoomId, To,
    api::{Accepted, SendMessage},
    kinds::{Amendment, Attachment, EDIT, FILE, REACTION},
};

use super::{Client, changes::TabMessage, reading::Reading, typed, view};
use crate::{
    Code, Error, Result,
    crypto::Cipher,
    engine::{Chore, Outcome, adr017_attempts::Setback},
    model::{Link, Outgoing},
    store::{Edit, Sealed},
};

impl Client {
    /// Stores a pending message. The leading tab sends it when it can.
    pub async fn send(&self, chat: ChatId, content: Content) -> Result<view::Message> {
        typed::content(&content)?;
        self.enqueue(self.edit().await?, chat, &content, None).await
    }

    /// An empty `emoji` withdraws one's reaction.
    pub async fn react(&self, chat: ChatId, message: Reference, emoji: &str) -> Result<()> {
        self.amend(chat, message, REACTION, typed::reaction(emoji)?).await
    }

    pub async fn edit_message(&self, chat: ChatId, message: Reference, text: String) -> Result<()> {
        if message.from != self.session()?.account.nick {
            return Err(Error::argument("message", "only its author can edit it"));
        }
        self.amend(chat, message, EDIT, text).await
    }

    async fn amend(&self, chat: ChatId, message: Reference, kind: &str, text: String) -> Result<()> {
        let (me, edit) = (self.session()?.account.nick, self.edit().await?);
        let mut reading = Reading::new(edit.reader(), chat, me).await?;
        let target = reading.unamended(message).await?;
        let target = target.ok_or_else(|| Error::argument("message", "this chat has no such message"))?;
        // Only a caption may go.
        if kind == EDIT && !(text.is_empty() && target.file.is_some()) {
            typed::text(&text)?;
        }
        let last = reading.links(message).await?.iter().rfind(|link| link.entry.from == me).map_or(0, Link::number);
        let amendment = Content::of_kind(kind, &Amendment { n: last.saturating_add(1), text });
        let content = Content { refers_to: Some(message), ..amendment };
        typed::content(&content)?;
        self.enqueue(edit, chat, &content, None).await.map(drop)
    }

    pub(super) async fn enqueue(
        &self,
        mut edit: Box<Edit>,
        chat: ChatId,
        content: &Content,
        file: Option<&[u8]>,
    ) -> Result<view::Message> {
        let me = self.session()?.account.nick;
        let message = edit.enqueue(chat, content, self.host.wall_clock(), self.server_time(), self.random()).await?;
        if let Some(bytes) = file {
            edit.put_file(chat, Reference { from: me, key: message.key }, bytes);
        }
        // Before the commit, in case this tab does not outlive it. The leader's read waits for our transaction.
        self.tell(&TabMessage::Wanted(Chore::Send(chat)));
        self.commit(edit).await?;
        Ok(view::Message::outgoing(chat, &message, &message.entry(me)))
    }

    pub async fn retry(&self, chat: ChatId, key: MessageId) -> Result<()> {
        let mut edit = self.edit().await?;
        edit.retry(chat, key).await?;
        self.commit(edit).await
    }

    /// One attempt at the chat's oldest pending message. Its commits change the chat's record, which calls for the next.
    pub(super) async fn send_next(&self, chat: ChatId) -> Result<Outcome> {
        let Some(oldest) = self.read().await?.next_pending(chat).await? else { return Ok(Outcome::Done) };
        let (key_id, cipher) = match self.sealing_key(chat).await {
            Ok(key) => key,
            Err(error) => return self.set_back(chat, &oldest, None, error).await,
        };
        if let Some(file) = oldest.attachment().filter(|_| oldest.attempt.is_none()) {
            match self.upload(chat, &oldest, file).await {
                Ok(true) => {}
                Ok(false) => return Ok(Outcome::Done),
                Err(error) => return self.set_back(chat, &oldest, None, error).await,
            }
        }
        let from = self.session()?.account.nick;
        let seal = |id, plaintext: &str| self.seal(&cipher, Header { id, to: chat, from, key_id }, plaintext);
        let mut edit = self.edit().await?;
        let Some((message, attempt)) = edit.attempt(chat, self.server_time(), self.random(), &seal).await? else {
            return Ok(Outcome::Done);
        };
        self.commit(edit).await?;

        let sealed = (attempt.key_id, attempt.iv, attempt.ct);
        match self.post(chat, attempt.id, sealed, &message.content()).await {
            Ok(Accepted { ts, .. }) => {
                let mut edit = self.edit().await?;
                edit.accepted(chat, &message, attempt.id, ts).await?;
                self.commit(edit).await.map(|()| Outcome::Done)
            }
            Err(error) => self.set_back(chat, &message, Some(attempt.id), error).await,
        }
    }

    /// To one's own devices, past the outbox, so that it holds up nothing that the person types.
    pub(super) async fn send_note(&self, note: Content) -> Result<()> {
        let from = self.session()?.account.nick;
        let (to, id) = (ChatId::Dm(from), MessageId::new(self.server_time(), self.random()));
        let (key_id, cipher) = self.sealing_key(to).await?;
        let sealed = self.seal(&cipher, Header { id, to, from, key_id }, &note.to_json());
        let posted = self.post(to, id, sealed, &note).await;
        if let Err(Setback::Skewed(now)) = posted.as_ref().map_err(Setback::of) {
            self.learn_clock(now);
        }
        posted.map(drop)
    }

    fn seal(&self, cipher: &Cipher, header: Header, plaintext: &str) -> Sealed {
        let iv = Bytes(self.random());
        (header.key_id, iv, cipher.seal(&iv, header.aad().as_bytes(), plaintext.as_bytes()))
    }

    fn post(
        &self,
        chat: ChatId,
        id: MessageId,
        (key_id, iv, ct): Sealed,
        content: &Content,
    ) -> impl Future<Output = Result<Accepted>> + use<'_> {
        let request = SendMessage {
            id: id.into(),
            to: To(chat).into(),
            key_id: key_id.into(),
            iv: iv.into(),
            ct: ct.into(),
            quiet: !content.is_shown(),
            file: content.particulars(FILE).map(|file: Attachment| file.id.into()),
        };
        self.request("POST", "messages").naming_device().with(&request).json()
    }

    async fn sealing_key(&self, chat: ChatId) -> Result<(KeyId, Cipher)> {
        match chat {
            ChatId::Dm(peer) => self.direct_key(peer).await,
            ChatId::Room(id) => self.current_room_key(id).await,
        }
    }

    async fn direct_key(&self, peer: Nick) -> Result<(KeyId, Cipher)> {
        if peer != self.session()?.account.nick && !self.compared.borrow().contains(&peer) {
            self.look_up(peer).await?;
        }
        let key = self.trusted_keys(&[peer]).await?[0];
        Ok((KeyId::Dm, Cipher::new(&self.session()?.identity.dm_key(peer, &key).await?)))
    }

    async fn current_room_key(&self, room_id: RoomId) -> Result<(KeyId, Cipher)> {
        let (chat, reader) = (ChatId::Room(room_id), self.read().await?);
        let room = reader.chat(chat).await?.room.filter(|room| room.joined).ok_or(ErrorCode::NotMember)?;
        let (id, maker) = room.current_key.ok_or(Code::NoKey)?;
        // People have been shown the maker that the server named, so it must be the real one.
        let key = reader.room_key(room_id, id).await?.filter(|key| key.maker == maker).ok_or(Code::NoKey)?;
        Ok((KeyId::Room(id), Cipher::new(&key.bytes.0)))
    }

    async fn set_back(
        &self,
        chat: ChatId,
        message: &Outgoing,
        attempt: Option<MessageId>,
        error: Error,
    ) -> Result<Outcome> {
        let setback = Setback::of(&error);
        // Before an attempt, only a final answer says anything about the message.
        if setback == Setback::Unknown || (attempt.is_none() && !matches!(setback, Setback::Final(_))) {
            return Err(error);
        }
        let mut edit = self.edit().await?;
        edit.refused(chat, message, attempt, setback).await?;
        self.commit(edit).await?;
        match setback {
            Setback::Final(_) => return Ok(Outcome::Done),
            Setback::Passing(ErrorCode::UnknownKey) => self.reload_rooms().await?,
            Setback::Passing(ErrorCode::UnknownDevice) => self.enrol().await?,
            Setback::Passing(ErrorCode::UnknownFile) => {}
            Setback::Skewed(now) => self.learn_clock(now),
            _ => return Err(error),
        }
        Ok(Outcome::Mended)
    }
}
