//! A connection in HTTP/1. A stream is the last thing that it carries, and takes the socket over from hyper, whose
//! buffers would otherwise be most of what an idle device costs.

use std::{future::pending, io};

use axum::{body::Body, http::header, response::Response};
use http_body_util::BodyExt;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::mpsc,
    task::yield_now,
    time::error::Elapsed,
};

use super::{BUFFER_BYTES, Peer};
use crate::http::EVENT_STREAM;

pub async fn converse(peer: Peer, socket: impl AsyncRead + AsyncWrite + Unpin) {
    // Boxed, so that a stream does not carry the space for requests.
    if let Some((socket, events)) = Box::pin(answer_until_a_stream(&peer, socket)).await {
        let _ = stream(socket, events).await;
    }
}

/// Returns the socket with the stream's head written to it.
async fn answer_until_a_stream<S: AsyncRead + AsyncWrite + Unpin>(peer: &Peer, socket: S) -> Option<(S, Body)> {
    let (hand_over, mut handed_over) = mpsc::channel(1);
    let (hand_over, mut stopping) = (&hand_over, peer.stopping.clone());
    let service = service_fn(|request| {
        Box::pin(async move {
            let response = peer.respond(request).await?;
            if response.headers().get(header::CONTENT_TYPE).is_none_or(|kind| kind != EVENT_STREAM) {
                return Ok::<_, Elapsed>(response);
            }
            let _ = hand_over.try_send(Box::new(response));
            pending().await
        })
    });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(peer.timeout)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(socket), service);
    let response = tokio::select! {
        biased;
        _ = &mut connection => return None,
        response = handed_over.recv() => response?,
        _ = stopping.changed() => {
            std::pin::Pin::new(&mut connection).graceful_shutdown();
            let _ = connection.await;
            return None;
        }
    };
    let mut socket = connection.into_parts().io.into_inner();
    socket.write_all(&head(&response)).await.ok()?;
    Some((socket, response.into_body()))
}

/// The body runs to the end of the connection, and so needs no framing.
fn head(response: &Response) -> Vec<u8> {
    let mut head = b"HTTP/1.1 200 OK\r\nconnection: close\r\n".to_vec();
    for (name, value) in response.headers() {
        head.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
    }
    head.extend(b"\r\n");
    head
}

async fn stream(mut socket: impl AsyncRead + AsyncWrite + Unpin, mut events: Body) -> io::Result<()> {
    loop {
        let frame = tokio::select! {
            biased;
            frame = events.frame() => frame,
            // The peer has nothing more to say, so this is its end.
            _ = socket.read_u8() => return Ok(()),
        };
        let Some(frames) = frame.and_then(|frame| frame.ok()?.into_data().ok()) else { return socket.shutdown().await };
        // Under load the replies go first, so that the next commit is under way while frames are written.
        yield_now().await;
        socket.write_all(&frames).await?;
        socket.flush().await?;
    }
}
