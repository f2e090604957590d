//! What people type.

use bare_client::{Code, client::typed};
use bare_protocol::{
    Bytes, ChatId, Content, ErrorCode, KeyId, RoomId, RoomKeyId, To, api::SendMessage, limits::BODY_BYTES,
};
use serde_json::value::RawValue;

use crate::{
    case,
    rig::{cipher, dm, id, nick},
};

fn content(text: &str, data_bytes: usize) -> Content {
    let data = RawValue::from_string(format!("\"{}\"", "x".repeat(data_bytes))).unwrap();
    Content { text: text.into(), data: Some(data).filter(|_| data_bytes > 0), ..Content::default() }
}

#[case]
async fn a_nick_works_however_it_is_typed() {
    for text in ["alice", "@Alice ", "\u{a0}ALICE\n", "＠Ａｌｉｃｅ"] {
        assert_eq!(typed::nick(text).unwrap(), nick("alice"));
        assert_eq!(typed::chat(&format!("dm:{text}")).unwrap(), dm("alice"));
    }
    for text in ["", "a", "al ice", "@@alice", "алиса", "alice/../me"] {
        assert!(typed::nick(text).unwrap_err().is(ErrorCode::InvalidNick), "{text}");
    }
}

#[case]
async fn an_invite_is_a_code_or_a_whole_link() {
    for text in ["abc_-1", " abc_-1\n", "https://chat.example.org/#invite=abc_-1"] {
        assert_eq!(typed::invite(text).unwrap(), "abc_-1");
    }
    assert_eq!(typed::invite(" "), None);
}

#[case]
async fn a_transfer_code_works_however_it_is_typed() {
    for text in ["01AB-CD10-EFGH-JK1M", " olab cdIO\u{a0}efgh–jkLm\n", "０１ＡＢcd10efghjk1m"] {
        assert_eq!(typed::transfer_code(text), "01ABCD10EFGHJK1M");
    }
}

#[case]
async fn a_file_name_is_no_path_hides_nothing_and_keeps_its_ending() {
    let names = [
        (" Отчёт 2.pdf ", "Отчёт 2.pdf"),
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\a\\b.txt", "b.txt"),
        ("photo\u{202e}gpj.exe", "photogpj.exe"),
        ("a\0\r\n\u{85}\u{2067}.txt", "a.txt"),
        (".profile", ".profile"),
    ];
    let nameless = ["", " ", ".", "..", "a/", "a/ .\0."].map(|text| (text, "file"));
    for (text, name) in names.into_iter().chain(nameless) {
        assert_eq!(typed::file_name(text), name);
    }
    assert_eq!(typed::file_name(&format!("{}.txt", "я".repeat(200))), format!("{}.txt", "я".repeat(125)));
}

#[case]
async fn a_reaction_holds_the_longest_emoji_and_no_sentence() {
    assert_eq!(typed::reaction(" 👩🏽‍❤️‍💋‍👨🏿 ").unwrap().chars().count(), 10);
    assert!(typed::reaction(&"a".repeat(16)).is_ok() && typed::reaction(&"a".repeat(17)).is_err());
}

#[case]
async fn a_password_is_counted_in_its_composed_form() {
    assert_eq!(typed::new_password(&"e\u{301}".repeat(11)).unwrap_err().code, Code::PasswordTooShort);
    assert!(typed::new_password(&"e\u{301}".repeat(12)).is_ok());
}

#[case]
async fn rule_17_10_a_text_has_at_most_4000_characters() {
    for character in ["a", "😀", "\u{1}"] {
        assert!(typed::content(&content(&character.repeat(4000), 0)).is_ok());
        assert_eq!(typed::content(&content(&character.repeat(4001), 0)).unwrap_err().code, Code::TextTooLong);
    }
    assert_eq!(typed::content(&content(" \n\u{3000}", 0)).unwrap_err().code, Code::TextBlank);
}

#[case]
async fn rule_17_10_the_largest_content_taken_fits_a_request_body_even_as_a_retry() {
    let largest = (24_000..25_000).take_while(|bytes| typed::content(&content("a", *bytes)).is_ok()).last().unwrap();
    assert!(typed::content(&content("a", largest + 1)).unwrap_err().is(ErrorCode::TooLarge));
    let plaintext = Content { key: Some(id(0)), ..content("a", largest) }.to_json();
    for to in [dm(&"n".repeat(32)), ChatId::Room(RoomId::new([0; 16]))] {
        let request = SendMessage {
            id: id(1).into(),
            to: To(to).into(),
            key_id: KeyId::Room(RoomKeyId::new([0; 16])).into(),
            iv: Bytes([0; 12]).into(),
            ct: cipher().seal(&Bytes([0; 12]), b"", plaintext.as_bytes()).into(),
            quiet: true,
            file: None,
        };
        assert!(serde_json::to_string(&request).unwrap().len() <= BODY_BYTES);
    }
}

#[case]
async fn data_nested_past_64_levels_is_refused_by_the_sender_and_dropped_by_the_reader() {
    for (depth, is_taken) in [(64, true), (65, false), (5000, false)] {
        let data = format!(r#"{}"[{{\"["{}"#, "[".repeat(depth), "]".repeat(depth));
        let content = Content { data: RawValue::from_string(data).ok(), ..content("a", 0) };
        assert_eq!(typed::content(&content).is_ok(), is_taken);
        assert_eq!(Content::parse(content.to_json().as_bytes()).unwrap().data.is_some(), is_taken);
    }
}

#[case]
async fn the_package_lists_exactly_the_error_codes_that_exist() {
    let typescript = include_str!("../../js/error.ts");
    let mut listed: Vec<_> =
        typescript.lines().filter_map(|line| line.strip_prefix("  | \"")?.split('"').next()).collect();
    let (server, local) =
        (ErrorCode::ALL.iter().map(|code| code.as_str()), Code::LOCAL.iter().map(|code| code.as_str()));
    let mut existing: Vec<_> =
        server.chain(local).chain(["push_unavailable", "insecure_context", "load_failed"]).collect();
    listed.sort_unstable();
    existing.sort_unstable();
    existing.dedup();
    assert_eq!(listed, existing);
}
