//! The same work for each server: on Bare with accounts, tokens and devices, and on its peers with open topics.

use std::{rc::Rc, time::SystemTime};

use bare_protocol::{Bytes, MessageId};
use clap::ValueEnum;
use serde_json::{Value, json};

use crate::connection::Connection;

/// Opens every ciphertext, and is followed by twelve digits of time.
const STAMP: &str = "sent-at-";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Dialect {
    Bare,
    /// `POST /{topic}` and `GET /{topic}/sse`, as ntfy has them and nchan is set up.
    Topics,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub dialect: Dialect,
    pub port: u16,
}

/// A sender and an addressee.
pub struct Route {
    request: String,
    headers: String,
    address: String,
}

#[derive(Clone)]
pub struct Listener {
    path: String,
    headers: String,
}

impl Target {
    /// Each message has three receivers: on Bare, the addressee's two devices and the sender's other one.
    pub async fn direct(self, name: &str, streams: usize) -> (Rc<[Route]>, Vec<Listener>) {
        if self.dialect == Dialect::Topics {
            return topics(streams / 3, 3);
        }
        let accounts = self.accounts(name, streams / 2, 2).await;
        let to_next =
            |n: usize| json!({ "to": { "dm": format!("{name}{}", (n + 1) % accounts.len()) }, "keyId": "dm" });
        let routes = accounts.iter().enumerate().map(|(n, devices)| devices[0].route(&to_next(n))).collect();
        (routes, accounts.concat())
    }

    /// One member writes and the others listen.
    pub async fn room(self, members: usize) -> (Rc<[Route]>, Vec<Listener>) {
        if self.dialect == Dialect::Topics {
            return topics(1, members - 1);
        }
        let mut devices = self.accounts("member", members, 1).await.concat();
        let (owner, id, mut key_id) = (devices.remove(0), random::<16>(), String::new());
        let nicks: Vec<String> = (0..members).map(|n| format!("member{n}")).collect();
        let (mut connection, mut size) = (Connection::open(self.port).await, 0);
        for add in [&nicks[..1]].into_iter().chain(nicks[1..].chunks(50)) {
            let route = if size == 0 { "POST /api/rooms".into() } else { format!("POST /api/rooms/{id}/members") };
            (size, key_id) = (size + add.len(), random::<16>());
            let wrap = |to| json!({ "to": to, "iv": random::<12>(), "ct": random::<48>() });
            let keys: Value = nicks[..size].iter().map(wrap).collect();
            let body = json!({ "id": id, "name": "Room", "add": add, "keyId": key_id, "keys": keys });
            connection.call(&route, &owner.headers, &body.to_string()).await;
        }
        ([owner.route(&json!({ "to": { "room": id }, "keyId": key_id }))].into(), devices)
    }

    pub async fn idle(self, streams: usize) -> Vec<Listener> {
        match self.dialect {
            Dialect::Bare => self.accounts("idle", streams / 20, 20).await.concat(),
            Dialect::Topics => topics(streams, 1).1,
        }
    }

    /// The id to acknowledge, in a line that carries a message.
    pub fn id_in(self, line: &str) -> Option<String> {
        (self.dialect == Dialect::Bare).then(|| line[r#"data: {"id":""#.len()..][..26].into())
    }

    /// The devices of each new account.
    async fn accounts(self, name: &str, count: usize, devices: usize) -> Vec<Vec<Listener>> {
        let (x, y) = ("b_A7lJJBzh2t1DUZ5pYOCoW0GmmgXDKBA6orzhWUyhY", "PE91OlW_AdxT9sCwx-7ni0DG_30lqW4igrmJzvccFEo");
        let key = json!({ "kty": "EC", "crv": "P-256", "x": x, "y": y });
        let blob = json!({ "v": 1, "iter": 1_000_000, "iv": random::<12>(), "ct": random::<300>() }).to_string();
        let (mut connection, mut accounts) = (Connection::open(self.port).await, vec![Vec::new(); count]);
        for (n, account) in accounts.iter_mut().enumerate() {
            let body =
                json!({ "nick": format!("{name}{n}"), "authKey": random::<32>(), "publicKey": key, "blob": blob });
            let reply = connection.call("POST /api/register", "", &body.to_string()).await;
            let token = serde_json::from_slice::<bare_protocol::api::Registered>(&reply.body).unwrap().token;
            for id in (0..devices).map(|_| random::<16>()) {
                let headers = format!("authorization: Bearer {token}\r\nx-device: {id}\r\n");
                connection.call("POST /api/devices", &headers, &json!({ "id": id }).to_string()).await;
                account.push(Listener { path: format!("/api/events?device={id}"), headers });
            }
        }
        accounts
    }
}

impl Route {
    /// About 350 bytes.
    pub async fn send(&self, connection: &mut Connection, stamp: u64) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        let (id, address) = (MessageId::new(now, [0; 10].map(|_| fastrand::u8(..))), &self.address);
        let body = format!(
            r#"{{"id":"{id}",{address},"iv":"BwcHBwcHBwcHBwcH","ct":"{STAMP}{stamp:012}{}"}}"#,
            "A".repeat(228)
        );
        connection.call(&self.request, &self.headers, &body).await;
    }
}

impl Listener {
    pub async fn open(&self, target: Target) -> Connection {
        let mut stream = Connection::open(target.port).await;
        stream.start(&format!("GET {}", self.path), &self.headers, "").await;
        stream
    }

    /// Returns the wait before the next one.
    pub async fn ack(&self, connection: &mut Connection, ids: &[String]) -> u64 {
        let body = format!(r#"{{"ids":["{}"]}}"#, ids.join(r#"",""#));
        connection.call("POST /api/ack", &self.headers, &body).await.ack_interval
    }

    fn route(&self, address: &Value) -> Route {
        let address = format!(r#""to":{},"keyId":{}"#, address["to"], address["keyId"]);
        Route { request: "POST /api/messages".into(), headers: self.headers.clone(), address }
    }
}

pub fn stamp_in(line: &str) -> Option<u64> {
    let start = line.starts_with("data:").then(|| line.find(STAMP))?? + STAMP.len();
    line.get(start..start + 12)?.parse().ok()
}

fn topics(count: usize, listeners_each: usize) -> (Rc<[Route]>, Vec<Listener>) {
    let address = r#""to":{"dm":"pair100"},"keyId":"dm""#;
    let route = |n| Route { request: format!("POST /topic{n}"), headers: String::new(), address: address.into() };
    let listener =
        |n| Listener { path: format!("/topic{}/sse", n % count), headers: "accept: text/event-stream\r\n".into() };
    ((0..count).map(route).collect(), (0..count * listeners_each).map(listener).collect())
}

fn random<const N: usize>() -> String {
    Bytes([0; N].map(|_| fastrand::u8(..))).to_string()
}
