//! ADR-017: a message gets its id when sending is attempted, on the server's clock, and each reply has one meaning.

use bare_protocol::{ErrorCode, MessageId, limits::CLOCK_SKEW};

use crate::{
    Code, Error,
    model::{Attempt, Chat, Outgoing},
};

const KEY_IS_FRESH: u64 = 10_000;
/// A minute short of what the server takes.
const ENVELOPE_IS_FRESH: u64 = CLOCK_SKEW - 60_000;
/// How far ahead an id may go to follow someone else's, whose clock may be fast.
const LEAD: u64 = CLOCK_SKEW - 30_000;

pub enum Plan<'a> {
    /// The server may already have this envelope, and recipients know a repeat by its id.
    Repeat(&'a Attempt),
    /// Encrypt under this id. Recipients know a repeat by the key inside.
    Seal(MessageId),
}

/// How to attempt `message` at server time `now` (17.6).
pub fn plan<'a>(message: &'a Outgoing, chat: &Chat, now: u64, random: [u8; 10]) -> Plan<'a> {
    let is_fresh = |id: MessageId, limit| now < id.time() + limit && id.time() <= now + CLOCK_SKEW;
    let sorts_last = message.key > chat.newest && message.key.time() > chat.last_attempt;
    match &message.attempt {
        None if is_fresh(message.key, KEY_IS_FRESH) && sorts_last => Plan::Seal(message.key),
        Some(attempt) if !attempt.refused && is_fresh(attempt.id, ENVELOPE_IS_FRESH) => Plan::Repeat(attempt),
        _ => Plan::Seal(next_id(chat, now, random)),
    }
}

/// An id that sorts after the rest of the chat, so that an answer follows its question.
pub fn next_id(chat: &Chat, now: u64, random: [u8; 10]) -> MessageId {
    let after_others = (chat.newest.time() + 1).clamp(now, now + LEAD);
    // One's own order holds even if `now` is wrong. Only the server's refusal lowers `last_attempt`.
    MessageId::new(after_others.max(chat.last_attempt + 1), random)
}

/// What a failed attempt means for its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setback {
    /// The server may or may not have it.
    Unknown,
    /// Refused for its id's time. The server's clock read this.
    Skewed(u64),
    /// Refused for another cause that passes or can be mended. The message stays pending.
    Passing(ErrorCode),
    /// The person must retry or discard it.
    Final(ErrorCode),
}

impl Setback {
    pub fn of(error: &Error) -> Self {
        use ErrorCode::*;
        if let Some(now) = error.refusal.and_then(|refusal| refusal.server_time).filter(|_| error.is(ClockSkew)) {
            return Self::Skewed(now);
        }
        match (error.code, error.refusal.map(|refusal| refusal.status)) {
            (
                Code::Server(
                    code @ (RateLimited | ClockSkew | UnknownKey | UnknownFile | UnknownDevice | Unauthenticated),
                ),
                _,
            ) => Self::Passing(code),
            (Code::Server(code @ (Quota | NotMember | NotFound)), _) => Self::Final(code),
            // A proxy's way of saying "not now".
            (_, Some(401 | 408 | 429)) => Self::Unknown,
            (Code::Server(code), Some(400..500)) => Self::Final(code),
            _ => Self::Unknown,
        }
    }
}
