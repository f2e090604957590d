//! Web Push. Nothing is dialled but the mock on loopback.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use bare_server::PushSettings;

use crate::rig::{push_service::*, *};

pub fn settings_for(service: &PushService) -> PushSettings {
    PushSettings {
        contact: None,
        may_dial: |address| address.is_loopback(),
        extra_roots: vec![service.certificate.clone()],
    }
}

fn start() -> (PushService, World) {
    let service = PushService::start();
    let world = World::with(|settings| settings.push = Some(settings_for(&service)));
    (service, world)
}

pub fn subscribe(person: &Person, service: &PushService, muted: &[&str]) {
    let body = merged(
        subscription(&format!("https://127.0.0.1:{}/{}?v=1", service.port, person.nick)),
        json!({ "muted": muted }),
    );
    let route = format!("PUT /api/devices/{}/push", person.device);
    person.call(&route).header("origin", "https://chat.example.org").json(&body).is(204);
}

fn has_push(person: &Person) -> bool {
    person.get("devices")[0]["hasPush"] == true
}

/// Lets every push under way finish.
pub fn assert_none_follows(service: &PushService, world: &World) {
    until(|| {
        assert!(service.received().is_none());
        world.server(async |_| tokio::runtime::Handle::current().metrics().num_alive_tasks()) == 0
    });
    world.settle();
}

/// No message is sent here, so no endpoint is dialled.
#[test]
fn a_subscription_is_refused_in_order() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let put = |id: &str, device: &str, body: &Value| {
        alice.call(&format!("PUT /api/devices/{id}/push")).header("x-device", device).json(body)
    };
    let long = format!("https://push.invalid/{}", "x".repeat(2028));
    let endpoints = [
        "",
        "/x",
        "http://push.invalid/",
        "https://me@push.invalid/",
        "https://push.invalid:99999/",
        "https://127.0.0.1/",
        "https://[::ffff:10.0.0.1]/",
        "https://push.invalid/a b",
        &long,
    ];
    for endpoint in endpoints {
        put(&bob.device, "", &subscription(endpoint)).refused("400 invalid(subscription)");
    }
    let good = subscription(&long[..2048]);
    for (key, value) in [("p256dh", b64([4; 65])), ("p256dh", random(33)), ("auth", random(15))] {
        let mut bad = good.clone();
        bad["subscription"]["keys"][key] = value.into();
        put(&bob.device, "", &bad).refused("400 invalid(subscription)");
    }
    put(&alice.device, &alice.device, &merged(good.clone(), json!({ "muted": ["bob"] }))).refused("400 invalid(muted)");
    put(&alice.device, "", &good).refused("403 unknown_device");
    put(&bob.device, &alice.device, &good).refused("403 unknown_device");
    assert!(!has_push(&alice) && !has_push(&bob));

    put(&alice.device, &alice.device, &good).is(204);
    let unsubscribe = format!("DELETE /api/devices/{}/push", alice.device);
    bob.call(&unsubscribe).go().refused("403 unknown_device");
    assert!(has_push(&alice));
    for _ in 0..2 {
        alice.call(&unsubscribe).go().is(204);
        assert!(!has_push(&alice));
    }
}

#[test]
fn a_push_is_signed_sealed_and_names_only_the_chat() {
    let (service, world) = start();
    let key = text(&world.call("GET /api/config").go().is(200)["vapidPublicKey"]);
    let [alice, bob] = world.people(["alice", "bob"]);
    subscribe(&bob, &service, &[]);
    alice.write_to("bob");

    let push = service.next();
    assert!(push.head.starts_with("POST /bob?v=1 HTTP/1.1"));
    assert_eq!(["content-encoding", "ttl", "urgency"].map(|name| push.header(name)), ["aes128gcm", "86400", "normal"]);
    let audience = format!("https://127.0.0.1:{}", service.port);
    assert_eq!(
        push.claims(&key),
        json!({ "aud": audience, "sub": "https://chat.example.org", "exp": (START + 12 * HOUR) / 1000 })
    );
    assert_eq!(push.answer(201), json!({ "title": "@alice", "body": "New message", "chat": "dm:alice" }));

    assert_none_follows(&service, &world);
    world.restart_with(|settings| settings.push.as_mut().unwrap().contact = Some("mailto:me@example.org".into()));
    let room = alice.room_with(&["bob"]);
    alice.write_in(&room);
    let push = service.next();
    assert_eq!(push.claims(&key)["sub"], "mailto:me@example.org");
    assert_eq!(
        push.answer(201),
        json!({ "title": "#Kitchen", "body": "New message", "chat": format!("room:{}", text(&room["id"])) })
    );
}

