//! Folding text, and searching history with it.

use bare_client::{client::Client, store::Table, text::folder};
use bare_protocol::{ChatId, MessageId};
use serde_json::json;

use crate::{
    case,
    rig::{Device, amendment, arrival, dm, id, text},
};

async fn results(client: &Client, query: &str, only: Option<ChatId>) -> Vec<(MessageId, String)> {
    let (mut search, mut all) = (client.search(query, only), Vec::new());
    while let Some(found) = search.next().await.unwrap() {
        all.extend(found.into_iter().map(|message| (message.id, message.text.unwrap())));
    }
    all
}

#[case]
async fn case_accents_and_forms_fold_away_in_any_script() {
    let alike = [
        ["Crème Brûlée", "creme brulee", "CRE\u{300}ME BRU\u{302}LE\u{301}E"],
        ["Ёлка", "елка", "Е\u{308}ЛКА"],
        ["ΟΔΌΣ", "οδός", "οδοσ"],
        ["Straße", "STRASSE", "STRAẞE"],
        ["İstanbul", "ıstanbul", "ISTANBUL"],
        ["Łódź Øre", "lodz ore", "ŁÓDŹ ǾRE"],
        ["Việt Đà", "viet da", "VIỆT ĐÀ"],
        ["ﬁn Ａ１", "fin a1", "FIN\u{3000}A¹"],
        ["مَرْحَبًا", "مرحبا", "مرحباً"],
        ["שָׁלוֹם", "שלום", "שׁלום"],
        ["it’s “so”", "it's \"so\"", "IT‘S ”SO”"],
        ["❤️", "❤", "❤\u{fe0e}"],
        ["𐐀𠮷", "𐐨𠮷", "𐐀𠮷\u{301}"],
    ];
    let mut folder = folder();
    for texts in alike {
        let folded = texts.map(|text| folder.fold(text).to_owned());
        assert!(!folded[0].is_empty() && folded.iter().all(|other| *other == folded[0]), "{folded:?}");
    }
    // In these scripts a mark is a vowel.
    for [one, other] in [["कल", "काल"], ["กน", "กิน"]] {
        assert_ne!(folder.fold(one).to_owned(), folder.fold(other));
    }
}

#[case]
async fn a_folder_that_has_met_many_letters_folds_each_as_a_fresh_one_does() {
    let letters: Vec<_> = ('\0'..'\u{2_0100}').step_by(37).chain(['ﷺ', '㌀']).map(String::from).collect();
    let (mut whole, mut single) = (folder(), folder());
    let mut pieces: Vec<_> = letters.iter().rev().map(|letter| single.fold(letter).to_owned()).collect();
    pieces.reverse();
    assert!(whole.fold(&letters.concat()) == pieces.concat());
}

