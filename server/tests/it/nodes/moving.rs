//! From a data folder to PostgreSQL, and back as a backup.

use std::{fs, path::Path, process::Command};

use tempfile::tempdir;

use crate::{
    format::{assert_shows_fixture, copy_of_fixture, current_version},
    rig::{process::*, *},
};

fn move_to(schema: &Schema, folder: &Path) -> Command {
    let mut command = admin("move", folder);
    command.env("BARE_DATABASE_URL", &schema.url);
    command
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn the_fixture_of_every_format_is_whole_after_a_move_and_after_a_backup_from_there() {
    for version in 1..=current_version() {
        let (folder, schema, backup) = (copy_of_fixture(version), Schema::new(), tempdir().unwrap());
        printed(&mut move_to(&schema, folder.path()));
        printed(admin("backup", &*schema.url).arg(backup.path()));
        assert_shows_fixture(&World::with(|settings| settings.storage = schema.storage()), version);
        assert_shows_fixture(&World::in_folder(backup.path()), version);
    }
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn a_move_is_whole_or_absent_and_people_carry_on_after_it() {
    let (folder, schema) = (tempdir().unwrap(), Schema::new());
    let refusal = || complaint(&mut move_to(&schema, folder.path()));
    assert!(refusal().contains("holds no server's data"));
    let old = Process::start(folder.path(), OPEN);
    let [alice, bob] = old.world().people(["alice", "bob"]);
    let (room, content) = (alice.room_with(&["bob"]), random(300_000));
    let (file, config) = (alice.upload(&content), alice.get("config"));
    let mut sent: Vec<String> = (0..520).map(|_| alice.write_in(&room)).collect();
    bob.ack(&sent.split_off(510)).is(204);
    assert!(refusal().contains("another bare-server is using it"));
    drop(old);

    let early = Process::start(&*schema.url, OPEN);
    assert!(refusal().contains("a node is using the database"));
    drop(early);
    let (blob, aside) = (files_in(&folder.path().join("bare.uploads")).remove(0), folder.path().join("aside"));
    fs::rename(&blob, &aside).unwrap();
    until(|| refusal().contains(blob.to_str().unwrap()));
    assert!(schema.sql("SELECT nick FROM accounts").is_empty());
    fs::rename(&aside, &blob).unwrap();
    printed(&mut move_to(&schema, folder.path()));
    assert!(refusal().contains("already has accounts"));

    let new = Process::start(&*schema.url, OPEN);
    let [alice, bob] = [alice, bob].map(|person| Person { world: new.world(), ..person });
    assert_eq!(alice.get("config")["vapidPublicKey"], config["vapidPublicKey"]);
    assert!(bob.fetch(&file).is(200) == content);
    sent.extend([alice.write_in(&room), new.world().person("carol").write_to("bob")]);
    assert!(bob.queue() == sent && bob.new_device().queue() == sent);
}
