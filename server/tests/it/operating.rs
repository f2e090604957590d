//! The binary, as its operator meets it.

use std::{fs, os::unix::fs::PermissionsExt};

use tempfile::tempdir;

use crate::rig::{process::*, *};

#[test]
fn the_first_start_makes_a_private_folder_and_prints_the_invite_until_it_is_used() {
    let parent = tempdir().unwrap();
    let data = parent.path().join("new/data");
    let first = Process::start(&*data, &[]);
    for path in fs::read_dir(&data).unwrap().map(|file| file.unwrap().path()).chain([data.clone()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    let link = format!("http://{}/#invite=", first.address);
    let invite = first.stop().split_once(&link).unwrap().1.trim().to_owned();

    let second = Process::start(&*data, &[]);
    let register = |invite| {
        second.world().call("POST /api/register").json(&merged(registration("alice"), json!({ "invite": invite })))
    };
    register("").refused("403 invite_required");
    register(&invite).is(201);
    assert_eq!(admin("invite", &*data).output().unwrap().stdout, format!("{invite}\n").as_bytes());
    second.stop();
    assert_eq!(Process::start(&*data, &[]).stop(), "");
}

#[test]
fn a_bad_configuration_stops_the_start_and_says_what_to_do() {
    let (data, other) = (tempdir().unwrap(), tempdir().unwrap());
    let running = Process::start(data.path(), OPEN);
    assert!(complaint(&mut command(data.path(), OPEN)).contains("another bare-server is using it"));
    assert!(complaint(&mut command(other.path(), &["--listen", &running.address.to_string()])).contains("--listen"));
    assert!(complaint(&mut command(other.path(), &["--trusted-proxy", "nginx"])).contains("such as 127.0.0.1"));
    assert!(complaint(&mut command(other.path(), &["--push-contact", "me"])).contains("mailto:"));
    for (flags, cure) in [
        (&["--listen", "8080"][..], "such as 127.0.0.1:8080, with --listen"),
        (&["--metrics-listen", &running.address.to_string()], "another port with --metrics-listen"),
        (&["--domain", "example.test/chat", "--acme-directory", "https://127.0.0.1:1/"], "such as chat.example.org"),
        (&["--domain", "example.test", "--acme-directory", "http://127.0.0.1:1/"], "starts with https://"),
        (&["--acme-directory", "https://127.0.0.1:1/"], "--domain"),
        (&["--tls-key", "key.pem"], "--tls-cert"),
        (&["--tls-cert", "absent.pem"], "cannot read absent.pem"),
    ] {
        assert!(complaint(&mut command(other.path(), flags)).contains(cure), "{flags:?}");
    }
    running.world().person("alice");
    assert!(running.stop().contains("rate limits are off"));
}

#[test]
fn stopping_ends_open_streams_and_leaves_acknowledged_mail_nowhere() {
    let data = tempdir().unwrap();
    let server = Process::start(data.path(), OPEN);
    let [alice, bob] = server.world().people(["alice", "bob"]);
    let (mut stream, _silent) = (bob.listen(), std::net::TcpStream::connect(server.address).unwrap());
    let id = alice.write_to("bob");
    assert_eq!(stream.next().1["id"], id);
    bob.ack(std::slice::from_ref(&id)).is(204);
    server.stop();
    assert_eq!(stream.next().0, "end");
    for file in files_in(data.path()) {
        assert!(!String::from_utf8_lossy(&fs::read(file).unwrap()).contains(&id));
    }
}

#[test]
fn forwarded_addresses_count_only_from_a_trusted_proxy_and_the_log_says_so_once() {
    for (flags, last_status, warnings) in [(&[][..], 429, 1), (&["--trusted-proxy", "::1,127.0.0.1"], 403, 0)] {
        let data = tempdir().unwrap();
        let server = Process::start(data.path(), flags);
        let register = |n| {
            server
                .world()
                .call("POST /api/register")
                .header("x-forwarded-for", &format!("192.0.2.{n}"))
                .json(&registration("alice"))
                .status
        };
        assert_eq!((0..21).map(register).collect::<Vec<_>>()[19..], [403, last_status]);
        assert_eq!(server.stop().matches("--trusted-proxy").count(), warnings);
    }
}

#[test]
fn the_most_detailed_log_of_a_conversation_names_nobody() {
    let data = Data::new();
    let server = Process::spawn(command(&data, OPEN).env("BARE_LOG", "trace"));
    let [alice, bob] = server.world().people(["alice", "bobby"]);
    let (room, envelope, _stream) = (alice.room_with(&["bobby"]), alice.envelope_to("bobby"), bob.listen());
    alice.post(&envelope).is(202);
    bob.ack(&[alice.write_in(&room)]).is(204);
    bob.get("users/alice");
    bob.get("kdf?nick=alice");
    bob.call("PUT /api/blocks/alice").header("x-forwarded-for", "192.0.2.7").go().is(204);
    bob.call("GET /api/alice").go().is(404);
    bob.call("POST /api/messages").bytes(r#"{"quiet": "alice"}"#).go().is(400);
    bob.leave(&room);
    alice.delete_account();

    let log = server.stop();
    assert!(log.contains("GET /api/users/{nick} 200"), "{log}");
    let mut secrets = [&room["id"], &room["name"], &envelope["id"], &envelope["ct"]].map(text).to_vec();
    secrets.extend(
        [alice, bob].into_iter().flat_map(|person| [person.nick, person.token, person.auth_key, person.device]),
    );
    for secret in secrets.iter().map(String::as_str).chain(["127.0.0.1", "192.0.2.7"]) {
        assert!(!log.contains(secret), "{secret} in {log}");
    }
}
