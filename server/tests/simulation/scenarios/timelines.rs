//! A live window, kept up by splices, against `history`.

use bare_protocol::MessageId;
use serde_json::json;

use super::numbered;
use crate::{
    checks::check_timeline,
    rig::{
        Fate, Peer, SECOND, World, dm, random,
        runtime::{self, between, pick},
        server_time,
    },
};

fn say_each(world: &World, peer: &Peer, texts: &[String]) {
    for text in texts {
        peer.say(dm("bob"), text);
        world.run(1);
    }
    world.settle();
}

#[test]
fn a_window_opens_on_the_newest_and_reaches_back_to_the_beginning() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    say_each(&world, &alice, &numbered("m", 130));
    let timeline = bob.watch(dm("alice"));
    world.run(SECOND);
    for length in [50, 100, 130, 130] {
        assert_eq!(timeline.messages.borrow().len(), length);
        check_timeline(&bob, &timeline);
        bob.load_older(&timeline);
    }
}

#[test]
fn a_backlog_slides_a_window_and_does_not_make_it_huge() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    let timeline = bob.watch(dm("alice"));
    say_each(&world, &alice, &numbered("m", 700));
    assert!(timeline.messages.borrow().len() < 700);
    check_timeline(&bob, &timeline);
    (0..4).for_each(|_| bob.load_older(&timeline));
    assert_eq!(timeline.messages.borrow().len(), 700);
    check_timeline(&bob, &timeline);
}

#[test]
fn history_pages_backwards_through_unsent_and_stored_messages_without_gap_or_overlap() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    say_each(&world, &alice, &numbered("stored", 20));
    bob.go_offline();
    numbered("unsent", 10).iter().for_each(|text| drop(bob.say(dm("alice"), text)));

    let mut ids = Vec::<MessageId>::new();
    loop {
        let before = ids.first().copied();
        let page = bob.call(async move |client| client.history(dm("alice"), before, 7).await).unwrap();
        if page.is_empty() {
            break;
        }
        ids.splice(..0, page.iter().map(|message| message.id));
    }
    assert_eq!(ids.len(), 30);
    assert_eq!(ids, bob.history(dm("alice")).iter().map(|message| message.id).collect::<Vec<_>>());
}

#[test]
fn windows_in_two_tabs_follow_late_arrivals_deletions_and_sends_in_any_order() {
    for seed in 0..3 {
        runtime::start(seed, true);
        let world = World::on_this_runtime(|settings| settings.rate_limits = false);
        let (alice, leader) = (world.peer("alice"), world.join("bob"));
        say_each(&world, &alice, &numbered("old", 120));
        let tabs = [leader.open_tab(), leader].map(|tab| (tab.watch(dm("alice")), tab));
        world.run(SECOND);
        for step in 0..60 {
            let (timeline, tab) = pick(&tabs).unwrap();
            match between(0..=9) {
                0..=2 => {
                    let id = MessageId::new(server_time() - between(0..=runtime::now()), random());
                    alice.post(&alice.seal(dm("bob"), id, &json!({ "t": step.to_string() }).to_string()).unwrap());
                }
                3 | 4 => drop(tab.start_saying(dm("alice"), &format!("own{step}"))),
                5 => tab.network.next("POST messages", Fate::Status(400)),
                6..=8 => drop(tab.start_deleting(&pick(&tab.history(dm("alice"))).unwrap())),
                _ => tab.load_older(&timeline),
            }
            world.run(between(0..=30));
            if step % 10 == 9 {
                world.run(SECOND);
                tabs.iter().for_each(|(timeline, tab)| check_timeline(tab, timeline));
            }
        }
    }
}

#[test]
fn a_window_around_a_message_stays_there_follows_changes_and_reaches_both_ends() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    say_each(&world, &alice, &numbered("m", 200));
    let middle = bob.find(dm("alice"), "m100");
    let timeline = bob.watch_around(dm("alice"), Some(middle.id));
    world.run(SECOND);
    bob.react(&middle, "👍");
    bob.reply(&middle, "far below");
    bob.start_deleting(&bob.find(dm("alice"), "m110")).wait().unwrap();
    world.settle();
    let shown = timeline.messages.borrow().clone();
    assert_eq!((shown.len(), shown[25].id, shown[25].reactions.len()), (49, middle.id, 1));

    bob.go_offline();
    bob.say(dm("alice"), "unsent");
    for length in [99, 126] {
        assert!(timeline.has_newer.get());
        check_timeline(&bob, &timeline);
        bob.load_newer(&timeline);
        assert_eq!(timeline.messages.borrow().len(), length);
    }
    (0..2).for_each(|_| bob.load_older(&timeline));
    bob.go_online();
    say_each(&world, &alice, &numbered("live", 1));
    assert_eq!((timeline.messages.borrow().len(), timeline.has_newer.get()), (202, false));
    check_timeline(&bob, &timeline);
}

#[test]
fn a_window_holds_the_message_that_it_was_opened_around_wherever_that_is() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    say_each(&world, &alice, &numbered("m", 120));
    let history = bob.history(dm("alice"));
    for place in [0, 24, 25, 60, 94, 95, 119] {
        let timeline = bob.watch_around(dm("alice"), Some(history[place].id));
        world.run(SECOND);
        assert!(timeline.messages.borrow().iter().any(|message| message.id == history[place].id), "{place}");
        assert_eq!(timeline.has_newer.get(), place < 95);
        check_timeline(&bob, &timeline);
    }
}
