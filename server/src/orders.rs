//! Changes that an operator orders from the command line.
//!
//! A running server holds state in memory, so no other process may write to its database. An order reaches it as an
//! empty file in the data folder, which it removes once the change is on disk.

use std::{
    fs::{self, File},
    io,
    path::Path,
    time::Duration,
};

use bare_protocol::Nick;

use crate::{DataError, Server, Settings, Storage};

const REPLACE_INVITE: &str = "order-replace-invite";
const REMOVE_USER: &str = "order-remove-";
const POLL: Duration = Duration::from_millis(50);
const POLLS: u32 = 600;

/// A change to a server's data.
#[derive(Clone, Copy)]
pub enum Order {
    /// Makes a new invite. The old one stops working.
    ReplaceInvite,
    /// Deletes the account as its owner would. Does nothing if there is none.
    RemoveUser(Nick),
}

impl Order {
    /// Returns once the change is on disk, whether or not a server is running there.
    pub async fn carry_out(self, storage: Storage) -> Result<(), DataError> {
        match (Server::open(Settings::new(storage.clone())).await, storage) {
            (Err(DataError::InUse), Storage::Folder(folder)) => self.hand_over(&folder).await,
            (server, _) => {
                let server = server?;
                server.obey(self).await?;
                server.relay.finish().await.or(Err(DataError::Unwritable))
            }
        }
    }

    async fn hand_over(self, folder: &Path) -> Result<(), DataError> {
        let file = folder.join(match self {
            Self::ReplaceInvite => REPLACE_INVITE.to_owned(),
            Self::RemoveUser(nick) => format!("{REMOVE_USER}{nick}"),
        });
        File::create(&file)?;
        for _ in 0..POLLS {
            tokio::time::sleep(POLL).await;
            if !file.try_exists()? {
                return Ok(());
            }
        }
        fs::remove_file(file)?;
        Err(io::Error::other("the server that is using it did not make the change; see its log").into())
    }

    fn from_file_name(name: &str) -> Option<Self> {
        if name == REPLACE_INVITE {
            return Some(Self::ReplaceInvite);
        }
        name.strip_prefix(REMOVE_USER)?.parse().ok().map(Self::RemoveUser)
    }
}

impl Server {
    /// An order that fails stays, and is tried again.
    pub(crate) async fn take_orders(&self) {
        let Storage::Folder(folder) = &self.relay.settings.storage else { return };
        for file in fs::read_dir(folder).into_iter().flatten().flatten() {
            if let Some(order) = file.file_name().to_str().and_then(Order::from_file_name)
                && self.obey(order).await.is_ok()
            {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    async fn obey(&self, order: Order) -> Result<(), DataError> {
        match order {
            Order::ReplaceInvite => self.relay.replace_invite().await,
            Order::RemoveUser(nick) => self.relay.remove_user(nick).await,
        }
        .or(Err(DataError::Unwritable))
    }
}
