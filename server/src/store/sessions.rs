//! Login tokens. All of them are also in memory, so checking one touches no disk.

use std::collections::{BTreeMap, HashMap};

use bare_protocol::{Nick, Token};
use parking_lot::Mutex;
use rusqlite::Params;
use sha2::{Digest, Sha256};

use super::{
    Db, Fault, QueueId, Tx,
    column::{Text, text},
};

/// How far the saved time of a token's last use may trail the real one.
const SAVED_USE_LAG: u64 = 60 * 60 * 1000;

/// All that the server keeps of a token.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TokenHash([u8; 32]);

impl From<&Token> for TokenHash {
    fn from(token: &Token) -> Self {
        Self(Sha256::digest(token.0).into())
    }
}

/// Who is signed in, and by which token.
#[derive(Clone, Copy)]
pub struct Caller {
    pub nick: Nick,
    pub token: TokenHash,
}

#[derive(Default)]
pub struct Sessions(Mutex<Tokens>);

#[derive(Default)]
struct Tokens {
    live: HashMap<TokenHash, Session>,
    unsaved_uses: BTreeMap<TokenHash, u64>,
}

struct Session {
    nick: Nick,
    last_used: u64,
    saved_use: u64,
}

impl Sessions {
    pub(super) fn load(&self, db: Db) -> Result<(), Fault> {
        self.0.lock().live = db.all("SELECT token_hash, nick, last_used FROM sessions", [], |row| {
            let last_used = row.get(2)?;
            Ok((TokenHash(row.get(0)?), Session { nick: text(row, 1)?, last_used, saved_use: last_used }))
        })?;
        Ok(())
    }

    /// Finds the holder of a token that was used after `used_after`, and counts this as a use.
    pub fn present(&self, token: TokenHash, used_after: u64, now: u64) -> Option<Caller> {
        let Tokens { live, unsaved_uses } = &mut *self.0.lock();
        let session = live.get_mut(&token).filter(|session| session.last_used > used_after)?;
        session.last_used = now;
        if now > session.saved_use + SAVED_USE_LAG {
            unsaved_uses.insert(token, now);
        }
        Some(Caller { nick: session.nick, token })
    }

    pub fn is_live(&self, token: TokenHash) -> bool {
        self.0.lock().live.contains_key(&token)
    }

    pub fn has_unsaved_uses(&self) -> bool {
        !self.0.lock().unsaved_uses.is_empty()
    }
}

impl Db<'_> {
    pub fn bound_device(self, token: TokenHash) -> Result<Option<QueueId>, Fault> {
        let device = self.first("SELECT device FROM sessions WHERE token_hash = ?", [token.0], |row| row.get(0))?;
        Ok(device.flatten().map(QueueId))
    }
}

impl Tx<'_> {
    pub fn add_session(&mut self, Caller { nick, token }: Caller, now: u64) -> Result<(), Fault> {
        self.run("INSERT INTO sessions (token_hash, nick, last_used) VALUES (?, ?, ?)", (token.0, Text(nick), now))?;
        let (sessions, session) = (self.memory.sessions.clone(), Session { nick, last_used: now, saved_use: now });
        self.after_commit(move || sessions.0.lock().live.extend([(token, session)]));
        Ok(())
    }

    pub fn bind_session(&mut self, token: TokenHash, device: QueueId) -> Result<(), Fault> {
        self.run("UPDATE sessions SET device = ? WHERE token_hash = ?", (device.0, token.0))
    }

    pub fn revoke_session(&mut self, token: TokenHash) -> Result<(), Fault> {
        self.revoke("DELETE FROM sessions WHERE token_hash = ? RETURNING token_hash", [token.0])
    }

    pub fn revoke_other_sessions(&mut self, Caller { nick, token }: Caller) -> Result<(), Fault> {
        let others = "DELETE FROM sessions WHERE nick = ? AND token_hash != ? RETURNING token_hash";
        self.revoke(others, (Text(nick), token.0))
    }

    pub fn expire_sessions(&mut self, used_by: u64) -> Result<(), Fault> {
        let tokens = self.memory.sessions.0.lock();
        let expired = tokens.live.iter().filter(|(_, session)| session.last_used <= used_by);
        let expired: Vec<TokenHash> = expired.map(|(&token, _)| token).collect();
        drop(tokens);
        expired.into_iter().try_for_each(|token| self.revoke_session(token))
    }

    pub fn save_session_uses(&mut self) -> Result<(), Fault> {
        let sessions = self.memory.sessions.clone();
        let uses = sessions.0.lock().unsaved_uses.clone();
        for (token, time) in &uses {
            self.run("UPDATE sessions SET last_used = ? WHERE token_hash = ?", (time, token.0))?;
        }
        self.after_commit(move || {
            let mut tokens = sessions.0.lock();
            for (token, time) in uses {
                tokens.unsaved_uses.remove(&token);
                tokens.live.entry(token).and_modify(|session| session.saved_use = time);
            }
        });
        Ok(())
    }

    pub(super) fn revoke(&mut self, deletion: &str, params: impl Params) -> Result<(), Fault> {
        let revoked: Vec<TokenHash> = self.all(deletion, params, |row| row.get(0).map(TokenHash))?;
        let sessions = self.memory.sessions.clone();
        self.after_commit(move || {
            for token in revoked {
                sessions.0.lock().live.remove(&token);
            }
        });
        Ok(())
    }
}
