//! Whom an account does not want to hear from.

use std::{collections::BTreeSet, sync::Arc};

use bare_protocol::{ErrorCode, Nick};

use super::Relay;
use crate::{
    refusal::{Refusal, require},
    store::Caller,
};

impl Relay {
    pub async fn blocks(&self, caller: Caller) -> Result<BTreeSet<Nick>, Refusal> {
        self.store.read(move |db| db.blocked_by(caller.nick)).await
    }

    pub async fn block(self: &Arc<Self>, caller: Caller, nick: Option<Nick>) -> Result<(), Refusal> {
        let nick = nick.ok_or(ErrorCode::UnknownUser)?;
        self.step(caller, move |step| {
            step.tx.account(nick)?.ok_or(ErrorCode::UnknownUser)?;
            require(nick != caller.nick, ErrorCode::Oneself)?;
            Ok(step.tx.block(caller.nick, nick)?)
        })
        .await
    }

    pub async fn unblock(self: &Arc<Self>, caller: Caller, nick: Option<Nick>) -> Result<(), Refusal> {
        let Some(nick) = nick else { return Ok(()) };
        self.step(caller, move |step| Ok(step.tx.unblock(caller.nick, nick)?)).await
    }
}
