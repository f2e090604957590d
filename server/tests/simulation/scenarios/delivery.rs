//! A message that got its 202 appears once, whatever happens around it.

use bare_protocol::{Envelope, Event};

use super::numbered;
use crate::rig::{
    Fate, HOUR, MINUTE, SECOND, World, dm, fresh_id, nick,
    runtime::{self, between, pick},
};

#[test]
fn a_send_whose_reply_is_lost_is_shown_once() {
    let world = World::new();
    let (alice, alices_other, bob) = (world.join("alice"), world.join("alice"), world.join("bob"));
    alice.network.next("POST messages", Fate::ReplyLost);
    alice.say(dm("bob"), "hello");
    world.run(SECOND / 2);
    alice.go_offline();
    world.run(5 * SECOND);
    alice.go_online();
    world.settle();

    assert_eq!(alice.network.statuses("POST messages"), [202, 202]);
    assert_eq!(alice.texts(dm("bob")), ["hello"]);
    assert_eq!(alices_other.texts(dm("bob")), ["hello"]);
    assert_eq!(bob.texts(dm("alice")), ["hello"]);
    assert_eq!(bob.unread(dm("alice")), 1);
}

#[test]
fn a_send_whose_reply_is_lost_is_shown_once_after_ten_minutes_and_a_reload() {
    let world = World::new();
    let (alice, bob, bobs_other) = (world.join("alice"), world.join("bob"), world.join("bob"));
    bobs_other.crash();
    alice.network.next("POST messages", Fate::ReplyHung);
    alice.say(dm("bob"), "hello");
    world.run(10 * SECOND);
    alice.crash();
    world.run(10 * MINUTE);
    let (alice, bobs_other) = (alice.open_tab(), bobs_other.open_tab());
    world.settle();

    assert_eq!(world.relay.ledger.accepted_ids().len(), 2);
    assert_eq!(alice.texts(dm("bob")), ["hello"]);
    for bob in [bob, bobs_other] {
        assert_eq!(bob.texts(dm("alice")), ["hello"]);
        assert_eq!(bob.unread(dm("alice")), 1);
    }
}

#[test]
fn a_page_that_dies_at_any_step_of_receiving_has_each_message_once() {
    for effects in 0.. {
        let world = World::new();
        let (alice, bob) = (world.peer("alice"), world.join("bob"));
        world.settle();
        bob.crash_after(effects);
        alice.say(dm("bob"), "one");
        world.run(SECOND);
        alice.say(dm("bob"), "two");
        world.until(|| bob.is_dead() || !bob.network.calls("POST ack").is_empty());
        let died_after_the_ack_left = !bob.is_dead();
        let bob = bob.reload();
        world.settle();

        assert_eq!(bob.texts(dm("alice")), ["one", "two"]);
        assert_eq!((bob.unread(dm("alice")), bob.queue()), (2, 0));
        if died_after_the_ack_left {
            return assert!(effects > 5);
        }
    }
}

#[test]
fn a_page_that_dies_at_any_step_of_sending_sends_what_it_stored_once() {
    for effects in 0.. {
        let world = World::new();
        let (alice, bob) = (world.join("alice"), world.join("bob"));
        world.settle();
        alice.crash_after(effects);
        alice.start_saying(dm("bob"), "hello");
        world.run(SECOND);
        let (survived, was_stored) = (!alice.is_dead(), !alice.chats().is_empty());
        let alice = alice.reload();
        world.settle();

        let expected = if was_stored { &["hello"][..] } else { &[] };
        assert_eq!(alice.texts(dm("bob")), expected);
        assert_eq!(bob.texts(dm("alice")), expected);
        if survived {
            return assert!(was_stored && effects > 5);
        }
    }
}

#[test]
fn forty_messages_written_offline_go_out_in_order_an_hour_later() {
    let world = World::new();
    let (alice, bob, carol) = (world.join("alice"), world.join("bob"), world.join("carol"));
    alice.go_offline();
    let (to_bob, to_carol) = (numbered("b", 20), numbered("c", 20));
    for (for_bob, for_carol) in to_bob.iter().zip(&to_carol) {
        alice.say(dm("bob"), for_bob);
        alice.say(dm("carol"), for_carol);
    }
    alice.crash();
    world.run(HOUR);
    alice.go_online();
    let alice = alice.open_tab();
    world.settle();

    assert!(alice.network.statuses("POST messages").contains(&429));
    assert_eq!((&alice.texts(dm("bob")), &alice.texts(dm("carol"))), (&to_bob, &to_carol));
    assert_eq!((bob.texts(dm("alice")), carol.texts(dm("alice"))), (to_bob, to_carol));
}

#[test]
fn a_send_that_fails_or_hangs_is_not_overtaken_and_does_not_stop_receiving() {
    for fate in [Fate::Status(500), Fate::Hung] {
        let world = World::new();
        let (alice, bob) = (world.join("alice"), world.join("bob"));
        alice.network.next("POST messages", fate);
        alice.say(dm("bob"), "first");
        alice.say(dm("bob"), "second");
        bob.say(dm("alice"), "meanwhile");
        world.until(|| alice.unread(dm("bob")) == 1);
        assert_eq!(alice.texts(dm("bob")), ["meanwhile", "first (pending)", "second (pending)"]);
        world.settle();

        let mut from_alice = bob.texts(dm("alice"));
        from_alice.retain(|text| text != "meanwhile");
        assert_eq!(from_alice, ["first", "second"]);
        assert_eq!(alice.network.calls("GET events").len(), 1);
    }
}

