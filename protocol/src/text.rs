//! Values that travel as one JSON string.

use std::{fmt, marker::PhantomData, str::FromStr};

/// A value breaks its format. It names the rule and never the value, so it is safe to log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub &'static str);

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Malformed {}

pub(crate) struct Parse<T>(pub PhantomData<T>);

impl<T: FromStr<Err = Malformed>> serde::de::Visitor<'_> for Parse<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// Implements serde through the type's `FromStr`, and its `Display` or the given expression.
macro_rules! serde_as_text {
    ($type:ty $(, const $n:ident)?) => {
        serde_as_text!($type $(, const $n)?; |value| &value.to_string());
    };
    ($type:ty $(, const $n:ident)?; |$value:ident| $text:expr) => {
        impl<$(const $n: usize)?> serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                serializer.serialize_str($text)
            }
        }

        impl<'de, $(const $n: usize)?> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str($crate::text::Parse(std::marker::PhantomData))
            }
        }
    };
}

/// Gives a checked wrapper around a string its `as_str`, `Display` and serde.
macro_rules! checked_string {
    ($type:ty) => {
        impl $type {
            /// The value as it is spelt on the wire.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        serde_as_text!($type; |value| value.as_str());
    };
}
