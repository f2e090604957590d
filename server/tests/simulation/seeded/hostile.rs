//! A member who reuses other people's ids and keys, edits and reacts in their names, forges their notes to themselves,
//! and sends garbage.

use bare_protocol::{Bytes, ChatId, Envelope, FileId, MessageId, Nick, Reference, TransferId};
use serde_json::{Value, json};

use crate::rig::{
    Peer, World, fresh_id, random,
    runtime::{between, chance, note, pick},
    server_time,
};

/// Sends one envelope, to the room if `chat` is one and else to `victim`. It knows every id and key that has been accepted.
pub fn strike(peer: &Peer, world: &World, victim: Nick, chat: ChatId) {
    let to = if matches!(chat, ChatId::Room(_)) { chat } else { ChatId::Dm(victim) };
    let stolen = pick(&world.relay.ledger.accepted_ids()).unwrap_or_else(fresh_id);
    let id = match between(0..=5) {
        0 | 1 => stolen,
        2 => MessageId::new(server_time() + between(0..=600_000) - 300_000, random()),
        _ => fresh_id(),
    };
    let target = pick(&world.relay.ledger.accepted_in(to)).unwrap_or(Reference { from: victim, key: stolen });
    let mut plaintext = match between(0..=12) {
        0 | 1 => json!({ "t": "forged" }),
        2 => json!({ "t": "forged", "re": target }),
        3 => json!({ "t": "", "k": "unknown" }),
        4 => json!(["not content"]),
        5 => json!({ "t": "", "k": "read", "x": [{ "chat": chat, "ts": server_time() + 60_000 }] }),
        6 => json!({ "t": "", "k": "history", "x": TransferId::new(random()) }),
        7 => file(),
        _ => amendment(peer.nick, target),
    };
    if plaintext.is_object() && chance(25) {
        plaintext["o"] = json!(if chance(50) { stolen } else { target.key });
    }
    let Some(mut envelope) = peer.seal(to, id, &plaintext.to_string()) else { return };
    if chance(10) {
        envelope = Envelope { ct: random::<24>().to_vec().try_into().unwrap(), ..envelope };
    }
    let status = peer.post(&envelope);
    note(format_args!("{} sends {plaintext} as {id} to {to}: {status}", peer.nick));
}

fn amendment(me: Nick, target: Reference) -> Value {
    let particulars = match between(0..=9) {
        0 => json!({ "n": -1, "text": "forged" }),
        1 => json!({ "n": 1_u64 << 32, "text": "forged" }),
        2 => json!({ "n": 1, "text": ["forged"] }),
        3 => json!("forged"),
        4 => json!({ "n": 1, "text": "👍".repeat(17) }),
        5 => json!({ "n": u32::MAX, "text": "" }),
        _ => json!({ "n": between(0..=3), "text": "👍", "from": target.from }),
    };
    let about = if chance(20) { Reference { from: me, ..target } } else { target };
    json!({ "t": "", "k": pick(&["edit", "reaction"]), "re": about, "x": particulars, "from": target.from })
}

fn file() -> Value {
    let size = pick(&[json!(0), json!(u32::MAX), json!(-1), Value::Null]);
    let (id, key) = (FileId::new(random()), Bytes(random::<32>()));
    json!({ "t": "forged", "k": "file", "x": { "id": id, "key": key, "name": "../a", "type": "text/html", "size": size } })
}
