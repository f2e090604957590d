//! ADR-017: accepting an envelope for every device that should have it, and letting go of it when each has it.

use std::sync::Arc;

use bare_protocol::{
    ChatId, Envelope, ErrorCode, Event, KeyId, MessageId, Nick,
    api::{Accepted, Ack, SendMessage},
    limits,
};
use bytes::Bytes;

use super::{NamedDevice, Relay, Step};
use crate::{
    refusal::{Refusal, field, require},
    store::{Caller, Fault, QueueId, Tx},
};

/// Where an envelope goes.
#[derive(Default)]
struct Audience {
    queues: Vec<QueueId>,
    /// Other people's devices that have a push subscription.
    subscribed: Vec<(Nick, QueueId)>,
}

impl Relay {
    /// Returns once the envelope is on disk.
    pub async fn send(
        self: &Arc<Self>,
        caller: Caller,
        device: NamedDevice,
        mut request: SendMessage,
    ) -> Result<Accepted, Refusal> {
        let (quiet, file) = (request.quiet, request.file.take());
        let envelope = stamp(request, caller.nick, self.now())?;
        let file = file.map(|file| field("file", file)).transpose()?;
        let accepted = Accepted { id: envelope.id, ts: envelope.ts };
        let header = envelope.header();
        let frame = Bytes::from(Event::Msg(envelope).to_frame());

        let relay = self.clone();
        let send = move |tx: &mut Tx| {
            let mut step = Step::begin(&relay, tx, caller)?;
            let sending = step.device(device)?;
            let (mut audience, room) = match header.to {
                ChatId::Dm(peer) => (step.direct_audience(peer)?, None),
                ChatId::Room(id) => {
                    let room = step.tx.room(id)?.filter(|room| room.members.contains(&caller.nick));
                    let room = room.ok_or(ErrorCode::NotMember)?;
                    require(header.key_id == KeyId::Room(room.key_id), ErrorCode::UnknownKey)?;
                    (step.audience(&room.members)?, Some(room))
                }
            };
            let file = file.map(|id| step.own_file(id)).transpose()?;
            let waiting = step.tx.queued_bytes(&step.account)? + step.account.file_bytes + frame.len() as u64;
            require(waiting <= step.relay.settings.quota_bytes, ErrorCode::Quota)?;
            let (buckets, is_sync) = (&step.relay.limits, quiet && header.to == ChatId::Dm(caller.nick));
            if is_sync { &buckets.sync } else { &buckets.message }.take(caller.nick, step.now)?;

            if let Some(file) = file {
                step.tx.mark_sent(&file, step.now + limits::QUEUE_LIFETIME)?;
            }
            // A queue keeps the first envelope with an id.
            let holders = step.tx.holders(accepted.id)?;
            audience.queues.retain(|queue| *queue != sending && !holders.contains(queue));
            audience.subscribed.retain(|(_, device)| !quiet && !holders.contains(device));
            step.tx.enqueue(&step.account, &accepted, frame, audience.queues)?;
            step.ask_for_push(audience.subscribed, room.as_deref());
            Ok(accepted)
        };
        self.store.write_envelope(Some((caller.nick, header.id)), send).await
    }

    /// Returns the milliseconds to wait before the next ack.
    pub async fn ack(self: &Arc<Self>, caller: Caller, device: NamedDevice, request: Ack) -> Result<u64, Refusal> {
        require(request.ids.len() <= limits::ACK_IDS, Refusal::invalid("ids"))?;
        let ids: Vec<MessageId> = request.ids.iter().filter_map(|id| id.parse().ok()).collect();
        self.step(caller, move |step| {
            let device = step.device(device)?;
            step.tx.dequeue(device, &ids)?;
            Ok(step.tx.dequeue(step.account.own_queue(), &ids)?)
        })
        .await?;
        Ok(self.ack_interval(caller.nick))
    }
}

/// Checks the request's form and clock, and adds what only the server may say.
fn stamp(request: SendMessage, from: Nick, now: u64) -> Result<Envelope, Refusal> {
    let (id, to, key_id) = (field("id", request.id)?, field("to", request.to)?, field("keyId", request.key_id)?);
    require(to.0.takes(key_id), Refusal::invalid("keyId"))?;
    let (iv, ct) = (field("iv", request.iv)?, field("ct", request.ct)?);
    require(id.time().abs_diff(now) <= limits::CLOCK_SKEW, Refusal::clock_skew(now))?;
    Ok(Envelope { id, to, from, key_id, iv, ct, ts: now })
}

impl Step<'_, '_> {
    /// A blocked sender is not told, and their own devices still get their copies.
    fn direct_audience(&mut self, peer: Nick) -> Result<Audience, Refusal> {
        let sender = self.caller.nick;
        let blocked = self.tx.account(peer)?.ok_or(ErrorCode::UnknownUser)?.blocked.contains(&sender);
        Ok(if blocked || peer == sender { self.audience(&[sender]) } else { self.audience(&[sender, peer]) }?)
    }

    fn audience(&mut self, nicks: &[Nick]) -> Result<Audience, Fault> {
        let mut audience = Audience::default();
        for &nick in nicks {
            let Some(account) = self.tx.account(nick)? else { continue };
            audience.queues.extend(account.devices.iter().map(|device| device.queue));
            if nick != self.caller.nick {
                audience.queues.push(account.own_queue());
                let subscribed = account.devices.iter().filter(|device| device.has_push);
                audience.subscribed.extend(subscribed.map(|device| (nick, device.queue)));
            }
        }
        Ok(audience)
    }
}
