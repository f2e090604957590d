//! Who gets a push: an absent device, once for each chat until it connects.

use std::sync::Arc;

use bare_protocol::{
    ChatId, DeviceId, ErrorCode, Nick,
    api::{PushPayload, SetPush},
};

use super::{NamedDevice, Relay};
use crate::{
    push::{self, Outcome, Pusher, Subscription},
    refusal::Refusal,
    store::{Caller, QueueId, RoomState, Tx},
};

impl Relay {
    pub fn check_subscription(&self, request: SetPush, origin: Option<&str>) -> Result<Subscription, Refusal> {
        Subscription::new(request, origin, self.settings.push.as_ref().map_or(push::is_public, |push| push.may_dial))
    }

    pub async fn set_push(
        self: &Arc<Self>,
        caller: Caller,
        calling: NamedDevice,
        id: Option<DeviceId>,
        subscription: Option<Subscription>,
    ) -> Result<(), Refusal> {
        self.step(caller, move |step| {
            step.device(calling)?;
            let device = id.and_then(|id| step.account.queue_of(id)).ok_or(ErrorCode::UnknownDevice)?;
            step.after_commit(move |relay| relay.clear_push_flags(device));
            Ok(step.tx.set_subscription(caller.nick, device, subscription.as_ref())?)
        })
        .await
    }

    pub(super) fn clear_push_flags(&self, device: QueueId) {
        self.pusher.iter().for_each(|pusher| pusher.clear_flags(device));
    }

    /// Only starts the pushes, so that the sender's reply waits for none.
    pub(super) fn push_to_absent(self: &Arc<Self>, devices: &[(Nick, QueueId)], from: Nick, room: Option<&RoomState>) {
        let Some(pusher) = &self.pusher else { return };
        for &(nick, device) in devices.iter().filter(|(_, device)| !self.hub.is_connected(*device)) {
            let (title, chat) = match room {
                Some(room) => (format!("#{}", room.name), ChatId::Room(room.id)),
                None => (format!("@{from}"), ChatId::Dm(from)),
            };
            let (relay, payload) = (self.clone(), PushPayload { title, body: "New message".into(), chat });
            pusher.start((nick, device), chat, async move {
                let Some(pusher) = &relay.pusher else { return };
                if !relay.push(pusher, nick, device, &payload).await {
                    pusher.clear_flag(device, chat);
                }
            });
        }
    }

    /// Whether it was sent.
    async fn push(&self, pusher: &Pusher, nick: Nick, device: QueueId, payload: &PushPayload) -> bool {
        let _turn = pusher.turn().await;
        let Ok(Some(subscription)) = self.store.read(move |db| db.subscription(device)).await else { return false };
        if subscription.muted.contains(&payload.chat) || self.hub.is_connected(device) {
            return false;
        }
        let outcome = pusher.send(&subscription, payload, self.now()).await;
        if let Outcome::Gone = outcome {
            let forget = move |tx: &mut Tx| {
                // The device may have subscribed anew meanwhile.
                if tx.subscription(device)? == Some(subscription) {
                    tx.set_subscription(nick, device, None)?;
                }
                Ok(())
            };
            let _ = self.store.write(forget).await;
        }
        matches!(outcome, Outcome::Sent)
    }
}
