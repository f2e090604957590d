//! What people type: cleaned where its meaning is plain, and refused with a reason where it is not.

use bare_protocol::{
    ChatId, Content, ErrorCode, Malformed, Name, Nick,
    limits::{BODY_BYTES, MAX_FILE_BYTES, MESSAGE_CHARS, PASSWORD_CHARS, REACTION_CHARS},
};

use crate::{
    Code, Error, Result,
    text::{nfc, nfkc},
};

/// What is left of a request body after the envelope's other members, base64, the tag and the key of a retry.
const CONTENT_BYTES: usize = (BODY_BYTES - 256) / 4 * 3 - 16 - 40;

/// `"@Alice "` is `alice`, and so is its full-width form.
pub fn nick(text: &str) -> Result<Nick> {
    let text = nfkc(text);
    let nick = text.trim().strip_prefix('@').unwrap_or(text.trim()).to_ascii_lowercase();
    nick.parse().map_err(|_| ErrorCode::InvalidNick.into())
}

pub fn chat(text: &str) -> Result<ChatId> {
    match text.trim().strip_prefix("dm:") {
        Some(peer) => nick(peer).map(ChatId::Dm),
        None => argument("id", text.trim()),
    }
}

pub fn room_name(text: &str) -> Result<Name> {
    argument("name", &nfc(text.trim()))
}

/// The code, also when the whole link was pasted.
pub fn invite(text: &str) -> Option<String> {
    let code = text.rsplit('=').next().unwrap_or(text).trim();
    (!code.is_empty()).then(|| code.to_owned())
}

pub fn new_password(password: &str) -> Result<()> {
    if nfc(password).chars().count() < PASSWORD_CHARS { Err(Code::PasswordTooShort.into()) } else { Ok(()) }
}

/// Hyphens, spaces and case do not matter, and a letter that looks like a digit is that digit.
pub fn transfer_code(text: &str) -> String {
    let plain = |letter: char| match letter.to_ascii_uppercase() {
        'O' => '0',
        'I' | 'L' => '1',
        other => other,
    };
    nfkc(text).chars().filter(char::is_ascii_alphanumeric).map(plain).collect()
}

/// Names come from other people too, and one must not pass for a path or show its ending in the wrong place.
pub fn file_name(text: &str) -> String {
    let is_hidden = |letter: &char| matches!(letter, ..' ' | '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut name = String::new();
    for letter in text.chars().filter(|letter| !is_hidden(letter)) {
        if matches!(letter, '/' | '\\') { name.clear() } else { name.push(letter) }
    }
    // The ending says what it is, so a long name loses its start.
    let name = name[name.ceil_char_boundary(name.len().saturating_sub(255))..].trim();
    if name.bytes().all(|byte| byte == b'.') { "file" } else { name }.into()
}

pub fn file_size(bytes: u64) -> Result<()> {
    if bytes > MAX_FILE_BYTES as u64 { Err(Code::FileTooLarge.into()) } else { Ok(()) }
}

pub fn reaction(text: &str) -> Result<String> {
    match text.trim() {
        emoji if emoji.chars().nth(REACTION_CHARS).is_none() => Ok(emoji.into()),
        _ => Err(Error::argument("emoji", "it has more than 16 code points")),
    }
}

pub fn text(text: &str) -> Result<()> {
    if text.chars().nth(MESSAGE_CHARS).is_some() {
        return Err(Code::TextTooLong.into());
    }
    if text.trim().is_empty() { Err(Code::TextBlank.into()) } else { Ok(()) }
}

pub fn content(content: &Content) -> Result<()> {
    if content.is_shown() {
        text(&content.text)?;
    }
    if content.data.as_deref().is_some_and(|data| !Content::takes_data(data)) {
        return Err(Error::argument("data", "it nests more than 64 levels deep"));
    }
    if content.to_json().len() > CONTENT_BYTES {
        let message = format!("Text and `data` together are at most {CONTENT_BYTES} bytes of JSON.");
        return Err(Error::new(Code::Server(ErrorCode::TooLarge), message));
    }
    Ok(())
}

pub fn argument<T: std::str::FromStr<Err = Malformed>>(name: &str, text: &str) -> Result<T> {
    text.parse().map_err(|rule| Error::argument(name, rule))
}
