//! Devices and their push subscriptions.

use bare_protocol::{DeviceId, Name, Nick, api::Device};

use super::{
    Account, Db, Fault, QueueId, Tx,
    column::{Json, Text, json, text},
};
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
        self.all(select, [Text(nick)], |row| {
            let device = Device {
                id: text(row, 1)?,
                name: row.get::<_, Option<Text<Name>>>(2)?.map(|name| name.0),
                created_at: row.get(3)?,
                last_seen: row.get(4)?,
                has_push: row.get(5)?,
                current: false,
            };
            Ok((QueueId(row.get(0)?), device))
        })
    }

    pub(super) fn device_entries(self, nick: Nick) -> Result<Vec<DeviceEntry>, Fault> {
        let entry = |(queue, device): (_, Device)| DeviceEntry { id: device.id, queue, has_push: device.has_push };
        Ok(self.devices(nick)?.into_iter().map(entry).collect())
    }

    pub fn device_exists(self, id: DeviceId) -> Result<bool, Fault> {
        self.exists("SELECT 1 FROM devices WHERE id = ?", [Text(id)])
    }

    pub fn devices_last_seen_by(self, time: u64) -> Result<Vec<(Nick, QueueId)>, Fault> {
        self.all("SELECT nick, queue FROM devices WHERE last_seen <= ?", [time], |row| {
            Ok((text(row, 0)?, QueueId(row.get(1)?)))
        })
    }

    pub fn subscription(self, device: QueueId) -> Result<Option<Subscription>, Fault> {
        self.first("SELECT push FROM devices WHERE queue = ? AND push IS NOT NULL", [device.0], |row| json(row, 0))
    }
}

impl Tx<'_> {
    /// The new device starts with a copy of the account's own queue.
    pub fn add_device(&mut self, nick: Nick, account: &Account, id: DeviceId, now: u64) -> Result<QueueId, Fault> {
        self.memory.accounts.remove(&nick);
        let insert = "INSERT INTO devices (id, nick, created_at, last_seen) VALUES (?1, ?2, ?3, ?3)";
        self.run(insert, (Text(id), Text(nick), now))?;
        let queue = QueueId(self.0.last_insert_rowid());
        self.copy_queue(account.own_queue(), queue)?;
        Ok(queue)
    }

    pub fn name_device(&mut self, device: QueueId, name: &Name) -> Result<(), Fault> {
        self.run("UPDATE devices SET name = ? WHERE queue = ?", (Text(name), device.0))
    }

    pub fn mark_seen(&mut self, device: QueueId, time: u64) -> Result<(), Fault> {
        self.run("UPDATE devices SET last_seen = max(last_seen, ?) WHERE queue = ?", (time, device.0))
    }

    pub fn set_subscription(&mut self, nick: Nick, device: QueueId, push: Option<&Subscription>) -> Result<(), Fault> {
        self.memory.accounts.remove(&nick);
        self.run("UPDATE devices SET push = ? WHERE queue = ?", (push.map(Json), device.0))
    }

    /// Its queue, its subscription and the tokens bound to it go too.
    pub fn remove_device(&mut self, nick: Nick, device: QueueId) -> Result<(), Fault> {
        self.memory.accounts.remove(&nick);
        self.memory.index.lock().clear(device);
        self.run("DELETE FROM devices WHERE queue = ?", [device.0])?;
        self.revoke("DELETE FROM sessions WHERE nick = ? AND device = ? RETURNING token_hash", (Text(nick), device.0))
    }
}
