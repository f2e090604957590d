//! Reads the event stream into the engine, no faster than it asks.

use bare_protocol::{ErrorCode, api::BACKLOG_HEADER};
use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures_util::StreamExt;

use super::{Client, api::number_in, tasks::Tether};
use crate::{Result, engine::Report, host::Reply};

/// A few milliseconds of work. Between slices the page paints and the database moves on.
const SLICE_BYTES: usize = 128 * 1024;

/// Dropping it hangs up.
pub struct Stream {
    permits: UnboundedSender<()>,
    _task: Tether,
}

impl Stream {
    pub fn read_on(&self) {
        _ = self.permits.unbounded_send(());
    }
}

impl Client {
    pub(super) fn connect(&self) -> Stream {
        let (permits, permitted) = unbounded();
        let task = self.spawn_tethered(async |client| {
            let retry_after = client.pump(permitted).await.err().and_then(|error| error.retry_after());
            client.report(Report::StreamEnded { retry_after });
        });
        Stream { permits, _task: task }
    }

    async fn pump(&self, mut permitted: UnboundedReceiver<()>) -> Result<()> {
        let mut reply = self.open_stream().await?;
        self.compared.take();
        self.report(Report::StreamOpened { backlog: number_in(&*reply, BACKLOG_HEADER).unwrap_or(0) as usize });
        while let Some(chunk) = reply.chunk().await? {
            for slice in chunk.chunks(SLICE_BYTES) {
                self.report(Report::StreamBytes(slice));
                self.host.sleep(0).await;
                permitted.next().await;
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
        match self.request("GET", &path).endless().send().await {
            Err(error) if error.is(ErrorCode::UnknownDevice) => {
                self.enrol().await?;
                self.request("GET", &path).endless().send().await
            }
            reply => reply,
        }
    }
}
