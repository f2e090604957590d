//! One page's bytes: where it splits, and what it refuses.

use bare_client::store::{Page, record};

use crate::{case, rig::id};

/// How many entries each stored value gets, when each takes 128 bytes.
fn split(entries: u64, is_last: bool) -> Vec<usize> {
    let mut page = Page::default();
    (0..entries).for_each(|number| page.set(id(number), &[0; 110]));
    page.encode(is_last).into_iter().map(|(_, bytes)| Page::decode(bytes).unwrap().iter().count()).collect()
}

#[case]
async fn a_page_splits_evenly_once_it_passes_52_kib() {
    let parts = [0, 416, 418, 840].map(|entries| split(entries, false));
    assert_eq!(parts, [vec![], vec![416], vec![209, 209], vec![280, 280, 280]]);
}

#[case]
async fn the_last_page_keeps_only_its_newest_4_kib_once_it_passes_16() {
    let parts = [0, 128, 129, 450].map(|entries| split(entries, true));
    assert_eq!(parts, [vec![], vec![128], vec![97, 32], vec![209, 209, 32]]);
}

#[case]
async fn a_page_whose_ids_repeat_or_descend_is_damaged_despite_its_checksum() {
    let reads = |numbers: [u64; 2]| {
        let entries = numbers.map(|number| [&id(number).to_bytes()[..], &[0, 0]].concat());
        Page::decode(record::finish([record::start(0), entries.concat()].concat())).is_ok()
    };
    assert_eq!([[1, 2], [1, 1], [2, 1]].map(reads), [true, false, false]);
}

#[case]
async fn setting_the_newest_id_again_replaces_its_bytes() {
    let mut page = Page::default();
    page.set(id(1), b"old");
    page.set(id(1), b"new");
    assert_eq!(Vec::from_iter(page.iter()), [(id(1), b"new".as_slice())]);
}
