//! Files: storing, fetching, the quota and how long they last.

use std::{
    convert::Infallible,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    time::Duration,
};

use bare_protocol::limits::MAX_UPLOAD_BYTES;
use bare_server::{Body, Settings};
use tokio::runtime::Runtime;

use crate::rig::{process::*, *};

const KIB: usize = 1024;

/// Sends the head of an upload, and some of its body.
fn begin(person: &Person, id: &str, declared: usize, sent: usize) -> TcpStream {
    let (mut socket, token) = (person.world.connect(), &person.token);
    let head = format!("PUT /api/files/{id} HTTP/1.1\r\nauthorization: Bearer {token}\r\ncontent-length: {declared}");
    socket.write_all(format!("{head}\r\n\r\n{}", "x".repeat(sent)).as_bytes()).unwrap();
    socket
}

fn status(socket: &TcpStream) -> String {
    BufReader::new(socket).lines().next().unwrap().unwrap().split(' ').nth(1).unwrap().into()
}

#[test]
fn whoever_knows_the_id_gets_the_first_bytes_put_there_as_an_inert_attachment() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let id = alice.upload("<script>first</script>");
    alice.put_file(&id, "second").is(204);
    bob.put_file(&id, "third").refused("400 invalid(id)");
    bob.put_file("..%2Fbare.db", "third").refused("400 invalid(id)");
    let reply = bob.fetch(&id);
    for (name, value) in [
        ("content-type", "application/octet-stream"),
        ("content-disposition", "attachment"),
        ("content-length", "22"),
        ("cache-control", "no-store"),
        ("x-content-type-options", "nosniff"),
        ("access-control-allow-origin", "*"),
    ] {
        assert_eq!(reply.headers[name], value);
    }
    assert_eq!(reply.is(200), "<script>first</script>");
    assert_eq!(bob.fetch(&alice.upload("")).is(200), "");
    bob.fetch(&random(16)).refused("404 not_found");
    bob.fetch("nonsense").refused("404 not_found");
}

#[test]
fn an_upload_must_declare_a_length_within_the_limit() {
    let alice = World::new().person("alice");
    alice.upload(&"x".repeat(MAX_UPLOAD_BYTES));
    alice.put_file(&random(16), &"x".repeat(MAX_UPLOAD_BYTES + 1)).refused("413 too_large");
    let endless = Body::from_stream(futures_util::stream::repeat(Ok::<_, Infallible>("x")));
    let request = alice.call(&format!("PUT /api/files/{}", random(16))).request.map(|_| endless);
    assert_eq!(alice.world.server(async |server| server.respond(request, [192, 0, 2, 1].into()).await.status()), 413);
}

#[test]
fn a_message_can_name_only_a_file_of_its_sender_and_then_the_file_cannot_be_deleted() {
    let [alice, bob] = World::new().people(["alice", "bob"]);
    let (sent, unsent) = (alice.upload("sent"), alice.upload("unsent"));
    bob.send_file("alice", &sent).refused("400 unknown_file");
    bob.send_file("alice", &random(16)).refused("400 unknown_file");
    bob.send_file("alice", "nonsense").refused("400 invalid(file)");
    assert!(alice.queue().is_empty());
    alice.send_file("nobody", &unsent).refused("404 unknown_user");
    alice.send_file("bob", &sent).is(202);

    let delete = |person: &Person, id: &str| person.call(&format!("DELETE /api/files/{id}")).go().is(204);
    delete(&bob, &unsent);
    bob.fetch(&unsent).is(200);
    for id in [&sent, &unsent, "nonsense"] {
        delete(&alice, id);
    }
    bob.fetch(&sent).is(200);
    bob.fetch(&unsent).is(404);
}

#[test]
fn a_file_lasts_a_day_unsent_and_30_days_from_its_last_message_even_without_its_sender() {
    let data = Data::new();
    let world = World::keeping(&data);
    let [alice, bob] = world.people(["alice", "bob"]);
    let [abandoned, once, twice] = ["a", "b", "c"].map(|content| alice.upload(content));
    alice.send_file("bob", &once).is(202);
    alice.send_file("bob", &twice).is(202);
    world.pass(23 * HOUR);
    world.restart();
    bob.fetch(&abandoned).is(200);
    world.pass(HOUR);
    bob.fetch(&abandoned).is(404);
    until(|| data.blobs() == 2);

    alice.send_file("bob", &twice).is(202);
    let unsent = alice.upload("d");
    alice.delete_account();
    bob.fetch(&unsent).is(404);
    bob.put_file(&once, "mine").refused("400 invalid(id)");
    world.pass(29 * DAY - HOUR);
    bob.fetch(&once).is(200);
    world.pass(HOUR);
    assert_eq!([bob.fetch(&once).status, bob.fetch(&twice).status], [404, 200]);
    world.pass(DAY);
    bob.fetch(&twice).is(404);
    until(|| data.blobs() == 0);
}

