//! A member who reuses other people's ids and keys, and sends garbage.

use bare_protocol::{ChatId, Envelope, MessageId, Nick};
use serde_json::json;

use crate::rig::{
    Peer, World, fresh_id, random,
    runtime::{between, chance, note, pick},
    server_time,
};

/// Sends one envelope, to the room if `chat` is one and else to `victim`. It knows every id that has been accepted.
pub fn strike(peer: &Peer, world: &World, victim: Nick, chat: ChatId) {
    let to = if matches!(chat, ChatId::Room(_)) { chat } else { ChatId::Dm(victim) };
    let stolen = pick(&world.relay.ledger.accepted_ids()).unwrap_or_else(fresh_id);
    let id = match between(0..=3) {
        0 | 1 => stolen,
        2 => MessageId::new(server_time() + between(0..=600_000) - 300_000, random()),
        _ => fresh_id(),
    };
    let plaintext = match between(0..=4) {
        0 | 1 => json!({ "t": "forged" }),
        2 => json!({ "t": "forged", "o": stolen }),
        3 => json!({ "t": "", "k": "unknown" }),
        _ => json!(["not content"]),
    };
    let Some(mut envelope) = peer.seal(to, id, &plaintext.to_string()) else { return };
    if chance(20) {
        envelope = Envelope { ct: random::<24>().to_vec().try_into().unwrap(), ..envelope };
    }
    let status = peer.post(&envelope);
    note(format_args!("{} sends {plaintext} as {id} to {to}: {status}", peer.nick));
}
