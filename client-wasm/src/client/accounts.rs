//! Registering, signing in and out, and what else needs the password.

use bare_protocol::{
    Bytes, ErrorCode, Iterations, Nick, Token,
    api::{ChangePassword, DeleteAccount, Kdf, LoggedIn, Login, Register, Registered},
};

use super::{Client, api::not_a_bare_server, changes::TabMessage, typed};
use crate::{
    Code, Error, Result,
    crypto::{KeyMaterial, PasswordKeys, Secrets},
    model::{Account, Stage, Transfer},
};

/// What the right password gives.
struct Unlocked {
    keys: PasswordKeys,
    iterations: Iterations,
    material: KeyMaterial,
    token: Token,
}

impl Client {
    pub async fn register(&self, nick: Nick, password: &str, invite: Option<String>, erase_other: bool) -> Result<()> {
        typed::new_password(password)?;
        self.check_vacancy(None, erase_other).await?;
        let config = self.config().await?;
        if config.invite_required && invite.is_none() {
            return Err(ErrorCode::InviteRequired.into());
        }
        let keys = PasswordKeys::derive(nick, password, config.kdf_iterations.max(Iterations::TARGET)).await?;
        let material = KeyMaterial::generate(&*self.host).await?;
        let request = Register {
            nick: nick.into(),
            auth_key: keys.auth_key.into(),
            public_key: material.public_key().into(),
            blob: keys.seal(&material, Bytes(self.random())).into(),
            invite,
        };
        let Registered { token, .. } = self.request_as(None, "POST", "register").with(&request).json().await?;
        self.enter(nick, &material, token, erase_other).await
    }

    pub async fn sign_in(&self, nick: Nick, password: &str, erase_other: bool) -> Result<()> {
        self.check_vacancy(Some(nick), erase_other).await?;
        let unlocked = self.unlock(nick, password).await?;
        if let Err(error) = self.enter(nick, &unlocked.material, unlocked.token, erase_other).await {
            self.log_out(unlocked.token).await;
            return Err(error);
        }
        if unlocked.iterations < Iterations::TARGET {
            // If it fails, the next sign-in tries again.
            _ = self.reseal(nick, &unlocked, password, false).await;
        }
        Ok(())
    }

    /// The last step of registering and signing in: keeps the keys, and makes this profile a device (17.1).
    pub async fn enter(&self, nick: Nick, material: &KeyMaterial, token: Token, erase_other: bool) -> Result<()> {
        let account = Account {
            server: self.server.clone(),
            nick,
            public_key: material.public_key(),
            device: bare_protocol::DeviceId::new(self.random()),
            token: Some(token),
            enrolled: false,
            last_online: None,
            push: None,
            transfer: None,
        };
        let (secrets, replaced) = (Secrets::import(material).await?, self.session().ok());
        self.store.database().open().await?;
        self.store.sign_in(account, secrets, erase_other).await?;
        self.tell(&TabMessage::Account);
        self.load_session().await?;

        if let Some(replaced) = replaced.filter(|replaced| replaced.account.nick != nick) {
            // Or this browser would go on getting the other account's pushes.
            _ = self
                .request_as(replaced.account.token, "DELETE", &format!("devices/{}", replaced.account.device))
                .done()
                .await;
        }
        // If it fails, connecting does it.
        _ = self.enrol().await;
        Ok(())
    }

    pub async fn sign_out(&self, force: bool) -> Result<()> {
        let session = match self.session() {
            Err(error) if error.is(ErrorCode::Unauthenticated) => return Ok(()),
            session => session?,
        };
        // Even if forced: a tab that cannot erase the database must not remove the device either.
        let chats = self.read().await?.chats().await?;
        if !force && chats.iter().any(|chat| chat.pending + chat.failed > 0) {
            return Err(Code::UnsentMessages.into());
        }
        if let Some(token) = session.account.token {
            if let Some(transfer @ Transfer { stage: Stage::Sending | Stage::Ending, .. }) = &session.account.transfer {
                // Or the new device would wait a day for the rest.
                _ = self.delete_parts(transfer).await;
            }
            match self.request("DELETE", &format!("devices/{}", session.account.device)).done().await {
                Err(error) if !force && !error.is(ErrorCode::Unauthenticated) => return Err(error),
                // Removing a device revokes only the tokens bound to it.
                Ok(()) if !session.account.enrolled => self.log_out(token).await,
                _ => {}
            }
        }
        self.erase().await
    }

    pub async fn change_password(&self, password: &str, new_password: &str, sign_out_others: bool) -> Result<()> {
        typed::new_password(new_password)?;
        let nick = self.session()?.account.nick;
        // Only a login returns the blob, and the keys on this device cannot be exported.
        let unlocked = self.unlock(nick, password).await?;
        self.log_out(unlocked.token).await;
        self.reseal(nick, &unlocked, new_password, sign_out_others).await
    }

    pub async fn delete_account(&self, password: &str) -> Result<()> {
        let (keys, _) = self.password_keys(self.session()?.account.nick, password).await?;
        self.read().await?;
        self.request("DELETE", "me").with(&DeleteAccount { auth_key: keys.auth_key.into() }).done().await?;
        self.erase().await
    }

    /// Refuses early, before the slow derivation and before the server hears of it.
    async fn check_vacancy(&self, nick: Option<Nick>, erase_other: bool) -> Result<()> {
        self.store.database().open().await?;
        match self.store.read().await?.account().await {
            _ if erase_other => Ok(()),
            Ok(Some(stored)) if stored.server != self.server || Some(stored.nick) != nick => {
                Err(Error::from(Code::OtherAccount).about(vec![stored.nick]))
            }
            stored => stored.map(drop),
        }
    }

    async fn password_keys(&self, nick: Nick, password: &str) -> Result<(PasswordKeys, Iterations)> {
        let kdf = self.request_as(None, "GET", &format!("kdf?nick={nick}")).json().await;
        let Kdf { iterations } = kdf.map_err(not_a_bare_server)?;
        Ok((PasswordKeys::derive(nick, password, iterations).await?, iterations))
    }

    async fn unlock(&self, nick: Nick, password: &str) -> Result<Unlocked> {
        let (keys, iterations) = self.password_keys(nick, password).await?;
        let login = Login { nick: nick.into(), auth_key: keys.auth_key.into() };
        let LoggedIn { public_key, blob, token, .. } =
            self.request_as(None, "POST", "login").with(&login).json().await?;
        let material = keys.open(&blob)?;
        if material.public_key() != public_key {
            return Err(Error::new(Code::BadResponse, "The server gives out a public key that is not this account's."));
        }
        Ok(Unlocked { keys, iterations, material, token })
    }

    async fn reseal(&self, nick: Nick, unlocked: &Unlocked, password: &str, logout_others: bool) -> Result<()> {
        let keys = PasswordKeys::derive(nick, password, unlocked.iterations.max(Iterations::TARGET)).await?;
        let request = ChangePassword {
            auth_key: unlocked.keys.auth_key.into(),
            new_auth_key: keys.auth_key.into(),
            blob: keys.seal(&unlocked.material, Bytes(self.random())).into(),
            logout_others,
        };
        self.request("POST", "password").with(&request).done().await
    }

    /// A token that cannot be revoked now is forgotten, and expires.
    async fn log_out(&self, token: Token) {
        _ = self.request_as(Some(token), "POST", "logout").done().await;
    }

    async fn erase(&self) -> Result<()> {
        self.store.erase().await?;
        self.set_session(None);
        self.tell(&TabMessage::Account);
        // It is already empty, so nothing is lost if this fails.
        _ = self.store.database().destroy().await;
        Ok(())
    }
}
