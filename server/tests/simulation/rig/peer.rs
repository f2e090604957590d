//! Someone who makes their own requests, and so can send whatever the server takes.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use bare_client::{
    crypto::{Cipher, Entropy, Identity, KeyMaterial, Secrets, Wrapping, sha256},
    host::Request,
};
use bare_protocol::{
    BlobText, Bytes, ChatId, Content, DeviceId, Envelope, Header, Iterations, KeyId, MessageId, Nick, Room, RoomId, To,
    Token,
    api::{DEVICE_HEADER, SendMessage},
};
use serde_json::{Value, json};

use super::{
    URL,
    relay::{Relay, at_once, server_time},
    runtime::dice,
};

/// Every account's, in place of what a password would give.
pub const AUTH_KEY: Bytes<32> = Bytes([1; 32]);

thread_local! {
    /// Curves are slow, so a nick has the same keys in every world.
    static KEYS: RefCell<HashMap<Nick, (KeyMaterial, Rc<Identity>)>> = RefCell::default();
}

pub fn keys_of(nick: Nick) -> KeyMaterial {
    keys(nick).0
}

fn keys(nick: Nick) -> (KeyMaterial, Rc<Identity>) {
    struct FromNick(Nick);

    impl Entropy for FromNick {
        fn fill(&self, bytes: &mut [u8]) {
            bytes.copy_from_slice(&sha256(self.0.as_str().as_bytes())[..bytes.len()]);
        }
    }

    let generate = || {
        let material = at_once(KeyMaterial::generate(&FromNick(nick))).unwrap();
        let identity = Identity::new(nick, at_once(Secrets::import(&material)).unwrap());
        (material, Rc::new(identity))
    };
    KEYS.with_borrow_mut(|keys| keys.entry(nick).or_insert_with(generate).clone())
}

pub fn direct_key(me: Nick, peer: Nick) -> [u8; 32] {
    at_once(keys(me).1.dm_key(peer, &keys_of(peer).public_key())).unwrap()
}

/// The content of a direct message from `me` to `me`. `None` for any other.
pub fn open_own(me: Nick, request: &SendMessage) -> Option<Content> {
    let header = Header { id: request.id.clone().valid()?, to: ChatId::Dm(me), from: me, key_id: KeyId::Dm };
    let cipher = Cipher::new(&direct_key(me, me));
    let (iv, ct) = (request.iv.clone().valid()?, request.ct.clone().valid()?);
    Content::parse(&cipher.open(&iv, header.aad().as_bytes(), ct.as_bytes())?).ok()
}

pub fn random<const N: usize>() -> [u8; N] {
    std::array::from_fn(|_| dice(|dice| dice.u8(..)))
}

pub fn fresh_id() -> MessageId {
    MessageId::new(server_time(), random())
}

/// The server takes any blob that is well formed, and no simulated client opens one.
pub fn blob() -> BlobText {
    BlobText::new(Iterations::TARGET, Bytes([0; 12]), vec![0; 16].try_into().unwrap())
}

#[derive(Clone)]
pub struct Peer {
    pub nick: Nick,
    relay: Rc<Relay>,
    token: Option<Token>,
    device: Option<DeviceId>,
}

impl Peer {
    /// Registers the nick if need be. `None` if the server is down or cannot write.
    pub fn log_in(relay: &Rc<Relay>, nick: Nick) -> Option<Token> {
        let stranger = Self::with_token(relay, nick, None);
        let (_, mut reply) = stranger.request("POST", "login", json!({ "nick": nick, "authKey": AUTH_KEY }));
        if reply["error"] == "invalid_credentials" {
            let public_key = keys_of(nick).public_key();
            let account = json!({ "nick": nick, "authKey": AUTH_KEY, "publicKey": public_key, "blob": blob() });
            reply = stranger.request("POST", "register", account).1;
        }
        let token = reply["token"].as_str()?.parse().unwrap();
        relay.add_login(format!("Bearer {token}"), nick);
        Some(token)
    }

    pub(super) fn with_token(relay: &Rc<Relay>, nick: Nick, token: Option<Token>) -> Self {
        Self { nick, relay: relay.clone(), token, device: None }
    }

    pub(super) fn with_device(self) -> Self {
        let device = DeviceId::new(random());
        assert_eq!(self.request("POST", "devices", json!({ "id": device })).0, 201);
        Self { device: Some(device), ..self }
    }

    /// The status is 0 while the server is down.
    pub fn request(&self, method: &'static str, path: &str, body: Value) -> (u16, Value) {
        let login = self.token.map(|token| ("authorization", format!("Bearer {token}")));
        let headers = login.into_iter().chain(self.device.map(|id| (DEVICE_HEADER, id.to_string()))).collect();
        let (url, body) = (format!("{URL}/api/{path}"), (!body.is_null()).then(|| body.to_string()));
        let Some(answer) = self.relay.answer(&Request { method, url, headers, body, upload: None, uncached: false })
        else {
            return (0, Value::Null);
        };
        (answer.response.status().as_u16(), serde_json::from_slice(&answer.body.unwrap()).unwrap_or_default())
    }

    /// Sends an ordinary message, and returns its envelope.
    #[track_caller]
    pub fn say(&self, chat: ChatId, text: &str) -> Envelope {
        let envelope = self.seal(chat, fresh_id(), &json!({ "t": text }).to_string()).expect("the room has a key");
        assert_eq!(self.post(&envelope), 202);
        envelope
    }

    pub fn post(&self, envelope: &Envelope) -> u16 {
        self.request("POST", "messages", json!(envelope)).0
    }

    /// Under the chat's present key. `None` for a room that the server does not list.
    pub fn seal(&self, to: ChatId, id: MessageId, plaintext: &str) -> Option<Envelope> {
        let (from, identity) = (self.nick, keys(self.nick).1);
        let (key_id, cipher) = match to {
            ChatId::Dm(peer) => (KeyId::Dm, Cipher::new(&direct_key(from, peer))),
            ChatId::Room(id) => {
                let held = self.room(id)?.keys.pop()?;
                let key = at_once(identity.unwrap(id, &held, &keys_of(held.from).public_key())).unwrap()?;
                (KeyId::Room(held.key_id), Cipher::new(&key))
            }
        };
        let (iv, aad) = (Bytes(random()), Header { id, to, from, key_id }.aad());
        let ct = cipher.seal(&iv, aad.as_bytes(), plaintext.as_bytes());
        Some(Envelope { id, to: To(to), from, key_id, iv, ct, ts: server_time() })
    }

    pub fn room(&self, id: RoomId) -> Option<Room> {
        let rooms: Vec<Room> = serde_json::from_value(self.request("GET", "rooms", Value::Null).1).ok()?;
        rooms.into_iter().find(|room| room.id == id)
    }

    /// The `to`, `iv` and `ct` of a room key.
    pub fn wrap(&self, what: Wrapping, key: &[u8; 32], to: Nick) -> Value {
        let iv = Bytes(random());
        let ct = at_once(keys(self.nick).1.wrap(what, key, (to, &keys_of(to).public_key()), &iv)).unwrap();
        json!({ "to": to, "iv": iv, "ct": ct })
    }
}