#[case]
async fn search_reads_text_and_file_names_and_nothing_else() {
    let device = Device::new().await;
    let file =
        json!({ "id": "A".repeat(22), "key": "A".repeat(43), "name": "Résumé.pdf", "type": "x/hidden", "size": 1 });
    let plaintexts = [
        text("我们明天去北京吃饭"),
        text("Зелёная ЁЛКА"),
        r#"{"t":"\u0063af\u00e9 \"C:\\new\""}"#.into(),
        json!({ "t": "for you", "k": "file", "x": file }).to_string(),
        json!({ "t": "plain", "x": "hidden" }).to_string(),
        json!({ "t": "", "k": "poll", "x": "hidden" }).to_string(),
        amendment("reaction", "bob", id(0), 1, "hidden"),
        amendment("edit", "alice", id(0), 1, "hidden"),
    ];
    device.receive(plaintexts.iter().zip(0..).map(|(json, at)| arrival(id(at), "bob", json)).collect()).await;
    let client = device.client().await;
    let expected = [
        ("北京", vec![0]),
        (" елка\u{3000}зелен ", vec![1]),
        (r#"CAFE "c:\n"#, vec![2]),
        ("resume you", vec![3]),
        ("n", vec![4, 2]),
    ];
    let missing = ["hidden", "u00e9", "\"t\"", "北京 елка", "", " ", "\u{301}"].map(|query| (query, vec![]));
    for (query, places) in expected.into_iter().chain(missing) {
        let found: Vec<_> = results(&client, query, None).await.into_iter().map(|(id, _)| id).collect();
        assert_eq!(found, Vec::from_iter(places.into_iter().map(id)), "{query}");
    }
}

#[case]
async fn search_finds_what_a_plain_scan_does_newest_first() {
    // As written, and as the model has it.
    const WORDS: [(&str, &str); 6] =
        [("Ёж", "еж"), ("еж", "еж"), ("CAFÉ", "cafe"), ("北京", "北京"), ("tea", "tea"), ("steam", "steam")];
    const PEERS: [&str; 4] = ["al", "ali", "bob", "carol"];
    let (device, mut dice) = (Device::new().await, fastrand::Rng::with_seed(8));
    let (mut model, mut arrivals) = (Vec::<(MessageId, MessageId, &str, String, String)>::new(), Vec::new());
    for number in 1..=600 {
        let words: Vec<_> = (0..2).map(|_| WORDS[dice.usize(..WORDS.len())]).collect();
        let padding = "·".repeat(dice.usize(..500));
        let written = format!("{} {padding} {}", words[0].0, words[1].0);
        let (folded, at) = (format!("{} {}", words[0].1, words[1].1), id(2 * number));
        if number > 50 && dice.u8(..4) == 0 {
            let place = dice.usize(..model.len());
            let (_, key, peer, old, old_folded) = &mut model[place];
            arrivals.push(arrival(at, peer, &amendment("edit", peer, *key, number, &written)));
            (*old, *old_folded) = (written, folded);
        } else {
            // The first chat falls silent early, and some messages went out under a later id than their key.
            let peer = PEERS[dice.usize(usize::from(number > 100)..PEERS.len())];
            let key = id(2 * number - u64::from(dice.bool()));
            arrivals.push(arrival(at, peer, &json!({ "t": written, "o": key }).to_string()));
            model.push((at, key, peer, written, folded));
        }
    }
    dice.shuffle(&mut arrivals);
    for batch in arrivals.chunks(200) {
        device.receive(batch.to_vec()).await;
    }
    for _ in 0..10 {
        let (id, _, peer, ..) = model.remove(dice.usize(..model.len()));
        device.edit(async |edit| edit.delete_entry(dm(peer), id).await).await;
    }

    let client = device.client().await;
    for (query, only) in [("еж", None), ("tea", None), ("cafe 京", None), ("tea", Some("al")), ("еж", Some("ali"))]
    {
        let matching = model.iter().rev().filter(|(_, _, peer, _, folded)| {
            only.is_none_or(|only| only == *peer) && query.split(' ').all(|word| folded.contains(word))
        });
        let expected: Vec<_> = matching.map(|(id, _, _, written, _)| (*id, written.clone())).collect();
        assert!(expected.len() > 5 && results(&client, query, only.map(dm)).await == expected, "{query} in {only:?}");
    }
}

#[case]
async fn search_goes_through_a_chat_of_many_pages_even_if_its_last_is_gone() {
    let (device, padding) = (Device::new().await, "x".repeat(3900));
    device.receive((0..500).map(|at| arrival(id(at), "bob", &text(&format!("tea {padding}")))).collect()).await;
    assert!(device.rows(Table::Timelines).await.len() > 36);
    for at in 490..500 {
        device.edit(async |edit| edit.delete_entry(dm("bob"), id(at)).await).await;
    }
    let found = results(&device.client().await, "tea", None).await;
    assert!(found.iter().map(|(id, _)| *id).eq((0..490).rev().map(id)));
}
