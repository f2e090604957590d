//! ADR-017: which id an attempt gets, and what each reply means.

use bare_client::{
    Code, Error,
    engine::adr017_attempts::{Plan, Setback, next_id, plan},
    model::{Attempt, Chat, Outgoing},
};
use bare_protocol::{Bytes, ErrorBody, ErrorCode, KeyId, MessageId};

use crate::{
    case,
    rig::{NOW, dm, id, text},
};

fn message(attempt: Option<(MessageId, bool)>) -> Outgoing {
    let ct = || vec![0; 16].try_into().unwrap();
    let attempt = attempt.map(|(id, refused)| Attempt {
        id,
        key_id: KeyId::Dm,
        iv: Bytes([0; 12]),
        ct: ct(),
        refused,
        follows: 0,
    });
    Outgoing { place: 0, key: id(0), written_at: NOW, content: text("hi"), attempt, failure: None }
}

fn chat(newest: MessageId, last_attempt: u64) -> Chat {
    Chat { newest, last_attempt, ..Chat::new(dm("bob")) }
}

fn planned(message: &Outgoing, chat: &Chat, now: u64) -> &'static str {
    match plan(message, chat, now, [9; 10]) {
        Plan::Repeat(_) => "repeat",
        Plan::Seal(id) if id == message.key => "key",
        Plan::Seal(id) => {
            assert_eq!(id, next_id(chat, now, [9; 10]));
            "fresh"
        }
    }
}

fn refusal(status: u16, code: Option<ErrorCode>) -> Setback {
    let body = code.map(|error| ErrorBody { error, message: String::new(), field: None, now: None });
    Setback::of(&Error::refused(status, None, body))
}

#[case]
async fn rule_17_6_the_first_attempt_uses_the_key_only_while_it_is_new_and_last() {
    let (first, empty) = (message(None), Chat::new(dm("bob")));
    assert_eq!(planned(&first, &empty, NOW + 9999), "key");
    assert_eq!(planned(&first, &empty, NOW + 10_000), "fresh");
    assert_eq!(planned(&first, &empty, NOW - 300_000), "key");
    assert_eq!(planned(&first, &empty, NOW - 300_001), "fresh", "written while the clock was fast");
    assert_eq!(planned(&first, &chat(id(1), 0), NOW + 2), "fresh");
    assert_eq!(planned(&first, &chat(id(0), 0), NOW), "fresh", "another message has taken it as its id");
    assert_eq!(planned(&first, &chat(MessageId::MIN, NOW), NOW), "fresh");
}

#[case]
async fn rule_17_6_a_retry_gets_a_fresh_id_unless_the_server_may_have_the_last() {
    let empty = Chat::new(dm("bob"));
    assert_eq!(planned(&message(Some((id(0), false))), &empty, NOW + 239_999), "repeat");
    assert_eq!(planned(&message(Some((id(0), false))), &empty, NOW + 240_000), "fresh");
    assert_eq!(planned(&message(Some((id(0), true))), &empty, NOW + 1), "fresh");
}

#[case]
async fn an_id_follows_the_chat_but_stays_within_what_the_server_takes() {
    let lead = |newest, last_attempt| next_id(&chat(newest, last_attempt), NOW, [0; 10]).time() - NOW;
    assert_eq!(lead(MessageId::MIN, 0), 0);
    assert_eq!(lead(id(240_000), 0), 240_001);
    assert_eq!(lead(id(299_000), 0), 270_000);
    assert_eq!(lead(MessageId::MAX, NOW + 270_000), 270_001, "one's own messages keep their order at the limit");
    assert_eq!(lead(MessageId::MIN, NOW + 900_000), 900_001, "and when the clock is set back");
}

#[case]
async fn each_reply_has_the_documented_meaning() {
    use ErrorCode::*;
    for code in [RateLimited, ClockSkew, UnknownKey, UnknownDevice, Unauthenticated] {
        assert_eq!(refusal(code.status(), Some(code)), Setback::Passing(code));
    }
    for code in [Quota, UnknownUser, NotMember, TooLarge, Invalid] {
        assert_eq!(refusal(code.status(), Some(code)), Setback::Final(code));
    }
    for (status, code) in [(500, Some(Internal)), (503, Some(Overloaded)), (502, None), (429, None), (401, None)] {
        assert_eq!(refusal(status, code), Setback::Unknown);
    }
    assert_eq!(refusal(413, None), Setback::Final(TooLarge));
    assert_eq!(Setback::of(&Code::Network.into()), Setback::Unknown);
}
