use bare_server::HashCost;

use crate::rig::*;

#[test]
fn the_config_tells_a_client_what_it_needs_before_signing_in() {
    let config = World::with(|settings| settings.open_registration = false).call("GET /api/config").go().is(200);
    let expected = json!({ "inviteRequired": true, "vapidPublicKey": "", "kdfIterations": 1_000_000, "maxMessageChars": 4000, "version": env!("CARGO_PKG_VERSION"), "now": START });
    assert_eq!(config, expected);
}

#[test]
fn registering_is_refused_in_order() {
    let world = World::new();
    world.person("taken");
    world.restart_with(|settings| settings.open_registration = false);
    let invite = world.server(async |server| server.invite().await.unwrap());
    world.restart();
    let with = |changes| json!({ "publicKey": merged(public_key(), changes) });
    let long_blob = json!({ "v": 1, "iter": 600_000, "iv": random(12), "ct": random(6200) }).to_string();
    let steps = [
        ("400 invalid_nick", json!({ "nick": "a".repeat(33) })),
        ("400 invalid_nick", json!({ "nick": "taken" })),
        ("400 invalid(authKey)", json!({ "authKey": random(32) })),
        ("400 invalid(publicKey)", with(json!({ "y": random(32) }))),
        ("400 invalid(publicKey)", with(json!({ "d": random(32) }))),
        ("400 invalid(publicKey)", with(json!({ "ext": true }))),
        ("400 invalid(blob)", json!({ "blob": long_blob })),
        ("400 invalid(blob)", json!({ "blob": blob(600_000) })),
        ("403 invite_required", json!({ "invite": random(16) })),
        ("403 invalid_invite", json!({ "invite": format!(" {invite}\n") })),
        ("409 nick_taken", json!({ "nick": "alice" })),
    ];
    let bad = json!({ "nick": "Alice", "authKey": random(31), "publicKey": {}, "blob": blob(599_999) });
    let registered = refusals_in_order(bad, &steps, |body| world.call("POST /api/register").json(body)).is(201);

    let me = world.call("GET /api/me").header("authorization", &format!("Bearer {}", text(&registered["token"])));
    assert_eq!(me.go().is(200), json!({ "nick": "alice", "publicKey": public_key(), "createdAt": START }));
}

#[test]
fn the_round_count_does_not_tell_whether_a_nick_exists() {
    let world = World::new();
    world.call("POST /api/register").json(&merged(registration("alice"), json!({ "blob": blob(700_000) }))).is(201);
    for (query, count) in
        [("?nick=alice", 700_000), ("?nick=bob", 1_000_000), ("?nick=%ff", 1_000_000), ("", 1_000_000)]
    {
        assert_eq!(world.call(&format!("GET /api/kdf{query}")).go().is(200), json!({ "iterations": count }));
    }
}

#[test]
fn signing_in_returns_the_blob_unchanged_and_only_for_the_right_key() {
    let world = World::new();
    let bob = world.person("bob");
    let alice = merged(registration("alice"), json!({ "blob": format!(" {}\n", blob(600_000)) }));
    world.call("POST /api/register").json(&alice).is(201);
    let reply = world.call("POST /api/login").json(&alice).is(200);
    assert_eq!((&reply["blob"], &reply["publicKey"]), (&alice["blob"], &public_key()));

    for wrong in [
        json!({ "nick": "carol" }),
        json!({ "nick": "A" }),
        json!({ "authKey": bob.auth_key }),
        json!({ "authKey": "" }),
    ] {
        world.call("POST /api/login").json(&merged(alice.clone(), wrong)).refused("401 invalid_credentials");
    }
}

