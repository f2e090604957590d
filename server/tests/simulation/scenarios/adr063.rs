//! ADR-063: acks gather and go in batches. Their pace is also checked at every ack, in every test.

use bare_client::engine::Connection;
use bare_protocol::api::Ack;
use serde_json::json;

use crate::rig::{AUTH_KEY, Fate, MINUTE, Peer, Room, SECOND, Tab, World, blob, dm};

fn acks(tab: &Tab) -> Vec<Vec<String>> {
    tab.network.calls("POST ack").iter().map(|call| serde_json::from_str::<Ack>(call.body()).unwrap().ids).collect()
}

/// Four members who each write to a room as often as the server allows.
struct Flood {
    room: Room,
    senders: [Peer; 4],
}

impl Flood {
    fn at(world: &World, victim: &str) -> Self {
        let (owner, names) = (world.join("owner"), ["one", "two", "three", "four"]);
        let senders = names.map(|name| world.peer(name));
        let room = owner.create_room(&[&names[..], &[victim]].concat());
        owner.crash();
        Self { room, senders }
    }

    fn run(&self, world: &World, milliseconds: u64) {
        for sender in self.senders.iter().cycle().take(milliseconds as usize / 500) {
            sender.say(self.room.chat, "flood");
            world.run(500);
        }
    }
}

/// The measurement in the decision: 360 envelopes in three minutes, on a server with its real limits.
fn three_minute_run(devices: usize) {
    let world = World::new();
    let tabs: Vec<_> = (0..devices).map(|_| world.join("bob")).collect();
    let flood = Flood::at(&world, "bob");
    flood.run(&world, 3 * MINUTE);
    for _ in 0..10 {
        assert_eq!(tabs[0].call(async |client| client.set_push(None).await), Ok(()));
    }
    assert_eq!(tabs[0].leave(flood.room), Ok(()));
    world.run(15 * SECOND);

    for tab in &tabs {
        assert!(!tab.network.statuses("").contains(&429));
        assert_eq!((tab.unread(flood.room.chat), tab.queue()), (360, 0));
    }
    let requests: usize = tabs.iter().map(|tab| acks(tab).len()).sum();
    println!("{requests} acks for 360 envelopes on each of {devices} devices");
    assert!(requests <= 90 + 2 * devices, "{requests} acks");
}

#[test]
fn the_three_minute_run_passes_with_the_recipient_on_one_device() {
    three_minute_run(1);
}

#[test]
fn the_three_minute_run_passes_with_the_recipient_on_three_devices() {
    three_minute_run(3);
}

#[test]
fn rule_63_1_one_ack_in_two_seconds_carries_all_that_has_gathered_up_to_a_thousand() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    (0..1200).for_each(|_| drop(alice.say(dm("bob"), "hello")));
    world.settle();
    assert_eq!(acks(&bob).iter().map(Vec::len).collect::<Vec<_>>(), [1000, 200]);
    assert_eq!(bob.network.statuses("POST ack"), [204, 204]);
}

#[test]
fn rule_63_2_an_id_is_not_acknowledged_while_its_commit_is_under_way() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    alice.say(dm("bob"), "first");
    world.settle();
    bob.disk.slowness.set(MINUTE);
    alice.say(dm("bob"), "slow");
    assert!(world.until(|| bob.unread(dm("alice")) == 2) > 10 * SECOND);
    assert_eq!((acks(&bob).len(), bob.queue()), (1, 1));
    world.settle();
}

#[test]
fn rule_63_3_a_failed_ack_drops_what_it_carried_and_the_server_delivers_that_again() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    bob.network.next("POST ack", Fate::Status(500));
    let dropped = alice.say(dm("bob"), "dropped").id.to_string();
    world.run(10 * SECOND);
    let next = alice.say(dm("bob"), "next").id.to_string();
    world.settle();

    assert_eq!(acks(&bob), [[dropped.clone()], [next], [dropped]]);
    assert_eq!(bob.network.calls("GET events").len(), 2);
    assert_eq!(bob.texts(dm("alice")), ["dropped", "next"]);
}

#[test]
fn rule_63_4_signing_out_stops_the_timer_and_clears_the_set() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    alice.say(dm("bob"), "gathered");
    world.until(|| bob.unread(dm("alice")) == 1);
    bob.call(async |client| client.sign_out(false).await).unwrap();
    world.run(MINUTE);
    assert!(acks(&bob).is_empty());

    // The id must not ride the next login's first ack, for a message that its empty database does not have.
    bob.network.rewrite(|_, text| text.replace("event: msg", "event: withheld"));
    bob.sign_in();
    world.run(MINUTE);
    assert!(acks(&bob).is_empty());
    bob.go_online();
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["gathered"]);
}

#[test]
fn rule_63_5_under_a_flood_half_the_write_bucket_is_left_for_leaving_changing_the_password_and_deleting() {
    let world = World::new();
    let (tabs, bob) = ([(); 3].map(|()| world.join("bob")), world.login("bob"));
    let flood = Flood::at(&world, "bob");
    for _ in 0..90 {
        flood.run(&world, 2 * SECOND);
        assert_eq!(bob.request("DELETE", "blocks/one", json!(null)).0, 204);
    }
    assert!(tabs.iter().all(|tab| tab.network.statuses("POST ack").iter().all(|status| *status == 204)));
    assert_eq!(tabs[0].leave(flood.room), Ok(()));
    let change = json!({ "authKey": AUTH_KEY, "newAuthKey": AUTH_KEY, "blob": blob() });
    assert_eq!(bob.request("POST", "password", change).0, 204);
    assert_eq!(bob.request("DELETE", "me", json!({ "authKey": AUTH_KEY })).0, 204);
}

#[test]
fn rule_63_6_acks_do_not_show_in_the_interface_even_when_they_fail() {
    for fate in [Fate::Delivered, Fate::Lost, Fate::Status(429)] {
        let world = World::new();
        let (alice, bob) = (world.peer("alice"), world.join("bob"));
        bob.network.next("POST ack", fate);
        alice.say(dm("bob"), "hello");
        world.run(SECOND);
        assert_eq!((bob.unread(dm("alice")), acks(&bob).len()), (1, 0), "a message does not wait for its ack");
        let (updates, statuses) = (bob.screen.updates.get(), bob.screen.statuses.borrow().len());
        world.settle();
        assert_eq!(bob.connection(), Connection::Online);
        assert_eq!(bob.screen.updates.get(), updates, "{:?}", &bob.screen.statuses.borrow()[statuses..]);
    }
}
