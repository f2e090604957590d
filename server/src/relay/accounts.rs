//! Registering, signing in and out, and changing or deleting an account.

use std::{net::IpAddr, sync::Arc};

use bare_protocol::{
    AuthKey, ErrorCode, Iterations, Nick, Token, Unchecked,
    api::{self, ChangePassword, Config, DeleteAccount, Kdf, LoggedIn, Me, Register, Registered, User},
    limits,
};
use subtle::ConstantTimeEq;

use super::{Relay, Step, devices::drop_device, upkeep::IDLE_LIFETIME};
use crate::{
    credentials::Credential,
    notice::Notice,
    random,
    refusal::{Refusal, field, require},
    store::{Caller, INVITE, Login, TokenHash, Tx},
};

impl Relay {
    pub fn config(&self) -> Config {
        Config {
            invite_required: !self.settings.open_registration,
            vapid_public_key: self.pusher.as_ref().map(|pusher| pusher.public_key().into()).unwrap_or_default(),
            kdf_iterations: Iterations::TARGET,
            max_message_chars: limits::MESSAGE_CHARS,
            version: env!("CARGO_PKG_VERSION").into(),
            now: self.now(),
        }
    }

    pub async fn kdf(&self, nick: Option<Nick>) -> Result<Kdf, Refusal> {
        let login = if let Some(nick) = nick { self.login_of(nick).await? } else { None };
        Ok(Kdf { iterations: login.map_or(Iterations::TARGET, |login| login.blob.blob().iter) })
    }

    pub async fn register(&self, address: IpAddr, request: Register) -> Result<Registered, Refusal> {
        let nick = request.nick.valid().ok_or(ErrorCode::InvalidNick)?;
        let auth_key = field("authKey", request.auth_key)?;
        let public_key = field("publicKey", request.public_key)?;
        require(p256::PublicKey::from_sec1_bytes(&public_key.to_sec1()).is_ok(), Refusal::invalid("publicKey"))?;
        let blob = field("blob", request.blob)?;
        self.limits.register.take(address, self.now())?;
        self.check_invite(request.invite.as_deref().unwrap_or_default().trim()).await?;

        let credential = self.hasher.create(auth_key).await?;
        let (token, now) = (random(), self.now());
        let add = move |tx: &mut Tx| {
            require(tx.user(nick)?.is_none(), ErrorCode::NickTaken)?;
            tx.add_account(nick, &Login { public_key, credential, blob, created_at: now })?;
            tx.add_session(Caller { nick, token: TokenHash::from(&token) }, now)?;
            Ok(Registered { nick, token })
        };
        self.store.write(add).await
    }

    pub async fn login(&self, address: IpAddr, request: api::Login) -> Result<LoggedIn, Refusal> {
        let (nick, key) = request.nick.valid().zip(request.auth_key.valid()).ok_or(ErrorCode::InvalidCredentials)?;
        self.limits.take_login(address, nick, self.now())?;
        let Login { public_key, credential, blob, .. } = self.verify(nick, key.into()).await?;
        let rehashed = if self.hasher.is_outdated(&credential) { Some(self.hasher.create(key).await?) } else { None };

        let (token, now) = (random(), self.now());
        let add = move |tx: &mut Tx| {
            require_unchanged(tx, nick, &credential)?;
            if let Some(rehashed) = rehashed {
                tx.set_password(nick, &rehashed, &blob)?;
            }
            tx.add_session(Caller { nick, token: TokenHash::from(&token) }, now)?;
            Ok(LoggedIn { nick, public_key, blob, token })
        };
        self.store.write(add).await
    }

    /// A node may not have heard yet that a token was revoked. A step checks again, and a caller who `only_reads` is
    /// looked up afresh.
    pub async fn authenticate(&self, token: &Token, only_reads: bool) -> Result<Caller, Refusal> {
        let (token, now) = (token.into(), self.now());
        let used_after = now.saturating_sub(IDLE_LIFETIME);
        if !(only_reads && self.store.is_shared())
            && let Some(caller) = self.store.recall_session(token, used_after, now)
        {
            return Ok(caller);
        }
        Ok(Box::pin(self.store.load_session(token, used_after, now)).await?.ok_or(ErrorCode::Unauthenticated)?)
    }

    pub async fn me(&self, Caller { nick, .. }: Caller) -> Result<Me, Refusal> {
        let login = self.login_of(nick).await?.ok_or(ErrorCode::Unauthenticated)?;
        Ok(Me { nick, public_key: login.public_key, created_at: login.created_at })
    }

