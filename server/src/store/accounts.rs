//! Accounts, their blocks, and the server's own secrets.

use std::{collections::BTreeSet, sync::Arc};

use bare_protocol::{BlobText, DeviceId, Nick, PublicKey, api::User};

use super::{Db, DeviceEntry, Fault, QueueId, Tx};
use crate::{credentials::Credential, notice::Notice};

/// The names of the server's secrets.
pub const INVITE: &str = "invite";
pub const PUSH_KEY: &str = "vapid";

/// An account that has not been deleted, as delivery sees it.
pub struct Account {
    pub(super) number: i64,
    pub devices: Vec<DeviceEntry>,
    pub blocked: BTreeSet<Nick>,
    /// What its files count for in its quota, arriving ones too.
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
        let row = self.first("SELECT public_key, credential IS NULL FROM accounts WHERE nick = ?", &[&nick])?;
        Ok(row.map(|(public_key, deleted)| User { nick, public_key, deleted }))
    }

    pub fn login(self, nick: Nick) -> Result<Option<Login>, Fault> {
        let select = "SELECT public_key, credential, blob, created_at FROM accounts
                      WHERE nick = ? AND credential IS NOT NULL";
        let row = self.first(select, &[&nick])?;
        Ok(row.map(|(public_key, credential, blob, created_at)| Login { public_key, credential, blob, created_at }))
    }

    pub fn has_accounts(self) -> Result<bool, Fault> {
        self.exists("SELECT 1 FROM accounts WHERE credential IS NOT NULL LIMIT 1", &[])
    }

    pub fn blocked_by(self, nick: Nick) -> Result<BTreeSet<Nick>, Fault> {
        self.all("SELECT blocked FROM blocks WHERE nick = ?", &[&nick])
    }

    pub fn secret(self, name: &str) -> Result<Option<String>, Fault> {
        self.first("SELECT value FROM secrets WHERE name = ?", &[&name.to_owned()])
    }

    /// Usually in one statement, since sends wait for it.
    pub fn load_account(self, nick: Nick) -> Result<Option<Account>, Fault> {
        let select = "SELECT number, EXISTS (SELECT 1 FROM blocks WHERE nick = ?1),
                          EXISTS (SELECT 1 FROM uploads WHERE owner = ?1), id, queue, push IS NOT NULL
                      FROM accounts LEFT JOIN devices USING (nick) WHERE nick = ?1 AND credential IS NOT NULL
                      ORDER BY queue";
        let rows: Vec<(i64, bool, bool, _, _, _)> = self.all(select, &[&nick])?;
        let Some(&(number, has_blocks, has_uploads, ..)) = rows.first() else { return Ok(None) };
        let device = |(_, _, _, id, queue, has_push)| {
            Option::zip(id, queue).map(|(id, queue)| DeviceEntry { id, queue, has_push })
        };
        Ok(Some(Account {
            number,
            devices: rows.into_iter().filter_map(device).collect(),
            blocked: if has_blocks { self.blocked_by(nick)? } else { BTreeSet::new() },
            file_bytes: if has_uploads { self.file_bytes(nick)? } else { 0 },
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
    pub fn keep_secret(&mut self, name: &str, fresh: String) -> Result<String, Fault> {
        let insert = "INSERT INTO secrets (name, value) VALUES (?, ?)";
        self.secret(name)?.map_or_else(|| self.run(insert, &[&name.to_owned(), &fresh]).map(|()| fresh), Ok)
    }

    pub fn replace_secret(&mut self, name: &str, fresh: String) -> Result<(), Fault> {
        self.run("UPDATE secrets SET value = ? WHERE name = ?", &[&fresh, &name.to_owned()])
    }

    pub fn add_account(&mut self, nick: Nick, login: &Login) -> Result<(), Fault> {
        self.run(
            "INSERT INTO accounts (nick, public_key, credential, blob, created_at) VALUES (?, ?, ?, ?, ?)",
            &[&nick, &login.public_key, &login.credential, &login.blob, &login.created_at],
        )
    }

    pub fn set_password(&mut self, nick: Nick, credential: &Credential, blob: &BlobText) -> Result<(), Fault> {
        self.run("UPDATE accounts SET credential = ?, blob = ? WHERE nick = ?", &[credential, blob, &nick])
    }

    /// Removes all but the nick and the public key. The account must have no rooms or devices left.
    pub fn delete_account(&mut self, nick: Nick, account: &Account) -> Result<(), Fault> {
        self.revoke("nick = ?", &[&nick])?;
        for erasure in [
            "UPDATE accounts SET credential = NULL, blob = NULL, created_at = NULL WHERE nick = ?",
            "DELETE FROM blocks WHERE nick = ?",
            "DELETE FROM room_keys WHERE holder = ?",
            "DELETE FROM lost_rooms WHERE nick = ?",
        ] {
            self.run(erasure, &[&nick])?;
        }
        self.account_changes(nick);
        self.change().remove_queue(account.own_queue())
    }

    pub fn block(&mut self, nick: Nick, other: Nick) -> Result<(), Fault> {
        self.account_changes(nick);
        self.run("INSERT INTO blocks (nick, blocked) VALUES (?, ?) ON CONFLICT DO NOTHING", &[&nick, &other])
    }

    pub fn unblock(&mut self, nick: Nick, other: Nick) -> Result<(), Fault> {
        self.account_changes(nick);
        self.run("DELETE FROM blocks WHERE nick = ? AND blocked = ?", &[&nick, &other])
    }

    pub(super) fn account_changes(&mut self, nick: Nick) {
        self.memory.accounts.remove(&nick);
        self.announce(Notice::AccountChanged(nick));
    }
}
