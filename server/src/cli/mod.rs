//! The command line. A command that fails says why, and what to do about it.

mod admin;
mod serve;
mod signal;
mod values;

use std::path::PathBuf;

use bare_protocol::Nick;
use bare_server::{DataError, Storage};
use clap::{Args, Parser};

/// The server of Bare, an end-to-end-encrypted messenger.
#[derive(Parser)]
#[command(version)]
pub enum Command {
    /// Run the relay and serve the web app
    Serve(Box<serve::Serve>),
    /// Print the code that registering needs
    Invite {
        #[command(flatten)]
        data: Data,
        /// Make a new code first; the old one stops working
        #[arg(long)]
        replace: bool,
    },
    /// List the accounts
    Users(Data),
    /// Delete an account for good; its nick is never given out again
    RemoveUser {
        #[command(flatten)]
        data: Data,
        /// Whose
        #[arg(value_parser = values::nick)]
        nick: Nick,
    },
    /// Copy the data, even of a running server, to a new folder that works as --data
    Backup {
        #[command(flatten)]
        data: Data,
        /// The folder to create
        dest: PathBuf,
    },
    /// Copy a stopped server's --data into an empty --database-url
    #[cfg(feature = "postgres")]
    Move(Data),
}

#[derive(Args)]
pub struct Data {
    /// The folder for everything that the server stores
    #[arg(long = "data", env = "BARE_DATA", value_name = "DIR", default_value = "./bare-data")]
    folder: PathBuf,
    /// Store it in this PostgreSQL database instead, which any number of nodes can share
    // Parsed later, since clap would repeat a bad one, password and all.
    #[arg(long, env = "BARE_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
}

impl Command {
    pub async fn run(self) -> Result<(), String> {
        match self {
            Self::Serve(serve) => serve.run().await,
            Self::Invite { data, replace } => admin::invite(&data, replace).await,
            Self::Users(data) => admin::users(&data),
            Self::RemoveUser { data, nick } => admin::remove_user(&data, nick).await,
            Self::Backup { data, dest } => admin::backup(&data, &dest),
            #[cfg(feature = "postgres")]
            Self::Move(data) => admin::move_data(&data).await,
        }
    }
}

impl Data {
    fn storage(&self) -> Result<Storage, String> {
        match &self.database_url {
            None => Ok(Storage::Folder(self.folder.clone())),
            #[cfg(feature = "postgres")]
            Some(url) => url.parse().map(Storage::Postgres).map_err(|error| format!("bad --database-url: {error}")),
            #[cfg(not(feature = "postgres"))]
            Some(_) => Err("--database-url needs a build with the feature `postgres`".into()),
        }
    }

    fn name(&self) -> String {
        match self.database_url {
            Some(_) => "the database of --database-url".into(),
            None => format!("the data folder {}", self.folder.display()),
        }
    }

    fn unusable(&self) -> impl Fn(DataError) -> String {
        |error| format!("cannot use {}: {error}", self.name())
    }
}
