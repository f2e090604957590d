use std::{cell::Cell, rc::Rc};

use bare_client::{
    client::{Client, view::Message},
    crypto::{KeyMaterial, PrivateJwk, Secrets},
    model::{Account, Arrival, Chat},
    store::{Access, Database, Edit, Span, Store, Table, Write},
};
use bare_protocol::{Bytes, ChatId, DeviceId, MessageId};

use super::{host::idle_client, keys, nick, parcel};

/// Makes connections to one database.
type Connector = Box<dyn Fn() -> Box<dyn Database>>;

fn connector() -> Connector {
    #[cfg(target_arch = "wasm32")]
    {
        let name = format!("test-{}", js_sys::Math::random());
        Box::new(move || Box::new(bare_client::browser::IndexedDb::new(&name)))
    }
    #[cfg(not(target_arch = "wasm32"))]
    {
        let database = bare_client::store::MemoryDatabase::default();
        Box::new(move || Box::new(database.clone()))
    }
}

/// A new, empty database.
pub async fn database() -> Box<dyn Database> {
    let database = connector()();
    database.open().await.unwrap();
    database
}

/// Alice's store.
pub struct Device {
    pub store: Store,
    pub account: Account,
    pub secrets: Secrets,
    pub saw_damage: Rc<Cell<bool>>,
    connect: Connector,
}

impl Device {
    /// Alice's keys in the protocol's known answers.
    pub fn keys() -> KeyMaterial {
        let x = "b_A7lJJBzh2t1DUZ5pYOCoW0GmmgXDKBA6orzhWUyhY".parse().unwrap();
        let y = "PE91OlW_AdxT9sCwx-7ni0DG_30lqW4igrmJzvccFEo".parse().unwrap();
        let identity = PrivateJwk { kty: "EC".into(), crv: "P-256".into(), x, y, d: Bytes([1; 32]) };
        KeyMaterial { identity, secret: Bytes([3; 32]) }
    }

    pub async fn new() -> Self {
        let saw_damage = Rc::new(Cell::new(false));
        let (flag, connect) = (saw_damage.clone(), connector());
        let store = Store::new(connect(), Rc::new(move || flag.set(true)));
        store.database().open().await.unwrap();
        let account = Account {
            server: "https://chat.example.org".into(),
            nick: nick("alice"),
            public_key: Self::keys().public_key(),
            device: DeviceId::new([1; 16]),
            token: Some(Bytes([1; 32])),
            enrolled: true,
            last_online: None,
            push: None,
            transfer: None,
        };
        let secrets = Secrets::import(&Self::keys()).await.unwrap();
        store.sign_in(account.clone(), secrets.clone(), false).await.unwrap();
        Self { store, account, secrets, saw_damage, connect }
    }

    /// One that reads this store, and has no network.
    pub async fn client(&self) -> Client {
        idle_client(&self.account.server, (self.connect)()).await
    }

    /// Makes one change and commits it.
    pub async fn edit<T>(&self, change: impl AsyncFnOnce(&mut Edit) -> bare_client::Result<T>) -> T {
        let mut edit = self.store.edit(&self.account).await.unwrap();
        let result = change(&mut edit).await.unwrap();
        edit.commit().await.unwrap();
        result
    }

    /// Stores a batch. Returns the ids reported as new, and the records of the chats that changed.
    pub async fn receive(&self, batch: Vec<Arrival>) -> (Vec<MessageId>, Vec<Chat>) {
        let (mut edit, mut fresh) = (self.store.edit(&self.account).await.unwrap(), Vec::new());
        edit.receive(batch, &mut |_, id, _| fresh.push(id)).await.unwrap();
        (fresh, edit.commit().await.unwrap())
    }

    /// Opens the chat's unreadable messages again, now with their key. Returns the ids reported as new.
    pub async fn repair(&self, chat: ChatId) -> Vec<MessageId> {
        let envelopes = self.store.read().await.unwrap().unreadable(chat, MessageId::MIN, 1000).await.unwrap();
        let reopened = envelopes.into_iter().map(|envelope| parcel(envelope, keys()).open()).collect();
        let mut fresh = Vec::new();
        self.edit(async |edit| edit.repair(reopened, &mut |_, id, _| fresh.push(id)).await).await;
        fresh
    }

    pub async fn chat(&self, chat: ChatId) -> Chat {
        self.store.read().await.unwrap().chat(chat).await.unwrap()
    }

    /// The text of every shown message, with `?` for an unreadable one.
    pub async fn texts(&self, chat: ChatId) -> Vec<String> {
        let entries =
            self.store.read().await.unwrap().timeline(chat).newest(MessageId::MIN, None, usize::MAX).await.unwrap();
        entries.iter().map(|(id, entry)| Message::stored(chat, *id, entry).text.unwrap_or("?".into())).collect()
    }

    pub async fn rows(&self, table: Table) -> Vec<Vec<u8>> {
        let transaction = self.store.database().begin(Access::Read).await.unwrap();
        transaction.values(table, Span::under("", ""), u32::MAX).await.unwrap()
    }

    /// Flips a bit in the first row at or after `from`.
    pub async fn damage(&self, table: Table, from: &str) {
        let transaction = self.store.database().begin(Access::Write).await.unwrap();
        let key = transaction.seek(table, Span::under("", from), bare_client::store::End::First).await;
        let key = key.unwrap().unwrap();
        let mut bytes = transaction.get(table, &key).await.unwrap().unwrap();
        bytes[9] ^= 1;
        transaction.commit(vec![Write::Put(table, key, bytes)]).await.unwrap();
    }
}
