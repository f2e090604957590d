//! A database that fails.

use bare_client::Code;

use crate::rig::{MINUTE, Peer, SECOND, Tab, World, dm, keys_of};

fn problem(tab: &Tab) -> Option<String> {
    tab.status().problem.as_ref().map(|problem| problem.code.clone())
}

#[test]
fn an_aborted_write_is_not_acknowledged_and_its_messages_arrive_once_there_is_room() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    alice.say(dm("bob"), "before");
    world.settle();
    bob.disk.aborts.set(100);
    alice.say(dm("bob"), "during");
    world.run(5 * MINUTE);
    assert_eq!((bob.network.calls("POST ack").len(), bob.queue(), bob.unread(dm("alice"))), (1, 1, 1));
    assert_eq!(problem(&bob).as_deref(), Some("storage_full"));

    bob.disk.aborts.set(0);
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["before", "during"]);
    assert_eq!((bob.unread(dm("alice")), problem(&bob)), (2, None));
    assert_eq!(*bob.screen.announced.borrow(), ["before", "during"]);
}

#[test]
fn a_database_that_is_unavailable_for_a_while_loses_nothing() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    bob.disk.refusals.set(100);
    alice.say(dm("bob"), "hello");
    world.run(MINUTE);
    assert_eq!(problem(&bob).as_deref(), Some("storage_unavailable"));
    bob.disk.refusals.set(0);
    world.settle();
    assert_eq!((bob.texts(dm("alice")), problem(&bob)), (vec!["hello".into()], None));
}

#[test]
fn a_message_that_cannot_be_stored_is_refused_and_never_sent() {
    let world = World::new();
    let (alice, _bob) = (world.join("alice"), world.peer("bob"));
    alice.disk.aborts.set(100);
    assert_eq!(alice.start_saying(dm("bob"), "hello").wait().unwrap_err().code, Code::StorageFull);
    alice.disk.aborts.set(0);
    world.settle();
    assert!(alice.texts(dm("bob")).is_empty() && alice.network.calls("POST messages").is_empty());
}

#[test]
fn a_202_that_cannot_be_recorded_ends_as_one_sent_message() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    alice.say(dm("bob"), "hello");
    world.until(|| alice.network.statuses("POST messages") == [202]);
    alice.disk.aborts.set(100);
    world.run(10 * MINUTE);
    alice.disk.aborts.set(0);
    world.settle();
    assert_eq!(alice.texts(dm("bob")), ["hello"]);
    assert_eq!(bob.texts(dm("alice")), ["hello"]);
}

#[test]
fn a_full_server_disk_gives_no_202_and_the_message_goes_once_there_is_room() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    world.relay.disk.refuse_writes(true);
    alice.say(dm("bob"), "hello");
    world.run(10 * SECOND);
    assert_eq!(alice.texts(dm("bob")), ["hello (pending)"]);
    assert!(bob.chats().is_empty());
    world.relay.disk.refuse_writes(false);
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["hello"]);
}

#[test]
fn a_batch_that_is_being_opened_is_not_stored_for_an_account_that_signs_in_meanwhile() {
    for wait in (0..800).step_by(50) {
        let world = World::with(|settings| settings.rate_limits = false);
        let (alice, bob, carol) = (world.peer("alice"), world.join("bob"), world.peer("carol").nick);
        bob.go_offline();
        (0..200).for_each(|n| _ = alice.say(dm("bob"), &format!("{n} for bob {}", "long ".repeat(300))));
        bob.busyness.set(60);
        bob.go_online();
        world.run(wait);

        let token = Peer::log_in(&bob.relay, carol).unwrap();
        bob.call(async move |client| client.enter(carol, &keys_of(carol), token, true).await).unwrap();
        world.run(SECOND);
        assert!(!bob.disk.holds(b"for bob"), "{wait}");
    }
}
