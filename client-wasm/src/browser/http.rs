//! `fetch`, with the body read as it comes. `EventSource` would hide both pings and status codes.

use async_trait::async_trait;
use gloo_net::http::{RequestBuilder, Response};
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, RequestCache, RequestCredentials};

use crate::{
    Code, Result,
    host::{Reply, Request},
    js::{member, object},
};

const CHUNK_BYTES: u32 = 256 << 10;

#[wasm_bindgen]
extern "C" {
    type Body;

    #[wasm_bindgen(method, catch, js_name = getReader)]
    fn reader(this: &Body, options: &JsValue) -> std::result::Result<BodyReader, JsValue>;

    type BodyReader;

    #[wasm_bindgen(method)]
    fn read(this: &BodyReader, into: &Uint8Array) -> Promise;
}

/// Dropping a future does not cancel a fetch, so this does.
struct HangUp(AbortController);

impl Drop for HangUp {
    fn drop(&mut self) {
        self.0.abort();
    }
}

struct Fetched {
    response: Response,
    body: Option<BodyReader>,
    buffer: Uint8Array,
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
    let body = match response.body() {
        Some(body) => Some(reader(body.unchecked_ref())?),
        None => None,
    };
    Some(Box::new(Fetched { response, body, buffer: Uint8Array::new_with_length(CHUNK_BYTES), _hang_up: hang_up }))
}

/// Firefox reads ahead of us, and without a buffer of ours would copy tens of megabytes at once. Safari takes no buffer.
fn reader(body: &Body) -> Option<BodyReader> {
    body.reader(&object(&[("mode", "byob".into())])).or_else(|_| body.reader(&JsValue::UNDEFINED)).ok()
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
        let read = JsFuture::from(body.read(&self.buffer)).await.map_err(|_| Code::Network)?;
        if member(&read, "done").is_truthy() {
            self.body = None;
            return Ok(None);
        }
        let chunk: Uint8Array = member(&read, "value").unchecked_into();
        self.buffer = Uint8Array::new(&chunk.buffer());
        Ok(Some(chunk.to_vec()))
    }
}
