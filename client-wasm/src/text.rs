//! Unicode forms of text. A browser has the tables, which would outweigh the rest of the module.

pub use bare_fold::Folder;
pub use platform::{nfc, nfkc};

/// In the scripts of India and South-East Asia, marks are vowels.
const VOWEL_MARKS: std::ops::Range<char> = '\u{900}'..'\u{1800}';

/// Rewrites text without case and accents, in any script.
pub fn folder() -> Folder {
    Folder::new(folded_form)
}

fn folded_form(letter: char) -> String {
    if VOWEL_MARKS.contains(&letter) {
        return platform::caseless(letter.encode_utf8(&mut [0; 4]), false);
    }
    let form = platform::caseless(letter.encode_utf8(&mut [0; 4]), true);
    // Unicode takes a stroke for part of the letter, and keyboards differ in their quotes.
    match form.as_str() {
        "ł" => "l",
        "ø" => "o",
        "đ" => "d",
        "ħ" => "h",
        "ß" => "ss",
        "‘" | "’" => "'",
        "“" | "”" => "\"",
        other => other,
    }
    .into()
}

#[cfg(target_arch = "wasm32")]
mod platform {
    use js_sys::{JsString, RegExp};

    pub fn nfc(text: &str) -> String {
        JsString::from(text).normalize("NFC").into()
    }

    pub fn nfkc(text: &str) -> String {
        JsString::from(text).normalize("NFKC").into()
    }

    /// Going through upper case makes "ς" and "σ" alike.
    pub fn caseless(text: &str, drop_marks: bool) -> String {
        let text = JsString::from(text).normalize("NFKD");
        let text = if drop_marks { text.replace_by_pattern(&RegExp::new(r"\p{M}", "gu"), "") } else { text };
        text.to_upper_case().to_lower_case().into()
    }
}

#[cfg(not(target_arch = "wasm32"))]
mod platform {
    use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

    pub fn nfc(text: &str) -> String {
        text.nfc().collect()
    }

    pub fn nfkc(text: &str) -> String {
        text.nfkc().collect()
    }

    pub fn caseless(text: &str, drop_marks: bool) -> String {
        let letters = text.nfkd().filter(|letter| !(drop_marks && is_combining_mark(*letter)));
        letters.collect::<String>().to_uppercase().to_lowercase()
    }
}
