//! What the server sends on a device's stream.

use serde::{Deserialize, Serialize};

use crate::{Envelope, Malformed, Room, RoomId, read_json};

/// The comment that keeps an idle stream alive.
pub const PING_FRAME: &str = ": ping\n\n";

/// One server-sent event.
///
/// ```
/// use bare_protocol::Event;
///
/// let ready = Event::Ready { ack_interval: 2000 };
/// assert_eq!(ready.to_frame(), "event: ready\ndata: {\"ackInterval\":2000}\n\n");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Repeated on each connection until it is acknowledged.
    Msg(Envelope),
    /// The whole queue has been sent.
    Ready {
        /// Milliseconds to wait between acks.
        ack_interval: u64,
    },
    /// A room changed. It carries at most one key, the reader's newest.
    Room(Room),
    /// The reader is no longer in this room.
    RoomLeft(RoomId),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ready {
    #[serde(default)]
    ack_interval: u64,
}

#[derive(Serialize, Deserialize)]
struct RoomLeft {
    id: RoomId,
}

impl Event {
    /// The name of the events that carry envelopes.
    pub const MSG: &str = "msg";

    /// Reads an event from its name and data. `None` for a name that this version does not know.
    pub fn parse(name: &str, data: &str) -> Result<Option<Self>, Malformed> {
        let event = match name {
            Self::MSG => read_json(data).map(Self::Msg),
            "ready" => read_json(data).map(|Ready { ack_interval }| Self::Ready { ack_interval }),
            "room" => read_json(data).map(Self::Room),
            "room_left" => read_json(data).map(|RoomLeft { id }| Self::RoomLeft(id)),
            _ => return Ok(None),
        };
        event.map(Some).ok_or(Malformed("the event's data does not fit its name"))
    }

    /// The event as it goes on the wire.
    pub fn to_frame(&self) -> String {
        let (name, data) = match *self {
            Self::Msg(ref envelope) => (Self::MSG, serde_json::to_string(envelope)),
            Self::Ready { ack_interval } => ("ready", serde_json::to_string(&Ready { ack_interval })),
            Self::Room(ref room) => ("room", serde_json::to_string(room)),
            Self::RoomLeft(id) => ("room_left", serde_json::to_string(&RoomLeft { id })),
        };
        ["event: ", name, "\ndata: ", &data.expect("events have only string keys"), "\n\n"].concat()
    }
}
