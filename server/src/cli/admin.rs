//! The operator's commands. Each works whether or not the server is running.

use std::{
    io::{self, Write},
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use bare_protocol::Nick;
use bare_server::{Order, back_up, read_invite, read_users};

use super::Data;

pub async fn invite(data: &Data, replace: bool) -> Result<(), String> {
    // Reading first keeps a mistyped folder from being set up as a new server.
    let mut invite = read_invite(&data.storage()?).map_err(data.unusable())?;
    if replace {
        Order::ReplaceInvite.carry_out(data.storage()?).await.map_err(data.unusable())?;
        invite = read_invite(&data.storage()?).map_err(data.unusable())?;
    }
    println!("{invite}");
    Ok(())
}

pub fn users(data: &Data) -> Result<(), String> {
    let mut table = format!("{:32}  REGISTERED  LAST SEEN   DEVICES\n", "NICK");
    for user in read_users(&data.storage()?).map_err(data.unusable())? {
        let (registered, seen) = (date(user.created_at), user.last_seen.map_or("-".into(), date));
        table += &format!("{:32}  {registered}  {seen:10}  {}\n", user.nick.as_str(), user.devices);
    }
    // The reader may be `head`.
    let _ = io::stdout().write_all(table.as_bytes());
    Ok(())
}

pub async fn remove_user(data: &Data, nick: Nick) -> Result<(), String> {
    if !read_users(&data.storage()?).map_err(data.unusable())?.iter().any(|user| user.nick == nick) {
        return Err(format!("nobody has the nick {nick}; `bare-server users` lists the accounts"));
    }
    Order::RemoveUser(nick).carry_out(data.storage()?).await.map_err(data.unusable())
}

pub fn backup(data: &Data, dest: &Path) -> Result<(), String> {
    back_up(&data.storage()?, dest)
        .map_err(|error| format!("cannot back up {} to {}: {error}", data.name(), dest.display()))
}

#[cfg(feature = "postgres")]
pub async fn move_data(data: &Data) -> Result<(), String> {
    let bare_server::Storage::Postgres(url) = data.storage()? else {
        return Err("say where to with --database-url".into());
    };
    let folder = data.folder.display();
    let moved = bare_server::move_to_postgres(&data.folder, &url).await;
    moved.map_err(|error| format!("cannot move the data folder {folder}: {error}"))?;
    println!("{folder} is now in the database; serve with --database-url from here on");
    Ok(())
}

/// In UTC.
fn date(time: u64) -> String {
    humantime::format_rfc3339(UNIX_EPOCH + Duration::from_millis(time)).to_string()[..10].into()
}
