//! How the server refuses a request.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Malformed;

/// The body of every refusal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErrorBody {
    /// What clients act on.
    pub error: ErrorCode,
    /// For people.
    #[serde(default)]
    pub message: String,
    /// With `invalid`: the member at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// With `clock_skew`: the server's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub now: Option<u64>,
}

macro_rules! error_codes {
    ($($variant:ident = $status:literal $code:literal $message:literal,)*) => {
        /// The cause of a refusal.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ErrorCode {
            $(#[doc = $message] $variant,)*
        }

        impl ErrorCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The value as it is spelt on the wire.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $code,)* }
            }

            /// The HTTP status that carries it.
            pub fn status(self) -> u16 {
                match self { $(Self::$variant => $status,)* }
            }

            /// A sentence for people.
            pub fn message(self) -> &'static str {
                match self { $(Self::$variant => $message,)* }
            }
        }
    };
}

error_codes! {
    BadJson = 400 "bad_json" "The body is not the JSON that this route takes.",
    Invalid = 400 "invalid" "A member of the request is malformed.",
    InvalidNick = 400 "invalid_nick" "A nick has 2 to 32 Latin letters, digits or underscores.",
    Oneself = 400 "self" "You cannot do this to yourself.",
    ClockSkew = 400 "clock_skew" "The message id is more than five minutes from the server's clock.",
    UnknownKey = 400 "unknown_key" "That is not the room's current key.",
    UnknownFile = 400 "unknown_file" "The message's file has not been uploaded.",
    Owner = 400 "owner" "The owner cannot be removed, but can leave.",
    KeysMismatch = 400 "keys_mismatch" "The key must be wrapped once for each member and for nobody else.",
    Unauthenticated = 401 "unauthenticated" "Sign in first.",
    InvalidCredentials = 401 "invalid_credentials" "Wrong nick or password.",
    UnknownDevice = 403 "unknown_device" "This account has no such device.",
    InviteRequired = 403 "invite_required" "Registering on this server needs an invite.",
    InvalidInvite = 403 "invalid_invite" "That invite is not valid.",
    NotMember = 403 "not_member" "You are not in that room.",
    NotOwner = 403 "not_owner" "Only the room's owner can do this.",
    Blocked = 403 "blocked" "That person has blocked you.",
    NotFound = 404 "not_found" "The server has no such thing.",
    UnknownUser = 404 "unknown_user" "Nobody has that nick.",
    NickTaken = 409 "nick_taken" "That nick is taken.",
    DeviceConflict = 409 "device_conflict" "Another account has that device id.",
    RoomConflict = 409 "room_conflict" "That room id has been used.",
    KeyExists = 409 "key_exists" "The room already has a key with that id.",
    StaleKey = 409 "stale_key" "The room has changed meanwhile.",
    Limit = 409 "limit" "A room has at most 200 members and 1000 keys a month, and an account owns at most 500 rooms.",
    TooLarge = 413 "too_large" "A request body is at most 32 KiB, and a file at most 25 MiB.",
    RateLimited = 429 "rate_limited" "Too many requests. Try again shortly.",
    Internal = 500 "internal" "The server failed.",
    Overloaded = 503 "overloaded" "The server is busy. Try again shortly.",
    Quota = 507 "quota" "Too many of your messages and files are still on the server.",
}

impl FromStr for ErrorCode {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        Self::ALL.iter().copied().find(|code| code.as_str() == text).ok_or(Malformed("unknown error code"))
    }
}

serde_as_text!(ErrorCode; |code| code.as_str());
