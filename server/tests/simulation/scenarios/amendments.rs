//! Replies, reactions and edits: records of their own, which every device puts together alike.

use bare_protocol::{Envelope, ErrorCode, Event, Reference};
use serde_json::{Value, json};

use crate::{
    checks::{check_conversations, check_screen},
    rig::{DAY, Fate, MINUTE, Peer, SECOND, World, dm, fresh_id, nick},
};

fn amendment(kind: &str, target: Reference, n: u32, text: &str) -> Value {
    json!({ "t": "", "k": kind, "re": target, "x": { "n": n, "text": text } })
}

fn for_bob(peer: &Peer, content: &Value) -> Envelope {
    peer.seal(dm("bob"), fresh_id(), &content.to_string()).unwrap()
}

#[test]
fn every_device_shows_replies_reactions_and_versions_alike_and_counts_only_the_texts() {
    let world = World::new();
    let tabs = ["alice", "alice", "bob", "bob"].map(|name| world.join(name));
    let [alice, other, bob, _] = &tabs;
    let room = alice.create_room(&["bob"]).chat;
    world.settle();
    tabs.iter().for_each(|tab| drop(tab.watch(room)));
    let question = alice.say(room, "noon?");
    world.settle();
    bob.reply(&question, "yes");
    bob.react(&question, "🤔");
    bob.react(&question, "👍");
    alice.edit(&question, "one?");
    world.settle();
    other.edit(&question, "two?");
    other.react(&question, "👍");
    other.react(&other.find(room, "yes"), "🎉");
    world.settle();
    alice.react(&alice.find(room, "yes"), "");
    world.settle();

    for tab in &tabs {
        assert_eq!(tab.lines(room), ["noon? → one? → two? [👍 bob alice]", "re(two?) yes"]);
        assert_eq!((tab.unread(room), tab.screen.announced.borrow().len()), (1, 1));
        check_screen(tab);
    }
}

#[test]
fn a_message_its_edits_and_a_reaction_may_come_in_any_order_and_twice() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    bob.watch(dm("alice"));
    // Each of the 24 orders, for a message whose id is its key and for one whose id is not.
    for (order, is_retry) in (0..24).flat_map(|order| [(order, false), (order, true)]) {
        let target = Reference { from: alice.nick, key: fresh_id() };
        let original = match is_retry {
            true => for_bob(&alice, &json!({ "t": "a", "o": target.key })),
            false => alice.seal(dm("bob"), target.key, r#"{"t":"a"}"#).unwrap(),
        };
        let amendments = [("edit", 1, "b"), ("edit", 2, "c"), ("reaction", 3, "👍")];
        let mut left = amendments.map(|(kind, n, text)| for_bob(&alice, &amendment(kind, target, n, text))).to_vec();
        left.push(original);
        let events = [order / 6, order / 2 % 3, order % 2, 0].map(|place| Event::Msg(left.remove(place)));
        for event in events.chunks(1).chain([&events[..]]) {
            bob.network.inject(event);
            world.run(100);
        }
    }
    world.settle();
    assert_eq!(bob.lines(dm("alice")), ["a → b → c [👍 alice]"; 48]);
    assert_eq!(bob.unread(dm("alice")), 48);
    check_screen(&bob);
}

#[test]
fn nobody_edits_or_reacts_in_another_persons_name() {
    let world = World::new();
    let (alice, bob, mallory) = (world.join("alice"), world.join("bob"), world.peer("mallory"));
    let room = alice.create_room(&["bob", "mallory"]).chat;
    let message = alice.say(room, "mine");
    alice.react(&message, "👍");
    world.settle();
    let target = message.reference();
    let mut as_alice = amendment("reaction", target, 9, "");
    (as_alice["from"], as_alice["x"]["from"]) = (json!("alice"), json!("alice"));
    let forgeries = [
        amendment("edit", target, 9, "forged"),
        as_alice,
        json!({ "t": "hers", "o": target.key }),
        amendment("edit", Reference { from: mallory.nick, ..target }, 9, "still hers"),
    ];
    for content in forgeries {
        assert_eq!(mallory.post(&mallory.seal(room, fresh_id(), &content.to_string()).unwrap()), 202);
    }
    world.settle();
    for tab in [&alice, &bob] {
        assert_eq!(tab.lines(room), ["mine [👍 alice]", "hers → still hers"]);
    }
    assert!(bob.start_editing(&message, "not his").wait().is_err());
}

