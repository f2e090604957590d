//! History on its way to a new device.

use std::io::Write;

use bare_protocol::limits::{MAX_PART_BYTES, MAX_TRANSFER_BYTES, MAX_TRANSFER_PARTS};

use crate::rig::{process::*, *};

struct Transfer<'a>(&'a Person, String);

impl<'a> Transfer<'a> {
    fn open(person: &'a Person) -> Self {
        let transfer = Self(person, random(16));
        transfer.call("PUT", "").go().is(204);
        transfer
    }

    fn call(&self, method: &str, rest: &str) -> Call {
        self.0.call(&format!("{method} /api/transfers/{}{rest}", self.1))
    }

    fn put(&self, part: u32, content: &str) -> Reply {
        self.call("PUT", &format!("/{part}")).bytes(content).go()
    }

    fn get(&self, part: u32) -> Reply {
        self.call("GET", &format!("/{part}")).go()
    }
}

#[test]
fn parts_pass_between_an_accounts_devices_outside_its_quota_and_the_first_wins() {
    let [old, bob] = World::with(|settings| settings.quota_bytes = 1000).people(["alice", "bob"]);
    let new = old.new_device();
    let reading = Transfer::open(&new);
    let (writing, foreign) = (Transfer(&old, reading.1.clone()), Transfer(&bob, reading.1.clone()));
    reading.get(1).is(204);
    writing.put(1, &"x".repeat(5000)).is(201);
    writing.put(1, "second").is(200);
    old.write_to("bob");

    foreign.get(1).refused("404 not_found");
    foreign.put(0, "forged").refused("404 not_found");
    foreign.call("PUT", "").go().is(204);
    foreign.get(1).is(204);
    foreign.put(0, "forged").is(201);
    foreign.call("DELETE", "").go().is(204);
    bob.fetch(&reading.1).is(404);

    reading.call("PUT", "").go().is(204);
    reading.get(0).is(204);
    assert_eq!(reading.get(1).is(200), "x".repeat(5000));
    Transfer(&old, random(16)).call("DELETE", "").go().is(204);
    reading.get(1).is(200);
    reading.call("DELETE", "").go().is(204);
    reading.get(1).refused("404 not_found");
    writing.put(2, "late").refused("404 not_found");
}

#[test]
fn a_transfer_goes_when_replaced_or_unwritten_for_a_day_or_with_its_account() {
    let data = Data::new();
    let world = World::keeping(&data);
    let alice = world.person("alice");
    let first = Transfer::open(&alice);
    first.put(0, "a").is(201);
    let second = Transfer::open(&alice);
    first.get(0).is(404);
    second.put(0, "b").is(201);
    world.pass(23 * HOUR);
    second.put(1, "c").is(201);
    world.pass(23 * HOUR);
    assert_eq!(second.get(0).is(200), "b");
    until(|| data.blobs() == 2);
    world.pass(HOUR);
    second.get(0).is(404);
    until(|| data.blobs() == 0);

    Transfer::open(&alice).put(0, "d").is(201);
    alice.delete_account();
    world.pass(SECOND);
    until(|| data.blobs() == 0);
}

#[test]
fn a_transfer_is_bounded_in_parts_and_in_bytes_and_counts_parts_that_are_still_arriving() {
    let data = Data::new();
    let server = Process::start(&data, OPEN);
    let alice = server.world().person("alice");
    let transfer = Transfer::open(&alice);
    transfer.put(MAX_TRANSFER_PARTS, "").refused("400 invalid(part)");
    transfer.call("GET", "/-1").go().refused("400 invalid(part)");
    Transfer(&alice, "nonsense".into()).call("PUT", "").go().refused("400 invalid(id)");
    transfer.put(0, &"x".repeat(MAX_PART_BYTES + 1)).refused("413 too_large");

    let (whole, rest) = (MAX_TRANSFER_BYTES as usize / MAX_PART_BYTES, MAX_TRANSFER_BYTES as usize % MAX_PART_BYTES);
    let begin = |part| {
        let (mut socket, id, token) = (alice.world.connect(), &transfer.1, &alice.token);
        let head = format!("PUT /api/transfers/{id}/{part} HTTP/1.1\r\nauthorization: Bearer {token}\r\n");
        socket.write_all(format!("{head}content-length: {MAX_PART_BYTES}\r\n\r\n").as_bytes()).unwrap();
        socket
    };
    let arriving: Vec<_> = (0..whole).map(begin).collect();
    until(|| data.blobs() == whole);
    transfer.put(MAX_TRANSFER_PARTS - 1, &"x".repeat(rest)).is(201);
    transfer.put(100, "x").refused("507 quota");
    drop(arriving);
    until(|| data.blobs() == 1);
    transfer.put(100, "x").is(201);
}
