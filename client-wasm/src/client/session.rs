//! This tab's copy of the stored account. The database has the last word, and any tab may change it.

use std::rc::Rc;

use bare_protocol::{ErrorCode, Token, limits::QUEUE_LIFETIME};
use futures_util::future::join3;

use super::{Client, view};
use crate::{
    Code, Result,
    crypto::Identity,
    engine::{Chore, Input, Report},
    model::Account,
};

/// The wait after a failure to read the account.
const RELOAD_AGAIN: u64 = 2000;

pub struct Session {
    pub account: Account,
    pub identity: Rc<Identity>,
}

impl Client {
    pub(super) fn session(&self) -> Result<Rc<Session>> {
        let code = if self.closed.get() { Code::Closed } else { Code::Server(ErrorCode::Unauthenticated) };
        self.session.borrow().clone().ok_or_else(|| code.into())
    }

    pub(super) async fn load_session(&self) -> Result<()> {
        let reader = self.store.read().await?;
        let (account, secrets, chats) = join3(reader.account(), reader.secrets(), reader.chats()).await;
        let account = account.or_else(|error| match error.code {
            // Opening must succeed, or nobody could sign in and erase it.
            Code::StorageDamaged => {
                self.handle(Input::Fault(error));
                Ok(None)
            }
            _ => Err(error),
        });
        // Another server's account is not ours to show, and its token is not ours to send.
        let stored = account?.filter(|account| account.server == self.server).zip(secrets?);
        let Some((account, secrets)) = stored else {
            self.set_session(None);
            return Ok(());
        };
        let (device, chats) = (account.device, chats?);
        let known = self.session().ok().filter(|session| session.account.device == device);
        let identity =
            known.map_or_else(|| Rc::new(Identity::new(account.nick, secrets)), |known| known.identity.clone());
        self.set_session(Some(Session { account, identity }));
        self.absorb(device, chats);
        Ok(())
    }

    /// For a tab that may have missed what the others did.
    pub(super) fn reload_in_background(&self) {
        self.spawn(async |client| client.reload_session().await);
    }

    pub(super) async fn reload_session(&self) {
        match self.load_session().await {
            Err(error) if error.code == Code::Erased => self.set_session(None),
            Err(error) if error.code == Code::ReloadRequired => self.handle(Input::Fault(error)),
            // Nothing else would bring this copy up to date.
            Err(_) => self.next_reload.set(Some(self.spawn_tethered(async |client| {
                client.host.sleep(RELOAD_AGAIN).await;
                client.reload_in_background();
            }))),
            Ok(()) => {}
        }
    }

    pub(super) async fn change_account(&self, change: &mut dyn FnMut(&mut Account)) -> Result<()> {
        let mut edit = self.edit().await?;
        change(edit.account().await?);
        self.commit(edit).await
    }

    /// The server has refused `token`. History and outbox stay for the next sign-in.
    pub(super) fn lapse(&self, token: Token) {
        let Some(session) = self.session().ok().filter(|session| session.account.token == Some(token)) else { return };
        // At once, so that syncing stops even if the database cannot be written.
        let account = Account { token: None, ..session.account.clone() };
        self.set_session(Some(Session { account, identity: session.identity.clone() }));
        self.spawn(async move |client| {
            _ = client.change_account(&mut |account| _ = account.token.take_if(|stored| *stored == token)).await;
        });
    }

    pub(super) async fn note_online(&self) -> Result<()> {
        let (now, mut earlier) = (self.config().await?.now, None);
        self.change_account(&mut |account| earlier = account.last_online.replace(now)).await?;
        if earlier.is_some_and(|earlier| earlier + QUEUE_LIFETIME < now) {
            self.handle(Input::LongAbsence);
        }
        Ok(())
    }

    pub(super) fn set_session(&self, session: Option<Session>) {
        if self.closed.get() {
            return;
        }
        let login = |session: &Session| (session.account.device, session.account.token);
        let (account, now) = (session.as_ref().map(|session| session.account.clone()), session.as_ref().map(login));
        let replaced = self.session.replace(session.map(Rc::new));
        let before = replaced.as_deref().map(login);
        if before.map(|(device, _)| device) != now.map(|(device, _)| device) {
            self.chats.take();
            self.keys_to_keep.take();
            self.greatest_id.take();
            self.reset_windows();
            self.show(view::Update::Account(account.as_ref().map(view::Account::from)));
        }
        let transfer = account.as_ref().and_then(|account| account.transfer.as_ref());
        if before != now {
            self.handle(Input::Login(account.as_ref().and_then(|account| account.token.map(|_| account.nick))));
        }
        if transfer.is_some() || replaced.is_some_and(|session| session.account.transfer.is_some()) {
            self.transfer_moved_at.set(self.host.uptime());
            self.show(view::Update::Transfer(transfer.and_then(view::Transfer::new)));
            self.report(Report::Wanted(Chore::Transfer));
        }
    }
}
