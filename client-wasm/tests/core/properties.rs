//! Seeded property tests: the store against a plain map, and each parser against arbitrary bytes.

use std::collections::{BTreeMap, BTreeSet};

use bare_client::{
    engine::frames::{Frame, Frames},
    location::without_location,
    model::Chat,
    store::{Excerpt, Page, record},
};
use bare_protocol::{Event, MessageId};
use pollster::block_on;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use crate::rig::{Device, arrival, dm, envelope, id, retry_of, text};

const PEERS: [&str; 2] = ["bob", "carol"];
/// What the removal of locations looks for.
const MARKS: &[&[u8]] = &[
    b"II*\0\x08\0\0\0\x01\0\x25\x88\x04\0\x01\0\0\0\x16\0\0\0",
    b"MM\0*\0\0\0\x08",
    b"\xff\xe1\0\x01http://ns.adobe",
    b"<rdf:RDF",
    b"</rdf:RDF>",
    b"\0\0\0\xff\xa9xyz\0\0\0\0+",
];

#[derive(Clone, Debug)]
enum Step {
    /// Each with its id, its sender, its key if it is a retry, and its length.
    Receive(Vec<(u64, usize, Option<u64>, usize)>),
    Delete(usize, u64),
    MarkRead(usize),
}

fn step() -> impl Strategy<Value = Step> {
    let length = prop_oneof![8 => 1..2000_usize, 1 => 20_000..24_000_usize];
    prop_oneof![
        3 => vec((0..900_u64, 0..2_usize, prop::option::weighted(0.3, 0..900_u64), length), 1..150).prop_map(Step::Receive),
        2 => (0..2_usize, 0..900_u64).prop_map(|(peer, number)| Step::Delete(peer, number)),
        1 => (0..2_usize).prop_map(Step::MarkRead),
    ]
}

async fn check_against_a_map(steps: Vec<Step>) {
    let device = Device::new().await;
    let (mut ids, mut keys) = (BTreeSet::new(), BTreeSet::new());
    let mut chats = [BTreeMap::<u64, (String, bool)>::new(), BTreeMap::new()];
    for step in steps {
        match step {
            Step::Receive(messages) => {
                let mut batch = Vec::new();
                for (number, peer, key, length) in messages {
                    let words = "x".repeat(length);
                    batch.push(arrival(
                        id(number),
                        PEERS[peer],
                        &key.map_or(text(&words), |key| retry_of(id(key), &words)),
                    ));
                    if ids.insert(number) && keys.insert((peer, key.unwrap_or(number))) {
                        chats[peer].insert(number, (words, true));
                    }
                }
                device.receive(batch).await;
            }
            Step::Delete(peer, near) => {
                let number = chats[peer].range(..=near).next_back().map_or(near, |(number, _)| *number);
                let deleted = device.edit(async |edit| edit.delete_entry(dm(PEERS[peer]), id(number)).await).await;
                assert_eq!(deleted, chats[peer].remove(&number).is_some());
            }
            Step::MarkRead(peer) => {
                device.edit(async |edit| edit.mark_read(dm(PEERS[peer])).await).await;
                chats[peer].values_mut().for_each(|(_, unread)| *unread = false);
            }
        }
    }
    for (peer, expected) in PEERS.iter().zip(chats) {
        let chat = device.chat(dm(peer)).await;
        assert_eq!(chat.unread as usize, expected.values().filter(|(_, unread)| *unread).count());
        assert_eq!(chat.last.map(|(id, _)| id), expected.keys().next_back().map(|number| id(*number)));
        assert!(device.texts(dm(peer)).await == expected.into_values().map(|(words, _)| words).collect::<Vec<_>>());
    }
    assert!(!device.saw_damage.get());
}

fn frames_in(chunks: Vec<&[u8]>) -> Vec<Frame> {
    let (mut parser, mut frames) = (Frames::default(), Vec::new());
    for mut chunk in chunks {
        frames.extend(std::iter::from_fn(|| parser.next(&mut chunk)));
    }
    frames
}

