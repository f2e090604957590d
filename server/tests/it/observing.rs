//! What an operator's monitoring sees.

use crate::rig::{process::*, *};

#[test]
fn metrics_have_a_listener_of_their_own_and_name_nobody() {
    let data = Data::new();
    let mut server = Process::start(&data, &[OPEN, &["--metrics-listen", "127.0.0.1:0"]].concat());
    let monitor = World::At(server.line().split('/').nth(2).unwrap().parse().unwrap());
    let scrape = || text(&monitor.call("GET /metrics").go().is(200));
    let value = |name: &str| -> f64 {
        scrape().lines().find_map(|line| line.strip_prefix(&format!("bare_{name} "))).expect(name).parse().unwrap()
    };
    server.world().call("GET /metrics").go().is(404);
    monitor.call("GET /api/config").go().is(404);

    let [alice, bob] = server.world().people(["alice", "bobby"]);
    let (stream, ids) = (bob.listen(), [alice.write_to("bobby"), alice.write_to("bobby")]);
    alice.post(&alice.envelope_to("nobody")).is(404);
    assert_eq!(["streams", "queued_envelopes", "send_seconds_count"].map(value), [1.0, 2.0, 2.0]);
    assert!(value("send_seconds_sum") > 0.0);
    until(|| value("oldest_envelope_seconds") > 0.0);
    assert_eq!([r#"refusals_total{code="unknown_user"}"#, r#"refusals_total{code="quota"}"#].map(value), [1.0, 0.0]);

    // The name stands for no public address, so the server dials nothing.
    let subscribe = bob.call(&format!("PUT /api/devices/{}/push", bob.device));
    subscribe.json(&push_service::subscription("https://localhost:1/x")).is(204);
    bob.ack(&ids).is(204);
    drop(stream);
    until(|| value("streams") == 0.0);
    assert_eq!(["queued_envelopes", "oldest_envelope_seconds"].map(value), [0.0, 0.0]);
    alice.write_to("bobby");
    until(|| value(r#"pushes_total{outcome="failed"}"#) == 1.0);

    let all = scrape();
    assert!([alice.nick, alice.device, bob.nick, bob.device].iter().all(|name| !all.contains(name)));
}
