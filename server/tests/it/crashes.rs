//! A 202 means on disk, whatever happens to the process or the disk.

use std::{
    collections::HashSet,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

use crate::rig::{process::*, *};

#[test]
fn nothing_accepted_is_missing_after_kills_under_load() {
    kill_under_load(4);
}

#[test]
#[ignore = "slow"]
fn nothing_accepted_is_missing_after_fifty_kills_under_load() {
    kill_under_load(50);
}

/// Eight threads send. The phone acknowledges two messages in three, and the laptop only after each restart.
fn kill_under_load(kills: usize) {
    let data = Data::new();
    let mut server = Process::start(&data, OPEN);
    let [mut alice, mut phone] = server.world().people(["alice", "bob"]);
    let (mut laptop, mut total) = (phone.new_device(), 0);

    for _ in 0..kills {
        let (outcomes, count) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
        let load = || {
            loop {
                let envelope = alice.envelope_to("bob");
                let Ok(reply) = alice.call("POST /api/messages").bytes(envelope.to_string()).try_go() else { return };
                assert_eq!(reply.status, 202);
                // Whether the phone must still have it. Unknown if the ack got no answer.
                let must_wait = if count.fetch_add(1, SeqCst) % 3 == 0 {
                    Some(true)
                } else {
                    let ack = phone.call("POST /api/ack").bytes(json!({ "ids": [envelope["id"]] }).to_string());
                    ack.try_go().ok().map(|reply| reply.status != 204)
                };
                outcomes.lock().unwrap().push((text(&envelope["id"]), must_wait));
            }
        };
        thread::scope(|threads| {
            (0..8).for_each(|_| drop(threads.spawn(load)));
            let enough = fastrand::usize(1..60 * kills);
            until(|| count.load(SeqCst) >= enough);
            drop(server);
        });

        server = Process::start(&data, OPEN);
        [&mut alice, &mut phone, &mut laptop].into_iter().for_each(|person| person.world = server.world());
        let [on_phone, on_laptop] = [&phone, &laptop].map(|device| {
            let queue = device.queue();
            queue.chunks(1000).for_each(|ids| drop(device.ack(ids).is(204)));
            let unique: HashSet<String> = queue.iter().cloned().collect();
            assert_eq!(unique.len(), queue.len());
            unique
        });
        for (id, must_wait) in outcomes.into_inner().unwrap() {
            assert!(on_laptop.contains(&id) && must_wait.is_none_or(|must_wait| on_phone.contains(&id) == must_wait));
            total += 1;
        }
    }
    println!("{total} accepted messages survived {kills} kills");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_gives_an_error_and_no_202_and_the_server_recovers() {
    let data = tempfile::tempdir().unwrap();
    let server = Process::start(data.path(), OPEN);
    let limit_files = |bytes| {
        rlimit::prlimit(server.child.id() as i32, rlimit::Resource::FSIZE, Some((bytes, rlimit::INFINITY)), None)
            .unwrap()
    };
    let [alice, bob] = server.world().people(["alice", "bob"]);
    let mut stream = bob.listen();

    limit_files(1 << 20);
    let (mut accepted, mut refused) = (Vec::new(), 0);
    while refused < 10 {
        match alice.post(&merged(alice.envelope_to("bob"), json!({ "ct": random(20_000) }))) {
            reply if reply.status == 202 => accepted.push(text(&reply.body["id"])),
            reply => {
                reply.refused("500 internal");
                refused += 1;
            }
        }
        assert!(accepted.len() < 200);
    }
    alice.get("rooms");
    // Now not even the smallest change fits.
    limit_files(0);
    alice.call("GET /healthz").go().is(503);

    limit_files(rlimit::INFINITY);
    until(|| alice.call("GET /healthz").go().status == 200);
    until(|| {
        let reply = alice.post(&alice.envelope_to("bob"));
        accepted.extend(reply.body["id"].as_str().map(String::from));
        reply.status == 202
    });
    for id in &accepted {
        let (_, envelope) = std::iter::repeat_with(|| stream.next()).find(|(name, _)| name != "ping").unwrap();
        assert_eq!(envelope["id"], **id);
    }
    assert_eq!(bob.queue(), accepted);
    drop(server);
    let server = Process::start(data.path(), OPEN);
    assert_eq!(Person { world: server.world(), ..bob }.queue(), accepted);
}

#[test]
fn a_change_that_cannot_be_written_has_no_effect_and_reading_goes_on() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let (room, id) = (alice.room_with(&["bob"]), alice.write_to("bob"));
    // Among several nodes, opening a stream is a change too.
    let opened_before = on_postgres().then(|| bob.listen());
    let failure = alice.world.refuse_writes(true);
    let mut stream = opened_before.unwrap_or_else(|| bob.listen());
    assert_eq!(each(&bob.get("rooms"), "id"), json!([room["id"]]));
    alice.post(&alice.envelope_in(&room)).refused(failure);
    alice.change(&room, &[], &["bob"]).refused(failure);
    bob.ack(std::slice::from_ref(&id)).refused(failure);
    bob.call("POST /api/logout").go().refused(failure);
    bob.call(&format!("DELETE /api/devices/{}", bob.device)).go().refused(failure);
    assert_eq!(stream.names(), "");

    alice.world.refuse_writes(false);
    let later = alice.write_in(&room);
    assert_eq!(bob.queue(), [id, later]);
}
