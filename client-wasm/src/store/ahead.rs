//! The one envelope that is on disk ahead of its filing. `client::ahead` says why.

use bare_protocol::{DeviceId, Envelope, MessageId};

use super::{Access, Edit, Pending, Reader, Store, Table, Write, known_ids::KnownIds};
use crate::Result;

const AHEAD: &str = "ahead";

impl Store {
    /// What it returns resolves once the envelope is on disk, with true if its id is certainly new.
    ///
    /// The write waits for no read, so there is no fence. It is ciphertext, and names the device that may take it.
    pub async fn write_ahead(&self, device: DeviceId, envelope: &Envelope) -> Result<Pending<bool>> {
        let reader = self.begin(Access::Write).await?;
        let (id, mut ids) = (envelope.id, KnownIds::new(&reader).pages);
        let last_page = ids.request(MessageId::MAX);
        let written = reader.transaction.commit(vec![Write::record(Table::Meta, AHEAD.into(), &(device, envelope))]);
        Ok(Box::pin(async move {
            ids.receive(MessageId::MAX, last_page.await?);
            written.await.map(|()| ids.is_loaded(id) && ids.get(id).is_none())
        }))
    }
}

impl Reader {
    pub async fn ahead(&self) -> Result<Option<(DeviceId, Envelope)>> {
        self.record(Table::Meta, AHEAD).await
    }
}

impl Edit {
    pub fn clear_ahead(&mut self) {
        self.writes.push(Write::Delete(Table::Meta, AHEAD.into()));
    }
}
