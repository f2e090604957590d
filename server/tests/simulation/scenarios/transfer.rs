//! History for a new device, through the relay.

use std::{cell::RefCell, mem::replace};

use bare_client::{Code, host::Signal};
use bare_protocol::{ErrorCode, limits::MAX_TRANSFER_PARTS};
use serde_json::{Value, to_string};

use crate::{
    checks::check_screen,
    rig::{DAY, Fate, MINUTE, SECOND, Tab, World, at_once, bytes_for, dm},
};

const FILES: [&str; 2] = ["the plans", "the map"];

/// Bob's device. Its history makes four parts: the messages, two files, and the end.
fn old_device(world: &World) -> Tab {
    let (alice, old) = (world.peer("alice"), world.join("bob"));
    alice.say(dm("bob"), "a confidence");
    world.until(|| old.unread(dm("alice")) == 1);
    old.react(&old.find(dm("alice"), "a confidence"), "👍");
    FILES.iter().for_each(|caption| drop(old.send_file(dm("alice"), caption)));
    world.settle();
    old
}

/// Returns the code that `new` shows.
fn ask(world: &World, new: &Tab, old: &Tab) -> String {
    new.call(async |client| client.request_history().await).unwrap();
    world.until(|| old.transfer_state() == "asked");
    new.transfer().unwrap().code.unwrap()
}

/// An old device, a new one that has asked it, and the code.
fn asked(world: &World) -> (Tab, Tab, String) {
    let (old, new) = (old_device(world), world.join("bob"));
    let code = ask(world, &new, &old);
    (old, new, code)
}

#[track_caller]
fn assert_received(world: &World, new: &Tab, old: &Tab) {
    world.until(|| new.transfer_state() == "received");
    assert_eq!(to_string(&new.history(dm("alice"))).unwrap(), to_string(&old.history(dm("alice"))).unwrap());
    assert!(FILES.iter().all(|caption| new.stored_file(&new.find(dm("alice"), caption)) == Some(bytes_for(caption))));
    assert!(!is_open(world, new));
}

/// Whether the server still has the last transfer that `new` asked for.
fn is_open(world: &World, new: &Tab) -> bool {
    let route = &new.network.calls("PUT transfers").pop().unwrap().route;
    world.login("bob").request("GET", &format!("{}/0", &route["PUT ".len()..]), Value::Null).0 != 404
}

#[test]
fn history_arrives_whole_and_read_and_the_wire_shows_neither_it_nor_the_code() {
    let world = World::new();
    let (old, new, code) = asked(&world);
    new.watch(dm("alice"));
    old.start_approving(&format!(" {} ", code.to_lowercase().replace('0', "O"))).wait().unwrap();
    assert_received(&world, &new, &old);
    assert_eq!((old.transfer_state(), new.transfer().unwrap().added, new.unread(dm("alice"))), ("sent", 3, 0));
    check_screen(&new);

    let bare_code = code.replace('-', "");
    assert_eq!(bare_code.len() * 5, 80);
    for secret in [code.as_bytes(), bare_code.as_bytes(), b"confidence", &bytes_for(FILES[0])[..32]] {
        assert!(!old.network.has_sent(secret) && !new.network.has_sent(secret));
    }
}

#[test]
fn a_wrong_code_sends_nothing_and_the_right_one_still_works() {
    let world = World::new();
    let (old, new, code) = asked(&world);
    let one_off = format!("{}{}", if code.starts_with('A') { 'B' } else { 'A' }, &code[1..]);
    for wrong in ["", "щ", &one_off, &code[1..], &format!("{code}0")] {
        assert_eq!(old.start_approving(wrong).wait().unwrap_err().code, Code::WrongCode);
    }
    world.run(MINUTE);
    assert!(old.network.calls("PUT transfers").is_empty());
    old.start_approving(&code).wait().unwrap();
    assert_received(&world, &new, &old);
}

#[test]
fn an_old_device_that_has_asked_by_mistake_still_hears_the_new_one() {
    let world = World::new();
    let (old, new) = (old_device(&world), world.join("bob"));
    old.call(async |client| client.request_history().await).unwrap();
    world.run(10 * MINUTE);
    old.start_approving(&ask(&world, &new, &old)).wait().unwrap();
    assert_received(&world, &new, &old);
}

#[test]
fn a_thief_of_the_password_who_asks_later_gets_nothing_from_the_code_of_the_real_device() {
    let world = World::new();
    let ((old, _new, code), thief) = (asked(&world), world.join("bob"));
    ask(&world, &thief, &old);
    world.run(MINUTE);
    assert_eq!(old.start_approving(&code).wait().unwrap_err().code, Code::WrongCode);
    world.run(MINUTE);
    assert_eq!((thief.transfer_state(), thief.chats().len()), ("waiting", 0));
}

