//! What every request passes, in order, and what every response carries.

use std::convert::Infallible;

use bare_server::{Body, Request};

use crate::rig::*;

const ID: &str = "BAQEBAQEBAQEBAQEBAQEBA";
const READS: [&str; 9] = [
    "me",
    "users/alice",
    "devices",
    "blocks",
    "rooms",
    "rooms?left=true",
    "events?device=ID",
    "files/ID",
    "transfers/ID/0",
];
const WRITES_WITH_BODY: [&str; 8] = [
    "POST /api/password",
    "DELETE /api/me",
    "POST /api/devices",
    "PUT /api/devices/ID/push",
    "POST /api/ack",
    "POST /api/rooms",
    "PUT /api/rooms/ID/name",
    "POST /api/rooms/ID/members",
];
const WRITES_WITHOUT_JSON: [&str; 11] = [
    "PUT /api/files/ID",
    "DELETE /api/files/ID",
    "PUT /api/transfers/ID",
    "DELETE /api/transfers/ID",
    "POST /api/logout",
    "DELETE /api/devices/ID",
    "DELETE /api/devices/ID/push",
    "PUT /api/blocks/alice",
    "DELETE /api/blocks/alice",
    "POST /api/rooms/ID/leave",
    "DELETE /api/rooms/ID",
];

fn writes() -> impl Iterator<Item = String> {
    WRITES_WITH_BODY.iter().chain(&WRITES_WITHOUT_JSON).map(|route| route.replace("ID", ID))
}

#[test]
fn rule_17_10_a_body_is_at_most_32_kib() {
    let alice = World::new().person("alice");
    let padded = |length: usize| format!("{:length$}", alice.envelope_to("alice").to_string());
    alice.call("POST /api/messages").bytes(padded(32_768)).go().is(202);
    alice.call("POST /api/messages").bytes(padded(32_769)).go().refused("413 too_large");
    alice.world.call("POST /api/nowhere").bytes(padded(32_769)).go().refused("413 too_large");
}

#[test]
fn an_endless_body_of_undeclared_length_is_cut_off() {
    let endless = futures_util::stream::repeat(Ok::<_, Infallible>("        "));
    let request = Request::post("/api/login").body(Body::from_stream(endless)).unwrap();
    assert_eq!(World::new().server(async |server| server.respond(request, [192, 0, 2, 1].into()).await.status()), 413);
}

#[test]
fn a_wrong_path_or_method_is_not_found_before_the_login_is_checked() {
    let world = World::new();
    for route in
        ["GET /api/nowhere", "GET /api/messages", "PATCH /api/me", "HEAD /api/events", "GET /api/", "POST /healthz"]
    {
        world.call(route).go().refused("404 not_found");
    }
}

#[test]
fn every_route_but_four_needs_a_live_token() {
    let alice = World::new().person("alice");
    let reads = READS.map(|path| format!("GET /api/{}", path.replace("ID", &alice.device)));
    for route in writes().chain(reads).chain(["POST /api/messages".into(), format!("PUT /api/transfers/{ID}/0")]) {
        alice.world.call(&route).go().refused("401 unauthenticated");
        for wrong in [format!("Bearer {}", random(32)), format!("Basic {}", alice.token), alice.token.clone()] {
            alice.call(&route).header("authorization", &wrong).go().refused("401 unauthenticated");
        }
    }
    alice.call("GET /api/me").header("authorization", &format!("bearer {}", alice.token)).go().is(200);
}

#[test]
fn the_write_bucket_covers_every_change_but_sending_and_comes_before_the_body() {
    let alice = World::limited().person("alice");
    while alice.ack(&[]).status == 204 {}
    for route in writes() {
        alice.call(&route).bytes("{").go().refused("429 rate_limited");
    }
    alice.write_to("alice");
    for path in &READS[..6] {
        alice.get(path);
    }
    assert!(alice.queue().is_empty());
}

