//! Each format by example, and on generated input from a fixed seed.

use std::{fmt::Display, str::FromStr};

use bare_protocol::{api::SendMessage, *};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};

const ID: &str = "01ARZ3NDEKTSV4RRFFQ69G5FAV";
const ID16: &str = "BAQEBAQEBAQEBAQEBAQEBA";

#[track_caller]
fn check<T: FromStr + Display>(accepted: &[&str], refused: &[&str]) {
    for text in accepted {
        assert_eq!(text.parse::<T>().ok().map(|value| value.to_string()).as_deref(), Some(*text));
    }
    for text in refused {
        assert!(text.parse::<T>().is_err(), "{text:?}");
    }
}

fn example(changes: Value) -> serde_json::Result<Envelope> {
    let mut envelope = json!({ "id": ID, "to": { "dm": "alice" }, "from": "bob", "keyId": "dm", "iv": "BwcHBwcHBwcHBwcH", "ct": ID16, "ts": 1 });
    envelope.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_str(&envelope.to_string())
}

#[test]
fn a_message_id_is_an_upper_case_ulid_without_aliases_or_overflow() {
    let changed = ["I", "L", "O", "U", "v", "é", "", "VV"].map(|last| format!("{}{last}", &ID[..25]));
    check::<MessageId>(&[ID, "7ZZZZZZZZZZZZZZZZZZZZZZZZZ"], &changed.each_ref().map(String::as_str));
    check::<MessageId>(&[], &["", "81ARZ3NDEKTSV4RRFFQ69G5FAV"]);
}

#[test]
fn base64_is_url_safe_unpadded_and_has_no_stray_bits() {
    let refused = [
        "",
        "BAQEBAQEBAQEBAQEBAQEBB",
        "BAQEBAQEBAQEBAQEBAQEBA==",
        "+AQEBAQEBAQEBAQEBAQE/A",
        &ID16[..20],
        "BAQEBAQEBAQEBAQEBAQEBAQ",
    ];
    check::<DeviceId>(&[ID16, "-AQEBAQEBAQEBAQEBAQE_A"], &refused);
    check::<Bytes<16>>(&[ID16], &refused);
    assert!(refused[..5].iter().all(|text| text.parse::<Ciphertext>().is_err()));
}

#[test]
fn nicks_and_chat_ids() {
    check::<Nick>(&["a_", "007", &"z".repeat(32)], &["", "a", "Alice", "a b", "a-b", "ая", "ab\n", &"z".repeat(33)]);
    check::<ChatId>(&["dm:alice", &format!("room:{ID16}")], &["alice", "dm:", "dm:a:b", "room:alice"]);
    assert!(["a0", "a_", "aa"].map(|nick| nick.parse::<Nick>().unwrap()).is_sorted());
}

#[test]
fn a_name_counts_characters_and_has_no_controls_or_direction_overrides() {
    let refused = [
        "",
        " \u{3000}",
        "a\n",
        "a\u{7f}",
        "a\u{9f}",
        "a\u{202a}",
        "a\u{202e}",
        "a\u{2066}",
        "a\u{2069}",
        &"x".repeat(65),
    ];
    check::<Name>(&[" Кухня ", "<b>", &"🙂".repeat(64)], &refused);
}

