//! A room as one member sees it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Ciphertext, Iv, Name, Nick, PublicKey, RoomId, RoomKeyId};

/// The server's word on a room, for one reader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Room {
    /// Made by its creator.
    pub id: RoomId,
    /// Neither unique nor encrypted.
    pub name: Name,
    /// The only one who changes its members.
    pub owner: Nick,
    /// Everyone who has owned it, the present owner last. Only they may have wrapped a key.
    #[serde(default)]
    pub owners: Vec<Nick>,
    /// By join time, then nick.
    #[serde(default)]
    pub members: Vec<Nick>,
    /// Unix milliseconds.
    pub created_at: u64,
    /// Grows with every change, to the greater of the time and the last revision plus one. Replies and events can
    /// overtake each other, and this tells which is newer.
    #[serde(default)]
    pub revision: u64,
    /// The keys held for the reader, the current one last.
    #[serde(default)]
    pub keys: Vec<HeldKey>,
    /// The keys of `owners` and, for the owner, of all members.
    #[serde(default)]
    pub public_keys: BTreeMap<Nick, PublicKey>,
    /// Someone has left who knows the current key.
    #[serde(default)]
    pub needs_rekey: bool,
}

/// A room key that `from` wrapped for the reader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeldKey {
    /// What envelopes call it.
    pub key_id: RoomKeyId,
    /// Who wrapped it.
    pub from: Nick,
    /// The nonce.
    pub iv: Iv,
    /// The sealed key.
    pub ct: Ciphertext,
}
