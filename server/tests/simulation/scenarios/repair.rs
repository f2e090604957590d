//! A message that comes before its key is a placeholder, and turns into text in place.

use bare_protocol::{Envelope, Event};
use serde_json::json;

use super::numbered;
use crate::rig::{Fate, MINUTE, Peer, Room, SECOND, Tab, World, dm, fresh_id};

/// Bob is in a room whose newest key he can learn only from the event that is returned.
fn room_with_a_withheld_key(world: &World) -> (Peer, Tab, Room, Event) {
    let (alice, bob, room) = world.pair_in_a_room();
    bob.network.every("GET rooms", Fate::Lost);
    bob.network.rewrite(|_, text| text.replace("event: room", "event: withheld"));
    alice.change_members(room, &[], &[]).unwrap();
    world.run(SECOND);
    bob.network.rewrite(|_, text| text);
    (world.peer("alice"), bob, room, Event::Room(world.login("bob").room(room.id).unwrap()))
}

#[test]
fn a_placeholder_turns_into_text_in_place_with_no_second_unread() {
    for (reloads, reads) in [(false, false), (false, true), (true, false), (true, true)] {
        let world = World::new();
        let (alice, bob, room, key) = room_with_a_withheld_key(&world);
        let id = alice.say(room.chat, "hello").id;
        world.settle();
        assert_eq!((bob.texts(room.chat), bob.unread(room.chat)), (vec!["(unreadable)".into()], 1));
        if reads {
            bob.mark_read(room.chat);
        }
        let bob = if reloads { bob.reload() } else { bob };
        let timeline = bob.watch(room.chat);
        world.run(SECOND);
        bob.network.inject(&[key]);
        world.settle();

        let last = timeline.messages.borrow().last().cloned().unwrap();
        assert_eq!((last.id, last.text.as_deref()), (id, Some("hello")));
        assert_eq!(bob.unread(room.chat), u32::from(!reads));
    }
}

#[test]
fn a_message_and_its_key_may_come_in_one_batch_in_either_order() {
    for key_first in [true, false] {
        let world = World::new();
        let (alice, bob, room, key) = room_with_a_withheld_key(&world);
        let message = Event::Msg(alice.seal(room.chat, fresh_id(), r#"{"t":"hello"}"#).unwrap());
        bob.network.inject(&if key_first { [key, message] } else { [message, key] });
        world.settle();
        assert_eq!((bob.texts(room.chat), bob.unread(room.chat)), (vec!["hello".into()], 1));
        assert_eq!(*bob.screen.announced.borrow(), ["hello"]);
    }
}

#[test]
fn a_first_message_whose_look_up_fails_is_repaired_and_holds_up_no_other_chat() {
    for fate in [Fate::Hung, Fate::Status(500)] {
        let world = World::new();
        let (alice, carol, bob) = (world.peer("alice"), world.peer("carol"), world.join("bob"));
        bob.network.every("GET users/alice", fate);
        alice.say(dm("bob"), "held up");
        carol.say(dm("bob"), "free");
        assert!(world.until(|| bob.unread(dm("carol")) == 1) < SECOND);
        world.run(MINUTE);
        assert_eq!((bob.texts(dm("alice")), bob.queue()), (vec!["(unreadable)".into()], 0));

        bob.network.mend();
        world.settle();
        assert_eq!((bob.texts(dm("alice")), bob.unread(dm("alice"))), (vec!["held up".into()], 1));
    }
}

#[test]
fn a_repaired_message_that_turns_out_to_be_a_retry_goes_with_its_unread_count() {
    let world = World::new();
    let (alice, bob, room, key) = room_with_a_withheld_key(&world);
    let first = alice.say(room.chat, "hello").id;
    world.run(SECOND);
    alice.post(&alice.seal(room.chat, fresh_id(), &json!({ "t": "hello", "o": first }).to_string()).unwrap());
    world.settle();
    assert_eq!(bob.unread(room.chat), 2);
    bob.network.inject(&[key]);
    world.settle();
    assert_eq!((bob.texts(room.chat), bob.unread(room.chat)), (vec!["hello".into()], 1));
}

#[test]
fn a_long_repair_goes_on_after_a_crash_and_steps_over_garbage() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (alice, bob, room, key) = room_with_a_withheld_key(&world);
    let mut texts = numbered("m", 600);
    let garbage = alice.seal(room.chat, fresh_id(), "{}").unwrap();
    alice.post(&Envelope { ct: vec![0; 32].try_into().unwrap(), ..garbage });
    for text in &texts {
        world.run(1);
        alice.say(room.chat, text);
    }
    world.settle();
    bob.network.inject(&[key]);
    world.until(|| !bob.screen.announced.borrow().is_empty());
    assert!(bob.screen.announced.borrow().len() < texts.len());
    let bob = bob.reload();
    world.settle();

    texts.insert(0, "(unreadable)".into());
    assert_eq!((bob.texts(room.chat), bob.unread(room.chat)), (texts, 601));
}