#[test]
fn a_blob_is_kept_as_written_and_bounds_its_rounds() {
    let blob = |v, iter| format!(r#" {{"iter": {iter}, "v": {v}, "iv": "BwcHBwcHBwcHBwcH", "ct": "{ID16}"}}"#);
    let padded = |length| format!("{:length$}", blob(1, 600_000));
    check::<BlobText>(
        &[&blob(1, 10_000_000), &padded(8192)],
        &["", &blob(2, 600_000), &blob(1, 599_999), &blob(1, 10_000_001), &padded(8193)],
    );
}

#[test]
fn an_envelope_has_exactly_one_addressee() {
    for to in [json!({ "dm": "alice", "room": "", "later": 1 }), json!({ "room": ID16, "dm": null })] {
        assert!(example(json!({ "to": to })).is_ok(), "{to}");
    }
    for to in [
        json!({}),
        json!({ "dm": "" }),
        json!({ "dm": "alice", "room": ID16 }),
        json!({ "room": "alice" }),
        json!("alice"),
    ] {
        assert!(example(json!({ "to": to })).is_err(), "{to}");
    }
}

#[test]
fn rule_17_4_the_aad_binds_id_chat_sender_and_key() {
    let aad = |changes| example(changes).unwrap().header().aad();
    assert_eq!(aad(json!({})), format!("bare-msg-v1|{ID}|dm:alice:bob|bob|dm"));
    assert_eq!(
        aad(json!({ "from": "alice", "to": { "dm": "bob" } })),
        format!("bare-msg-v1|{ID}|dm:alice:bob|alice|dm")
    );
    assert_eq!(aad(json!({ "from": "alice" })), format!("bare-msg-v1|{ID}|dm:alice:alice|alice|dm"));
    let key = "BQUFBQUFBQUFBQUFBQUFBQ";
    assert_eq!(aad(json!({ "to": { "room": ID16 }, "keyId": key })), format!("bare-msg-v1|{ID}|room:{ID16}|bob|{key}"));
}

#[test]
fn a_direct_envelope_belongs_to_the_chat_with_the_other_party() {
    let chat = |changes, reader: &str| example(changes).unwrap().chat_for(reader.parse().unwrap());
    assert_eq!(chat(json!({}), "alice"), "dm:bob".parse().ok());
    assert_eq!(chat(json!({}), "bob"), "dm:alice".parse().ok());
    assert_eq!(chat(json!({}), "carol"), None);
    assert_eq!(chat(json!({ "keyId": ID16 }), "alice"), None);
}

#[test]
fn content_needs_a_string_t_and_drops_malformed_extras() {
    for plaintext in
        ["", "{}", r#"["hi"]"#, r#""hi""#, r#"{"t":1}"#, r#"{"t":null}"#, r#"{"t":[104]}"#, r#"{"t":"hi"} x"#]
    {
        assert!(Content::parse(plaintext.as_bytes()).is_err(), "{plaintext}");
    }
    let read = |plaintext: &str| Content::parse(plaintext.as_bytes()).unwrap();
    assert_eq!(read(r#"{"t":"hi","o":"no","re":{"from":1},"k":2}"#).to_json(), r#"{"t":"hi"}"#);
    let full = format!(r#"{{"t":"","o":"{ID}","re":{{"from":"bob","key":"{ID}"}},"k":"later","x":null}}"#);
    assert_eq!((read(&full).to_json(), read(&full).is_shown()), (full, false));
}

#[test]
fn an_unknown_event_is_skipped_and_a_broken_known_one_is_an_error() {
    assert_eq!(Event::parse("later", "not even JSON").unwrap(), None);
    assert!(Event::parse("msg", "{}").is_err());
}

#[test]
fn every_error_code_has_its_own_spelling() {
    assert!(ErrorCode::ALL.iter().all(|&code| code.as_str().parse() == Ok(code)));
}

fn nick() -> impl Strategy<Value = Nick> {
    "[a-z0-9_]{2,32}".prop_map(|nick| nick.parse().unwrap())
}

prop_compose! {
    fn envelope()(id: [u8; 16], from in nick(), peer in nick(), room: Option<([u8; 16], [u8; 16])>, iv: [u8; 12], ct in prop::collection::vec(any::<u8>(), 16..80), ts: u64) -> Envelope {
        let in_room = |(room, key)| (ChatId::Room(RoomId::new(room)), KeyId::Room(RoomKeyId::new(key)));
        let (to, key_id) = room.map_or((ChatId::Dm(peer), KeyId::Dm), in_room);
        Envelope { id: MessageId::from_bytes(id), to: To(to), from, key_id, iv: Bytes(iv), ct: ct.try_into().unwrap(), ts }
    }
}

fn event() -> impl Strategy<Value = Event> {
    let room = (envelope(), "[x\"\\\\\u{2028}🙂]{0,63}x").prop_map(|(Envelope { from, iv, ct, ts, .. }, name)| Room {
        id: ID16.parse().unwrap(),
        name: name.parse().unwrap(),
        owner: from,
        owners: vec![from],
        members: vec![from],
        created_at: ts,
        revision: ts,
        keys: vec![HeldKey { key_id: ID16.parse().unwrap(), from, iv, ct }],
        public_keys: [(from, PublicKey { x: Bytes([1; 32]), y: Bytes([2; 32]) })].into(),
        needs_rekey: true,
    });
    prop_oneof![
        envelope().prop_map(Event::Msg),
        room.prop_map(Event::Room),
        any::<u64>().prop_map(|ack_interval| Event::Ready { ack_interval }),
        any::<[u8; 16]>().prop_map(|id| Event::RoomLeft(RoomId::new(id))),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(17), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn message_ids_order_alike_as_values_text_bytes_and_times(times in [0..1u64 << 48, 0..1 << 48], random: [u8; 10]) {
        let [a, b] = times.map(|time| MessageId::new(time, random));
        prop_assert_eq!((a.time(), a.to_string().parse()), (times[0], Ok(a)));
        prop_assert_eq!([a.cmp(&b), a.to_string().cmp(&b.to_string()), a.to_bytes().cmp(&b.to_bytes())], [times[0].cmp(&times[1]); 3]);
    }

    #[test]
    fn a_message_id_has_one_spelling(text in "[0-9][0-9A-HJKMNP-TV-Z]{24}[ -~é]{0,2}") {
        let valid = text.len() == 26 && text.as_str() < "8" && text.ends_with(|last| "0123456789ABCDEFGHJKMNPQRSTVWXYZ".contains(last));
        prop_assert_eq!(text.parse::<MessageId>().ok().map(|id| id.to_string()), valid.then_some(text));
    }

    #[test]
    fn an_id16_has_one_spelling(text in "[A-Za-z0-9_-]{21}[ -~]{0,2}") {
        prop_assert_eq!(text.parse::<RoomId>().is_ok(), text.len() == 22 && text.ends_with(['A', 'Q', 'g', 'w']));
    }

    #[test]
    fn an_event_is_one_frame_and_reads_back(event in event()) {
        let frame = event.to_frame();
        let (name, data) = frame.strip_prefix("event: ").unwrap().strip_suffix("\n\n").unwrap().split_once("\ndata: ").unwrap();
        prop_assert!(!data.contains(['\n', '\r']));
        prop_assert_eq!(Event::parse(name, data).unwrap(), Some(event));
    }

    #[test]
    fn a_damaged_envelope_is_refused_or_differs(envelope in envelope(), place: Index, byte in 0..128u8) {
        let mut json = serde_json::to_vec(&envelope).unwrap();
        prop_assert!(serde_json::from_slice::<SendMessage>(&json[..place.index(json.len())]).is_err());
        let unchanged = std::mem::replace(place.get_mut(&mut json), byte) == byte;
        prop_assert_eq!(serde_json::from_slice::<Envelope>(&json).ok() == Some(envelope), unchanged);
    }

    #[test]
    fn any_text_survives_as_content(characters: Vec<char>) {
        let content = Content { text: characters.into_iter().collect(), ..Default::default() };
        prop_assert_eq!(Content::parse(content.to_json().as_bytes()).unwrap().text, content.text);
    }

    #[test]
    fn a_lone_surrogate_becomes_one_replacement_character(units in prop::collection::vec(prop_oneof![0xD800..0xE000u16, any::<u16>(), 0..128u16], 0..8)) {
        let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
        let content = Content::parse(format!(r#"{{"t":"{escaped}"}}"#).as_bytes()).unwrap();
        prop_assert_eq!(content.text, String::from_utf16_lossy(&units));
    }

    #[test]
    fn content_with_any_bytes_in_it_is_refused_or_reads_back_the_same(member in "[tokx]|re", bytes: Vec<u8>) {
        let plaintext = [format!(r#"{{"{member}":""#).as_bytes(), &bytes, if member == "t" { br#""}"# } else { br#"","t":""}"# }].concat();
        if let Ok(content) = Content::parse(&plaintext) {
            prop_assert_eq!(Content::parse(content.to_json().as_bytes()).unwrap().to_json(), content.to_json());
        }
    }
}
