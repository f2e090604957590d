//! Devices and their push subscriptions.

use bare_protocol::{DeviceId, Name, Nick, api::Device};

use super::{Account, Db, Fault, QueueId, Tx};
use crate::push::Subscription;

/// A device as delivery sees it.
pub struct DeviceEntry {
    pub id: DeviceId,
    pub queue: QueueId,
    pub has_push: bool,
}

impl Db<'_> {
    /// By creation, then id. None is marked as current.
    pub fn devices(self, nick: Nick) -> Result<Vec<(QueueId, Device)>, Fault> {
        let select = "SELECT queue, id, name, created_at, last_seen, push IS NOT NULL FROM devices
                      WHERE nick = ? ORDER BY created_at, id";
        let device = |(queue, id, name, created_at, last_seen, has_push)| {
            (queue, Device { id, name, created_at, last_seen, has_push, current: false })
        };
        Ok(self.all::<_, Vec<_>>(select, &[&nick])?.into_iter().map(device).collect())
    }

    pub fn device_exists(self, id: DeviceId) -> Result<bool, Fault> {
        self.exists("SELECT 1 FROM devices WHERE id = ?", &[&id])
    }

    pub fn devices_last_seen_by(self, time: u64) -> Result<Vec<(Nick, QueueId)>, Fault> {
        self.all("SELECT nick, queue FROM devices WHERE last_seen <= ?", &[&time])
    }

    pub fn subscription(self, device: QueueId) -> Result<Option<Subscription>, Fault> {
        Ok(self.first("SELECT push FROM devices WHERE queue = ?", &[&device])?.flatten())
    }
}

impl Tx<'_> {
    /// The new device starts with a copy of the account's own queue.
    pub fn add_device(&mut self, nick: Nick, account: &Account, id: DeviceId, now: u64) -> Result<QueueId, Fault> {
        self.account_changes(nick);
        let insert = "INSERT INTO devices (id, nick, created_at, last_seen) VALUES (?1, ?2, ?3, ?3) RETURNING queue";
        let queue = self.run_returning(insert, &[&id, &nick, &now])?[0];
        self.change().copy_queue(account.own_queue(), queue)?;
        Ok(queue)
    }

    pub fn name_device(&mut self, device: QueueId, name: &Name) -> Result<(), Fault> {
        self.run("UPDATE devices SET name = ? WHERE queue = ?", &[name, &device])
    }

    pub fn mark_seen(&mut self, device: QueueId, time: u64) -> Result<(), Fault> {
        self.run("UPDATE devices SET last_seen = ?1 WHERE queue = ?2 AND last_seen < ?1", &[&time, &device])
    }

    pub fn set_subscription(&mut self, nick: Nick, device: QueueId, push: Option<Subscription>) -> Result<(), Fault> {
        self.account_changes(nick);
        self.run("UPDATE devices SET push = ? WHERE queue = ?", &[&push, &device])
    }

    /// Its queue, its subscription and the tokens bound to it go too.
    pub fn remove_device(&mut self, nick: Nick, device: QueueId) -> Result<(), Fault> {
        self.account_changes(nick);
        self.change().remove_queue(device)?;
        self.run("DELETE FROM devices WHERE queue = ?", &[&device])?;
        self.revoke("nick = ? AND device = ?", &[&nick, &device])
    }
}
