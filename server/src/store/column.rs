//! How values become columns, and the few shapes of statement that the store uses.

use std::{fmt::Display, str::FromStr};

use bare_protocol::Malformed;
use rusqlite::{
    OptionalExtension, Params, Row, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};

use super::{Db, Fault};

impl Db<'_> {
    pub(super) fn run(self, sql: &str, params: impl Params) -> Result<(), Fault> {
        self.0.prepare_cached(sql)?.execute(params).map(drop)
    }

    pub(super) fn first<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        self.0.prepare_cached(sql)?.query_row(params, read).optional()
    }

    pub(super) fn all<T, C: FromIterator<T>>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T, Fault>,
    ) -> Result<C, Fault> {
        self.0.prepare_cached(sql)?.query_map(params, read)?.collect()
    }

    pub(super) fn exists(self, sql: &str, params: impl Params) -> Result<bool, Fault> {
        self.0.prepare_cached(sql)?.exists(params)
    }
}

/// A value in its wire spelling.
pub struct Text<T>(pub T);

impl<T: Display> ToSql for Text<T> {
    fn to_sql(&self, column: Assign) -> Result<(), Fault> {
        self.0.to_string().into_sql(column)
    }
}

impl<T: FromStr<Err = Malformed>> FromSql for Text<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_str()?.parse().map(Self).map_err(FromSqlError::other)
    }
}

pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> Result<(), Fault> {
        serde_json::to_string(&self.0).map_err(|error| Fault::ToSqlConversionFailure(error.into()))?.into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        // The parser's own message could quote the value into the log.
        serde_json::from_str(value.as_str()?).map(Self).map_err(|_| FromSqlError::other(Malformed("damaged JSON")))
    }
}

pub fn text<T: FromStr<Err = Malformed>>(row: &Row, column: usize) -> Result<T, Fault> {
    row.get(column).map(|Text(value)| value)
}

pub fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T, Fault> {
    row.get(column).map(|Json(value)| value)
}

pub fn pack(numbers: impl IntoIterator<Item = i64>) -> Vec<u8> {
    numbers.into_iter().flat_map(i64::to_le_bytes).collect()
}

pub fn unpack<'a>(row: &'a Row, column: usize) -> Result<impl Iterator<Item = i64> + 'a, Fault> {
    Ok(row.get_ref(column)?.as_blob()?.as_chunks().0.iter().map(|&bytes| i64::from_le_bytes(bytes)))
}