#[test]
fn files_and_envelopes_share_the_quota_and_files_alone_cannot_silence_their_sender() {
    let [alice, bob] = World::with(|settings| settings.quota_bytes = 160 * KIB as u64).people(["alice", "bob"]);
    let large = || alice.post(&merged(alice.envelope_to("bob"), json!({ "ct": random(15 * KIB) })));
    let file = alice.upload(&"x".repeat(150 * KIB));
    alice.put_file(&random(16), "").refused("507 quota");
    alice.put_file(&file, "again").is(204);
    bob.upload("x");
    large().refused("507 quota");
    alice.write_to("bob");

    alice.call(&format!("DELETE /api/files/{file}")).go().is(204);
    large().is(202);
    alice.put_file(&file, &"x".repeat(140 * KIB)).refused("507 quota");
    bob.ack(&bob.queue()).is(204);
    alice.put_file(&file, &"x".repeat(140 * KIB)).is(204);
}

#[test]
fn an_upload_under_way_holds_its_room_until_it_breaks_or_is_retried_or_the_server_dies() {
    let data = Data::new();
    let flags = [OPEN, &["--quota-mib", "1"]].concat();
    let server = Process::start(&data, &flags);
    let (alice, id, content) = (server.world().person("alice"), random(16), "x".repeat(600 * KIB));
    let under_way = |id| {
        let socket = begin(&alice, id, 600 * KIB, KIB);
        until(|| data.blobs() == 1);
        socket
    };

    let broken = under_way(&id);
    alice.fetch(&id).is(404);
    alice.send_file("alice", &id).refused("400 unknown_file");
    assert_eq!(status(&begin(&alice, &random(16), 600 * KIB, 0)), "507");
    drop(broken);
    until(|| data.blobs() == 0);

    let mut stalled = under_way(&id);
    alice.put_file(&id, &content.replace('x', "y")).is(204);
    stalled.write_all(&content.as_bytes()[KIB..]).unwrap();
    assert_eq!(status(&stalled), "204");
    assert_eq!(alice.fetch(&id).is(200), content.replace('x', "y"));
    alice.call(&format!("DELETE /api/files/{id}")).go().is(204);
    until(|| data.blobs() == 0);

    let _cut_off = under_way(&id);
    drop(server);
    let server = Process::start(&data, &flags);
    // A node cannot tell that no other is receiving it, so there it stays until it is retried or expires.
    assert_eq!(data.blobs(), usize::from(on_postgres()));
    Person { world: server.world(), ..alice }.put_file(&id, &content).is(204);
    until(|| data.blobs() == 1);
}

#[test]
fn a_slow_upload_outlives_the_request_timeout_and_a_silent_one_leaves_nothing() {
    let (runtime, data) = (Runtime::new().unwrap(), Data::new());
    let settings = Settings::new(data.storage());
    let alice =
        World::serving(&runtime, Settings { request_timeout: Duration::from_secs(8), ..settings }).person("alice");
    let (mut slow, silent) = (begin(&alice, &random(16), 45, 0), begin(&alice, &random(16), 45, 1));
    for _ in 0..45 {
        std::thread::sleep(Duration::from_millis(200));
        slow.write_all(b"x").unwrap();
    }
    assert_eq!([status(&slow), status(&silent)], ["204", "503"]);
    until(|| data.blobs() == 1);
}

#[test]
fn the_largest_file_survives_a_kill_and_a_client_that_sends_all_before_it_reads_sees_each_refusal() {
    let data = Data::new();
    let flags = [OPEN, &["--quota-mib", "30"]].concat();
    let server = Process::start(&data, &flags);
    let (alice, content) = (server.world().person("alice"), random(3).repeat(MAX_UPLOAD_BYTES / 4));
    let id = alice.upload(&content);
    drop(server);

    let server = Process::start(&data, &flags);
    let alice = Person { world: server.world(), ..alice };
    assert!(alice.fetch(&id).is(200) == content);
    let stranger = Person { token: random(32), ..alice.clone() };
    for (person, id, bytes, expected) in [
        (&alice, &id, MAX_UPLOAD_BYTES, "204"),
        (&alice, &random(16), MAX_UPLOAD_BYTES, "507"),
        (&alice, &random(16), MAX_UPLOAD_BYTES + 1, "413"),
        (&stranger, &random(16), MAX_UPLOAD_BYTES, "401"),
    ] {
        assert_eq!(status(&begin(person, id, bytes, bytes)), expected);
    }
}
