//! Losing the stream or the login, and finding them again.

use bare_client::{Code, engine::Connection, host::Signal};

use crate::rig::{Fate, HOUR, MINUTE, SECOND, World, dm};

#[test]
fn a_stream_that_a_proxy_has_silenced_is_replaced_within_50_seconds() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    bob.network.silence_streams();
    alice.say(dm("bob"), "hello");
    let waited = world.until(|| bob.unread(dm("alice")) == 1);
    assert!((40 * SECOND..50 * SECOND).contains(&waited), "{waited} ms");
}

#[test]
fn a_silent_stream_is_replaced_promptly_on_waking() {
    let world = World::new();
    let (alice, bob) = (world.peer("alice"), world.join("bob"));
    bob.signal(Signal::Visible(false));
    bob.network.silence_streams();
    alice.say(dm("bob"), "hello");
    world.run(30 * SECOND);
    bob.signal(Signal::Visible(true));
    assert!(world.until(|| bob.unread(dm("alice")) == 1) < SECOND);
}

#[test]
fn an_idle_device_keeps_one_stream_and_asks_for_nothing() {
    let world = World::new();
    let alice = world.join("alice");
    world.settle();
    let (calls, commits) = (alice.network.calls("").len(), alice.disk.commits.get());
    world.run(HOUR);
    assert_eq!((alice.network.calls("").len(), alice.disk.commits.get()), (calls, commits));
    assert_eq!(alice.connection(), Connection::Online);
}

#[test]
fn reconnecting_backs_off_from_1_to_30_seconds_and_never_gives_up() {
    for fate in [Fate::Lost, Fate::Status(502)] {
        let world = World::new();
        let alice = world.join("alice");
        alice.network.every("GET events", fate);
        alice.network.cut_streams();
        world.run(HOUR);
        let waits: Vec<_> = alice.network.calls("GET events").windows(2).map(|pair| pair[1].at - pair[0].at).collect();
        assert!(waits[0] < 2 * SECOND && waits.iter().all(|wait| (SECOND..31 * SECOND).contains(wait)), "{waits:?}");
        assert!((120..190).contains(&waits.len()));
        assert_eq!(alice.connection(), Connection::Offline);

        alice.network.mend();
        alice.await_connection(Connection::Online);
    }
}

#[test]
fn a_revoked_login_ends_in_signed_out_and_keeps_history_and_outbox() {
    let world = World::new();
    let (alice, bob) = (world.join("alice"), world.join("bob"));
    alice.say(dm("bob"), "sent");
    world.settle();
    alice.network.next("POST messages", Fate::Hung);
    alice.say(dm("bob"), "unsent");
    world.run(SECOND);
    let calls = alice.network.calls("").len();
    world.revoke(&alice);
    world.run(10 * MINUTE);

    assert_eq!(alice.connection(), Connection::SignedOut);
    assert!(alice.network.calls("").len() <= calls + 2);
    let alice = alice.reload();
    assert_eq!(alice.texts(dm("bob")), ["sent", "unsent (pending)"]);
    alice.sign_in();
    world.settle();
    assert_eq!(bob.texts(dm("alice")), ["sent", "unsent"]);
}

#[test]
fn a_device_that_another_removes_is_signed_out_and_strands_no_mail() {
    let world = World::new();
    let (alice, kept, removed) = (world.peer("alice"), world.join("bob"), world.join("bob"));
    let id = removed.account().unwrap().device;
    kept.call(async move |client| client.remove_device(id).await).unwrap();
    removed.await_connection(Connection::SignedOut);
    kept.crash();
    alice.say(dm("bob"), "hello");
    removed.sign_in();
    world.settle();
    assert_eq!(removed.texts(dm("alice")), ["hello"]);
}

#[test]
fn another_servers_url_gets_no_token_and_erases_nothing() {
    let world = World::new();
    let bob = world.join("bob");
    world.peer("alice").say(dm("bob"), "hello");
    world.settle();
    bob.crash();

    let elsewhere = bob.open_tab_at("https://elsewhere.test");
    world.run(MINUTE);
    assert_eq!((elsewhere.connection(), elsewhere.screen.device.get()), (Connection::SignedOut, None));
    assert_eq!(elsewhere.start_signing_in().wait().unwrap_err().code, Code::OtherAccount);
    elsewhere.call(async |client| client.sign_out(true).await).unwrap();
    assert!(bob.network.calls("").iter().all(|call| !call.request.url.contains("elsewhere")));
    assert_eq!(elsewhere.reload().texts(dm("alice")), ["hello"]);
}

#[test]
fn signing_out_is_refused_while_offline_or_with_unsent_messages_unless_forced() {
    let world = World::new();
    let alice = world.join("alice");
    let sign_out = |force| alice.call(async move |client| client.sign_out(force).await).map_err(|error| error.code);
    alice.go_offline();
    assert_eq!(sign_out(false), Err(Code::Network));
    alice.say(dm("alice"), "unsent");
    assert_eq!(sign_out(false), Err(Code::UnsentMessages));
    assert_eq!(alice.texts(dm("alice")), ["unsent (pending)"]);
    assert_eq!(sign_out(true), Ok(()));
    assert!(alice.disk.inspect().is_none());
}
