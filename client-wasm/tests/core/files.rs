//! Files in the store, where they lie in pieces.

use bare_client::store::{Access, Table, Write};
use bare_protocol::Reference;

use crate::{
    case,
    rig::{Device, arrival, dm, id, nick, text},
};

const PIECE: usize = 2 << 20;

fn message(n: u64) -> Reference {
    Reference { from: nick("bob"), key: id(n) }
}

/// No two of its pieces are alike.
fn bytes(length: usize) -> Vec<u8> {
    let mut bytes = Vec::from_iter(0..251).repeat(length.div_ceil(251));
    bytes.truncate(length);
    bytes
}

/// Message `n` has a file of the `n`th length.
async fn device_with_files(lengths: &[usize]) -> Device {
    let device = Device::new().await;
    for (n, &length) in (0..).zip(lengths) {
        device.receive(vec![arrival(id(n), "bob", &text("A file"))]).await;
        device.edit(async |edit| edit.keep_file(dm("bob"), message(n), &bytes(length)).await).await;
    }
    device
}

async fn file(device: &Device, n: u64) -> Option<Vec<u8>> {
    device.store.read().await.unwrap().file(dm("bob"), message(n)).await.unwrap()
}

#[case]
async fn a_file_of_any_length_is_whole_here_and_where_it_is_carried_to() {
    let lengths = [0, PIECE - 1, PIECE, 2 * PIECE + 1];
    let (old, new) = (device_with_files(&lengths).await, Device::new().await);
    let mut cursor = old.store.read().await.unwrap().cursor().await.unwrap();
    while let bundle = old.store.read().await.unwrap().next_bundle(&mut cursor).await.unwrap()
        && !bundle.is_empty()
    {
        new.edit(async |edit| edit.merge_bundle(&bundle).await).await;
    }
    assert_eq!(cursor.done, cursor.total);
    for (n, length) in (0..).zip(lengths) {
        let expected = Some(bytes(length));
        assert!(file(&old, n).await == expected && file(&new, n).await == expected, "{length} bytes");
    }
    assert!(file(&old, 9).await.is_none() && !old.saw_damage.get());
}

#[case]
async fn a_deleted_message_takes_every_piece_of_its_file_and_no_other() {
    let device = device_with_files(&[2 * PIECE, 5]).await;
    device.edit(async |edit| edit.delete_entry(dm("bob"), id(0)).await).await;
    assert_eq!((device.rows(Table::Files).await.len(), file(&device, 1).await), (1, Some(bytes(5))));
}

#[case]
async fn a_file_with_a_piece_missing_or_altered_is_absent_until_it_is_kept_again() {
    for (piece, is_altered) in [(0, true), (1, true), (1, false), (2, false)] {
        let (device, key) = (device_with_files(&[2 * PIECE + 20]).await, format!("dm:bob|bob|{}|{piece}", id(0)));
        if is_altered {
            device.damage(Table::Files, &key).await;
        } else {
            let transaction = device.store.database().begin(Access::Write).await.unwrap();
            transaction.commit(vec![Write::Delete(Table::Files, key)]).await.unwrap();
        }
        assert!(file(&device, 0).await.is_none() && device.saw_damage.get(), "piece {piece}");

        device.edit(async |edit| edit.keep_file(dm("bob"), message(0), &bytes(7)).await).await;
        assert_eq!(file(&device, 0).await, Some(bytes(7)));
    }
}
