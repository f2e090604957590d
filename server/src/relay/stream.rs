//! ADR-017: a device's stream gives its whole queue, then `ready`, then what comes.

use std::sync::Arc;

use bare_protocol::Event;
use bytes::Bytes;

use super::{NamedDevice, Relay};
use crate::{
    mailbox::{Item, Mailbox},
    refusal::Refusal,
    store::{Caller, QueueId, Span},
};

/// The device is connected for as long as this lives.
pub struct Stream {
    /// How many envelopes precede `ready`.
    pub backlog: usize,
    relay: Arc<Relay>,
    device: QueueId,
    mailbox: Arc<Mailbox>,
    reading: Option<Span>,
}

impl Relay {
    /// This is a step, though it writes nothing, so that each envelope falls either in the backlog or after it.
    pub async fn open_stream(self: &Arc<Self>, caller: Caller, device: NamedDevice) -> Result<Stream, Refusal> {
        self.step(caller, move |step| {
            let device = step.device(device)?;
            let (backlog, span) = step.tx.backlog(device);
            let mailbox = Arc::<Mailbox>::default();
            let stream = Stream { backlog, relay: step.relay.clone(), device, mailbox: mailbox.clone(), reading: None };
            step.after_commit(move |relay| {
                if !relay.store.sessions.is_live(caller.token) {
                    return mailbox.close();
                }
                relay.hub.connect(caller, device, mailbox.clone(), relay.now());
                relay.clear_push_flags(device);
                mailbox.post_stored(span);
                mailbox
                    .post_event(Event::Ready { ack_interval: relay.hub.ack_interval(caller.nick) }.to_frame().into());
            });
            Ok(stream)
        })
        .await
    }
}

impl Stream {
    /// Whole frames, as many as are at hand. `None` at the end, which a failed read also is: the client reconnects.
    pub async fn next(&mut self) -> Option<Bytes> {
        while !self.mailbox.is_closed() {
            let Some(span) = self.reading else {
                match self.mailbox.next().await? {
                    Item::Frame(frame) => return Some(frame),
                    Item::Stored(span) => self.reading = Some(span),
                }
                continue;
            };
            // Boxed, so that an idle stream does not carry the space for a read.
            let (frames, rest) = Box::pin(self.relay.store.page(self.device, span)).await.ok()?;
            self.reading = rest;
            if !frames.is_empty() {
                return Some(frames.into());
            }
        }
        None
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.relay.hub.disconnect(self.device, &self.mailbox, self.relay.now());
    }
}
