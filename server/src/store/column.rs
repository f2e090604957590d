//! How values become columns, and the few shapes of statement that the store uses.

use bare_protocol::{
    BlobText, DeviceId, FileId, HeldKey, MessageId, Name, Nick, PublicKey, Room, RoomId, RoomKeyId, TransferId,
};

use super::{BlobName, Db, Fault, QueueId, TokenHash, Tx};
use crate::{credentials::Credential, push::Subscription};

/// What a column holds in either database.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Integer(i64),
    Text(String),
    Blob(Vec<u8>),
}

pub trait Column {
    fn to_value(&self) -> Value;
    fn from_value(value: Value) -> Option<Self>
    where
        Self: Sized;
}

/// One column, or a tuple of them.
pub trait Row: Sized {
    fn from_values(values: impl Iterator<Item = Value>) -> Option<Self>;
}

pub type Params<'a> = &'a [&'a dyn Column];

impl Db<'_> {
    pub(super) fn all<R: Row, C: FromIterator<R>>(self, sql: &str, params: Params) -> Result<C, Fault> {
        self.0.query(sql, values(params))?.into_iter().map(decode).collect()
    }

    pub(super) fn first<R: Row>(self, sql: &str, params: Params) -> Result<Option<R>, Fault> {
        self.0.query(sql, values(params))?.into_iter().next().map(decode).transpose()
    }

    pub(super) fn exists(self, sql: &str, params: Params) -> Result<bool, Fault> {
        Ok(!self.0.query(sql, values(params))?.is_empty())
    }
}

impl Tx<'_> {
    pub(super) fn run(&mut self, sql: &str, params: Params) -> Result<(), Fault> {
        self.change().run(sql, values(params))
    }

    pub(super) fn run_returning<R: Row>(&mut self, sql: &str, params: Params) -> Result<Vec<R>, Fault> {
        Db(self.change()).all(sql, params)
    }
}

pub fn decode<R: Row>(row: Vec<Value>) -> Result<R, Fault> {
    R::from_values(row.into_iter()).ok_or_else(|| Fault(format!("a row of {} is damaged", std::any::type_name::<R>())))
}

fn values(params: Params) -> Vec<Value> {
    params.iter().map(|param| param.to_value()).collect()
}

/// `types => Variant(how one is written, how one is read)`
macro_rules! columns {
    ($($($type:ty),+ => $variant:ident($write:expr, $read:expr);)+) => {$($(
        impl Column for $type {
            fn to_value(&self) -> Value {
                let write: fn(&Self) -> _ = $write;
                Value::$variant(write(self))
            }

            fn from_value(value: Value) -> Option<Self> {
                let Value::$variant(stored) = value else { return None };
                Some(stored).and_then($read)
            }
        }
    )+)+};
}

columns! {
    i64 => Integer(|&number| number, Some);
    u64, usize => Integer(|&number| number as i64, |number| Self::try_from(number).ok());
    bool => Integer(|&flag| flag.into(), |number| Some(number != 0));
    QueueId => Integer(|queue| queue.0, |number| Some(Self(number)));
    String, Nick, Name, DeviceId, RoomId, RoomKeyId, FileId, TransferId, BlobText => Text(Self::to_string, |text| text.parse().ok());
    BlobName => Text(|name| name.0.clone(), |text| Some(Self(text)));
    PublicKey, Credential, Subscription, HeldKey, Room, Vec<Nick> => Text(
        |value| serde_json::to_string(value).expect("stored values have only string keys"),
        |text| serde_json::from_str(&text).ok()
    );
    Vec<u8> => Blob(Self::clone, Some);
    MessageId => Blob(|id| id.to_bytes().into(), |bytes| bytes.try_into().ok().map(Self::from_bytes));
    TokenHash => Blob(|hash| hash.0.into(), |bytes| bytes.try_into().ok().map(Self));
}

impl<T: Column> Column for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }

    fn from_value(value: Value) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: Column> Row for T {
    fn from_values(mut values: impl Iterator<Item = Value>) -> Option<Self> {
        T::from_value(values.next()?)
    }
}

macro_rules! tuples {
    ($(($($column:ident),+))+) => {$(
        impl<$($column: Column),+> Row for ($($column),+) {
            fn from_values(mut values: impl Iterator<Item = Value>) -> Option<Self> {
                Some(($($column::from_value(values.next()?)?),+))
            }
        }
    )+};
}

tuples! { (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) }
