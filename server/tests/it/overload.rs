//! More than the server can take, and peers that take their time.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::{Arc, RwLock},
    thread,
    time::Duration,
};

use bare_server::{Body, HashCost, Response, Server, Settings, Storage};
use futures_util::FutureExt;
use tokio::{runtime::Runtime, task::unconstrained};

use crate::rig::{process::*, *};

/// Starts calls until one is answered at once, and returns those under way with that answer.
fn pile_up(server: &Server, call: impl Fn() -> Call) -> (Vec<impl Future<Output = Response<Body>>>, Response<Body>) {
    let mut waiting = Vec::new();
    loop {
        let mut response =
            Box::pin(unconstrained(server.respond(call().request.map(Body::from), [192, 0, 2, 1].into())));
        match (&mut response).now_or_never() {
            Some(response) => return (waiting, response),
            None => waiting.push(response),
        }
        assert!(waiting.len() < 5000);
    }
}

#[test]
fn when_the_disk_falls_behind_the_excess_gets_503_and_the_rest_is_committed() {
    let (folder, stall) = (tempfile::tempdir().unwrap(), Arc::new(RwLock::new(())));
    let gate = stall.clone();
    let world = World::with(|settings| {
        settings.storage = Storage::Folder(folder.path().into());
        settings.clock = Arc::new(move || {
            let _passed = (thread::current().name() == Some("writer")).then(|| gate.read());
            START
        });
    });
    let [alice, bob] = world.people(["alice", "bob"]);
    let accepted = world.server(async |server| {
        // Every other one is refused in its step, which must not harm those that share its commit.
        let send = || {
            alice
                .call("POST /api/messages")
                .bytes(alice.envelope_to(if fastrand::bool() { "bob" } else { "nobody" }).to_string())
        };
        let (waiting, refusal) = {
            let _stalled = stall.write().unwrap();
            pile_up(server, send)
        };
        assert_eq!((refusal.status().as_u16(), refusal.headers()["retry-after"].as_bytes()), (503, &b"1"[..]));
        let mut accepted = 0;
        for response in waiting {
            let status = response.await.status();
            assert!(status == 202 || status == 404);
            accepted += usize::from(status == 202);
        }
        accepted
    });
    assert!(accepted > 0);
    assert_eq!(bob.queue().len(), accepted);
}

#[test]
fn too_many_hashes_at_once_get_503() {
    let world = World::with(|settings| settings.hash_cost = HashCost::STANDARD);
    world.server(async |server| {
        let (waiting, refusal) =
            pile_up(server, || world.call("POST /api/register").bytes(registration("alice").to_string()));
        assert!(waiting.len() >= 200);
        assert_eq!((refusal.status().as_u16(), refusal.headers()["retry-after"].as_bytes()), (503, &b"1"[..]));
    });
    world.person("alice");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_bounded_through_200_sign_ins_silent_sockets_and_a_reader_that_never_reads() {
    let data = Data::new();
    let server = Process::start(&data, OPEN);
    let [alice, bob, deaf] = server.world().people(["alice", "bob", "deaf"]);
    let _silent: Vec<TcpStream> = (0..200).map(|_| TcpStream::connect(server.address).unwrap()).collect();
    let (_unread, mut stream) = (deaf.open(), bob.listen());
    let large = json!({ "ct": random(24_000) });

    thread::scope(|threads| {
        // On a busy machine the last in line may time out.
        let sign_in = || {
            alice
                .world
                .call("POST /api/login")
                .bytes(json!({ "nick": "alice", "authKey": alice.auth_key }).to_string())
                .try_go()
        };
        let sign_ins: Vec<_> = (0..200).map(|_| threads.spawn(sign_in)).collect();
        for _ in 0..500 {
            alice.post(&merged(alice.envelope_to("deaf"), large.clone())).is(202);
        }
        let id = alice.write_to("bob");
        until(|| stream.next().1["id"] == id);
        let replies: Vec<Reply> = sign_ins.into_iter().filter_map(|thread| thread.join().unwrap().ok()).collect();
        assert!(!replies.is_empty() && replies.iter().all(|reply| reply.status == 200));
    });
    println!("peak memory: {} MiB", server.peak_memory_mib());
    // Unbounded, the hashes alone would take 3,800 MiB.
    assert!(server.peak_memory_mib() < 300);
    assert_eq!(deaf.queue().len(), 500);
}

#[test]
fn a_socket_that_stalls_is_closed_and_a_quiet_stream_is_not() {
    let runtime = Runtime::new().unwrap();
    let settings =
        Settings { request_timeout: Duration::from_secs(3), ..Settings::new(Storage::Memory(Default::default())) };
    let [alice, bob] = World::serving(&runtime, settings).people(["alice", "bob"]);
    let mut stream = bob.listen();

    let stalled = ["", "GET /api/con", "POST /api/login HTTP/1.1\r\ncontent-length: 100\r\n\r\n{"].map(|start| {
        let mut socket = alice.world.connect();
        socket.write_all(start.as_bytes()).unwrap();
        socket
    });
    for mut socket in stalled {
        socket.read_to_end(&mut Vec::new()).unwrap();
    }
    let id = alice.write_to("bob");
    until(|| stream.next().1["id"] == id);
}