#[test]
fn amendments_made_offline_show_at_once_and_go_out_after_a_reload() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    alice.go_offline();
    alice.watch(dm("bob"));
    let message = alice.say(dm("bob"), "helo");
    alice.react(&message, "👋");
    alice.reply(&message, "anyone?");
    alice.edit(&message, "hello");
    world.run(SECOND);
    assert_eq!(alice.lines(dm("bob")), ["helo → hello [👋 alice] (pending)", "re(hello) anyone? (pending)"]);
    // The chat stays in the list, under its last message.
    check_screen(&alice);

    world.run(10 * MINUTE);
    let alice = alice.reload();
    alice.go_online();
    world.settle();
    let message = bob.find(dm("alice"), "helo");
    assert_ne!(message.id, message.key);
    assert_eq!(bob.lines(dm("alice")), ["helo → hello [👋 alice]", "re(hello) anyone?"]);
    assert_eq!(alice.lines(dm("bob")), bob.lines(dm("alice")));
}

#[test]
fn a_refused_amendment_is_undone_and_shown_until_it_is_retried_or_deleted() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    alice.watch(dm("bob"));
    let message = alice.say(dm("bob"), "a");
    world.settle();
    alice.network.every("POST messages", Fate::Refused(ErrorCode::Quota));
    alice.edit(&message, "b");
    alice.react(&message, "👍");
    world.settle();
    assert_eq!(alice.lines(dm("bob")), ["a", "re(a) b (failed)", "re(a) 👍 (failed)"]);
    check_screen(&alice);

    alice.network.mend();
    let failed = alice.messages(dm("bob"));
    alice.start_deleting(&failed[2]).wait().unwrap();
    alice.retry(&failed[1]);
    world.settle();
    assert_eq!([alice.lines(dm("bob")), bob.lines(dm("alice"))], [["a → b"]; 2]);
    check_screen(&alice);
}

#[test]
fn devices_that_hold_a_retried_message_under_different_ids_amend_the_same_message() {
    let world = World::new();
    let (alice, early) = (world.join("alice"), world.join("bob"));
    alice.network.next("POST messages", Fate::ReplyHung);
    let message = alice.say(dm("bob"), "a");
    world.until(|| early.unread(dm("alice")) == 1);
    alice.crash();
    world.run(10 * MINUTE);
    let (late, alice) = (world.join("bob"), alice.open_tab());
    world.settle();
    assert_ne!(early.find(dm("alice"), "a").id, late.find(dm("alice"), "a").id);

    early.react(&early.find(dm("alice"), "a"), "👍");
    late.reply(&late.find(dm("alice"), "a"), "ok");
    alice.edit(&message, "b");
    world.settle();
    for lines in [alice.lines(dm("bob")), early.lines(dm("alice")), late.lines(dm("alice"))] {
        assert_eq!(lines, ["a → b [👍 bob]", "re(b) ok"]);
    }
}

#[test]
fn an_edit_that_went_out_before_its_failed_message_is_shown_and_found() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (alice, bob, carol) = (world.join("alice"), world.join("bob"), world.peer("carol"));
    alice.network.next("POST messages", Fate::Refused(ErrorCode::Quota));
    let message = alice.say(dm("bob"), "tea");
    alice.edit(&message, "coffee first");
    world.settle();
    // Enough pages between the two that a search gives results before it meets the edit.
    for peer in [world.peer("alice"), carol] {
        (0..60).for_each(|_| drop(peer.say(dm("bob"), &"x".repeat(4000))));
    }
    world.settle();
    world.peer("alice").say(dm("bob"), "coffee again");
    world.run(SECOND);
    alice.retry(&message);
    world.settle();
    assert_eq!(bob.lines(dm("alice")).last().unwrap(), "tea → coffee first");
    let mut found = bob.search("coffee");
    found.sort();
    assert_eq!((found, bob.search("tea")), (vec!["coffee again".into(), "coffee first".into()], vec![]));
}

#[test]
fn the_later_edit_wins_whatever_the_clocks_say() {
    let world = World::new();
    let (fast, slow, bob) = (world.join("alice"), world.join("alice"), world.join("bob"));
    let message = fast.say(dm("bob"), "a");
    world.settle();
    fast.clock_error.set(400 * DAY as i64);
    slow.clock_error.set(-4 * MINUTE as i64);
    for (tab, text) in [(&fast, "b"), (&slow, "c"), (&fast, "d"), (&slow, "e")] {
        tab.edit(&message, text);
        world.settle();
    }
    assert_eq!(bob.lines(dm("alice")), ["a → b → c → d → e"]);
    check_conversations(&[&fast, &slow, &bob]);
}

