//! This device on the server, its push subscription, and the account's other devices.

use bare_protocol::{
    ChatId, DeviceId,
    api::{AddDevice, Device, PushSubscription, SetPush},
};

use super::Client;
use crate::{Error, Result, engine::Chore};

impl Client {
    pub async fn devices(&self) -> Result<Vec<Device>> {
        let this = self.session()?.account.device;
        let devices: Vec<Device> = self.request("GET", "devices").json().await?;
        Ok(devices.into_iter().map(|device| Device { current: device.id == this, ..device }).collect())
    }

    pub async fn remove_device(&self, id: DeviceId) -> Result<()> {
        if id == self.session()?.account.device {
            return Err(Error::argument("id", "it is this device, so call `signOut`"));
        }
        self.request("DELETE", &format!("devices/{id}")).done().await
    }

    pub fn has_push(&self) -> Result<bool> {
        Ok(self.session()?.account.push.is_some())
    }

    /// Tells the server first, so that a subscription it refuses is not kept.
    pub async fn set_push(&self, subscription: Option<PushSubscription>) -> Result<()> {
        self.send_push(subscription.clone()).await?;
        self.change_account(&mut |account| account.push.clone_from(&subscription)).await
    }

    pub async fn set_muted(&self, chat: ChatId, muted: bool) -> Result<()> {
        let mut edit = self.edit().await?;
        edit.set_muted(chat, muted).await?;
        self.commit(edit).await?;
        self.want(Chore::RenewPush);
        Ok(())
    }

    pub(super) async fn renew_push(&self) -> Result<()> {
        let Some(subscription) = self.session()?.account.push.clone() else { return Ok(()) };
        match self.send_push(Some(subscription)).await {
            // Trying again would only drain the write bucket.
            Err(error) if error.refusal.is_some_and(|refusal| matches!(refusal.status, 400 | 413)) => Ok(()),
            sent => sent,
        }
    }

    /// Registers this device, and binds the login to it.
    pub(super) async fn enrol(&self) -> Result<()> {
        let session = self.session()?;
        let name = self.host.device_name().parse::<bare_protocol::Name>().ok().map(Into::into);
        self.request("POST", "devices").with(&AddDevice { id: session.account.device.into(), name }).done().await?;
        self.change_account(&mut |account| account.enrolled |= account.token == session.account.token).await
    }

    async fn send_push(&self, subscription: Option<PushSubscription>) -> Result<()> {
        let path = format!("devices/{}/push", self.session()?.account.device);
        let Some(subscription) = subscription else {
            return self.request("DELETE", &path).naming_device().done().await;
        };
        let muted: Vec<_> =
            self.read().await?.chats().await?.iter().filter(|chat| chat.muted).map(|chat| chat.id).collect();
        let request = SetPush { subscription: subscription.into(), muted: muted.into() };
        self.request("PUT", &path).naming_device().with(&request).done().await
    }
}
