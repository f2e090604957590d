//! What is read on one device is read on the account's others.

use bare_protocol::api::SendMessage;
use serde_json::json;

use super::numbered;
use crate::rig::{DAY, Fate, MINUTE, Peer, SECOND, Tab, World, dm, fresh_id, runtime::now, server_time};

/// Alice, and two devices of Bob's that each have one unread message from her.
fn two_devices(world: &World) -> (Peer, Tab, Tab) {
    let (alice, phone, laptop) = (world.peer("alice"), world.join("bob"), world.join("bob"));
    alice.say(dm("bob"), "hello");
    world.settle();
    assert_eq!([phone.unread(dm("alice")), laptop.unread(dm("alice"))], [1, 1]);
    (alice, phone, laptop)
}

/// When each quiet message left.
fn markers(tab: &Tab) -> Vec<u64> {
    let calls = tab.network.calls("POST messages").into_iter();
    calls.filter(|call| serde_json::from_str::<SendMessage>(call.body()).unwrap().quiet).map(|call| call.at).collect()
}

#[test]
fn the_first_marker_goes_promptly_and_the_rest_at_most_every_10_seconds() {
    let world = World::new();
    let (alice, phone, laptop) = two_devices(&world);
    phone.mark_read(dm("alice"));
    assert!(world.until(|| laptop.unread(dm("alice")) == 0) < SECOND);
    for text in numbered("m", 22) {
        alice.say(dm("bob"), &text);
        world.run(2 * SECOND);
        phone.mark_read(dm("alice"));
    }
    assert!(world.until(|| laptop.unread(dm("alice")) == 0) < 11 * SECOND);
    world.run(MINUTE);
    let times = markers(&phone);
    assert!(times.len() == 6 && times.is_sorted_by(|a, b| a + 10 * SECOND <= *b), "{times:?}");
    assert_eq!(markers(&laptop), [0; 0]);
}

#[test]
fn markers_show_in_no_chat_and_are_not_kept() {
    let world = World::new();
    let (_, phone, laptop) = two_devices(&world);
    phone.mark_read(dm("alice"));
    world.settle();
    for tab in [phone, laptop] {
        assert_eq!((tab.screen.order.borrow().clone(), tab.unread(dm("alice"))), (vec![dm("alice")], 0));
        assert!(tab.history(dm("bob")).is_empty() && !tab.disk.holds(br#""read""#));
    }
}

#[test]
fn markers_hold_up_nothing_that_is_typed_at_the_rate_limit() {
    let time_to_send = |reads: bool| {
        let world = World::new();
        let (alice, phone, _laptop) = two_devices(&world);
        numbered("m", 40).iter().for_each(|text| drop(phone.say(dm("bob"), text)));
        let start = now();
        while phone.chats().iter().any(|chat| chat.pending > 0) {
            alice.say(dm("bob"), "more");
            world.run(2 * SECOND);
            if reads {
                phone.mark_read(dm("alice"));
            }
        }
        assert_eq!(markers(&phone).len() >= 5, reads);
        now() - start
    };
    // Each marker that drew on the same bucket would cost two seconds.
    assert!(time_to_send(true) < time_to_send(false) + 3 * SECOND);
}

#[test]
fn a_marker_that_hangs_holds_up_no_message_to_oneself_and_goes_again() {
    let world = World::new();
    let (_, phone, laptop) = two_devices(&world);
    phone.network.next("POST messages", Fate::Hung);
    phone.mark_read(dm("alice"));
    world.run(100);
    phone.say(dm("bob"), "milk");
    assert!(world.until(|| laptop.last(dm("bob")).is_some()) < SECOND);
    assert_eq!(laptop.unread(dm("alice")), 1);
    world.until(|| laptop.unread(dm("alice")) == 0);
}

#[test]
fn what_was_read_offline_is_told_after_a_reload_and_later_messages_stay_unread() {
    let world = World::new();
    let (alice, phone, laptop) = two_devices(&world);
    phone.go_offline();
    phone.mark_read(dm("alice"));
    let later = alice.say(dm("bob"), "later").id;
    world.run(10 * MINUTE);
    phone.clock_error.set(DAY as i64);
    let phone = phone.reload();
    phone.go_online();
    world.settle();
    for tab in [phone, laptop] {
        let chat = &tab.screen.chats.borrow()[&dm("alice")];
        assert_eq!((chat.unread, chat.unread_from), (1, Some(later)));
    }
}

#[test]
fn a_marker_counts_for_a_message_that_is_stored_after_it() {
    let world = World::new();
    let (alice, phone, laptop) = (world.peer("alice"), world.join("bob"), world.join("bob"));
    laptop.network.every("GET users/alice", Fate::Delayed(2 * SECOND));
    alice.say(dm("bob"), "hello");
    world.until(|| phone.unread(dm("alice")) == 1);
    phone.mark_read(dm("alice"));
    world.run(SECOND);
    assert!(laptop.history(dm("alice")).is_empty());
    world.settle();
    assert_eq!((laptop.texts(dm("alice")), laptop.unread(dm("alice"))), (vec!["hello".into()], 0));
}

#[test]
fn a_time_far_ahead_on_one_message_hides_no_later_one() {
    let world = World::new();
    let (alice, phone, laptop) = two_devices(&world);
    phone.network.rewrite(|_, text| text.replace(r#""ts":18"#, r#""ts":98"#));
    alice.say(dm("bob"), "misdated");
    world.settle();
    phone.network.mend();
    assert!(phone.find(dm("alice"), "misdated").ts > server_time() + DAY);
    for text in numbered("m", 2) {
        phone.mark_read(dm("alice"));
        world.settle();
        assert_eq!(laptop.unread(dm("alice")), 0);
        alice.say(dm("bob"), &text);
        world.settle();
        assert_eq!(laptop.unread(dm("alice")), 1);
    }
}

#[test]
fn nobody_else_marks_a_chat_read_or_asks_for_history() {
    let world = World::new();
    let ((alice, phone, _), own) = (two_devices(&world), world.peer("bob"));
    let read = json!({ "t": "", "k": "read", "x": [{ "chat": dm("alice"), "ts": server_time() }] });
    let history = json!({ "t": "", "k": "history", "x": "BAQEBAQEBAQEBAQEBAQEBA" });
    assert_eq!(own.request("PUT", "transfers/BAQEBAQEBAQEBAQEBAQEBA", json!(null)).0, 204);
    for (from, to) in [(&alice, dm("bob")), (&own, dm("alice"))] {
        for note in [&read, &history] {
            assert_eq!(from.post(&from.seal(to, fresh_id(), &note.to_string()).unwrap()), 202);
        }
    }
    world.settle();
    assert_eq!((phone.unread(dm("alice")), phone.transfer_state()), (1, "none"));

    [read, history].iter().for_each(|note| _ = own.post(&own.seal(dm("bob"), fresh_id(), &note.to_string()).unwrap()));
    world.settle();
    assert_eq!((phone.unread(dm("alice")), phone.transfer_state()), (0, "asked"));
}