#[test]
fn edits_made_on_two_devices_at_once_end_the_same_on_all() {
    let world = World::new();
    let (one, two, bob) = (world.join("alice"), world.join("alice"), world.join("bob"));
    let message = one.say(dm("bob"), "a");
    world.settle();
    one.go_offline();
    for (tab, text, emoji) in [(&one, "b", "👍"), (&two, "c", "👎")] {
        tab.edit(&message, text);
        tab.react(&message, emoji);
        world.run(SECOND);
    }
    one.go_online();
    world.settle();
    for lines in [one.lines(dm("bob")), two.lines(dm("bob")), bob.lines(dm("alice"))] {
        assert_eq!(lines, ["a → b → c [👎 alice]"]);
    }
}

#[test]
fn amendments_that_wait_for_their_key_take_effect_on_repair_and_stop_counting() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    bob.network.every("GET users", Fate::Lost);
    bob.watch(dm("alice"));
    let message = alice.say(dm("bob"), "a");
    alice.edit(&message, "b");
    alice.react(&message, "👍");
    world.run(MINUTE);
    assert_eq!(bob.unread(dm("alice")), 3);
    bob.network.mend();
    world.settle();
    assert_eq!((bob.lines(dm("alice")), bob.unread(dm("alice"))), (vec!["a → b [👍 alice]".into()], 1));
    check_screen(&bob);
}

#[test]
fn an_archive_brings_amendments_and_files_and_meets_those_that_came_live() {
    let world = World::new();
    let (alice, old) = (world.join("alice"), world.join("bob"));
    let message = alice.send_file(dm("bob"), "a");
    alice.edit(&message, "b");
    world.settle();
    let received = old.find(dm("alice"), "a");
    let bytes = old.fetch_file(&received).unwrap();
    old.react(&received, "👍");
    world.settle();
    let (archive, new) = (old.export(), world.join("bob"));
    new.watch(dm("alice"));
    alice.edit(&message, "c");
    alice.reply(&message, "see?");
    world.settle();
    assert_eq!(new.lines(dm("alice")), ["re(?) see?"]);

    assert_eq!([new.import(&archive), new.import(&archive)], [Ok(1), Ok(0)]);
    assert_eq!(new.lines(dm("alice")), ["a → b → c [👍 bob]", "re(c) see?"]);
    assert_eq!((new.stored_file(&received), new.unread(dm("alice"))), (Some(bytes), 1));
    check_screen(&new);
}

#[test]
fn deleting_a_message_takes_its_edits_reactions_and_file_and_an_archive_revives_none() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    let message = alice.send_file(dm("bob"), "secret one");
    alice.edit(&message, "secret two");
    alice.react(&message, "🤫");
    alice.reply(&message, "well?");
    world.settle();
    let received = bob.find(dm("alice"), "secret one");
    let bytes = bob.fetch_file(&received).unwrap();
    let traces = [b"secret one", b"secret two", "🤫".as_bytes(), &bytes[..32]];
    assert!(traces.iter().all(|trace| bob.disk.holds(trace)));

    let archive = bob.export();
    bob.start_deleting(&received).wait().unwrap();
    assert_eq!(bob.import(&archive), Ok(0));
    assert_eq!(bob.lines(dm("alice")), ["re(?) well?"]);
    assert!(!traces.iter().any(|trace| bob.disk.holds(trace)));
}

#[test]
fn deleting_an_unsent_message_keeps_its_edits_from_going_out() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    alice.go_offline();
    let kept = alice.say(dm("bob"), "kept");
    let message = alice.say(dm("bob"), "rash");
    alice.edit(&message, "rasher");
    alice.edit(&kept, "still kept");
    alice.react(&message, "😡");
    alice.start_deleting(&message).wait().unwrap();
    check_screen(&alice);
    alice.go_online();
    world.settle();
    assert_eq!(bob.lines(dm("alice")), ["kept → still kept"]);
    assert!(!alice.disk.holds(b"rash") && !bob.disk.holds(b"rash"));
}

#[test]
fn a_strangers_reaction_to_nothing_starts_no_chat() {
    let world = World::new();
    let (mallory, bob) = (world.peer("mallory"), world.join("bob"));
    mallory.post(&for_bob(&mallory, &amendment("reaction", Reference { from: nick("bob"), key: fresh_id() }, 1, "👍")));
    world.settle();
    assert_eq!((bob.screen.order.borrow().len(), bob.unread(dm("mallory")), bob.queue()), (0, 0, 0));
}
