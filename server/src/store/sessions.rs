//! Login tokens. Each that has been used is also in memory, so checking it again touches no database.

use std::collections::{BTreeMap, HashMap};

use bare_protocol::{Nick, Token};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Db, Fault, QueueId, Store, Tx, column::Params};
use crate::{notice::Notice, refusal::Refusal};

/// How far the saved time of a token's last use may trail the real one.
const SAVED_USE_LAG: u64 = 60 * 60 * 1000;
/// Sends wait while these are saved.
const USES_PER_SAVE: usize = 500;

/// All that the server keeps of a token.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TokenHash(pub(super) [u8; 32]);

impl From<&Token> for TokenHash {
    fn from(token: &Token) -> Self {
        Self(Sha256::digest(token.0).into())
    }
}

/// Who is signed in, and by which token.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Caller {
    pub nick: Nick,
    pub token: TokenHash,
}

#[derive(Default)]
pub struct Sessions(Mutex<Tokens>);

#[derive(Default)]
struct Tokens {
    known: HashMap<TokenHash, Session>,
    unsaved_uses: BTreeMap<TokenHash, u64>,
    /// Grows when any is forgotten, so that a read from before a revocation cannot bring the token back.
    generation: u64,
}

#[derive(Clone, Copy)]
struct Session {
    nick: Nick,
    last_used: u64,
    saved_use: u64,
}

impl Store {
    /// Finds the holder of a token that was used after `used_after`, in memory alone, and counts this as a use. Another
    /// node may have revoked it a moment ago.
    pub fn recall_session(&self, token: TokenHash, used_after: u64, now: u64) -> Option<Caller> {
        self.sessions.0.lock().present(token, used_after, now)
    }

    /// The same from the database.
    pub async fn load_session(&self, token: TokenHash, used_after: u64, now: u64) -> Result<Option<Caller>, Refusal> {
        let generation = self.sessions.0.lock().generation;
        let Some(saved) = self.read(move |db| db.session(token)).await? else { return Ok(None) };
        let mut tokens = self.sessions.0.lock();
        let was_known = tokens.known.contains_key(&token);
        let session = tokens.known.entry(token).or_insert(saved);
        session.last_used = session.last_used.max(saved.last_used);
        let caller = tokens.present(token, used_after, now);
        if !was_known && tokens.generation != generation {
            tokens.known.remove(&token);
        }
        Ok(caller)
    }
}

impl Sessions {
    pub fn has_unsaved_uses(&self) -> bool {
        !self.0.lock().unsaved_uses.is_empty()
    }

    pub fn forget(&self, token: TokenHash) {
        let mut tokens = self.0.lock();
        tokens.known.remove(&token);
        tokens.generation += 1;
    }

    pub fn forget_all(&self) {
        let mut tokens = self.0.lock();
        tokens.known.clear();
        tokens.generation += 1;
    }
}

impl Tokens {
    fn present(&mut self, token: TokenHash, used_after: u64, now: u64) -> Option<Caller> {
        let session = self.known.get_mut(&token).filter(|session| session.last_used > used_after)?;
        session.last_used = now;
        if now > session.saved_use + SAVED_USE_LAG {
            session.saved_use = now;
            self.unsaved_uses.insert(token, now);
        }
        Some(Caller { nick: session.nick, token })
    }
}

impl Db<'_> {
    pub fn bound_device(self, token: TokenHash) -> Result<Option<QueueId>, Fault> {
        Ok(self.first("SELECT device FROM sessions WHERE token_hash = ?", &[&token])?.flatten())
    }

    fn session(self, token: TokenHash) -> Result<Option<Session>, Fault> {
        let row = self.first("SELECT nick, last_used FROM sessions WHERE token_hash = ?", &[&token])?;
        Ok(row.map(|(nick, last_used)| Session { nick, last_used, saved_use: last_used }))
    }
}

impl Tx<'_> {
    pub fn is_signed_in(&self, token: TokenHash) -> Result<bool, Fault> {
        let is_known = self.memory.sessions.0.lock().known.contains_key(&token);
        Ok(!self.revoked.contains(&token) && (is_known || self.session(token)?.is_some()))
    }

    pub fn add_session(&mut self, Caller { nick, token }: Caller, now: u64) -> Result<(), Fault> {
        self.run("INSERT INTO sessions (token_hash, nick, last_used) VALUES (?, ?, ?)", &[&token, &nick, &now])?;
        let (sessions, session) = (self.memory.sessions.clone(), Session { nick, last_used: now, saved_use: now });
        self.after_commit(move || sessions.0.lock().known.extend([(token, session)]));
        Ok(())
    }

    pub fn bind_session(&mut self, token: TokenHash, device: QueueId) -> Result<(), Fault> {
        self.run("UPDATE sessions SET device = ? WHERE token_hash = ?", &[&device, &token])
    }

    /// Counts as a use.
    pub fn touch_session(&mut self, token: TokenHash, now: u64) {
        let mut tokens = self.memory.sessions.0.lock();
        tokens.known.entry(token).and_modify(|session| session.last_used = now);
        tokens.unsaved_uses.insert(token, now);
    }

    pub fn revoke_session(&mut self, token: TokenHash) -> Result<(), Fault> {
        self.revoke("token_hash = ?", &[&token])
    }

    pub fn revoke_other_sessions(&mut self, Caller { nick, token }: Caller) -> Result<(), Fault> {
        self.revoke("nick = ? AND token_hash != ?", &[&nick, &token])
    }

    pub fn tokens_last_used_by(&self, time: u64) -> Result<Vec<TokenHash>, Fault> {
        let select = "SELECT token_hash FROM sessions WHERE last_used <= ?";
        let mut tokens: Vec<TokenHash> = self.all(select, &[&time.saturating_sub(SAVED_USE_LAG)])?;
        tokens.retain(|token| !self.memory.sessions.0.lock().unsaved_uses.contains_key(token));
        Ok(tokens)
    }

    pub fn save_session_uses(&mut self) -> Result<(), Fault> {
        let sessions = self.memory.sessions.clone();
        let uses: BTreeMap<TokenHash, u64> =
            sessions.0.lock().unsaved_uses.iter().take(USES_PER_SAVE).map(|(&token, &time)| (token, time)).collect();
        for (token, time) in &uses {
            self.run("UPDATE sessions SET last_used = ?1 WHERE token_hash = ?2 AND last_used < ?1", &[time, token])?;
        }
        self.after_commit(move || sessions.0.lock().unsaved_uses.retain(|token, time| uses.get(token) != Some(time)));
        Ok(())
    }

    /// Deletes the sessions that meet the condition, and announces each.
    pub(super) fn revoke(&mut self, condition: &'static str, params: Params) -> Result<(), Fault> {
        let deletion = format!("DELETE FROM sessions WHERE {condition} RETURNING nick, token_hash");
        for (nick, token) in self.run_returning(&deletion, params)? {
            self.revoked.insert(token);
            self.announce(Notice::Revoked(Caller { nick, token }));
        }
        Ok(())
    }
}
