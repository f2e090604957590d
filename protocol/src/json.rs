//! Reads wire JSON with very little code for each type, which matters in a browser.
//!
//! serde_json compiles a whole parser into every type that it reads. Here it only finds where values end, once for all
//! types. That also settles two things in one place: a struct is read from an object and never from an array, and a
//! lone surrogate, which `JSON.stringify` writes for a cut emoji, becomes U+FFFD.

use std::{borrow::Cow, fmt, iter};

use serde::{
    Deserialize, Deserializer,
    de::{
        self, IgnoredAny, IntoDeserializer, Visitor,
        value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer},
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
    // `trim_ascii` takes a form feed for space, and JSON allows one nowhere.
    T::deserialize(Json(json.trim_ascii())).ok().filter(|_| !json.as_bytes().contains(&0x0c))
}

#[derive(Clone, Copy)]
struct Json<'a>(&'a str);

#[derive(Debug)]
struct Mismatch;

impl<'a> Json<'a> {
    /// An object's members, or an array's items each paired with itself.
    fn parts(self, [opening, closing]: [char; 2]) -> Option<Vec<(Self, Self)>> {
        let mut rest = self.0.strip_prefix(opening)?.strip_suffix(closing)?.trim_ascii();
        let mut parts = Vec::with_capacity(8);
        while !rest.is_empty() {
            if !parts.is_empty() {
                rest = rest.strip_prefix(',')?;
            }
            let name = take_value(&mut rest)?;
            if opening == '{' {
                rest = rest.strip_prefix(':')?;
            }
            parts.push((name, if opening == '{' { take_value(&mut rest)? } else { name }));
        }
        Some(parts)
    }

    fn text(self) -> Option<Cow<'a, str>> {
        let mut rest = self.0.strip_prefix('"')?.strip_suffix('"')?;
        let mut text = String::new();
        while let Some(at) = first_special(rest) {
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

/// Takes one value, and the space around it, off the front of `rest`.
fn take_value<'a>(rest: &mut &'a str) -> Option<Json<'a>> {
    let json = rest.trim_ascii_start();
    let length = match json.strip_prefix('"').and_then(first_special) {
        // Most values are strings without escapes.
        Some(inside) if json.as_bytes()[inside + 1] == b'"' => inside + 2,
        _ => {
            let mut values = serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>();
            values.next()?.ok()?;
            values.byte_offset()
        }
    };
    let (value, after) = json.split_at_checked(length)?;
    *rest = after.trim_ascii_start();
    Some(Json(value))
}

fn first_special(text: &str) -> Option<usize> {
    text.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))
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
    ($target:ident: $($method:ident($($ignored:ty),*))*) => {
        $(fn $method<V: Visitor<'a>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value, Mismatch> {
            self.$target(visitor)
        })*
    };
}

impl<'a> Deserializer<'a> for Json<'a> {
    type Error = Mismatch;

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_bool(self.0.parse().map_err(|_| Mismatch)?)
    }

    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_u64(self.0.parse().map_err(|_| Mismatch)?)
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_str(&self.text().ok_or(Mismatch)?)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.0 == "null" { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_seq(SeqDeserializer::new(self.parts(['[', ']']).ok_or(Mismatch)?.into_iter().map(second)))
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_map(MapDeserializer::new(self.parts(['{', '}']).ok_or(Mismatch)?.into_iter()))
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    /// This is how a `RawValue` asks for its text, which it takes as the one member of a map.
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_map(MapDeserializer::new(iter::once((name, BorrowedStrDeserializer::new(self.0)))))
    }

    /// No wire format has any of the remaining kinds.
    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value, Mismatch> {
        Err(Mismatch)
    }

    same_as!(deserialize_u64: deserialize_u8() deserialize_u16() deserialize_u32());
    same_as!(deserialize_str: deserialize_string() deserialize_identifier());
    same_as!(deserialize_map: deserialize_struct(&'static str, &'static [&'static str]));
    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>> i8 i16 i32 i64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct enum
    }
}

impl<'a> IntoDeserializer<'a, Mismatch> for Json<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn second<T>((_, second): (T, T)) -> T {
    second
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
