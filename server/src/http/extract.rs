//! What handlers take from a request. They are extracted in the order of a handler's arguments, which is the order of
//! the gates: the login, the write bucket, the body.

use std::{convert::Infallible, str::FromStr, sync::Arc};

use axum::{
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{HeaderMap, Method, Uri, header, request::Parts},
};
use bare_protocol::{ErrorCode, api::DEVICE_HEADER, limits};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;

use super::{address::ClientAddress, reply::Json};
use crate::{
    refusal::{Refusal, require},
    relay::{NamedDevice, Relay},
    store::Caller,
};

/// A caller who has drawn on the write bucket.
pub struct Writer(pub Caller);

/// A caller of the stream, whose token may also be in a cookie, since an `EventSource` can send no header.
pub struct Listener(pub Caller);

/// The variable part of the path, if it is well formed.
pub struct Segment<T>(pub Option<T>);

impl FromRequestParts<Arc<Relay>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, relay: &Arc<Relay>) -> Result<Self, Refusal> {
        authenticate(relay, bearer(&parts.headers), parts.method == Method::GET).await
    }
}

impl FromRequestParts<Arc<Relay>> for Writer {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, relay: &Arc<Relay>) -> Result<Self, Refusal> {
        let caller = authenticate(relay, bearer(&parts.headers), false).await?;
        relay.limits.write.take(caller.nick, relay.now()).map(|()| Self(caller))
    }
}

impl FromRequestParts<Arc<Relay>> for Listener {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, relay: &Arc<Relay>) -> Result<Self, Refusal> {
        authenticate(relay, bearer(&parts.headers).or_else(|| session_cookie(&parts.headers)), false).await.map(Self)
    }
}

impl<S: Sync> FromRequestParts<S> for NamedDevice {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(match parts.headers.get(DEVICE_HEADER).filter(|value| !value.is_empty()) {
            Some(value) => value.to_str().ok().and_then(|id| id.parse().ok()).map_or(Self::Malformed, Self::Id),
            None => Self::Absent,
        })
    }
}

impl<S: Sync> FromRequestParts<S> for ClientAddress {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        Ok(*parts.extensions.get().ok_or(ErrorCode::Internal)?)
    }
}

impl<S: Send + Sync, T: FromStr> FromRequestParts<S> for Segment<T> {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Infallible> {
        let segment = Path::<String>::from_request_parts(parts, state).await;
        Ok(Self(segment.ok().and_then(|segment| segment.parse().ok())))
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Json<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let body = Limited::new(request.into_body(), limits::BODY_BYTES).collect().await;
        let body = body
            .map_err(|error| if error.is::<LengthLimitError>() { ErrorCode::TooLarge } else { ErrorCode::BadJson })?;
        let body = body.to_bytes();
        // serde would also fill a struct from an array.
        require(body.trim_ascii_start().starts_with(b"{"), ErrorCode::BadJson)?;
        Ok(Self(serde_json::from_slice(&body).map_err(|_| ErrorCode::BadJson)?))
    }
}

/// A parameter of the query, if it is there and well formed.
pub fn parameter<T: FromStr>(uri: &Uri, name: &str) -> Option<T> {
    form_urlencoded::parse(uri.query()?.as_bytes()).find(|(key, _)| key == name)?.1.parse().ok()
}

async fn authenticate(relay: &Relay, token: Option<&str>, only_reads: bool) -> Result<Caller, Refusal> {
    let token = token.and_then(|token| token.parse().ok()).ok_or(ErrorCode::Unauthenticated)?;
    relay.authenticate(&token, only_reads).await
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn session_cookie(headers: &HeaderMap) -> Option<&str> {
    let mut cookies =
        headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    str::from_utf8(cookies.find_map(|cookie| cookie.trim_ascii().strip_prefix(b"bare_session="))?).ok()
}