#[test]
fn an_absent_device_gets_one_push_for_each_chat_until_it_connects_or_subscribes_again() {
    let (service, world) = start();
    let [alice, bob, carol] = world.people(["alice", "bob", "carol"]);
    subscribe(&bob, &service, &[]);
    let two_messages_bring_one_push = |from: &Person| {
        from.write_to("bob");
        assert_eq!(service.next().answer(201)["chat"], format!("dm:{}", from.nick));
        from.write_to("bob");
        assert_none_follows(&service, &world);
    };
    two_messages_bring_one_push(&alice);
    two_messages_bring_one_push(&carol);
    bob.queue();
    two_messages_bring_one_push(&alice);
    subscribe(&bob, &service, &[]);
    two_messages_bring_one_push(&alice);
}

#[test]
fn quiet_muted_blocked_own_and_live_messages_and_room_changes_bring_no_push() {
    let (service, world) = start();
    let [alice, bob, muted, blocked] = world.people(["alice", "bob", "muted", "blocked"]);
    subscribe(&bob, &service, &["dm:muted"]);
    bob.call("PUT /api/blocks/blocked").go().is(204);
    let stream = bob.listen();
    alice.write_to("bob");
    drop(stream);
    alice.post(&merged(alice.envelope_to("bob"), json!({ "quiet": true }))).is(202);
    muted.write_to("bob");
    blocked.write_to("bob");
    bob.new_device().write_in(&alice.room_with(&["bob"]));
    assert_none_follows(&service, &world);

    alice.write_to("bob");
    assert_eq!(service.next().answer(201)["chat"], "dm:alice");
}

#[test]
fn a_failed_push_is_not_retried_or_redirected_and_a_410_removes_the_subscription() {
    let (service, world) = start();
    let [alice, bob] = world.people(["alice", "bob"]);
    subscribe(&bob, &service, &[]);
    for (status, still_subscribed) in [(500, true), (307, true), (410, false)] {
        alice.write_to("bob");
        service.next().answer(status);
        assert_none_follows(&service, &world);
        assert_eq!(has_push(&bob), still_subscribed);
    }
}

#[test]
fn a_name_is_checked_again_once_it_is_resolved() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let service = PushService::start();
    let may_dial = |address| {
        ASKED.fetch_add(1, SeqCst);
        (PushSettings::default().may_dial)(address)
    };
    let [alice, bob] =
        World::with(|settings| settings.push = Some(PushSettings { may_dial, ..settings_for(&service) }))
            .people(["alice", "bob"]);
    let route = format!("PUT /api/devices/{}/push", bob.device);
    bob.call(&route).json(&subscription(&format!("https://localhost:{}/", service.port))).is(204);
    alice.write_to("bob");
    assert_none_follows(&service, &alice.world);
    assert!(ASKED.load(SeqCst) > 0);
}

#[test]
fn endpoints_that_never_answer_delay_only_their_owner() {
    let (service, world) = start();
    // Each node has a limit of its own.
    let [alice, bob, mallory] = world.on(0).people(["alice", "bob", "mallory"]);
    subscribe(&bob, &service, &[]);
    subscribe(&mallory, &service, &[]);
    let rooms: Vec<_> = (0..40).map(|_| alice.room_with(&["mallory"])).collect();
    rooms.iter().for_each(|room| drop(alice.write_in(room)));
    let _unanswered = [service.next(), service.next()];
    alice.write_to("bob");
    assert_eq!(service.next().answer(201)["chat"], "dm:alice");
}
