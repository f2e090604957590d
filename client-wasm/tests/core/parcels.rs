//! Opening envelopes, short and long.

use bare_client::{
    crypto::ReadingKey,
    model::{Arrival, Body, Unreadable},
    parcel::{Parcel, open_some},
};
use bare_protocol::Envelope;

use crate::{
    case,
    rig::{KEY, envelope, id, keys, nick, parcel, text},
};

/// One for each cipher.
const LENGTHS: [usize; 2] = [10, 4000];

async fn open_all(parcels: Vec<Parcel>) -> Vec<Arrival> {
    let (mut parcels, mut arrivals) = (parcels.into_iter(), Vec::new());
    while parcels.len() > 0 {
        open_some(&mut parcels, &mut arrivals).await.unwrap();
    }
    arrivals
}

#[case]
async fn rule_17_4_a_changed_id_or_sender_or_bad_content_is_undecryptable() {
    for words in LENGTHS.map(|length| "x".repeat(length)) {
        let honest = || envelope(id(1), "bob", &text(&words));
        let forged = [
            Envelope { id: id(2), ..honest() },
            Envelope { from: nick("eve"), ..honest() },
            envelope(id(1), "bob", &format!(r#"["{words}"]"#)),
        ];
        for envelope in forged {
            let arrival = open_all(vec![parcel(envelope.clone(), keys())]).await.remove(0);
            assert_eq!((arrival.entry.body, arrival.key), (Body::Unreadable(Unreadable::Undecryptable), None));
            assert_eq!(*arrival.raw.unwrap(), envelope);
        }
    }
}

#[case]
async fn each_keeps_its_place_and_text_whatever_its_length_and_whichever_key_opens_it() {
    let (parcels, expected): (Vec<_>, Vec<_>) = (0..400)
        .map(|number| {
            let text = text(&format!("{number:0width$}", width = LENGTHS[number % 2]));
            let envelope = envelope(id(number as u64), "bob", &text);
            let (keys, body) = match number % 5 {
                0 => (Vec::new(), Body::Unreadable(Unreadable::NoKey)),
                1 => (ReadingKey::all(&[2; 32]), Body::Unreadable(Unreadable::Undecryptable)),
                2 => (ReadingKey::all([[2; 32], KEY].as_flattened()), Body::Shown(text)),
                _ => (keys(), Body::Shown(text)),
            };
            (parcel(envelope, keys), (id(number as u64), body))
        })
        .unzip();
    let opened = Vec::from_iter(open_all(parcels).await.into_iter().map(|arrival| (arrival.id, arrival.entry.body)));
    assert!(opened == expected);
}
