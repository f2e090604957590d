//! One signed-in device. The server opens no ciphertext, so random bytes stand in for it.

use std::iter;

use bare_protocol::MessageId;
use base64_simd::URL_SAFE_NO_PAD;

use super::{Call, Events, Reply, Value, World, json, merged};

#[derive(Clone)]
pub struct Person {
    pub world: World,
    pub nick: String,
    pub auth_key: String,
    pub token: String,
    pub device: String,
}

pub fn b64(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode_to_string(bytes)
}

pub fn unb64(text: &str) -> Vec<u8> {
    URL_SAFE_NO_PAD.decode_to_vec(text).unwrap()
}

pub fn random(bytes: usize) -> String {
    b64(iter::repeat_with(|| fastrand::u8(..)).take(bytes).collect::<Vec<_>>())
}

pub fn message_id(time: u64) -> String {
    MessageId::new(time, [0; 10].map(|_| fastrand::u8(..))).to_string()
}

pub fn public_key() -> Value {
    let (x, y) = ("b_A7lJJBzh2t1DUZ5pYOCoW0GmmgXDKBA6orzhWUyhY", "PE91OlW_AdxT9sCwx-7ni0DG_30lqW4igrmJzvccFEo");
    json!({ "kty": "EC", "crv": "P-256", "x": x, "y": y })
}

pub fn blob(iterations: u32) -> String {
    json!({ "v": 1, "iter": iterations, "iv": random(12), "ct": random(64) }).to_string()
}

pub fn registration(nick: &str) -> Value {
    json!({ "nick": nick, "authKey": random(32), "publicKey": public_key(), "blob": blob(1_000_000) })
}

pub fn wrapped_for(nicks: &[&str]) -> Value {
    nicks.iter().map(|nick| json!({ "to": nick, "iv": random(12), "ct": random(48) })).collect()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

impl World {
    pub fn person(&self, nick: &str) -> Person {
        let body = registration(nick);
        let token = text(&self.call("POST /api/register").json(&body).is(201)["token"]);
        Person {
            world: self.clone(),
            nick: nick.into(),
            auth_key: text(&body["authKey"]),
            token,
            device: String::new(),
        }
        .enrol()
    }

    pub fn people<const N: usize>(&self, nicks: [&str; N]) -> [Person; N] {
        nicks.map(|nick| self.person(nick))
    }
}

impl Person {
    pub fn on(&self, node: usize) -> Self {
        Self { world: self.world.on(node), ..self.clone() }
    }

    pub fn call(&self, route: &str) -> Call {
        self.world
            .call(route)
            .header("authorization", &format!("Bearer {}", self.token))
            .header("x-device", &self.device)
    }

    pub fn get(&self, path: &str) -> Value {
        self.call(&format!("GET /api/{path}")).go().is(200)
    }

    pub fn login(&self) -> Reply {
        self.world.call("POST /api/login").json(&json!({ "nick": self.nick, "authKey": self.auth_key }))
    }

    /// The same device under a new token, which is bound to no device.
    pub fn signed_in_again(&self) -> Self {
        Self { token: text(&self.login().is(200)["token"]), ..self.clone() }
    }

    pub fn new_device(&self) -> Self {
        self.signed_in_again().enrol()
    }

    fn enrol(self) -> Self {
        let device = random(16);
        self.call("POST /api/devices").json(&json!({ "id": device })).is(201);
        Self { device, ..self }
    }

    #[track_caller]
    pub fn is_signed_out(&self) {
        self.call("GET /api/me").go().refused("401 unauthenticated");
    }

    pub fn delete_account(&self) {
        self.call("DELETE /api/me").json(&json!({ "authKey": self.auth_key })).is(204);
    }

    pub fn envelope_to(&self, nick: &str) -> Value {
        json!({ "id": message_id(self.world.now()), "to": { "dm": nick }, "keyId": "dm", "iv": random(12), "ct": random(48) })
    }

    pub fn envelope_in(&self, room: &Value) -> Value {
        let key = room["keys"].as_array().unwrap().last().unwrap();
        merged(self.envelope_to(""), json!({ "to": { "room": room["id"] }, "keyId": key["keyId"] }))
    }

    pub fn post(&self, envelope: &Value) -> Reply {
        self.call("POST /api/messages").json(envelope)
    }

    /// Returns the message's id.
    #[track_caller]
    pub fn write_to(&self, nick: &str) -> String {
        text(&self.post(&self.envelope_to(nick)).is(202)["id"])
    }

    #[track_caller]
    pub fn write_in(&self, room: &Value) -> String {
        text(&self.post(&self.envelope_in(room)).is(202)["id"])
    }

    pub fn put_file(&self, id: &str, content: &str) -> Reply {
        self.call(&format!("PUT /api/files/{id}")).bytes(content).go()
    }

    /// Returns the file's id.
    #[track_caller]
    pub fn upload(&self, content: &str) -> String {
        let id = random(16);
        self.put_file(&id, content).is(204);
        id
    }

    pub fn fetch(&self, file: &str) -> Reply {
        self.call(&format!("GET /api/files/{file}")).go()
    }

    pub fn send_file(&self, nick: &str, file: &str) -> Reply {
        self.post(&merged(self.envelope_to(nick), json!({ "file": file })))
    }

    pub fn ack(&self, ids: &[String]) -> Reply {
        self.call("POST /api/ack").json(&json!({ "ids": ids }))
    }

    pub fn open(&self) -> Events {
        self.try_open().unwrap()
    }

    pub fn try_open(&self) -> Option<Events> {
        self.call(&format!("GET /api/events?device={}", self.device)).without("x-device").stream()
    }

    /// An open stream that is past `ready`.
    pub fn listen(&self) -> Events {
        let mut events = self.open();
        events.backlog();
        events
    }

    /// The ids that wait for this device. It replaces any open stream.
    pub fn queue(&self) -> Vec<String> {
        self.open().backlog().iter().map(|envelope| text(&envelope["id"])).collect()
    }

    pub fn new_room(&self) -> Value {
        json!({ "id": random(16), "name": "Kitchen", "keyId": random(16), "keys": wrapped_for(&[&self.nick]) })
    }

    pub fn room_with(&self, others: &[&str]) -> Value {
        let room = self.call("POST /api/rooms").json(&self.new_room()).is(201);
        if others.is_empty() { room } else { self.change(&room, others, &[]).is(200) }
    }

    pub fn in_room(&self, room: &Value, method: &str, action: &str) -> Call {
        self.call(&format!("{method} /api/rooms/{}{action}", text(&room["id"])))
    }

    pub fn change(&self, room: &Value, add: &[&str], remove: &[&str]) -> Reply {
        let present = room["members"].as_array().unwrap().iter().map(|nick| nick.as_str().unwrap());
        let members: Vec<&str> = present.filter(|nick| !remove.contains(nick)).chain(add.iter().copied()).collect();
        let body = json!({ "add": add, "remove": remove, "keyId": random(16), "keys": wrapped_for(&members) });
        self.in_room(room, "POST", "/members").json(&body)
    }

    pub fn leave(&self, room: &Value) {
        self.in_room(room, "POST", "/leave").go().is(204);
    }
}
