//! What people type: cleaned where its meaning is plain, and refused with a reason where it is not.

use bare_protocol::{
    ChatId, Content, ErrorCode, Malformed, Name, Nick,
    limits::{BODY_BYTES, MESSAGE_CHARS, PASSWORD_CHARS},
};

use crate::{
    Code, Error, Result,
    crypto::{nfc, nfkc},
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

pub fn content(content: &Content) -> Result<()> {
    if content.text.chars().nth(MESSAGE_CHARS).is_some() {
        return Err(Code::TextTooLong.into());
    }
    if content.text.trim().is_empty() {
        return Err(Code::TextBlank.into());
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
