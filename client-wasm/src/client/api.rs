//! Requests to the server.

use bare_protocol::{
    ErrorCode, Token,
    api::{Config, DEVICE_HEADER},
};
use futures_util::{FutureExt, future::LocalBoxFuture};
use serde::{Serialize, de::DeserializeOwned};

use super::Client;
use crate::{
    Code, Error, Result,
    engine::Input,
    from_json,
    host::{Reply, Request},
    to_json,
};

/// The longest wait for a reply to begin, or to go on.
const TIMEOUT: u64 = 20_000;
/// Room for the list of 500 full rooms with all their keys.
const LONGEST_BODY: usize = 128 << 20;
/// A `Retry-After` beyond an hour is not believed.
const LONGEST_RETRY_AFTER: u64 = 3600;

pub struct Call<'a> {
    client: &'a Client,
    request: Request,
    token: Option<Token>,
}

impl Client {
    /// A request under the stored login. `path` is below `/api/`.
    pub(super) fn request(&self, method: &'static str, path: &str) -> Call<'_> {
        self.request_as(self.session().ok().and_then(|session| session.account.token), method, path)
    }

    pub(super) fn request_as(&self, token: Option<Token>, method: &'static str, path: &str) -> Call<'_> {
        let headers = token.iter().map(|token| ("authorization", format!("Bearer {token}"))).collect();
        Call {
            client: self,
            request: Request {
                method,
                url: format!("{}/api/{path}", self.server),
                headers,
                body: None,
                endless: false,
            },
            token,
        }
    }

    /// Also learns the server's clock.
    pub async fn config(&self) -> Result<Config> {
        let config: Config = self.request_as(None, "GET", "config").json().await.map_err(not_a_bare_server)?;
        self.learn_clock(config.now);
        Ok(config)
    }

    /// The reply is already a little old, so our ids lag the server's clock and never lead it.
    pub(super) fn learn_clock(&self, server_time: u64) {
        self.handle(Input::ClockOffset(server_time.wrapping_sub(self.host.wall_clock()) as i64));
    }

    pub(super) async fn body(&self, mut reply: Box<dyn Reply>) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(chunk) = self.within(TIMEOUT, reply.chunk()).await? {
            body.extend(chunk);
            if body.len() > LONGEST_BODY {
                return Err(Code::BadResponse.into());
            }
        }
        Ok(body)
    }
}

impl<'a> Call<'a> {
    pub fn with(mut self, body: &impl Serialize) -> Self {
        self.request.body = Some(to_json(body));
        self
    }

    pub fn endless(mut self) -> Self {
        self.request.endless = true;
        self
    }

    /// Names this device (17.2).
    pub fn naming_device(mut self) -> Self {
        let device = self.client.session().map(|session| session.account.device.to_string());
        self.request.headers.extend(device.map(|device| (DEVICE_HEADER, device)));
        self
    }

    pub fn json<T: DeserializeOwned>(self) -> impl Future<Output = Result<T>> {
        self.bytes().map(|bytes| from_json(&bytes?).ok_or(Code::BadResponse.into()))
    }

    /// For a request whose reply says nothing but that it succeeded.
    pub fn done(self) -> impl Future<Output = Result<()>> {
        self.bytes().map(|bytes| bytes.map(drop))
    }

    /// Resolves at the headers of a successful reply.
    pub async fn send(self) -> Result<Box<dyn Reply>> {
        let Self { client, request, token } = self;
        if client.closed.get() {
            return Err(Code::Closed.into());
        }
        let reply = client.within(TIMEOUT, client.host.fetch(request)).await.map_err(|_| {
            Error::new(
                Code::Network,
                format!("{} cannot be reached. Check the connection and the `server` option.", client.server),
            )
        })?;
        let status = reply.status();
        if (200..300).contains(&status) {
            return Ok(reply);
        }
        let retry_after = number_in(&*reply, "retry-after").map(|seconds| seconds.clamp(1, LONGEST_RETRY_AFTER) * 1000);
        let error = Error::refused(status, retry_after, from_json(&client.body(reply).await?));
        if let Some(token) = token.filter(|_| error.is(ErrorCode::Unauthenticated)) {
            client.lapse(token);
        }
        Err(error)
    }

    /// Boxed, so that the many callers each hold and drop a pointer, not a copy of this state machine.
    fn bytes(self) -> LocalBoxFuture<'a, Result<Vec<u8>>> {
        let client = self.client;
        Box::pin(async move { client.body(self.send().await?).await })
    }
}

pub fn number_in(reply: &dyn Reply, header: &str) -> Option<u64> {
    reply.header(header)?.trim().parse().ok()
}

/// On a public route that every Bare server has, a 404 or the like means that we are talking to something else.
pub fn not_a_bare_server(error: Error) -> Error {
    if matches!(error.refusal.map(|refusal| refusal.status), Some(404 | 405)) {
        Code::BadResponse.into()
    } else {
        error
    }
}
