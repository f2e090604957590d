//! The shapes of response that the API has.

use std::convert::Infallible;

use axum::{
    Extension,
    body::Body,
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use bare_protocol::{ErrorCode, api::BACKLOG_HEADER};
use serde::Serialize;

use crate::{
    refusal::Refusal,
    relay::{Download, Stream},
};

pub const EVENT_STREAM: &str = "text/event-stream";
/// Room for a response's own headers and those that every response gets.
const HEADERS: usize = 10;

pub struct Json<T>(pub T);

/// A 204.
pub struct Done;

pub fn not_found() -> Response {
    Refusal::from(ErrorCode::NotFound).into_response()
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        let body = serde_json::to_vec(&self.0).expect("replies have only string keys");
        let headers = [(header::CONTENT_TYPE, "application/json; charset=utf-8"), (header::CACHE_CONTROL, "no-store")];
        response(StatusCode::OK, headers, body.into())
    }
}

impl IntoResponse for Done {
    fn into_response(self) -> Response {
        response(StatusCode::NO_CONTENT, [(header::CACHE_CONTROL, "no-store")], Body::empty())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.code.status()).expect("each code has a valid status");
        let retry_after = self.retry_after().map(|seconds| [(header::RETRY_AFTER, seconds)]);
        (status, retry_after, Extension(self.code), Json(self.body())).into_response()
    }
}

/// With the `nosniff` that every response has, no browser shows or runs it.
impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let headers = [
            (header::CONTENT_TYPE, "application/octet-stream"),
            (header::CONTENT_DISPOSITION, "attachment"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        let length = [(header::CONTENT_LENGTH, self.bytes)];
        (length, response(StatusCode::OK, headers, Body::from_stream(self.chunks))).into_response()
    }
}

impl IntoResponse for Stream {
    fn into_response(self) -> Response {
        let headers = [
            (header::CONTENT_TYPE, EVENT_STREAM),
            (header::CACHE_CONTROL, "no-cache"),
            // Otherwise nginx holds events back.
            (HeaderName::from_static("x-accel-buffering"), "no"),
        ];
        let backlog = [(BACKLOG_HEADER, self.backlog)];
        let chunks = futures_util::stream::unfold(self, async |mut stream| {
            stream.next().await.map(|chunk| (Ok::<_, Infallible>(chunk), stream))
        });
        (backlog, response(StatusCode::OK, headers, Body::from_stream(chunks))).into_response()
    }
}

fn response<const N: usize>(status: StatusCode, headers: [(HeaderName, &'static str); N], body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().reserve(HEADERS);
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
