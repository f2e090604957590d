//! What a change tells every node once it is committed. All nodes hear the same notices in the same order.

use std::collections::BTreeMap;

use bare_protocol::{ChatId, HeldKey, Nick, RoomId};
use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};

use crate::{
    peers::{Heartbeat, OpenStream},
    relay::Views,
    store::{Caller, QueueId, Seq},
};

#[derive(Serialize, Deserialize)]
pub enum Notice {
    /// An envelope has joined these queues.
    Envelope {
        seq: Seq,
        queues: Vec<QueueId>,
        frame: Frame,
    },
    /// Its members are to get the room, each with their copy of the current key.
    Room {
        views: Box<Views>,
        keys: BTreeMap<Nick, HeldKey>,
        except: Option<QueueId>,
    },
    /// These people are to hear that they have lost the room.
    RoomLeft {
        room: RoomId,
        nicks: Vec<Nick>,
        except: Option<QueueId>,
    },

    /// Those of these devices that are absent are due a push. The node of origin sends it.
    PushDue {
        devices: Vec<(Nick, QueueId)>,
        chat: ChatId,
        title: String,
    },
    /// The device may get another push for this chat, or else for any.
    PushAllowed {
        device: QueueId,
        chat: Option<ChatId>,
    },

    /// It replaces any other stream of its device.
    Opened(OpenStream),
    Closed(Vec<OpenStream>),
    /// The device's stream must end.
    Dismissed(QueueId),
    /// A token has gone, and its streams must end.
    Revoked(Caller),
    Alive(Heartbeat),

    /// What a node remembers of this account is out of date.
    AccountChanged(Nick),
    /// What a node remembers of this room is out of date.
    RoomChanged(RoomId),
    /// This node may have missed notices. It tells itself so.
    OutOfTouch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    ThisNode,
    #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
    AnotherNode,
}

/// An event as it goes on the stream.
pub struct Frame(pub Bytes);

impl Serialize for Frame {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        str::from_utf8(&self.0).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Frame {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.into()))
    }
}
