//! Sockets: accepting them, timing them out, and shutting down.

mod upload;

use std::{convert::Infallible, net::IpAddr, sync::Arc, time::Duration};

use axum::body::Body;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    time::{self, MissedTickBehavior},
};

use self::upload::UploadBody;
use crate::{
    Server,
    http::{Http, upload_limit},
    relay::UPLOAD_TIME,
};

/// The most that a connection buffers each way, and so also the largest request head.
const BUFFER_BYTES: usize = 64 * 1024;
/// How long requests under way may take to finish at shutdown.
const GRACE: Duration = Duration::from_secs(2);

impl Server {
    /// Serves until `stop` completes, then ends the streams, lets requests finish and leaves the files complete.
    pub async fn serve(self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let (stopping, _) = watch::channel(());
        tokio::select! {
            () = stop => {}
            _ = self.accept(listener, &stopping) => {}
            _ = self.keep_up() => {}
        }
        self.relay.hub.shut_down(self.relay.now());
        stopping.send_replace(());
        let _ = time::timeout(GRACE, stopping.closed()).await;
        if self.relay.finish().await.is_err() {
            log::warn!("the last upkeep failed; the next start will do it");
        }
    }

    async fn accept(&self, listener: TcpListener, stopping: &watch::Sender<()>) -> Infallible {
        let timeout = self.relay.settings.request_timeout;
        loop {
            match listener.accept().await {
                Ok((socket, peer)) => {
                    tokio::spawn(converse(self.http.clone(), socket, peer.ip(), timeout, stopping.subscribe()));
                }
                Err(error) => {
                    // Usually the descriptors have run out, and trying again at once would only spin.
                    log::error!("cannot accept a connection: {error}");
                    time::sleep(Duration::from_millis(250)).await;
                }
            }
        }
    }

    async fn keep_up(&self) -> Infallible {
        let mut seconds = time::interval(Duration::from_secs(1));
        seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            seconds.tick().await;
            self.take_orders().await;
            self.tick().await;
        }
    }
}

async fn converse(
    http: Arc<Http>,
    socket: TcpStream,
    peer: IpAddr,
    timeout: Duration,
    mut stopping: watch::Receiver<()>,
) {
    let _ = socket.set_nodelay(true);
    // Drops a peer that has vanished, or that never reads.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&socket).set_tcp_user_timeout(Some(2 * timeout));

    // Boxed, so that an idle stream does not carry the space for a request.
    let service = service_fn(|request: hyper::Request<_>| {
        let (request, timeout) = match upload_limit(request.method(), request.uri().path()) {
            Some(_) => (UploadBody::wrap(request, timeout).map(Body::new), Duration::from_millis(UPLOAD_TIME)),
            None => (request.map(Body::new), timeout),
        };
        Box::pin(time::timeout(timeout, http.respond(request, peer)))
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(timeout)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(socket), service);
    tokio::pin!(connection);
    tokio::select! {
        biased;
        _ = &mut connection => return,
        _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
