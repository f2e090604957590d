//! Reads wire JSON with very little code for each type, which matters in a browser.
//!
//! serde_json compiles a whole parser into every type that it reads. Here it only finds where values end, once for all
//! types. That also settles two things in one place: a struct is read from an object and never from an array, and a
//! lone surrogate, which `JSON.stringify` writes for a cut emoji, becomes U+FFFD.

use std::{borrow::Cow, fmt, iter, mem, vec};

use serde::{
    Deserialize, Deserializer,
    de::{
        self, DeserializeSeed, IgnoredAny, IntoDeserializer, SeqAccess, Visitor,
        value::{BorrowedStrDeserializer, MapDeserializer},
    },
};

/// `None` unless `json` spells a `T`.
///
/// ```
/// use bare_protocol::{api::Kdf, read_json};
///
/// assert!(read_json::<Kdf>(r#"{"iterations": 1000000}"#).is_some());
/// assert!(read_json::<Kdf>("[1000000]").is_none());
/// ```
pub fn read_json<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    let json = Json { source: trim_start(json).trim_end_matches(SPACE), is_plain_string: false };
    T::deserialize(json.present().ok()?).ok()
}

/// One value, or with no source a member that is absent.
#[derive(Clone, Copy, Default)]
struct Json<'a> {
    source: &'a str,
    /// It has been seen to be a string without escapes, as most values are.
    is_plain_string: bool,
}

#[derive(Debug)]
struct Mismatch;

impl<'a> Json<'a> {
    /// Visits an object's members, or an array's items each paired with itself.
    fn visit(self, [opening, closing]: [u8; 2], visit: &mut dyn FnMut(Self, Self) -> Option<()>) -> Option<()> {
        let mut rest = skip(self.source, opening)?;
        while rest.as_bytes() != [closing] {
            let name = take_value(&mut rest)?;
            if opening == b'{' {
                rest = skip(rest, b':')?;
            }
            visit(name, if opening == b'{' { take_value(&mut rest)? } else { name })?;
            if rest.as_bytes() != [closing] {
                rest = skip(rest, b',').filter(|rest| rest.len() > 1)?;
            }
        }
        Some(())
    }

    fn parts(self, brackets: [u8; 2]) -> Option<Vec<(Self, Self)>> {
        let mut parts = Vec::new();
        self.visit(brackets, &mut |name, value| {
            parts.push((name, value));
            Some(())
        })?;
        Some(parts)
    }

    fn items(self) -> Option<Items<'a>> {
        Some(Items(Vec::from_iter(self.parts(*b"[]")?.iter().map(|(item, _)| *item)).into_iter()))
    }

    /// An object's members in the order of `fields`. A struct reads those with far less code than it matches names.
    fn members(self, fields: &[&str]) -> Option<Items<'a>> {
        let mut members = vec![Self::default(); fields.len()];
        self.visit(*b"{}", &mut |name, value| {
            let name = name.text()?;
            let place = fields.iter().position(|field| *field == name);
            place.is_none_or(|place| mem::replace(&mut members[place], value).is_absent()).then_some(())
        })?;
        Some(Items(members.into_iter()))
    }

    fn is_absent(self) -> bool {
        self.source.is_empty()
    }

    fn present(self) -> Result<Self, Mismatch> {
        if self.is_absent() { Err(Mismatch) } else { Ok(self) }
    }

    fn text(self) -> Option<Cow<'a, str>> {
        let mut rest = self.source.strip_prefix('"')?.strip_suffix('"')?;
        let mut text = String::new();
        while !self.is_plain_string
            && let Some(at) = first_special(rest)
        {
            text.push_str(&rest[..at]);
            rest = &rest[at..];
            // A whole run of escapes, so that a surrogate meets its other half.
            let mut units = vec![take_escape(&mut rest)?];
            while rest.starts_with('\\') {
                units.push(take_escape(&mut rest)?);
            }
            text.extend(char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)));
        }
        Some(if text.is_empty() { rest.into() } else { (text + rest).into() })
    }
}

/// `trim_ascii` would take a form feed for space too.
const SPACE: [char; 4] = [' ', '\t', '\n', '\r'];

