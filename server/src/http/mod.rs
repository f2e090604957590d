//! HTTP around the rules: what every request passes and every response carries.

mod address;
mod assets;
mod extract;
mod reply;
mod routes;
mod uploads;

use std::{net::IpAddr, sync::Arc, time::Instant};

use axum::{
    Router,
    body::HttpBody,
    extract::Request,
    http::{HeaderName, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use bare_protocol::{ErrorCode, limits};
use tower_service::Service;

use self::address::Proxies;
pub use self::{reply::EVENT_STREAM, uploads::limit as upload_limit};
use crate::{metrics::Metrics, refusal::Refusal, relay::Relay};

static SECURITY: [(HeaderName, HeaderValue); 3] = [
    (header::REFERRER_POLICY, HeaderValue::from_static("no-referrer")),
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(CONTENT_POLICY)),
];
const CONTENT_POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' blob: data:; \
                              media-src blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

static CORS: [(HeaderName, HeaderValue); 2] = [
    (header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*")),
    (header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("Retry-After, Bare-Ack-Interval, Bare-Backlog")),
];

static PREFLIGHT: [(HeaderName, HeaderValue); 3] = [
    (header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, PUT, DELETE")),
    // The wildcard does not cover Authorization.
    (header::ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static("Authorization, Content-Type, X-Device, *")),
    (header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("86400")),
];

pub struct Http {
    pub metrics: Metrics,
    relay: Arc<Relay>,
    api: Router,
    proxies: Proxies,
}

impl Http {
    pub fn new(relay: Arc<Relay>) -> Self {
        Self {
            metrics: Metrics::new(relay.clone()),
            proxies: Proxies::new(relay.settings.trusted_proxies.clone()),
            api: routes::table().with_state(relay.clone()),
            relay,
        }
    }

    pub async fn respond(&self, mut request: Request, peer: IpAddr) -> Response {
        let (method, path) = (request.method(), request.uri().path());
        let is_api = path.starts_with("/api/");
        let mut response = if is_api && method == Method::OPTIONS {
            with(&PREFLIGHT, StatusCode::NO_CONTENT.into_response())
        } else if request.body().size_hint().lower() > upload_limit(method, path).unwrap_or(limits::BODY_BYTES) as u64 {
            Refusal::from(ErrorCode::TooLarge).into_response()
        } else if path == "/healthz" && matches!(*method, Method::GET | Method::HEAD) {
            self.health().await
        } else if !is_api {
            assets::respond(method, path, request.headers()).unwrap_or_else(reply::not_found)
        } else if method == Method::HEAD {
            // The router would run the GET route, and on the stream's that closes the device's real one.
            reply::not_found()
        } else {
            let address = self.proxies.client_address(peer, request.headers());
            request.extensions_mut().insert(address);
            let started = Instant::now();
            let Ok(response) = self.api.clone().call(request).await;
            if response.status() == StatusCode::ACCEPTED {
                self.metrics.sent(started.elapsed());
            }
            response
        };
        if is_api {
            if let Some(&code) = response.extensions().get() {
                self.metrics.refused(code);
            }
            response = with(&CORS, response);
        }
        with(&SECURITY, response)
    }

    async fn health(&self) -> Response {
        let uncached = [(header::CACHE_CONTROL, "no-store")];
        if self.relay.store.is_healthy().await {
            (uncached, "ok").into_response()
        } else {
            (StatusCode::SERVICE_UNAVAILABLE, uncached, "the database is failing").into_response()
        }
    }
}

fn with(headers: &[(HeaderName, HeaderValue)], mut response: Response) -> Response {
    response.headers_mut().extend(headers.iter().cloned());
    response
}
