//! What each outcome of an attempt means for its message.

use bare_client::engine::Connection;
use bare_protocol::ErrorCode;

use super::numbered;
use crate::rig::{DAY, Fate, MINUTE, SECOND, Tab, World, dm, runtime::now, server_time};

fn waits_between_attempts(tab: &Tab) -> Vec<u64> {
    tab.network.calls("POST messages").windows(2).map(|pair| pair[1].at - pair[0].at).collect()
}

#[test]
fn a_202_makes_it_sent_under_the_accepted_id_and_the_servers_time() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    alice.network.next("POST messages", Fate::Delayed(5 * SECOND));
    let (typed_at, pending) = (server_time(), alice.say(dm("bob"), "hello"));
    world.settle();

    let (sent, received) = (&alice.history(dm("bob"))[0], &bob.history(dm("alice"))[0]);
    assert_eq!((pending.state, sent.state), ("pending", "sent"));
    assert_eq!((sent.id, sent.key, sent.ts), (received.id, pending.key, received.ts));
    assert!(sent.ts >= typed_at + 5 * SECOND);
}

#[test]
fn network_errors_and_5xx_keep_it_pending_and_back_off() {
    for fate in
        [Fate::Lost, Fate::Status(502), Fate::Refused(ErrorCode::Internal), Fate::Refused(ErrorCode::Overloaded)]
    {
        let world = World::new();
        let (alice, bob) = (world.join("alice"), world.join("bob"));
        alice.network.every("POST messages", fate);
        alice.say(dm("bob"), "hello");
        world.run(3 * MINUTE);
        assert_eq!(alice.texts(dm("bob")), ["hello (pending)"]);
        let waits = waits_between_attempts(&alice);
        assert!(waits[..5].is_sorted() && (SECOND..2 * SECOND).contains(&waits[0]), "{waits:?}");
        assert!(waits[5..].iter().all(|wait| (20 * SECOND..31 * SECOND).contains(wait)), "{waits:?}");

        alice.go_online();
        assert!(world.until(|| bob.unread(dm("alice")) == 1) < SECOND, "`online` ends the backoff");
    }
}

#[test]
fn nothing_is_attempted_while_offline() {
    let world = World::new();
    let (alice, _bob) = (world.join("alice"), world.peer("bob"));
    alice.go_offline();
    alice.await_connection(Connection::Offline);
    alice.say(dm("bob"), "hello");
    world.run(MINUTE);
    assert!(alice.network.calls("POST messages").is_empty());
    assert_eq!(alice.reload().texts(dm("bob")), ["hello (pending)"]);
}

#[test]
fn a_429_is_waited_out_and_fails_nothing() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    let texts = numbered("m", 15);
    texts.iter().for_each(|text| drop(alice.say(dm("bob"), text)));
    world.settle();

    assert_eq!(bob.texts(dm("alice")), texts);
    let statuses = alice.network.statuses("POST messages");
    assert!(statuses.contains(&429));
    assert!(!statuses.windows(2).any(|pair| pair == [429, 429]), "a retry came before `Retry-After`");
}

#[test]
fn clock_skew_is_mended_and_tried_again_at_once() {
    for error in [-60 * MINUTE as i64, 60 * MINUTE as i64] {
        let world = World::new();
        let (alice, bob) = (world.join("alice"), world.join("bob"));
        world.settle();
        alice.clock_error.set(error);
        alice.say(dm("bob"), "hello");
        assert!(world.until(|| bob.unread(dm("alice")) == 1) < SECOND);
        assert!(bob.history(dm("alice"))[0].id.time().abs_diff(server_time()) < SECOND);
    }
}

#[test]
fn clock_skew_that_comes_again_backs_off() {
    let world = World::new();
    let (alice, _bob) = (world.join("alice"), world.peer("bob"));
    alice.network.rewrite(|route, reply| {
        if route == "POST messages" { r#"{"error":"clock_skew","now":1000000000000}"#.into() } else { reply }
    });
    alice.network.every("POST messages", Fate::Refused(ErrorCode::ClockSkew));
    alice.say(dm("bob"), "hello");
    world.run(MINUTE);
    let waits = waits_between_attempts(&alice);
    assert!(waits[0] < SECOND && waits[1..].iter().all(|wait| *wait >= SECOND), "{waits:?}");
    assert_eq!(alice.texts(dm("bob")), ["hello (pending)"]);
}

#[test]
fn unknown_device_registers_the_device_and_tries_again() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    world.settle();
    let (registrations, start) = (alice.network.calls("POST devices").len(), now());
    alice.network.next("POST messages", Fate::Refused(ErrorCode::UnknownDevice));
    alice.say(dm("bob"), "hello");
    world.until(|| bob.unread(dm("alice")) == 1);
    assert!(now() - start < SECOND);
    assert_eq!(alice.network.calls("POST devices").len(), registrations + 1);
}