fn trim_start(json: &str) -> &str {
    // Our own JSON has no space.
    if json.as_bytes().first() > Some(&b' ') { json } else { json.trim_start_matches(SPACE) }
}

/// What follows `mark` and any space after it.
fn skip(json: &str, mark: u8) -> Option<&str> {
    json.get(1..).filter(|_| json.as_bytes()[0] == mark).map(trim_start)
}

/// Takes one value, and the space after it, off the front of `rest`.
fn take_value<'a>(rest: &mut &'a str) -> Option<Json<'a>> {
    let (length, is_plain_string) = match rest.strip_prefix('"').and_then(first_special) {
        Some(inside) if rest.as_bytes()[inside + 1] == b'"' => (inside + 2, true),
        _ => {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            (values.next()?.ok().map(|_| values.byte_offset())?, false)
        }
    };
    let (source, after) = rest.split_at_checked(length)?;
    *rest = trim_start(after);
    Some(Json { source, is_plain_string })
}

/// The first quote, backslash or control character.
fn first_special(text: &str) -> Option<usize> {
    // Eight bytes at a time: subtracting sets the top bit of a byte that was below the bound.
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let has_below = |bound, word: u64| word.wrapping_sub(each(bound)) & !word & each(0x80) != 0;
    let has_special = |word| has_below(b' ', word) | has_below(1, word ^ each(b'"')) | has_below(1, word ^ each(b'\\'));
    let mut rest = text.as_bytes();
    while let Some((word, after)) = rest.split_first_chunk()
        && !has_special(u64::from_le_bytes(*word))
    {
        rest = after;
    }
    Some(text.len() - rest.len() + rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?)
}

/// Takes one escape off the front of `rest`, as a UTF-16 unit.
fn take_escape(rest: &mut &str) -> Option<u16> {
    if let Some(escape) = rest.strip_prefix("\\u") {
        let digits;
        (digits, *rest) = escape.split_at_checked(4)?;
        return u16::from_str_radix(digits, 16).ok();
    }
    let letter;
    (letter, *rest) = rest.strip_prefix('\\')?.split_at_checked(1)?;
    let at = br#""\/bfnrt"#.iter().position(|known| letter.as_bytes() == [*known])?;
    Some(b"\"\\/\x08\x0c\n\r\t"[at].into())
}

macro_rules! same_as {
    ($target:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            self.$target(visitor)
        })*
    };
}

impl<'a> Deserializer<'a> for Json<'a> {
    type Error = Mismatch;

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_bool(self.source.parse().map_err(|_| Mismatch)?)
    }

    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_u64(self.source.parse().map_err(|_| Mismatch)?)
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_str(&self.text().ok_or(Mismatch)?)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.is_absent() || self.source == "null" { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_seq(self.items().ok_or(Mismatch)?)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_map(MapDeserializer::new(self.parts(*b"{}").ok_or(Mismatch)?.into_iter()))
    }

    /// `fields` would list aliases too, so a wire format has none.
    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, fields: &[&str], visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_seq(self.members(fields).ok_or(Mismatch)?)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    /// This is how a `RawValue` asks for its text, which it takes as the one member of a map.
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value, Mismatch> {
        visitor
            .visit_map(MapDeserializer::new(iter::once((name, BorrowedStrDeserializer::new(self.present()?.source)))))
    }

    /// No wire format has any of the remaining kinds.
    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value, Mismatch> {
        Err(Mismatch)
    }

    same_as!(deserialize_u64: deserialize_u8 deserialize_u16 deserialize_u32);
    same_as!(deserialize_str: deserialize_string);
    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>> i8 i16 i32 i64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct enum identifier
    }
}

impl<'a> IntoDeserializer<'a, Mismatch> for Json<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Items<'a>(vec::IntoIter<Json<'a>>);

impl<'a> SeqAccess<'a> for Items<'a> {
    type Error = Mismatch;

    /// Given no item, a struct falls back on the field's default, if it has one.
    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>, Mismatch> {
        let Some(item) = self.0.next() else { return Ok(None) };
        match seed.deserialize(item) {
            Err(Mismatch) if item.is_absent() => Ok(None),
            value => value.map(Some),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("not the expected JSON")
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    fn custom<T>(_: T) -> Self {
        Self
    }
}
