//! `fetch`, with the body read as it comes. `EventSource` would hide both pings and status codes.

use async_trait::async_trait;
use gloo_net::http::{RequestBuilder, Response};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, ReadableStreamDefaultReader, RequestCache, RequestCredentials};

use crate::{
    Code, Result,
    host::{Reply, Request},
    js::member,
};

/// Firefox reads ahead of a slow reader, and then hands over tens of megabytes at once.
const CHUNK_BYTES: u32 = 1 << 20;

/// Dropping a future does not cancel a fetch, so this does.
struct HangUp(AbortController);

impl Drop for HangUp {
    fn drop(&mut self) {
        self.0.abort();
    }
}

struct Fetched {
    response: Response,
    body: Option<ReadableStreamDefaultReader>,
    unread: Uint8Array,
    _hang_up: HangUp,
}

pub async fn fetch(request: Request) -> Option<Box<dyn Reply>> {
    let hang_up = HangUp(AbortController::new().ok()?);
    // Only where it matters, because `no-store` also bypasses the cache of CORS preflights.
    let cache = if request.uncached { RequestCache::NoStore } else { RequestCache::Default };
    let mut builder = RequestBuilder::new(&request.url)
        .method(request.method.parse().ok()?)
        .cache(cache)
        .credentials(RequestCredentials::SameOrigin)
        .abort_signal(Some(&hang_up.0.signal()));
    for (name, value) in &request.headers {
        builder = builder.header(name, value);
    }
    let built = match request.body {
        Some(body) => builder.header("content-type", "application/json").body(body),
        None => builder.build(),
    };
    let response = built.ok()?.send().await.ok()?;
    let body = response.body().map(|body| body.get_reader().unchecked_into());
    Some(Box::new(Fetched { response, body, unread: Uint8Array::new_with_length(0), _hang_up: hang_up }))
}

#[async_trait(?Send)]
impl Reply for Fetched {
    fn status(&self) -> u16 {
        self.response.status()
    }

    fn header(&self, name: &str) -> Option<String> {
        self.response.headers().get(name)
    }

    async fn chunk(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(body) = &self.body else { return Ok(None) };
        if self.unread.length() == 0 {
            let read = JsFuture::from(body.read()).await.map_err(|_| Code::Network)?;
            let Ok(bytes) = member(&read, "value").dyn_into() else { return Ok(None) };
            self.unread = bytes;
        }
        let chunk = self.unread.subarray(0, CHUNK_BYTES).to_vec();
        self.unread = self.unread.subarray(CHUNK_BYTES, self.unread.length());
        Ok(Some(chunk))
    }
}
