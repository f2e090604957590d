//! Check 10: a device that says it has received history has all that the other had when the person approved.

use std::rc::Rc;

use bare_client::model::{Entry, Stage};
use bare_protocol::{ChatId, DeviceId, MessageId, TransferId};

use super::storage::claims;
use crate::rig::{Device, at_once};

pub struct Approval {
    pub id: TransferId,
    pub from: Rc<Device>,
    signed_in_as: Option<DeviceId>,
    entries: Vec<(ChatId, MessageId, Entry)>,
}

impl Approval {
    pub fn new(id: TransferId, from: &Rc<Device>) -> Self {
        let signed_in_as = from.account().map(|account| account.device);
        Self { id, from: from.clone(), signed_in_as, entries: from.disk.audit.entries() }
    }

    /// Whether the old device has since been erased, without the server hearing that its transfer is over.
    pub fn is_orphaned(&self) -> bool {
        let endings = self.from.network.calls(&format!("DELETE transfers/{}", self.id));
        self.from.account().map(|account| account.device) != self.signed_in_as
            && endings.iter().all(|call| call.status.get() != Some(204))
    }

    /// Tells whether `device` received this transfer.
    pub fn check(&self, device: &Device) -> bool {
        let transfer = device.account().and_then(|account| account.transfer);
        if transfer.is_none_or(|transfer| (transfer.id, transfer.stage) != (self.id, Stage::Received)) {
            return false;
        }
        let (held, rows) = (device.disk.audit.entries(), device.disk.rows().unwrap());
        for (chat, id, entry) in &self.entries {
            let Some(name) = entry.reference(*id) else { continue };
            let is_held = held.iter().any(|it| (it.0, it.2.reference(it.1)) == (*chat, Some(name)));
            // Its own, which arrived although the reply was lost and the retry refused.
            let unsent = at_once(device.disk.inspect().unwrap().unsent(*chat)).unwrap();
            let mut failed = unsent.iter().filter(|it| it.failure.is_some());
            let is_held = is_held || failed.any(|it| (device.nick, it.key) == (name.from, name.key));
            let is_deleted = [device, &self.from].iter().any(|it| it.disk.audit.may_have_deleted(name.key));
            // A known id never overwrites, so a member who used it again first has kept this message out.
            let is_taken = claims(&*rows, *id).contains(&b';') && device.relay.ledger.was_reused(*id);
            assert!(is_held || is_deleted || is_taken, "check 10: {} never gets {id}: {entry:?}", device.name);
        }
        true
    }
}
