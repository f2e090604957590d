//! Sockets: accepting them, timing them out, and shutting down.

mod http1;
mod http2;
mod scrape;
mod upload;

use std::{convert::Infallible, future::pending, net::IpAddr, sync::Arc, time::Duration};

use axum::{body::Body, response::Response};
use hyper::{
    Request,
    body::Incoming,
    header::{HeaderValue, STRICT_TRANSPORT_SECURITY},
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    time::{self, MissedTickBehavior, error::Elapsed},
};
use tokio_rustls::TlsAcceptor;

use self::upload::UploadBody;
use crate::{
    Https, Server,
    http::{Http, upload_limit},
    https::HTTP_2,
    relay::UPLOAD_TIME,
};

/// The most that a connection buffers each way, and so also the largest request head.
const BUFFER_BYTES: usize = 64 * 1024;
/// How long requests under way may take to finish at shutdown.
const GRACE: Duration = Duration::from_secs(2);

/// Where a server takes connections.
pub struct Listeners {
    /// For the API and the web app.
    pub app: TcpListener,
    /// With this, `app` speaks HTTPS, and offers HTTP/2.
    pub https: Option<Https>,
    /// For `GET /metrics`, over plain HTTP.
    pub metrics: Option<TcpListener>,
}

impl From<TcpListener> for Listeners {
    fn from(app: TcpListener) -> Self {
        Self { app, https: None, metrics: None }
    }
}

/// The other end of a connection, and what its requests need.
#[derive(Clone)]
struct Peer {
    http: Arc<Http>,
    address: IpAddr,
    is_secure: bool,
    timeout: Duration,
    /// Shutdown waits until every one of these is dropped.
    stopping: watch::Receiver<()>,
}

impl Server {
    /// Serves until `stop` completes, then ends the streams, lets requests finish and leaves the files complete.
    pub async fn serve(self, Listeners { app, https, metrics }: Listeners, stop: impl Future<Output = ()>) {
        let (stopping, _) = watch::channel(());
        let timeout = self.relay.settings.request_timeout;
        let (tls, renewal) = https.map(|https| (https.acceptor, https.renewal)).unzip();
        let converse = |socket, address| {
            let peer = Peer {
                http: self.http.clone(),
                address,
                is_secure: tls.is_some(),
                timeout,
                stopping: stopping.subscribe(),
            };
            tune(&socket, timeout);
            match tls.clone() {
                Some(tls) => tokio::spawn(converse_securely(peer, tls, socket)),
                None => tokio::spawn(http1::converse(peer, socket)),
            };
        };
        let scrape = |socket, _| drop(tokio::spawn(time::timeout(timeout, scrape::answer(self.http.clone(), socket))));
        tokio::select! {
            () = stop => {}
            _ = accept(Some(app), converse) => {}
            _ = accept(metrics, scrape) => {}
            _ = renewal.unwrap_or_else(|| Box::pin(pending())) => {}
            _ = self.keep_up() => {}
        }
        self.relay.hub.shut_down(self.relay.now());
        stopping.send_replace(());
        let _ = time::timeout(GRACE, stopping.closed()).await;
        if self.relay.finish().await.is_err() {
            log::warn!("the last upkeep failed; the next start will do it");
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

impl Peer {
    /// An upload may take long, so long as it keeps coming.
    async fn respond(&self, request: Request<Incoming>) -> Result<Response, Elapsed> {
        let (request, timeout) = match upload_limit(request.method(), request.uri().path()) {
            Some(_) => (UploadBody::wrap(request, self.timeout).map(Body::new), Duration::from_millis(UPLOAD_TIME)),
            None => (request.map(Body::new), self.timeout),
        };
        let mut response = time::timeout(timeout, self.http.respond(request, self.address)).await?;
        if self.is_secure {
            response.headers_mut().insert(STRICT_TRANSPORT_SECURITY, HeaderValue::from_static("max-age=31536000"));
        }
        Ok(response)
    }
}

async fn accept(listener: Option<TcpListener>, start: impl Fn(TcpStream, IpAddr)) -> Infallible {
    let Some(listener) = listener else { return pending().await };
    loop {
        match listener.accept().await {
            Ok((socket, peer)) => start(socket, peer.ip()),
            Err(error) => {
                // Usually the descriptors have run out, and trying again at once would only spin.
                log::error!("cannot accept a connection: {error}");
                time::sleep(Duration::from_millis(250)).await;
            }
        }
    }
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn tune(socket: &TcpStream, timeout: Duration) {
    let _ = socket.set_nodelay(true);
    // Drops a peer that has vanished, or that never reads.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(socket).set_tcp_user_timeout(Some(2 * timeout));
}

async fn converse_securely(peer: Peer, tls: TlsAcceptor, socket: TcpStream) {
    let handshake = Box::pin(time::timeout(peer.timeout, tls.accept(socket)));
    let Ok(Ok(socket)) = handshake.await.map(|socket| socket.map(Box::new)) else { return };
    match socket.get_ref().1.alpn_protocol() {
        Some(HTTP_2) => http2::converse(peer, socket).await,
        _ => http1::converse(peer, socket).await,
    }
}
