//! A server that lies about keys, members and owners: the real one, behind a filter on what one device hears.

use bare_client::{
    Code,
    crypto::{Wrapping, fingerprint},
};
use bare_protocol::{Bytes, Event, RoomKeyId};
use serde_json::json;

use crate::rig::{MINUTE, Room, Tab, World, direct_key, dm, fresh_id, keys_of, nick, random};

/// From now on the victim is given Mallory's key as that of `name`. A new stream makes it look again.
fn swap_key(world: &World, victim: &Tab, name: &str) {
    let [real, fake] = [name, "mallory"].map(|name| json!(keys_of(nick(name)).public_key()));
    let spelt = |key: &serde_json::Value, member: &str| key[member].as_str().unwrap().to_owned();
    victim.network.rewrite(move |_, text| {
        text.replace(&spelt(&real, "x"), &spelt(&fake, "x")).replace(&spelt(&real, "y"), &spelt(&fake, "y"))
    });
    victim.network.cut_streams();
    world.run(MINUTE);
}

fn trust(tab: &Tab, name: &str, owner_of_the_key: &str) -> Result<(), Code> {
    let (person, compared) = (nick(name), fingerprint(&keys_of(nick(owner_of_the_key)).public_key()));
    tab.call(async move |client| client.trust(person, &compared).await).map_err(|error| error.code)
}

/// Tells the victim of a change to the room that never happened.
fn forge(world: &World, victim: &Tab, room: Room, change: impl FnOnce(&mut bare_protocol::Room)) {
    let mut forged = world.login(victim.nick.as_str()).room(room.id).unwrap();
    forged.revision += 1;
    change(&mut forged);
    victim.network.inject(&[Event::Room(forged)]);
    world.run(MINUTE);
}

/// Gives Bob a room key of Mallory's making, and has him write. Says whether he used that key.
fn falls_for_mallorys_key(
    world: &World,
    bob: &Tab,
    room: Room,
    disguise: impl FnOnce(&mut bare_protocol::Room),
) -> bool {
    let (mallory, key_id) = (world.login("mallory"), RoomKeyId::new(random()));
    let mut held = mallory.wrap(Wrapping { room: room.id, key_id }, &random(), bob.nick);
    (held["keyId"], held["from"]) = (json!(key_id), json!(mallory.nick));
    forge(world, bob, room, |room| {
        room.keys = vec![serde_json::from_value(held).unwrap()];
        room.public_keys.insert(mallory.nick, keys_of(mallory.nick).public_key());
        disguise(room);
    });
    bob.say(room.chat, "secret");
    world.run(MINUTE);
    bob.network.calls("POST messages").iter().any(|call| call.body().contains(key_id.as_str()))
}

#[test]
fn messages_to_someone_whose_key_has_changed_wait_until_it_is_trusted() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    bob.say(dm("alice"), "older");
    world.settle();
    swap_key(&world, &alice, "bob");
    alice.say(dm("bob"), "waiting");
    world.run(5 * MINUTE);
    let alice = alice.reload();
    world.run(MINUTE);

    assert!(alice.network.calls("POST messages").is_empty());
    assert_eq!(alice.texts(dm("bob")), ["older", "waiting (pending)"]);
    assert_eq!(alice.screen.chats.borrow()[&dm("bob")].changed_keys, [bob.nick]);
    assert_eq!(trust(&alice, "bob", "carol"), Err(Code::InvalidArgument));

    assert_eq!(trust(&alice, "bob", "mallory"), Ok(()));
    world.settle();
    bob.say(dm("alice"), "under the earlier key");
    world.settle();
    assert_eq!(alice.texts(dm("bob")), ["older", "waiting", "under the earlier key"]);
}

#[test]
fn a_change_of_key_is_dropped_when_the_old_key_comes_back() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    alice.say(dm("bob"), "older");
    world.settle();
    swap_key(&world, &alice, "bob");
    alice.say(dm("bob"), "waiting");
    world.run(MINUTE);
    alice.go_online();
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["older", "waiting"]);
    assert!(alice.screen.chats.borrow()[&dm("bob")].changed_keys.is_empty());
}

#[test]
fn messages_under_a_key_that_awaits_trust_are_repaired_once_it_is_trusted() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.peer("bob"));
    swap_key(&world, &alice, "bob");
    alice.call(async |client| client.person(nick("bob")).await).unwrap();
    alice.network.mend();
    bob.say(dm("alice"), "hello");
    world.settle();
    assert_eq!(alice.texts(dm("bob")), ["(unreadable)"]);

    assert_eq!(trust(&alice, "bob", "bob"), Ok(()));
    world.settle();
    assert_eq!((alice.texts(dm("bob")), alice.unread(dm("bob"))), (vec!["hello".into()], 1));
}

#[test]
fn a_chats_keys_are_kept_sealed_and_only_until_its_trust_changes() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.peer("bob"));
    swap_key(&world, &alice, "bob");
    bob.say(dm("alice"), "first");
    world.run(MINUTE);
    let record = |tab: &Tab| tab.chats().into_iter().find(|chat| chat.id == dm("bob")).unwrap();
    let kept_count = |tab: &Tab| record(tab).current_kept_keys().map(|kept| kept.sealed.as_bytes().len() / 32);
    assert_eq!(kept_count(&alice), Some(1));

    alice.network.mend();
    alice.call(async |client| client.person(nick("bob")).await).unwrap();
    assert_eq!(trust(&alice, "bob", "bob"), Ok(()));
    world.settle();
    let (repairs, mut alice) = (record(&alice).repairs_owed, alice.reload());
    for text in ["with keys agreed again", "with the kept ones"] {
        bob.say(dm("alice"), text);
        world.settle();
        assert_eq!((alice.last(dm("bob")).unwrap().text.as_deref(), kept_count(&alice)), (Some(text), Some(2)));
        alice = alice.reload();
    }
    assert_eq!(record(&alice).repairs_owed, repairs, "neither was ever unreadable");
    let key = direct_key(alice.nick, bob.nick);
    assert!(!alice.disk.holds(&key) && !alice.disk.holds(Bytes(key).to_string().as_bytes()));
}