#[test]
fn the_queue_drains_though_an_ack_fails_while_the_stream_stays_up() {
    for fate in [Fate::Lost, Fate::Hung, Fate::Status(500), Fate::Status(429)] {
        let world = World::new();
        let (alice, bob) = (world.peer("alice"), world.join("bob"));
        bob.network.next("POST ack", fate);
        alice.say(dm("bob"), "hello");
        world.run(30 * SECOND);
        assert_eq!(bob.queue(), 1);
        world.run(MINUTE);
        assert_eq!(bob.queue(), 0);
        assert_eq!(bob.texts(dm("alice")), ["hello"]);
    }
}

#[test]
fn a_message_survives_the_server_being_killed_straight_after_its_202() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    bob.network.silence_streams();
    alice.say(dm("bob"), "hello");
    world.until(|| alice.network.statuses("POST messages") == [202]);
    world.relay.kill();
    world.run(10 * SECOND);
    assert!(bob.texts(dm("alice")).is_empty());
    world.relay.start();
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["hello"]);
}

#[test]
fn an_answer_follows_its_question_though_the_clocks_are_eight_minutes_apart() {
    // The second time, Alice cannot learn the server's clock, so her id really is four minutes ahead.
    for config in [Fate::Delivered, Fate::Lost] {
        let world = World::new();
        let [alice, bob] = [("alice", 4, config), ("bob", -4, Fate::Delivered)].map(|(name, minutes, config)| {
            let device = world.device(name);
            device.clock_error.set(minutes * MINUTE as i64);
            device.network.every("GET config", config);
            let tab = device.open_tab();
            tab.sign_in();
            tab
        });
        let bobs_other = world.join("bob");
        alice.say(dm("bob"), "question");
        world.settle();
        alice.mark_read(dm("bob"));
        bob.say(dm("alice"), "answer");
        world.settle();

        assert_eq!(alice.texts(dm("bob")), ["question", "answer"], "with the clock's request {config:?}");
        assert_eq!(bob.texts(dm("alice")), ["question", "answer"]);
        assert_eq!(bobs_other.texts(dm("alice")), ["question", "answer"]);
        assert_eq!(alice.unread(dm("bob")), 1);
    }
}

/// Each commit is also checked against a recount.
#[test]
fn unread_counts_and_deletions_hold_through_any_order_of_events() {
    for seed in 0..10 {
        runtime::start(seed, true);
        let world = World::on_this_runtime(|settings| settings.rate_limits = false);
        let (alice, bobs_other, mut bob) = (world.peer("alice"), world.peer("bob"), world.join("bob"));
        let (mut sent, mut shown, mut unread) = (Vec::<Envelope>::new(), Vec::new(), Vec::new());
        for step in 0..40 {
            let text = format!("m{step}");
            match between(0..=7) {
                0 => {
                    let id = sent.push_mut(alice.say(dm("bob"), &text)).id;
                    shown.push(id);
                    unread.push(id);
                }
                1 => {
                    let unreadable = sent.push_mut(alice.seal(dm("bob"), fresh_id(), "garbage").unwrap());
                    alice.post(unreadable);
                    shown.push(unreadable.id);
                    unread.push(unreadable.id);
                }
                2 => _ = alice.post(&alice.seal(dm("bob"), fresh_id(), r#"{"t":"","k":"unknown"}"#).unwrap()),
                3 => shown.push(sent.push_mut(bobs_other.say(dm("alice"), &text)).id),
                4 => bob.network.inject(&Vec::from_iter(pick(&sent).map(Event::Msg))),
                5 => {
                    let Some(message) = pick(&bob.history(dm("alice"))) else { continue };
                    bob.start_deleting(&message).wait().unwrap();
                    [&mut shown, &mut unread].into_iter().for_each(|ids| ids.retain(|id| *id != message.id));
                }
                6 => bob = bob.reload(),
                _ => {
                    bob.mark_read(dm("alice"));
                    unread.clear();
                }
            }
            world.run(SECOND);
            assert_eq!(bob.unread(dm("alice")) as usize, unread.len());
        }
        assert_eq!(bob.history(dm("alice")).iter().map(|message| message.id).collect::<Vec<_>>(), shown);
    }
}

#[test]
fn a_message_to_oneself_is_on_each_device_once_and_is_not_unread() {
    let world = World::new();
    let (here, there) = (world.join("alice"), world.join("alice"));
    here.say(dm("alice"), "note");
    world.settle();
    for tab in [here, there] {
        assert_eq!((tab.texts(dm("alice")), tab.unread(dm("alice"))), (vec!["note".into()], 0));
    }
}

#[test]
fn a_blocked_sender_sees_a_sent_message_that_never_arrives() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    bob.call(async |client| client.set_blocked(nick("alice"), true).await).unwrap();
    alice.say(dm("bob"), "hello");
    world.settle();
    assert_eq!(alice.texts(dm("bob")), ["hello"]);
    assert!(bob.chats().is_empty());
}

#[test]
fn a_malformed_envelope_is_acknowledged_and_blocks_nothing() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    bob.network.inject_text(
        "event: msg\ndata: {\"id\":\"nonsense\"}\n\nevent: msg\ndata: [\n\nevent: new\ndata: 1\n\n".into(),
    );
    alice.say(dm("bob"), "hello");
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["hello"]);
    assert!(bob.network.calls("POST ack")[0].body().contains("nonsense"));
}
