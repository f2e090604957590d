//! What this node does for its own streams when any node has committed a change.

use std::sync::Arc;

use bare_protocol::{Event, Nick, limits};

use super::Relay;
use crate::{
    notice::{Notice, Origin},
    store::{QueueId, Tx},
};

impl Relay {
    pub(super) fn hear(self: &Arc<Self>, notice: &Notice, origin: Origin) {
        let Self { hub, peers, .. } = &**self;
        match notice {
            Notice::Envelope { seq, queues, frame } => hub.deliver(queues, *seq, &frame.0),
            Notice::Room { views, keys, except } => {
                for &nick in views.members() {
                    hub.tell(nick, *except, || {
                        Event::Room(views.seen_by(nick, Vec::from_iter(keys.get(&nick).cloned())))
                    });
                }
            }
            Notice::RoomLeft { room, nicks, except } => {
                nicks.iter().for_each(|&nick| hub.tell(nick, *except, || Event::RoomLeft(*room)));
            }
            Notice::PushDue { devices, chat, title } => self.push_to_absent(devices, *chat, title, origin),
            Notice::PushAllowed { device, chat } => self.clear_push_flags(*device, *chat),
            Notice::Opened(stream) => {
                hub.close(stream.device, self.now());
                peers.hear_opened(*stream, self.now());
                self.clear_push_flags(stream.device, None);
            }
            Notice::Closed(streams) => streams.iter().for_each(|&stream| peers.hear_closed(stream)),
            Notice::Dismissed(device) => hub.close(*device, self.now()),
            Notice::Revoked(caller) => hub.close_opened_by(*caller, self.now()),
            Notice::Alive(heartbeat) => peers.hear_heartbeat(heartbeat, self.now()),
            Notice::AccountChanged(_) | Notice::RoomChanged(_) => {}
            Notice::OutOfTouch => {
                // Each client then catches up afresh.
                hub.close_all(self.now());
                peers.forget_all();
                self.pusher.iter().for_each(|pusher| pusher.clear_all_flags());
            }
        }
    }

    /// Whether the device has a stream open on any node.
    pub(super) fn is_connected(&self, nick: Nick, device: QueueId) -> bool {
        self.hub.is_connected(device) || self.peers.is_connected(nick, device)
    }

    /// ADR-063: the wait that keeps all of an account's devices together within half of its write bucket.
    pub(super) fn ack_interval(&self, nick: Nick) -> u64 {
        limits::ACK_INTERVAL * (self.hub.count_streams(nick) + self.peers.count_streams(nick)).max(1) as u64
    }

    /// Tells the other nodes which streams have closed here and, when it is due, that this node is alive.
    pub(super) fn report_to_peers(&self, tx: &mut Tx) {
        let closed = self.peers.closed_to_announce();
        if !closed.is_empty() {
            tx.announce(Notice::Closed(closed));
        }
        let own_streams = || self.hub.connected().into_iter().map(|(stream, _)| stream).collect();
        if let Some(heartbeat) = self.peers.heartbeat(self.now(), own_streams) {
            tx.announce(Notice::Alive(heartbeat));
        }
    }
}
