//! `--database-url`, as its operator meets it.

use std::{fs, os::unix::fs::PermissionsExt, thread};

use crate::rig::{process::*, *};

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn nodes_that_start_together_on_an_empty_database_agree_on_the_invite_and_the_push_key() {
    let schema = Schema::new();
    let nodes = thread::scope(|threads| {
        [(); 3].map(|()| threads.spawn(|| Process::start(&*schema.url, &[]))).map(|start| start.join().unwrap())
    });
    let key = |node: &Process| node.world().call("GET /api/config").go().is(200)["vapidPublicKey"].clone();
    assert!(nodes.iter().all(|node| key(node) == key(&nodes[0])));
    let invite = printed(&mut admin("invite", &*schema.url));
    assert!(nodes.into_iter().all(|node| node.stop().contains(&format!("#invite={invite}"))));
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn a_url_that_does_not_work_stops_the_start_and_its_password_is_never_shown() {
    let schema = Schema::new();
    let place = schema.url.split_once('@').unwrap().1;
    for (url, reason) in [
        (format!("mysql://bare:hunter2@{place}"), "expected a URL such as postgres://"),
        (format!("postgres://bare:hunter2@{place}"), "password authentication failed"),
        (format!("postgres://bare:hunter2@{place}&sslmode=maybe"), "sslmode is"),
        (format!("postgres://bare:hunter2@{place}&colour=red"), "colour"),
        (format!("postgres://bare:hunter2@{place}&sslmode=require"), "sslmode=disable"),
    ] {
        let complaint = complaint(&mut command(&*url, OPEN));
        assert!(complaint.contains(reason) && !complaint.contains("hunter2"), "{complaint}");
    }
    let help = printed(command(&*schema.url, &["--help"]).env("BARE_DATABASE_URL", &schema.url));
    assert!(help.contains("BARE_DATABASE_URL") && !help.contains(&schema.url));

    Process::start(&*schema.url, OPEN).stop();
    schema.sql("UPDATE bare_format SET version = 1000");
    assert!(complaint(&mut command(&*schema.url, OPEN)).contains("run a newer bare-server"));
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn tls_works_with_the_right_root_and_name_and_only_then() {
    let (database, made) = (Cluster::new(), rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    let [certificate, key] = ["server.crt", "server.key"].map(|name| database.folder.path().join(name));
    fs::write(&certificate, made.cert.pem()).unwrap();
    fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    fs::set_permissions(&key, fs::Permissions::from_mode(0o600)).unwrap();
    let untrusting = database.start(&["ssl=on"]) + "?sslmode=require&channel_binding=require";
    let url = format!("{untrusting}&sslrootcert={}", certificate.display());

    let node = Process::start(&*url, OPEN);
    let [alice, bob] = node.world().people(["alice", "bob"]);
    assert_eq!([alice.write_to("bob")], *bob.queue());
    assert!(complaint(&mut command(&*untrusting, OPEN)).contains("sslrootcert"));
    assert!(complaint(&mut command(&*url.replace("127.0.0.1", "localhost"), OPEN)).contains("not valid for name"));
}
