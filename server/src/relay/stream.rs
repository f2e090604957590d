//! ADR-017: a device's stream gives its whole queue, then `ready`, then what comes.

use std::sync::Arc;

use bare_protocol::Event;
use bytes::Bytes;

use super::{NamedDevice, Relay, Step};
use crate::{
    mailbox::{Item, Mailbox},
    notice::Notice,
    peers::OpenStream,
    refusal::Refusal,
    store::{Caller, Span},
};

/// The device is connected for as long as this lives.
pub struct Stream {
    /// How many envelopes precede `ready`.
    pub backlog: usize,
    relay: Arc<Relay>,
    name: OpenStream,
    mailbox: Arc<Mailbox>,
    reading: Option<Span>,
}

impl Relay {
    /// This is a step, so that each envelope falls either in the backlog or after it.
    pub async fn open_stream(self: &Arc<Self>, caller: Caller, device: NamedDevice) -> Result<Stream, Refusal> {
        let open = move |step: &mut Step| {
            let name = step.relay.peers.name_stream(caller.nick, step.device(device)?);
            let mailbox = Arc::<Mailbox>::default();
            let stream =
                Stream { backlog: 0, relay: step.relay.clone(), name, mailbox: mailbox.clone(), reading: None };
            step.tx.announce(Notice::Opened(name));
            step.after_commit(move |relay| {
                relay.hub.connect(name, caller.token, mailbox.clone(), relay.now());
                mailbox.post_event(Event::Ready { ack_interval: relay.ack_interval(caller.nick) }.to_frame().into());
            });
            Ok((stream, step.tx.last_seq()))
        };
        let (mut stream, last) = self.step(caller, open).await?;
        let device = stream.name.device;
        stream.backlog = self.store.read(move |db| db.queue_len(device, last)).await?;
        stream.reading = (stream.backlog > 0).then_some(Span { after: 0, last });
        Ok(stream)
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
            let device = self.name.device;
            // Boxed, so that an idle stream does not carry the space for a read.
            let (frames, rest) = Box::pin(self.relay.store.read(move |db| db.page(device, span))).await.ok()?;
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
        let relay = self.relay.clone();
        relay.hub.disconnect(self.name, relay.now());
        // At once, since the other nodes send this device no push until they know. Upkeep makes up for a failure.
        if relay.store.is_shared() && relay.peers.note_closed(self.name) {
            self.relay.store.write_unawaited(move |tx| {
                relay.report_to_peers(tx);
                Ok(())
            });
        }
    }
}