    pub async fn user(&self, nick: Option<Nick>) -> Result<User, Refusal> {
        let nick = nick.ok_or(ErrorCode::UnknownUser)?;
        Ok(self.store.read(move |db| db.user(nick)).await?.ok_or(ErrorCode::UnknownUser)?)
    }

    pub async fn logout(self: &Arc<Self>, caller: Caller) -> Result<(), Refusal> {
        self.step(caller, move |step| Ok(step.tx.revoke_session(caller.token)?)).await
    }

    pub async fn change_password(self: &Arc<Self>, caller: Caller, request: ChangePassword) -> Result<(), Refusal> {
        let old = self.verify(caller.nick, request.auth_key).await?.credential;
        let new_key = field("newAuthKey", request.new_auth_key)?;
        let blob = field("blob", request.blob)?;
        let new = self.hasher.create(new_key).await?;
        self.step(caller, move |step| {
            require_unchanged(step.tx, caller.nick, &old)?;
            step.tx.set_password(caller.nick, &new, &blob)?;
            if request.logout_others {
                let own = step.tx.bound_device(caller.token)?;
                step.tx.revoke_other_sessions(caller)?;
                for other in step.account.devices.iter().filter(|device| Some(device.queue) != own) {
                    step.tx.set_subscription(caller.nick, other.queue, None)?;
                    step.tx.announce(Notice::Dismissed(other.queue));
                }
            }
            Ok(())
        })
        .await
    }

    pub async fn delete_account(self: &Arc<Self>, caller: Caller, request: DeleteAccount) -> Result<(), Refusal> {
        let credential = self.verify(caller.nick, request.auth_key).await?.credential;
        self.step(caller, move |step| {
            require_unchanged(step.tx, caller.nick, &credential)?;
            step.delete_account()
        })
        .await
    }

    /// The operator's way to delete an account.
    pub async fn remove_user(self: &Arc<Self>, nick: Nick) -> Result<(), Refusal> {
        // Nobody is signed in, and nothing in the step looks at the token.
        let (relay, caller) = (self.clone(), Caller { nick, token: TokenHash::from(&random()) });
        let remove = move |tx: &mut Tx| match tx.account(nick)? {
            Some(account) => Step { relay: &relay, tx, caller, account, now: relay.now() }.delete_account(),
            None => Ok(()),
        };
        self.store.write(remove).await
    }

    pub async fn invite(&self) -> Result<String, Refusal> {
        Ok(self.store.read(|db| db.secret(INVITE)).await?.ok_or(ErrorCode::Internal)?)
    }

    pub async fn replace_invite(&self) -> Result<(), Refusal> {
        self.store.write(|tx| Ok(tx.replace_secret(INVITE, random::<16>().to_string())?)).await
    }

    async fn check_invite(&self, invite: &str) -> Result<(), Refusal> {
        if self.settings.open_registration {
            return Ok(());
        }
        require(!invite.is_empty(), ErrorCode::InviteRequired)?;
        require(invite.as_bytes().ct_eq(self.invite().await?.as_bytes()).into(), ErrorCode::InvalidInvite)
    }

    async fn login_of(&self, nick: Nick) -> Result<Option<Login>, Refusal> {
        self.store.read(move |db| db.login(nick)).await
    }

    async fn verify(&self, nick: Nick, key: Unchecked<AuthKey>) -> Result<Login, Refusal> {
        let key = key.valid().ok_or(ErrorCode::InvalidCredentials)?;
        let login = self.login_of(nick).await?;
        let matches = self.hasher.verify(key, login.as_ref().map(|login| &login.credential)).await?;
        Ok(login.filter(|_| matches).ok_or(ErrorCode::InvalidCredentials)?)
    }
}

impl Step<'_, '_> {
    fn delete_account(&mut self) -> Result<(), Refusal> {
        let nick = self.caller.nick;
        for room in self.tx.rooms_of(nick)? {
            self.leave(room)?;
        }
        for device in &self.account.devices {
            drop_device(self.tx, nick, device.queue)?;
        }
        self.tx.disown_uploads(nick)?;
        Ok(self.tx.delete_account(nick, &self.account)?)
    }
}

/// Hashing is slow and runs outside the step, so the password may have changed since it was checked.
fn require_unchanged(tx: &Tx, nick: Nick, checked: &Credential) -> Result<(), Refusal> {
    require(tx.login(nick)?.is_some_and(|login| login.credential == *checked), ErrorCode::InvalidCredentials)
}
