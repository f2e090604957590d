//! The operator's commands, on a server that is running and on one that is not.

use std::{
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

use tempfile::tempdir;

use crate::rig::{process::*, *};

#[test]
fn a_replaced_invite_stops_working_at_once() {
    let data = Data::new();
    assert!(complaint(admin("invite", &data).arg("--replace")).contains("holds no server's data"));
    let register = |server: &Process, nick, invite: &str| {
        server.world().call("POST /api/register").json(&merged(registration(nick), json!({ "invite": invite }))).status
    };
    let server = Process::start(&data, &[]);
    let first = printed(&mut admin("invite", &data));
    let second = printed(admin("invite", &data).arg("--replace"));
    assert_eq!([register(&server, "alice", &first), register(&server, "alice", &second)], [403, 201]);
    server.stop();

    let third = printed(admin("invite", &data).arg("--replace"));
    let server = Process::start(&data, &[]);
    assert_eq!([register(&server, "bob", &second), register(&server, "bob", &third)], [403, 201]);
}

#[test]
fn a_removed_user_is_cut_off_at_once_and_leaves_their_rooms() {
    let data = Data::new();
    let users = || {
        let table = printed(&mut admin("users", &data));
        let row = |line: &str| format!("{} {}", line.split(' ').next().unwrap(), line.rsplit(' ').next().unwrap());
        table.lines().skip(1).map(row).collect::<Vec<_>>()
    };
    let server = Process::start(&data, OPEN);
    let [bob, alice] = server.world().people(["bob", "alice"]);
    alice.new_device();
    alice.room_with(&["bob"]);
    let mut stream = alice.listen();
    assert_eq!(users(), ["alice 2", "bob 1"]);

    printed(admin("remove-user", &data).arg("@Alice "));
    alice.is_signed_out();
    assert_eq!(stream.next().0, "end");
    assert_eq!(bob.get("rooms")[0]["owner"], "bob");
    assert!(complaint(admin("remove-user", &data).arg("alice")).contains("nobody has the nick alice"));
    assert_eq!(users(), ["bob 1"]);
    server.stop();

    printed(admin("remove-user", &data).arg("bob"));
    assert!(users().is_empty());
}

#[test]
fn a_backup_taken_under_load_holds_all_that_was_accepted_before_it_with_its_files_and_overwrites_nothing() {
    let (data, parent) = (Data::new(), tempdir().unwrap());
    let copy = parent.path().join("copy");
    assert!(complaint(admin("backup", &data).arg(&copy)).contains("holds no server's data"));
    let server = Process::start(&data, OPEN);
    let [alice, bob] = server.world().people(["alice", "bob"]);
    let send = || {
        let content = random(3).repeat(20_000);
        let file = alice.upload(&content);
        (text(&alice.send_file("bob", &file).is(202)["id"]), file, content)
    };
    let (mut sent, done): (Vec<_>, _) = ((0..20).map(|_| send()).collect(), AtomicBool::new(false));
    thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(SeqCst) {
                bob.call(&format!("DELETE /api/files/{}", bob.upload("brief"))).go().is(204);
            }
        });
        let mut backup = admin("backup", &data).arg(&copy).spawn().unwrap();
        while backup.try_wait().unwrap().is_none() {
            sent.push(send());
        }
        done.store(true, SeqCst);
        assert!(backup.wait().unwrap().success());
    });
    assert!(complaint(admin("backup", &data).arg(&copy)).contains("not empty"));
    for file in [files_in(&copy), files_in(&copy.join("bare.uploads"))].concat() {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    }

    let restored = Process::start(&*copy, OPEN);
    let bob = Person { world: restored.world(), ..bob };
    let queue = bob.queue();
    assert!(queue.len() >= 20 && queue.len() <= sent.len());
    for (queued, (id, file, content)) in queue.iter().zip(&sent) {
        assert!(queued == id && bob.fetch(file).is(200) == *content);
    }
}
