//! History as one encrypted file.

use bare_client::Code;
use serde_json::to_string;

use super::numbered;
use crate::rig::{Fate, MINUTE, Tab, World, dm};

/// Bob's device, with three messages in two chats.
fn small_history(world: &World) -> Tab {
    let (alice, carol, bob) = (world.peer("alice"), world.peer("carol"), world.join("bob"));
    alice.say(dm("bob"), "from alice");
    carol.say(dm("bob"), "from carol");
    world.settle();
    bob.say(dm("alice"), "to alice");
    world.settle();
    bob
}

#[test]
fn an_archive_brings_all_history_to_a_new_device_and_none_of_it_is_unread() {
    let world = World::with(|settings| settings.rate_limits = false);
    let (old, alice) = (small_history(&world), world.peer("alice"));
    let room = old.create_room(&["alice"]);
    // Enough for several chunks.
    numbered(&"x".repeat(3000), 200).iter().for_each(|text| drop(alice.say(room.chat, text)));
    world.settle();
    old.leave(room).unwrap();
    let (file, new) = (old.export(), world.join("bob"));
    world.settle();

    assert!(new.import(&file).unwrap() >= 203);
    assert!(!file.windows(10).any(|bytes| bytes == b"from alice"));
    for chat in [dm("alice"), dm("carol"), room.chat] {
        assert!(to_string(&new.history(chat)).unwrap() == to_string(&old.history(chat)).unwrap());
        assert_eq!(new.unread(chat), 0);
    }
}

#[test]
fn importing_twice_adds_nothing_and_revives_nothing() {
    let world = World::new();
    let (file, new) = (small_history(&world).export(), world.join("bob"));
    assert_eq!(new.import(&file), Ok(3));
    new.start_deleting(&new.history(dm("carol"))[0]).wait().unwrap();
    assert_eq!(new.import(&file), Ok(0));
    assert_eq!((new.texts(dm("alice")).len(), new.texts(dm("carol")).len()), (2, 0));
}

#[test]
fn an_unreadable_message_in_an_archive_is_repaired_after_the_import() {
    let world = World::new();
    let old = world.join("bob");
    old.network.every("GET users", Fate::Lost);
    world.peer("alice").say(dm("bob"), "hello");
    world.run(MINUTE);
    old.go_offline();
    let (file, new) = (old.export(), world.join("bob"));
    assert_eq!(new.import(&file), Ok(1));
    world.run(MINUTE);
    assert_eq!(new.texts(dm("alice")), ["hello"]);
}

#[test]
fn an_archive_that_is_cut_altered_or_extended_anywhere_is_refused_whole() {
    let world = World::new();
    let (file, new) = (small_history(&world).export(), world.join("bob"));
    for at in 0..file.len() {
        let mut altered = file.clone();
        altered[at] ^= 1;
        assert_eq!(new.import(&altered), Err(Code::ArchiveDamaged), "altered at {at}");
        assert_eq!(new.import(&file[..at]), Err(Code::ArchiveDamaged), "cut at {at}");
    }
    assert_eq!(new.import(&[&file[..], &[0]].concat()), Err(Code::ArchiveDamaged));
    assert!(new.chats().is_empty());
}

#[test]
fn another_accounts_archive_is_refused() {
    let world = World::new();
    let (file, dave) = (small_history(&world).export(), world.join("dave"));
    assert_eq!(dave.import(&file), Err(Code::ArchiveOtherAccount));
    assert!(dave.chats().is_empty());
}
