//! A notification only wakes a node. What it hears, it reads from the journal.

use std::thread;

use bare_server::Body;
use futures_util::FutureExt;
use tokio::task::unconstrained;

use crate::rig::*;

const LOSE_NOTIFICATIONS: &str = "DROP TRIGGER wake_nodes ON journal";

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn with_every_notification_lost_messages_still_arrive_and_a_revoked_token_ends_its_stream() {
    let world = World::nodes(2, |_| {});
    let [alice, bob] = world.people(["alice", "bob"]);
    let mut stream = bob.on(1).listen();
    world.schema().sql(LOSE_NOTIFICATIONS);
    let ids = [alice.on(0).write_to("bob"), alice.on(0).write_to("bob")];
    world.pass(3 * SECOND);
    assert_eq!(ids.clone().map(|_| text(&stream.next().1["id"])), ids);
    bob.on(0).call("POST /api/logout").go().is(204);
    world.pass(3 * SECOND);
    assert_eq!(stream.next().0, "end");
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn a_node_that_nothing_has_woken_acts_on_no_outdated_token_block_device_or_room() {
    let world = World::nodes(2, |_| {});
    let [alice, bob] = world.people(["alice", "bob"]);
    let (room, logins) = (bob.room_with(&["alice"]), [alice.signed_in_again(), alice.signed_in_again()]);
    world.schema().sql(LOSE_NOTIFICATIONS);
    let mut expected = Vec::from(logins.each_ref().map(|login| login.on(1).write_in(&room)));

    logins[0].on(0).call("POST /api/logout").go().is(204);
    logins[0].on(1).is_signed_out();
    logins[1].on(0).call("POST /api/logout").go().is(204);
    logins[1].on(1).post(&alice.envelope_to("bob")).refused("401 unauthenticated");
    let laptop = bob.on(0).new_device();
    expected.push(alice.on(1).write_to("bob"));
    bob.on(0).call("PUT /api/blocks/alice").go().is(204);
    alice.on(1).write_to("bob");
    bob.on(0).change(&room, &[], &["alice"]).is(200);
    alice.on(1).post(&alice.envelope_in(&room)).refused("403 not_member");
    assert_eq!(laptop.queue(), expected);
}

/// With numbers from a sequence, the second message would be seen first, and a cursor would pass the first by.
#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn a_message_that_is_numbered_first_and_slow_to_commit_is_not_skipped() {
    let world = World::nodes(3, |_| {});
    let [slow, quick, bob] = world.people(["slow", "quick", "bob"]);
    let (mut stream, schema) = (bob.on(2).listen(), world.schema());
    schema.sql(
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$
         BEGIN PERFORM pg_advisory_xact_lock(hashtext(current_schema())); RETURN NULL; END $$;
         CREATE TRIGGER stall AFTER INSERT ON envelopes FOR EACH ROW WHEN (NEW.sender = 1) EXECUTE FUNCTION stall();
         SELECT pg_advisory_lock(hashtext(current_schema()))",
    );
    let waiting = "SELECT pid FROM pg_stat_activity
                   WHERE application_name = current_setting('application_name') AND wait_event = 'advisory'";
    let ids = thread::scope(|threads| {
        let first = threads.spawn(|| slow.on(0).write_to("bob"));
        until(|| schema.sql(waiting).len() == 1);
        let second = threads.spawn(|| quick.on(1).write_to("bob"));
        until(|| second.is_finished() || schema.sql(waiting).len() == 2);
        schema.sql("SELECT pg_advisory_unlock_all()");
        [first, second].map(|sender| sender.join().unwrap())
    });
    assert_eq!(ids.clone().map(|_| text(&stream.next().1["id"])), ids);
    assert_eq!(bob.queue(), ids);
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn a_node_that_finds_entries_gone_ends_its_streams_and_joins_again() {
    let world = World::nodes(1, |_| {});
    let [alice, bob] = world.people(["alice", "bob"]);
    let (id, mut stream) = (alice.write_to("bob"), bob.listen());
    world.schema().sql("INSERT INTO journal SELECT max(position) + 2, max(last_seq), '[]' FROM journal");
    assert_eq!(stream.next().0, "end");
    until(|| bob.call("GET /api/me").go().status == 200);
    let later = alice.write_to("bob");
    assert_eq!(bob.queue(), [id, later]);
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn changes_that_wait_together_take_effect_in_order_however_many_turns_they_fill() {
    let world = World::nodes(1, |_| {});
    let [alice, bob] = world.people(["alice", "bob"]);
    let (again, envelopes) = (alice.envelope_to("bob"), [(); 30].map(|()| alice.envelope_to("bob")));
    alice.post(&again).is(202);
    let post = |envelope: &Value| alice.call("POST /api/messages").bytes(envelope.to_string());
    let ack = || bob.call("POST /api/ack").bytes(json!({ "ids": vec![&again["id"]; 1000] }).to_string());
    let calls = envelopes.iter().flat_map(|envelope| [post(envelope), post(envelope), ack()]).chain([post(&again)]);
    world.server(async |server| {
        let mut replies: Vec<_> = calls
            .map(|call| Box::pin(unconstrained(server.respond(call.request.map(Body::from), [192, 0, 2, 1].into()))))
            .collect();
        // The first poll puts each in line, and none is answered while the test has the turn.
        let turn = "(hashtext('bare turn'), hashtext(current_schema()))";
        let sql = |sql: String| thread::scope(|threads| drop(threads.spawn(|| world.schema().sql(&sql))));
        sql(format!("SELECT pg_advisory_lock{turn}"));
        assert!(replies.iter_mut().all(|reply| reply.now_or_never().is_none()));
        sql(format!("SELECT pg_advisory_unlock{turn}"));
        for reply in replies {
            assert!(reply.await.status().is_success());
        }
    });
    assert_eq!(bob.queue(), Vec::from_iter(envelopes.iter().chain([&again]).map(|envelope| text(&envelope["id"]))));
}
