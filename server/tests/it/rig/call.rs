//! A request, and its answer.

use std::{net::IpAddr, sync::atomic::Ordering::SeqCst};

use bare_server::{Body, Request, Response};
use http_body_util::BodyExt;
use hyper::HeaderMap;

use super::{Events, Value, World, merged, wire};

impl World {
    /// A request by nobody. `route` is a method and a path.
    pub fn call(&self, route: &str) -> Call {
        let (method, path) = route.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(path).body(Vec::new()).unwrap();
        Call { world: self.clone(), request, peer: [192, 0, 2, 1].into() }
    }
}

#[must_use]
pub struct Call {
    world: World,
    pub request: Request<Vec<u8>>,
    peer: IpAddr,
}

impl Call {
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.request.headers_mut().insert(name, value.parse().unwrap());
        self
    }

    pub fn without(mut self, header: &str) -> Self {
        self.request.headers_mut().remove(header);
        self
    }

    pub fn peer(self, address: &str) -> Self {
        Self { peer: address.parse().unwrap(), ..self }
    }

    pub fn bytes(mut self, body: impl Into<Vec<u8>>) -> Self {
        *self.request.body_mut() = body.into();
        self
    }

    pub fn json(self, body: &Value) -> Reply {
        self.bytes(body.to_string()).go()
    }

    pub fn go(self) -> Reply {
        self.try_go().unwrap()
    }

    pub fn try_go(self) -> std::io::Result<Reply> {
        let world = self.world.clone();
        let (head, body) = match world {
            World::At(address) => wire::exchange(address, self.request)?,
            World::InProcess(ref local, _) => self
                .respond(local.calls.fetch_add(1, SeqCst))
                .map(|body| world.run(body.collect()).unwrap().to_bytes().to_vec()),
        }
        .into_parts();
        let body = serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8(body).unwrap().into());
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, body })
    }

    /// `None` unless it gets a 200.
    pub fn stream(self) -> Option<Events> {
        match self.world.clone() {
            World::At(address) => Events::on_socket(wire::start(address, self.request).ok()?),
            // The first node does its upkeep first, and so still counts its streams as open after a leap in time.
            world => Events::in_process(world, self.respond(0)),
        }
    }

    fn respond(self, node: usize) -> Response<Body> {
        self.world.or_on(node).server(async |server| server.respond(self.request.map(Body::from), self.peer).await)
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Reply {
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// `expected` is like `403 not_owner` or `400 invalid(keyId)`.
    #[track_caller]
    pub fn refused(self, expected: &str) -> Self {
        let field = self.body["field"].as_str().map(|field| format!("({field})")).unwrap_or_default();
        assert_eq!(format!("{} {}{field}", self.status, self.body["error"].as_str().unwrap_or("-")), expected);
        self
    }
}

/// Starts from a body with many faults and mends one at a time: each step names the refusal, then what mends it.
#[track_caller]
pub fn refusals_in_order(mut body: Value, steps: &[(&str, Value)], call: impl Fn(&Value) -> Reply) -> Reply {
    for (refusal, mend) in steps {
        call(&body).refused(refusal);
        body = merged(body, mend.clone());
    }
    call(&body)
}
