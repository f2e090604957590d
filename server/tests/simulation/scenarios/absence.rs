//! Coming back after a long time, or to a long queue.

use bare_client::engine::Connection;

use crate::rig::{DAY, SECOND, World, dm};

#[test]
fn a_slow_reader_takes_a_backlog_in_slices_while_more_keeps_coming() {
    take_a_backlog(3000, 4000);
}

#[test]
#[ignore = "long"]
fn a_slow_reader_takes_a_backlog_of_100_000() {
    take_a_backlog(100_000, 20);
}

fn take_a_backlog(count: usize, text_bytes: usize) {
    let world = World::with(|settings| settings.rate_limits = false);
    let (alice, carol, bob) = (world.peer("alice"), world.peer("carol"), world.join("bob"));
    bob.crash();
    (0..count).for_each(|number| drop(alice.say(dm("bob"), &format!("{number:text_bytes$}"))));
    bob.disk.slowness.set(2 * SECOND);
    let bob = bob.open_tab();
    world.until(|| bob.unread(dm("alice")) > 0);

    assert_eq!(bob.connection(), Connection::Syncing);
    bob.say(dm("carol"), "written meanwhile");
    assert!(bob.unread(dm("alice")) < count as u32, "the composer waits for the whole backlog");
    let mut live = Vec::new();
    while bob.connection() != Connection::Online {
        carol.say(dm("bob"), live.push_mut(format!("live {}", live.len())));
        world.run(SECOND);
    }
    // What came before Alice's key had been stored is yet to be repaired.
    bob.disk.slowness.set(0);
    world.settle();

    let (statuses, envelope_bytes) = (bob.screen.statuses.borrow().clone(), text_bytes + 160);
    let stored: Vec<_> = statuses.iter().filter_map(|status| Some(status.backlog?.done)).collect();
    let largest_batch = stored.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).max().unwrap();
    assert!(largest_batch * envelope_bytes < 5 << 20, "{largest_batch} envelopes were held at once");
    assert_eq!((bob.unread(dm("alice")), bob.unread(dm("carol"))), (count as u32, live.len() as u32));
    assert_eq!(bob.queue(), 0);
}

#[test]
fn a_device_that_returns_after_91_days_keeps_its_history_and_says_that_messages_may_be_missing() {
    let world = World::new();
    let bob = world.join("bob");
    world.peer("alice").say(dm("bob"), "old");
    world.settle();
    bob.crash();
    world.skip(91 * DAY);
    let bob = bob.open_tab();
    bob.await_connection(Connection::SignedOut);
    assert_eq!(bob.texts(dm("alice")), ["old"]);

    bob.sign_in();
    world.peer("alice").say(dm("bob"), "new");
    world.settle();
    assert_eq!(bob.network.statuses("POST devices").iter().filter(|status| **status == 201).count(), 2);
    assert!(bob.status().messages_may_be_missing);
    assert_eq!(bob.texts(dm("alice")), ["old", "new"]);
}

#[test]
fn a_device_that_returns_after_29_days_has_missed_nothing() {
    let world = World::new();
    let bob = world.join("bob");
    world.settle();
    bob.crash();
    world.peer("alice").say(dm("bob"), "hello");
    world.skip(29 * DAY);
    let bob = bob.open_tab();
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["hello"]);
    assert!(!bob.status().messages_may_be_missing);
}

#[test]
fn mail_sent_after_a_sign_out_or_an_erasure_arrives_at_the_next_sign_in() {
    for signs_out in [true, false] {
        let world = World::new();
        let (alice, bob) = (world.join("alice"), world.join("bob"));
        let before = bob.account().unwrap();
        if signs_out {
            bob.call(async |client| client.sign_out(false).await).unwrap();
        }
        bob.crash();
        bob.disk.erase();
        alice.say(dm("bob"), "hello");
        world.settle();

        let bob = bob.open_tab();
        bob.sign_in();
        world.settle();
        assert_eq!(bob.texts(dm("alice")), ["hello"]);
        let after = bob.account().unwrap();
        assert!(after.device != before.device && after.public_key == before.public_key);
    }
}