#[test]
fn a_hash_of_outdated_cost_is_redone_at_sign_in() {
    let folder = tempfile::tempdir().unwrap();
    let alice = World::in_folder(folder.path()).person("alice");
    alice.world.restart_with(|settings| settings.hash_cost = HashCost::STANDARD);
    alice.login().is(200);
    alice.login().is(200);
    let database = rusqlite::Connection::open(folder.path().join("bare.db")).unwrap();
    let cost: String = database.query_row("SELECT credential ->> 'cost' FROM accounts", [], |row| row.get(0)).unwrap();
    assert_eq!(cost, r#"{"kib":19456,"passes":2}"#);
}

#[test]
fn signing_out_ends_one_token_and_its_stream_and_keeps_the_device() {
    let [phone, bob] = World::new().people(["alice", "bob"]);
    let laptop = phone.new_device();
    let (mut ended, mut kept) = (phone.listen(), laptop.listen());
    phone.call("POST /api/logout").go().is(204);
    let id = bob.write_to("alice");
    assert_eq!((ended.names(), kept.names()), ("end".into(), "msg".into()));
    phone.world.restart();
    phone.is_signed_out();
    assert_eq!(phone.signed_in_again().queue(), [id]);
}

#[test]
fn changing_the_password_is_refused_in_order_and_changes_hash_and_blob_together() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let (laptop, new_key, new_blob) = (alice.new_device(), random(32), blob(2_000_000));
    let steps = [
        ("401 invalid_credentials", json!({ "authKey": bob.auth_key })),
        ("401 invalid_credentials", json!({ "authKey": alice.auth_key })),
        ("400 invalid(newAuthKey)", json!({ "newAuthKey": new_key })),
        ("400 invalid(blob)", json!({ "blob": new_blob })),
    ];
    let bad = json!({ "authKey": "", "newAuthKey": "", "blob": "" });
    refusals_in_order(bad, &steps, |body| alice.call("POST /api/password").json(body)).is(204);
    alice.login().refused("401 invalid_credentials");
    assert_eq!(Person { auth_key: new_key, ..alice }.login().is(200)["blob"], new_blob);
    laptop.get("me");
}

#[test]
fn changing_the_password_can_sign_the_other_devices_out() {
    let [phone, bob] = World::new().people(["alice", "bob"]);
    let laptop = phone.new_device();
    for device in [&phone, &laptop] {
        let route = format!("PUT /api/devices/{}/push", device.device);
        device.call(&route).json(&push_service::subscription("https://push.invalid/x")).is(204);
    }
    let mut streams = [phone.listen(), laptop.listen(), bob.listen()];
    let change =
        json!({ "authKey": phone.auth_key, "newAuthKey": random(32), "blob": blob(600_000), "logoutOthers": true });
    phone.call("POST /api/password").json(&change).is(204);
    assert_eq!(streams.each_mut().map(Events::names), ["", "end", ""]);
    laptop.is_signed_out();
    let devices = phone.get("devices");
    assert_eq!(each(&devices, "hasPush"), each(&devices, "current"));
}

#[test]
fn a_deleted_account_leaves_its_nick_its_key_and_its_last_messages() {
    let world = World::new();
    let [alice, bob] = world.people(["alice", "bob"]);
    let (laptop, id) = (alice.new_device(), alice.write_to("bob"));
    bob.write_to("alice");
    let mut stream = laptop.listen();
    alice.call("DELETE /api/me").json(&json!({ "authKey": bob.auth_key })).refused("401 invalid_credentials");
    alice.delete_account();
    assert_eq!(stream.names(), "end");

    for _ in 0..2 {
        laptop.is_signed_out();
        alice.login().refused("401 invalid_credentials");
        assert_eq!(bob.get("users/alice"), json!({ "nick": "alice", "publicKey": public_key(), "deleted": true }));
        assert_eq!((bob.queue(), world.waiting_envelopes()), (vec![id.clone()], 1));
        bob.post(&bob.envelope_to("alice")).refused("404 unknown_user");
        bob.call("PUT /api/blocks/alice").go().refused("404 unknown_user");
        bob.change(&bob.room_with(&[]), &["alice"], &[]).refused("404 unknown_user");
        world.call("POST /api/register").json(&registration("alice")).refused("409 nick_taken");
        world.restart();
    }
}

#[test]
fn a_nick_gives_its_public_key() {
    let [alice, _] = World::new().people(["alice", "bob"]);
    assert_eq!(alice.get("users/bob"), json!({ "nick": "bob", "publicKey": public_key() }));
    alice.call("GET /api/users/carol").go().refused("404 unknown_user");
    alice.call("GET /api/users/Bob").go().refused("404 unknown_user");
}

#[test]
fn a_blocked_sender_is_accepted_and_not_delivered() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let laptop = bob.new_device();
    alice.call("PUT /api/blocks/carol").go().refused("404 unknown_user");
    alice.call("PUT /api/blocks/alice").go().refused("400 self");
    let before = bob.write_to("alice");
    for _ in 0..2 {
        alice.call("PUT /api/blocks/bob").go().is(204);
    }
    bob.call("DELETE /api/blocks/bob").go().is(204);
    assert_eq!((alice.get("blocks"), bob.get("blocks")), (json!(["bob"]), json!([])));

    let during = bob.write_to("alice");
    alice.call("DELETE /api/blocks/bob").go().is(204);
    alice.call("DELETE /api/blocks/No").go().is(204);
    let after = bob.write_to("alice");
    assert_eq!(alice.new_device().queue(), [before.clone(), after.clone()]);
    assert_eq!(alice.queue(), [before.clone(), after.clone()]);
    assert_eq!(laptop.queue(), [before, during, after]);
}
