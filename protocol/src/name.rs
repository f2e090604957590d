//! What people, rooms and devices are called.

use std::str::FromStr;

use arrayvec::ArrayString;

use crate::Malformed;

/// An account's name. It is never given out twice, so it names one key for good. Nicks order bytewise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Nick(ArrayString<32>);

impl FromStr for Nick {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let allowed = text.len() >= 2 && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        let nick = ArrayString::from(text).ok().filter(|_| allowed);
        nick.map(Self).ok_or(Malformed("a nick has 2 to 32 Latin letters, digits or underscores"))
    }
}

checked_string!(Nick);

/// The name of a room or a device: 1 to 64 characters, not blank, with no control or direction override.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

impl FromStr for Name {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let forbidden = |c: char| c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        if text.chars().nth(64).is_some() || text.trim().is_empty() || text.contains(forbidden) {
            return Err(Malformed("a name has 1 to 64 characters and no control characters"));
        }
        Ok(Self(text.to_owned()))
    }
}

checked_string!(Name);
