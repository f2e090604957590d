//! From `send` to the server's 202. `engine::adr017_attempts` makes the decisions.

use bare_protocol::{
    Bytes, ChatId, Content, ErrorCode, Header, KeyId, MessageId, Nick, RoomId, To,
    api::{Accepted, SendMessage},
};

use super::{Client, changes::TabMessage, typed, view};
use crate::{
    Code, Error, Result,
    crypto::Cipher,
    engine::{Chore, Outcome, adr017_attempts::Setback},
    model::Outgoing,
};

impl Client {
    /// Stores a pending message. The leading tab sends it when it can.
    pub async fn send(&self, chat: ChatId, content: Content) -> Result<view::Message> {
        typed::content(&content)?;
        let (me, mut edit) = (self.session()?.account.nick, self.edit().await?);
        let message = edit.enqueue(chat, &content, self.host.wall_clock(), self.server_time(), self.random()).await?;
        // Before the commit, in case this tab does not outlive it. The leader's read waits for our transaction.
        self.tell(&TabMessage::Wanted(Chore::Send(chat)));
        self.commit(edit).await?;
        Ok(view::Message::unsent(chat, me, &message))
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
        let from = self.session()?.account.nick;
        let seal = |id, plaintext: &str| {
            let (iv, aad) = (Bytes(self.random()), Header { id, to: chat, from, key_id }.aad());
            (key_id, iv, cipher.seal(&iv, aad.as_bytes(), plaintext.as_bytes()))
        };
        let mut edit = self.edit().await?;
        let Some((message, attempt)) = edit.attempt(chat, self.server_time(), self.random(), &seal).await? else {
            return Ok(Outcome::Done);
        };
        self.commit(edit).await?;

        let request = SendMessage {
            id: attempt.id.into(),
            to: To(chat).into(),
            key_id: attempt.key_id.into(),
            iv: attempt.iv.into(),
            ct: attempt.ct.into(),
            quiet: false,
            file: None,
        };
        match self.request("POST", "messages").naming_device().with(&request).json().await {
            Ok(Accepted { ts, .. }) => {
                let mut edit = self.edit().await?;
                edit.accepted(chat, &message, attempt.id, ts).await?;
                self.commit(edit).await.map(|()| Outcome::Done)
            }
            Err(error) => self.set_back(chat, &message, Some(attempt.id), error).await,
        }
    }

    async fn sealing_key(&self, chat: ChatId) -> Result<(KeyId, Cipher)> {
        match chat {
            ChatId::Dm(peer) => self.direct_key(peer).await,
            ChatId::Room(id) => self.current_room_key(id).await,
        }
    }

    async fn direct_key(&self, peer: Nick) -> Result<(KeyId, Cipher)> {
        if !self.compared.borrow().contains(&peer) {
            self.look_up(peer).await?;
        }
        let key = self.trusted_keys(&[peer]).await?[0];
        Ok((KeyId::Dm, self.session()?.identity.dm_cipher(peer, &key).await?))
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
            Setback::Skewed(now) => self.learn_clock(now),
            _ => return Err(error),
        }
        Ok(Outcome::Mended)
    }
}
