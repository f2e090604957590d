//! The protocol's text values and its JSON reader, with serde_json as the second opinion.

use std::str::FromStr;

use bare_protocol::*;
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::Value;

use crate::{CONTENT, ENVELOPE, ROOM, Target};

pub const TARGET: Target = Target { name: "wire", seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    let blob = r#"{"v":1,"iter":1000000,"iv":"BwcHBwcHBwcHBwcH","ct":"BAQEBAQEBAQEBAQEBAQEBA"}"#;
    let values = ["01ARZ3NDEKTSV4RRFFQ69G5FAV", "BAQEBAQEBAQEBAQEBAQEBA", "dm:alice", "room:BAQEBAQEBAQEBAQEBAQEBA"];
    [[ENVELOPE, ROOM, CONTENT, blob], values].concat().into_iter().map(Vec::from).collect()
}

fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return assert!(Content::parse(input).is_err()) };
    has_one_spelling::<MessageId>(text);
    has_one_spelling::<RoomId>(text);
    has_one_spelling::<KeyId>(text);
    has_one_spelling::<ChatId>(text);
    has_one_spelling::<Nick>(text);
    has_one_spelling::<Name>(text);
    has_one_spelling::<Iv>(text);
    has_one_spelling::<Ciphertext>(text);
    has_one_spelling::<BlobText>(text);
    reads_as_in_serde_json::<Content>(text);
    reads_as_in_serde_json::<Envelope>(text);
    reads_as_in_serde_json::<Room>(text);
    reads_as_in_serde_json::<KeyBlob>(text);
}

fn has_one_spelling<T: FromStr + Serialize>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert_eq!(serde_json::to_value(value).unwrap(), text);
    }
}

fn reads_as_in_serde_json<T: Serialize + DeserializeOwned>(json: &str) {
    let spell = |value: T| serde_json::to_string(&value).unwrap();
    let ours = read_json(json).map(spell);
    if let Some(ours) = &ours {
        serde_json::from_str::<IgnoredAny>(json).expect("broken JSON was accepted");
        assert_eq!(read_json(ours).map(spell).as_ref(), Some(ours));
    }
    // Only we read a lone surrogate, and only serde_json reads a struct from an array.
    match (ours, serde_json::from_str(json).map(spell)) {
        (Some(ours), Ok(theirs)) => assert_eq!(ours, theirs),
        (Some(_), Err(_)) => assert!(serde_json::from_str::<Value>(json).is_err()),
        (None, Ok(theirs)) => match (serde_json::from_str(json), serde_json::from_str(&theirs)) {
            (Ok(given), Ok(read)) => assert!(has_array_for_object(&given, &read)),
            // A `Value` holds neither deep nesting nor a huge number, though a reader may pass over both.
            _ => assert!(json.contains('[')),
        },
        (None, Err(_)) => {}
    }
}

fn has_array_for_object(given: &Value, read: &Value) -> bool {
    match read {
        Value::Object(_) if given.is_array() => true,
        Value::Object(members) => members.iter().any(|(name, read)| has_array_for_object(&given[name], read)),
        Value::Array(items) => items.iter().enumerate().any(|(at, read)| has_array_for_object(&given[at], read)),
        _ => false,
    }
}
