//! One HTTPS request to an address that a user chose. It follows no redirect and reads no body.

use std::net::{IpAddr, SocketAddr};

use bytes::Bytes;
use http_body_util::Full;
use hyper::{Request, StatusCode, client::conn::http1};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::{TlsConnector, rustls::pki_types::ServerName};

use super::{PushSettings, subscription::Endpoint};
use crate::https;

pub struct Transport {
    tls: TlsConnector,
    may_dial: fn(IpAddr) -> bool,
}

impl Transport {
    pub fn new(settings: &PushSettings) -> Self {
        let tls = https::client(settings.extra_roots.iter().map(|der| der.as_slice().into()));
        Self { tls: tls.into(), may_dial: settings.may_dial }
    }

    /// An error is a fixed phrase, since a library's own could put the endpoint in the log.
    pub async fn post(&self, to: &Endpoint, request: Request<Full<Bytes>>) -> Result<StatusCode, &'static str> {
        let name = ServerName::try_from(to.host.clone()).or(Err("the host is malformed"))?;
        let found = lookup_host((to.host.as_str(), to.port)).await.or(Err("the host was not found"))?;
        // Only what was checked is dialled, so a second look-up cannot point elsewhere.
        let allowed: Vec<SocketAddr> = found.filter(|address| (self.may_dial)(address.ip())).collect();
        if allowed.is_empty() {
            return Err("the host has no public address");
        }
        let socket = TcpStream::connect(allowed.as_slice()).await.or(Err("no connection"))?;
        let socket = self.tls.connect(name, socket).await.or(Err("the TLS handshake failed"))?;
        let (mut sender, connection) = http1::handshake(TokioIo::new(socket)).await.or(Err("no connection"))?;
        // Once the connection ends, the response is either there or has failed.
        let connection = async {
            let _ = connection.await;
            std::future::pending().await
        };
        tokio::select! {
            response = sender.send_request(request) => response.map(|response| response.status()).or(Err("no answer")),
            never = connection => never,
        }
    }
}
