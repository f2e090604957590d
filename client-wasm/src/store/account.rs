//! Whose data this is.

use bare_protocol::DeviceId;

use super::{Access, Edit, Pending, Reader, Store, Table, Write, record};
use crate::{Code, Result, crypto::Secrets, model::Account};

const ACCOUNT: &str = "account";

impl Store {
    /// Makes `account` the owner. If it already is, it keeps its device and history and only takes the new token.
    pub async fn sign_in(&self, account: Account, secrets: Secrets, erase_other: bool) -> Result<()> {
        let reader = self.begin(Access::Write).await?;
        let is_same = |stored: &Account| {
            (&stored.server, stored.nick, stored.public_key) == (&account.server, account.nick, account.public_key)
        };
        let (mut writes, account) = match reader.account().await {
            Ok(Some(stored)) if is_same(&stored) => {
                (Vec::new(), Account { token: account.token, enrolled: false, ..stored })
            }
            Ok(None) => (Vec::new(), account),
            Ok(Some(_)) if !erase_other => return Err(Code::OtherAccount.into()),
            Err(error) if !erase_other || error.code != Code::StorageDamaged => return Err(error),
            _ => (clear_all(), account),
        };
        writes.extend([Write::Secrets(secrets), Write::account(&account)]);
        reader.transaction.commit(writes).await
    }

    /// Empties the database in one step. Deleting it could be held up by another tab.
    pub async fn erase(&self) -> Result<()> {
        self.begin(Access::Write).await?.transaction.commit(clear_all()).await
    }
}

fn clear_all() -> Vec<Write> {
    Table::ALL.map(Write::Clear).into()
}

impl Reader {
    pub fn account(&self) -> Pending<Option<Account>> {
        let bytes = self.transaction.get(Table::Meta, ACCOUNT);
        Box::pin(async move {
            bytes.await?.map(|bytes| record::decode(&bytes).ok_or(Code::StorageDamaged.into())).transpose()
        })
    }

    pub fn secrets(&self) -> Pending<Option<Secrets>> {
        self.transaction.secrets()
    }

    /// Fails unless the database still belongs to `device`, so nothing is written after a sign-out in any tab.
    pub(super) fn fence(&self, device: DeviceId) -> Pending<Account> {
        let account = self.account();
        Box::pin(async move { account.await?.filter(|account| account.device == device).ok_or(Code::Erased.into()) })
    }
}

impl Edit {
    /// What is changed here is written at the commit.
    pub async fn account(&mut self) -> Result<&mut Account> {
        let account = match self.account.take() {
            Some(account) => account,
            None => self.reader.fence(self.device).await?,
        };
        Ok(self.account.insert(account))
    }
}

impl Write {
    pub(super) fn account(account: &Account) -> Self {
        Self::record(Table::Meta, ACCOUNT.into(), account)
    }
}
