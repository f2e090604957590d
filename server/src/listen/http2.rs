//! A connection in HTTP/2, where streams do not use up the six connections that a browser has to a host.

use std::{pin::pin, sync::Arc};

use http_body_util::BodyExt;
use hyper::{server::conn::http2, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::{self, error::Elapsed},
};

use super::{BUFFER_BYTES, Peer};

const REQUESTS_AT_ONCE: u32 = 100;

pub async fn converse(peer: Peer, socket: impl AsyncRead + AsyncWrite + Unpin) {
    let (timeout, mut stopping) = (peer.timeout, peer.stopping.clone());
    // The service has one reference, and each request has another until the end of its response.
    let peer = Arc::new(peer);
    let users = Arc::downgrade(&peer);
    let service = service_fn(move |request| {
        let peer = peer.clone();
        // Boxed, so that an idle stream does not carry the space for a request.
        Box::pin(async move {
            let response = peer.respond(request).await?;
            let hold = move |error| {
                let _held = &peer;
                error
            };
            Ok::<_, Elapsed>(response.map(|body| body.map_err(hold)))
        })
    });
    let mut connection = pin!(
        http2::Builder::new(TokioExecutor::new())
            .max_concurrent_streams(REQUESTS_AT_ONCE)
            .max_send_buf_size(BUFFER_BYTES)
            .serve_connection(TokioIo::new(socket), service)
    );
    // hyper would keep an unused connection for ever.
    let unused = async {
        time::sleep(timeout).await;
        while users.strong_count() > 1 {
            time::sleep(timeout).await;
        }
    };
    tokio::select! {
        biased;
        _ = &mut connection => return,
        _ = stopping.changed() => {}
        () = unused => {}
    }
    // A request may have been on its way. It is served, unless the peer only holds the connection open.
    connection.as_mut().graceful_shutdown();
    while time::timeout(timeout, &mut connection).await.is_err() && users.strong_count() > 1 {}
}
