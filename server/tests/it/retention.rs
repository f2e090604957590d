//! What goes with time, and that it leaves the files.

use std::{collections::HashSet, fs, path::Path};

use crate::rig::*;

#[test]
fn an_envelope_waits_for_thirty_days() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let first = alice.write_to("bob");
    alice.world.pass(30 * DAY - HOUR);
    let second = alice.write_to("bob");
    assert_eq!(bob.queue(), [first, second.clone()]);
    alice.world.pass(HOUR);
    assert_eq!([bob.queue(), bob.new_device().queue()], [[second.clone()], [second]]);
}

#[test]
fn rule_17_3_a_device_unseen_for_90_days_goes_with_its_queue_and_token() {
    let phone = World::new().person("alice");
    let laptop = phone.new_device();
    let _stream = phone.listen();
    phone.world.pass(90 * DAY - HOUR);
    phone.write_to("alice");
    assert_eq!(laptop.get("devices").as_array().unwrap().len(), 2);
    phone.world.pass(HOUR);
    laptop.is_signed_out();
    assert_eq!(phone.world.waiting_envelopes(), 0);

    phone.world.pass(100 * DAY);
    assert_eq!(each(&phone.get("devices"), "id"), json!([phone.device]), "an open stream keeps device and token");
}

#[test]
fn a_sweep_that_is_too_much_for_one_step_goes_on_in_the_next_seconds() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    (0..2001).for_each(|_| drop(alice.write_to("bob")));
    alice.world.pass(30 * DAY);
    (0..2).for_each(|_| alice.world.pass(SECOND));
    assert_eq!((bob.queue().len(), bob.world.waiting_envelopes()), (0, 0));
}

#[test]
fn a_token_lasts_90_days_from_its_last_use() {
    let alice = World::new().person("alice");
    let (used, unused) = (alice.signed_in_again(), alice.signed_in_again());
    alice.world.pass(90 * DAY - 1);
    used.get("me");
    alice.world.pass(1);
    unused.is_signed_out();
    alice.world.restart();
    alice.world.pass(90 * DAY - 2);
    used.get("me");
    alice.world.pass(90 * DAY);
    used.is_signed_out();
}

#[test]
fn a_replaced_key_and_a_lost_room_are_held_for_31_days_and_a_current_key_for_good() {
    let [alice, bob, carol] = World::new().people(["alice", "bob", "carol"]);
    let room = alice.room_with(&["bob", "carol"]);
    alice.world.pass(40 * DAY);
    let room = alice.change(&room, &[], &["carol"]).is(200);
    alice.world.pass(31 * DAY - HOUR);
    assert_eq!(bob.get("rooms")[0]["keys"].as_array().unwrap().len(), 2);
    assert_eq!(carol.get("rooms?left=true")[0]["keys"].as_array().unwrap().len(), 1);
    alice.world.pass(HOUR);
    assert_eq!(each(&bob.get("rooms")[0]["keys"], "keyId"), each(&room["keys"], "keyId"));
    assert_eq!(carol.get("rooms?left=true"), json!([]));
}

const MARK: usize = 16;

/// Which of these marks stand anywhere in the folder's files.
fn on_disk<'a>(folder: &Path, marks: impl IntoIterator<Item = &'a str>) -> usize {
    let bytes: Vec<u8> = files_in(folder).into_iter().flat_map(|file| fs::read(file).unwrap()).collect();
    let marks: HashSet<&[u8]> = marks.into_iter().map(|mark| &mark.as_bytes()[..MARK]).collect();
    let is_text = |window: &&[u8]| window[0] != 0 && window[MARK - 1] != 0;
    bytes.windows(MARK).filter(is_text).filter(|window| marks.contains(window)).collect::<HashSet<_>>().len()
}

/// Acks in random order make SQLite move the rows that remain, and no copy may stay behind where one was.
#[test]
fn an_envelope_leaves_the_files_within_a_minute_of_its_last_ack() {
    fastrand::seed(1);
    let folder = tempfile::tempdir().unwrap();
    let [alice, phone] = World::in_folder(folder.path()).people(["alice", "bob"]);
    let laptop = phone.new_device();
    let send = |_| {
        let envelope = merged(
            alice.envelope_to("bob"),
            json!({ "ct": random(fastrand::choice([20, 90, 300, 900, 5000]).unwrap()) }),
        );
        (text(&alice.post(&envelope).is(202)["id"]), text(&envelope["ct"]))
    };
    let mut sent: Vec<(String, String)> = (0..600).map(send).collect();
    assert!(on_disk(folder.path(), sent.iter().map(|(_, ct)| &**ct)) > 590);
    fastrand::shuffle(&mut sent);

    for batch in sent.chunks(60) {
        let ids: Vec<String> = batch.iter().map(|(id, _)| id.clone()).collect();
        for device in [&phone, &laptop] {
            device.ack(&ids).is(204);
            alice.world.pass(30 * SECOND);
        }
        assert_eq!(
            on_disk(folder.path(), batch.iter().flat_map(|(id, ct)| [&id[10..], ct, &ct[ct.len() - MARK..]])),
            0
        );
    }
}

#[test]
fn a_deleted_account_leaves_the_files_and_no_token_or_key_was_ever_there() {
    let folder = tempfile::tempdir().unwrap();
    let alice = World::in_folder(folder.path()).person("alice");
    let blob: Value = serde_json::from_str(&text(&alice.login().is(200)["blob"])).unwrap();
    let kept = [text(&blob["ct"]), text(&alice.room_with(&[])["keys"][0]["ct"]), alice.device.clone()];
    assert_eq!(on_disk(folder.path(), kept.iter().map(|mark| &**mark)), 3);
    assert_eq!(on_disk(folder.path(), [&*alice.token, &*alice.auth_key]), 0);
    alice.delete_account();
    alice.world.pass(MINUTE);
    assert_eq!(on_disk(folder.path(), kept.iter().map(|mark| &**mark)), 0);
}
