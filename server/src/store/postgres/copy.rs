//! Copying a whole server between a data folder and PostgreSQL, either way.

use std::{
    fs::File,
    io::{self, Read, Write},
    mem,
    path::Path,
};

use rusqlite::{Connection, params_from_iter};

use super::{
    BEGIN_SNAPSHOT, DatabaseUrl,
    chunks::INSERT_CHUNK,
    link::{Link, params, values},
    queue::insert_envelopes,
    schema, with_link,
};
use crate::{
    DataError,
    store::{
        Db, Fault, QueueId, Storage, Store,
        blobs::CHUNK_BYTES,
        column::{Value, decode},
        database::Queued,
        sqlite::{
            self,
            blob_folder::BLOBS,
            queue::{pack, unpack},
        },
    },
};

/// How many rows are on their way at a time.
const BATCH: usize = 500;

/// Copies a stopped server's folder into a database that has no accounts: all of it or, on a failure, nothing.
pub async fn move_to_postgres(folder: &Path, url: &DatabaseUrl) -> Result<(), DataError> {
    sqlite::open_existing(folder)?;
    // This keeps servers out of the folder, and brings its format and its envelopes' rows up to date.
    let store = Store::open(&Storage::Folder(folder.into())).await?;
    store.write(|tx| Ok(tx.change().tidy(usize::MAX)?)).await.or(Err(DataError::Unwritable))?;
    with_link(url, |link| {
        schema::begin_and_migrate(link)?;
        if Db(link).exists("SELECT 1 FROM accounts LIMIT 1", &[])? {
            return Err(DataError::Database("the database already has accounts; name a new one".into()));
        }
        if !link.value::<bool>(schema::EXCLUDE_NODES, vec![])? {
            return Err(DataError::Database("a node is using the database; stop it first".into()));
        }
        link.script("DELETE FROM secrets")?;
        let source = sqlite::open_existing(folder)?;
        import_tables(&source, link)?;
        import_envelopes(&source, link)?;
        import_blobs(&folder.join(BLOBS), link)?;
        Ok(link.script(
            "SELECT setval(pg_get_serial_sequence('accounts', 'number'), max(number)) FROM accounts;
             SELECT setval(pg_get_serial_sequence('devices', 'queue'), max(queue)) FROM devices;
             UPDATE journal SET last_seq = (SELECT coalesce(max(seq), 0) FROM envelopes);
             COMMIT",
        )?)
    })
}

/// Copies one committed state into a new data folder.
pub fn back_up(url: &DatabaseUrl, destination: &Path) -> Result<(), DataError> {
    with_link(url, |link| {
        link.script(BEGIN_SNAPSHOT)?;
        schema::require_current(link)?;
        sqlite::backup::create_folder(destination, |database, blobs| {
            let mut copy = Connection::open(database)?;
            sqlite::schema::migrate(&mut copy)?;
            let transaction = copy.transaction()?;
            export_tables(link, &transaction)?;
            export_envelopes(link, &transaction)?;
            transaction.commit()?;
            export_blobs(link, blobs)
        })
    })
}

/// For each table that is the same in both databases, the statements that read it and write a row of it.
fn common_tables(sqlite: &Connection) -> rusqlite::Result<Vec<(String, String)>> {
    let select =
        "SELECT t.name, group_concat(c.name), group_concat('?') FROM sqlite_schema t, pragma_table_info(t.name) c
                  WHERE t.type = 'table' AND t.name NOT IN ('envelopes', 'acks') AND t.name NOT LIKE 'sqlite%'
                  GROUP BY t.name";
    let statements = |(table, columns, marks): (String, String, String)| {
        (format!("SELECT {columns} FROM {table}"), format!("INSERT INTO {table} ({columns}) VALUES ({marks})"))
    };
    sqlite.prepare(select)?.query_map([], |row| row.try_into().map(statements))?.collect()
}

fn import_tables(source: &Connection, link: &Link) -> Result<(), Fault> {
    let mut count = 0_usize;
    for (select, insert) in common_tables(source)? {
        sqlite::each_row(source, &select, vec![], |row| {
            count += 1;
            link.send(&insert, params(row))?;
            if count.is_multiple_of(BATCH) { link.flush().map(drop) } else { Ok(()) }
        })?;
    }
    Ok(())
}

fn export_tables(link: &Link, copy: &Connection) -> Result<(), Fault> {
    for (select, insert) in common_tables(copy)? {
        let mut insert = copy.prepare(&insert)?;
        link.each_row(&select, |row| Ok(insert.execute(params_from_iter(values(&row)?)).map(drop)?))?;
    }
    Ok(())
}

fn import_envelopes(source: &Connection, link: &Link) -> Result<(), Fault> {
    let mut batch = Vec::new();
    sqlite::each_row(source, "SELECT seq, id, sender, accepted_at, frame, queues FROM envelopes", vec![], |row| {
        let (seq, id, sender, accepted_at, frame, queues): (_, _, _, _, Vec<u8>, Vec<u8>) = decode(row)?;
        let queues = unpack(&queues).map(QueueId).collect();
        batch.push((seq, Queued { id, sender, accepted_at, frame: frame.into(), queues }));
        if batch.len() == BATCH {
            insert_envelopes(link, &mem::take(&mut batch))?;
            link.flush()?;
        }
        Ok(())
    })?;
    insert_envelopes(link, &batch)
}

fn export_envelopes(link: &Link, copy: &Connection) -> Result<(), Fault> {
    let select =
        "SELECT ARRAY(SELECT queue FROM deliveries WHERE seq = envelopes.seq), seq, id, sender, accepted_at, frame
                  FROM envelopes ORDER BY seq";
    let mut insert =
        copy.prepare("INSERT INTO envelopes (queues, seq, id, sender, accepted_at, frame) VALUES (?, ?, ?, ?, ?, ?)")?;
    link.each_row(select, |row| {
        let mut columns = vec![Value::Blob(pack(row.try_get::<_, Vec<i64>>(0)?))];
        for column in 1..row.len() {
            columns.push(row.try_get(column)?);
        }
        Ok(insert.execute(params_from_iter(columns)).map(drop)?)
    })
}

fn import_blobs(folder: &Path, link: &Link) -> Result<(), DataError> {
    for blob in Db(link).stored_blobs()? {
        let path = folder.join(&blob.0);
        let file = File::open(&path).map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
        for start in (0..file.metadata()?.len() as i64).step_by(CHUNK_BYTES) {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            (&file).take(CHUNK_BYTES as u64).read_to_end(&mut chunk)?;
            link.rows(INSERT_CHUNK, vec![Box::new(blob.0.clone()), Box::new(start), Box::new(chunk)])?;
        }
    }
    Ok(())
}

fn export_blobs(link: &Link, folder: &Path) -> Result<(), DataError> {
    for blob in Db(link).stored_blobs()? {
        let mut file = sqlite::open_private(folder, &blob.0)?;
        let select = "SELECT bytes FROM chunks WHERE blob = ? ORDER BY start";
        for chunk in link.rows(select, vec![Box::new(blob.0)])? {
            file.write_all(chunk.try_get(0).map_err(Fault::from)?)?;
        }
        file.sync_all()?;
    }
    Ok(())
}
