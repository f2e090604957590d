//! Files, from the outbox to another device's disk.

use bare_client::Code;
use bare_protocol::limits::MAX_FILE_BYTES;
use serde_json::Value;

use crate::{
    checks::check_files,
    rig::{DAY, Fate, MINUTE, SECOND, Tab, World, bytes_for, dm, nick},
};

const CAPTION: &str = "the plans";

fn pair(world: &World) -> (Tab, Tab) {
    (world.join("alice"), world.join("bob"))
}

#[track_caller]
fn assert_arrives_once(world: &World, bob: &Tab) {
    world.settle();
    assert_eq!(bob.texts(dm("alice")), [CAPTION]);
    assert!(bob.fetch_file(&bob.find(dm("alice"), CAPTION)) == Ok(bytes_for(CAPTION)));
}

/// Whether the server has what the tab's first upload was for.
fn is_on_the_server(world: &World, tab: &Tab) -> bool {
    let route = &tab.network.calls("PUT files")[0].route;
    world.login("bob").request("GET", &route["PUT ".len()..], Value::Null).0 == 200
}

#[test]
fn a_file_arrives_whole_and_the_wire_shows_neither_it_nor_its_name() {
    let world = World::new();
    let (alice, bob) = pair(&world);
    alice.send_file(dm("bob"), CAPTION);
    assert_arrives_once(&world, &bob);
    let file = bob.find(dm("alice"), CAPTION).file.unwrap();
    assert_eq!((file.name.as_str(), file.media_type), ("plans.pdf", "application/octet-stream"));
    for secret in [&bytes_for(CAPTION)[..32], b"plans", &file.key.0, file.key.to_string().as_bytes()] {
        assert!(!alice.network.has_sent(secret) && !bob.network.has_sent(secret));
    }
    assert!(alice.network.has_sent(file.id.as_str().as_bytes()));
}

#[test]
fn an_oversized_file_is_refused_before_anything_is_stored_or_sent() {
    let world = World::new();
    let alice = world.join("alice");
    let refusal = alice.start_sending_file(dm("alice"), CAPTION, vec![0; MAX_FILE_BYTES + 1]).wait().unwrap_err();
    world.settle();
    assert_eq!((refusal.code, alice.chats().len(), alice.network.calls("PUT").len()), (Code::FileTooLarge, 0, 0));
}

#[test]
fn an_upload_that_is_cut_stalls_or_loses_its_reply_goes_again_and_nothing_overtakes_it() {
    for fate in [Fate::Lost, Fate::Hung, Fate::ReplyLost, Fate::ReplyHung, Fate::Status(502), Fate::Repeated(SECOND)] {
        let world = World::new();
        let (alice, bob) = pair(&world);
        alice.network.next("PUT files", fate);
        alice.send_file(dm("bob"), CAPTION);
        alice.say(dm("bob"), "after");
        world.settle();
        assert_eq!(bob.texts(dm("alice")), [CAPTION, "after"], "{fate:?}");
        check_files(&bob, nick("nobody"));
    }
}

#[test]
fn a_slow_upload_shows_its_progress_in_every_tab_and_holds_up_no_other_chat() {
    let world = World::new();
    let (alice, bob) = pair(&world);
    let follower = alice.open_tab();
    alice.network.bandwidth.set(1);
    follower.start_sending_file(dm("bob"), CAPTION, vec![7; 45_000]).wait().unwrap();
    alice.say(dm("alice"), "elsewhere");
    world.run(SECOND);
    assert_eq!(alice.texts(dm("alice")), ["elsewhere"]);
    world.settle();
    assert_eq!((bob.texts(dm("alice")).len(), alice.network.calls("PUT files").len()), (1, 1));
    for tab in [alice, follower] {
        let mut reports = tab.screen.uploads.take();
        assert_eq!(reports.pop().unwrap().total, 0);
        assert!(reports.is_sorted_by_key(|report| report.sent) && reports.last().unwrap().sent > 44_000);
    }
}

#[test]
fn deleting_the_message_in_any_tab_cancels_its_upload() {
    let world = World::new();
    let (alice, bob) = pair(&world);
    alice.network.bandwidth.set(1);
    let message = alice.start_sending_file(dm("bob"), CAPTION, vec![7; 45_000]).wait().unwrap();
    alice.say(dm("bob"), "after");
    world.run(2 * SECOND);
    alice.open_tab().start_deleting(&message).wait().unwrap();
    assert!(world.until(|| bob.unread(dm("alice")) == 1) < SECOND);
    world.run(MINUTE);
    assert_eq!(bob.texts(dm("alice")), ["after"]);
    assert!(!is_on_the_server(&world, &alice) && !alice.disk.holds(&[7; 100]));
}

#[test]
fn deleting_the_message_frees_an_upload_that_was_never_sent_but_not_one_that_was() {
    for (fate, was_sent) in [(Fate::Lost, false), (Fate::ReplyLost, true)] {
        let world = World::new();
        let (alice, _bob) = pair(&world);
        alice.network.every("POST messages", fate);
        alice.send_file(dm("bob"), CAPTION);
        world.run(5 * SECOND);
        assert!(is_on_the_server(&world, &alice));
        alice.start_deleting(&alice.find(dm("bob"), CAPTION)).wait().unwrap();
        world.settle();
        assert_eq!(is_on_the_server(&world, &alice), was_sent);
    }
}

