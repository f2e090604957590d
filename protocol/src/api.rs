//! Request and response bodies, and the headers beside them. `docs/protocol.md` describes each member.

#![expect(missing_docs, reason = "members are named as on the wire")]

use serde::{Deserialize, Serialize};

use crate::{
    AuthKey, BlobText, ChatId, Ciphertext, DeviceId, FileId, Iterations, Iv, KeyId, MessageId, Name, Nick, PublicKey,
    RoomId, RoomKeyId, To, Token, Unchecked,
};

/// Names the calling device.
pub const DEVICE_HEADER: &str = "x-device";
/// On an ack's reply: milliseconds to wait before the next ack.
pub const ACK_INTERVAL_HEADER: &str = "bare-ack-interval";
/// On a stream's reply: how many envelopes precede `ready`.
pub const BACKLOG_HEADER: &str = "bare-backlog";

macro_rules! bodies {
    ($($body:item)*) => {
        $(
            #[derive(Clone, Debug, Serialize, Deserialize)]
            #[serde(rename_all = "camelCase")]
            $body
        )*
    };
}

bodies! {
    /// The reply to `GET /api/config`.
    pub struct Config {
        pub invite_required: bool,
        pub vapid_public_key: String,
        pub kdf_iterations: Iterations,
        pub max_message_chars: usize,
        pub version: String,
        pub now: u64,
    }

    /// The reply to `GET /api/kdf`.
    pub struct Kdf {
        pub iterations: Iterations,
    }

    /// `POST /api/register`.
    pub struct Register {
        pub nick: Unchecked<Nick>,
        pub auth_key: Unchecked<AuthKey>,
        pub public_key: Unchecked<PublicKey>,
        pub blob: Unchecked<BlobText>,
        #[serde(default)]
        pub invite: Option<String>,
    }

    /// The reply to [`Register`].
    pub struct Registered {
        pub nick: Nick,
        pub token: Token,
    }

    /// `POST /api/login`.
    pub struct Login {
        pub nick: Unchecked<Nick>,
        pub auth_key: Unchecked<AuthKey>,
    }

    /// The reply to [`Login`].
    pub struct LoggedIn {
        pub nick: Nick,
        pub public_key: PublicKey,
        pub blob: BlobText,
        pub token: Token,
    }

    /// The reply to `GET /api/me`.
    pub struct Me {
        pub nick: Nick,
        pub public_key: PublicKey,
        pub created_at: u64,
    }

    /// `POST /api/password`.
    pub struct ChangePassword {
        pub auth_key: Unchecked<AuthKey>,
        pub new_auth_key: Unchecked<AuthKey>,
        pub blob: Unchecked<BlobText>,
        #[serde(default)]
        pub logout_others: bool,
    }

    /// `DELETE /api/me`.
    pub struct DeleteAccount {
        pub auth_key: Unchecked<AuthKey>,
    }

    /// The reply to `GET /api/users/{nick}`.
    pub struct User {
        pub nick: Nick,
        pub public_key: PublicKey,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub deleted: bool,
    }

    /// `POST /api/devices`.
    pub struct AddDevice {
        pub id: Unchecked<DeviceId>,
        #[serde(default)]
        pub name: Option<Unchecked<Name>>,
    }

    /// The reply to [`AddDevice`].
    pub struct DeviceAdded {
        pub id: DeviceId,
    }

    /// An entry in the reply to `GET /api/devices`.
    pub struct Device {
        pub id: DeviceId,
        pub name: Option<Name>,
        pub created_at: u64,
        pub last_seen: u64,
        pub has_push: bool,
        pub current: bool,
    }

    /// `PUT /api/devices/{id}/push`.
    pub struct SetPush {
        pub subscription: Unchecked<PushSubscription>,
        #[serde(default)]
        pub muted: Unchecked<Vec<ChatId>>,
    }

    /// What a browser's `PushSubscription.toJSON()` gives.
    pub struct PushSubscription {
        pub endpoint: String,
        pub keys: PushKeys,
    }

    /// In URL-safe base64, with or without padding.
    pub struct PushKeys {
        pub p256dh: String,
        pub auth: String,
    }

    /// What a push holds once decrypted.
    pub struct PushPayload {
        pub title: String,
        pub body: String,
        pub chat: ChatId,
    }

    /// `POST /api/messages`.
    pub struct SendMessage {
        pub id: Unchecked<MessageId>,
        pub to: Unchecked<To>,
        pub key_id: Unchecked<KeyId>,
        pub iv: Unchecked<Iv>,
        pub ct: Unchecked<Ciphertext>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub quiet: bool,
        /// The sender's upload that the content names, so that the server keeps it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub file: Option<Unchecked<FileId>>,
    }

    /// The reply to [`SendMessage`].
    pub struct Accepted {
        pub id: MessageId,
        pub ts: u64,
    }

    /// `POST /api/ack`. The ids are plain strings, so that a malformed one is harmless.
    pub struct Ack {
        #[serde(default)]
        pub ids: Vec<String>,
    }

    /// `POST /api/rooms`.
    pub struct CreateRoom {
        pub id: Unchecked<RoomId>,
        pub name: Unchecked<Name>,
        pub key_id: Unchecked<RoomKeyId>,
        #[serde(default)]
        pub keys: Vec<WrappedKey>,
    }

    /// `PUT /api/rooms/{id}/name`.
    pub struct RenameRoom {
        pub name: Unchecked<Name>,
    }

    /// `POST /api/rooms/{id}/members`.
    pub struct ChangeMembers {
        #[serde(default)]
        pub add: Unchecked<Vec<Nick>>,
        #[serde(default)]
        pub remove: Unchecked<Vec<Nick>>,
        pub key_id: Unchecked<RoomKeyId>,
        #[serde(default)]
        pub keys: Vec<WrappedKey>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub prev_key_id: Option<Unchecked<RoomKeyId>>,
    }

    /// A room key that the caller wrapped for `to`.
    pub struct WrappedKey {
        pub to: Unchecked<Nick>,
        pub iv: Unchecked<Iv>,
        pub ct: Unchecked<Ciphertext>,
    }
}
