//! Other people: their keys, whether we trust them, and blocking.

use bare_protocol::{ErrorCode, Nick, PublicKey, api::User};

use super::{Client, view};
use crate::{
    Code, Error, Result,
    crypto::{fingerprint, is_on_curve},
    model::Peer,
    together,
};

impl Client {
    pub async fn person(&self, nick: Nick) -> Result<view::Person> {
        let looked_up = self.look_up(nick).await;
        match (self.peer(nick).await?, looked_up) {
            (Some(peer), looked_up) => Ok(view::Person::new(nick, &peer, looked_up.is_ok_and(|user| user.deleted))),
            (None, looked_up) => Err(looked_up.err().unwrap_or(Code::BadResponse.into())),
        }
    }

    /// Takes the fingerprint that the person compared, so a key that has changed again is not trusted unseen.
    pub async fn trust(&self, nick: Nick, compared: &str) -> Result<()> {
        let digits = |text: &str| text.split_whitespace().collect::<String>().to_ascii_lowercase();
        let mut edit = self.edit().await?;
        if !edit.trust(nick, &|key| digits(&fingerprint(key)) == digits(compared)).await? {
            return Err(Error::argument("fingerprint", "it is not that of the key awaiting trust"));
        }
        self.commit(edit).await
    }

    pub fn blocked(&self) -> impl Future<Output = Result<Vec<Nick>>> {
        self.request("GET", "blocks").json()
    }

    pub fn set_blocked(&self, nick: Nick, blocked: bool) -> impl Future<Output = Result<()>> {
        self.request(if blocked { "PUT" } else { "DELETE" }, &format!("blocks/{nick}")).done()
    }

    /// Asks the server for a person's key and compares it with what we know.
    pub(super) async fn look_up(&self, nick: Nick) -> Result<User> {
        let user = self.fetch_user(nick).await?;
        self.see_keys(vec![(nick, user.public_key)]).await?;
        self.compared.borrow_mut().insert(nick);
        Ok(user)
    }

    /// Looks up people who are about to be given a room key. Names all who do not exist.
    pub(super) async fn look_up_living(&self, nicks: &[Nick]) -> Result<()> {
        let (mut keys, mut unknown) = (Vec::new(), Vec::new());
        let users = together(nicks.iter().map(async |&nick| Ok(self.fetch_user(nick).await))).await?;
        for (&nick, user) in nicks.iter().zip(users) {
            match user {
                Ok(user) if !user.deleted => keys.push((nick, user.public_key)),
                Err(error) if !error.is(ErrorCode::UnknownUser) => return Err(error),
                _ => unknown.push(nick),
            }
        }
        if unknown.is_empty() {
            self.see_keys(keys).await
        } else {
            Err(Error::from(ErrorCode::UnknownUser).about(unknown))
        }
    }

    /// Pins the keys of new people, and notes changes. Mostly there is neither, and nothing is written.
    pub(super) async fn see_keys(&self, keys: Vec<(Nick, PublicKey)>) -> Result<()> {
        let me = self.session()?.account.nick;
        let known = self.peers(&keys.iter().map(|(nick, _)| *nick).collect::<Vec<_>>()).await?;
        let mut news = Vec::new();
        for ((nick, key), known) in keys.into_iter().zip(known) {
            if nick != me && known != Some(Peer::seeing(known.clone(), key)) && is_on_curve(&key).await {
                news.push((nick, key));
            }
        }
        if news.is_empty() {
            return Ok(());
        }
        let mut edit = self.edit().await?;
        edit.see_keys(&news).await?;
        self.commit(edit).await
    }

    pub(super) async fn peer(&self, nick: Nick) -> Result<Option<Peer>> {
        Ok(self.peers(&[nick]).await?.pop().flatten())
    }

    /// For oneself it is the local key, whatever the server says.
    pub(super) async fn peers(&self, nicks: &[Nick]) -> Result<Vec<Option<Peer>>> {
        let account = &self.session()?.account;
        let mut peers = self.read().await?.peers(nicks).await?;
        for (_, peer) in nicks.iter().zip(&mut peers).filter(|(nick, _)| **nick == account.nick) {
            *peer = Some(Peer::seeing(None, account.public_key));
        }
        Ok(peers)
    }

    /// The keys to encrypt to. Fails, naming them, if any of these people has a change awaiting trust.
    pub(super) async fn trusted_keys(&self, nicks: &[Nick]) -> Result<Vec<PublicKey>> {
        let peers: Vec<_> = self.peers(nicks).await?.into_iter().collect::<Option<_>>().ok_or(Code::BadResponse)?;
        let changed: Vec<_> =
            nicks.iter().zip(&peers).filter(|(_, peer)| peer.changed.is_some()).map(|(nick, _)| *nick).collect();
        if !changed.is_empty() {
            return Err(Error::from(Code::KeyChanged).about(changed));
        }
        Ok(peers.iter().map(|peer| peer.trusted).collect())
    }

    async fn fetch_user(&self, nick: Nick) -> Result<User> {
        let user = self.request("GET", &format!("users/{nick}")).json().await;
        user.map_err(|error| if error.is(ErrorCode::UnknownUser) { error.about(vec![nick]) } else { error })
    }
}
