//! Accounts, their blocks, and the server's own secrets.

use std::{collections::BTreeSet, sync::Arc};

use bare_protocol::{BlobText, DeviceId, Nick, PublicKey, api::User};

use super::{
    Db, DeviceEntry, Fault, QueueId, Tx,
    column::{Json, Text, json, text},
};
use crate::credentials::Credential;

/// The names of the server's secrets.
pub const INVITE: &str = "invite";
pub const PUSH_KEY: &str = "vapid";

/// An account that has not been deleted, as delivery sees it.
pub struct Account {
    pub(super) number: i64,
    pub devices: Vec<DeviceEntry>,
    pub blocked: BTreeSet<Nick>,
    /// What its files count for in its quota.
    pub file_bytes: u64,
}

/// What signing in needs.
pub struct Login {
    pub public_key: PublicKey,
    pub credential: Credential,
    pub blob: BlobText,
    pub created_at: u64,
}

impl Account {
    /// The queue that belongs to no device.
    pub fn own_queue(&self) -> QueueId {
        QueueId(-self.number)
    }

    pub fn queue_of(&self, id: DeviceId) -> Option<QueueId> {
        self.devices.iter().find(|device| device.id == id).map(|device| device.queue)
    }
}

impl Db<'_> {
    /// Deleted accounts too.
    pub fn user(self, nick: Nick) -> Result<Option<User>, Fault> {
        self.first("SELECT public_key, credential IS NULL FROM accounts WHERE nick = ?", [Text(nick)], |row| {
            Ok(User { nick, public_key: json(row, 0)?, deleted: row.get(1)? })
        })
    }

    pub fn login(self, nick: Nick) -> Result<Option<Login>, Fault> {
        let select = "SELECT public_key, credential, blob, created_at FROM accounts
                      WHERE nick = ? AND credential IS NOT NULL";
        self.first(select, [Text(nick)], |row| {
            Ok(Login {
                public_key: json(row, 0)?,
                credential: json(row, 1)?,
                blob: text(row, 2)?,
                created_at: row.get(3)?,
            })
        })
    }

    pub fn has_accounts(self) -> Result<bool, Fault> {
        self.exists("SELECT 1 FROM accounts WHERE credential IS NOT NULL", [])
    }

    pub fn blocked_by(self, nick: Nick) -> Result<BTreeSet<Nick>, Fault> {
        self.all("SELECT blocked FROM blocks WHERE nick = ?", [Text(nick)], |row| text(row, 0))
    }

    pub fn secret(self, name: &str) -> Result<Option<String>, Fault> {
        self.first("SELECT value FROM secrets WHERE name = ?", [name], |row| row.get(0))
    }

    pub fn load_account(self, nick: Nick) -> Result<Option<Account>, Fault> {
        let select = "SELECT number FROM accounts WHERE nick = ? AND credential IS NOT NULL";
        let Some(number) = self.first(select, [Text(nick)], |row| row.get(0))? else { return Ok(None) };
        Ok(Some(Account {
            number,
            devices: self.device_entries(nick)?,
            blocked: self.blocked_by(nick)?,
            file_bytes: self.file_bytes(nick)?,
        }))
    }
}

impl Tx<'_> {
    pub fn account(&mut self, nick: Nick) -> Result<Option<Arc<Account>>, Fault> {
        if let Some(account) = self.memory.accounts.get(&nick) {
            return Ok(Some(account.clone()));
        }
        let account = self.load_account(nick)?.map(Arc::new);
        self.memory.accounts.extend(account.clone().map(|account| (nick, account)));
        Ok(account)
    }

    /// The secret of this name. `fresh` becomes it if there is none yet.
    pub fn keep_secret(&mut self, name: &str, fresh: &str) -> Result<String, Fault> {
        match self.secret(name)? {
            Some(kept) => Ok(kept),
            None => self.run("INSERT INTO secrets (name, value) VALUES (?, ?)", [name, fresh]).map(|()| fresh.into()),
        }
    }

    pub fn replace_secret(&mut self, name: &str, fresh: &str) -> Result<(), Fault> {
        self.run("UPDATE secrets SET value = ? WHERE name = ?", [fresh, name])
    }

    pub fn add_account(&mut self, nick: Nick, login: &Login) -> Result<(), Fault> {
        self.run(
            "INSERT INTO accounts (nick, public_key, credential, blob, created_at) VALUES (?, ?, ?, ?, ?)",
            (Text(nick), Json(login.public_key), Json(&login.credential), Text(&login.blob), login.created_at),
        )
    }

    pub fn set_password(&mut self, nick: Nick, credential: &Credential, blob: &BlobText) -> Result<(), Fault> {
        let update = "UPDATE accounts SET credential = ?, blob = ? WHERE nick = ?";
        self.run(update, (Json(credential), Text(blob), Text(nick)))
    }

    /// Removes all but the nick and the public key. The account must have no rooms or devices left.
    pub fn delete_account(&mut self, nick: Nick, account: &Account) -> Result<(), Fault> {
        self.revoke("DELETE FROM sessions WHERE nick = ? RETURNING token_hash", [Text(nick)])?;
        for erasure in [
            "UPDATE accounts SET credential = NULL, blob = NULL, created_at = NULL WHERE nick = ?",
            "DELETE FROM blocks WHERE nick = ?",
            "DELETE FROM room_keys WHERE holder = ?",
            "DELETE FROM lost_rooms WHERE nick = ?",
        ] {
            self.run(erasure, [Text(nick)])?;
        }
        self.memory.index.lock().clear(account.own_queue());
        self.memory.accounts.remove(&nick);
        Ok(())
    }

    pub fn block(&mut self, nick: Nick, other: Nick) -> Result<(), Fault> {
        self.memory.accounts.remove(&nick);
        self.run("INSERT OR IGNORE INTO blocks (nick, blocked) VALUES (?, ?)", [Text(nick), Text(other)])
    }

    pub fn unblock(&mut self, nick: Nick, other: Nick) -> Result<(), Fault> {
        self.memory.accounts.remove(&nick);
        self.run("DELETE FROM blocks WHERE nick = ? AND blocked = ?", [Text(nick), Text(other)])
    }
}