#[test]
fn unauthenticated_keeps_it_pending_until_the_next_sign_in() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    alice.say(dm("bob"), "before");
    world.settle();
    alice.network.silence_streams();
    world.revoke(&alice);
    alice.say(dm("bob"), "after");
    world.run(10 * MINUTE);
    assert_eq!(alice.network.statuses("POST messages"), [202, 401]);
    assert_eq!(alice.texts(dm("bob")), ["before", "after (pending)"]);

    alice.sign_in();
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["before", "after"]);
}

#[test]
fn quota_and_other_refusals_fail_it_with_the_reason_and_hold_up_nothing() {
    for code in [ErrorCode::Quota, ErrorCode::Invalid, ErrorCode::TooLarge, ErrorCode::UnknownUser] {
        let world = World::new();
        let (alice, bob) = (world.join("alice"), world.join("bob"));
        alice.network.next("POST messages", Fate::Refused(code));
        alice.say(dm("bob"), "refused");
        alice.say(dm("bob"), "next");
        world.run(MINUTE);
        assert_eq!(alice.texts(dm("bob")), ["next", "refused (failed)"]);
        assert_eq!(alice.history(dm("bob"))[1].reason, Some(code.as_str()));
        assert_eq!(bob.texts(dm("alice")), ["next"]);
    }
}

#[test]
fn a_failed_message_can_be_retried_or_discarded() {
    let world = World::with(|settings| settings.quota_bytes = 300);
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    let [_, retried, discarded] = ["fits", "retried", "discarded"].map(|text| alice.say(dm("bob"), text));
    world.settle();
    assert_eq!(alice.texts(dm("bob")), ["fits", "retried (failed)", "discarded (failed)"]);

    alice.start_deleting(&discarded).wait().unwrap();
    alice.call(async move |client| client.retry(dm("bob"), retried.key).await).unwrap();
    world.settle();
    assert_eq!(alice.texts(dm("bob")), ["fits", "retried"]);
    assert_eq!(bob.texts(dm("alice")), ["fits", "retried"]);
}

#[test]
fn a_message_to_nobody_fails_as_unknown_user() {
    let world = World::new();
    let alice = world.join("alice");
    alice.say(dm("nobody"), "hello");
    world.settle();
    assert_eq!(alice.history(dm("nobody"))[0].reason, Some("unknown_user"));
}

#[test]
fn one_stuck_chat_does_not_hold_the_others() {
    let world = World::new();
    let (alice, _bob, carol) = (world.join("alice"), world.peer("bob"), world.join("carol"));
    alice.network.every("GET users/bob", Fate::Hung);
    alice.say(dm("bob"), "stuck");
    alice.say(dm("carol"), "free");
    assert!(world.until(|| carol.unread(dm("alice")) == 1) < SECOND);
}

#[test]
fn messages_keep_their_order_when_the_clock_is_set_back_between_them() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    world.settle();
    for (text, minutes) in [("one", 4), ("two", -4), ("three", -9), ("four", 60), ("five", 0)] {
        alice.clock_error.set(minutes * MINUTE as i64);
        alice.say(dm("bob"), text);
        world.settle();
    }
    assert_eq!(bob.texts(dm("alice")), ["one", "two", "three", "four", "five"]);
}

#[test]
fn an_attempt_from_a_year_ahead_whose_outcome_is_unknown_does_not_block_its_chat() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    world.settle();
    alice.clock_error.set(365 * DAY as i64);
    alice.network.next("POST messages", Fate::ReplyHung);
    alice.say(dm("bob"), "one");
    world.run(SECOND);
    let alice = alice.reload();
    alice.say(dm("bob"), "two");
    world.run(10 * SECOND);
    assert_eq!(bob.texts(dm("alice")), ["one", "two"]);
}
