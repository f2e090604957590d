//! The database's format. Each version has a fixture, which every later build must read whole.

use std::{fs, path::Path};

use rusqlite::Connection;
use tempfile::TempDir;

use crate::rig::{process::*, *};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const UPLOAD: &str = "BAQEBAQEBAQEBAQEBAQEBA";

pub fn copy_of_fixture(version: u32) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(format!("{FIXTURES}/format-{version}.db"), folder.path().join("bare.db")).unwrap();
    copy_files(format!("{FIXTURES}/format-{version}.uploads").as_ref(), &folder.path().join("bare.uploads"));
    folder
}

fn copy_files(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(from).into_iter().flatten().flatten() {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}

fn all_that_is_visible(person: &Person, version: u32) -> Value {
    let mut view =
        json!({ "nick": person.nick, "authKey": person.auth_key, "token": person.token, "device": person.device });
    view["queue"] = person.open().backlog().into();
    view["blob"] = person.login().is(200)["blob"].clone();
    view["invite"] = person.world.server(async |server| server.invite().await).into();
    for path in ["me", "devices", "blocks", "rooms", "rooms?left=true", "users/gone"] {
        view[path] = person.get(path);
    }
    if version >= 2 {
        view["file"] = person.get(&format!("files/{UPLOAD}"));
        view["part"] = person.call(&format!("GET /api/transfers/{UPLOAD}/0")).go().body.as_str().into();
    }
    view
}

/// With something in every table, and acks that are not yet folded.
fn write_fixture(version: u32) {
    let folder = tempfile::tempdir().unwrap();
    let [alice, bob, gone] = World::in_folder(folder.path()).people(["alice", "bob", "gone"]);
    let laptop = bob.new_device();
    laptop.call("POST /api/devices").json(&json!({ "id": laptop.device, "name": "Ноутбук" })).is(200);
    let subscribe = laptop.call(&format!("PUT /api/devices/{}/push", laptop.device));
    subscribe.json(&push_service::subscription("https://push.invalid/x")).is(204);
    let (kept, deleted) = (gone.room_with(&["alice", "bob"]), alice.room_with(&["bob"]));
    gone.put_file(UPLOAD, "a file").is(204);
    gone.send_file("bob", UPLOAD).is(202);
    bob.call(&format!("PUT /api/transfers/{UPLOAD}")).go().is(204);
    bob.call(&format!("PUT /api/transfers/{UPLOAD}/0")).bytes("a part").go().is(201);
    let ids = [gone.write_in(&kept), alice.write_in(&deleted), alice.write_to("bob"), bob.write_to("alice")];
    alice.in_room(&deleted, "DELETE", "").go().is(204);
    alice.call("PUT /api/blocks/gone").go().is(204);
    gone.delete_account();
    bob.ack(&ids[..2]).is(204);

    let database = Connection::open(folder.path().join("bare.db")).unwrap();
    database.execute_batch(&format!("PRAGMA page_size = 512; VACUUM INTO '{FIXTURES}/format-{version}.db'")).unwrap();
    copy_files(&folder.path().join("bare.uploads"), format!("{FIXTURES}/format-{version}.uploads").as_ref());
    let views: Value = [alice, bob, laptop].iter().map(|person| all_that_is_visible(person, version)).collect();
    fs::write(format!("{FIXTURES}/format-{version}.txt"), format!("{views}\n")).unwrap();
}

pub fn current_version() -> u32 {
    let fresh = tempfile::tempdir().unwrap();
    drop(World::in_folder(fresh.path()));
    let database = Connection::open(fresh.path().join("bare.db")).unwrap();
    database.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

pub fn assert_shows_fixture(world: &World, version: u32) {
    let views: Vec<Value> =
        serde_json::from_slice(&fs::read(format!("{FIXTURES}/format-{version}.txt")).unwrap()).unwrap();
    assert_eq!(views.len(), 3);
    for view in views {
        let [nick, auth_key, token, device] = ["nick", "authKey", "token", "device"].map(|member| text(&view[member]));
        assert_eq!(all_that_is_visible(&Person { world: world.clone(), nick, auth_key, token, device }, version), view);
    }
}

#[test]
fn the_fixture_of_every_format_is_read_whole() {
    let current = current_version();
    if !Path::new(&format!("{FIXTURES}/format-{current}.db")).exists() {
        write_fixture(current);
        panic!("format {current} had no fixture; one has been written to {FIXTURES}, so commit it");
    }
    for version in 1..=current {
        let folder = copy_of_fixture(version);
        assert_shows_fixture(&World::in_folder(folder.path()), version);
    }
}

#[test]
fn a_newer_format_is_refused_and_left_untouched() {
    let folder = copy_of_fixture(1);
    let file = folder.path().join("bare.db");
    Connection::open(&file).unwrap().pragma_update(None, "user_version", 1000).unwrap();
    let before = fs::read(&file).unwrap();
    assert!(complaint(&mut command(folder.path(), OPEN)).contains("run a newer bare-server"));
    assert!(fs::read(&file).unwrap() == before);
}

#[test]
fn a_file_that_is_no_database_is_refused_and_left_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let (file, content) = (folder.path().join("bare.db"), random(5000));
    fs::write(&file, &content).unwrap();
    assert!(complaint(&mut command(folder.path(), OPEN)).contains("not a database"));
    assert_eq!(fs::read_to_string(&file).unwrap(), content);
}