fn framed(content: &[u8]) -> Vec<u8> {
    record::finish([record::start(0), content.into()].concat())
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(34), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn timelines_and_known_ids_behave_as_plain_maps(steps in vec(step(), 1..24)) {
        block_on(check_against_a_map(steps));
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn a_page_round_trips_and_any_changed_bit_is_noticed(
        entries in prop::collection::btree_map(any::<[u8; 16]>(), 0..3000_usize, 1..40),
        (victim, bit) in (any::<prop::sample::Index>(), 0..8_u8),
        is_last: bool,
    ) {
        let mut page = Page::default();
        entries.iter().rev().for_each(|(id, length)| page.set(MessageId::from_bytes(*id), &vec![id[0]; *length]));
        let mut read = Vec::new();
        for (bound, mut bytes) in page.encode(is_last) {
            let part = Page::decode(bytes.clone()).unwrap();
            prop_assert_eq!(part.iter().next_back().unwrap().0, bound);
            read.extend(part.iter().map(|(id, value)| (id.to_bytes(), value.to_vec())));
            *victim.get_mut(&mut bytes) ^= 1_u8 << bit;
            prop_assert!(Page::decode(bytes).is_err());
        }
        prop_assert!(read == Vec::from_iter(entries.into_iter().map(|(id, length)| (id, vec![id[0]; length]))));
    }

    #[test]
    fn arbitrary_content_under_a_good_checksum_is_refused_or_read_in_order(content in vec(0..3_u8, 0..120)) {
        if let Ok(page) = Page::decode(framed(&content)) {
            prop_assert!(page.iter().is_sorted_by(|a, b| a.0 < b.0));
            prop_assert_eq!(page.iter().map(|(_, value)| 18 + value.len()).sum::<usize>(), content.len());
        }
        prop_assert!(record::decode::<Chat>(&framed(&content)).is_none());
        prop_assert!(record::decode::<Excerpt>(&framed(&content)).is_none());
    }

    #[test]
    fn any_bytes_keep_their_length_as_a_photo_and_are_unchanged_as_anything_else(
        pieces in vec(prop_oneof![vec(0..12_u8, 0..9), vec(any::<u8>(), 0..5), select(MARKS).prop_map(Vec::from)], 0..40),
    ) {
        let [photo, other] = [b"\xff\xd8\xff\xe0 and so on", b"only some text"].map(|start| [&start[..], &pieces.concat()].concat());
        prop_assert_eq!(without_location(photo.clone()).len(), photo.len());
        prop_assert_eq!(without_location(other.clone()), other);
    }

    #[test]
    fn the_stream_reads_the_same_however_it_is_cut_and_whatever_came_before(
        noise in vec(any::<u8>(), 0..200),
        texts in vec("[a-zа-я😀]{1,40}", 1..6),
        size in 1..300_usize,
    ) {
        let events = || texts.iter().zip(0..).map(|(words, at)| Event::Msg(envelope(id(at), "bob", &text(words))));
        let wire = events().map(|event| event.to_frame() + ": ping\n\nevent: later\ndata: {}\n\n").collect::<String>();
        let bytes = [&noise, b"\n\n".as_slice(), wire.as_bytes()].concat();
        prop_assert_eq!(frames_in(bytes.chunks(size).collect()), Vec::from_iter(events().map(Frame::Event)));
    }
}

#[test]
fn an_endless_event_is_passed_over() {
    let (line, ready) = (vec![b'x'; 1 << 20], Event::Ready { ack_interval: 2000 });
    let frame = ready.to_frame();
    let chunks = [vec![b"event: msg\ndata: ".as_slice()], vec![&line; 64], vec![b"\n\n", frame.as_bytes()]];
    assert_eq!(frames_in(chunks.concat()), [Frame::Event(ready)]);
}
