//! History on its way in: an archive's header and framing, and the bundles behind the encryption.

#[path = "../core/rig/host.rs"]
mod host;

use std::{future::ready, rc::Rc};

use bare_client::{
    client::{Client, Import},
    crypto::{KeyMaterial, PrivateJwk, Secrets},
    model::Account,
    store::{Database, Edit, MemoryDatabase, Store},
};
use bare_protocol::{Bytes, ChatId, DeviceId, Reference};
use futures_util::FutureExt;

use crate::{Target, content};

pub const TARGET: Target = Target { name: "history", seeds, check };

thread_local! {
    static SEEDS: Vec<Vec<u8>> = archive_and_bundles();
    static ACCOUNT: (Account, Secrets) = account();
}

fn seeds() -> Vec<Vec<u8>> {
    SEEDS.with(Clone::clone)
}

fn archive_and_bundles() -> Vec<Vec<u8>> {
    let device = Device::new();
    content::receive(&device, &content::seeds().pop().unwrap());
    let mut edit = device.edit();
    edit.put_file(
        me(),
        Reference { from: device.account.nick, key: "01ARZ3NDEKTSV4RRFFQ69G5FAV".parse().unwrap() },
        b"file",
    );
    at_once(edit.commit()).unwrap();
    let (mut export, reader) = (at_once(device.client.export()).unwrap(), at_once(device.store.read()).unwrap());
    let archive = std::iter::from_fn(|| at_once(export.next()).unwrap()).flatten().collect();
    let mut cursor = at_once(reader.cursor()).unwrap();
    let mut bundle = || at_once(reader.next_bundle(&mut cursor)).unwrap();
    vec![archive, bundle(), bundle()]
}

fn check(input: &[u8]) {
    let (device, file, size) = (Device::new(), Rc::<[u8]>::from(input), input.len() as u64);
    let slice = move |from: u64, to: u64| file[from.min(size) as usize..to.min(size) as usize].to_vec();
    let read = Box::new(move |from, to| Box::pin(ready(Ok(slice(from, to)))) as _);
    let imported = at_once(device.client.import(Import { size, read, on_progress: Box::new(drop) }));
    assert_eq!(imported.is_ok(), SEEDS.with(|seeds| seeds[0] == input), "only the real archive opens");

    for is_again in [false, true] {
        let mut edit = device.edit();
        let Ok((_, added)) = at_once(edit.merge_bundle(input)) else { return };
        assert!(added == 0 || !is_again);
        at_once(edit.commit()).unwrap();
    }
    device.read_everything();
}

/// Alice's, and empty.
pub struct Device {
    pub account: Account,
    store: Store,
    client: Client,
}

impl Device {
    pub fn new() -> Self {
        let (database, (account, secrets)) = (MemoryDatabase::default(), ACCOUNT.with(Clone::clone));
        at_once(database.open()).unwrap();
        let store = Store::new(Box::new(database.clone()), Rc::new(|| panic!("what was stored does not read")));
        at_once(store.sign_in(account.clone(), secrets, false)).unwrap();
        Self { client: at_once(host::idle_client(&account.server, Box::new(database))), account, store }
    }

    pub fn edit(&self) -> Box<Edit> {
        at_once(self.store.edit(&self.account)).unwrap()
    }

    /// Shows, searches and deletes each message.
    pub fn read_everything(&self) {
        let mut search = self.client.search("cafe", None);
        while at_once(search.next()).unwrap().is_some() {}
        for chat in at_once(at_once(self.store.read()).unwrap().chats()).unwrap() {
            for message in at_once(self.client.history(chat.id, None, usize::MAX)).unwrap() {
                serde_json::to_string(&message).unwrap();
                at_once(self.client.delete_message(chat.id, message.id, message.key)).unwrap();
            }
        }
    }
}

fn account() -> (Account, Secrets) {
    let x = "b_A7lJJBzh2t1DUZ5pYOCoW0GmmgXDKBA6orzhWUyhY".parse().unwrap();
    let y = "PE91OlW_AdxT9sCwx-7ni0DG_30lqW4igrmJzvccFEo".parse().unwrap();
    let identity = PrivateJwk { kty: "EC".into(), crv: "P-256".into(), x, y, d: Bytes([1; 32]) };
    let keys = KeyMaterial { identity, secret: Bytes([3; 32]) };
    let account = Account {
        server: "https://chat.example.org".into(),
        nick: "alice".parse().unwrap(),
        public_key: keys.public_key(),
        device: DeviceId::new([1; 16]),
        token: None,
        enrolled: true,
        last_online: None,
        push: None,
        transfer: None,
    };
    (account, at_once(Secrets::import(&keys)).unwrap())
}

pub fn me() -> ChatId {
    "dm:alice".parse().unwrap()
}

pub fn at_once<T>(future: impl Future<Output = T>) -> T {
    future.now_or_never().expect("nothing in memory waits")
}
