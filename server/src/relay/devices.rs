//! ADR-017: the devices of an account.

use std::sync::Arc;

use bare_protocol::{
    DeviceId, ErrorCode, Nick,
    api::{AddDevice, Device, DeviceAdded},
    limits,
};

use super::{Relay, Step};
use crate::{
    notice::Notice,
    refusal::{Refusal, field, require},
    store::{Caller, Fault, QueueId, Tx},
};

impl Relay {
    /// Also tells whether the device is new.
    pub async fn add_device(
        self: &Arc<Self>,
        caller: Caller,
        request: AddDevice,
    ) -> Result<(DeviceAdded, bool), Refusal> {
        let id = field("id", request.id)?;
        let name = request.name.map(|name| field("name", name)).transpose()?;
        self.step(caller, move |step| {
            let known = step.account.queue_of(id);
            require(known.is_some() || !step.tx.device_exists(id)?, ErrorCode::DeviceConflict)?;
            let device = match known {
                Some(device) => device,
                None => step.tx.add_device(caller.nick, &step.account, id, step.now)?,
            };
            step.tx.mark_seen(device, step.now)?;
            step.tx.bind_session(caller.token, device)?;
            if let Some(name) = name {
                step.tx.name_device(device, &name)?;
            }
            if known.is_none() && step.account.devices.len() >= limits::DEVICES {
                step.make_way_for(device)?;
            }
            Ok((DeviceAdded { id }, known.is_none()))
        })
        .await
    }

    pub async fn devices(&self, caller: Caller) -> Result<Vec<Device>, Refusal> {
        let (devices, bound) =
            self.store.read(move |db| Ok((db.devices(caller.nick)?, db.bound_device(caller.token)?))).await?;
        let complete = |(queue, device): (_, Device)| Device {
            last_seen: self.last_seen(caller.nick, queue, device.last_seen),
            current: bound == Some(queue),
            ..device
        };
        Ok(devices.into_iter().map(complete).collect())
    }

    pub async fn remove_device(self: &Arc<Self>, caller: Caller, id: Option<DeviceId>) -> Result<(), Refusal> {
        self.step(caller, move |step| match id.and_then(|id| step.account.queue_of(id)) {
            Some(device) => Ok(drop_device(step.tx, caller.nick, device)?),
            None => Ok(()),
        })
        .await
    }

    pub(super) fn last_seen(&self, nick: Nick, device: QueueId, saved: u64) -> u64 {
        let recently =
            if self.is_connected(nick, device) { Some(self.now()) } else { self.hub.unsaved_sighting(device) };
        recently.unwrap_or(0).max(saved)
    }
}

pub(super) fn drop_device(tx: &mut Tx, nick: Nick, device: QueueId) -> Result<(), Fault> {
    tx.announce(Notice::Dismissed(device));
    tx.announce(Notice::PushAllowed { device, chat: None });
    tx.remove_device(nick, device)
}

impl Step<'_, '_> {
    /// Removes the device that was seen longest ago.
    fn make_way_for(&mut self, newcomer: QueueId) -> Result<(), Fault> {
        let others = self.tx.devices(self.caller.nick)?.into_iter().filter(|&(queue, _)| queue != newcomer);
        let stalest =
            others.min_by_key(|(queue, device)| self.relay.last_seen(self.caller.nick, *queue, device.last_seen));
        stalest.map_or(Ok(()), |(queue, _)| drop_device(self.tx, self.caller.nick, queue))
    }
}
