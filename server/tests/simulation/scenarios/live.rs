//! A live message, which is shown once its envelope is on disk and before it is filed.

use bare_protocol::MessageId;

use crate::rig::{Peer, SECOND, Tab, World, at_once, dm, fresh_id};

/// Alice has written once, so Bob's device has their chat.
fn acquainted(world: &World) -> (Peer, Tab) {
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    alice.say(dm("bob"), "older");
    world.settle();
    (alice, bob)
}

fn shown_unread(tab: &Tab) -> u32 {
    tab.screen.chats.borrow()[&dm("alice")].unread
}

fn is_written_ahead(tab: &Tab) -> bool {
    !at_once(tab.disk.inspect().unwrap().ahead()).unwrap().is_empty()
}

#[test]
fn what_a_page_showed_before_it_died_is_there_once_even_offline() {
    let mut died_in_between = false;
    for effects in 0..4 {
        let world = World::new();
        let (alice, bob) = acquainted(&world);
        bob.crash_after(effects);
        alice.say(dm("bob"), "live");
        world.run(SECOND);
        let was_shown = shown_unread(&bob) == 2;
        died_in_between |= was_shown && is_written_ahead(&bob);

        bob.go_offline();
        let bob = bob.reload();
        world.run(SECOND);
        assert!(!was_shown || bob.texts(dm("alice")) == ["older", "live"]);
        bob.go_online();
        world.settle();
        assert_eq!(bob.texts(dm("alice")), ["older", "live"]);
        assert_eq!((shown_unread(&bob), bob.queue(), is_written_ahead(&bob)), (2, 0, false));
    }
    assert!(died_in_between);
}

#[test]
fn what_is_shown_early_is_acknowledged_and_announced_only_once_it_is_filed() {
    let world = World::new();
    let (alice, bob) = acquainted(&world);
    bob.disk.slowness.set(50);
    alice.say(dm("bob"), "live");
    world.until(|| shown_unread(&bob) == 2);
    bob.disk.aborts.set(100);
    world.run(10 * SECOND);
    assert_eq!((bob.queue(), shown_unread(&bob)), (1, 1), "nor does it stay in view while no call can find it");
    assert_eq!(*bob.screen.announced.borrow(), ["older"]);

    bob.disk.aborts.set(0);
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["older", "live"]);
    assert_eq!((shown_unread(&bob), bob.queue()), (2, 0));
    assert_eq!(*bob.screen.announced.borrow(), ["older", "live"]);
}

#[test]
fn rule_34_5_a_message_whose_key_was_used_up_beforehand_is_not_shown_for_a_moment() {
    let world = World::new();
    let (alice, bob) = acquainted(&world);
    let key = MessageId::new(fresh_id().time() + 60 * SECOND, [1; 10]);
    for (id, plaintext) in [(fresh_id(), format!(r#"{{"t":"first","o":"{key}"}}"#)), (key, r#"{"t":"second"}"#.into())]
    {
        assert_eq!(alice.post(&alice.seal(dm("bob"), id, &plaintext).unwrap()), 202);
        world.until(|| {
            assert!(shown_unread(&bob) <= 2);
            bob.queue() == 0
        });
    }
    assert_eq!(bob.texts(dm("alice")), ["older", "first"]);
    assert_eq!((shown_unread(&bob), is_written_ahead(&bob)), (2, false));
}

#[test]
fn an_envelope_that_an_earlier_device_wrote_ahead_is_dropped() {
    let world = World::new();
    let (alice, bob) = acquainted(&world);
    let (device, envelope) =
        (world.join("carol").account().unwrap().device, alice.seal(dm("bob"), fresh_id(), r#"{"t":"x"}"#));
    at_once(at_once(bob.disk.store().write_ahead(device, &envelope.unwrap())).unwrap()).unwrap();
    let bob = bob.reload();
    world.settle();
    assert_eq!((bob.texts(dm("alice")), is_written_ahead(&bob)), (vec!["older".into()], false));
}

#[test]
fn rule_34_1_a_retry_that_is_delivered_again_after_a_reload_is_not_written_ahead() {
    let world = World::new();
    let (alice, bob) = acquainted(&world);
    let key = bob.last(dm("alice")).unwrap().key;
    let retry = alice.seal(dm("bob"), fresh_id(), &format!(r#"{{"t":"older","o":"{key}"}}"#)).unwrap();
    alice.post(&retry);
    world.settle();
    let bob = bob.reload();
    world.settle();

    let commits = bob.disk.commits.get();
    alice.post(&retry);
    world.settle();
    assert_eq!((bob.disk.commits.get(), bob.queue()), (commits, 0));
}

#[test]
fn nothing_of_a_message_stays_when_another_tab_empties_the_database_as_it_arrives() {
    for wait in 0..12 {
        let world = World::new();
        let (alice, bob) = acquainted(&world);
        bob.disk.slowness.set(3);
        let id = alice.say(dm("bob"), "for bob").id;
        world.run(wait);
        bob.disk.audit.forget();
        at_once(bob.disk.store().erase()).unwrap();
        world.run(SECOND);
        assert!(!bob.disk.holds(id.to_string().as_bytes()) && !bob.disk.holds(b"for bob"), "{wait}");
    }
}
