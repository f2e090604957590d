//! The format of the database, whose version is the number of migrations applied, and the locks on it. Both go by the
//! schema, so that one database can hold several servers.

use super::link::Link;
use crate::DataError;

const MIGRATIONS: &[&str] = &[include_str!("../../../migrations/postgres/0001_initial.sql")];

/// Whoever changes anything holds this until the commit.
pub const TAKE_TURN: &str = "SELECT pg_advisory_xact_lock(hashtext('bare turn'), hashtext(current_schema()))";
/// Each node holds this for as long as it is connected.
pub const REGISTER_NODE: &str = "SELECT pg_advisory_lock_shared(hashtext('bare node'), hashtext(current_schema()))";
/// Whether no node is connected. If so, none can connect until the commit.
pub const EXCLUDE_NODES: &str = "SELECT pg_try_advisory_xact_lock(hashtext('bare node'), hashtext(current_schema()))";

/// Begins a transaction that has the turn, and in it brings the format up to date.
pub fn begin_and_migrate(link: &Link) -> Result<(), DataError> {
    if link.value::<String>("SELECT current_setting('server_encoding')", vec![])? != "UTF8" {
        return Err(DataError::Database("it is not in UTF-8; create it with ENCODING 'UTF8'".into()));
    }
    link.script(&format!("BEGIN; {TAKE_TURN}"))?;
    for migration in &MIGRATIONS[version(link)?..] {
        link.script(migration)?;
        // The gap in the journal makes every running node join again, which one of an older build cannot.
        link.script(
            "UPDATE bare_format SET version = version + 1;
             INSERT INTO journal SELECT coalesce(max(position), 0) + 2, coalesce(max(last_seq), 0), '[]' FROM journal",
        )?;
    }
    Ok(())
}

pub fn require_current(link: &Link) -> Result<(), DataError> {
    match version(link)? {
        0 => Err(DataError::Empty),
        found if found < MIGRATIONS.len() => {
            Err(DataError::Database("it has an older format; start a node first".into()))
        }
        _ => Ok(()),
    }
}

/// Refuses a version that this build does not know.
fn version(link: &Link) -> Result<usize, DataError> {
    let exists =
        "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'bare_format')";
    if !link.value::<bool>(exists, vec![])? {
        return Ok(0);
    }
    let (found, known) = (link.value::<i64>("SELECT version FROM bare_format", vec![])? as usize, MIGRATIONS.len());
    if found > known { Err(DataError::NewerFormat { found, known }) } else { Ok(found) }
}
