//! ADR-034: a known id never overwrites.

use bare_protocol::{Envelope, Event};
use serde_json::{json, to_string};

use crate::rig::{Fate, MINUTE, World, dm, fresh_id, nick};

const FORGED: &str = r#"{"t":"forged"}"#;

#[test]
fn rule_34_1_a_known_id_is_ignored_whole_in_any_chat_and_still_acknowledged() {
    let world = World::new();
    let (alice, mallory, bob) = (world.peer("alice"), world.peer("mallory"), world.join("bob"));
    bob.call(async |client| client.person(nick("mallory")).await).unwrap();
    let (received, deleted) = (alice.say(dm("bob"), "received").id, alice.say(dm("bob"), "deleted").id);
    world.settle();
    bob.start_deleting(bob.history(dm("alice")).iter().find(|message| message.id == deleted).unwrap());
    bob.say(dm("alice"), "own");
    world.settle();
    let own = bob.history(dm("alice")).pop().unwrap().id;

    let before = (bob.disk.commits.get(), bob.screen.updates.get());
    for sender in [alice, mallory] {
        [received, deleted, own]
            .into_iter()
            .for_each(|id| _ = sender.post(&sender.seal(dm("bob"), id, FORGED).unwrap()));
        assert_eq!(bob.queue(), 3);
        world.settle();
    }
    assert_eq!((bob.disk.commits.get(), bob.screen.updates.get()), before);
    assert_eq!(bob.texts(dm("alice")), ["received", "own"]);
}

#[test]
fn rule_34_2_an_id_repeated_in_one_batch_counts_once_and_the_first_copy_wins() {
    for keys_are_at_hand in [false, true] {
        let world = World::new();
        let (alice, mallory, bob) = (world.peer("alice"), world.peer("mallory"), world.join("bob"));
        mallory.say(dm("bob"), "earlier");
        if keys_are_at_hand {
            alice.say(dm("bob"), "earlier");
        }
        world.settle();
        let (unread, id) = (bob.unread(dm("alice")), fresh_id());
        let copies = [(&alice, r#"{"t":"first"}"#), (&alice, FORGED), (&mallory, FORGED)];
        bob.network.inject(&copies.map(|(sender, text)| Event::Msg(sender.seal(dm("bob"), id, text).unwrap())));
        world.settle();

        assert_eq!(bob.texts(dm("alice")).last().unwrap(), "first");
        assert_eq!((bob.unread(dm("alice")), bob.unread(dm("mallory"))), (unread + 1, 1));
    }
}

#[test]
fn rule_34_4_an_unreadable_message_is_repaired_from_its_stored_envelope_and_never_by_redelivery() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    bob.network.every("GET users", Fate::Lost);
    let locked = alice.say(dm("bob"), "original");
    world.run(MINUTE);
    let sound = alice.seal(dm("bob"), fresh_id(), FORGED).unwrap();
    alice.post(&Envelope { ct: vec![0; 32].try_into().unwrap(), ..sound.clone() });
    world.run(MINUTE);
    assert_eq!((bob.texts(dm("alice")).len(), bob.queue()), (2, 0));
    alice.post(&alice.seal(dm("bob"), locked.id, FORGED).unwrap());
    world.run(MINUTE);

    bob.network.mend();
    world.settle();
    alice.post(&sound);
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["original", "(unreadable)"]);
}

#[test]
fn rule_34_5_nobody_can_erase_or_replace_what_was_delivered() {
    let world = World::new();
    let (alice, bob, mallory) = (world.join("alice"), world.join("bob"), world.peer("mallory"));
    let room = alice.create_room(&["bob", "mallory"]);
    alice.say(room.chat, "delivered");
    world.settle();
    let message = bob.messages(room.chat).pop().unwrap();

    for sender in [world.peer("alice"), mallory] {
        let claims = [
            (message.id, json!({ "t": "" })),
            (fresh_id(), json!({ "t": "", "k": "edit", "o": message.key })),
            (fresh_id(), json!({ "t": "", "k": "delete", "re": { "from": "alice", "key": message.key } })),
        ];
        for (id, content) in claims {
            assert_eq!(sender.post(&sender.seal(room.chat, id, &content.to_string()).unwrap()), 202);
        }
        world.settle();
    }
    alice.start_deleting(&message).wait().unwrap();
    alice.call(async move |client| client.delete_room(room.id).await).unwrap();
    world.settle();

    assert_eq!(to_string(&bob.messages(room.chat)).unwrap(), to_string(&[message]).unwrap());
}

#[test]
fn claiming_someone_elses_key_first_does_not_suppress_their_message() {
    let world = World::new();
    let (alice, bob, mallory) = (world.join("alice"), world.join("bob"), world.peer("mallory"));
    let room = alice.create_room(&["bob", "mallory"]);
    alice.go_offline();
    let key = alice.say(room.chat, "genuine").key;
    mallory.post(&mallory.seal(room.chat, fresh_id(), &json!({ "t": "forged", "o": key }).to_string()).unwrap());
    world.run(MINUTE);
    alice.go_online();
    world.settle();
    assert_eq!(bob.texts(room.chat), ["forged", "genuine"]);
}