#[test]
fn no_room_key_is_wrapped_for_a_changed_key() {
    let world = World::new();
    let [alice, bob, carol] = ["alice", "bob", "carol"].map(|name| world.join(name));
    let room = alice.create_room(&["bob", "carol"]);
    let rekeys = || alice.network.calls("POST rooms/").len();
    let before = rekeys();
    swap_key(&world, &alice, "bob");

    let refusal = alice.change_members(room, &[], &[]).unwrap_err();
    assert_eq!((refusal.code, &refusal.nicks[..]), (Code::KeyChanged, &[bob.nick][..]));
    let another = alice.call(async |client| client.create_room("Another".parse().unwrap(), &[nick("bob")]).await);
    assert_eq!(another.unwrap_err().code, Code::KeyChanged);
    carol.leave(room).unwrap();
    world.run(5 * MINUTE);
    assert_eq!(rekeys(), before);

    assert_eq!(trust(&alice, "bob", "mallory"), Ok(()));
    world.run(MINUTE);
    assert_eq!(rekeys(), before + 1, "the rekey that was owed follows the trust");
}

#[test]
fn no_room_key_is_taken_from_an_owner_whose_key_has_changed() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    let room = alice.create_room(&["bob"]);
    alice.say(room.chat, "older");
    world.settle();
    swap_key(&world, &bob, "alice");
    alice.change_members(room, &[], &[]).unwrap();
    alice.say(room.chat, "newer");
    world.run(MINUTE);
    assert_eq!(bob.texts(room.chat), ["older", "(unreadable)"]);
    assert_eq!(bob.screen.chats.borrow()[&room.chat].changed_keys, [alice.nick]);

    bob.go_online();
    world.settle();
    assert_eq!(bob.texts(room.chat), ["older", "newer"]);
}

#[test]
fn ones_own_key_is_never_taken_from_the_server() {
    let world = World::new();
    let (here, there) = (world.join("alice"), world.join("alice"));
    swap_key(&world, &here, "alice");
    let room = here.create_room(&[]);
    here.say(room.chat, "in a room");
    here.say(dm("alice"), "to oneself");
    world.settle();
    assert_eq!(there.texts(room.chat), ["in a room"]);
    assert_eq!(there.texts(dm("alice")), ["to oneself"]);
}

#[test]
fn a_member_whom_the_server_adds_shows_in_the_timeline() {
    let world = World::new();
    let (alice, bob, room) = world.pair_in_a_room();
    for victim in [alice, bob] {
        forge(&world, &victim, room, |room| room.members.push(nick("mallory")));
        assert_eq!(victim.notices(room.chat).last().unwrap(), "@mallory joined");
    }
}

#[test]
fn a_key_wrapped_by_someone_who_is_no_owner_is_refused() {
    let world = World::new();
    let (alice, bob, room) = world.pair_in_a_room();
    assert!(!falls_for_mallorys_key(&world, &bob, room, |_| {}));

    bob.network.cut_streams();
    world.settle();
    assert_eq!(alice.texts(room.chat), ["secret"]);
}

#[test]
fn an_owner_whom_the_server_installs_shows_in_the_timeline() {
    let world = World::new();
    let (_alice, bob, room) = world.pair_in_a_room();
    forge(&world, &bob, room, |room| room.owner = *room.owners.push_mut(nick("mallory")));
    assert_eq!(bob.notices(room.chat).last().unwrap(), "@mallory now owns the room");
}

#[test]
fn a_key_from_a_former_owner_whom_the_server_invents_is_not_used_unseen() {
    let world = World::new();
    let (_alice, bob, room) = world.pair_in_a_room();
    let is_used = falls_for_mallorys_key(&world, &bob, room, |room| room.owners.insert(0, nick("mallory")));
    assert!(!is_used || bob.notices(room.chat).iter().any(|notice| notice.contains("@mallory")));
}

#[test]
fn an_envelope_that_the_server_moves_or_reattributes_is_unreadable() {
    let world = World::new();
    let (alice, _carol, bob) = (world.peer("alice"), world.peer("carol"), world.join("bob"));
    let sealed = || alice.seal(dm("bob"), fresh_id(), r#"{"t":"hello"}"#).unwrap();
    let (mut renumbered, mut reattributed, mut reflected) = (sealed(), sealed(), sealed());
    renumbered.id = fresh_id();
    reattributed.from = nick("carol");
    (reflected.from, reflected.to.0) = (bob.nick, dm("alice"));
    bob.network.inject(&[renumbered, reattributed, reflected].map(Event::Msg));
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["(unreadable)", "(unreadable)"]);
    assert_eq!(bob.texts(dm("carol")), ["(unreadable)"]);
}

#[test]
fn a_key_is_not_used_once_the_server_credits_it_to_someone_who_did_not_wrap_it() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    let room = alice.create_room(&["bob"]);
    world.settle();
    let falls = falls_for_mallorys_key(&world, &bob, room, |room| {
        let real = room.keys[0].clone();
        room.owners.insert(0, real.from);
        room.keys.push(bare_protocol::HeldKey { from: alice.nick, ..real });
    });
    assert!(!falls);
}
