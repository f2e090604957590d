//! `read_json` against serde_json, on generated input from a fixed seed.

use std::collections::BTreeMap;

use bare_protocol::read_json;
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use serde::{Deserialize, de::IgnoredAny};

/// One member of each kind that a wire format has.
#[derive(Debug, PartialEq, Deserialize)]
struct Sample {
    text: String,
    count: u32,
    flag: Option<bool>,
    lists: BTreeMap<String, Vec<u64>>,
}

const TEXT: &str = r#""([a-zя😀 ,:{}\[\]]|\\["\\/bfnrt]|\\u[0-9a-c][0-9a-fA-F]{3}|\\ud83d\\uDE00){0,8}""#;
const UNKNOWN: &str = r#"null|-1\.5e3|"\\"}"|\[\[\],\{"text":"\]"\}\]"#;

prop_compose! {
    fn members()(text in TEXT, name in TEXT, count: u32, flag in "true|false|null", list: Vec<u64>, unknown in UNKNOWN) -> Vec<String> {
        vec![
            format!(r#""t\u0065xt"~:~{text}"#),
            format!(r#""count"~:~{count}"#),
            format!(r#""flag":{flag}"#),
            format!(r#""lists":{{~{name}:{:?}~,"none":[~]}}"#, &list[..list.len().min(3)]),
            format!(r#""later":{unknown}"#),
        ]
    }
}

/// Its members come in any order, with any space where `~` stands.
fn document() -> impl Strategy<Value = String> {
    (members().prop_shuffle(), "[ \t\r\n]{0,2}")
        .prop_map(|(members, space)| format!("~{{~{}~}}~", members.join("~,~")).replace('~', &space))
}

#[test]
fn a_form_feed_is_not_space() {
    assert!(read_json::<Vec<u8>>(" [ 1 , 2 ] ").is_some());
    for json in ["\x0c[1,2]", "[\x0c1,2]", "[1\x0c,2]", "[1,\x0c2]", "[1,2]\x0c"] {
        assert_eq!(read_json::<Vec<u8>>(json), None, "{json:?}");
    }
}

#[test]
fn a_member_comes_once_and_may_be_absent_only_if_it_is_optional() {
    let read = |members: &str| read_json::<Sample>(&format!(r#"{{"text":"","lists":{{}}{members}}}"#));
    assert_eq!(read(r#","count":1,"later":1,"later":2"#).unwrap().flag, None);
    for members in ["", r#","count":1,"count":1"#, r#","count":1,"flag":null,"flag":true"#] {
        assert_eq!(read(members), None, "{members}");
    }
    assert_eq!(read_json::<Option<bool>>(" "), None);
}

#[test]
fn any_character_at_any_place_in_a_string_reads_as_it_does_in_serde_json() {
    for (character, place) in ('\0'..='\u{100}').flat_map(|character| (0..20).map(move |place| (character, place))) {
        let json = format!(r#"["{}{character}{}"]"#, "n".repeat(place), "n".repeat(20 - place));
        assert_eq!(read_json::<Vec<String>>(&json), serde_json::from_str(&json).ok(), "{json:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn json_reads_as_it_does_in_serde_json(json in document()) {
        prop_assert_eq!(read_json(&json), Some(serde_json::from_str::<Sample>(&json).unwrap()));
    }

    #[test]
    fn damaged_json_is_refused_or_reads_as_it_does_in_serde_json(
        json in document(),
        damages in vec((any::<Index>(), 0..2_usize, r#"[,:"\\{}\[\]+\-.0eu\x00\n\x0c ]?"#), 20),
    ) {
        for (place, removed, added) in damages {
            let mut characters: Vec<char> = json.chars().collect();
            let at = place.index(characters.len());
            characters.splice(at..at + removed, added.chars());
            let json = String::from_iter(characters);
            match (read_json::<Sample>(&json), serde_json::from_str(&json)) {
                // Only we read a lone surrogate.
                (Some(read), Err(_)) if format!("{read:?}").contains('\u{FFFD}') => {
                    prop_assert!(serde_json::from_str::<IgnoredAny>(&json).is_ok(), "{:?}", json);
                }
                (ours, theirs) => prop_assert_eq!(ours, theirs.ok(), "{:?}", json),
            }
        }
    }
}