#[test]
fn either_side_may_crash_at_any_step() {
    for sender_crashes in [true, false] {
        for step in 0.. {
            let world = World::new();
            let (old, new, code) = asked(&world);
            old.start_approving(&code).wait().unwrap();
            let victim = if sender_crashes { &old } else { &new };
            victim.crash_after(step);
            world.run(3 * SECOND);
            let (survived, reloaded) = (!victim.is_dead(), victim.reload());
            let (old, new) = if sender_crashes { (reloaded, new) } else { (old, reloaded) };
            assert_received(&world, &new, &old);
            world.settle();
            assert_eq!((old.transfer_state(), new.transfer().unwrap().added), ("sent", 3), "step {step}");
            if survived {
                assert!(step > 12);
                break;
            }
        }
    }
}

#[test]
fn a_follower_that_closes_at_any_step_of_approving_leaves_the_leader_to_send() {
    for step in 0..4 {
        let world = World::new();
        let (old, new, code) = asked(&world);
        let follower = old.open_tab();
        world.run(SECOND);
        follower.signal(Signal::Visible(false));
        world.run(SECOND);
        follower.crash_after(step);
        follower.start_approving(&code);
        world.run(SECOND);
        if !old.account().unwrap().transfer.unwrap().code.is_empty() {
            assert_received(&world, &new, &old);
        }
    }
}

#[test]
fn lost_and_repeated_requests_and_replies_only_delay_it() {
    for fate in [Fate::Lost, Fate::ReplyLost, Fate::ReplyHung, Fate::Repeated(SECOND)] {
        for part in 0..4 {
            let world = World::new();
            let (old, new, code) = asked(&world);
            let id = new.account().unwrap().transfer.unwrap().id;
            old.network.next(&format!("PUT transfers/{id}/{part}"), fate);
            new.network.next(&format!("GET transfers/{id}/{part}"), fate);
            new.network.next("DELETE", fate);
            old.start_approving(&code).wait().unwrap();
            assert_received(&world, &new, &old);
            world.settle();
            assert_eq!(old.transfer_state(), "sent", "{fate:?} at part {part}");
        }
    }
}

#[test]
fn a_second_old_device_stops_asking_once_the_first_has_answered() {
    let world = World::new();
    let other = world.join("bob");
    let (old, new, code) = asked(&world);
    world.until(|| other.transfer_state() == "asked");
    old.start_approving(&code).wait().unwrap();
    assert_received(&world, &new, &old);
    assert!(world.until(|| other.transfer_state() == "none") < 11 * SECOND);
}

#[test]
fn two_old_devices_that_are_both_approved_give_one_history() {
    let world = World::new();
    let other = world.join("bob");
    let (old, new, code) = asked(&world);
    FILES.iter().for_each(|caption| drop(other.fetch_file(&other.find(dm("alice"), caption))));
    world.until(|| other.transfer_state() == "asked");
    [old.start_approving(&code), other.start_approving(&code)].into_iter().for_each(|it| it.wait().unwrap());
    assert_received(&world, &new, &old);
    world.settle();
    assert_eq!(new.transfer().unwrap().added, 3);
}

#[test]
fn declining_or_cancelling_on_either_side_ends_it_on_both_and_deletes_the_parts() {
    for (is_under_way, by_old) in [(false, true), (false, false), (true, true), (true, false)] {
        let world = World::new();
        let (old, new, code) = asked(&world);
        if is_under_way {
            old.network.every("PUT transfers", Fate::Delayed(3 * SECOND));
            old.start_approving(&code).wait().unwrap();
            world.until(|| new.transfer_state() == "receiving");
        }
        let (ending, other) = if by_old { (&old, &new) } else { (&new, &old) };
        ending.call(async |client| client.end_transfer().await).unwrap();
        world.run(MINUTE);
        let expected = if by_old || is_under_way { "stopped" } else { "none" };
        assert_eq!((ending.transfer_state(), other.transfer_state()), ("none", expected));
        assert!(!is_open(&world, &new));
    }
}

#[test]
fn a_request_that_has_lapsed_asks_nobody() {
    let world = World::new();
    let (old, new) = (old_device(&world), world.join("bob"));
    old.crash();
    new.call(async |client| client.request_history().await).unwrap();
    world.skip(2 * DAY);
    world.until(|| new.transfer_state() == "stopped");
    let old = old.open_tab();
    world.until(|| old.queue() == 0 || old.transfer().is_some());
    world.settle();
    assert!(old.transfer().is_none() && old.account().unwrap().transfer.is_none());
}

