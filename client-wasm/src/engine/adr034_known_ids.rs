//! ADR-034: a known id never overwrites.
//!
//! An envelope's id is public, and the server remembers none, so anyone can send a valid envelope under the id of a
//! message that is already here. The first use of an id therefore wins for good, in every chat, even after the message
//! is deleted. The store asks [`admit`] inside the transaction that writes.

use bare_protocol::{ChatId, MessageId, Nick};

use crate::model::Arrival;

/// One use of a ULID. Each can be claimed once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// As the id of an envelope, of one's own attempt or of a notice.
    Id,
    /// As a message's key. Chat and sender are part of it, so nobody can claim another person's.
    Key(ChatId, Nick),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Ignored whole: no write, no counter, no event (34.1). It is still acknowledged.
    Known,
    /// A new envelope around a message that is already here. Only its id is kept.
    Retry,
    New,
}

/// `claim` records a use and says whether it was the first. It sees earlier claims of the same batch (34.2).
pub fn admit(arrival: &Arrival, mut claim: impl FnMut(MessageId, Claim) -> bool) -> Verdict {
    if !claim(arrival.id, Claim::Id) {
        return Verdict::Known;
    }
    admit_key(arrival, claim)
}

/// The second half alone, for a message that has just been repaired from its stored envelope (34.4).
pub fn admit_key(arrival: &Arrival, mut claim: impl FnMut(MessageId, Claim) -> bool) -> Verdict {
    match arrival.key {
        Some(key) if !claim(key, Claim::Key(arrival.chat, arrival.entry.from)) => Verdict::Retry,
        _ => Verdict::New,
    }
}
