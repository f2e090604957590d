//! Requests to the server.

use std::{cell::Cell, rc::Rc};

use bare_protocol::{
    ErrorCode, Token,
    api::{Config, DEVICE_HEADER},
};
use futures_util::{
    FutureExt,
    future::{Either, LocalBoxFuture, select},
};
use serde::{Serialize, de::DeserializeOwned};

use super::Client;
use crate::{
    Code, Error, Result,
    engine::Input,
    from_json,
    host::{Reply, Request, Upload},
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
                upload: None,
                uncached: false,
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

    pub(super) fn body(&self, reply: Box<dyn Reply>) -> impl Future<Output = Result<Vec<u8>>> {
        self.watched_body(reply, Vec::new(), &|length| (length > LONGEST_BODY).then_some(Code::BadResponse))
    }

    /// Reads into `body`. `check` is given the length so far, and may name a reason to stop.
    pub(super) async fn watched_body(
        &self,
        mut reply: Box<dyn Reply>,
        mut body: Vec<u8>,
        check: &dyn Fn(usize) -> Option<Code>,
    ) -> Result<Vec<u8>> {
        while let Some(chunk) = self.within(TIMEOUT, reply.chunk()).await? {
            body.extend_from_slice(&chunk);
            if let Some(reason) = check(body.len()) {
                return Err(reason.into());
            }
        }
        Ok(body)
    }

    /// An upload may take as long as it keeps moving.
    async fn fetch(&self, request: Request) -> Option<Box<dyn Reply>> {
        let sent = request.upload.as_ref().map(|upload| upload.sent.clone()).unwrap_or_default();
        let mut reply = self.host.fetch(request);
        loop {
            let before = sent.get();
            match select(&mut reply, self.host.sleep(TIMEOUT)).await {
                Either::Left((reply, _)) => return reply.ok(),
                Either::Right(_) if sent.get() == before => return None,
                Either::Right(_) => {}
            }
        }
    }
}

impl<'a> Call<'a> {
    pub fn with(mut self, body: &impl Serialize) -> Self {
        self.request.body = Some(to_json(body));
        self
    }

    pub fn uploading(mut self, bytes: Vec<u8>, sent: Rc<Cell<usize>>) -> Self {
        self.request.upload = Some(Upload { bytes, sent });
        self
    }

    pub fn uncached(mut self) -> Self {
        self.request.uncached = true;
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
        let reply = client.fetch(request).await.ok_or_else(|| {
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
