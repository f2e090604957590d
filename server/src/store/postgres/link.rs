//! One connection, for the thread that opened it. A statement whose rows nobody needs is sent without waiting.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    error::Error as _,
    future, iter,
    pin::pin,
    rc::Rc,
    time::Duration,
};

use bytes::BytesMut;
use futures_util::{FutureExt, TryStreamExt, future::LocalBoxFuture};
use tokio::{runtime::Runtime, sync::watch, time};
use tokio_postgres::{
    AsyncMessage, Client, Error, Row, Statement,
    error::Severity,
    types::{FromSql, FromSqlOwned, IsNull, ToSql, Type, to_sql_checked},
};

use super::DatabaseUrl;
use crate::store::{Fault, column::Value};

const TIME_TO_CONNECT: Duration = Duration::from_secs(5);
/// Longer than the database lets a statement take, and shorter than a request may.
const TIME_TO_ANSWER: Duration = Duration::from_secs(15);

const SETTINGS: &str = "
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET default_transaction_isolation = 'read committed';

    -- A node that freezes or vanishes loses its turn before the others give up waiting for it.
    SET idle_in_transaction_session_timeout = '5s';
    SET tcp_user_timeout = '8s';
    SET tcp_keepalives_idle = 4;
    SET tcp_keepalives_interval = 2;
    SET statement_timeout = '12s';

    -- The queues' tables swing between empty and large, so no plan is kept, or trusts them to be small.
    SET plan_cache_mode = force_custom_plan;
    SET enable_seqscan = off;
    SET jit = off";

pub type Params = Vec<Box<dyn ToSql + Sync>>;
type Reply = LocalBoxFuture<'static, Result<Vec<Row>, Error>>;

pub struct Link {
    client: Rc<Client>,
    statements: RefCell<HashMap<String, Statement>>,
    awaited: RefCell<Vec<Reply>>,
    /// It stays until [`roll_back`](Self::roll_back), since PostgreSQL answers a failed transaction's `COMMIT` as usual.
    failure: RefCell<Option<Fault>>,
    is_lost: Cell<bool>,
    patience: Duration,
    /// The journal position in the latest notification.
    pub announced: watch::Receiver<i64>,
    /// The connection makes progress only while this blocks on something.
    pub runtime: Runtime,
}

impl Link {
    pub fn open(url: &DatabaseUrl) -> Result<Self, Fault> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Fault(error.to_string()))?;
        let connected =
            runtime.block_on(async { time::timeout(TIME_TO_CONNECT, url.config.connect(url.tls.clone())).await });
        let (client, mut connection) = connected.or(Err(no_answer()))?.map_err(cannot_connect)?;
        let (announce, announced) = watch::channel(0);
        runtime.spawn(async move {
            while let Some(Ok(message)) = future::poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notification(notification) = message {
                    announce.send_replace(notification.payload().parse().unwrap_or(i64::MAX));
                }
            }
        });
        let (statements, awaited, failure, is_lost) = Default::default();
        let (client, patience) = (client.into(), TIME_TO_ANSWER);
        let link = Self { client, statements, awaited, failure, is_lost, patience, announced, runtime };
        link.script(SETTINGS)?;
        Ok(link)
    }

    pub fn without_time_limits(self) -> Result<Self, Fault> {
        self.script(
            "SET idle_in_transaction_session_timeout = 0; SET tcp_user_timeout = 0; SET statement_timeout = 0",
        )?;
        Ok(Self { patience: Duration::MAX, ..self })
    }

    /// Runs statements that have no parameters, and waits.
    pub fn script(&self, sql: &str) -> Result<(), Fault> {
        self.flush()?;
        self.wait(self.client.batch_execute(sql))
    }

    /// It goes out with the next call that waits, and that is where a failure shows.
    pub fn send(&self, sql: &str, params: Params) -> Result<(), Fault> {
        let (client, statement) = (self.client.clone(), self.prepare(sql)?);
        let mut reply = async move { client.query_raw(&statement, params).await?.try_collect().await }.boxed_local();
        // The first poll gives the statement its place in line.
        if let Some(refused) = (&mut reply).now_or_never() {
            return self.wait(future::ready(refused)).map(drop);
        }
        self.awaited.borrow_mut().push(reply);
        Ok(())
    }

    /// Waits for all that was sent, and returns the rows of each statement.
    pub fn flush(&self) -> Result<Vec<Vec<Row>>, Fault> {
        self.awaited.take().into_iter().map(|reply| self.wait(reply)).collect()
    }

    pub fn rows(&self, sql: &str, params: Params) -> Result<Vec<Row>, Fault> {
        self.rows_of_each([(sql, params)]).map(|[rows]| rows)
    }

    /// The first column of the one row.
    pub fn value<T: FromSqlOwned>(&self, sql: &str, params: Params) -> Result<T, Fault> {
        Ok(self.rows(sql, params)?.first().ok_or(Fault("a row is missing".into()))?.try_get(0)?)
    }

    /// In one round trip.
    pub fn rows_of_each<const N: usize>(&self, queries: [(&str, Params); N]) -> Result<[Vec<Row>; N], Fault> {
        queries.iter().try_for_each(|(sql, _)| self.prepare(sql).map(drop))?;
        queries.into_iter().try_for_each(|(sql, params)| self.send(sql, params))?;
        let mut replies = self.flush()?;
        Ok(replies.split_off(replies.len() - N).try_into().expect("a reply for each"))
    }

    /// For more rows than memory should hold.
    pub fn each_row(&self, sql: &str, mut take: impl FnMut(Row) -> Result<(), Fault>) -> Result<(), Fault> {
        self.flush()?;
        let mut rows = pin!(self.wait(self.client.query_raw(sql, Params::new()))?);
        while let Some(row) = self.wait(rows.try_next())? {
            take(row)?;
        }
        Ok(())
    }

    /// Makes the link usable after a failure. If this fails, the link is lost, and a commit under way may have happened.
    pub fn roll_back(&self) -> Result<(), Fault> {
        if !self.is_lost.get() {
            self.failure.take();
            self.awaited.take();
        }
        self.script("ROLLBACK")
    }

    pub fn give_up(&self, fault: Fault) -> Fault {
        self.is_lost.set(true);
        self.failure.replace(Some(fault.clone()));
        fault
    }

    fn prepare(&self, sql: &str) -> Result<Statement, Fault> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        self.flush()?;
        let statement = self.wait(self.client.prepare(&with_numbered_parameters(sql)))?;
        self.statements.borrow_mut().insert(sql.into(), statement.clone());
        Ok(statement)
    }

    fn wait<T>(&self, request: impl Future<Output = Result<T, Error>>) -> Result<T, Fault> {
        if let Some(fault) = &*self.failure.borrow() {
            return Err(fault.clone());
        }
        match self.runtime.block_on(async { time::timeout(self.patience, request).await }) {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(error))
                if error.as_db_error().and_then(|error| error.parsed_severity()) == Some(Severity::Error) =>
            {
                Err(self.failure.borrow_mut().insert(error.into()).clone())
            }
            Ok(Err(error)) => Err(self.give_up(error.into())),
            Err(_) => Err(self.give_up(no_answer())),
        }
    }
}

