//! Any number of tabs are one device.

use bare_client::{engine::Connection, host::Signal};

use super::numbered;
use crate::{
    checks::check_screen,
    rig::{MINUTE, SECOND, World, dm},
};

#[test]
fn three_tabs_share_one_device_one_stream_and_one_view() {
    let world = World::new();
    let (device, bob) = (world.device("alice"), world.join("bob"));
    let tabs = [(); 3].map(|()| device.open_tab());
    tabs.iter().for_each(|tab| drop(tab.start_signing_in()));
    world.run(5 * SECOND);
    for (tab, text) in tabs.iter().zip(numbered("m", 3)) {
        tab.watch(dm("bob"));
        tab.start_saying(dm("bob"), &text);
    }
    world.settle();
    bob.say(dm("alice"), "answer");
    world.settle();

    assert_eq!((device.network.streams().len(), device.network.calls("POST ack").len()), (1, 1));
    assert_eq!(tabs[0].call(async |client| client.devices().await).unwrap().len(), 1);
    for tab in &tabs {
        assert_eq!(tab.texts(dm("bob")), ["m0", "m1", "m2", "answer"]);
        assert_eq!(tab.connection(), Connection::Online);
        check_screen(tab);
    }
}

#[test]
fn a_follower_takes_over_within_5_seconds_of_the_leader_crashing_or_freezing() {
    for crashes in [true, false] {
        let world = World::new();
        let (leader, bob) = (world.join("alice"), world.join("bob"));
        let follower = leader.open_tab();
        world.settle();
        if crashes {
            leader.crash()
        } else {
            leader.set_frozen(true)
        }
        follower.say(dm("bob"), "hello");
        assert!(world.until(|| bob.unread(dm("alice")) == 1) < 5 * SECOND);

        leader.set_frozen(false);
        world.run(MINUTE);
        assert_eq!(follower.network.statuses("POST messages"), [202]);
        assert_eq!(follower.network.streams().len(), 1);
    }
}

#[test]
fn a_follower_that_closes_at_any_step_of_sending_leaves_the_leader_to_send() {
    for effects in 0.. {
        let world = World::new();
        let (leader, bob) = (world.join("alice"), world.join("bob"));
        let follower = leader.open_tab();
        follower.signal(Signal::Visible(false));
        world.settle();
        follower.crash_after(effects);
        follower.start_saying(dm("bob"), "hello");
        world.settle();

        assert_eq!(bob.texts(dm("alice")), leader.texts(dm("bob")));
        if !follower.is_dead() {
            return assert_eq!(bob.texts(dm("alice")), ["hello"]);
        }
    }
}

#[test]
fn two_leaders_at_once_store_and_send_each_message_once() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (old, bob) = (world.join("alice"), world.join("bob"));
    let new = old.open_tab();
    old.page.oblivion.set(MINUTE);
    old.set_frozen(true);
    world.until(|| new.page.holds_lock());
    old.set_frozen(false);

    let (said, heard) = (numbered("a", 20), numbered("b", 20));
    for (number, (say, hear)) in said.iter().zip(&heard).enumerate() {
        [&old, &new][number % 2].start_saying(dm("bob"), say);
        bob.start_saying(dm("alice"), hear);
        world.run(700);
    }
    assert!(old.page.believes_it_leads() && new.page.believes_it_leads());
    world.run(MINUTE);
    world.settle();

    for texts in [old.texts(dm("bob")), bob.texts(dm("alice"))] {
        assert_eq!(texts.into_iter().partition(|text| text.starts_with('a')), (said.clone(), heard.clone()));
    }
    assert_eq!((old.unread(dm("bob")), new.unread(dm("bob"))), (20, 20));
    assert_eq!(old.screen.announced.borrow().len() + new.screen.announced.borrow().len(), 20);
}

#[test]
fn after_a_sign_out_in_a_follower_no_tab_stores_anything() {
    for leader_is_frozen in [false, true] {
        let world = World::new();
        let (alice, leader) = (world.peer("alice"), world.join("bob"));
        let follower = leader.open_tab();
        world.settle();
        leader.set_frozen(leader_is_frozen);
        alice.say(dm("bob"), "on its way");
        follower.call(async |client| client.sign_out(false).await).unwrap();
        let commits = leader.disk.commits.get();
        leader.set_frozen(false);
        alice.say(dm("bob"), "too late");
        world.run(5 * MINUTE);

        assert!(leader.disk.inspect().is_none());
        assert_eq!(leader.disk.commits.get(), commits);
        for tab in [leader, follower] {
            assert_eq!((tab.connection(), tab.screen.device.get()), (Connection::SignedOut, None));
            assert!(tab.screen.chats.borrow().is_empty() && tab.network.streams().is_empty());
        }
    }
}

#[test]
fn reading_in_one_tab_clears_the_count_in_the_others() {
    let world = World::new();
    let (alice, leader) = (world.peer("alice"), world.join("bob"));
    let follower = leader.open_tab();
    alice.say(dm("bob"), "hello");
    world.settle();
    assert_eq!((leader.unread(dm("alice")), follower.unread(dm("alice"))), (1, 1));
    follower.mark_read(dm("alice"));
    world.run(SECOND);
    assert_eq!((leader.unread(dm("alice")), follower.unread(dm("alice"))), (0, 0));
}

#[test]
fn a_follower_that_closes_at_any_step_of_a_change_leaves_no_other_tab_stale_for_long() {
    for effects in 0.. {
        let world = World::new();
        let (alice, leader) = (world.peer("alice"), world.join("bob"));
        let (dying, other) = (leader.open_tab(), leader.open_tab());
        dying.signal(Signal::Visible(false));
        alice.say(dm("bob"), "hello");
        other.watch(dm("alice"));
        world.settle();
        let message = leader.history(dm("alice")).remove(0);
        dying.crash_after(effects);
        dying.start_deleting(&message);
        world.run(80 * SECOND);

        [leader, other].iter().for_each(check_screen);
        if !dying.is_dead() {
            return assert!(effects > 2);
        }
    }
}

#[test]
fn a_deposed_leaders_last_word_does_not_stay_a_hidden_followers_status() {
    let world = World::new();
    let old = world.join("alice");
    let (hidden, new) = (old.open_tab(), old.open_tab());
    hidden.signal(Signal::Visible(false));
    old.page.oblivion.set(SECOND / 2);
    old.set_frozen(true);
    world.until(|| new.page.holds_lock());
    new.signal(Signal::Visible(false));
    world.run(SECOND);
    old.set_frozen(false);
    hidden.await_connection(Connection::Offline);
    old.crash();
    world.run(80 * SECOND);
    assert_eq!(hidden.connection(), Connection::Online);
}
