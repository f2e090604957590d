//! What the store expects of a database, and whose data it is.

use bare_client::{
    Code,
    model::Account,
    store::{Access, End, Span, Table, Write},
};
use bare_protocol::{Bytes, DeviceId};

use crate::{
    case,
    rig::{Device, arrival, database, dm, id, nick, text},
};

#[case]
async fn a_span_finds_its_ends_and_its_values_in_order() {
    let database = database().await;
    let put = |key: &str| Write::Put(Table::Peers, key.into(), key.into());
    let writes =
        vec![put("a|2"), put("a|1"), put("a|3"), put("a|4"), put("b|1"), Write::Delete(Table::Peers, "a|4".into())];
    database.begin(Access::Write).await.unwrap().commit(writes).await.unwrap();

    let transaction = database.begin(Access::Read).await.unwrap();
    let seek = async |span, end| transaction.seek(Table::Peers, span, end).await.unwrap();
    assert_eq!(seek(Span::under("a|", "2"), End::First).await.unwrap(), "a|2");
    assert_eq!(seek(Span::under("a|", ""), End::Last).await.unwrap(), "a|3");
    assert_eq!(seek(Span { start: "a|".into(), end: "a|1".into() }, End::Last).await, None);
    assert_eq!(transaction.values(Table::Peers, Span::under("a|", ""), 2).await.unwrap(), [b"a|1", b"a|2"]);
    assert_eq!(transaction.get(Table::Peers, "b|1").await.unwrap().unwrap(), b"b|1");
    assert_eq!(transaction.get(Table::Chats, "b|1").await.unwrap(), None);
}

#[case]
async fn an_edit_that_is_given_up_writes_nothing() {
    let device = Device::new().await;
    let mut edit = device.store.edit(&device.account).await.unwrap();
    edit.receive(vec![arrival(id(1), "bob", &text("lost"))], &mut |_, _, _| {}).await.unwrap();
    drop(edit);
    assert_eq!(device.receive(vec![arrival(id(1), "bob", &text("again"))]).await.0, [id(1)]);
}

#[case]
async fn rule_17_1_the_same_account_keeps_its_device_and_history() {
    let device = Device::new().await;
    device.receive(vec![arrival(id(1), "bob", &text("kept"))]).await;
    let again = Account { device: DeviceId::new([2; 16]), token: Some(Bytes([2; 32])), ..device.account.clone() };
    device.store.sign_in(again, device.secrets.clone(), true).await.unwrap();

    let reader = device.store.read().await.unwrap();
    let stored = reader.account().await.unwrap().unwrap();
    assert_eq!((stored.device, stored.token, stored.enrolled), (device.account.device, Some(Bytes([2; 32])), false));
    assert!(reader.secrets().await.unwrap().is_some());
    assert_eq!(device.texts(dm("bob")).await, ["kept"]);
}

#[case]
async fn another_account_is_refused_until_told_to_erase() {
    let device = Device::new().await;
    device.receive(vec![arrival(id(1), "bob", &text("private"))]).await;
    let other = || Account { device: DeviceId::new([2; 16]), ..device.account.clone() };
    let other_key = bare_protocol::PublicKey { x: Bytes([0; 32]), ..device.account.public_key };
    for account in [
        Account { nick: nick("eve"), ..other() },
        Account { server: "https://example.net".into(), ..other() },
        Account { public_key: other_key, ..other() },
    ] {
        assert_eq!(
            device.store.sign_in(account, device.secrets.clone(), false).await.unwrap_err().code,
            Code::OtherAccount
        );
    }
    assert_eq!(device.texts(dm("bob")).await, ["private"]);

    device.store.sign_in(Account { nick: nick("eve"), ..other() }, device.secrets.clone(), true).await.unwrap();
    assert!(device.texts(dm("bob")).await.is_empty());
    let late = device.store.edit(&device.account).await.unwrap().commit().await;
    assert_eq!(late.unwrap_err().code, Code::Erased, "a tab of the old account can write nothing");
}

#[case]
async fn a_destroyed_database_stays_away_until_it_is_opened() {
    let device = Device::new().await;
    device.store.erase().await.unwrap();
    assert!(device.store.read().await.unwrap().secrets().await.unwrap().is_none());
    device.store.database().destroy().await.unwrap();
    for _ in 0..2 {
        assert_eq!(device.store.read().await.err().unwrap().code, Code::Erased);
    }
    device.store.database().open().await.unwrap();
    assert!(device.store.read().await.unwrap().account().await.unwrap().is_none());
}

#[cfg(target_arch = "wasm32")]
#[case]
async fn an_aborted_transaction_is_an_error_although_its_writes_were_taken() {
    use bare_client::{browser::IndexedDb, store::Database};

    let database = IndexedDb::new(&format!("test-{}", js_sys::Math::random()));
    database.open().await.unwrap();
    let transaction = database.begin(Access::Write).await.unwrap();
    // More than go to the browser at once, since after the last of them nothing can abort it.
    let committing = transaction.commit((0..500).map(|_| Write::Put(Table::Meta, "lost".into(), vec![1])).collect());
    // Freezing aborts whatever is running.
    database.set_frozen(true);
    database.set_frozen(false);
    assert_eq!(committing.await.unwrap_err().code, Code::StorageUnavailable);
    assert_eq!(database.begin(Access::Read).await.unwrap().get(Table::Meta, "lost").await.unwrap(), None);
}
