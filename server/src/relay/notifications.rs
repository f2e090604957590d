//! Who gets a push: an absent device, once for each chat until it connects.

use std::sync::Arc;

use bare_protocol::{
    ChatId, DeviceId, ErrorCode, Nick,
    api::{PushPayload, SetPush},
};

use super::{NamedDevice, Relay, Step};
use crate::{
    notice::{Notice, Origin},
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
            step.tx.announce(Notice::PushAllowed { device, chat: None });
            Ok(step.tx.set_subscription(caller.nick, device, subscription)?)
        })
        .await
    }

    pub(super) fn clear_push_flags(&self, device: QueueId, chat: Option<ChatId>) {
        self.pusher.iter().for_each(|pusher| pusher.clear_flags(device, chat));
    }

    /// Every node sets the flags, and the one that accepted the message pushes. It only starts the pushes, so that the
    /// sender's reply waits for none.
    pub(super) fn push_to_absent(
        self: &Arc<Self>,
        devices: &[(Nick, QueueId)],
        chat: ChatId,
        title: &str,
        origin: Origin,
    ) {
        let Some(pusher) = &self.pusher else { return };
        let mut skipped = Vec::new();
        for &(nick, device) in devices {
            if self.is_connected(nick, device) || !pusher.set_flag(device, chat) || origin != Origin::ThisNode {
                continue;
            }
            let (relay, payload) =
                (self.clone(), PushPayload { title: title.into(), body: "New message".into(), chat });
            let push = async move {
                let Some(pusher) = &relay.pusher else { return };
                if !relay.push(pusher, nick, device, &payload).await {
                    relay.allow_another_push(vec![device], chat);
                }
            };
            if !pusher.start(nick, push) {
                skipped.push(device);
            }
        }
        self.allow_another_push(skipped, chat);
    }

    fn allow_another_push(&self, devices: Vec<QueueId>, chat: ChatId) {
        devices.iter().for_each(|&device| self.clear_push_flags(device, Some(chat)));
        if self.store.is_shared() && !devices.is_empty() {
            self.store.write_unawaited(move |tx| {
                devices.into_iter().for_each(|device| tx.announce(Notice::PushAllowed { device, chat: Some(chat) }));
                Ok(())
            });
        }
    }

    /// Whether the device needs no other push for this chat.
    async fn push(&self, pusher: &Pusher, nick: Nick, device: QueueId, payload: &PushPayload) -> bool {
        let _turn = pusher.turn().await;
        let Ok(Some(subscription)) = self.store.read(move |db| db.subscription(device)).await else { return false };
        // Unmuting and connecting each clear the flag.
        if subscription.muted.contains(&payload.chat) || self.is_connected(nick, device) {
            return true;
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

impl Step<'_, '_> {
    /// For a message of the caller's, in this room or else direct.
    pub(super) fn ask_for_push(&mut self, devices: Vec<(Nick, QueueId)>, room: Option<&RoomState>) {
        if devices.is_empty() {
            return;
        }
        let (title, chat) = match room {
            Some(room) => (format!("#{}", room.name), ChatId::Room(room.id)),
            None => (format!("@{}", self.caller.nick), ChatId::Dm(self.caller.nick)),
        };
        self.tx.announce(Notice::PushDue { devices, chat, title });
    }
}
