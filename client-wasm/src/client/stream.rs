//! Reads the event stream into the engine, no faster than it asks.

use bare_protocol::{ErrorCode, api::BACKLOG_HEADER};
use futures_channel::oneshot;

use super::{Client, api::number_in, tasks::Tether};
use crate::{Result, engine::Report, host::Reply};

/// A few milliseconds of work. Between slices the page paints and the database moves on.
const SLICE_BYTES: usize = 128 * 1024;

impl Client {
    /// Dropping the tether hangs up.
    pub(super) fn connect(&self) -> Tether {
        self.spawn_tethered(async |client| {
            let retry_after = client.pump().await.err().and_then(|error| error.retry_after());
            client.report(Report::StreamEnded { retry_after });
        })
    }

    async fn pump(&self) -> Result<()> {
        let mut reply = self.open_stream().await?;
        self.compared.take();
        self.report(Report::StreamOpened { backlog: number_in(&*reply, BACKLOG_HEADER).unwrap_or(0) as usize });
        while let Some(chunk) = reply.chunk().await? {
            for slice in chunk.chunks(SLICE_BYTES) {
                let (permit, permitted) = oneshot::channel();
                self.driver.read_permit.set(Some(permit));
                self.report(Report::StreamBytes(slice));
                _ = permitted.await;
                self.host.sleep(0).await;
            }
        }
        Ok(())
    }

    async fn open_stream(&self) -> Result<Box<dyn Reply>> {
        let session = self.session()?;
        if !session.account.enrolled {
            self.enrol().await?;
        }
        let path = format!("events?device={}", session.account.device);
        match self.request("GET", &path).uncached().send().await {
            Err(error) if error.is(ErrorCode::UnknownDevice) => {
                self.enrol().await?;
                self.request("GET", &path).uncached().send().await
            }
            reply => reply,
        }
    }
}