/// Turns `?` and `?1` into `$1`.
fn with_numbered_parameters(sql: &str) -> String {
    let number = |(index, piece): (usize, &str)| match index {
        0 => piece.to_owned(),
        _ if piece.starts_with(|next: char| next.is_ascii_digit()) => format!("${piece}"),
        _ => format!("${index}{piece}"),
    };
    sql.split('?').enumerate().map(number).collect()
}

fn cannot_connect(error: Error) -> Fault {
    let cause = describe(&error);
    let cure = "name its root certificate with sslrootcert=FILE in the URL or, on a network that you trust, add sslmode=disable";
    Fault(if cause.contains("TLS handshake") { format!("{cause}; {cure}") } else { cause })
}

fn no_answer() -> Fault {
    Fault("it does not answer".into())
}

/// Without the database's details, which can quote a row.
pub fn describe(error: &Error) -> String {
    match error.as_db_error() {
        Some(error) => error.message().into(),
        None => iter::successors(error.source(), |&cause| cause.source())
            .fold(error.to_string(), |text, cause| format!("{text}: {cause}")),
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(describe(&error))
    }
}

pub fn params(values: Vec<Value>) -> Params {
    values.into_iter().map(|value| Box::new(value) as _).collect()
}

pub fn values(row: &Row) -> Result<Vec<Value>, Fault> {
    (0..row.len()).map(|column| Ok(row.try_get::<_, Option<_>>(column)?.unwrap_or(Value::Null))).collect()
}

type Conversion<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

impl ToSql for Value {
    fn to_sql(&self, column: &Type, out: &mut BytesMut) -> Conversion<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(column, out),
            Self::Text(text) => text.to_sql_checked(column, out),
            Self::Blob(bytes) => bytes.to_sql_checked(column, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Value {
    fn from_sql(column: &Type, raw: &[u8]) -> Conversion<Self> {
        Ok(match *column {
            Type::BOOL => Self::Integer(bool::from_sql(column, raw)?.into()),
            Type::INT4 => Self::Integer(i32::from_sql(column, raw)?.into()),
            Type::INT8 => Self::Integer(i64::from_sql(column, raw)?),
            Type::BYTEA => Self::Blob(raw.into()),
            _ => Self::Text(String::from_sql(column, raw)?),
        })
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
