//! The token buckets, and whose address they count.

use crate::rig::*;

/// How many calls pass before the first 429, and that one's `Retry-After`.
fn drain(mut call: impl FnMut(usize) -> Reply) -> (usize, u64) {
    let (passed, refusal) = (0..1000).map(|n| (n, call(n))).find(|(_, reply)| reply.status == 429).unwrap();
    (passed, refusal.refused("429 rate_limited").headers["retry-after"].to_str().unwrap().parse().unwrap())
}

fn guess(world: &World, nick: &str) -> Call {
    world.call("POST /api/login").bytes(json!({ "nick": nick, "authKey": random(32) }).to_string())
}

#[test]
fn an_address_registers_twenty_times_an_hour() {
    let world = World::limited();
    let register = |nick: &str| world.call("POST /api/register").json(&registration(nick));
    register("Malformed").refused("400 invalid_nick");
    assert_eq!(drain(|n| register(&format!("nick{n}"))), (20, 180));
    world.call("POST /api/register").peer("192.0.2.2").json(&registration("elsewhere")).is(201);
    world.pass(3 * MINUTE);
    assert_eq!(drain(|n| register(&format!("later{n}"))), (1, 180));
}

#[test]
fn an_address_tries_one_nick_ten_times_and_all_nicks_a_hundred_times() {
    let alice = World::limited().person("alice");
    assert_eq!(drain(|_| alice.login()), (10, 60));
    guess(&alice.world, "alice").peer("192.0.2.2").go().refused("401 invalid_credentials");
    assert_eq!(drain(|n| guess(&alice.world, &format!("nick{n}")).go()), (90, 6));
}

#[test]
fn an_account_sends_ten_at_once_and_thirty_a_minute_and_a_refusal_costs_nothing() {
    let [alice, bob] = World::limited().people(["alice", "bob"]);
    let laptop = alice.new_device();
    alice.post(&alice.envelope_to("nobody")).refused("404 unknown_user");
    assert_eq!(drain(|_| alice.post(&alice.envelope_to("bob"))), (10, 2));
    alice.post(&alice.envelope_to("nobody")).refused("404 unknown_user");
    alice.world.pass(1999);
    assert_eq!(drain(|_| laptop.post(&alice.envelope_to("bob"))), (0, 1));
    alice.world.pass(1);
    assert_eq!(drain(|_| laptop.post(&alice.envelope_to("bob"))), (1, 2));
    assert_eq!(bob.queue().len(), 11);
    bob.write_to("alice");
}

#[test]
fn rule_63_5_acks_share_the_write_bucket_and_at_the_given_interval_use_half_of_it() {
    for count in [1, 3] {
        let [alice, bob] = World::limited().people(["alice", "bob"]);
        let room = bob.room_with(&["alice"]);
        let mut devices: Vec<_> =
            (0..count).map(|_| alice.new_device()).map(|device| (device.listen(), device, 0)).collect();
        let mut acks = 0;
        for _ in 0..180 {
            alice.world.pass(SECOND);
            for (_, device, due) in devices.iter_mut().filter(|(.., due)| *due <= alice.world.now()) {
                let interval: u64 = device.ack(&[]).headers["bare-ack-interval"].to_str().unwrap().parse().unwrap();
                *due = alice.world.now() + interval;
                acks += 1;
            }
        }
        assert_eq!(acks, 90);
        alice.leave(&room);
        assert_eq!(drain(|_| alice.ack(&[])), (59, 1));
        alice.in_room(&room, "POST", "/leave").go().refused("429 rate_limited");
    }
}

#[test]
fn mapped_addresses_count_as_ipv4_and_ipv6_counts_by_its_64() {
    let world = World::limited();
    let allowance = |peer| drain(|_| guess(&world, "alice").peer(peer).go()).0;
    assert_eq!(["192.0.2.7", "::ffff:192.0.2.7"].map(allowance), [10, 0]);
    assert_eq!(["2001:db8::1", "2001:db8::ffff:0:0:2", "2001:db8:0:1::1"].map(allowance), [10, 0, 10]);
}

#[test]
fn behind_a_trusted_proxy_each_person_has_their_own_limit_and_cannot_choose_it() {
    let world = World::with(|settings| {
        settings.rate_limits = true;
        settings.trusted_proxies = vec!["10.0.0.0/8".parse().unwrap()];
    });
    let allowance = |peer, hops| drain(|_| guess(&world, "alice").peer(peer).header("x-forwarded-for", hops).go()).0;
    assert_eq!(allowance("10.0.0.1", "192.0.2.1"), 10);
    assert_eq!(allowance("10.0.0.1", "192.0.2.2:4711"), 10);
    assert_eq!(allowance("10.0.0.1", "192.0.2.3, 192.0.2.1"), 0);
    assert_eq!(allowance("::ffff:10.0.0.1", "nonsense,192.0.2.2, 10.0.0.2"), 0);
    assert_eq!(allowance("192.0.2.1", "192.0.2.4"), 0);
    assert_eq!(allowance("10.0.0.1", "192.0.2.5, nonsense"), 10);
    assert_eq!(allowance("10.0.0.1", ""), 0);
}

#[test]
fn quiet_messages_to_oneself_have_a_bucket_of_their_own() {
    let [alice, _] = World::limited().people(["alice", "bob"]);
    let passed = |to, quiet| drain(|_| alice.post(&merged(alice.envelope_to(to), json!({ "quiet": quiet })))).0;
    assert_eq!([passed("alice", true), passed("bob", true), passed("alice", false)], [10, 10, 0]);
}