#[test]
fn a_file_over_the_quota_fails_holds_up_nothing_and_goes_once_there_is_room() {
    let world = World::with(|settings| settings.quota_bytes = 100_000);
    let (alice, bob) = pair(&world);
    alice.start_sending_file(dm("bob"), "first", vec![1; 60_000]).wait().unwrap();
    let second = alice.start_sending_file(dm("bob"), "second", vec![2; 60_000]).wait().unwrap();
    alice.say(dm("bob"), "after");
    world.settle();
    assert_eq!(alice.texts(dm("bob")), ["first", "after", "second (failed)"]);
    assert_eq!(alice.find(dm("bob"), "second").reason, Some("quota"));

    world.skip(31 * DAY);
    world.run(2 * MINUTE);
    alice.retry(&second);
    world.settle();
    assert!(bob.fetch_file(&bob.find(dm("alice"), "second")) == Ok(vec![2; 60_000]));
}

#[test]
fn a_file_that_the_server_dropped_while_its_message_waited_is_uploaded_again() {
    let world = World::new();
    let (alice, bob) = pair(&world);
    alice.network.every("POST messages", Fate::Lost);
    alice.send_file(dm("bob"), CAPTION);
    world.run(5 * SECOND);
    alice.crash();
    world.skip(2 * DAY);
    world.run(2 * MINUTE);
    assert!(!is_on_the_server(&world, &alice));
    alice.network.mend();
    let alice = alice.open_tab();
    assert_arrives_once(&world, &bob);
    assert_eq!(alice.network.statuses("PUT files"), [204, 204]);
}

#[test]
fn after_30_days_a_file_has_expired_except_where_it_was_sent_or_fetched() {
    let world = World::new();
    let ((alice, bob), other) = (pair(&world), world.join("bob"));
    let sent = alice.send_file(dm("bob"), CAPTION);
    world.settle();
    world.skip(29 * DAY);
    assert_arrives_once(&world, &bob);
    world.skip(2 * DAY);
    world.run(2 * MINUTE);
    let received = other.find(dm("alice"), CAPTION);
    assert_eq!((other.stored_file(&received), other.fetch_file(&received)), (None, Err(Code::FileExpired)));
    assert!([alice.stored_file(&sent), bob.stored_file(&received)].iter().all(|it| *it == Some(bytes_for(CAPTION))));
}

#[test]
fn a_file_that_is_altered_cut_or_extended_is_refused_and_not_kept() {
    let world = World::new();
    let (alice, bob) = pair(&world);
    alice.send_file(dm("bob"), CAPTION);
    world.settle();
    let message = bob.find(dm("alice"), CAPTION);
    let harms: [fn(&mut Vec<u8>); 4] = [|it| it[0] ^= 1, |it| _ = it.pop(), |it| it.push(0), Vec::clear];
    for harm in harms {
        bob.network.alter(move |route, mut body| {
            if route.starts_with("GET files") {
                harm(&mut body);
            }
            body
        });
        assert_eq!((bob.fetch_file(&message).err(), bob.stored_file(&message)), (Some(Code::FileDamaged), None));
    }
    bob.network.mend();
    assert_arrives_once(&world, &bob);
}

#[test]
fn a_fetch_that_is_cancelled_or_outlived_by_a_deletion_keeps_nothing_and_a_full_disk_still_gives_the_file() {
    let world = World::new();
    let (alice, bob) = pair(&world);
    alice.send_file(dm("bob"), CAPTION);
    world.settle();
    let (message, piece) = (bob.find(dm("alice"), CAPTION), &bytes_for(CAPTION)[..32]);
    let reference = message.reference();
    let cancelled = bob.call(async move |client| client.file(dm("alice"), reference, Some(&|_| false)).await);
    assert_eq!(cancelled.unwrap_err().code, Code::Cancelled);
    bob.disk.aborts.set(100);
    assert!(bob.fetch_file(&message) == Ok(bytes_for(CAPTION)));
    bob.disk.aborts.set(0);

    bob.network.next("GET files", Fate::ReplyDelayed(2 * SECOND));
    let fetching = bob.start_fetching(&message);
    world.run(SECOND);
    bob.start_deleting(&message).wait().unwrap();
    assert!(fetching.wait().is_ok() && !bob.disk.holds(piece));
}

#[test]
fn a_sender_that_crashes_at_any_step_sends_the_file_once_or_keeps_nothing() {
    let mut sent = 0;
    for step in 0.. {
        let world = World::new();
        let (alice, bob) = pair(&world);
        world.settle();
        alice.crash_after(step);
        alice.start_sending_file(dm("bob"), CAPTION, bytes_for(CAPTION));
        world.run(5 * SECOND);
        let (survived, alice) = (!alice.is_dead(), alice.reload());
        if !alice.texts(dm("bob")).is_empty() {
            assert_arrives_once(&world, &bob);
            sent += 1;
        }
        check_files(&alice, nick("nobody"));
        if survived {
            break;
        }
    }
    assert!(sent > 8);
}
