//! A connection to the listener for metrics, which serves nothing else.

use std::{convert::Infallible, sync::Arc};

use axum::{
    http::{StatusCode, header},
    response::IntoResponse,
};
use hyper::{Request, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::{http::Http, metrics::MEDIA_TYPE};

pub async fn answer(http: Arc<Http>, socket: TcpStream) {
    let metrics = &http.metrics;
    let service = service_fn(|request: Request<_>| async move {
        Ok::<_, Infallible>(match request.uri().path() {
            "/metrics" => ([(header::CONTENT_TYPE, MEDIA_TYPE)], metrics.to_text().await).into_response(),
            _ => (StatusCode::NOT_FOUND, "The metrics are at /metrics.\n").into_response(),
        })
    });
    let _ = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service).await;
}