#[test]
fn a_server_that_alters_cuts_or_repeats_a_part_stops_it_and_never_passes_for_the_end() {
    // Each is given the second part and the first.
    type Harm = fn(&mut Vec<u8>, Vec<u8>);
    let harms: [Harm; 4] =
        [|it, _| it[0] ^= 1, |it, _| _ = it.drain(..it.len() - 28), |it, _| it.truncate(3), |it, first| *it = first];
    for harm in harms {
        let world = World::new();
        let (old, new, code) = asked(&world);
        let last = RefCell::new(Vec::new());
        new.network.alter(move |route, mut body| {
            if route.starts_with("GET transfers") && !body.is_empty() {
                let earlier = replace(&mut *last.borrow_mut(), body.clone());
                if route.ends_with("/1") {
                    harm(&mut body, earlier);
                }
            }
            body
        });
        old.start_approving(&code).wait().unwrap();
        world.until(|| new.transfer_state() == "stopped");
        assert!(!is_open(&world, &new));

        new.network.mend();
        world.settle();
        old.start_approving(&ask(&world, &new, &old)).wait().unwrap();
        assert_received(&world, &new, &old);
    }
}

#[test]
fn a_full_disk_on_the_new_device_only_delays_it() {
    let world = World::new();
    let (old, new, code) = asked(&world);
    new.disk.aborts.set(100);
    old.start_approving(&code).wait().unwrap();
    world.run(MINUTE);
    assert_eq!(new.status().problem.as_ref().unwrap().code, "storage_full");
    new.disk.aborts.set(0);
    assert_received(&world, &new, &old);
}

#[test]
fn a_tab_shows_its_code_although_the_database_fails_just_after_storing_it() {
    let world = World::new();
    let follower = world.join("bob").open_tab();
    world.settle();
    follower.disk.is_about_to_fail.set(true);
    let asked = follower.call(async |client| client.request_history().await);
    world.run(5 * SECOND);
    assert!(follower.transfer().is_none());
    follower.disk.refusals.set(0);
    world.until(|| follower.transfer_state() == "waiting");
    asked.unwrap();
}

#[test]
fn the_new_device_stops_waiting_when_the_old_one_signs_out_half_way() {
    let world = World::new();
    let (old, new, code) = asked(&world);
    let id = new.account().unwrap().transfer.unwrap().id;
    old.network.next(&format!("PUT transfers/{id}/1"), Fate::Hung);
    old.start_approving(&code).wait().unwrap();
    world.until(|| new.transfer_state() == "receiving");
    old.call(async |client| client.sign_out(false).await).unwrap();
    world.until(|| new.transfer_state() == "stopped");
}

#[test]
fn files_past_the_servers_bound_in_bytes_or_parts_stay_behind_and_the_messages_arrive() {
    for runs_out_of_parts in [false, true] {
        let world = World::new();
        let (old, new, code) = asked(&world);
        old.go_offline();
        old.start_approving(&code).wait().unwrap();
        let id = new.account().unwrap().transfer.unwrap().id;
        for tab in [&old, &new] {
            tab.crash();
            let mut edit = at_once(tab.disk.store().edit(&tab.account().unwrap())).unwrap();
            let transfer = at_once(edit.account()).unwrap().transfer.as_mut().unwrap();
            transfer.part = if runs_out_of_parts { MAX_TRANSFER_PARTS - 2 } else { 0 };
            at_once(edit.commit()).unwrap();
        }
        old.go_online();
        if !runs_out_of_parts {
            old.network.next(&format!("PUT transfers/{id}/1"), Fate::Refused(ErrorCode::Quota));
        }
        let (old, new) = (old.open_tab(), new.open_tab());
        world.until(|| new.transfer_state() == "received");
        assert_eq!(new.lines(dm("alice")), old.lines(dm("alice")));
        assert!(FILES.iter().all(|caption| new.stored_file(&new.find(dm("alice"), caption)).is_none()));
    }
}

#[test]
fn merging_again_adds_nothing_revives_nothing_and_repeats_no_notice() {
    let world = World::new();
    let (alice, old, room) = world.pair_in_a_room();
    let new = world.join("bob");
    world.peer("carol");
    alice.say(room.chat, "kept");
    alice.change_members(room, &["carol"], &[]).unwrap();
    alice.say(room.chat, "deleted");
    world.settle();
    new.start_deleting(&new.find(room.chat, "deleted")).wait().unwrap();
    for _ in 0..2 {
        old.start_approving(&ask(&world, &new, &old)).wait().unwrap();
        world.until(|| new.transfer_state() == "received");
        assert_eq!((new.texts(room.chat), new.notices(room.chat)), (vec!["kept".into()], old.notices(room.chat)));
        assert_eq!(new.transfer().unwrap().added, 0);
    }
}
