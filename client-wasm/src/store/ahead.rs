//! Envelopes that are on disk ahead of their filing. `client::ahead` says why.

use bare_protocol::{DeviceId, Envelope, MessageId};

use super::{Access, Edit, Pending, Reader, Span, Store, Table, Write};
use crate::Result;

const PREFIX: &str = "ahead|";

impl Store {
    /// What it returns resolves once the envelope is on disk. It reads nothing, not even the fence, so the row names its
    /// device, and a writer that finds the device gone must [take it back](Self::take_back).
    pub async fn write_ahead(&self, device: DeviceId, envelope: &Envelope) -> Result<Pending<()>> {
        self.write_blindly(Write::record(Table::Meta, row(envelope.id), &(device, envelope))).await
    }

    pub async fn take_back(&self, id: MessageId) -> Result<()> {
        self.write_blindly(Write::Delete(Table::Meta, row(id))).await?.await
    }

    async fn write_blindly(&self, write: Write) -> Result<Pending<()>> {
        Ok(self.begin(Access::Write).await?.transaction.commit(vec![write]))
    }
}

impl Reader {
    pub fn ahead(&self) -> impl Future<Output = Result<Vec<(DeviceId, Envelope)>>> {
        self.records(Table::Meta, Span::under(PREFIX, ""), u32::MAX)
    }
}

impl Edit {
    pub fn clear_ahead(&mut self, id: MessageId) {
        self.writes.push(Write::Delete(Table::Meta, row(id)));
    }
}

fn row(id: MessageId) -> String {
    format!("{PREFIX}{id}")
}