#[test]
fn a_body_that_is_not_the_routes_json_is_refused() {
    let alice = World::new().person("alice");
    let deep = format!(r#"{{"ids":{}}}"#, "[".repeat(20_000));
    let bodies: [&[u8]; 7] = [b"", b"{", b"[]", b"null", b"{}{}", b"{\"\xff\":1}", deep.as_bytes()];
    for route in WRITES_WITH_BODY.iter().chain(&["POST /api/register", "POST /api/login", "POST /api/messages"]) {
        for body in bodies {
            alice.call(route).bytes(body).go().refused("400 bad_json");
        }
    }
    alice.call("POST /api/messages").json(&json!({})).refused("400 bad_json");
    alice.call("POST /api/ack").json(&json!({ "ids": [1] })).refused("400 bad_json");
}

#[test]
fn no_value_in_any_member_makes_the_server_fail() {
    let [alice, _] = World::new().people(["alice", "bob"]);
    let members = format!("POST /api/rooms/{}/members", text(&alice.room_with(&[])["id"]));
    let change =
        json!({ "add": ["bob"], "remove": [], "keyId": ID, "keys": wrapped_for(&["alice", "bob"]), "prevKeyId": ID });
    let requests = [
        ("POST /api/register", merged(registration("carol"), json!({ "invite": "" }))),
        ("POST /api/login", json!({ "nick": "alice", "authKey": alice.auth_key })),
        ("POST /api/devices", json!({ "id": ID, "name": "Phone" })),
        ("POST /api/messages", alice.envelope_to("bob")),
        ("POST /api/rooms", alice.new_room()),
        (&members, change),
    ];
    let odd =
        json!([null, true, -1, 1e300, "", "\0", "'; --", "é".repeat(5000), [], [[]], [null], [{}], {}, { "dm": 1 }]);
    for (route, body) in requests {
        for member in body.as_object().unwrap().keys() {
            for value in odd.as_array().unwrap() {
                let reply = alice.call(route).json(&merged(body.clone(), json!({ member: value })));
                assert!(reply.status < 500, "{route} with {member} = {value}");
            }
        }
    }
    alice.call("GET /api/users/%ff%00").go().refused("404 unknown_user");
    alice.call("DELETE /api/rooms/%ff").go().refused("403 not_owner");
}

#[test]
fn any_origin_may_call_the_api_and_read_its_refusals() {
    let world = World::new();
    let preflight = world.call("OPTIONS /api/anything").go();
    assert_eq!(preflight.status, 204);
    assert!(preflight.headers["access-control-allow-headers"].to_str().unwrap().contains("Authorization"));
    assert_eq!(preflight.headers["access-control-allow-methods"], "GET, POST, PUT, DELETE");
    assert_eq!(preflight.headers["access-control-max-age"], "86400");
    for reply in [preflight, world.call("GET /api/config").go(), world.call("GET /api/me").go()] {
        assert_eq!(reply.headers["access-control-allow-origin"], "*");
        assert_eq!(reply.headers["access-control-expose-headers"], "Retry-After, Bare-Ack-Interval, Bare-Backlog");
        assert!(!reply.headers.contains_key("access-control-allow-credentials"));
    }
}

#[test]
fn responses_are_hardened_and_the_api_is_never_cached() {
    let alice = World::new().person("alice");
    for route in ["GET /healthz", "GET /nothing", "GET /api/me", "POST /api/logout", "GET /api/me"] {
        let Reply { status, headers, .. } = alice.call(route).go();
        assert_eq!(headers["referrer-policy"], "no-referrer");
        assert_eq!(headers["x-content-type-options"], "nosniff");
        assert!(headers["content-security-policy"].to_str().unwrap().contains("frame-ancestors 'none'"));
        assert!(!headers.contains_key("set-cookie"));
        if route.contains("/api/") {
            assert_eq!(headers["cache-control"], "no-store");
            assert!(status == 204 || headers["content-type"] == "application/json; charset=utf-8");
        }
    }
    assert_eq!(alice.world.call("GET /healthz").go().is(200), "ok");
}
